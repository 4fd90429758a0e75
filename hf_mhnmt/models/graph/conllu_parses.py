"""Dependency parses looked up in CoNLL-U files."""

import codecs
import gzip
import io
import re
import sys
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from .parses import Parse, ParseError, Word, without_spaces

MOST_EXPANSION = 500

Line = tuple[int, str]


class Treebank:
    """Finds a sentence by its text, spaces aside. Of two parses of one text the first counts.

    A text that the files divide otherwise, as several sentences or as part of one, gets the arcs that lie within it.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.names = ", ".join(map(str, paths))
        self.identity: list[Any] = _identity(paths)
        self._parses: dict[str, Parse] = {}
        texts = []
        for path in paths:
            for text, parse in read_conllu(path):
                self._parses.setdefault(text, parse)
                texts.append(text)
        self._texts, self._whole, self._starts = texts, "".join(texts), [0, *accumulate(map(len, texts))]
        labels = {word.relation for parse in self._parses.values() for word in parse if word.head is not None}
        self.relations = sorted(labels)

    def __call__(self, sentences: Sequence[str]) -> list[Parse]:
        return [self._parses.get(without_spaces(sentence)) or self._stretch(sentence) for sentence in sentences]

    def _stretch(self, sentence: str) -> Parse:
        if not (text := without_spaces(sentence)):
            return ()
        start = self._whole.find(text)
        while start >= 0:
            words = self._words_within(start, start + len(text))
            if words and (words[0].start, words[-1].end) == (0, len(text)):
                return words
            start = self._whole.find(text, start + 1)
        raise ParseError(f"There is no parse of {sentence[:200]!r} in {self.names}.")

    def _words_within(self, start: int, end: int) -> Parse:
        words: list[Word] = []
        for number in range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1)):
            parse, shift = self._parses[self._texts[number]], self._starts[number] - start
            kept = [i for i, word in enumerate(parse) if word.start + shift >= 0 and word.end + shift <= end - start]
            moved: dict[int | None, int] = {index: len(words) + place for place, index in enumerate(kept)}
            words += [
                Word(word.start + shift, word.end + shift, moved.get(word.head), word.relation)
                for word in map(parse.__getitem__, kept)
            ]
        return tuple(words)


def treebank(paths: Sequence[Path]) -> Treebank:
    """The files are read again only if they have changed."""
    return _treebank(tuple(paths), repr(_identity(paths)))


@lru_cache(maxsize=1)
def _treebank(paths: tuple[Path, ...], identity: str) -> Treebank:
    return Treebank(paths)


def _identity(paths: Sequence[Path]) -> list[Any]:
    try:
        return [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    except OSError as error:
        raise ParseError(f"Cannot read {error.filename}: {error.strerror}.") from None


def read_conllu(path: Path) -> Iterator[tuple[str, Parse]]:
    """Each sentence's text without spaces, and its parse. Empty nodes and enhanced dependencies are ignored."""
    found = False
    for blank, group in groupby(_lines(path), key=lambda line: not line[1].strip()):
        lines = list(group)
        if not blank and not all(text.startswith("#") for _, text in lines):
            found = True
            yield _sentence(path, lines)
    if not found:
        raise ParseError(f"{path} has no sentences.")


def _lines(path: Path) -> Iterator[Line]:
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            limit = max(10**7, MOST_EXPANSION * len(content))
            if len(content := gzip.GzipFile(fileobj=io.BytesIO(content)).read(limit + 1)) > limit:
                raise ParseError(f"{path} unpacks to more than {MOST_EXPANSION} times its size, as no parses do.")
        text = content.decode("utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8")
    except UnicodeDecodeError as error:
        raise _error(path, content.count(b"\n", 0, error.start) + 1, "this is not UTF-8, as CoNLL-U must be") from None
    except (OSError, EOFError, zlib.error) as error:
        raise ParseError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    return enumerate((line.removeprefix("\ufeff") for line in re.split(r"\r\n|\r|\n", text)), 1)


def _sentence(path: Path, lines: list[Line]) -> tuple[str, Parse]:
    text, start, shared_until = "", 0, 0
    words: list[Word] = []
    numbers: list[int] = []
    for number, line in lines:
        if line.startswith("#") or re.match(r"\d+\.\d+\t", line):
            continue
        if len(columns := line.split("\t")) < 8:
            raise _error(path, number, f"a word has 10 columns with tabs between them, not {len(columns)}")
        id_, form, head, relation = columns[0], without_spaces(columns[1]), columns[6], columns[7].strip()
        first, dash, last = id_.partition("-")
        if first != str(len(words) + 1) or (dash and not last.isdecimal()):
            raise _error(path, number, f"the next word's ID is {len(words) + 1}, not {id_[:20]!r}")
        # The words of a contraction, such as "zu" and "dem" of "zum", all have its span.
        if dash or len(words) >= shared_until:
            start, text = len(text), text + form
        if dash:
            shared_until = int(last)
            continue
        if not head.isdecimal():
            raise _error(path, number, f"HEAD must be a word's ID or 0, not {head[:20]!r}. Is the file parsed?")
        words.append(Word(start, len(text), int(head) - 1 if int(head) else None, sys.intern(relation)))
        numbers.append(number)

    for index, (word, number) in enumerate(zip(words, numbers, strict=True)):
        if word.head is not None and (word.head >= len(words) or word.head == index):
            raise _error(path, number, f"HEAD {word.head + 1} is no other word of this sentence")
    for number, line in lines:
        if (stated := re.match(r"#\s*text\s*=(.*)", line)) and without_spaces(stated[1]) != text:
            raise _error(path, number, "the words below do not spell this text")
    return text, tuple(words)


def _error(path: Path, line: int, cause: str) -> ParseError:
    return ParseError(f"{path}, line {line}: {cause}.")
