"""SubRip and WebVTT. Only the lines under a timing line are prose, and a sentence may run on into the next cues."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby, islice, pairwise
from typing import NamedTuple

from ...prose.spans import has_words
from ..encodings import LINE_END
from ..parts import Conversion, Edit, Encoded, Genre, Kind, Note, Part, Passage, Piece, edited, plain, text_of
from .cue_wrapping import TAG, fitted
from .cues import UNSEEN, cue_lines
from .tags import escape_text, text_pieces

LONGEST_PAUSE = 3.0  # seconds between two cues of one sentence
# The most cues that are joined without a sentence's end. Automatic captions have no punctuation to go by.
LONGEST_RUN, LONGEST_UNPUNCTUATED_RUN = 8, 3
_SAMPLE_LINES = 400  # that show whether a file has punctuation

_TAG = re.compile(f"({TAG})")
_PAIRED = re.compile(r"[<{](/?)(b|c|i|u|font|lang|ruby|rt(?!>[^<]*<))\b")  # a whole <rt> is a reading, and no word
_VOICE = re.compile(r"<v[ .][^>]*>")
_NAME = r"[A-Z][A-Z.'-]+(?: [A-Z\d.'-]+)?:\s+"
_SPEAKER = re.compile(rf"\s*(?:(?:[-–—](?!-)|>>+)\s*(?:{_NAME})?|{_NAME})")
_TITLE = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Prof|St)\.$")
_SENTENCE_END = re.compile(r"(?:[!?。！？♪♫\])]|(?<!\.)\.)[\"'”’]*$")
_SOUND = re.compile(r"\[[^\[\].!?]+\]|\([^().!?]+\)")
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


_Run = list[_Line]  # lines that a sentence may run through


def read_subtitles(text: str, conversion: Conversion, is_webvtt: bool) -> Iterator[Part]:
    scenes = _scenes(_runs(_lines(text, is_webvtt)))
    return edited(text, (_edit(text, scene, is_webvtt) for scene in scenes))


def _escape_srt(text: str, starts_line: bool) -> str:
    """SubRip has no escapes, so what would be read as markup becomes a look-alike."""
    return re.sub(r"\{([^{}]*)\}?", r"(\1)", re.sub(r"<(?!\s)", "‹", text.replace("-->", "→")))


def _lines(text: str, is_webvtt: bool) -> Iterator[_Line]:
    voice = ""
    for start, end, cue, pause in cue_lines(text, is_webvtt):
        pieces, has_speaker = _line_pieces(text[start:end], entities=is_webvtt)
        previous, voice = voice, match[0] if (match := _VOICE.search(text, start, end)) else voice
        yield _Line(start, end, pieces, cue, pause, has_speaker or voice != previous)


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


def _runs(lines: Iterator[_Line]) -> Iterator[_Run]:
    sample = list(islice(lines, _SAMPLE_LINES))
    punctuated = sum(len(_PUNCTUATED.findall(line.text)) for line in sample) > len({line.cue for line in sample}) / 5
    longest = LONGEST_RUN if punctuated else LONGEST_UNPUNCTUATED_RUN
    run, cues = sample[:1], 1
    for last, line in pairwise(chain(sample, lines)):
        if last.cue != line.cue:
            cues = 2 if _PUNCTUATED.search(last.text) else cues + 1
        if cues > longest or not _runs_on(last, line, punctuated):
            yield run
            run, cues = [], 1
        run.append(line)
    if run:
        yield run


def _scenes(runs: Iterator[_Run]) -> Iterator[list[_Run]]:
    """Runs that share a cue are written together, since only then are its lines known."""
    scene: list[_Run] = []
    for run in runs:
        if scene and scene[-1][-1].cue != run[0].cue:
            yield scene
            scene = []
        scene.append(run)
    if scene:
        yield scene


def _edit(text: str, scene: list[_Run], is_webvtt: bool) -> Edit:
    parts: list[Part] = []
    position = start = scene[0][0].start
    for run in scene:
        pieces = _run_pieces(text, run)
        note = Note(Genre.SOUND if _SOUND.fullmatch(text_of(pieces).strip()) else Genre.SPEECH)
        passage = Passage(run[0].start, pieces, escape_text if is_webvtt else _escape_srt, note=note)
        parts += [text[position : run[0].start], passage]
        position = run[-1].end
    return start, position, [Encoded(None, parts, partial(_rewrapped, text, list(chain(*scene)), is_webvtt))]


def _run_pieces(text: str, run: _Run) -> list[Piece]:
    pieces = list(run[0].pieces)
    for last, line in pairwise(run):
        # Lines that are each in tags of their own stay apart.
        stays = last.cue != line.cue or (last.pieces[-1].kind, line.pieces[0].kind) == (Kind.CLOSE, Kind.OPEN)
        pieces += [Piece(Kind.BREAK if stays else Kind.WRAP, text[last.end : line.start], " "), *line.pieces]
        if last.cue != line.cue:
            _set_ellipses_aside(pieces, len(pieces) - len(line.pieces))
    return pieces


def _rewrapped(text: str, lines: list[_Line], is_webvtt: bool, translation: str) -> str:
    """The translation of these lines, with each cue that changed fitted to the screen."""

    def starts_turn(line: str) -> bool:
        return _line_pieces(line, is_webvtt)[1] or _VOICE.search(line) is not None

    cues = [list(group) for _, group in groupby(lines, key=lambda line: line.cue)]
    written, position = [], 0
    for cue, following in zip(cues, [*cues[1:], None], strict=True):
        between = text[cue[-1].end : following[0].start] if following else ""  # it holds the next timing
        end = translation.index(between, position) if following else len(translation)
        new, position = translation[position:end], end + len(between)
        if new != text[cue[0].start : cue[-1].end]:
            shown = [line for line in LINE_END.split(new) if line.strip(UNSEEN + "\r\n")]
            if (wrapped := fitted(shown, starts_turn, entities=is_webvtt)) != shown:
                newline = LINE_END.search(text, cue[0].cue)
                new = (newline[0] if newline else "\n").join(wrapped)
        written += [new, between]
    return "".join(written)
