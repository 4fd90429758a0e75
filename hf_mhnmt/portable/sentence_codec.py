"""Sentences to token ids and back for one direction, with whatever the model's family uses to name that direction."""

import re
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from ..prose.letter_repair import LetterRepair
from ..prose.spelling import UNKNOWN
from .target_tags import is_marian, is_t5, split_tag, states_target, target_tags
from .unknown_token import added_letters, lacking, marked_text, unknown_id

_PRIVATE_USE = "\U000f0000"
_TOKENIZER_LOCK = threading.Lock()  # threads may share a tokenizer, whose languages are set for each call
_GIVE_PREFIX = "give the text that it expects before each sentence with --prefix (in Python, prefix=)"


class SentenceCodec:
    """Knows T5's task prefixes, the tags of Marian and MADLAD, and the language tokens of M2M100, NLLB and mBART.

    A language that is not given is the model's own, and otherwise the source is English. A target that the
    model can neither be told nor is known to write is refused.

    Attributes:
        prefix: Put before every source sentence.
        generate_options: What `generate()` needs for this direction, such as a forced language token.
        language_ids: The inputs that name this direction to a multilingual model of ours.
        graphs: Parses the source, for a model that reads its dependency graph.
    """

    is_for_training = False  # a model that is about to learn a direction need not know it yet

    def __init__(
        self,
        config: PreTrainedConfig,
        tokenizer: PreTrainedTokenizerBase,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        prefix: str | None = None,
    ) -> None:
        self.tokenizer = tokenizer
        self.language_ids: dict[str, int] = {}
        self.generate_options: dict[str, Any] = {}
        self._tokenizer_languages: dict[str, str] = {}
        self._tags = target_tags(config, tokenizer)
        tgt_lang = tgt_lang and (split_tag(tgt_lang)[0] or tgt_lang)
        self.src_lang = self._own_language(config, "source", src_lang)
        self.tgt_lang = self._own_language(config, "target", tgt_lang)

        prefix = self._stored_prefix(config) if prefix is None else prefix
        if language_tokens := self._language_tokens():
            self._use_language_tokens(language_tokens)
        elif self._tags:
            prefix = self._use_tag(prefix)
        elif is_marian(tokenizer):
            prefix = self._use_marian_pair(config, prefix)
        elif tasks := _translation_tasks(config):
            prefix = self._use_task(tasks, prefix)
        elif is_t5(config) and prefix is None:
            self._refuse_untold_target(config)
        self.prefix = prefix or ""
        self.knows_source, self.src_lang = bool(self.src_lang), self.src_lang or "en"
        self.tgt_lang = tgt_lang or self.tgt_lang  # with the region that was asked for
        self.graphs = config.graph_builder(tokenizer) if hasattr(config, "graph_builder") else None

    @staticmethod
    def find_language(language: str, known: Collection[str]) -> str | None:
        """The model's own code for `language`: the same, or with a region or script added (`de` finds `de_DE`)."""
        return language if language in known else next((code for code in known if code.split("_")[0] == language), None)

    @staticmethod
    def single_language(code: str) -> str | None:
        """The one language that a model's code is sure to name. A longer code can name a group."""
        return code if len(code) == 2 else None

    @staticmethod
    def is_variety(language: str, of: str) -> bool:
        return False

    @staticmethod
    def asks_other_script(language: str, code: str) -> bool:
        return False

    @staticmethod
    def language_called(name: str) -> str | None:
        """The code of a language's English name."""
        return None

    @classmethod
    def marian_pair(cls, config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase) -> dict[str, str]:
        """A Marian tokenizer's `source_lang` and `target_lang`, for each side that has one language."""
        names = ["source_lang"] if target_tags(config, tokenizer) else ["source_lang", "target_lang"]
        codes = {name: getattr(tokenizer, name, None) for name in names}
        return {name: one for name, code in codes.items() if code and (one := cls.single_language(code))}

    def encode_sources(self, sentences: Sequence[str]) -> list[list[int]]:
        return self._encode(text=[self.prefix + sentence for sentence in sentences]) if sentences else []

    def source_inputs(self, sentences: Sequence[str]) -> list[dict[str, Any]]:
        """All that the model reads of each sentence on its own."""
        rows: list[dict[str, Any]] = [{"input_ids": ids, **self.language_ids} for ids in self.encode_sources(sentences)]
        if self.graphs is None:
            return rows
        return [row | {"edges": edges} for row, edges in zip(rows, self.graphs(sentences, self.prefix), strict=True)]

    def encode_targets(self, sentences: Sequence[str]) -> list[list[int]]:
        """As labels. Drafts and target context are encoded in the same way."""
        # U+FFFD, which SentencePiece would read as a space, becomes the unknown token again.
        if any(UNKNOWN in sentence for sentence in sentences) and self._lacking([_PRIVATE_USE]):
            sentences = [sentence.replace(UNKNOWN, _PRIVATE_USE) for sentence in sentences]
        return self._encode(text_target=list(sentences)) if sentences else []

    @cached_property
    def label_ends(self) -> tuple[int, int]:
        """How many of a sentence's labels come before its words, such as a language's token, and how many after."""
        (empty,) = self.encode_targets([""])
        head = empty.index(self.tokenizer.eos_token_id)
        return head, len(empty) - head

    def decode(self, ids: Sequence[int], clean_up_spaces: bool = False) -> str:
        """An unknown token becomes the letter that it stands for or, if that cannot be told, U+FFFD."""
        kept = [token for token in ids if token not in self._forced_tokens]
        if unknown_id(self.tokenizer) in kept:
            text = marked_text(self.tokenizer, kept)
            text = self.tokenizer.clean_up_tokenization(text) if clean_up_spaces else text
        else:
            text = self.tokenizer.decode(kept, skip_special_tokens=True, clean_up_tokenization_spaces=clean_up_spaces)
        # A sentence never holds a line break, whatever the model wrote.
        return self._repair(" ".join(text.splitlines()).strip())

    @property
    def written_language(self) -> str:
        """The target, without region or script."""
        return re.split("[-_]", self.tgt_lang or "und")[0].lower()

    @cached_property
    def _repair(self) -> LetterRepair:
        return LetterRepair(self.written_language, self._lacking)

    def _lacking(self, runs: Sequence[str]) -> list[str]:
        unknown = lacking(self.tokenizer, lambda texts: self._encode(text_target=list(texts)) if texts else [], runs)
        # A model that was given a letter only for a short training may still write the unknown token for it.
        found = {*unknown, *added_letters(self.tokenizer)}
        return [run for run in runs if run in found]

    @property
    def _forced_tokens(self) -> list[int | None]:
        return [self.generate_options.get(name) for name in ("forced_bos_token_id", "decoder_start_token_id")]

    def _encode(self, **text: list[str]) -> list[list[int]]:
        with _TOKENIZER_LOCK, self._languages_set():
            return self.tokenizer(**text, truncation=False, verbose=False)["input_ids"]

    @contextmanager
    def _languages_set(self) -> Iterator[None]:
        """The tokenizer may be the user's own, or serve another direction, so its languages are put back."""
        before = {name: getattr(self.tokenizer, name) for name in self._tokenizer_languages}
        try:
            for name, code in self._tokenizer_languages.items():
                setattr(self.tokenizer, name, code)
            yield
        finally:
            for name, code in before.items():
                setattr(self.tokenizer, name, code)

    def _own_language(self, config: PreTrainedConfig, side: str, asked: str | None) -> str | None:
        if known := getattr(config, f"{side}_langs", None):
            default = known[0] if len(known) == 1 else self.find_language("en", known) if side == "source" else None
            code = self._choose(side, asked or default, known)
            self.language_ids[f"{side}_lang_ids"] = known.index(code)
            return code
        stated = self.marian_pair(config, self.tokenizer)
        stated |= dict(zip(("source_lang", "target_lang"), getattr(config, "langs", None) or (), strict=False))  # FSMT
        own = getattr(config, f"{side}_lang", None) or stated.get(f"{side}_lang")
        if (
            own
            and asked
            and not (self.find_language(asked, [own]) or (side == "source" and self.is_variety(asked, own)))
        ):
            raise ValueError(f"This model's {side} language is {own}, not {asked}.")
        return asked or own

    def _choose(self, side: str, language: str | None, known: Collection[str]) -> str:
        code = language and self.find_language(language, known)
        if language and code and not (side == "target" and self.asks_other_script(language, code)):
            return code
        cause = f"has no {side} language {language!r}" if language else f"needs a {side} language"
        raise ValueError(f"This model {cause}. It knows: {', '.join(sorted(known))}.")

    def _stored_prefix(self, config: PreTrainedConfig) -> str | None:
        """The config's prefix, unless it was left there by another task or direction than the one asked for."""
        prefix = getattr(config, "prefix", None) or None
        if not prefix or not self.tgt_lang or states_target(config):
            return prefix
        if named := self._target_of(prefix):
            return prefix if self.find_language(self.tgt_lang, [named]) else None
        tasks = (getattr(config, "task_specific_params", None) or {}).values()
        return None if any(options.get("prefix") == prefix for options in tasks) else prefix

    def _target_of(self, prefix: str) -> str | None:
        """The language that a prefix such as `>>fra<<` or `translate English to French:` asks for."""
        instruction = re.search(r"\b(?:in)?to (\w[\w ]*)", prefix)
        return split_tag(prefix)[0] or (self.language_called(instruction[1].strip()) if instruction else None)

    def _use_tag(self, prefix: str | None) -> str:
        given, rest = split_tag(prefix or "")
        if prefix is not None and not given:
            return prefix
        code = self._choose("target", given or self.tgt_lang or self._usual_target(), self._tags)
        self._follow_tag(code)
        return f"{self._tags[code]} {rest}"

    def _usual_target(self) -> str | None:
        code = getattr(self.tokenizer, "target_lang", None)
        return code and self.single_language(code)

    def _follow_tag(self, code: str) -> None:
        target = self.tgt_lang or code
        if self.single_language(target) and self.single_language(code) and not self.find_language(target, [code]):
            raise ValueError(f"The tag asks for {code}, but the target language is {target}.")
        self.tgt_lang = target

    def _use_marian_pair(self, config: PreTrainedConfig, prefix: str | None) -> str | None:
        """The model has no tags, so it would read one as an unknown word."""
        given, rest = split_tag(prefix or "")
        if given:
            self._follow_tag(given)
        target = getattr(self.tokenizer, "target_lang", None)
        if prefix is None and target and not self.single_language(target) and target != self.tgt_lang:
            self._refuse_untold_target(config)
        return rest

    def _refuse_untold_target(self, config: PreTrainedConfig) -> None:
        if self.tgt_lang and not (states_target(config) or self.is_for_training):
            raise ValueError(
                f"This model does not say how to ask it for {self.tgt_lang}, and could write any language. If it "
                f'knows {self.tgt_lang}, {_GIVE_PREFIX}, such as "translate English to German: ". '
                "If it writes nothing else, give an empty prefix."
            )

    def _language_tokens(self) -> dict[str, int]:
        tokenizer = self.tokenizer
        if not hasattr(tokenizer, "src_lang"):
            return {}
        nllb = {token: id_ for token, id_ in tokenizer.get_added_vocab().items() if re.fullmatch(r"\w{3}_\w{4}", token)}
        return dict(getattr(tokenizer, "lang_code_to_id", None) or nllb)

    def _use_language_tokens(self, tokens: dict[str, int]) -> None:
        self.src_lang = self.src_lang or self.tokenizer.src_lang
        self.tgt_lang = self.tgt_lang or self.tokenizer.tgt_lang
        source, target = self._choose("source", self.src_lang, tokens), self._choose("target", self.tgt_lang, tokens)
        self._tokenizer_languages = {"src_lang": source, "tgt_lang": target}
        # The first mBART ends its labels with the language and starts decoding from it. The others write it first.
        ends_with_language = self.encode_targets([""])[0][-1] == tokens[target]
        starts = ends_with_language and not getattr(self.tokenizer, "legacy_behaviour", False)
        self.generate_options["decoder_start_token_id" if starts else "forced_bos_token_id"] = tokens[target]

    def _use_task(self, tasks: dict[tuple[str, str], dict[str, Any]], prefix: str | None) -> str | None:
        self.tgt_lang = self.tgt_lang or self._target_of(prefix or "")
        for (source, target), options in tasks.items():
            if self.find_language(self.src_lang or source, [source]) and self.find_language(
                self.tgt_lang or target, [target]
            ):
                self.src_lang, self.tgt_lang = source, target
                self.generate_options = {k: v for k, v in options.items() if k not in ("prefix", "max_length")}
                return options.get("prefix") if prefix is None else prefix
        if prefix is None:
            known = ", ".join(f"{source} to {target}" for source, target in tasks)
            raise ValueError(
                f"This model translates {known}, not {self.src_lang or 'en'} to {self.tgt_lang or 'anything'}. "
                f"If it was trained for that pair, {_GIVE_PREFIX}."
            )
        return prefix


def _translation_tasks(config: PreTrainedConfig) -> dict[tuple[str, str], dict[str, Any]]:
    tasks = getattr(config, "task_specific_params", None) or {}
    matches = ((re.fullmatch(r"translation_(.+)_to_(.+)", name), options) for name, options in tasks.items())
    return {(match[1], match[2]): options for match, options in matches if match}
