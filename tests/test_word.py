import io
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from stand_in import backwards, rotated, scripted_pipeline
from tiny import ROOT
from word_files import W, entries, outline, paragraph, run, structure, unzipped, zipped

from hf_mhnmt.cli import main
from hf_mhnmt.documents.files import read_file
from hf_mhnmt.documents.formats.word import package
from hf_mhnmt.documents.parts import Conversion
from hf_mhnmt.documents.splicing import Rendering, Sentence, Splitter, splice_all
from hf_mhnmt.errors import InputError

B, ITALIC = "<w:b/>", "<w:i/>"
NOTE = '<w:r><w:footnoteReference w:id="2"/></w:r>'
DELETED = '<w:del w:id="7"><w:r><w:delText>old</w:delText></w:r></w:del>'
BOOKMARK = '<w:bookmarkStart w:id="1"/>', '<w:bookmarkEnd w:id="1"/>'
HELLO = paragraph("Hello there.")


def link(*content):
    return f'<w:hyperlink r:id="hyperlink">{"".join(content)}</w:hyperlink>'


def field(instruction, shown):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{s}"/></w:r>' for s in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(shown)}{end}"


def box(content):
    return f"<w:r><w:pict><w:txbxContent>{content}</w:txbxContent></w:pict></w:r>"


def translated(data, translate=backwards, target="de"):
    """The new file, and the sentences that were read."""
    file = read_file(io.BytesIO(data), "docx", None, "en")
    splice = splice_all(file.parts(Conversion("en", target)), Splitter("en"))
    found = [each for each in splice.sentences if isinstance(each, Sentence)]
    text = splice.write(Rendering(translate(s.text), {p: translate(p) for p in s.phrases}) for s in found)
    return b"".join(file.content.encode([text])), [each.shown(each.text) for each in found]


def reversed_words(text):
    return " ".join(reversed(text.upper().split(" ")))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (["Green app", '<w:proofErr w:type="spellEnd"/>', "les fall"], "FALL APPLES GREEN"),
        ([run("Green", B), " apples fall"], "FALL APPLES b[GREEN]"),
        ([run("Gre", B), "en apples fall"], "FALL APPLES b[GREEN]"),
        ([run("Green", B), " ", run("apples", B), " often fall down"], "DOWN FALL OFTEN b[APPLES GREEN]"),
        ([link(run("Green ", B), run("apples", ITALIC)), " fall"], "FALL hyperlink[i[APPLES]b[ GREEN]]"),
        (["Green", NOTE, " apples fall"], "FALL APPLES GREENfootnoteReference[]"),
        (["Gre", *BOOKMARK, "en apples fall"], "FALL APPLES GREENbookmarkStart[]bookmarkEnd[]"),
        ([BOOKMARK[0], "Green", BOOKMARK[1], " apples fall"], "FALL APPLES bookmarkStart[]GREENbookmarkEnd[]"),
        ([link(run("Gr")), link(run("een")), " apples"], "APPLES hyperlink[GR]hyperlink[EEN]"),
        (["Green figs", link(run("1"))], "FIGS GREENhyperlink[1]"),
        (["Gre", link(run("en", B)), " figs"], "FIGS hyperlink[b[GREEN]]"),
        (["Eat ", DELETED, f"<w:ins>{run('green')}</w:ins>", " figs"], "FIGS del[delText[old]]ins[GREEN] EAT"),
        (["Page ", field("PAGE", "iv")], "fldChar[]instrText[PAGE]fldChar[]ivfldChar[] PAGE"),
        (["See ", field("REF a", "apples")], "fldChar[]instrText[REF a]fldChar[]APPLESfldChar[] SEE"),
        (["Drink H", run("2", "<w:vertAlign/>"), "o daily"], "DAILY HvertAlign[2]o DRINK"),
        (["Type ", run("make all", '<w:rStyle w:val="Code"/>')], "rStyle[make all] TYPE"),
        (["Green apples", "<w:r><w:tab/></w:r>", "Red figs"], "APPLES GREENtab[]FIGS RED"),
        (["Green apples", "<w:r><w:br/></w:r>", "Red figs"], "APPLES GREENbr[]FIGS RED"),
        (["Salt &amp; pepper &#x3c; figs"], "FIGS < PEPPER & SALT"),
    ],
)
def test_markup_lands_on_the_matching_words(content, expected):
    assert outline(translated(zipped(entries(paragraph(*content))), reversed_words)[0]) == expected


