"""Approved translations: exact matches in each format, near matches, and a catalogue as its own memory."""

import io
import json
import re

import pytest
from babel.messages.pofile import read_po
from hypothesis import given
from hypothesis import strategies as st
from stand_in import rotated, scripted_pipeline

from hf_mhnmt.documents.files import FORMATS
from hf_mhnmt.documents.memory import Memory
from hf_mhnmt.documents.parts import Approved, Conversion
from hf_mhnmt.documents.splicing import Rendering, Sentence, Splitter, splice_all
from hf_mhnmt.errors import InputError
from hf_mhnmt.translation.wishes import memory as memory_wishes

HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: de\\n"\n'


def messages(text):
    return [each for each in read_po(io.BytesIO(text.encode()), abort_invalid=True) if each.id]


def entry(flag, source):
    return translated(source, "", *[f"#, {flag}-format"] * bool(flag))


def written(text, format_name, pairs=(), confidences=None):
    """What the memory lacks is rotated."""
    memories = [Memory(Approved(*pair) for pair in dict(pairs).items())] if pairs else []
    splice = splice_all(FORMATS[format_name].read(text, Conversion("en", "de")), Splitter("en", memories=memories))
    sentences = (each for each in splice.sentences if isinstance(each, Sentence))
    return splice.write(
        Rendering(s.approved or rotated(s.text), {}, confidences and next(confidences)) for s in sentences
    )


def translated(source, target, *lines):
    return "".join(["\n", *(f"{line}\n" for line in lines), f'msgid "{source}"\nmsgstr "{target}"\n'])


@pytest.mark.parametrize(
    ("format_name", "text", "pairs", "expected"),
    [
        ("text", "It rains.  Go home.", {"It rains. Go home.": "Heim, es regnet."}, "Heim, es regnet."),
        ("text", "Oh. It rains. Go home. Now.", {"It rains. Go home.": "Heim!"}, "Bu. Heim! Abj."),
        ("text", "Go home.", {"It rains. Go home.": "Es regnet. Geh heim."}, "Geh heim."),
        ("text", "Go home.", {"It rains. Go home.": "Heim, es regnet."}, "Tb ubzr."),
        ("text", "go home.", {"Go home.": "Geh heim."}, "tb ubzr."),
        ("text", "Cafe\u0301 open", {"Caf\xe9 open": "Offen"}, "Offen"),
        ("text", "Give {a} to {b}.", {"Give {a} to {b}.": "{b} bekommt {a}."}, "{b} bekommt {a}."),
        ("text", "Give {a} away.", {"Give {a} away.": "Gib {x} weg."}, "Tvir {a} njnl."),
        ("text", "See www.a.org/en now.", {"See www.a.org/en now.": "Siehe www.a.org/de."}, "Siehe www.a.org/de."),
        ("html", "<p>Tea &amp; cake</p>", {"Tea & cake": "<Tee> & Kuchen"}, "<p>&lt;Tee&gt; &amp; Kuchen</p>"),
        ("html", "<p>I <b>ate</b> it.</p>", {"I <b>ate</b> it.": "Es ist <b>weg</b>."}, "<p>Es ist <b>weg</b>.</p>"),
        ("markdown", "Use `ls` **now**.", {"Use `ls` **now**.": "**Jetzt** gilt `ls`."}, "**Jetzt** gilt `ls`."),
    ],
)
def test_an_exact_match_is_written_in_the_files_format(format_name, text, pairs, expected):
    assert written(text, format_name, pairs) == expected


@pytest.mark.parametrize(
    ("flag", "source", "target", "is_used"),
    [
        ("c", "%s of %d", "%2$d hat %1$s", True),
        ("c", "%s is 5%% done", "%s: 5 %% fertig", True),
        ("java", "It''s {0}", "C''est {0}", True),
        ("", "&Open", "Ö&ffnen", True),
        ("", "Wait.\\n\\nThen go.\\n", "Erst warten,\\ndann gehen.\\n", True),
        ("c", "%s of %d", "%d hat %s", False),
        ("c", "Half of %s", "%s zu 50 %", False),
    ],
)
def test_a_message_is_used_as_it_stands_if_a_program_can_fill_it(flag, source, target, is_used):
    source_text, target_text = (text.replace("\\n", "\n") for text in (source, target))
    (message,) = messages(written(HEADER + entry(flag, source), "po", {source_text.strip(): target_text.strip()}))
    assert (message.string == target_text) == is_used and message.fuzzy


