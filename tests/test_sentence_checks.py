"""Literals, capitals, glossaries, checks and chunks: the real pipeline and T5's vocabulary, around a scripted model."""

import re
import unicodedata
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_in import keeping_stand_ins, rewritten, rotated, scripted_pipeline
from transformers import AutoTokenizer

from hf_mhnmt import InputError
from hf_mhnmt.documents.glossary import load_glossary
from hf_mhnmt.portable.masking import Masked
from hf_mhnmt.portable.sentence_decoder import Hypothesis
from hf_mhnmt.translation import files, job
from hf_mhnmt.translation.checks import NO_SPEAKER, faults


@pytest.fixture(scope="module")
def t5_tokenizer():
    return AutoTokenizer.from_pretrained("google-t5/t5-small")


@pytest.fixture
def translate(t5_tokenizer):
    """Gives the translation, and every text that the model was shown."""

    def run(text, answer=keeping_stand_ins, **options):
        pipe = scripted_pipeline(t5_tokenizer, answer)
        return pipe(text, **options)[0]["translation_text"], [shown for call in pipe.calls for shown in call]

    return run


def test_an_ordinary_sentence_reaches_the_model_once_and_untouched(translate, caplog):
    sentence = "“The café’s roof,” said Dr. N of NATO, “costs £4,000 – or 5% more.”"
    assert translate(sentence) == (
        rotated("„The café’s roof“, said Dr. N of NATO, „costs £4.000 – or 5% more.“"),
        [sentence],
    )
    assert not caplog.text


@pytest.mark.parametrize(
    ("source", "shown", "expected"),
    [
        ("Ask Søren and 李雷 now.", "Ask ZXA and ZXB now.", "Nfx Søren naq 李雷 abj."),
        ("Add ¾ cup to 2 cm³.", "Add 101 cup to 2 ZXA.", "Nqq ¾ phc gb 2 cm³."),
        ("ZXA has %d of {a}/{b}", "ZXA has 101 of ZXB", "ZXA unf %d bs {a}/{b}"),
        ("🎉 Say </s> to <pad> 🎉!", "Say ZXA to ZXB!", "🎉 Fnl </s> gb <pad> 🎉!"),
        ("A cafe\u0301 and soft\xadware.", "A café and software.", "N pnsé naq fbsgjner."),
        ("I SAID STOP AT %s!", "I said stop at ZXA!", "V FNVQ FGBC NG %s!"),
        ("WARNING: the door is NEVER LOCKED.", "Warning: the door is never locked.", None),
    ],
)
def test_what_the_model_is_shown(translate, source, shown, expected):
    translation, texts = translate(source)
    assert (texts[0], translation) == (shown, expected or rotated(source))


def test_with_a_model_that_echoes_no_character_is_lost(t5_tokenizer):
    pipe = scripted_pipeline(t5_tokenizer, str)
    characters = st.characters(
        codec="utf-8", categories=("Lu", "Ll", "Lo", "N", "S", "Po", "Co"), max_codepoint=0xF0010
    )
    # Those that are left out have a plain equivalent, which the model is given instead.
    words = st.text(characters.filter(lambda c: unicodedata.is_normalized("NFKC", c)), min_size=1, max_size=4)

    @given(st.lists(words | st.sampled_from(["the", "boat", "½", "m²", "{a}", "%s", "."]), max_size=12).map(" ".join))
    def check(text):
        text = f"We {text}"  # a label would come after examples, and this model would echo those too
        assert pipe(text)[0]["translation_text"].replace(" ", "") == text.replace(" ", "")

    check()


