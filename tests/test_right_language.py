"""Text in the target language is left alone, and text in a third language is refused or warned of."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_in import scripted_pipeline

from hf_mhnmt.cli import main
from hf_mhnmt.cli import translate as command
from hf_mhnmt.documents.files import text_segment
from hf_mhnmt.documents.identification import require_language, shares
from hf_mhnmt.errors import InputError

ENGLISH = "The ferry leaves the harbour at noon, and we will be on it."
GERMAN = "Die Fähre verlässt den Hafen am Mittag, und wir werden an Bord sein."
FRENCH = "Le bateau quitte le port à midi, et nous serons tous à bord."


@pytest.fixture(scope="module")
def pipe(tokenizer):
    return scripted_pipeline(tokenizer)


def left_alone(pipe, text):
    (result,) = pipe(text, return_sentences=True, retries=False)
    return [each["source"] for each in result["sentences"] if each["translation"] == each["source"]]


def test_a_paragraph_in_the_target_language_keeps_its_markup_and_is_not_shown_to_the_model(pipe):
    german = f'Guten Morgen! {GERMAN} Bitte lesen Sie **vorher** die "Hinweise" unter `docs/`.'
    pipe.calls.clear()
    (result,) = pipe(f"{ENGLISH}\n\n{german}\n\nThanks.\n", format="markdown", retries=False)
    first, second, third = result["translation_text"].split("\n\n")
    assert second == german and first != ENGLISH and third != "Thanks.\n"
    assert sum(map(len, pipe.calls)) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Gift",
        "Delete Nodes",
        "The film is called Das Leben der Anderen.",
        'She shouted: "Wir kommen morgen mit dem ersten Zug nach Hause."',
        '"Wir kommen morgen mit dem ersten Zug nach Hause," she said.',
    ],
)
def test_short_text_and_a_sentence_around_a_quotation_are_taken_as_the_source_language(pipe, text):
    assert left_alone(pipe, text) == []
    assert left_alone(pipe, f"{GERMAN}\n\n{text}") == [GERMAN]


def test_a_string_in_a_third_language_is_translated_with_a_warning(pipe):
    (result,) = pipe(FRENCH, return_sentences=True, retries=False)
    (sentence,) = result["sentences"]
    assert "the text seems to be in French, and was translated as English." in sentence["warnings"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", GERMAN),
        ("a.md", f"# Fähre\n\n{GERMAN}\n\n```\n{ENGLISH * 9}\n```\n"),
        ("a.html", f"<script>/* {ENGLISH * 9} */</script><p>{GERMAN}</p>"),
        ("a.srt", "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{each}\n\n" for each in GERMAN.split(", "))),
        ("a.po", f'msgid "{GERMAN}"\nmsgstr ""\n'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_command_refuses_a_file_before_it_loads_the_model(name, text, encoding, tmp_path, monkeypatch, capsys):
    monkeypatch.delattr(command, "open_translator")
    (tmp_path / name).write_text(text, encoding)
    assert main(["translate", str(tmp_path / name), "--to", "fr"]) == 2
    out, err = capsys.readouterr()
    assert not out and f"{name} is in German, but the model translates from English." in err


def test_a_named_model_refuses_it_once_it_is_loaded_unless_it_is_told_not_to(pipe, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(command, "open_translator", lambda arguments: pipe.translator)
    monkeypatch.setattr(pipe.model.config, "source_lang", "en")
    (tmp_path / "a.txt").write_text(FRENCH, "utf-8")
    arguments = ["translate", str(tmp_path / "a.txt"), "--to", "de", "--model", "mine"]
    assert main(arguments) == 2 and "is in French" in capsys.readouterr().err
    assert main([*arguments, "--any-language"]) == 0
    monkeypatch.setattr(pipe.model.config, "source_lang", None)  # it may know any language
    assert main(arguments) == 0


def test_the_pipeline_refuses_a_file_and_writes_nothing(pipe, tmp_path):
    source, output = tmp_path / "a.txt", tmp_path / "b.txt"
    source.write_text(FRENCH, "utf-8")
    with pytest.raises(InputError, match="is in French, but the model translates from English"):
        pipe.translate_file(source, output)
    assert not output.exists()
    assert pipe.translate_file(source, output, any_language=True) and output.exists()


@pytest.mark.parametrize(
    ("text", "source", "is_refused"),
    [
        (GERMAN, "en", False),  # it is the target
        (f"{ENGLISH}\n\n{FRENCH}\n\n{ENGLISH}", "en-GB", False),
        ("Merci beaucoup !", "en", False),
        (FRENCH, "fra_Latn", False),
        (FRENCH, "wa", False),  # the detector does not know Walloon, and would take it for French
        (ENGLISH, "fr", True),
        ("渡轮中午离开港口，我们都会在船上。", "en", True),
    ],
)
def test_which_files_are_refused(text, source, is_refused):
    try:
        require_language(text_segment("a.txt", text, None, True), source, "de-CH")
    except InputError:
        assert is_refused
    else:
        assert not is_refused


@settings(derandomize=True, max_examples=200)
@given(st.text(st.characters(exclude_categories=[])))
def test_no_character_upsets_the_detector(text):
    assert sum(shares(text, "en", least_bytes=0).values()) <= 100
