import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from icu4py.messageformat import MessageFormat
from stand_in import backwards, rewritten, rotated, scripted_pipeline, sentences_of, spliced

from hf_mhnmt.documents.files import format_of
from hf_mhnmt.documents.parts import Count, FormatError
from hf_mhnmt.documents.splicing import Sentence
from hf_mhnmt.errors import InputError

FILES = "{n, plural, one {# file} other {# files}}"


def translated(message, translate=str.upper, target="de"):
    return json.loads(rewritten(json.dumps({"key": message}), "json", translate, target=target))["key"]


def shown(message, language, **values):
    """What ICU itself makes of it."""
    return MessageFormat(message, language).format(values)


def notes(catalogue, target="de"):
    found = spliced(json.dumps(catalogue), "json", target=target).sentences
    return [each.note for each in found if isinstance(each, Sentence)]


def test_only_messages_change():
    text = (
        '{\r\n\t"a" : {"title":"Caf\\u00e9 \\"open\\"", "list": ["one", 2.50]},\r\n\t"on": true, "none": null,\r\n'
        '"url": "https:\\/\\/example.org", "tint": "#ffaa00", "when": "2024-01-02T10:00:00Z", "call": "onClick"}\r\n'
    )
    expected = text.replace('Caf\\u00e9 \\"open\\"', 'CAFÉ \\"OPEN\\"').replace('"one"', '"ONE"')
    assert rewritten(text, "json", str.upper) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Hi {{name}}, see $t(menu.help) or {{- raw}}", "HI {{name}}, SEE $t(menu.help) OR {{- raw}}"),
        ("Read <0>the {{kind}} guide</0>", "READ <0>THE {{kind}} GUIDE</0>"),
        (
            "Pay {sum, number, ::currency/EUR} by {day, date, short}",
            "PAY {sum, number, ::currency/EUR} BY {day, date, short}",
        ),
        ("Write '{name}' as ''{name}''", "WRITE '{name}' AS ''{name}''"),
        ("Hi $user$, %count% new for :name", "HI $user$, %count% NEW FOR :name"),
        ("{0} no apples|[1,Inf[ some apples", "{0} NO APPLES|[1,Inf[ SOME APPLES"),
        ("24-hour", "24-HOUR"),
        (" two\nlines ", " TWO\nLINES "),
    ],
)
def test_placeholders_stay(message, expected):
    assert translated(message) == expected


def test_each_branch_is_a_whole_sentence():
    message = "There {n, plural, one {is} other {are}} {n} {n, plural, one {task} other {tasks}} in #2."
    assert sentences_of(json.dumps({"key": message}), "json", target="de") == [
        "There is ⟦{n}⟧ task in ⟦'#'⟧2.",
        "There are ⟦{n}⟧ tasks in ⟦'#'⟧2.",
    ]
    assert shown(translated(message), "de", n=3) == "THERE ARE 3 TASKS IN #2."


@pytest.mark.parametrize(
    ("target", "examples"),
    [
        ("de", {"one": 1, "other": 24}),
        ("pl", {"one": 1, "few": 24, "many": 25, "other": 24}),
        ("ja", {"other": 24}),
        ("ar", {"zero": 0, "one": 1, "two": 2, "few": 103, "many": 24, "other": 100}),
    ],
)
def test_a_plural_gets_the_categories_of_the_target(target, examples):
    assert re.findall(r"(\w+) \{#", translated(FILES, target=target)) == list(examples)
    assert [note.plural for note in notes({"key": FILES}, target)] == [Count("#", n) for n in examples.values()]


@pytest.mark.parametrize(("target", "number"), [("ru", 21), ("fr", 0), ("ja", 2)])
def test_a_singular_without_its_number_serves_only_one(target, number):
    message = translated("{n, plural, one {a file} other {# files}}", target=target)
    assert [shown(message, target, n=n) for n in (1, number)] == ["A FILE", f"{number} FILES"]


@pytest.mark.parametrize(
    ("target", "expected"), [("de", ["1.", "22."]), ("fr", ["1er.", "22e."]), ("ja", ["1.", "22."])]
)
def test_an_ordinal_gets_the_ending_of_the_target(target, expected):
    message = translated("You are {p, selectordinal, one {#st} two {#nd} few {#rd} other {#th}}.", {}, target)
    assert [shown(message, target, p=p).removeprefix("You are ") for p in (1, 22)] == expected


def test_the_models_signs_do_not_become_syntax():
    message = translated("{n, plural, other {see {who}}}", lambda text: f"{{#}} <b l'{text[-1]}", "ja")
    assert shown(message, "ja", n=2, who="eau") == "(＃) ‹b l’eau"


def choices(branch):
    text = st.lists(branch, max_size=3).map(" ".join)
    return st.one_of(
        st.builds("{{n, plural, =0 {{{}}} one {{# {}}} other {{# {}}}}}".format, text, text, text),
        st.builds("{{m, plural, offset:1 =1 {{{}}} other {{# {}}}}}".format, text, text),
        st.builds("{{k, plural, one {{{}}} other {{{} #}}}}".format, text, text),
        st.builds("{{g, select, she {{{}}} other {{{}}}}}".format, text, text),
    )


ATOMS = st.sampled_from(["red", "big cats", "it''s", "{who}", "'{x}'", "#", "<b>bold</b>", "ends."])


