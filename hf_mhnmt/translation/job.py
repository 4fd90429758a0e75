"""Work through documents in chunks, so that memory does not grow with their length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, tee
from typing import NamedTuple, TypeVar

from ..documents.files import SourceFile
from ..documents.glossary import load_glossary
from ..documents.parts import Conversion, NewDocument
from ..documents.splicing import Sentence, Splice, Splitter, splices
from ..languages import single_language
from ..portable.options import Options
from ..portable.sentence_decoder import SentenceDecoder
from ..portable.sentence_translator import SegmentResult
from ..portable.two_pass import Observer
from ..prose.spans import UNSPACED_LANGUAGES
from .chunks import ChunkTranslator
from .outcomes import Outcome
from .searches import Searches
from .wishes.advisors import advisors_for
from .wishes.memory import load_memory
from .wishes.terms import for_searches, with_terms_glossed

CHUNK_SENTENCES = 256
CHUNK_BATCHES = 2
CHARACTERS_AS_SENTENCE = 4000  # so that a chunk of files that are nearly all markup is small too

T = TypeVar("T")


class Document(NamedTuple):
    """Context flows through its segments."""

    segments: Sequence[SourceFile]
    sentences: int

    @property
    def size(self) -> int:
        """The room that it takes in a chunk."""
        characters = sum(len(segment.content.text) for segment in self.segments)
        return max(1, self.sentences, characters // CHARACTERS_AS_SENTENCE)


class PartResult(NamedTuple):
    """The result for one part of a segment, such as a paragraph."""

    document: int
    segment: int
    starts_anew: bool  # no context passes this point
    result: SegmentResult


class Job:
    """One set of options at work. It may be given any number of documents."""

    def __init__(
        self, build_decoder: Callable[[Options], SentenceDecoder], options: Options, observer: Observer
    ) -> None:
        self.options, self.observer = options, observer
        searches = Searches(build_decoder, options)
        self.decoder, (source, target) = searches.decoder, searches.languages
        # A page or a catalogue says `de` for a model's `deu_Latn`, and `pt-BR` for its `pob`.
        code = self.decoder.codec.tgt_lang
        declared_target = code and (single_language(code) or target)
        self.conversion = Conversion(source, declared_target)
        glossary = None
        if options.glossary:
            loaded = load_glossary(options.glossary, source, self.conversion.target, options.encoding)
            glossary = for_searches(loaded, searches)
            searches.options = options.updated(glossary=glossary)
        memories = []
        if options.memory:
            memories.append(load_memory(options.memory, source, declared_target or target, options.encoding))
        space = "" if target in UNSPACED_LANGUAGES else " "
        self._splitter = Splitter(source, searches.fits, options.split_sentences, glossary, space, memories)
        self._chunk_translator = ChunkTranslator(searches, advisors_for(searches, self.conversion))
        # A big batch still needs several batches' worth of sentences to sort by length.
        self._chunk_size = max(CHUNK_SENTENCES, CHUNK_BATCHES * self.decoder.batch_size)

    def document(self, segments: Sequence[SourceFile]) -> Document:
        """A segment that its reader cannot follow is refused here."""
        return Document(segments, sum(len(_sentences(each)) for _, each in self._splices(segments)))

    def groups(self, documents: Iterable[tuple[T, Document]]) -> Iterator[list[tuple[T, Document]]]:
        """Whole documents that share a chunk, or a long one alone. So where one is cut depends on no other."""
        group: list[tuple[T, Document]] = []
        room = self._chunk_size
        for key, document in documents:
            if group and document.size > room:
                yield group
                group, room = [], self._chunk_size
            group.append((key, document))
            if (room := room - document.size) <= 0:
                yield group
                group, room = [], self._chunk_size
        if group:
            yield group

    def results(self, documents: Sequence[Sequence[SourceFile]]) -> list[list[SegmentResult]]:
        parts: list[list[list[SegmentResult]]] = [[[] for _ in document] for document in documents]
        for part in self.stream(list(map(self.document, documents))):
            parts[part.document][part.segment].append(part.result)
        ranks = range(self.decoder.hypothesis_count)

        def joined(results: list[SegmentResult]) -> SegmentResult:
            texts = ["".join(each.texts[rank] for each in results) for rank in ranks]
            ids = [[id_ for each in results for id_ in each.ids[rank]] for rank in ranks]
            return SegmentResult(texts, ids, [sentence for each in results for sentence in each.sentences])

        return [list(map(joined, document)) for document in parts]

    def stream(self, documents: Sequence[Document]) -> Iterator[PartResult]:
        """The results as they come."""
        self.observer.begin("translating", sum(document.sentences for document in documents))
        for group in self.groups(enumerate(documents)):
            ahead, behind = tee((d, s, each) for d, document in group for s, each in self._splices(document.segments))
            outcomes = self._outcomes(item for *_, each in ahead for item in each.sentences)
            for d, s, each in behind:
                starts_anew = any(isinstance(item, NewDocument) for item in each.sentences)
                yield PartResult(d, s, starts_anew, self._written(each, [next(outcomes) for _ in _sentences(each)]))

    def _splices(self, segments: Sequence[SourceFile]) -> Iterator[tuple[int, Splice]]:
        for index, segment in enumerate(segments):
            parts = segment.parts(self.conversion._replace(charset=segment.content.charset))
            for each in splices(parts if index else chain([NewDocument()], parts), self._splitter):
                yield index, each

    def _outcomes(self, items: Iterable[Sentence | NewDocument]) -> Iterator[Outcome]:
        passes = 2 if self.options.context and self.decoder.revises else 1
        for documents in _chunks(items, self._chunk_size):
            progress = _ChunkProgress(self.observer, sum(map(len, documents)), passes)
            translated = self._chunk_translator(documents, progress)
            progress.finish()
            yield from (outcome for document in translated for outcome in document)

    def _written(self, each: Splice, outcomes: list[Outcome]) -> SegmentResult:
        ranks = range(self.decoder.hypothesis_count)
        glossary = self._splitter.glossary
        texts = [each.write(with_terms_glossed(o.renderings[rank], glossary) for o in outcomes) for rank in ranks]
        wanted = outcomes if self.options.return_tensors else []
        ids = [[id_ for outcome in wanted for id_ in self._ids(outcome, rank)] for rank in ranks]
        return SegmentResult(texts, ids, [outcome.result for outcome in outcomes])

    def _ids(self, outcome: Outcome, rank: int) -> list[int]:
        """The model's own, unless its text was changed afterwards."""
        text = outcome.sentence.shown(outcome.renderings[rank].text)
        for own in outcome.hypotheses[rank : rank + 1]:
            if not own.text or self.decoder.codec.decode(own.ids[1:], self.decoder.clean_up_spaces) == text:
                return own.ids
        return self.decoder.codec.encode_targets([text])[0]


def _sentences(each: Splice) -> list[Sentence]:
    return [item for item in each.sentences if isinstance(item, Sentence)]


def _chunks(items: Iterable[Sentence | NewDocument], size: int) -> Iterator[list[list[Sentence]]]:
    """Documents with `size` sentences in all. The first, which may be empty, continues the last chunk's last."""
    documents: list[list[Sentence]] = [[]]
    count = 0
    for item in items:
        if isinstance(item, Sentence):
            documents[-1].append(item)
            count += 1
        elif documents[-1] or len(documents) == 1:
            documents.append([])
        if count == size:
            yield documents
            documents, count = [[]], 0
    if count:
        yield documents


class _ChunkProgress(Observer):
    """Counts each sentence once, however many passes it takes."""

    def __init__(self, observer: Observer, sentences: int, passes: int) -> None:
        self.observer, self.sentences, self.passes = observer, sentences, passes
        self.steps = self.told = 0

    def advance(self, sentences: int) -> None:
        self.steps += sentences
        self._tell(min(self.steps // self.passes, self.sentences - 1))

    def finish(self) -> None:
        self._tell(self.sentences)

    def _tell(self, done: int) -> None:
        self.observer.advance(done - self.told)
        self.told = done
