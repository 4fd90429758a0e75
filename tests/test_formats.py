"""The readers, with translators that need no model. Other parsers say whether a file kept its structure."""

import io
import re

import lxml.html
import pytest
from babel.messages.pofile import read_po
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from stand_in import rewritten, rotated, sentences_of

from hf_mhnmt.cli.translate import FORMAT_NAMES
from hf_mhnmt.documents.files import FORMATS
from hf_mhnmt.documents.parts import MAX_NESTING, FormatError

WORDS = [
    "The boat",
    "sails home",
    "It is late.",
    "why",
    "Zoë",
    "山田",
    "🎈",
    "12",
    ",",
    ". ",
    " ",
    " ",
    " ",
    "\t",
    "\xa0",
]
MARKUP = {
    "text": ["- ", "> ", "<b>", "</b>", "{name}", "%s", "http://a.org/b", "(", ")"],
    "markdown": [
        *["# ", "- ", "1. ", "> ", "    ", "*", "**", "_", "~~", "`", "```", "[", "]", "](u)", '](u "a title")', "!["],
        *["[r]", "\n\n[r]: u\n\n", "\n\na|b\n-|-\n", "|", "\\|", "\\", "&amp;", "<b>", "</b>", "<div>", "<a@b.c>"],
        *["<br>", "---", "===", "[^1]", "$x$", "<code>", "</code>", "http://a.org/b", " {#id}", "<!--", "-->"],
    ],
    "html": [
        *["<p>", "</p>", "<b>", "</b>", "<a href='x>y'>", "</a>", "<br>", "<img alt=Boat>", '<i title="A cat">', "<"],
        *["<code>", "</code>", "<script>", "</script>", "<!--", "-->", "&amp;", "&", "&nbsp;", "<li translate=no>"],
    ],
    "srt": ["\n\n2\n00:00:01,000 --> 00:00:02,000\n"] * 4 + ["<i>", "</i>", "{\\an8}", "- ", "♪", "[", "]", "..."],
    "vtt": ["\n\n00:01.000 --> 00:02.000\n"] * 4 + ["\n\nNOTE ", "<v Ann>", "<c.red>", "</c>", "<00:01.500>", "&lt;"],
}
MARKUP["lines"] = MARKUP["text"]
STARTS = {"srt": "1\n00:00:00,000 --> 00:00:01,000\n", "vtt": "WEBVTT\n\n00:00.000 --> 00:01.000\n"}


def files(name):
    fragments = st.lists(st.sampled_from([*WORDS, *MARKUP[name], "\n", "\n", "\n\n"]), min_size=3, max_size=30)
    return st.builds(
        lambda parts, end: (STARTS.get(name, "") + "".join(parts)).replace("\n", end),
        fragments,
        st.sampled_from(["\n", "\r\n", "\r"]),
    )


