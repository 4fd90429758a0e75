"""Dependency parses from a spaCy pipeline."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from .parses import Parse, ParseError, Word

BATCH_SIZE = 256
CACHED_SENTENCES = 20_000


class SpacyParser:
    """Parses in batches, and remembers the latest sentences."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.nlp = _load(name)
        labels = [
            label for pipe in self.nlp.pipe_names if _parses(self.nlp, pipe) for label in self.nlp.pipe_labels[pipe]
        ]
        if not labels:
            raise ParseError(f"The spaCy pipeline {name} has no dependency parser.")
        self.relations = sorted(set(labels) - {"ROOT"})
        changed = [path.stat().st_mtime_ns for path in sorted(Path(self.nlp.path).glob("*/model"))]
        self.identity: list[Any] = [name, self.nlp.meta["version"], changed]
        self._cache: dict[str, Parse] = {}

    def __call__(self, sentences: Sequence[str]) -> list[Parse]:
        texts = [" ".join(sentence.split()) for sentence in sentences]  # spaCy would make words of other spaces
        found = {text: self._cache[text] for text in texts if text in self._cache}
        new = [text for text in dict.fromkeys(texts) if text not in found]
        found.update(zip(new, map(_words, self.nlp.pipe(new, batch_size=BATCH_SIZE)), strict=True))
        self._cache.update(found)
        if len(self._cache) > CACHED_SENTENCES:
            self._cache = dict(list(self._cache.items())[-CACHED_SENTENCES // 2 :])
        return [found[text] for text in texts]


@lru_cache(maxsize=4)
def spacy_parser(name: str) -> SpacyParser:
    return SpacyParser(name)


def _load(name: str) -> Any:
    plain = re.fullmatch(r"\w+", name)
    download = f"python -m spacy download {name if plain else 'NAME'}"
    try:
        import spacy
    except ImportError:
        raise ParseError(
            f"This model parses its input with spaCy, which is not installed. Run: pip install spacy && {download}"
        ) from None
    # spacy.load() would import any package that a checkpoint's config named.
    installed = name in spacy.util.get_installed_models()
    if not installed and not Path(name, "config.cfg").is_file():
        if plain:
            raise ParseError(f"The spaCy pipeline {name}, which parses the source, is not installed. Run: {download}")
        raise ParseError(f"The parser {name} is not a spaCy pipeline's name or folder. CoNLL-U files go in `parses`.")
    try:
        return spacy.load(name if installed else Path(name), exclude=["ner", "lemmatizer"])
    except (OSError, ValueError, ImportError) as error:
        raise ParseError(f"Cannot load the spaCy pipeline {name}: {' '.join(str(error).split())[:250]}") from None


def _parses(nlp: Any, pipe: str) -> bool:
    return "token.head" in nlp.get_pipe_meta(pipe).assigns and pipe in nlp.pipe_labels


def _words(document: Any) -> Parse:
    ends = accumulate(len(token) for token in document)
    return tuple(
        Word(end - len(token), end, None if token.head.i == token.i else token.head.i, token.dep_)
        for token, end in zip(document, ends, strict=True)
    )
