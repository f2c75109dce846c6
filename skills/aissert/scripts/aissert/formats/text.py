"""The one way from a person's file to text."""

from __future__ import annotations

import codecs
from collections.abc import Collection
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import shown

MAX_BYTES = 64 * 1024 * 1024
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LITTER = {"thumbs.db", "desktop.ini", ".ds_store", "__macosx"}


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise AissertError(f"{shown(path)}: no such file. Check the path.") from None
    except OSError as error:
        raise AissertError(
            f"{shown(path)}: cannot be read ({error.strerror}). Give a file that you may read."
        ) from None
    if len(data) > MAX_BYTES:
        raise AissertError(f"{shown(path)}: is over {MAX_BYTES >> 20} MB. Split it.")
    return decode(data, shown(path))


def decode(data: bytes, where: str) -> str:
    """UTF-8, UTF-16 or Windows-1252, with or without a BOM, as text whose lines end in LF."""
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise AissertError(f"{where}: is not text, or mixes encodings. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if data[:2].count(0) == 1:
        return "utf-16-le" if data[0] else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        # A file with sound multi-byte characters beside the bad ones is damaged UTF-8.
        if data.decode("utf-8", "ignore").isascii():
            return "cp1252"
    return "utf-8"


def is_litter(name: str) -> bool:
    """Whether an operating system or editor left this file, rather than a person."""
    return name.lower() in _LITTER or name.startswith(("._", "~$", ".#")) or name.endswith("~")


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The folder's own files with these suffixes, by name, less litter and hidden ones."""
    return sorted(
        (
            path
            for path in folder.iterdir()
            if path.suffix.lower() in suffixes
            and not (is_litter(path.name) or path.name.startswith("."))
        ),
        key=lambda path: path.stem,
    )
