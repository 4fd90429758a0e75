"""Subtitles as people save them, and the lines of translated cues."""

import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_in import rewritten, rotated, sentences_of

from hf_mhnmt.documents.parts import FormatError

FIRST = "1\n00:00:01,000 --> 00:00:02,000\n"
ARROWS = [
    " --> ",
    " -> ",
    "-->",
    " —> ",
    " –> ",
    " - -> ",
    " -- > ",
    " ---> ",
    " → ",
    " => ",
    " - ",
    "\t-->  ",
    " --&gt; ",
]
LONG = "Niemand hat uns etwas von den Schildern oder den Arbeiten gesagt."


def cue_after(source, translation, name="srt"):
    return rewritten(FIRST + source, name, lambda _: translation).removeprefix(FIRST)


@pytest.mark.parametrize(
    "timing",
    [
        *[f"00:00:03,000{arrow}00:00:04,000" for arrow in ARROWS],
        *["00: 00: 03,000 -> 00: 00: 04,000", "0:0:3.0 --> 0:0:4.0", " 00:00:03:000 -> 00:00:04:000 "],
        *[
            "00:00:03,000 -> 00:00:04,000 X1:10 X2:90",
            "\u200e00:00:03,000 --> 00:00:04,000",
            "00.00.03,000 --> 00.00.04,000",
        ],
    ],
)
def test_a_mistyped_timing_is_a_timing(timing):
    source = f"{FIRST}We wait\n\n2\n{timing}\nfor the boat.\n"
    assert sentences_of(source, "srt") == ["We wait for the boat."]
    assert rewritten(source, "srt", rotated) == f"{FIRST}Jr jnvg\n\n2\n{timing}\nsbe gur obng.\n"


@pytest.mark.parametrize("line", ["10:30 - 11:15 is lunch.", "Go left -> then right.", "Lap 00:01:02,345 was best."])
def test_times_and_arrows_may_be_prose(line):
    assert sentences_of(FIRST + line, "srt") == [line]


@pytest.mark.parametrize(
    "timing",
    ["00:00:03,000 ->", "00:00:03,000", "00:OO:03,000 --> 00:00:04,000", "00:00:03,000 --> 00:00:04,000 Come here."],
)
def test_a_timing_that_cannot_be_read_is_refused_at_its_line(timing):
    before = f"{FIRST}Hello.\n\n2\n"
    with pytest.raises(FormatError, match="timing") as caught:
        sentences_of(f"{before}{timing}\nGoodbye.\n", "srt")
    assert caught.value.offset == len(before)


@pytest.mark.parametrize("gap", ["", "\n", "\n\n", "\n \n"])
@pytest.mark.parametrize(
    ("name", "head"),
    [("srt", "\ufeff1\n"), ("srt", "\ufeff"), ("vtt", "\ufeffWEBVTT Part two\nKind: captions\n\nthe end\n")],
)
def test_joined_files(name, head, gap):
    second = f"{gap}{head}00:00:00,500 --> 00:00:01,000\n"
    source = f"{FIRST}We wait{second}for nobody.\n"
    assert sentences_of(source, name) == ["We wait", "for nobody."]
    assert rewritten(source, name, rotated) == f"{FIRST}Jr jnvg{second}sbe abobql.\n"


@pytest.mark.parametrize("number", ["\n2\n", "2\n", "\n2.\n", "\n#2\n", "\n2a\n", "\n 2 \n", "\n2\n\n", "\n", "\n2 "])
def test_a_cue_number_is_not_part_of_the_sentence(number):
    source = f"{FIRST}We wait\n{number}00:00:02,000 --> 00:00:03,000\nuntil\n1984\n\n00:00:09,000 --> 00:00:10,000\n"
    assert sentences_of(source, "srt") == ["We wait until 1984"]


def test_webvtt_blocks_after_a_line_of_spaces():
    source = "WEBVTT\n\n00:01.000 --> 00:02.000\n \nHello.\n \nNOTE\n00:01.000 - 00:02.000 is loud\n\n"
    source += "00:03.000 --> 00:04.000\nGoodbye.\n \nlast words\n00:05.000 -> 00:06.000 align:start\nStay.\n"
    assert sentences_of(source, "vtt") == ["Hello.", "Goodbye.", "Stay."]


