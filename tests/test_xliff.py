import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from markup import as_xliff, rows_of, tags_of, targets_of
from stand_in import backwards, rewritten, rotated, scripted_pipeline, sentences_of, spliced

from hf_mhnmt.documents.parts import FormatError, NewDocument
from hf_mhnmt.documents.splicing import Sentence

MARKED = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'


def first(*units, language=' target-language="de"'):
    body = "".join(unit if unit.startswith("<trans-") else f'<trans-unit id="1">{unit}</trans-unit>' for unit in units)
    return f'<xliff version="1.2"><file source-language="en"{language}><body>{body}</body></file></xliff>'


def second(*segments, unit=""):
    body = "".join(f"<segment>{segment}</segment>" for segment in segments)
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">'
        f'<file id="f"><unit id="u"{unit}>{body}</unit></file></xliff>'
    )


def filled(text, translate=str.upper, target="de"):
    return rewritten(text, "xliff", translate, target=target)


def targets(text):
    return re.findall(r"<target[^>]*>(.*?)</target>", text, re.DOTALL)


@pytest.fixture
def samples(corpora):
    if not (folder := corpora.parent / "formats").exists():
        pytest.skip("the sample files are not beside the corpora")
    return folder


def test_a_target_is_added_in_the_layout_of_the_file():
    text = first("\r\n\t<source>Größe &amp; <![CDATA[a < b]]></source>\r\n\t<note>Hm</note>\r\n", language="")
    expected = text.replace("</source>", f"</source>\r\n\t{MARKED}GRÖSSE &amp; A &lt; B</target>")
    assert filled(text) == expected.replace('"en"', '"en" target-language="de"')


def test_the_second_version_marks_the_segment():
    result = filled(second("<source>A roof.</source>"))
    assert 'trgLang="de"' in result and targets(result) == ["A ROOF."]
    assert '<segment state="translated" subState="mhnmt:mt-needs-review">' in result
    assert filled(result, rotated) == result


@pytest.mark.parametrize(
    ("target", "is_filled"),
    [
        ("<target/>", True),
        ('<target state="new">Roof</target>', True),
        ("<target>Roof</target>", False),
        ('<target state="new">Dach</target>', False),
        ('<target state="final"></target>', False),
    ],
)
def test_only_a_missing_target_is_filled(target, is_filled):
    text = first(f"<source>Roof</source>{target}")
    assert filled(text) == (text.replace(target, f"{MARKED}ROOF</target>") if is_filled else text)


def test_a_file_whose_targets_are_in_the_source_language_has_those_translated():
    text = first("<source>house.top</source><target>Roof</target>", language=' target-language="en"')
    assert filled(text) == first(f"<source>house.top</source>{MARKED}ROOF</target>")


def test_what_is_not_to_be_translated_stays():
    text = first('<trans-unit id="1" translate="no"><source>Roof</source></trans-unit>')
    assert filled(text) == text
    assert not targets(filled(second("<source>Roof</source>", unit=' translate="no"')))
    sources = [
        'Ask <mrk id="a" translate="no">Big Blue</mrk> now. <sm id="b" translate="no"/>Keep this',
        'and this<em startRef="b"/> but not that.',
    ]
    assert targets(filled(second(*(f"<source>{source}</source>" for source in sources)))) == [
        'ASK <mrk id="a" translate="no">Big Blue</mrk> NOW. <sm id="b" translate="no"/>Keep this',
        'and this<em startRef="b"/> BUT NOT THAT.',
    ]


@pytest.mark.parametrize(
    "pair",
    [
        '<g id="1">{}</g>',
        '<bx id="1" rid="a"/>{}<ex id="2" rid="a"/>',
        '<bpt id="1">&lt;b></bpt>{}<ept id="1">&lt;/b></ept>',
        '<x id="START_BOLD_TEXT"/>{}<x id="CLOSE_BOLD_TEXT"/>',
    ],
)
def test_codes_follow_their_words(pair):
    text = first(f'<source>{pair.format("green")} gardens need <x id="9"/> water</source>')
    assert targets(filled(text, backwards)) == [f'jngre <x id="9"/> arrq tneqraf {pair.format("terra")}']


def test_pairs_that_hold_every_word_still_do():
    table = {"Over 1 million people came": "Mehr als eine Million Menschen kamen", "people came": "Menschen kamen"}
    text = first('<source><g id="1">Over 1 million</g> <g id="2">people came</g></source>')
    assert targets(filled(text, table | {"Over 1 million": "Über 1 Million"})) == [
        '<g id="1">Mehr als eine Million</g> <g id="2">Menschen kamen</g>'
    ]


def test_codes_that_may_not_be_reordered_keep_their_order():
    source = 'from <ph id="1" canReorder="firstNo"/> over to <ph id="2" canReorder="no"/> today'
    assert re.findall(r'id="(\d)"', targets(filled(second(f"<source>{source}</source>"), backwards))[0]) == ["1", "2"]


def test_a_segmented_source_gives_a_segmented_target():
    marked = '<mrk mtype="seg" mid="1">A roof</mrk> <mrk mtype="seg" mid="2">a wall</mrk>'
    text = first(f"<source>A roof a wall</source><seg-source>{marked}</seg-source>")
    assert sentences_of(text, "xliff", target="de") == ["A roof", "a wall"]
    assert f"</seg-source>{MARKED}{marked.replace('A roof', 'A ROOF').replace('a wall', 'A WALL')}" in filled(text)


