"""Sentences and layout."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_mhnmt.documents.encodings import split_lines
from hf_mhnmt.documents.formats.plain_text import prose_spans
from hf_mhnmt.documents.sentences import sentence_spans
from hf_mhnmt.prose.spans import Span, has_words, pieces_that_fit, trimmed

FRAGMENTS = [
    "The",
    "cat",
    "Dr.",
    "Ö",
    "山田",
    "😀",
    "3.",
    "-",
    ".",
    "?",
    '"',
    "“",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\u2028",
    "\xa0",
]
texts = st.one_of(
    st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join),
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")),
)


def spans_of(text):
    return [span for prose in prose_spans(text) for span in sentence_spans(text, prose, "en")]


def sentences(text):
    return [span.of(text) for span in spans_of(text)]


@given(texts)
def test_sentences_are_in_order_and_leave_out_no_word(text):
    position = 0
    for span in spans_of(text):
        assert position <= span.start < span.end
        assert not has_words(text[position : span.start])
        assert span.of(text) == span.of(text).strip()
        position = span.end
    assert not has_words(text[position:])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Ito came at 5 p.m. on Monday. She left.", ["Dr. Ito came at 5 p.m. on Monday.", "She left."]),
        ("🎂 Zoë is ten. 山田 came too.", ["🎂 Zoë is ten.", "山田 came too."]),
        ('"It is late. I am tired," she said.', ['"It is late.', 'I am tired," she said.']),
        ('"Where is it?" he asked. Nobody knew.', ['"Where is it?" he asked.', "Nobody knew."]),
        ("‘It’s late. I am tired,’ she said.", ["‘It’s late.", "I am tired,’ she said."]),
        ("(It was late. We slept.)", ["(It was late.", "We slept.)"]),
        (
            "Chapter 1: The house by the river and its owners\nThe door was open and nobody was at home.",
            ["Chapter 1: The house by the river and its owners", "The door was open and nobody was at home."],
        ),
        ("Opening hours\nWe open at nine.", ["Opening hours", "We open at nine."]),
        ("open the file\nsave the file\nquit", ["open the file", "save the file", "quit"]),
        ("The boat left\r\nwithout us. We swam.", ["The boat left without us.", "We swam."]),
        (
            "The committee will meet again next week in the town hall of\nBremen, where the mayor and the head of the "
            "harbour board,\nAnna Weiss, will speak.",
            [
                "The committee will meet again next week in the town hall of Bremen, where the mayor and the head of "
                "the harbour board, Anna Weiss, will speak."
            ],
        ),
        ("Bring\n  - a hat\n  2. a coat\n\n* * *\n", ["Bring", "a hat", "a coat"]),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


@given(texts, st.integers(1, 30))
def test_pieces_fit_and_keep_every_character(text, limit):
    pieces = list(pieces_that_fit(text, trimmed(text, 0, len(text)), lambda piece: len(piece) <= limit))
    assert all(len(piece.of(text)) <= limit for piece in pieces)
    assert "".join("".join(piece.of(text) for piece in pieces).split()) == "".join(text.split())


def test_a_long_sentence_is_cut_at_punctuation():
    text = "When the rain stopped, we walked down to the river and sat there"
    pieces = pieces_that_fit(text, Span(0, len(text)), lambda piece: len(piece) < 50)
    assert [piece.of(text) for piece in pieces] == [
        "When the rain stopped,",
        "we walked down to the river and sat there",
    ]


@given(texts)
def test_lines_round_trip(text):
    assert "".join(line + ending for _, line, ending in split_lines(text)) == text