def markdown_shape(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    kept = [(t.type, t.attrs.get("href"), t.content * (t.type == "code_inline")) for t in inline if t.type != "text"]
    return [token.type for token in tokens], sorted(each for each in kept if each[0] != "softbreak")


def test_the_command_offers_every_format():
    assert tuple(FORMATS) == FORMAT_NAMES


@pytest.mark.parametrize("name", MARKUP)
@given(data=st.data())
def test_a_translator_that_returns_its_input_changes_nothing(name, data):
    text = data.draw(files(name))
    assert rewritten(text, name, str) == text


@pytest.mark.parametrize("name", MARKUP)
@given(data=st.data(), translate=st.sampled_from([rotated, lambda text: " ".join(reversed(text.split(" ")))]))
def test_a_translator_that_changes_every_word_loses_no_markup_or_literal(name, data, translate):
    text = data.draw(files(name))
    result = rewritten(text, name, translate)
    for mark in ("🎈", "0 -->", "</b>", "</i>", "</c>", "</a>", "{name}", "{\\an8}", "<00:01.500>", "<a@b.c>"):
        assert result.count(mark) == text.count(mark)
    assert set(re.findall(r"\r\n|\r|\n", result)) <= set(re.findall(r"\r\n|\r|\n", text))


@pytest.mark.parametrize(
    "literal",
    [
        *["https://example.net/a_(b)?x=1&lang=en", "www.example.net/shop", "ann.lee+news@mail.example.net"],
        *[r"D:\My Files\Old Notes\plan.docx", r"\\server\share", "/usr/local/bin", "~/notes/today", "setup.py"],
        *["{0}", "{user.name!r}", "{{ total }}", "${HOME}", "$PATH", "%TEMP%", "%1$s", "%(who)s", "%.2f", "%1"],
        *["`make test`", "max_line_length", "os.getcwd()", "--dry-run", "@ann_lee", "#rivers", "192.168.0.1"],
        *["👩‍👩‍👧", "🇳🇴", "1️⃣", "<br/>", "<s>25</s>", "&nbsp;"],
    ],
)
def test_literals(literal):
    assert sentences_of(f"Try {literal}, then rest.") == [f"Try ⟦{literal}⟧, then rest."]
    assert len(sentences_of(f"Try {literal}. Then rest. {literal} will do.")) == 3


@pytest.mark.parametrize(
    "text",
    [
        "He and/or she pays 5% of it, i.e. $20 or 1/2 of the U.S. fee, by 3.10.2020.",
        "It is 100% sure that AT&T is No. 1 -- or so they say: 3 < 4.",
        "The fence costs approx. £300 incl. paint.",
        '"It is late," said Ms. Smith to Cllr. Jones.',
    ],
)
def test_ordinary_prose_is_one_untouched_sentence(text):
    assert sentences_of(text) == [text]


def test_an_emoji_may_end_a_sentence_or_stand_in_it():
    assert sentences_of("Good to see you 👋 How are you :)") == ["Good to see you", "How are you :)"]
    assert sentences_of("I ❤️ New York") == ["I ⟦❤️⟧ New York"]


def test_text_keeps_its_wrapping_quotes_and_columns():
    text = "> The old boat sails down\n> the river at dawn.\n\nName\tPlace of birth\n♪ (Soft music) ♪\n"
    assert rewritten("\x1b[1mAll done.\x1b[0m", "text", rotated) == "\x1b[1mNyy qbar.\x1b[0m"
    assert sentences_of(text) == ["The old boat sails down the river at dawn.", "Name", "Place of birth", "Soft music"]
    assert rewritten(text, "text", rotated) == rotated(text)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("I <b>bought</b> the <i>red car</i>.", "Ich habe das <i>rote Auto</i> <b>gekauft</b>."),
        ("I bought <a>the <b>red</b> car</a>.", "Ich habe <a>das <b>rote</b> Auto</a> gekauft."),
        ("<b>I</b> bought the red car<sup>2</sup>.", "<b>Ich</b> habe das rote Auto gekauft<sup>2</sup>."),
        ("<b>I bought the red car</b>.", "<b>Ich habe das rote Auto gekauft</b>."),
        ("<b>Good</b> <i>bye</i>", "<b>Tschüss</b><i></i>"),
        ("<b>Good</b> <a>bye</a>", "<b>Tschüss</b> <a>Tschüss</a>"),
    ],
)
def test_tags_go_to_the_matching_words(source, expected):
    german = {
        "I bought the red car.": "Ich habe das rote Auto gekauft.",
        **{"I": "Ich", "bought": "gekauft", "red car": "rotes Auto", "the red car": "das rote Auto", "red": "rot"},
        **{"I the .": "Ich das.", "I bought .": "Ich habe gekauft.", "Good bye": "Tschüss", "bye": "Tschüss"},
    }
    assert rewritten(source, "html", german) == expected


MARKDOWN = """\
---
title: Not prose
---
Rowing boats
============

> [!TIP]
> Keep the **oars
> dry** and read [the rules] or <https://example.net>[^1].

- [x] Pack `a rope` and ![a map](map.png "Old map")

| Part | Use |
|---|---|
| `a\\|b` | Use |

    indented code

<div translate="no">

Brand name

</div>

## Last words {#last}

[^1]: They change often.

[the rules]: https://example.net/rules
"""


def test_markdown():
    assert sentences_of(MARKDOWN, "markdown") == [
        "Rowing boats",
        "Keep the oars dry and read the rules or ⟦<https://example.net>⟧.",
        *["Pack ⟦`a rope`⟧ and", "a map", "Old map", "Part", "Use", "Use", "Last words", "They change often."],
    ]
    result = rewritten(MARKDOWN, "markdown", rotated)
    assert markdown_shape(result) == markdown_shape(MARKDOWN)
    assert "> Xrrc gur **bnef\n> qel** naq ernq [gur ehyrf][the rules] be <https://example.net>[^1]." in result
    assert result.startswith("---\ntitle: Not prose\n---\n") and "## Ynfg jbeqf {#last}" in result


@pytest.mark.parametrize("front", ["---\n\n# A note\ntitle: Boats\n---\n", '+++\r\ntitle = "Boats"\r\n+++\r\n'])
def test_front_matter_is_not_prose_but_text_between_rules_is(front):
    assert sentences_of(front + "Text", "markdown") == ["Text"]
    assert sentences_of("---\n# Boats\n\nText\n\n---\n", "markdown") == ["Boats", "Text"]