def test_plurals_of_angular_and_symfony():
    count = '<x id="INTERPOLATION" equiv-text="{{ n }}"/>'
    angular = f"{{VAR_PLURAL, plural, =0 {{now}} other {{{count} days}}}}"
    result = filled(first(f"<source>{angular}</source>", "<source>{{ n }} day.|{{ n }} days.</source>"), target="de")
    assert targets(result) == [
        f"{{VAR_PLURAL, plural, =0 {{NOW}} one {{{count} DAYS}} other {{{count} DAYS}}}}",
        "{{ n }} DAY.|{{ n }} DAYS.",
    ]


def test_a_new_target_takes_the_place_that_is_free():
    text = second("<source>One.</source>", '<source>Two.</source><target order="1">Zwei.</target>')
    assert '<target order="2">ONE.</target>' in filled(text)


def test_approved_targets_and_notes_are_context():
    text = first(
        "<source>I have a lamp.</source><target>Ich habe eine Lampe.</target>",
        "<source>It is bright.</source>",
        "<source>Open</source><note>Of a shop</note>",
    )
    lamp, bright, border, label = spliced(text, "xliff", target="de").sentences[1:5]
    assert (lamp.approved, bright.text, bright.approved) == ("Ich habe eine Lampe.", "It is bright.", None)
    assert isinstance(border, NewDocument) and label.note.comment == "Of a shop"


@pytest.mark.parametrize(("state", "approved"), [("translated", "Dach"), ("needs-review-translation", None)])
def test_only_an_approved_target_is_memory(state, approved):
    text = first(f'<source>Roof</source><target state="{state}">Dach</target>', "<source>Roof</source>")
    assert [s.approved for s in spliced(text, "xliff", target="de").sentences if isinstance(s, Sentence)] == [approved]


def test_the_pipeline_reuses_targets_with_their_codes_and_rates_the_rest(tokenizer, tmp_path):
    source, target = 'A <g id="1">red</g> roof &amp; <x id="2"/>.', '<x id="2"/> &amp; ein <g id="1">rotes</g> Dach.'
    units = [f"<source>{source}</source><target>{target}</target>", f"<source>{source}</source>"]
    (tmp_path / "in.xlf").write_text(first(*units, "<source>The roof.</source>"))
    scripted_pipeline(tokenizer).translate_file(tmp_path / "in.xlf", tmp_path / "out.xlf")
    result = (tmp_path / "out.xlf").read_text()
    assert targets(result) == [target, target, rotated("The roof.")]
    assert re.search(rf"<!-- mhnmt confidence: [01]\.\d\d -->{MARKED}Gur", result)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (first("<source>a < b</source>"), "not well-formed"),
        ("<html/>", "not XLIFF"),
        ('<!DOCTYPE xliff [<!ENTITY a "b">]>' + first("<source>&a;</source>"), "never expanded"),
        ("<xliff>" + "<group>" * 300, "nested over"),
        (first("<source>Roof</source><target>Toit</target>", language=' target-language="fr"'), "into fr, not de"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_filled_is_refused(text, cause):
    with pytest.raises(FormatError, match=cause):
        filled(text)


ATOMS = st.sampled_from(
    ["red ", "Big cats. ", "go", " ", "\n", "&lt;", "7", "!", "{n}", '<x id="1"/>', '<bx id="2"/>', '<ex id="2"/>']
)
CONTENT = st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=4).map(lambda each: f"<g>{''.join(each)}</g>"))


@given(st.lists(CONTENT, max_size=6).map("".join), st.sampled_from([backwards, lambda text: f"<&{rotated(text)}"]))
def test_every_code_survives_in_well_formed_xml(source, translate):
    assert list(map(tags_of, targets_of(filled(as_xliff([source]), translate)))) == [tags_of(source)]


def test_every_tag_of_the_markup_corpus_survives(corpora):
    sources = [source for source, _ in rows_of(corpora / "markup/validation.en-de.jsonl.gz", "de")]
    assert list(map(tags_of, targets_of(filled(as_xliff(sources), backwards)))) == list(map(tags_of, sources))


@pytest.mark.parametrize("is_emptied", [False, True])
def test_the_samples_of_the_standard_stay_valid(samples, is_emptied):
    schema = etree.XMLSchema(etree.parse(samples / "xliff2/schemas/xliff_core_2.0.xsd"))
    paths = list(samples.glob("xliff2/*.xlf"))
    assert paths
    for path in paths:
        text = path.read_text().replace("document:2.2", "document:2.0")
        text = re.sub(r"(?s)<target\b.*?</target>", "", text) if is_emptied else text
        result = filled(text, backwards, "de" if 'trgLang="de"' in text else "fr")
        schema.assertValid(tree := etree.fromstring(result.encode()))
        assert all(target in targets(result) for target in targets(text))
        for target in tree.iterfind(".//{*}segment[@subState='mhnmt:mt-needs-review']/{*}target"):
            codes = [
                sorted(str(code.attrib) for code in side.iterdescendants()) for side in (target, target.getprevious())
            ]
            assert codes[0] == codes[1]


def test_a_real_catalogue(samples):
    german, english = ((samples / f"xliff1/validators.{language}.xlf").read_text() for language in ("de", "en"))
    assert filled(german) == german
    for source, target in zip(targets(english), targets(filled(english, backwards)), strict=True):
        assert target != source
        assert [sorted(re.findall("{{.*?}}", form)) for form in target.split("|")] == [
            sorted(re.findall("{{.*?}}", form)) for form in source.split("|")
        ]
