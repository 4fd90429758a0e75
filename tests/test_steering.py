"""Leading a real model with examples, bans and beginnings, and choosing among what it writes."""

from functools import cache

import pytest
from stand_in import decoder_of
from transformers import pipeline

import hf_mhnmt
from hf_mhnmt.portable.sentence_decoder import SentenceDecoder
from hf_mhnmt.portable.two_pass import Observer
from hf_mhnmt.translation import job
from hf_mhnmt.translation.checks import Fault
from hf_mhnmt.translation.wishes.steering import Steering
from hf_mhnmt.translation.wishes.wish import Steer, Wish

SOURCE = "The car is red."
STEERS = [
    Steer(),
    Steer(examples=(("I like the sea.", "Ich mag das Meer."),)),
    Steer(banned=("Auto",)),
    Steer(start="Mein"),
    Steer(rewordings=(("red", "green"),)),
]


@cache
def small():
    return pipeline("translation", model=hf_mhnmt.bundled_model("en-de-small"), precision="fp32")


def test_each_way_to_lead_works_alike_in_the_tuned_search_and_in_generate():
    tuned = decoder_of(small())
    plain = SentenceDecoder(tuned.model, tuned.codec)
    found = [Steering(each, None).translate([(SOURCE, s) for s in STEERS], Observer()) for each in (tuned, plain)]
    assert [[best[:2] for best, *_ in each] for each in found[:1]] == [[best[:2] for best, *_ in found[1]]]
    unled, after_example, banned, begun, reworded = (best.text for best, *_ in found[0])
    assert unled == after_example == "Das Auto ist rot." == tuned.codec.decode(found[0][1][0].ids)
    assert "Auto" not in banned and banned.endswith("ist rot.")
    assert begun.startswith("Mein") and reworded == "Das Auto ist grün."


class Without(Wish):
    def __init__(self, word, remedies):
        self.word, self.offered = word, remedies

    def faults(self, translation):
        return [Fault(3, f"it says {self.word}.")] * (self.word in translation)

    def remedies(self, translation, turn):
        return self.offered


def translated(monkeypatch, sentences, *wishes):
    monkeypatch.setattr(job, "advisors_for", lambda *_: [lambda document, _: wishes[: len(document)]])
    (results,) = small().translator.translate([sentences], small().options)
    return [result.sentences[0] for result in results]


@pytest.mark.parametrize("remedies", [[Steer(banned=("Auto",))], [Steer(start="Zwölf Bäume"), Steer(alternatives=4)]])
def test_the_likeliest_remedy_that_meets_a_wish_is_taken(monkeypatch, remedies):
    (result,) = translated(monkeypatch, [SOURCE], Without("Auto", remedies))
    assert result.translation in ("Der Wagen ist rot.", "Das Fahrzeug ist rot.") and not result.warnings


def test_a_wish_that_cannot_be_met_is_reported(monkeypatch):
    (result,) = translated(monkeypatch, [SOURCE], Without("rot", [Steer(start="Mein")]))
    assert (result.translation, result.warnings) == ("Das Auto ist rot.", ["it says rot."])


def test_a_given_translation_stands_and_is_context(monkeypatch):
    wish = Wish()
    wish.given = "Ich habe einen Wagen gekauft."
    first, second = translated(monkeypatch, ["I bought a car.", "It is very old."], wish, None)
    assert (first.translation, second.translation) == (wish.given, "Er ist sehr alt.")