def test_a_catalogue_is_its_own_memory_without_its_fuzzy_entries_and_other_contexts():
    empty = [translated(source, "", 'msgctxt "new"') for source in ("Tea", "Milk", "Open", "Quit")]
    known = translated("Tea", "Tee") + translated("Milk", "Milch", "#, fuzzy") + translated("&Quit", "B&eenden")
    text = HEADER + "".join(empty) + known + translated("Open", "Offen", 'msgctxt "state"')
    filled = messages(written(text, "po", {"Tea": "Chai"}))
    assert [each.string for each in filled[:4]] == ["Tee", "Zvyx", "Bcra", "Beenden"]


def test_an_entry_carries_its_lowest_confidence_once():
    text = HEADER + translated("Wait. Go.", "", "# Mine", "#: a.c:1") + translated("Tea", "Tee") + entry("", "Milk")
    first = written(text, "po", confidences=iter([0.9, 0.25, None]))
    emptied = first.replace('"Jnvg. Tb."', '""')
    second = written(emptied, "po", confidences=iter([0.5, 0.75]))
    assert [each.user_comments for each in messages(first)] == [["mhnmt confidence: 0.25", "Mine"], [], []]
    assert second == first.replace("0.25", "0.50") and written(first, "po") == first


@given(st.lists(st.sampled_from(["Tea", "%s", "%d", "%%", '"', "\\", "\n", " ", "ü"]), max_size=8).map("".join))
def test_whatever_a_memory_holds_the_message_keeps_its_arguments(target):
    (message,) = messages(written(HEADER + entry("c", "Pour %s now"), "po", {"Pour %s now": target}))
    assert re.findall("%[^%]", message.string.replace("%%", "")) == ["%s"]


def corpus(path, source, target):
    content = {
        ".jsonl": json.dumps({"en": source, "de": target}),
        ".tsv": f"en\tde\n{source}\t{target}\n",
        ".tmx": f'<tmx><body><tu><tuv xml:lang="en-GB"><seg>{source}</seg></tuv>'
        f'<tuv xml:lang="de-DE"><seg>{target}</seg></tuv></tu></body></tmx>',
    }
    path.write_text(content[path.suffix], "utf-8")
    return path


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.tsv", "memory.tmx"])
def test_a_file_is_read_once_until_it_changes_and_the_model_is_not_asked(tokenizer, tmp_path, name):
    pipe, path = scripted_pipeline(tokenizer), corpus(tmp_path / name, "It rains.", "Es regnet.")
    assert pipe("It rains.", memory=path) == [{"translation_text": "Es regnet."}] and not any(pipe.calls)
    assert memory_wishes.load_memory(path, "en", "de") is memory_wishes.load_memory(str(path), "en", "de")
    corpus(path, "It rains.", "Es gießt in Strömen.")
    assert pipe("It rains.", memory=path) == [{"translation_text": "Es gießt in Strömen."}]


@pytest.mark.parametrize("name", ["absent.tmx", "absent.jsonl", "empty.jsonl"])
def test_a_memory_that_is_absent_or_empty_is_refused_by_name(tmp_path, name):
    (tmp_path / "empty.jsonl").touch()
    with pytest.raises(InputError, match=name):
        memory_wishes.load_memory(tmp_path / name, "en", "de")


def test_an_exact_match_is_context_for_what_follows(tokenizer):
    def answer(text, example):
        read = example.get("target_context_ids")
        return f"Dann {tokenizer.decode(read[0], skip_special_tokens=True)}" if read else "Dann nichts mehr."

    pipe = scripted_pipeline(tokenizer, answer, context=True)
    (result,) = pipe("It rains. Then we stay.", memory={"It rains.": "Es regnet."}, retries=False)
    assert result["translation_text"] == "Es regnet. Dann Es regnet."