SOURCE = "We sold 14 boats to the club on the lake, and they paid for all of them."
GOOD = "Wir verkauften dem Verein am See 14 Boote, und er hat sie alle bezahlt."
BAD = {
    "gave no translation": "...",
    "repeats itself": "Wir verkauften 14 Boote und Boote und Boote und Boote und Boote.",
    "far shorter": "14 Boote.",
    "far longer": GOOD + " Das Hotel liegt in einer ruhigen Gegend, nur wenige Schritte vom alten Bahnhof entfernt.",
    "left untranslated": SOURCE,
    "was left untranslated": "Wir verkauften dem Verein am See 14 Boote, and they paid for all of them.",
    "something unrelated": "The staff were very friendly and the 14 rooms were clean.",
    "lacks the number 14": GOOD.replace("14", "140"),
    "vocabulary lacks": GOOD.replace("See", "\ufffdsee"),
}


@pytest.mark.parametrize("message", BAD)
def test_a_fault_is_retried_and_reported_only_if_it_stays(translate, caplog, message):
    answers = iter([BAD[message]])
    assert translate(SOURCE, lambda text: next(answers, {SOURCE: GOOD, "- boats": "Boote"}.get(text, "")))[0] == GOOD
    assert not caplog.text
    translate(SOURCE, lambda text: BAD[message] if text == SOURCE else "")
    assert message in caplog.text


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("It costs 1,250.75 at 5:30 p.m. today.", "Es kostet heute um 17.30 Uhr 1 250,75."),
        ("No, no, no, no.", "Nein, nein, nein, nein."),
        ("Ludwig van Beethoven", "Ludwig van Beethoven"),
        ("I read The Wind and the Willows.", "Ich las The Wind and the Willows."),
    ],
)
def test_what_is_no_fault(translate, caplog, source, answer):
    assert translate(source, lambda _: answer)[0] == answer
    assert not caplog.text


def test_a_fluent_retry_about_something_else_is_not_taken(translate, caplog):
    answers = iter([BAD["something unrelated"]])
    other = "Das Hotel mit seinen 14 Zimmern liegt in einer ruhigen Gegend der Stadt."
    assert translate(SOURCE, lambda text: next(answers, {SOURCE: other, "- boats": "Boote"}.get(text, "")))[0] == SOURCE
    assert "something unrelated, so the source was kept" in caplog.text


@pytest.mark.parametrize(
    ("second", "expected", "warns"),
    [
        ("- Die Suppe war kalt.", "Die Suppe war kalt.", False),
        ("- Das Hotel liegt gut.", None, False),
        ("- Ja, sicher.", None, True),
    ],
)
def test_a_short_sentence_must_show_one_of_its_words_or_survive_a_second_wording(
    translate, caplog, second, expected, warns
):
    first = "Das Hotel liegt zentral."
    answers = {"The soup was cold.": first, "- The soup was cold.": second, "- soup": "- Suppe", "- cold": "- kalt"}
    assert translate("The soup was cold.", lambda text: answers.get(text, ""))[0] == (expected or first)
    assert ("nothing to do with its source" in caplog.text) == warns


def test_a_model_that_has_never_seen_a_dash_is_not_asked_for_single_words(tokenizer):
    pipe = scripted_pipeline(tokenizer, lambda text: "Der Laden öffnet früh." if text[0] != "-" else "Vielen Dank.")
    assert pipe("The shop opens early.") == [{"translation_text": "Der Laden öffnet früh."}]
    assert [shown for call in pipe.calls for shown in call] == ["The shop opens early."]


def test_a_model_that_is_poor_at_single_words_keeps_its_sentence(translate, caplog):
    source, right = "My brother sleeps here every night.", "Mein Bruder übernachtet immer bei uns."
    answers = {source: right, "- sleeps": "Tisch"}
    assert translate(source, lambda text: answers.get(text, "Der Tisch steht im Garten."))[0] == right
    assert not caplog.text


def test_a_number_that_the_model_changes_is_hidden_from_it(translate):
    answers = {"We have 2 boats.": "Wir haben drei Boote.", "We have 731 boats.": "Wir haben 731 Boote."}
    assert translate("We have 2 boats.", lambda text: answers.get(text, ""))[0] == "Wir haben 2 Boote."


