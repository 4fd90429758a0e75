"""One form of address: recognising it, rewriting it, choosing it, and a real model held to it."""

import re
from functools import cache

import pytest
from stand_in import scripted_pipeline
from transformers import pipeline

import hf_mhnmt
from hf_mhnmt.cli import main
from hf_mhnmt.errors import InputError
from hf_mhnmt.translation import job
from hf_mhnmt.translation.wishes.formality import french, german
from hf_mhnmt.translation.wishes.formality.advisor import LANGUAGES, _Address, _Reader
from hf_mhnmt.translation.wishes.formality.english import form_of_letter

LETTER = "Hi Paul,\n\nDo you have time tomorrow? Please call me. I found your keys."


def wish(source, language, formality):
    return _Address(source, LANGUAGES[language], _Reader(formality, is_plural=False))


@pytest.mark.parametrize(
    ("source", "formal", "informal"),
    [
        ("Do you know where you are?", "Wissen Sie, wo Sie sind?", "Weißt du, wo du bist?"),
        ("You read a lot.", "Sie lesen viel.", "Du liest viel."),
        ("We ask you for your help.", "Wir bitten Sie um Ihre Hilfe.", "Wir bitten dich um deine Hilfe."),
        ("That will please you.", "Das wird Sie freuen.", "Das wird dich freuen."),
        ("They trust you.", "Sie vertrauen Ihnen.", "Sie vertrauen dir."),
        ("You need not worry.", "Sie müssen sich keine Sorgen machen.", "Du musst dir keine Sorgen machen."),
        ("I hope you are glad.", "Ich hoffe, dass Sie sich freuen.", "Ich hoffe, dass du dich freust."),
    ],
)
def test_german_is_rewritten_both_ways(source, formal, informal):
    assert wish(source, "de", "informal").repaired(formal) == informal
    assert wish(source, "de", "formal").repaired(informal) == formal


@pytest.mark.parametrize(
    ("language", "source", "formal", "informal"),
    [
        ("de", "Please take a seat.", "Bitte nehmen Sie Platz.", "Bitte nimm Platz."),
        ("de", "Hurry up!", "Beeilen Sie sich!", "Beeil dich!"),
        ("de", "Do you guys have your bags?", "Haben Sie Ihre Taschen?", "Habt ihr eure Taschen?"),
        ("de", "You both know that.", "Sie kennen das beide.", "Ihr kennt das beide."),
        ("fr", "Do you remember?", "Vous souvenez-vous ?", "Te souviens-tu ?"),
        ("fr", "You are wrong.", "Vous vous trompez.", "Tu te trompes."),
        ("fr", "Call me, please.", "Appelez-moi, s'il vous plaît.", "Appelle-moi, s'il te plaît."),
        ("fr", "Don't worry.", "Ne vous inquiétez pas.", "Ne t'inquiète pas."),
        ("fr", "You came late.", "Vous êtes arrivés tard.", "Tu es arrivé tard."),
        ("fr", "Can you swim?", "Peut-tu nager ?", "Peux-tu nager ?"),
        ("fr", "Are you there?", "Etes-vous là ?", "Es-tu là ?"),
        ("fr", "Sit down.", "Asseyez-vous.", "Assieds-toi."),
        ("fr", "I came to help you.", "Je suis venu pour vous aider.", "Je suis venu pour t'aider."),
        ("fr", "Your car is at your place.", "Votre voiture est chez vous.", "Ta voiture est chez toi."),
        ("fr", "You have an appointment.", "Vous avez un rendez-vous.", "Tu as un rendez-vous."),
    ],
)
def test_imperatives_plurals_and_french_become_informal(language, source, formal, informal):
    address = wish(source, language, "informal")
    assert list(address.faults(formal)) and not list(address.faults(informal))
    assert address.repaired(formal) == informal


@pytest.mark.parametrize(
    ("language", "source", "translation"),
    [
        ("de", "They are late.", "Sie sind spät dran."),
        ("de", 'He said: "Her car is red."', "Er sagte: „Ihr Auto ist rot.“"),
        ("de", "You never know.", "Man weiß nie."),
        ("de", "I gave her the Cirque du Soleil poster.", "Ich gab ihr das Plakat des Cirque du Soleil."),
        ("de", "Despite the rain, we met Her Majesty.", "Trotz des Regens trafen wir Ihre Majestät."),
        ("de", "Among the guests was a cook.", "Unter den Gästen war ein Koch."),
        ("de", "Save the file", "Datei speichern"),
        ("fr", "You never know.", "On ne sait jamais."),
        ("fr", "He has had enough of Suez and its tone.", "Il en a assez de Suez et de son ton."),
        ("fr", "Will he come?", "Viendra-t-il ?"),
        ("fr", "Thanks to all of you.", "Merci à vous tous."),
    ],
)
@pytest.mark.parametrize("formality", ["formal", "informal"])
def test_third_persons_impersonals_and_the_french_plural_suit_either_form(language, source, translation, formality):
    address = wish(source, language, formality)
    assert not list(address.faults(translation)) and address.repaired(translation) == translation


def test_a_clause_that_no_rule_understands_is_left_to_the_model():
    address, draft = wish("I wonder what you do lol", "de", "informal"), "Ich frage mich, was Sie machen lol"
    assert address.repaired(draft) == draft and address.remedies(draft, turn=1)[0].examples
    assert address.repaired("Ich weiß, was Sie stört.") == "Ich weiß, was dich stört."


