"""Numbers, units, times, dates, names, commands and opposites come through a translation."""

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st
from stand_in import scripted_pipeline, sentences_of
from transformers import AutoTokenizer, pipeline

from hf_mhnmt import bundled_model
from hf_mhnmt.translation.wishes.facts.advisor import FactFinder, KeepFacts


def wish_for(source, target="de", language="en"):
    return KeepFacts(FactFinder((language, target))(source))


@pytest.mark.parametrize(
    ("source", "target", "right", "wrong"),
    [
        ("We have 2 cats.", "de", "Wir haben zwei Katzen.", "Wir haben 20 Katzen."),
        ("It has 15 rooms.", "de", "Es hat 15 Zimmer.", "Es hat 1,5 Zimmer."),
        ("It has 1,500 rooms.", "fr", "Il a 1 500 pièces.", "Il a 1,500 pièces."),
        ("paid on 3/3/23", "de", "am 3.3.23 bezahlt", "am 23.3."),
        ("from 1/1/2024", "fr", "dès le 1er janvier 2024", "dès le 1er mai 2024"),
        ("A hundred and forty-seven.", "de", "Hundertsiebenundvierzig.", "Ein Hundert."),
        ("a 20-year plan", "de", "ein zwanzigjähriger Plan", "ein dreißigjähriger Plan"),
        ("seventy-four birds", "de", "vierundsiebzig Vögel", "siebenundvierzig Vögel"),
        ("ninety-six seats", "fr", "quatre-vingt-seize places", "quatre-vingt-six places"),
        ("two million three hundred thousand", "de", "2,3 Millionen", "zwei Millionen dreitausend"),
        ("3 billion stars", "de", "3 Mrd. Sterne", "3 Billionen Sterne"),
        ("4 trillion cells", "fr", "4 000 milliards de cellules", "4 trillions de cellules"),
        ("half a billion", "de", "500 Millionen", "eine halbe Billion"),
        ("in the 1990s", "de", "in den Neunzigern", "in den Achtzigern"),
        ("2 billion stars", "zh", "20亿颗星", "3亿颗星"),
        ("1,250.75 at 5:30 pm", "es", "1.250,75 a las 17:30", "1.250,75 a las 16:30"),
        ("72 degrees Fahrenheit", "de", "72 °F", "72 Grad"),
        ("a foot deep", "de", "einen Fuß tief", "einen Meter tief"),
        ("5 km and 3 miles", "fr", "5 kilomètres et 3 milles", "5 km et 3 km"),
        ("70 square miles", "de", "70 Quadratmeilen", "70 Quadratmeter Meilen"),
        ("640 sq. ft.", "fr", "640 pieds carrés", "640 m²"),
        ("It costs $40.", "de", "Es kostet 40 US-Dollar.", "Es kostet 40 Euro."),
        ("It is 80% full.", "fr", "Il est plein à 80 pour cent.", "Il est plein à 80."),
        ("at half past six", "fr", "à six heures et demie", "à cinq heures et demie"),
        ("at a quarter to nine", "de", "um Viertel vor neun", "um Viertel nach neun"),
        ("at ten to one.", "fr", "à une heure moins dix.", "à dix heures."),
        ("at 7:45 p.m.", "de", "abends um 7.45 Uhr", "um 7.45 Uhr"),
        ("from 2 to 5 pm", "de", "von 14 bis 17 Uhr", "von 2 bis 5 Uhr"),
        ("at 12 a.m. sharp", "fr", "à minuit pile", "à 12 heures pile"),
        ("Closed Sat and Sun.", "de", "Sa. und So. geschlossen.", "Saß und Sonne geschlossen."),
        ("It opens in March.", "fr", "Il ouvre en mars.", "Il ouvre en marche."),
        ("Use SFTP in NATO.", "fr", "Utilisez SFTP à l'OTAN.", "Utilisez FTP à l'OTAN."),
        ("Ask Mrs Bird.", "de", "Fragen Sie Frau Bird.", "Fragen Sie Frau Vogel."),
        ("Joy Mason said so.", "fr", "Joy Mason l'a dit.", "Joie Mason l'a dit."),
    ],
)
def test_a_right_translation_passes_and_a_wrong_one_does_not(source, target, right, wrong):
    wish = wish_for(source, target)
    assert not wish.faults(right) and wish.repaired(right) == right
    assert wish.faults(wrong)


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("The Sun is hot. May I sit?", "Die Sonne ist heiß. Darf ich mich setzen?"),
        ("North Korea said no.", "Nordkorea sagte nein."),
        ("Pope Francis said no.", "Papst Franziskus sagte nein."),
        ("Python 3.11 runs, see section 2.5.", "Python 3.11 läuft, siehe Abschnitt 2.5."),
        ("My feet hurt for two weeks.", "Meine Füße taten vierzehn Tage weh."),
        ("Use five to ten drops.", "Nehmen Sie fünf bis zehn Tropfen."),
        ("9" * 5000, "9" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_what_only_looks_like_a_fact_is_left_alone(source, translation):
    wish = wish_for(source)
    assert not wish.faults(translation) and wish.repaired(translation) == translation


@pytest.mark.parametrize(
    ("source", "wrong", "right"),
    [
        ("It is $2,480.10.", "Es sind $2.480.10.", "Es sind $2.480,10."),
        ("It is 2.5 metres.", "Es sind 2.5 Meter.", "Es sind 2,5 Meter."),
        ("1 billion stars", "1 Billion Sterne", "1 Milliarde Sterne"),
        ("at half past twelve", "um halb zwölf Uhr", "um halb eins"),
        ("at 6:15 pm", "um 6:15 Uhr", "um 18:15 Uhr"),
        ("It is 9ft or 3 m.", "Es sind 9 Zoll oder 3 m.", "Es sind 9 Fuß oder 3 m."),
        ("a flat of 640 sq ft", "eine Wohnung mit 640 m2", "eine Wohnung mit 640 Quadratfuß"),
        ("70 square miles of it", "70 Quadratmeter Meilen davon", "70 Quadratmeilen davon"),
        ("twenty cubic feet of sand", "zwanzig Kubikmeter Sand", "zwanzig Kubikfuß Sand"),
        ("It is $5 million.", "Es sind 5 Millionen.", "Es sind 5 Millionen\xa0$."),
        ("It costs $40.", "Es kostet 40.", "Es kostet 40\xa0$."),
        ("It is 80% full.", "Es ist zu 80 voll.", "Es ist zu 80\xa0% voll."),
        ("Use IMAPS.", "Nutze IMAP.", "Nutze IMAPS."),
    ],
)
def test_what_rules_mend(source, wrong, right):
    wish = wish_for(source)
    assert wish.last_resort(wish.repaired(wrong)) == right and not wish.faults(right)


@given(st.decimals("0.01", "999999999", places=2), st.sampled_from(["de", "fr"]))
def test_a_copied_price_is_written_as_cldr_writes_it(value, target):
    english, expected = (format_decimal(value, "#,##0.00", locale=each) for each in ("en", target))
    wish = wish_for(f"${english}", target)
    assert wish.repaired(f"{english} $") == expected.replace("\u202f", "\xa0") + " $"
    assert wish.faults(format_decimal(value + 1, "#,##0.00", locale=target) + " $")


def test_a_name_is_hidden_from_a_model_that_translates_it_and_is_known_later_on():
    def answer(text):
        return text.replace("Mr", "Herr").replace("Stone", "Stein").replace("said no", "sagte nein")

    pipe = scripted_pipeline(AutoTokenizer.from_pretrained("google-t5/t5-small"), answer)
    assert pipe("Mr Stone said no. Stone said no.")[0]["translation_text"] == "Herr Stone sagte nein. Stone sagte nein."


@pytest.mark.parametrize(
    "expected",
    [
        "Then run ⟦npm run build⟧ and ⟦git push origin main⟧ to publish it.",
        "Type ⟦sudo apt install nginx⟧, then run ⟦tar -xzf site⟧ again.",
        'Use ⟦git commit -m "first try"⟧ or run ⟦cargo test⟧.',
        "The ⟦git pull⟧ command is safe, and ⟦git push⟧ sends commits.",
        "We run every test, make clean water and go get milk.",
        "We use git daily, and docker containers run cargo ships.",
    ],
)
def test_a_command_in_prose_is_a_literal(expected):
    assert sentences_of(expected.replace("⟦", "").replace("⟧", "")) == [expected]


@pytest.mark.parametrize(
    "line",
    [
        "git push origin main",
        "pip install Flask requests",
        "sudo apt-get install python3-venv",
        "docker build -t shop . && docker run shop",
        "$ make clean",
    ],
)
def test_a_line_that_is_only_a_command_is_not_translated(line):
    assert sentences_of(f"Now send it\n  {line}\n{line}\n\nThat is all.") == ["Now send it", "That is all."]


@pytest.mark.parametrize("line", ["make clean water", "git push is slow", "git push sends commits.", "$ per month"])
def test_a_line_that_only_begins_like_a_command_is_translated(line):
    assert len(sentences_of(line)) == 1


def test_a_real_model_keeps_the_facts():
    pipe = pipeline("translation", model=bundled_model("en-de-small"))
    expected = {
        "The wall is 9 feet high.": "9 Fuß",
        "They planted two hundred and sixty-seven trees.": "267",
        "Deliveries come Wed to Sat.": "Mittwoch",
        "Turn the screw anticlockwise.": "gegen",
    }
    for result, kept in zip(pipe(list(expected)), expected.values(), strict=True):
        assert kept.lower() in result["translation_text"].lower()
