"""Work through a document's parts in chunks, so that memory does not grow with its length."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import tee
from typing import Any, TypeVar

from ..documents.glossary import load_glossary
from ..documents.parts import Conversion, NewDocument, Part
from ..documents.sentences import UNSPACED_LANGUAGES
from ..documents.splicing import Sentence, Splice, Splitter, splice
from ..languages import single_language
from ..portable.sentence_decoder import SentenceDecoder
from ..portable.two_pass import Observer, reads_context
from .attempts import ChunkTranslator, Outcome, plain_language

CHUNK_SENTENCES = 512
CHUNK_BATCHES = 2

Key = TypeVar("Key")


class DocumentTranslator:
    """`build_decoder` and `options` are a pipeline's and a call's."""

    def __init__(self, build_decoder: Callable[..., SentenceDecoder], options: dict[str, Any]) -> None:
        self.context = options.get("context", True)
        retries = options.get("_retries", True)  # the trainer's switch
        self._translate_chunk = ChunkTranslator(partial(build_decoder, **options), self.context, retries)
        self.decoder = self._translate_chunk.decoder
        # A big batch still needs several batches' worth of sentences to sort by length.
        self._chunk_size = max(CHUNK_SENTENCES, CHUNK_BATCHES * self.decoder.batch_size)
        source, target = self._translate_chunk.languages
        self.conversion = Conversion(source, language_tag(self.decoder.codec.tgt_lang))
        glossary = None
        if options.get("glossary"):
            glossary = load_glossary(options["glossary"], source, self.conversion.target, options.get("encoding"))
        space = "" if target in UNSPACED_LANGUAGES else " "
        self._splitter = Splitter(
            source, self._translate_chunk.fits, options.get("split_sentences", True), glossary, space
        )

    def translate(
        self, parts: Callable[[], Iterable[tuple[Key, Part]]], observer: Observer
    ) -> Iterator[tuple[Key, Splice, list[Outcome]]]:
        """Each part's key and splice, and the outcomes of its sentences. The parts are read twice: first to count."""
        total = sum(len(_sentences(splice(part, self._splitter))) for _, part in parts())
        observer.begin("translating", total)
        ahead, behind = tee((key, splice(part, self._splitter)) for key, part in parts())
        outcomes = self._outcomes((item for _, each in ahead for item in each.sentences), observer)
        for key, each in behind:
            yield key, each, [next(outcomes) for _ in _sentences(each)]

    def _outcomes(self, items: Iterable[Sentence | NewDocument], observer: Observer) -> Iterator[Outcome]:
        passes = 2 if self.context and reads_context(self.decoder.model.config) else 1
        for documents in _chunks(items, self._chunk_size):
            progress = _ChunkProgress(observer, sum(map(len, documents)), passes)
            translated = self._translate_chunk(documents, progress)
            progress.finish()
            yield from (outcome for document in translated for outcome in document)

    def ids(self, outcome: Outcome, rank: int) -> list[int]:
        """The model's own, unless its text was changed afterwards."""
        text = outcome.sentence.shown(outcome.renderings[rank].text)
        if outcome.hypotheses and outcome.hypotheses[rank].text in (text, ""):
            return outcome.hypotheses[rank].ids
        return self.decoder.codec.encode_targets([text])[0]


def language_tag(code: str | None) -> str | None:
    """A model's code as a page or a catalogue should give it: `de` for `deu_Latn`, and `pt-BR` for `pt_br` or `pob`."""
    if code is None:
        return None
    return single_language(code) or plain_language(code)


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
