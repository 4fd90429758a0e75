"""A glossary whose terms the model writes itself: matching, forms, and the whole way through the small model."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_in import scripted_pipeline
from transformers import pipeline

import hf_mhnmt
from hf_mhnmt.documents.glossary import Glossary
from hf_mhnmt.translation.wishes.articles import genders, with_other_articles
from hf_mhnmt.translation.wishes.terms import TermsWish
from hf_mhnmt.translation.wishes.terms_fitting import Fitter
from hf_mhnmt.translation.wishes.terms_in_text import count_uses, forms, mended, spliced

TERMS = {"dashboard": "Übersicht", "ticket": "Vorgang", "archive": "ablegen"}
MORE = {"book": "Buch", "mouse": "Maus", "webhook": "Rückruf", "Prime Minister": "Premier", "ticket office": "Kasse"}
KEPT = {"Blue Ticket": None, "Heron": "Heron"}


@cache
def small():
    return pipeline("translation", model=hf_mhnmt.bundled_model("en-de-small"))


def translated(text, glossary, pipe=None, **options):
    return (pipe or small())(text, glossary=glossary, **options)[0]["translation_text"]


@pytest.mark.parametrize(
    ("text", "terms", "literals"),
    [
        ("Dashboards, mice and webhooks were archived.", ["Dashboards", "mice", "webhooks", "archived"], []),
        ("Two Prime Ministers, no prime ministers", ["Prime Ministers"], []),
        ("The ticket offices sell a Blue Ticket.", ["ticket offices"], ["Blue Ticket"]),
        ("Heron, Herons", [], ["Heron"]),
        ("We book rooms in the archive, and booked two books.", ["books"], []),
        ("See https://a.org/ticket", [], []),
    ],
)
def test_what_matches(text, terms, literals):
    glossary = Glossary(TERMS | MORE | KEPT).for_model(("en", "de"), lambda _: True)
    assert [match.span.of(text) for match in glossary.terms(text)] == terms
    assert [text[start:end] for start, end, _ in glossary.find(text, lambda each, _: each)] == literals


@pytest.mark.parametrize(
    ("term", "text", "language", "count"),
    [
        ("Vorgang", "Der Vorgang, die Vorgänge, die Vorgangsnummer und der Druckvorgang", "de", 4),
        ("Festnahme", "Sie konnten ihn festnahme.", "de", 0),
        ("Reisen", "Wir wollen reisen.", "de", 1),
        ("Ton", "Sie betonen die Tonne.", "de", 0),
        ("ablegen", "Er legte es ab, um es abzulegen. Es ist abgelegt. Sie legt es hin.", "de", 3),
        ("kosmische Strahlung", "aus kosmischer Strahlung", "de", 1),
        ("tableau de bord", "les tableaux de bord, un tableau", "fr", 1),
        ("effacer", "Il a effacé ce qu'elle efface.", "fr", 2),
        ("概要", "概要を開く", "ja", 1),
    ],
)
def test_a_term_is_found_in_any_form(term, text, language, count):
    assert count_uses(term, text, language) == count


@pytest.mark.parametrize(
    ("term", "language", "found", "first"),
    [
        ("Vorgang", "de", "tickets", "Vorgänge"),
        ("Museum", "de", "museums", "Museen"),
        ("freigeben", "de", "shared", "freigegeben"),
        ("entfernen", "de", "deleted", "entfernt"),
        ("übernehmen", "de", "adopted", "übernommen"),
        ("mitbringen", "de", "brought", "mitgebracht"),
        ("journal de bord", "fr", "logs", "journaux de bord"),
        ("transmettre", "fr", "sent", "transmis"),
    ],
)
def test_the_form_that_is_offered_first(term, language, found, first):
    assert forms(term, language, found, True)[0] == first


@pytest.mark.parametrize(
    ("term", "language", "text", "expected"),
    [
        ("ablegen", "de", "Ablegen Sie es und gehen Sie.", "Legen Sie es ab und gehen Sie."),
        (
            "ablegen",
            "de",
            "Sie ablegt Briefe und Karten, um sie zu ablegen.",
            "Sie legt Briefe und Karten ab, um sie abzulegen.",
        ),
        ("ablegen", "de", "Ablegen Sie es am 3. Mai bei Dr. Roth.", "Legen Sie es am 3. Mai bei Dr. Roth ab."),
        ("ablegen", "de", "Das Ablegen von Akten, die wir ablegen müssen oder abgelegt haben.", None),
        ("usager", "fr", "Le usager, ce usager, un nouveau usager", "L'usager, cet usager, un nouvel usager"),
    ],
)
def test_the_rules_around_a_term(term, language, text, expected):
    assert mended(term, term, text, language) == (expected or text)


@pytest.mark.parametrize(
    ("term", "language", "participle"), [("ablegen", "de", "abgelegt"), ("classer", "fr", "classé")]
)
def test_a_verb_in_the_present_may_become_a_passive(term, language, participle):
    offered = forms(term, language, "archive", False)
    assert offered[0] == term and participle in offered


@pytest.mark.parametrize(
    ("noun", "language", "texts"),
    [
        ("Mappe", "de", ["mit dem neuen Mappe", "mit der neuen Mappe"]),
        ("Mappe", "de", ["Welcher Mappe?", "Welchen Mappe?", "Welche Mappe?", "Welches Mappe?"]),
        ("chemise", "fr", ["Au chemise", "À la chemise"]),
        ("étape", "fr", ["cet étape", "cette étape"]),
        ("Mappe", "de", []),
    ],
)
def test_other_articles_keep_the_case(noun, language, texts):
    assert with_other_articles(noun, texts[-2] if texts else noun, language) == texts


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("für einen Wert", "de", "m"),
        ("Ein kurzes Wert", "de", "n"),
        ("der Wert", "de", "fm"),
        ("ohne Wert", "de", "fmn"),
        ("le prix et une courte pause", "fr", "f"),
        ("de l'escompte", "fr", "fmn"),
    ],
)
def test_the_genders_that_an_article_allows(text, language, expected):
    assert genders(text.replace("'", " ").split()[-1], text, language) == set(expected)


def test_a_splice_takes_the_term_and_then_what_may_agree_with_it():
    old, new = "Heute kam das neue Ticket, das fehlte, endlich an.", "Nun kam der neue Vorgang, der fehlte, endlich an."
    assert list(spliced(old, new, lambda text: "Vorgang" in text)) == [
        "Heute kam das neue Vorgang, das fehlte, endlich an.",
        "Heute kam der neue Vorgang, das fehlte, endlich an.",
        "Heute kam der neue Vorgang, der fehlte, endlich an.",
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(*[st.text("abensz ('’-.*\\É概", min_size=1, max_size=12)] * 2, st.sampled_from(["de", "fr", "xx"]))
def test_any_entry_matches_itself_and_has_a_form_that_is_found_again(term, translation, language):
    glossary = Glossary({term: translation}).for_model(("en", language), lambda _: True)
    for match in glossary.terms(term):
        form, *_ = forms(match.entry.translation, language, term, False)
        assert count_uses(match.entry.translation, mended(form, form, form, language), language)


def test_the_model_writes_the_terms_with_their_grammar(caplog):
    pairs = {
        "The colours of the dashboard can be changed.": "Die Farben der Übersicht können geändert werden.",
        "We have two new <b>dashboards</b>.": "Wir haben zwei neue <b>Übersichten</b>.",
        "You can archive a ticket.": "Sie können einen Vorgang ablegen.",
        "The tickets were archived.": "Die Vorgänge wurden abgelegt.",
        "DASHBOARD": "ÜBERSICHT",
    }
    assert [translated(source, TERMS, format="html") for source in pairs] == list(pairs.values())
    assert "glossary" not in caplog.text


def test_a_noun_in_the_place_of_a_verb_is_reported(caplog):
    assert "Festnahme" in translated("The police were able to arrest two men.", {"arrest": "Festnahme"})
    assert "check the grammar" in caplog.text or "part of speech" in caplog.text


def test_the_tokens_are_those_of_the_text_with_the_term():
    (found,) = small()("The tickets were archived.", glossary=TERMS, return_tensors=True)
    written = small().tokenizer.decode(found["translation_token_ids"], skip_special_tokens=True)
    assert written == "Die Vorgänge wurden abgelegt."


@pytest.mark.parametrize(
    ("answer", "expected", "warning"),
    [
        (lambda text: "Nimm " + ("ZXQAA." if "ZXQAA" in text else "Ding."), "Nimm Vorgang.", "as it stands"),
        (lambda text: "Nimm das Ding.", "Nimm das Ding.", "'Vorgang' could not be placed"),
    ],
)
def test_a_term_that_the_model_will_not_write_is_reported(caplog, answer, expected, warning):
    assert translated("Take the ticket.", TERMS, scripted_pipeline(small().tokenizer, answer)) == expected
    assert warning in caplog.text


@pytest.mark.parametrize(("translation", "options"), [("Łódź", {}), ("Stadt", {"retries": False})])
def test_a_term_that_the_model_cannot_be_led_to_is_a_literal(translation, options):
    pipe = scripted_pipeline(small().tokenizer)
    assert translated("See the town now.", {"town": translation}, pipe, **options) == f"Frr gur {translation} abj."
    assert pipe.calls == [["See the ZXA now."]]


def test_a_kept_term_is_hidden_only_if_the_model_changes_it():
    pipe = scripted_pipeline(small().tokenizer, lambda text: text.replace("Blue", "Blau").replace("We met", "Da war"))
    assert translated("We met Heron. We met Blue Ticket.", KEPT, pipe) == "Da war Heron. Da war Blue Ticket."
    assert pipe.calls == [["We met Heron.", "We met Blue Ticket."], ["We met ZXA."]]


def test_a_revision_does_not_turn_a_term_into_a_compound():
    match, *_ = Glossary(TERMS).for_model(("en", "de"), lambda _: True).terms("Two dashboards")
    wish = TermsWish("Two dashboards", "Two dashboards", [match], Fitter(None, ("en", "de")))
    wish.hear("Zwei Dashboards")
    assert any(wish.faults("Zwei Übersichtsleisten")) and not any(wish.faults("Zwei Übersichten"))
