"""`pipeline("translation")`: a document in, its translation out."""

from collections import defaultdict
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from ..backbones import can_import, import_model
from ..backbones.codec import Codec
from ..backbones.loading import check_tokenizer, load_pretrained
from ..bundled import is_bundled
from ..decoding.decoder import TunedDecoder
from ..decoding.precision import decodes_in_int8, with_precision
from ..documents.files import format_called, naming_lines, read_file
from ..documents.formats.plain_text import read_segment
from ..documents.parts import NewDocument, Part
from ..languages import base_language
from ..outputs import check_outputs, require_replaceable, write_output
from ..portable.pipeline_base import SentencePipeline, Translation, task_languages
from ..portable.sentence_decoder import SentenceDecoder
from ..translation.checks import Reporter
from ..translation.default_models import default_model
from ..translation.files import FileTranslator
from ..translation.translator import DocumentTranslator


class TranslationPipeline(SentencePipeline):
    """Splits each string into sentences, translates them in context, and puts them back in the string's layout.

    It takes the options of `SentencePipeline`, and:
        precision: `auto`, `fp32`, `bf16` or `int8`. Given when the pipeline is built. `auto` is int8 for a model of
            base width or more on an x86 processor, and otherwise the format that the model was loaded in.
        approximate: Drop hopeless beams, and revise a draft only from where context disputes it. On under int8,
            and under `auto` for a model that has `revisable_tokens`, as the bundled ones do.
        format: Of each string: `text` (the default), `lines`, `markdown`, `html`, `srt`, `vtt` or `po`.
        glossary: A CSV or TSV file, or a mapping from each term to its translation, or to None to keep it.
        split_sentences: False takes each string or segment as one sentence.

    A model of a family that we import is copied into our stack. The object that was passed in is not changed.

    Example:
        >>> pipe = transformers.pipeline("translation_en_to_de")
        >>> pipe("I bought a lamp. It is bright.")
    """

    codec_class = Codec
    decoder_class: type[SentenceDecoder] = TunedDecoder
    not_search_options = (*SentencePipeline.not_search_options, "format", "glossary", "encoding", "_retries")

    def __init__(
        self, model: Any, tokenizer: Any = None, task: str = "translation", precision: str = "auto", **options: Any
    ) -> None:
        task_source, task_target = task_languages(task)
        source, target = options.get("src_lang") or task_source, options.get("tgt_lang") or task_target
        if is_bundled(model.name_or_path):
            # pipeline() picks the default model before it shows us src_lang and tgt_lang.
            own = model.config.source_lang, model.config.target_lang
            if (base_language(source or own[0]), base_language(target or own[1])) != own:
                model, tokenizer = load_pretrained(default_model(source, target))
        if tokenizer is not None:
            check_tokenizer(tokenizer, model.name_or_path)
        super().__init__(import_model(model) if can_import(model) else model, tokenizer, task, **options)
        if decodes_in_int8(self.model, precision):
            self.options = {"int8": True, "approximate": True} | self.options
            precision = "fp32"
        elif precision == "auto" and getattr(self.model.config, "revisable_tokens", None):
            self.options = {"approximate": True} | self.options
        self.model: Any = with_precision(self.model, precision)
        if target:
            self.build_decoder()  # a direction that the model lacks should fail here, not at the first call

    def translate_file(
        self,
        source: str | PathLike[str],
        output: str | PathLike[str],
        *,
        encoding: str | None = None,
        report: str | PathLike[str] | None = None,
        overwrite: bool = False,
        **options: Any,
    ) -> list[str]:
        """Write a file's translation, whole or not at all, and return the warnings, which are also logged.

        Args:
            encoding: Of the file and the glossary, if they have no byte-order mark.
            overwrite: Replace outputs even if someone has edited them, or we did not write them.
            report: Where to write a page that shows each sentence's draft, translation and warnings.
            options: As for a call. `format` defaults to that of the file's extension.
        """
        outputs = [Path(path) for path in (output, report) if path]
        check_outputs([Path(source)], outputs)
        for path in outputs:
            require_replaceable(path, overwrite)
        files = FileTranslator(self, options | {"encoding": encoding}, keeps_records=report is not None)
        file = read_file(Path(source), files.options.get("format"), encoding, files.translator.conversion.source)
        write_output(Path(output), file.content.encode(files.translate(file, file.content.charset)), overwrite)
        if report:
            write_output(Path(report), [files.report()], overwrite)
        files.journal.remove()
        return files.warnings

    def _forward(self, documents: list[list[str]], **options: Any) -> list[list[list[Translation]]]:
        translator = DocumentTranslator(self.build_decoder, options)
        observer = options.get("observer")
        reporter = observer if isinstance(observer, Reporter) else Reporter()
        read = format_called(options.get("format", "text")).read
        read = read if options.get("split_sentences", True) or "format" in options else read_segment

        def parts() -> Iterator[tuple[tuple[int, int], Part]]:
            for d, document in enumerate(documents):
                yield (d, 0), NewDocument()
                for s, segment in enumerate(document):
                    with naming_lines(f"Document {d + 1}, segment {s + 1}", segment):
                        yield from (((d, s), part) for part in read(segment, translator.conversion))

        ranks = range(translator.decoder.hypothesis_count)
        texts: dict[tuple[int, int, int], list[str]] = defaultdict(list)  # by document, segment and rank
        ids: dict[tuple[int, int, int], list[int]] = defaultdict(list)
        for place, splice, outcomes in translator.translate(parts, observer or reporter):
            for outcome in outcomes:
                for fault in outcome.faults:
                    reporter.fault(*place, outcome.sentence.offset, fault)
            for rank in ranks:
                texts[*place, rank].append(splice.write(outcome.renderings[rank] for outcome in outcomes))
                if options.get("return_tensors"):
                    ids[*place, rank] += [id_ for outcome in outcomes for id_ in translator.ids(outcome, rank)]
        return [
            [[Translation("".join(texts[d, s, rank]), ids[d, s, rank]) for rank in ranks] for s in range(len(document))]
            for d, document in enumerate(documents)
        ]