@pytest.mark.parametrize("source", ["Nobody told us.", "Nobody\ntold us about the signs or the works."])
def test_a_cue_that_grew_gets_two_even_lines(source):
    assert cue_after(source, LONG + " Gar nichts davon.") == (
        "Niemand hat uns etwas von den Schildern\noder den Arbeiten gesagt. Gar nichts davon."
    )
    assert cue_after(source, "Als wir am Abend ankamen, war das Tor schon lange zu.").count("\n") == 1


def test_a_line_ends_at_punctuation_near_the_middle():
    assert cue_after("Late.", "Als wir dort ankamen, war es ja schon lange zu.") == (
        "Als wir dort ankamen,\nwar es ja schon lange zu."
    )


def test_tags_and_entities_take_no_room():
    text = "Fisch & Brot gibt es heute nur bis um acht"
    assert len(text) == 42
    assert "\n" not in cue_after('{\\an8}<font color="red" face="Sans">Fish.</font>', text)
    assert cue_after("<v Ann Lee>Fish.", text, "vtt") == "<v Ann Lee>" + text.replace("&", "&amp;")


@pytest.mark.parametrize("speakers", [("- ", "- "), ("", "-"), ("ANN: ", "BOB: "), ("<v Ann>", "<v Bob>")])
def test_two_speakers_keep_their_lines(speakers):
    source = "{}Who?\n{}Me.".format(*speakers)
    result = rewritten(FIRST + source, "vtt", {"Who?": LONG, "Me.": "Ich."})
    assert result == FIRST + source.replace("Who?", LONG).replace("Me.", "Ich.")


@pytest.mark.parametrize("sign", ["?", "–", "»"])
def test_no_line_starts_with_a_sign_that_belongs_to_the_last(sign):
    assert f"\n{sign}" not in cue_after("Why?", f"Pourquoi es-tu venu ici {sign} je ne le sais pas du tout")


@pytest.mark.parametrize("source", ["Nobody told us.", "No\nbody told us about the signs or the works."])
def test_a_script_without_spaces_is_wrapped_without_gaining_any(source):
    chinese = "没有人告诉过我们高速公路上有限速标志，也没有人提到那里正在修路。"
    lines = cue_after(source, chinese).split("\n")
    assert "".join(lines) == chinese and len(lines) == 2 and max(map(len, lines)) <= 21


def test_a_cue_that_did_not_change_keeps_its_long_line():
    kept = (
        f"{FIRST}This line is much longer than any screen would like it to be.  \n\n2\n00:00:03,000 --> 00:00:04,000\n"
    )
    assert rewritten(kept + "Yes.", "srt", {"Yes.": "Ja."}) == kept + "Ja."


WORDS = st.lists(
    st.sampled_from(["a", "the", "boat", "sails", "harbour", "slowly,", "<i>home</i>", "Now."]), min_size=1
)
CUES = st.lists(st.tuples(st.sampled_from(ARROWS), st.booleans(), st.lists(WORDS, min_size=1, max_size=2)), max_size=5)


@pytest.mark.parametrize("name", ["srt", "vtt"])
@given(cues=CUES, newline=st.sampled_from(["\n", "\r\n", "\r"]), growth=st.sampled_from(["", "en", "ungen"]))
def test_only_prose_changes_and_its_lines_fit(name, cues, newline, growth):
    header = "WEBVTT\n\nNOTE not prose\n\n" * (name == "vtt")
    heads = [
        ("\ufeff" + header) * joined + f"{n}\n00:00:{n:02}.000{arrow}00:00:{n:02}.900\n"
        for n, (arrow, joined, _) in enumerate(cues)
    ]
    texts = ["\n".join(map(" ".join, lines)) for *_, lines in cues]
    source = header + "".join(f"{head}{text}\n\n" for head, text in zip(heads, texts, strict=True))
    result = rewritten(source.replace("\n", newline), name, lambda s: re.sub(r"\w+", rf"\g<0>{growth}", s).upper())

    assert set(re.findall(r"\r\n|\r|\n", result)) <= {newline}
    shape = re.escape(header) + "".join(re.escape(head) + r"((?:.+\n){1,2})\n" for head in heads)
    shown = re.fullmatch(shape, result.replace(newline, "\n")).groups()
    assert len("".join(shown).split()) == len(" ".join(texts).split())
    assert "".join(shown).count("<i>") == "".join(shown).count("</i>") == source.count("<i>")
    for cue in shown:
        lines = unescape(re.sub("<.*?>", "", cue)).splitlines()
        whole = " ".join(lines)
        two_would_do = any(max(space.start(), len(whole) - space.end()) <= 42 for space in re.finditer(" ", whole))
        assert max(map(len, lines)) <= 42 or not two_would_do