HOSTILE = ["# a", "- a", "1. a", "> a", "*a* __b__", "a | b", "[a](b)", "<b>a</b>", "`a`", "a &amp; b", "a \\", "---"]


@pytest.mark.parametrize("output", [*HOSTILE, "a #", "~~a~~", "1) a", "+ a"])
@pytest.mark.parametrize("layout", ["Some words", "# Some words", "- Some words", "Some words|Some words\n-|-"])
def test_the_models_text_never_becomes_markdown(layout, output):
    result = rewritten(layout, "markdown", lambda _: output)
    assert markdown_shape(result) == markdown_shape(layout)
    assert lxml.html.fromstring(MarkdownIt().enable("table").render(result)).text_content().strip().startswith(output)


PAGE = """<!doctype html><html lang=en-GB><meta charset="ISO-8859-1"><title>Boats &amp; oars</title>
<meta name=description content='Boats for hire'><script>if (a<b) say("</p> Hello there")</script>
<nav><a href=/>Home page</a> | <a href=/map title=Map>Find us</a></nav>
<p>Water is H<sub>2</sub>O, or <i lang="fr">de l'eau</i>. Press <kbd>Enter</kbd> to go<br>on.<br>Then wait
<p translate=no>Brand name <span translate=yes>for sale</span><p><input type=submit value=Send><pre>as is</pre>"""


def test_html():
    assert sentences_of(PAGE, "html") == [
        *["Boats & oars", "Boats for hire", "Home page", "Find us", "Map"],
        *['Water is H⟦<sub>2</sub>⟧O, or ⟦<i lang="fr">de l\'eau</i>⟧.', "Press ⟦<kbd>Enter</kbd>⟧ to go on."],
        *["Then wait", "for sale", "Send"],
    ]
    result = rewritten(PAGE, "html", rotated, target="de")
    assert result.startswith('<!doctype html><html lang=de><meta charset="utf-8"><title>Obngf &amp; bnef</title>')
    assert re.findall(r"</?\w+", result) == re.findall(r"</?\w+", PAGE)


@pytest.mark.parametrize("output", [*HOSTILE, "a\" onclick='b'", "</p><script>"])
def test_the_models_text_never_becomes_html(output):
    page = lxml.html.fromstring(rewritten("<p title=Boat lang='en'>Some words</p>", "html", lambda _: output))
    assert (page.text, dict(page.attrib), len(page)) == (output, {"title": output, "lang": "en"}, 0)


@pytest.mark.parametrize(("name", "opening"), [("html", "<div>"), ("markdown", "> ")])
def test_nesting_has_a_limit(name, opening):
    assert sentences_of(opening * 100 + "Deep down", name) == ["Deep down"]
    with pytest.raises(FormatError, match=f"more than {MAX_NESTING} deep"):
        sentences_of(opening * 100_000 + "Deep down", name)


def cues(*texts, step=2):
    times = (f"00:00:{step * n:02},000 --> 00:00:{step * n + 1:02},500" for n in range(len(texts)))
    return "".join(f"{n}\n{time}\n{text}\n\n" for n, (time, text) in enumerate(zip(times, texts, strict=True), 1))


def test_a_sentence_is_shared_between_its_cues_at_the_matching_words():
    german = {
        "When it rains we stay at home with Anna.": "Wenn es draußen regnet bleiben wir bei Anna.",
        **{"When it rains": "Wenn es regnet", "we stay at home with": "wir bleiben zu Hause bei"},
    }
    source = cues("<i>When it rains</i>", "we stay at home with", "Anna.")
    assert rewritten(source, "srt", german) == cues("<i>Wenn es draußen regnet</i>", "bleiben wir bei", "Anna.")


def test_what_ends_a_sentence_in_subtitles():
    source = cues("-Who is it?\n-MAX: Only me", "[dog barks]", "{\\an8}I thought...", "...you had left.", "42")
    assert sentences_of(source, "srt") == ["Who is it?", "Only me", "dog barks", "I thought you had left."]
    assert sentences_of(cues("It was Mr.", "Olsen."), "srt") == ["It was Mr. Olsen."]
    assert sentences_of(cues("We waited", "and waited.", step=9), "srt") == ["We waited", "and waited."]
    assert rewritten(source, "srt", rotated) == rotated(source).replace("ZNK", "MAX").replace("\\na8", "\\an8")


