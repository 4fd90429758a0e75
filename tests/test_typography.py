import random

import pytest
from stand_in import scripted_pipeline

from hf_mhnmt.languages import punctuation_of
from hf_mhnmt.portable.typography import Typography, open_quotations, typeset


def written(translation, source, language="de", depth=0):
    return typeset(translation, source, Typography(*punctuation_of(language)), depth).replace("\xa0", "~")


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ('"Go," she said.', '"Geh," sagte sie.', "„Geh“, sagte sie."),
        ("“Go,” she said.", '„Geh", sagte sie.', "„Geh“, sagte sie."),
        ('It is "new".', 'Es ist ,,neu".', "Es ist „neu“."),
        ("It is 'new' here.", "Es ist hier 'neu'.", "Es ist hier „neu“."),
        ("He said: \"It's 'new'.\"", "Er sagte:\"Es ist 'neu'.\"", "Er sagte: „Es ist ‚neu‘.“"),
        ("\"'New' is good.\"", '""Neu" ist gut."', "„‚Neu‘ ist gut.“"),
        # Marks that the model lost or added.
        ('"Go," she said.', 'Geh", sagte sie.', "„Geh“, sagte sie."),
        ('"Go home."', "Geh heim.", "„Geh heim.“"),
        ('She said, "Go."', 'Sie sagte: "Geh.', "Sie sagte: „Geh.“"),
        ("Go home.", 'Geh heim."', "Geh heim."),
        # Quotations of several sentences.
        ('"Go home.', '"Geh heim."', "„Geh heim."),
        ('She said, "Go home.', "Sie sagte: Geh heim.", "Sie sagte: „Geh heim."),
        ('Stay there," she said.', '"Bleib dort", sagte sie.', "Bleib dort“, sagte sie."),
        ('Stay there," she said.', "Bleib dort, sagte sie.", "Bleib dort“, sagte sie."),
        ("Stay there.'", 'Bleib dort."', "Bleib dort.“"),
        # No quotation marks.
        ("It is Klaus' turn, isn't it?", "Klaus' Zug, geht's?", "Klaus' Zug, geht's?"),
        ("In the '90s, Hans' car.", "In den '90ern, Hans' Auto.", "In den '90ern, Hans' Auto."),
        ('A 27" screen, 5\'10" up.', 'Ein 27" Schirm, 5\'10" hoch.', 'Ein 27" Schirm, 5\'10" hoch.'),
        ('Use a="b" or f("c").', 'Nimm a="b" oder f("c").', 'Nimm a="b" oder f("c").'),
        ('"It is Hans\' car."', '"Es ist Hans\' Auto."', "„Es ist Hans' Auto.“"),
    ],
)
def test_german_quotation_marks(source, translation, expected):
    assert written(translation, source) == expected


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ('He says: "Why?"', 'Il dit: "Pourquoi?"', "Il dit~: «~Pourquoi~?~»"),
        ('He says: "Why?"', "Il dit : « Pourquoi ? »", "Il dit~: «~Pourquoi~?~»"),
        ('The "man" is in.', "L'\"homme\" est là; qu'il entre!", "L'«~homme~» est là~; qu'il entre~!"),
        ("\"Say 'yes'.\"", "«Dis «oui».»", "«~Dis “oui”.~»"),
        ("What?! Name:", "Quoi?! Nom:", "Quoi~?! Nom~:"),
        ("At 10:30 :) ;-) (!) a::b", "À 10:30 :) ;-) (!) a::b", "À 10:30 :) ;-) (!) a::b"),
        ("See a.fr/?q=1 if a != b", "Voir a.fr/?q=1 si a != b", "Voir a.fr/?q=1 si a != b"),
    ],
)
def test_french_spacing(source, translation, expected):
    assert written(translation, source, "fr") == expected


@pytest.mark.parametrize(
    ("language", "expected"),
    [("ron_Latn", "„b”?"), ("pt", "“b”?"), ("pt-PT", "«b»?"), ("zh-TW", "「b」?"), ("fr-CA", "«~b~»?"), ("?", "“b”?")],
)
def test_each_language_has_its_marks(language, expected):
    assert written('"b"?', '"a"?', language) == expected


def test_any_marks_come_out_balanced_and_no_word_is_lost():
    rng = random.Random(0)
    for _ in range(2000):
        words = [rng.choice(["", "", '"', "„", "«"]) + "ab" + rng.choice(["", "", '"', ',"', ":"]) for _ in range(6)]
        source = rng.choice(["x y.", '"x y."', '"x," y.', 'x: "y.', 'x," y.', 'x," y, "z.'])
        text = typeset(" ".join(words), source, Typography("()()"))
        assert text.count("ab") == 6
        while (shorter := "".join(filter("()".__contains__, text)).replace("()", "")) != text:
            text = shorter
        assert text == ")" * source.startswith('x,"') + "(" * open_quotations(source)


def test_only_prose_is_typeset(tokenizer):
    pipe = scripted_pipeline(tokenizer)
    page = '<p title="a &quot;b&quot; cat">"Go. Say \'no\' now. Run <code>f "a"</code> now."</p><p>"Go."</p>'
    assert pipe(page, format="html")[0]["translation_text"] == (
        '<p title="n &quot;o&quot; png">„Tb. Fnl ‚ab‘ abj. Eha <code>f "a"</code> abj.“</p><p>„Tb.“</p>'
    )