@pytest.mark.parametrize(
    ("source", "answer", "expected", "message"),
    [
        ("Write to a@b.org today.", "Schreib uns heute.", "Schreib uns a@b.org heute.", "left out a@b.org"),
        ("Hello there {name}.", "Hallo ZXA, du ZXA.", "Hallo {name}, du .", "twice"),
        ("Give %s to %r now.", "Gib ZXB jetzt ZXA.", "Gib %s jetzt %r.", "keep their order"),
        ("Это предложение написано не по-английски.", "", "Это предложение написано не по-английски.", "cannot read"),
    ],
)
def test_a_literal_comes_through_whatever_the_model_does(translate, caplog, source, answer, expected, message):
    first = iter([answer])
    assert translate(source, lambda _: next(first, ""))[0] == expected
    assert message in caplog.text


GLOSSARY = {"boat": "Kahn", "Boat Club": None, "C++": None, "oar": "Riemen & Co"}


def test_a_glossary(translate):
    text = "<p>The boat\nof the Boat Club uses C++ on lakes.<p>OAR<p>See https://a.org/boat for the <b>oar</b>."
    assert translate(text, format="html", glossary=GLOSSARY)[0] == (
        "<p>Gur Kahn\nbs gur Boat Club hfrf C++ ba ynxrf.<p>RIEMEN &amp; CO"
        "<p>Frr https://a.org/boat sbe gur <b>Riemen &amp; Co</b>."
    )


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('boat,"Kähne, alt"\nBoat Club\n', "utf-8"),
        ("Source;Target;Note\r\nboat ; Kähne, alt;checked\r\n;;\r\nBoat Club;;\r\n", "cp1252"),
        ('boat\tKähne, alt\n\nBoat Club\t\n"12 inch\tZoll', "utf-16"),
        ('Our terms\nnote,translation,term\n,"Kähne, alt",boat\na name,,Boat Club', "utf-8-sig"),
        (',English,German\n,boat,"Kähne, alt"\n,Boat Club,', "utf-8"),
    ],
)
def test_glossary_files(tmp_path, content, encoding):
    (tmp_path / "terms.csv").write_bytes(content.encode(encoding))
    glossary = load_glossary(tmp_path / "terms.csv", "en", "de")
    assert (
        rewritten("The boat of the Boat Club", "text", rotated, glossary=glossary) == "Gur Kähne, alt bs gur Boat Club"
    )


@pytest.mark.parametrize(("content", "cause"), [("a,b\na,c", "twice"), ("a,b\n,c", "no term"), ('a,b\n"c,d', "end of")])
def test_a_glossary_with_a_mistake_is_refused(tmp_path, content, cause):
    (tmp_path / "terms.csv").write_text(content)
    with pytest.raises(InputError, match=f"terms.csv, line 2: .*{cause}"):
        load_glossary(tmp_path / "terms.csv", "en", "de")


def depending_on_context(text, example):
    """A revision that changes, one time in two, with anything in its context."""
    context = example.get("source_context_ids"), example.get("target_context_ids")
    return rotated(text) + " ja" * ("draft_ids" in example and zlib.crc32(repr(context).encode()) % 2)


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_chunks_do_not_change_the_result(t5_tokenizer, monkeypatch, size):
    sentences = [f"Boat {number} is here." for number in range(40)]
    documents = [sentences[:21], [], sentences[21:22], sentences[22:]]
    pipe = scripted_pipeline(t5_tokenizer, depending_on_context, context=True)
    whole = pipe.translate_documents(documents)
    assert len(pipe.calls) == 4  # the drafts, and three rounds of revision

    pipe.calls.clear()
    monkeypatch.setattr(job, "CHUNK_SENTENCES", size)
    monkeypatch.setattr(job, "CHUNK_BATCHES", 0)
    assert pipe.translate_documents(documents) == whole
    assert max(map(len, pipe.calls)) == size


