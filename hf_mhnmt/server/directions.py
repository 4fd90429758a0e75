"""The language pairs that are served, and the choice among them for a text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..documents.files import SourceFile
from ..documents.identification import SAMPLE, is_same, language_of, name_of, shares
from ..documents.parts import Conversion
from ..documents.splicing import Sentence, Splitter, splices
from ..errors import InputError
from ..languages import base_language, find_language, standard_tag
from ..portable.options import Options
from ..translation.translator import Translator
from .schemas import Detection, Language


class Direction(NamedTuple):
    source: str
    target: str
    translator: Translator
    options: Options


def directions_of(
    translator: Translator, options: Options, sources: Sequence[str] = (), targets: Sequence[str] = ()
) -> list[Direction]:
    """From each source to each other target. Where none is named, the model's own are taken."""
    config, found = translator.model.config, []
    for source in sources or getattr(config, "source_langs", None) or [None]:
        for target in targets or getattr(config, "target_langs", None) or [None]:
            if source and source == target:
                continue
            codec = translator.decoder(replace(options, src_lang=source, tgt_lang=target)).codec
            if not codec.tgt_lang:
                raise InputError("The model does not say which language it writes. Name that with --to.")
            own = replace(options, src_lang=source, tgt_lang=codec.tgt_lang)
            found.append(Direction(standard_tag(codec.src_lang or "en"), standard_tag(codec.tgt_lang), translator, own))
    if not found:
        raise InputError("The source and target languages are the same.")
    return found


class Directions:
    """The first of them is the default."""

    def __init__(self, served: Sequence[Direction]) -> None:
        self.served = served

    def languages(self) -> list[Language]:
        codes = dict.fromkeys(code for each in self.served for code in (each.source, each.target))
        return [
            Language(code=code, name=name_of(code), targets=[d.target for d in self.served if d.source == code])
            for code in codes
        ]

    def named(self, source: str | None, target: str | None) -> Direction:
        """A target keeps the region that was asked for: `de-CH` is served by `de`, in Swiss spelling."""
        into = self._into(target)
        code = find_language(source, [each.source for each in into]) if source else into[0].source
        if not (found := next((each for each in into if each.source == code), None)):
            raise InputError(f"There is no model from {source!r} into {into[0].target!r}. {self._offer()}")
        if target and target != found.target:
            return found._replace(options=replace(found.options, tgt_lang=target))
        return found

    def detected(self, file: SourceFile, target: str) -> tuple[Direction, Detection]:
        """A text that is too short to tell is taken to be in the default source language."""
        into = self._into(target)
        sources, usual = [each.source for each in into], base_language(into[0].source)
        sample = _sample(file, usual)
        likeliest = self.detect(sample, usual)[0]
        if code := find_language(likeliest.language, sources):
            return self.named(code, target), likeliest
        if not (sure := language_of(sample, usual)):
            likeliest = Detection(language=into[0].source, confidence=0)
        elif not is_same(sure, target):  # what is in the target language already is given back as it is
            raise InputError(f"{file.name} is in {name_of(sure)}. {self._offer()}")
        return self.named(None, target), likeliest

    def detect(self, text: str, expected: str | None = None) -> list[Detection]:
        expected = expected or base_language(self.served[0].source)
        found = shares(text[:SAMPLE], expected, least_bytes=0) or {expected: 0}
        ranked = sorted(found.items(), key=lambda item: -item[1])
        return [Detection(language=language, confidence=share) for language, share in ranked]

    def _into(self, target: str | None) -> list[Direction]:
        targets = [each.target for each in self.served]
        if not (code := find_language(target, targets) if target else targets[0]):
            raise InputError(f"There is no model into {target!r}. {self._offer()}")
        return [each for each in self.served if each.target == code]

    def _offer(self) -> str:
        return f"This server translates {', '.join(f'{each.source} to {each.target}' for each in self.served)}."


def _sample(file: SourceFile, language: str) -> str:
    """The start of its prose, without markup."""
    sample = ""
    for splice in splices(file.parts(Conversion(language, None)), Splitter(language)):
        sample += "".join(f"{each.text} " for each in splice.sentences if isinstance(each, Sentence))
        if len(sample) > SAMPLE:
            break
    return sample