@settings(max_examples=60)
@given(st.lists(st.recursive(ATOMS, choices, max_leaves=5), max_size=4).map(" ".join), st.sampled_from(["de", "ja"]))
def test_icu_shows_the_same_text_after_the_choices_have_moved(message, target):
    result = translated(message, lambda text: text, "de")
    for n, m, k, g in [(0, 1, 1, "she"), (1, 2, 5, "he"), (7, 4, 1, "he")]:
        values = {"n": n, "m": m, "k": k, "g": g, "who": "Jo"}
        assert shown(result, "de", **values) == shown(message, "en", **values)
    MessageFormat(translated(message, backwards, target), target)


def test_too_many_combinations_are_translated_in_place():
    message = "We have " + " and ".join(FILES.replace("{n", f"{{n{index}") for index in range(12))
    result = translated(message)
    assert len(result) == len(message)
    assert shown(result, "de", **{f"n{index}": 1 for index in range(12)}) == "WE HAVE " + " AND ".join(["1 FILE"] * 12)


def outputs(message, language):
    """The values and tags that ICU shows, for each way to fill the arguments."""
    numbers = set(re.findall(r"\{\s*(\w+)\s*,\s*(?:plural|selectordinal|number|date|time)", message[0]))
    for count, word in [(0, "true"), (1, "true"), (1, "false"), (37, "false"), (37, "true")]:
        names = re.findall(r"\{\s*(\w+)\s*([,}])", message[0])
        values = {name: count if name in numbers else word if end == "," else f"«{name}»" for name, end in names}
        yield sorted(re.findall(r"«\w+»|</?\w+>|37|\{.*?\}", shown(message[1], language, **values)))


@pytest.mark.parametrize("target", ["de", "pl"])
def test_a_real_catalogue_keeps_its_arguments(corpora, target):
    if not (path := corpora.parent / "formats/json/en.json").exists():
        pytest.skip("the sample files are not beside the corpora")
    before, after = (
        json.loads(path.read_text()),
        json.loads(rewritten(path.read_text(), "json", backwards, target=target)),
    )
    assert list(after) == list(before) and len(after) == 761
    for key, message in before.items():
        assert list(outputs((message, after[key]), target)) == list(outputs((message, message), "en")), message
    assert sum(after[key] != before[key] for key in before) > 750


@pytest.mark.parametrize(
    "catalogue",
    [
        {"@@locale": "en", "a": "Open", "@a": {"description": "Of a shop", "placeholders": {"n": {"type": "int"}}}},
        {"a": {"defaultMessage": "Open", "description": "Of a shop"}},
        [{"id": "shop", "defaultMessage": "Open", "description": "Of a shop"}],
        {"a": {"message": "Open", "description": "Of a shop", "placeholders": {"n": {"example": "Some text"}}}},
    ],
)
def test_a_description_is_context_and_is_not_translated(catalogue):
    text = json.dumps(catalogue)
    assert rewritten(text, "json", rotated, target="pt-BR") == text.replace("Open", "Bcra").replace('"en"', '"pt_BR"')
    assert [note.comment for note in notes(catalogue)] == ["Of a shop"]


def test_i18next_plurals_are_read_with_a_number():
    found = notes({"file_one": "{{count}} file", "file_other": "{{count}} files"})
    assert [note.plural for note in found] == [Count("{{count}}", 1), Count("{{count}}", 24)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("strings.json", {"save": "Save", "or": "or", "hi": "Hello, {name}"}, "json"),
        ("en.json", {"or": "or"}, "json"),
        ("package.json", {"name": "app", "description": "A small app", "scripts": {"build": "vite build"}}, None),
        ("en.json", {"people": [{"name": "Rose Green", "town": "Bath"}]}, None),
        ("user.json", {"id": 7, "name": "Rose Green", "state": "active"}, None),
        ("towns.json", ["Bath", "Reading"], None),
    ],
)
def test_data_is_not_taken_for_a_catalogue(tmp_path, name, content, expected):
    (tmp_path / name).write_text(json.dumps(content), encoding="utf-16")
    assert format_of(tmp_path / name, "en") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": "One",}', "not valid JSON"),
        ('{"a": "{n, plural, one {a}}"}', "no branch called other"),
        ('{"a": "{n, plural, other {a}"}', "is not closed"),
        ("[" * 100_000, "nested over"),
    ],
    ids=range(4),
)
def test_a_broken_catalogue_is_refused(text, cause):
    with pytest.raises(FormatError, match=cause):
        spliced(text, "json")


def test_the_pipeline_uses_the_memory_and_refuses_data(tokenizer, tmp_path):
    pipe, path = scripted_pipeline(tokenizer), tmp_path / "en.json"
    path.write_text(json.dumps({"files": FILES, "hi": "Hello {name}", "roof": "The roof"}))
    memory = {"# file": "# Datei", "# files": "# Dateien", "Hello {name}": "Hallo {wer}"}
    pipe.translate_file(path, tmp_path / "de.json", memory=memory)
    result = json.loads((tmp_path / "de.json").read_text())
    assert result["files"] == "{n, plural, one {# Datei} other {# Dateien}}"
    assert "{name}" in result["hi"] and result["roof"] == rotated("The roof")
    path.write_text('// ours\n{"roof": "The roof"}')
    with pytest.raises(InputError, match="line 1: this is not valid JSON"):
        pipe.translate_file(path, tmp_path / "other.json")
    path.write_text('[{"name": "Rose Green"}]')
    with pytest.raises(InputError, match="--format json"):
        pipe.translate_file(path, tmp_path / "other.json")
