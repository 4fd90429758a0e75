"""The zip archive of a Word file. Its parts with prose become one text, and the others are copied."""

import io
import posixpath
import re
import shutil
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property
from html import unescape
from operator import itemgetter
from textwrap import shorten
from urllib.parse import unquote
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ....errors import InputError
from ...encodings import Decoded, Place, marked_encoding
from .markup import paragraph_tags, prefix_of

MAX_UNPACKED_MB = 500
MAX_XML_MB = 50
MAX_TAGS = 2_000_000
MAX_ENTRIES = 10_000

SEPARATOR = "\0"  # between the parts, since XML cannot hold it
OLD_FORMAT = "this is a .doc file, the format of Word 97 to 2003. Save it as .docx in Word or LibreOffice."

_ROLES = ("footnotes", "endnotes", "comments", "header", "footer", "styles")
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_ENCRYPTED = "this file is encrypted. Remove its password in Word, and save it again."
_NAMESPACE = re.compile(r"/wordprocessingml/(?:2006/)?main[\"']")
_TEXT = re.compile(r"<(?:\w+:)?t(?:\s[^<>]*)?>([^<]*)")


class _Refused(Exception):
    pass


class Package:
    """Stands where other formats have `Decoded`."""

    charset = "utf-8"

    def __init__(self, data: bytes, name: str) -> None:
        self._data, self._bytes_left, self._tags_left = data, MAX_XML_MB * 10**6, MAX_TAGS
        self._parts: dict[str, tuple[str, str | None]] = {}  # by entry: its role, and its marked encoding
        try:
            with _opened(data) as archive:
                self.text = SEPARATOR.join(self._texts(archive))
        except _Refused as cause:
            raise InputError(f"{name}: {cause}") from None
        except (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            raise InputError(f"{name}: this is not a .docx file, or it is damaged ({error}).") from None

    def _texts(self, archive: ZipFile) -> Iterator[str]:
        main = next((entry for role, entry in self._related(archive, "") if role == "officeDocument"), None)
        if main is None:
            raise _Refused("this zip archive holds no Word document.")
        related = list(self._related(archive, main))
        entries = {main: "body"} | {entry: role for wanted in _ROLES for role, entry in related if role == wanted}
        for entry, role in entries.items():
            content = self._xml(archive, entry, expat.ParserCreate(namespace_separator=" "))
            if not _NAMESPACE.search(content.text):
                raise _Refused(f"{entry} is no part of a Word document.")
            self._parts[entry] = role, content.marked_encoding
            yield content.text

    def _related(self, archive: ZipFile, entry: str) -> Iterator[tuple[str, str]]:
        """The role and entry of each part that this one refers to."""
        folder, name = posixpath.split(entry)
        entries = {unquote(each).lower().replace("\\", "/"): each for each in archive.namelist()}
        found: list[dict[str, str]] = []
        if listing := entries.get(posixpath.join(folder, "_rels", f"{name}.rels").lower()):
            parser = expat.ParserCreate()
            parser.StartElementHandler = lambda _, attributes: found.append(attributes)
            self._xml(archive, listing, parser)
        for each in found:
            path = posixpath.normpath(posixpath.join("/", folder, unquote(each.get("Target", ""))))
            if each.get("TargetMode") != "External" and (target := entries.get(path[1:].lower())):
                yield posixpath.basename(each.get("Type", "")), target

    def _xml(self, archive: ZipFile, entry: str, parser: expat.XMLParserType) -> Decoded:
        def refuse_declaration(*_: object) -> None:
            raise _Refused(f"{entry} has a document type declaration, which Word never writes. Entities are not read.")

        self._bytes_left -= (size := archive.getinfo(entry).file_size)
        if self._bytes_left < 0:
            raise _Refused(f"its text unpacks to more than the limit of {MAX_XML_MB} MB of XML. Split it into parts.")
        with archive.open(entry) as stream:
            data = stream.read(size)
        self._tags_left -= data.count(b"<")
        if self._tags_left < 0:
            raise _Refused(f"its text has more than the limit of {MAX_TAGS:,} XML tags. Split it into parts.")
        encoding = marked_encoding(data)
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
        parser.StartDoctypeDeclHandler = refuse_declaration
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            raise _Refused(f"{entry} is damaged ({error}).") from None
        return Decoded(text, encoding)

    def encode(self, texts: Iterable[str]) -> Iterator[bytes]:
        """The archive, with `texts` in the place of `text`."""
        new = dict(zip(self._parts, "".join(texts).split(SEPARATOR), strict=True))
        output = io.BytesIO()
        with ZipFile(io.BytesIO(self._data)) as source, ZipFile(output, "w") as target:
            for entry in source.infolist():
                with source.open(entry) as old, target.open(copy(entry), "w") as stream:
                    if entry.filename in new:
                        stream.writelines(Decoded("", self._parts[entry.filename][1]).encode([new[entry.filename]]))
                    else:
                        shutil.copyfileobj(old, stream)
        yield output.getvalue()

    def place(self, offset: int) -> Place:
        """Word has no lines, and shows no numbers for paragraphs, so this quotes words that one can search for."""
        return self._places[bisect_right(self._places, offset, key=itemgetter(0)) - 1][1]

    @cached_property
    def _places(self) -> list[tuple[int, Place]]:
        places: list[tuple[int, Place]] = []
        offset = 0
        for xml, (role, _) in zip(self.text.split(SEPARATOR), self._parts.values(), strict=True):
            for number, (start, words) in enumerate(_own_words(xml).items(), 1):
                beginning = shorten(unescape(words), 40, placeholder="…")
                places.append((offset + start, Place(len(places) + 1, f'{role}, paragraph {number} ("{beginning}")')))
            offset += len(xml) + 1
        return places


def _own_words(xml: str) -> dict[int, str]:
    """The first words of each paragraph by its start, without those of its text boxes."""
    words: dict[int, str] = {}
    opened: list[int] = []
    position = 0
    for tag in paragraph_tags(xml, prefix_of(xml)):
        if opened:
            words[opened[-1]] = (words[opened[-1]] + "".join(_TEXT.findall(xml, position, tag.start())))[:200]
        if tag["end"]:
            opened.pop()
        else:
            opened.append(tag.start())
            words[tag.start()] = ""
        position = tag.end()
    return words


def _opened(data: bytes) -> ZipFile:
    """Nothing is unpacked before the sizes are known to be safe, and never more than those sizes."""
    if data.startswith(_COMPOUND_FILE):
        raise _Refused(_ENCRYPTED if "EncryptedPackage".encode("utf-16-le") in data else OLD_FORMAT)
    if data.count(b"PK\1\2") > MAX_ENTRIES:
        raise _Refused(f"it has more than the limit of {MAX_ENTRIES:,} parts.")
    archive = ZipFile(io.BytesIO(data))
    entries = archive.infolist()
    if any(entry.flag_bits & 1 for entry in entries):
        raise _Refused(_ENCRYPTED)
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_MB * 10**6:
        raise _Refused(f"it unpacks to more than the limit of {MAX_UNPACKED_MB} MB.")
    if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries):
        raise BadZipFile("it is compressed in a way that Word cannot read")
    if len({entry.filename for entry in entries}) < len(entries):
        raise BadZipFile("two parts have the same name")
    if damaged := archive.testzip():
        raise BadZipFile(f"{damaged} cannot be unpacked")
    return archive
