"""SubRip and WebVTT. Only the lines under a timing line are prose, and a sentence may run on into the next cues."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from .encodings import split_lines
from .html import escape_text, text_pieces
from .parts import Conversion, Escape, FormatError, Kind, Part, Passage, Piece, plain, text_of
from .sentences import has_words

LONGEST_PAUSE = 3.0  # seconds between two cues of one sentence
# The most cues that are joined without a sentence's end. Automatic captions have no punctuation to go by.
LONGEST_RUN, LONGEST_UNPUNCTUATED_RUN = 8, 3

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_TAG = re.compile(r"(</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}|\{/?[biu]\}|\{[yYcC]:[^{}]*\})")
_PAIRED = re.compile(r"[<{](/?)(b|c|i|u|font|lang|ruby|rt)\b")
_VOICE = re.compile(r"<v[ .][^>]*>")
_NAME = r"[A-Z][A-Z.'-]+(?: [A-Z\d.'-]+)?:\s+"
_SPEAKER = re.compile(rf"\s*(?:(?:[-–—](?!-)|>>+)\s*(?:{_NAME})?|{_NAME})")
_TITLE = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Prof|St)\.$")
_SENTENCE_END = re.compile(r"(?:[!?。！？♪♫\])]|(?<!\.)\.)[\"'”’]*$")
_ELLIPSIS = r"(?:\.\.\.|…)"
_PUNCTUATED = re.compile(r"[^\W\d][.!?。！？]")


class _Line(NamedTuple):
    start: int
    end: int
    pieces: list[Piece]
    cue: int  # the offset of its timing line
    pause: float  # since the last cue
    starts_turn: bool  # of a new speaker

    @property
    def text(self) -> str:
        return text_of(self.pieces).strip()


def read_srt(text: str, conversion: Conversion) -> Iterator[Part]:
    return _parts(text, _lines(text, entities=False), _escape_srt)


def read_vtt(text: str, conversion: Conversion) -> Iterator[Part]:
    return _parts(text, _lines(text, entities=True), escape_text)


def _escape_srt(text: str, starts_line: bool) -> str:
    """SubRip has no escapes, so what would be read as markup becomes a look-alike."""
    return re.sub(r"\{([^{}]*)\}?", r"(\1)", re.sub(r"<(?!\s)", "‹", text.replace("-->", "→")))


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def _lines(text: str, entities: bool) -> Iterator[_Line]:
    offset, cue, last_end, pause, voice = 0, None, 0.0, 0.0, ""
    in_cue = False
    for (line, ending), (following, _) in pairwise(chain(split_lines(text), [("", "")])):
        if timing := _TIMING.match(line):
            start, end = _seconds(*timing.group(1, 2, 3, 4)), _seconds(*timing.group(5, 6, 7, 8))
            cue, in_cue, pause, last_end = offset, True, start - last_end, end
        elif "-->" in line and not has_words(line):
            raise FormatError(offset, "this timing cannot be read; it should be like 00:01:02,500 --> 00:01:04,000")
        elif not line:
            # SubRip players show what follows a stray empty line; in WebVTT it is a note or a style.
            in_cue = in_cue and not entities
        elif in_cue and cue is not None and line.strip() and not (line.strip().isdigit() and _TIMING.match(following)):
            pieces, has_speaker = _line_pieces(line, entities)
            previous, voice = voice, match[0] if (match := _VOICE.search(line)) else voice
            yield _Line(offset, offset + len(line), pieces, cue, pause, has_speaker or voice != previous)
        offset += len(line) + len(ending)
    if cue is None and has_words(text) and not text.startswith("WEBVTT"):
        raise FormatError(0, "there is no subtitle timing in this file; for plain text, give --format text")


def _line_pieces(line: str, entities: bool) -> tuple[list[Piece], bool]:
    """The pieces, and whether the line begins with a speaker's dash or name."""
    pieces: list[Piece] = []
    has_speaker = has_text = False
    for index, stretch in enumerate(_TAG.split(line)):
        if index % 2:
            paired = _PAIRED.match(stretch)
            kind = Kind.POINT if paired is None else Kind.CLOSE if paired[1] else Kind.OPEN
            pieces.append(Piece(kind, stretch, name=paired[2] if paired else ""))
            continue
        if not has_text and (speaker := _SPEAKER.match(stretch.replace("&gt;", ">>>>"))):
            pieces.append(Piece(Kind.POINT, stretch[: speaker.end()]))
            stretch, has_speaker = stretch[speaker.end() :], True
        pieces += text_pieces(stretch) if entities else [plain(stretch)] * bool(stretch)
        has_text = has_text or bool(stretch.strip())
    return pieces, has_speaker


def _runs_on(line: _Line, following: _Line, punctuated: bool) -> bool:
    first, second = line.text, following.text
    if following.starts_turn or second.startswith(("[", "(", "♪", "♫")) or not (first and second):
        return False
    if line.cue == following.cue:
        return not first.endswith(("]", ")", "♪", "♫"))
    if not (has_words(first) and has_words(second)) or following.pause > LONGEST_PAUSE:
        return False
    if _SENTENCE_END.search(first):
        return _TITLE.search(first) is not None
    if second.lstrip(".… ")[:1].islower() or first.endswith(","):
        return True
    return punctuated and first[-1].isalnum() and first.isupper() == second.isupper()


def _set_ellipses_aside(pieces: list[Piece], cue_start: int) -> None:
    """Dots on either side of a cue's end only say that the sentence goes on, so they stay where they are."""
    sides = reversed(range(cue_start)), range(cue_start, len(pieces))
    last, first = (next(index for index in side if pieces[index].kind is Kind.TEXT) for side in sides)
    for index, pattern in ((first, rf"\A(\s*{_ELLIPSIS}\s*)"), (last, rf"({_ELLIPSIS}\s*)\Z")):
        if len(split := re.split(pattern, pieces[index].raw)) == 3:
            pieces[index : index + 1] = plain(split[0]), Piece(Kind.POINT, split[1]), plain(split[2])


def _parts(text: str, lines: Iterator[_Line], escape: Escape) -> Iterator[Part]:
    punctuated = len(_PUNCTUATED.findall(text, 0, 20_000)) > text.count("-->", 0, 20_000) / 5
    longest = LONGEST_RUN if punctuated else LONGEST_UNPUNCTUATED_RUN
    pieces: list[Piece] = []
    start = cues = 0
    last = None
    for line in lines:
        between = text[last.end if last else 0 : line.start]
        is_new_cue = last is None or last.cue != line.cue
        cues = 1 if last and _PUNCTUATED.search(last.text) and is_new_cue else cues
        cues += is_new_cue
        if last and cues <= longest and _runs_on(last, line, punctuated):
            # Lines that are each in tags of their own stay apart.
            stays = is_new_cue or (last.pieces[-1].kind, line.pieces[0].kind) == (Kind.CLOSE, Kind.OPEN)
            pieces += [Piece(Kind.BREAK if stays else Kind.WRAP, between, " "), *line.pieces]
            if is_new_cue:
                _set_ellipses_aside(pieces, len(pieces) - len(line.pieces))
        else:
            yield from (Passage(start, pieces, escape), between)
            start, pieces, cues = line.start, list(line.pieces), 1
        last = line
    yield from (Passage(start, pieces, escape), text[last.end if last else 0 :])