@pytest.mark.parametrize(
    ("source", "draft", "opening"),
    [
        ("Do not lose it.", "Verliere es nicht.", "Verlieren Sie"),
        ("Please take the key.", "Bitte nimm den Schlüssel.", "Bitte nehmen Sie"),
        ("Collect the cups.", "Sammle die Tassen.", "Sammeln Sie"),
        ("Feed the cat.", "Füttere die Katze.", "Füttern Sie"),
        ("Bring the cups.", "Bringt die Tassen.", "Bringen Sie"),
    ],
)
def test_a_command_that_becomes_formal_keeps_its_verb(source, draft, opening):
    address = wish(source, "de", "formal")
    address.hear(draft)
    assert opening in [steer.start for steer in address.remedies(draft, turn=0)]
    assert not list(address.faults(f"{opening} es.")) and list(address.faults("Vergessen Sie es."))


def test_a_revision_keeps_the_pronoun_that_a_rule_put_in():
    address = wish("I know you are tired.", "fr", "informal")
    address.hear("Je sais que vous êtes fatigué.")
    assert list(address.faults("Je sais que toi est fatigué.")) and not list(address.faults("Je sais que tu es las."))


def test_a_verb_from_the_glossary_takes_the_form_of_address():
    source, glossary = "Please archive the letters before you go.", {"archive": "ablegen"}
    text = small()(source, glossary=glossary, formality="informal")[0]["translation_text"]
    assert re.search(r"\b[Ll]ege?\b.* ab\b", text), text


def test_an_order_after_a_clause_stays_an_order():
    address = wish("Please call us before you leave.", "de", "informal")
    assert address.repaired("Bevor Sie gehen, rufen Sie uns bitte an.") == "Bevor du gehst, ruf uns bitte an."


def test_the_rest_of_a_document_takes_the_form_of_its_approved_sentences(tokenizer):
    pipe = scripted_pipeline(tokenizer, lambda text: "Sie warten.")
    (result,) = pipe("You sing. You wait.", memory={"You sing.": "Du singst."})
    assert result["translation_text"] == "Du singst. Du wartest."


def test_verbs_are_conjugated():
    verbs = "arbeiten öffnen lernen heißen vergessen empfehlen fehlen verlassen sammeln ändern tun"
    present = "arbeitest öffnest lernst heißt vergisst empfiehlst fehlst verlässt sammelst änderst tust"
    commands = "arbeite öffne lern heiß vergiss empfiehl fehl verlass sammle ändere tu"
    for expected, is_imperative in ((present, False), (commands, True)):
        assert [german.conjugated(verb, False, is_imperative) for verb in verbs.split()] == expected.split()
    verbs = "finissez laissez connaissez attendez demandez achetez préférez essayez recevez viendrez aimeriez ouvrez"
    present = "finis laisses connais attends demandes achètes préfères essaies reçois viendras aimerais ouvres"
    assert [form for verb in verbs.split() for form in french.conjugated(verb, False)] == present.split()


@pytest.mark.parametrize(
    ("sentences", "form"),
    [
        (["Dear Anna,", "It rains."], "informal"),
        (["It rains.", "Lots of love, Tom"], "informal"),
        (["Hello Mum!"], "informal"),
        (["Dear Ms. Weber,"], "formal"),
        (["Hi Tom,", "The invoice is attached.", "Kind regards,"], "formal"),
        (["Dear Customer,"], None),
        (["Love", "Love is a feeling."], None),
    ],
)
def test_a_letter_shows_its_form(sentences, form):
    assert form_of_letter(sentences, lambda word: word == "Customer") == form


def test_drafts_settle_the_form_once_for_each_document(tokenizer, monkeypatch):
    drafts = {"You sing.": "Du singst.", "You wait.": "Sie warten.", "It rains.": "Es regnet."}
    pipe = scripted_pipeline(tokenizer, lambda text: drafts.get(text.split(": ")[-1], text))
    monkeypatch.setattr(job, "CHUNK_SENTENCES", 2)
    monkeypatch.setattr(job, "CHUNK_BATCHES", 0)
    documents = [["It rains.", "It rains.", "You sing.", *["You wait."] * 3], ["You wait.", "You wait.", "You sing."]]
    first, second = pipe.translator.translate(documents, pipe.options)
    assert [each.texts[0] for each in first[2:]] == ["Du singst.", *["Du wartest."] * 3]
    assert [each.texts[0] for each in second] == ["Sie warten.", "Sie warten.", "Sie singen."]


@cache
def small():
    return pipeline("translation", model=hf_mhnmt.bundled_model("en-de-small"), precision="fp32")


@pytest.mark.parametrize("formality", ["auto", "formal", "informal"])
def test_a_real_model_keeps_one_form(formality):
    text = small()(LETTER, formality=formality)[0]["translation_text"]
    counts = [len(re.findall(words, text)) for words in (r"\b(?:Sie|Ihre)\b", r"\b(?:du|[Rr]ufe?|deine)\b")]
    assert counts == ([3, 0] if formality == "formal" else [0, 3]), text


def test_the_command_takes_the_option(tmp_path, capsys):
    (tmp_path / "in.txt").write_text("Do you have time?")
    options = ["--to=de", "--model=bundled:en-de-small", "--precision=fp32", "--formality=informal"]
    assert main(["translate", str(tmp_path / "in.txt"), *options]) == 0
    assert capsys.readouterr().out.strip() == "Hast du Zeit?"


def test_a_language_that_cannot_be_served_is_refused(tokenizer):
    pipe = scripted_pipeline(tokenizer)
    pipe = pipeline("translation_en_to_ro", model=pipe.model, tokenizer=tokenizer)
    with pytest.raises(InputError, match="only from English into German or French"):
        pipe("You sing.", formality="formal")