def test_no_cue_is_left_empty_and_none_gains_markup():
    assert rewritten(cues("Thank", "you."), "srt", lambda _: "Danke") == cues("Danke", "Danke")
    assert rewritten(cues("Hello."), "srt", lambda _: "<b>a --> {\\b}") == cues("‹b>a → (\\b)")


def test_webvtt():
    head = "WEBVTT Boats\n\nNOTE Not prose.\n\nfirst cue\n00:01.000 --> 00:02.000 align:start\n<v Ann>"
    source = head + "Fish &amp; chips are\n\n00:02.000 --> 00:03.000\n<v Bob>not for me.\n"
    assert sentences_of(source, "vtt") == ["Fish & chips are", "not for me."]
    assert rewritten(source, "vtt", lambda _: "a < b --> c & d").startswith(head + "a &lt; b --&gt; c &amp; d\n")


def test_a_reading_stays_beside_its_word():
    cue = "WEBVTT\n\n00:01.000 --> 00:02.000\n{} <ruby>{}<rt>boht</rt></ruby>\n"
    assert rewritten(cue.format("The", "boat"), "vtt", rotated) == cue.format("Gur", "obng")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("E_xit", "_EXIT"),
        ("Set max_size", "SET max_size"),
        (r"caf\303\251 or caf\351", "CAFÉ OR CAFÉ"),
        ("  -v, --verbose   say more", "  -v, --verbose   SAY MORE"),
        ("  -o FILE, --out=FILE  write it", "  -o FILE, --out=FILE  WRITE IT"),
        ("-Yes.  Go on", "-YES.  GO ON"),
    ],
)
def test_access_keys_escaped_bytes_and_options_in_a_message(message, expected):
    assert rewritten(f'msgid "{message}"\nmsgstr ""', "po", str.upper).endswith(f'msgstr "{expected}"')


CATALOGUE = r"""msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: boats.c:4
#, c-format
msgid "%d boat"
msgid_plural "%d boats"
msgstr[0] ""
msgstr[1] ""

#| msgid "Open"
msgid "&Open the \"log\""
msgstr ""
msgctxt "done"
msgid "Close"
msgstr "Zamknij"

msgid ""
"The oars are\n"
"missing.\tSorry.\n"
msgstr ""

#~ msgid "Old"
#~ msgstr ""
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_template_becomes_a_catalogue_of_the_target_language(newline):
    result = rewritten(CATALOGUE.replace("\n", newline), "po", rotated, target="pl")
    assert result.count("\n") == result.count(newline) and result.endswith(f'#~ msgstr ""{newline}')
    catalogue = read_po(io.BytesIO(result.encode()), abort_invalid=True)
    assert (str(catalogue.locale), catalogue.num_plurals, catalogue.charset) == ("pl", 3, "utf-8")
    assert [(message.string, message.fuzzy) for message in catalogue if message.id] == [
        (("%d obng", "%d obngf", "%d obngf"), True),
        ('&Bcra gur "ybt"', True),
        ("Zamknij", False),
        ("Gur bnef ner\nzvffvat.\tFbeel.\n", True),
    ]
    assert rewritten(result, "po", str.upper, target="pl") == result
    with pytest.raises(FormatError, match="translations into pl, not de"):
        rewritten(result, "po", rotated, target="de")


@given(st.lists(st.sampled_from([*WORDS, "\n", '"', "\\", "%s", "&", "_", "<b>", "</b>"]), min_size=1).map("".join))
def test_a_translator_that_returns_its_input_fills_a_catalogue_with_its_sources(message):
    quoted = message.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    result = rewritten(f'msgid "{quoted}"\nmsgstr ""\n', "po", str)
    assert read_po(io.BytesIO(result.encode()), charset="utf-8")[message].string == message


@pytest.mark.parametrize(("flag", "expected"), [("c-format", "5%% {a}"), ("python-brace-format", "5% {{a}}")])
def test_the_models_text_never_becomes_a_placeholder(flag, expected):
    assert rewritten(f'#, {flag}\nmsgid "Go"\nmsgstr ""', "po", lambda _: "5% {a}").endswith(f'msgstr "{expected}"')


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("po", 'msgid "a\nmsgstr ""', "not a line of a gettext catalogue"),
        ("po", 'msgid "a"\n', "needs both"),
        ("srt", "Just some words.", "no subtitle timing"),
        ("srt", cues("One.") + "2\n00:03 --> \nTwo.", "timing cannot be read"),
    ],
)
def test_a_broken_file_is_refused(name, text, cause):
    with pytest.raises(FormatError, match=cause):
        sentences_of(text, name)
