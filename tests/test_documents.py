"""Encodings, sentences and layout."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_mhnmt import InputError
from hf_mhnmt.documents.encodings import decode, split_lines
from hf_mhnmt.documents.plain_text import prose_spans
from hf_mhnmt.documents.sentences import Span, has_words, pieces_that_fit, sentence_spans, trimmed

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
    assert "".join(line + ending for line, ending in split_lines(text)) == text


@given(texts, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_a_byte_order_mark_is_understood_and_kept(text, encoding):
    data = f"\ufeff{text}".encode(encoding)
    decoded = decode(data, "file")
    assert decoded.text == text
    assert b"".join(decoded.encode([text])) == data


def test_a_legacy_file_needs_its_encoding_and_comes_back_as_utf8():
    data = "Hello.\r\nA café.".encode("cp1252")
    with pytest.raises(InputError, match=r"menu.txt, line 2: .*--encoding"):
        decode(data, "menu.txt")
    decoded = decode(data, "menu.txt", "cp1252")
    assert b"".join(decoded.encode([decoded.text])) == "Hello.\r\nA café.".encode()


@pytest.mark.parametrize(
    ("text", "encoding", "hints"),
    [
        ("A “naïve” café – 5 €, don’t…", "cp1252", {"language": "en"}),
        ("Größe und Übermaß", "cp1252", {"language": "de"}),
        ("Żółta łódź", "cp1250", {"language": "pl"}),
        ("Старая лодка", "cp1251", {"language": "ru"}),
        ("Старая лодка", "koi8-r", {"language": "en", "declared": "KOI8-R"}),
        ("A café", "utf-8", {"declared": "iso-8859-1"}),
        ("A café", "utf-16-le", {}),
        ("A café", "utf-16-be", {}),
    ],
)
def test_an_encoding_is_told_from_the_bytes_the_declaration_or_the_language(text, encoding, hints):
    assert decode(text.encode(encoding), "file", **hints).text == text


@pytest.mark.parametrize(
    "data",
    [
        *("I don’t like the café.".encode(encoding) for encoding in ("mac-roman", "gb18030")),
        "A café".encode("cp437"),
        "From Łódź".encode("cp1250"),
        "The word лодка".encode("cp1251"),
        "Zoë’s".encode() + " café".encode("cp1252"),
    ],
)
def test_an_ambiguous_file_is_refused(data):
    with pytest.raises(InputError, match="--encoding"):
        decode(data, "file", language="en")


@pytest.mark.parametrize(
    ("data", "encoding", "message"), [(b"PK\0\0", None, "not a text file"), (b"a", "utf-9", "no text encoding")]
)
def test_what_is_not_text_is_refused(data, encoding, message):
    with pytest.raises(InputError, match=message):
        decode(data, "file", encoding)
