"""Labels, counts, sounds and orders, and the wording of near matches."""

from functools import cache

import pytest
from stand_in import spliced
from transformers import pipeline

import hf_mhnmt
from hf_mhnmt.documents.parts import Count, Genre, Note
from hf_mhnmt.documents.splicing import Sentence
from hf_mhnmt.translation.wishes.short_texts.counts import Counted
from hf_mhnmt.translation.wishes.short_texts.forms import FAILURE_LOST, Label
from hf_mhnmt.translation.wishes.wish import Steer


@cache
def small():
    return pipeline("translation", model=hf_mhnmt.bundled_model("en-de-small"), precision="fp32")


def translated(text, **options):
    return small()(text, **options)[0]["translation_text"]


def notes(text, format_name, **options):
    return [each.note for each in spliced(text, format_name, **options).sentences if isinstance(each, Sentence)]


def plural(one, several):
    return f'msgid ""\nmsgstr ""\n\nmsgid "{one}"\nmsgid_plural "{several}"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def test_readers_pass_on_what_the_file_says():
    text = '# Mine\n#. A tool,\n#. not a place\nmsgctxt "shop"\nmsgid "Plane"\nmsgstr ""\n'
    assert notes(text, "po") == [Note(Genre.MESSAGE, "shop", "A tool, not a place")]
    cues = "00:00:01,000 --> 00:00:02,000\n<i>[owl hoots]</i>\n- Who is there?\n"
    assert [note.genre for note in notes(cues, "srt")] == [Genre.SOUND, Genre.SPEECH]


@pytest.mark.parametrize(
    ("one", "several", "placeholder"),
    [
        ("%s has %d cat", "%s has %d cats", "%d"),
        ("{0} new cat for {1}", "{0} new cats for {1}", "{0}"),
        ("Shelf %i holds %d sheep", "Shelf %i holds %d sheeps", "%d"),
        ("%d sheep", "%d sheep", "%d"),
        ("The cat of %s", "The cats of %s", None),
    ],
)
def test_each_plural_form_has_a_count_that_it_serves(one, several, placeholder):
    expected = [placeholder and Count(placeholder, number) for number in (1, 2, 5)]
    assert [note.plural for note in notes(plural(one, several), "po", target="pl")] == expected


@pytest.mark.parametrize(
    ("draft", "repaired"),
    [("1 Tag", "101 Tag"), ("Vor einem Tag", "Vor 101 Tag"), ("1 von 1,5 oder 11", "101 von 1,5 oder 11")],
)
def test_the_count_goes_back_where_its_number_was_written(draft, repaired):
    assert Counted("101", 1, "de").repaired(draft) == repaired


@pytest.mark.parametrize(
    ("source", "draft", "repaired"),
    [("Pin", "anheften.", "Anheften"), ("Pin to...", "Anheften an;", "Anheften an..."), ("size:", "Maß", "Maß:")],
)
def test_a_label_begins_and_ends_as_its_source_does(source, draft, repaired):
    assert Label(source, [Steer()]).repaired(draft) == repaired


def test_a_real_model_writes_infinitives_singulars_and_sounds():
    assert translated("Delete Picture") == "Bild löschen"
    filled = translated(plural("%d song was added.", "%d songs were added."), format="po")
    assert " wurde " in filled.split("msgstr[1]")[0] and " wurden " in filled.split("msgstr[1]")[1]
    assert translated("00:00:01,000 --> 00:00:02,000\n[sighs]\n", format="srt").endswith("[seufzt]\n")


def test_a_near_match_guides_a_real_models_wording():
    source, memory = "The car is very old.", {"The car is very new.": "Der Wagen ist sehr neu."}
    assert translated(source) == "Das Auto ist sehr alt."
    assert translated(source, memory=memory) == "Der Wagen ist sehr alt."


@pytest.mark.parametrize(
    ("draft", "is_lost"), [("Karte nicht lesen", True), ("Karte kann nicht gelesen werden", False)]
)
def test_a_failure_must_not_become_a_command(draft, is_lost):
    assert (FAILURE_LOST in Label("Can't read card", [Steer()]).faults(draft)) == is_lost
