"""`pipeline("translation")`: a document in, its translation out."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..backbones.loading import check_tokenizer, load_pretrained
from ..bundled import is_bundled
from ..distributed import is_main_process, join_processes
from ..documents.files import read_file
from ..languages import base_language
from ..outputs import check_outputs, require_replaceable, write_output
from ..portable.pipeline_base import SentencePipeline, task_languages
from ..portable.streaming import streamed
from ..portable.two_pass import Observer
from ..translation.data_sets.cells import Fields, Survey
from ..translation.data_sets.column import ColumnTranslator
from ..translation.default_models import default_model
from ..translation.files import FileTranslator
from ..translation.translator import Translator


class TranslationPipeline(SentencePipeline):
    """Splits each string into sentences, translates them in context, and puts them back in the string's layout.

    It takes the fields of `Options`, any option of `generate()` and, when it is built, `Translator.of`'s `precision`.

    Example:
        >>> pipe = transformers.pipeline("translation_en_to_de")
        >>> pipe("I bought a lamp. It is bright.")
    """

    model: Any
    tokenizer: Any

    def __init__(
        self, model: Any, tokenizer: Any = None, task: str = "translation", precision: str = "auto", **keywords: Any
    ) -> None:
        task_source, task_target = task_languages(task)
        source, target = keywords.get("src_lang") or task_source, keywords.get("tgt_lang") or task_target
        if is_bundled(model.name_or_path):
            # pipeline() picks the default model before it shows us src_lang and tgt_lang.
            own = model.config.source_lang, model.config.target_lang
            if (base_language(source or own[0]), base_language(target or own[1])) != own:
                model, tokenizer = load_pretrained(default_model(source, target))
        super().__init__(model, tokenizer, task, **keywords)
        check_tokenizer(tokenizer, model.name_or_path)
        self.translator = Translator.of(self.model, tokenizer, precision)
        if target:
            self.translator.decoder(self.options)  # a direction that the model lacks fails here, not at the first call

    @property
    def translator(self) -> Translator:
        return replace(self._translator, model=self.model, tokenizer=self.tokenizer)  # a user may replace either

    @translator.setter
    def translator(self, translator: Translator) -> None:
        self._translator, self.model, self.tokenizer = translator, translator.model, translator.tokenizer

    def translate_file(
        self,
        source: str | PathLike[str],
        output: str | PathLike[str],
        *,
        report: str | PathLike[str] | None = None,
        overwrite: bool = False,
        any_language: bool = False,
        **keywords: Any,
    ) -> list[str] | list[dict[str, Any]]:
        """Write a file's translation, whole or not at all, and return the warnings, which are also logged.

        With `return_sentences`, it returns the sentences instead, each with its file and line.

        Args:
            report: Where to write a page that shows each sentence's draft, translation, confidence and warnings.
            overwrite: Replace outputs even if someone has edited them, or we did not write them.
            any_language: Take the file even if it seems not to be in the source language.
            keywords: As for a call. `format` defaults to that of the file's extension.
        """
        options, outputs = self.options_with(**keywords), [Path(path) for path in (output, report) if path]
        inputs = [Path(path) for path in (source, options.glossary, options.memory) if isinstance(path, str | PathLike)]
        check_outputs(inputs, outputs)
        for path in outputs:
            require_replaceable(path, overwrite)
        files = FileTranslator(self.translator, options, Observer(), report is not None, not any_language)
        file = read_file(Path(source), options.format, options.encoding, files.job.conversion.source)
        with self.device_placement():
            ((_, texts),) = files.translate([(source, file)])
            texts = streamed(texts, options.streamer, self.tokenizer)
            write_output(Path(output), file.content.encode(texts), overwrite)
        if report:
            write_output(Path(report), [files.report()], overwrite)
        files.journal.remove()
        return files.sentences if options.return_sentences else files.warnings

    def translate_dataset(
        self,
        dataset: Any,
        column: str,
        *,
        document_column: str | None = None,
        any_language: bool = False,
        **keywords: Any,
    ) -> Any:
        """A `datasets.Dataset` or `DatasetDict` with the translation of `column` added as `<column>_<language>`.

        Under `accelerate launch` or `torchrun`, every process must call this with the whole data set. They share the
        work, and each gets the whole result.

        Args:
            document_column: Adjacent rows with the same value here give each other context. The default is `doc_id`.
            any_language: Take the column even if it seems not to be in the source language.
            keywords: As for a call. `format` is that of each cell.
        """
        import datasets

        from ..translation.data_sets.arrow import LoadedDataSet

        if isinstance(dataset, datasets.DatasetDict):
            own = {"document_column": document_column, "any_language": any_language, **keywords}
            return datasets.DatasetDict({k: self.translate_dataset(v, column, **own) for k, v in dataset.items()})
        if not isinstance(dataset, datasets.Dataset):
            raise TypeError(f"translate_dataset needs a Dataset or a DatasetDict, not {type(dataset).__name__}.")
        join_processes(waits_long=True)
        options = self.options_with(**keywords)
        translator = ColumnTranslator(self.translator, options, LoadedDataSet.name)
        language = options.tgt_lang or translator.job.conversion.target or "translation"
        data = LoadedDataSet(dataset, Fields.of(column, language, document_column))
        survey = Survey.of(data.cells())
        translator.check(survey, any_language)
        bar = datasets.utils.tqdm(total=survey.rows, desc="translating", unit=" rows", disable=not is_main_process())
        with bar, self.device_placement():
            translated = data.with_translations(translator.translate(data.cells(), bar.update))
        translator.journal.remove()
        return translated
