"""Read the text that a language model learns or is scored on, in the layouts that the usual corpora come in."""

import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np

from ...errors import InputError
from ..readers.lines import TextFile, check_expansion, open_bytes

logger = logging.getLogger(__name__)

Unit = Literal["word", "character", "byte"]
Text = list[str] | bytes  # lines without their endings, or the bytes that a byte-level model reads
Items = TypeVar("Items", list[str], bytes)

PARTS = {"train": (0, 90), "validation": (90, 95), "test": (95, 100)}  # enwik8's, in hundredths


def split_part(name: str) -> tuple[str, str | None]:
    """`enwik8:test` is the test part of the file enwik8."""
    path, colon, part = name.rpartition(":")
    return (path, part) if colon and part in PARTS and not Path(name).exists() else (name, None)


def read_text(name: str, unit: Unit, encoding: str | None = None) -> Text:
    """`name` is a file, or FILE:PART."""
    file, part = split_part(name)
    text: Text
    if unit == "byte":
        if encoding:
            raise InputError(f"A byte-level model reads {file} as it is, so it takes no encoding.")
        text = _part(_read_bytes(Path(file)), part)
    else:
        text = _part(_read_lines(Path(file), encoding), part)
    if not (text if isinstance(text, bytes) else any(map(str.strip, text))):
        raise InputError(f"{name} has no text.")
    return text


def _part(items: Items, part: str | None) -> Items:
    start, end = PARTS[part] if part else (0, 100)
    return items[len(items) * start // 100 : len(items) * end // 100]


def _read_lines(path: Path, encoding: str | None) -> list[str]:
    lines = [line for _, line in TextFile(path, encoding).lines()]
    while lines and not lines[-1].strip():
        lines.pop()
    if _is_spelt_out(lines):
        logger.info(f"Reading {path} as PTB's character files: a space between characters, and _ for a space.")
        return [line.replace(" ", "").replace("_", " ") for line in lines]
    if all(line.startswith(" ") for line in lines if line):  # PTB's word files have a space around every line
        return [line.removeprefix(" ").removesuffix(" ") for line in lines]
    return lines


def _is_spelt_out(lines: Sequence[str]) -> bool:
    return not any(re.search("[^ ]{2}", line) for line in lines) and any("_" in line for line in lines)


def _read_bytes(path: Path) -> bytes:
    with open_bytes(path) as stream:
        data = stream.read()
    if data.startswith(b"PK\x03\x04"):
        data = _unzipped(path)
    # Transformer-XL's script writes each byte but the line feed as a number, with a space between any two.
    if b" \n " in data and not re.search(rb"[^\d \n]|\d\n\d|\d{4}|  |\b10\b", data):
        values = np.fromstring(data.replace(b"\n", b" 10 "), np.uint16, sep=" ")
        if values.max() < 256:
            logger.info(f"Reading {path} as the prepared enwik8: each number is a byte.")
            return values.astype(np.uint8).tobytes()
    return data


def _unzipped(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            files = [member for member in archive.infolist() if not member.is_dir()]
            if len(files) != 1:
                raise InputError(f"{path} holds {len(files)} files. Unpack it, and name the one to read.")
            check_expansion(path, files[0].compress_size, files[0].file_size)
            return archive.read(files[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
