"""Bytes to text, for documents and for streamed corpora alike."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_mhnmt import InputError
from hf_mhnmt.corpora.readers.lines import TextFile
from hf_mhnmt.documents.encodings import decode

texts = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff"))
ENGLISH = "The committee will meet again in the spring, and the minutes will follow. " * 3 + "\n"


@pytest.fixture(params=["document", "corpus"])
def read(request, tmp_path):
    def as_corpus(data, encoding=None):
        (tmp_path / "menu.txt").write_bytes(gzip.compress(data, 1))
        return "\n".join(line for _, line in TextFile(tmp_path / "menu.txt", encoding).lines())

    def as_document(data, encoding=None):
        return decode(data, "menu.txt", encoding).text

    return as_corpus if request.param == "corpus" else as_document


@given(texts, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_a_byte_order_mark_decides_and_is_kept(text, encoding):
    data = f"\ufeff{text}".encode(encoding)
    decoded = decode(data, "file", "cp1252")
    assert decoded.text == text
    assert b"".join(decoded.encode([text])) == data


@given(texts, st.sampled_from([0, 65_534, 65_535, 300_000]), st.sampled_from([None, "iso-8859-1", "koi8-r"]))
def test_valid_utf8_is_never_misread_however_late_it_shows(text, ascii_length, declared):
    text = (ENGLISH * 2000)[:ascii_length] + text
    assert decode(text.encode(), "file", declared=declared).text == text


@given(st.sampled_from(["Die Tür ist groß.", "Zoë’s café", "Старая лодка", "山田太郎です"]), st.data())
def test_utf8_with_a_stray_byte_is_refused(text, data):
    place, stray = data.draw(st.integers(0, len(text))), data.draw(st.integers(0x80, 0xFF))
    with pytest.raises(InputError, match=r"menu.txt, line 2: this is not utf-8 .*--encoding"):
        decode(b"Menu\n" + text[:place].encode() + bytes([stray]) + text[place:].encode(), "menu.txt")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("It costs £5.", "cp1252"),
        ("A “naïve” café – 5 €, don’t…", "cp1252"),
        ("Größe und Übermaß", "cp1252"),
        ("Mr Wałęsa will meet us in Łódź.", "cp1250"),
        ("Żółta łódź", "cp1250"),
        ("Старая лодка", "cp1251"),
        ("Привет, как дела?", "koi8-r"),
        ("今日は良い天気です。", "cp932"),
        ("今天天气很好，我们去公园。", "gb18030"),
    ],
)
@pytest.mark.parametrize("english_lines", [0, 2000])
def test_a_legacy_encoding_is_detected_and_named(read, caplog, text, encoding, english_lines):
    text = ENGLISH * english_lines + text
    assert read(text.encode(encoding)) == text
    assert "menu.txt is not UTF-8" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text", ["A café", "A plain line", "Привет, как дела? Все хорошо.", ENGLISH * 400 + "Tür"], ids=len
)
def test_utf16_needs_no_mark(read, text, encoding):
    assert read(text.encode(encoding)) == text


def test_a_given_encoding_decides(read):
    assert read("A café".encode("cp437"), "cp437") == "A café"


def test_a_legacy_file_comes_back_as_utf8():
    decoded = decode("A café\r\n".encode("cp1252"), "file")
    assert b"".join(decoded.encode([decoded.text])) == "A café\r\n".encode()


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [("mac-roman", "macintosh"), ("cp1252", "ISO-8859-1"), ("cp1252", "UTF-8"), ("cp1252", "CHARSET")],
)
def test_a_declared_charset_counts_where_it_can_be_true(encoding, declared):
    assert decode("I don’t like the café.".encode(encoding), "file", declared=declared).text == "I don’t like the café."


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"PK\0\0", None, "menu.txt: this is not a text file"),
        (b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj", None, "not a text file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None, "not a text file"),
        (bytes(range(256)) * 4, None, "not a text file"),
        (b"One\nhalf \xed\xa0\x80", None, "menu.txt, line 2: this is not utf-8"),
        (b"One\ncaf\xe9.", "utf-8", "menu.txt, line 2: .*--encoding"),
        (b"a", "utf-9", "no text encoding"),
        (b"a", "zip", "no text encoding"),
    ],
    ids=range(8),
)
def test_what_is_not_text_is_refused(read, data, encoding, message):
    with pytest.raises(InputError, match=message):
        read(data, encoding)


@pytest.mark.parametrize("encoding", ["mac-roman", "cp1252"])
@pytest.mark.parametrize("text", ["I don’t like the café.", "She said “we can’t come” – and it’s true."])
def test_mac_and_windows_punctuation_are_told_apart(text, encoding):
    assert decode(text.encode(encoding), "file").text == text