def test_every_story_is_translated_and_a_doubled_text_box_once():
    others = {role: paragraph(f"In the {role}.") for role in ("footnotes", "endnotes", "comments", "header", "footer")}
    body = paragraph("Before ", *[box(paragraph("In a box."))] * 2, "and after.")
    data, read = translated(
        zipped(entries(f"{body}<w:tbl><w:tr><w:tc>{HELLO}</w:tc></w:tr></w:tbl>", **others)), rotated
    )
    assert read == ["Before and after.", "In a box.", "Hello there.", *(f"In the {role}." for role in others)]
    assert outline(data).count(rotated("In a box.")) == 2
    assert all(rotated(role) in outline(data, f"word/{role}.xml") for role in others)


@pytest.mark.parametrize(
    ("target", "slot", "code"), [("de", "val", "de-DE"), ("pt-PT", "val", "pt-PT"), ("ja", "eastAsia", "ja-JP")]
)
def test_the_proofing_language_is_set(target, slot, code):
    english = '<w:lang w:val="en-GB"/>'
    data = zipped(entries(HELLO + paragraph(run("Good day.", english)), styles=f"<w:rPr>{english}</w:rPr>"))
    parts = unzipped(translated(data, target=target)[0])
    found = [e for name in ("document", "styles") for e in etree.fromstring(parts[f"word/{name}.xml"]).iter("{*}lang")]
    assert [each.get(f"{{{W}}}{slot}") for each in found] == [code] * 3


@pytest.mark.parametrize(
    "saved",
    [
        lambda xml: xml.encode("utf-16"),
        lambda xml: xml.encode("utf-8-sig"),
        lambda xml: xml.replace("w:", "ns0:").replace(":w=", ":ns0="),
        lambda xml: re.sub("(</?)w:", r"\1", xml).replace("xmlns:w", f'xmlns="{W}" xmlns:w'),
        lambda xml: xml.replace("><", ">\r\n  <"),
        lambda xml: xml.replace("Green", "<![CDATA[Green]]><!-- </w:p> -->"),
    ],
)
def test_other_ways_to_write_the_xml(saved):
    parts = entries(paragraph(run("Green", B), " apples fall"))
    data, read = translated(zipped(parts | {"word/document.xml": saved(parts["word/document.xml"])}), reversed_words)
    assert read == ["Green apples fall"] and outline(data) == "FALL APPLES b[GREEN]"


def test_a_paragraph_takes_the_direction_of_its_language():
    data = zipped(entries(paragraph("<w:pPr><w:keepNext/><w:jc/></w:pPr>", run("Hello", B))))
    assert outline(translated(data, target="he")[0]) == "pPr[keepNext[]bidi[]jc[]]b+rtl[Uryyb]"


def test_the_models_text_cannot_become_markup():
    assert outline(translated(zipped(entries(HELLO)), lambda _: "</w:t>\0 \1" + "0\1 &amp;")[0]) == "</w:t> 0 &amp;"


def assert_same_structure(data, translate, ignored=()):
    before, after = unzipped(data), unzipped(translated(data, translate)[0])
    assert list(before) == list(after)
    for name in before:
        if before[name] != after[name]:
            assert re.match(r"word/(document|header|footer|footnotes|endnotes|comments|styles)\d*\.xml", name)
            assert structure(before[name], ignored) == structure(after[name], ignored)
    return before, after


TEXTS = st.sampled_from(["Green ", "app", "les", " fall. ", "Why", " ", "2", "*", ", and so ", "www.example.org"])
LEAVES = st.builds(run, TEXTS, st.sampled_from(["", "", B, ITALIC, "<w:vertAlign/>"])) | st.sampled_from(
    [NOTE, DELETED, *BOOKMARK, "<w:r><w:br/></w:r>", "<w:r><w:tab/></w:r>", field("PAGE", "1"), field("REF a", "it")]
)
GROUPS = st.builds("<w:{0}>{1}</w:{0}>".format, st.sampled_from(["hyperlink", "ins"]), st.lists(LEAVES).map("".join))


@settings(max_examples=50)
@given(st.lists(LEAVES | GROUPS, min_size=3, max_size=12))
def test_any_paragraph_keeps_its_structure(content):
    data = zipped(entries(paragraph(*content)))
    assert unzipped(translated(data, str)[0]) == unzipped(data)
    assert_same_structure(data, rotated)
    assert_same_structure(data, backwards, ("hyperlink", "ins"))  # a field is a word, which may move out of a link


def test_other_peoples_files_keep_their_structure(corpora):
    if not (paths := sorted(corpora.parent.glob("formats/docx/*.docx"))):
        pytest.skip("there are no Word files beside the corpora")
    for path in paths:
        before, after = assert_same_structure(path.read_bytes(), rotated)
        old, new = (etree.fromstring(each["word/document.xml"]).iter("{*}t") for each in (before, after))
        old, new = ("".join(t.text or "" for t in each) for each in (old, new))
        assert sorted("".join(old.split()).translate(FOLDED)) == sorted("".join(new.split()).translate(FOLDED)), path
        assert old != new or not re.search("[a-z]{2}", old), path