@pytest.mark.parametrize(("name", "expected"), [("text", [0, 1, 2]), ("markdown", [0, 1, 2]), ("lines", [0, 1, 0])])
def test_context_flows_across_paragraphs_and_not_across_documents(t5_tokenizer, name, expected):
    def count_context(text, example):
        return f"Satz mit {len(example.get('source_context_ids', ()))}."

    pipe = scripted_pipeline(t5_tokenizer, count_context, context=True)
    translation = pipe("One boat.\nTwo\u2028boats.\n \nNo boats.", format=name)[0]["translation_text"]
    assert list(map(int, re.findall(r"\d", translation))) == expected


def test_a_file_from_python(t5_tokenizer, tmp_path, monkeypatch):
    pipe = scripted_pipeline(t5_tokenizer, lambda text: "" if "sank" in text else keeping_stand_ins(text))
    page = '<meta charset="windows-1252">\r\n<p>A café for <code>x</code> people.\r\nThe boat sank.'
    (tmp_path / "in.html").write_bytes(page.encode("cp1252"))
    reports = []
    monkeypatch.setattr(files, "report_page", lambda model, codec, documents, context: reports.append(documents) or b"")

    warnings = pipe.translate_file(tmp_path / "in.html", tmp_path / "out.html", report=tmp_path / "report.html")
    assert warnings == [f"{tmp_path / 'in.html'}, line 3: the model gave no translation, so the source was kept."]
    expected = '<meta charset="utf-8">\r\n<p>N pnsé sbe <code>x</code> crbcyr.\r\nThe boat sank.'
    assert (tmp_path / "out.html").read_bytes() == expected.encode()
    [[[first, second]]] = reports
    assert (first.line, first.shown.final, first.masked.final) == (
        2,
        "N pnsé sbe <code>x</code> crbcyr.",
        "N pnsé sbe ZXA crbcyr.",
    )
    assert second.line == 3 and second.warnings
    with pytest.raises(InputError, match="would be overwritten"):
        pipe.translate_file(tmp_path / "in.html", tmp_path / "in.html")
    with pytest.raises(InputError, match="no format called 'pdf'"):
        pipe("Hello.", format="pdf")


def test_a_copied_sentence_is_asked_again_without_the_dots_of_its_initials(translate):
    source = "The U.K. team has left for the U.S."
    translation, _ = translate(source, lambda text: text if "U.K." in text else rotated(text))
    assert translation == rotated("The UK team has left for the U.S.")


def test_a_long_sentence_that_was_answered_with_recited_text_is_asked_as_a_quotation(translate, caplog):
    source = "It turned out that the bridge was far too narrow for the lorries from the quarry."
    right = "Es zeigte sich, dass die Brücke für die Laster vom Steinbruch viel zu schmal war"
    answers = {f'"{source}"': f'„{right}".', "- lorries": "- Laster", "- bridge": "- Brücke", "- narrow": "- schmal"}

    def answer(text):
        return answers.get(text, "Das Hotel liegt ruhig am Rand einer Altstadt." if text == source else "")

    assert translate(source, answer)[0] == f"{right}."
    assert not caplog.text


def test_two_inventions_that_share_a_word_do_not_clear_each_other(translate, caplog):
    answers = {"- The soup was cold.": "- Sehr nettes Personal.", "- soup": "- Suppe", "- cold": "- kalt"}
    translate("The soup was cold.", lambda text: answers.get(text, "Die Lage ist sehr gut."))
    assert "nothing to do with its source" in caplog.text


@pytest.mark.parametrize(
    ("translation", "is_lost"),
    [
        ("« Le train part ce soir. »", True),
        ("« Le train part ce soir.", True),
        ("Tom a dit : « Le train part ce soir. »", False),
        ("« Le train part ce soir », dit Tom.", False),
        ("« Le train, a déclaré Tom, part ce soir. »", False),
    ],
)
def test_the_speaker_before_a_quotation_is_not_dropped(translation, is_lost):
    source = Masked('Tom said, "The train leaves tonight."', {}, ())
    assert (NO_SPEAKER in faults(source, Hypothesis(translation, [], False), ("en", "fr"))) == is_lost