FOLDED = {code: min(chr(code), rotated(chr(code))) for code in range(128)}  # the same before and after rotation
OLE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(500)


def with_declaration(declaration):
    parts = entries(paragraph("&a;"))
    return zipped(parts | {"word/document.xml": f"<!DOCTYPE d [{declaration}]>{parts['word/document.xml']}"})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (OLE, r"a \.doc file"),
        (OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (b"", r"not a \.docx file"),
        (zipped(entries(HELLO))[:-40], "damaged"),
        (zipped({"a.txt": "Hello."}), "holds no Word document"),
        (zipped(entries(HELLO) | {"word/document.xml": "<workbook/>"}), "no part of a Word document"),
        (zipped(entries("<w:p>")), r"word/document\.xml is damaged \(mismatched tag: line 1"),
        (with_declaration('<!ENTITY b "ha"><!ENTITY a "&b;&b;&b;">'), "document type declaration"),
        (with_declaration('<!ENTITY a SYSTEM "missing.txt">'), "document type declaration"),
        (zipped(entries(paragraph("<w:ins>" * 99 + run("Hi") + "</w:ins>" * 99))), "body, paragraph 1 .*60 deep"),
        (zipped(entries("<w:p/>" * 2_000_000)), "limit of 2,000,000 XML tags"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        translated(data)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_MB", "MAX_XML_MB", "MAX_ENTRIES"])
def test_what_unpacks_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(package, limit, 1)
    with pytest.raises(InputError, match="more than the limit of 1 "):
        translated(zipped(entries(" " * 10**6)))


def test_a_part_that_lies_about_its_size_is_refused():
    data = bytearray(zipped(entries(" " * 10**6)))
    size = data.rindex(b"PK\1\2") + 24
    data[size : size + 4] = (100).to_bytes(4, "little")
    with pytest.raises(InputError, match="cannot be unpacked"):
        translated(bytes(data))


def test_a_doc_file_is_told_how_to_become_docx(tmp_path):
    (path := tmp_path / "old.doc").write_bytes(OLE)
    with pytest.raises(InputError, match=r"Save it as \.docx"):
        read_file(path, None, None, "en")


def test_a_warning_says_where_the_sentence_is(tokenizer, tmp_path):
    source = tmp_path / "a.docx"
    source.write_bytes(
        zipped(entries(HELLO, footnotes=HELLO + paragraph(box(HELLO), "The ", run("boat", B), " is very late.")))
    )
    pipe = scripted_pipeline(tokenizer, lambda text: "" if "boat" in text else "Hallo du.")
    warnings = pipe.translate_file(source, tmp_path / "b.docx", report=tmp_path / "report.html")
    assert warnings[0].startswith(f'{source}, footnotes, paragraph 2 ("The boat is very late."): ')
    assert outline((tmp_path / "b.docx").read_bytes()) == "Hallo du."
    with pytest.raises(InputError, match="translate_file"):
        pipe("Hello.", format="docx")


def test_glossary_and_memory_serve_a_word_file(tokenizer, tmp_path):
    source, glossary, memory = (tmp_path / name for name in ("a.docx", "terms.tsv", "memory.tsv"))
    source.write_bytes(zipped(entries(paragraph("Hello ", "there.") + paragraph("We like Bo", "at &amp; Co a lot."))))
    glossary.write_text("Boat & Co\n")
    memory.write_text("en\tde\nHello there.\tGrüß dich & <sie>.\n", encoding="utf-8")
    scripted_pipeline(tokenizer).translate_file(source, tmp_path / "b.docx", glossary=glossary, memory=memory)
    assert outline((tmp_path / "b.docx").read_bytes()) == "Grüß dich & <sie>.Jr yvxr Boat & Co n ybg."


def test_a_word_file_goes_to_a_pipe_but_not_to_a_terminal(tokenizer, monkeypatch, capsysbinary):
    pipe = scripted_pipeline(tokenizer)
    monkeypatch.setattr("hf_mhnmt.cli.translate._open_model", lambda *_: (pipe.translator, pipe.options_with()))
    command = ["translate", str(ROOT / "examples/letter.docx"), "--to", "de"]
    assert main(command) == 0
    assert rotated("Dear") in outline(capsysbinary.readouterr().out)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(command) == 2
    printed = capsysbinary.readouterr()
    assert not printed.out and b"Give -o" in printed.err
