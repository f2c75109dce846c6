"""The text of any file that an agent or a script makes: plain, Word, Excel, PowerPoint or PDF."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

from ..core.errors import AissertError
from ..core.process import Children
from ..core.secrets import excerpt
from ..core.watchdog import scratch_folder
from .text import decode

_WORD, _EXCEL, _POWERPOINT, _PDF = "Word", "Excel", "PowerPoint", "PDF"
_KINDS = {
    **dict.fromkeys((".docx", ".docm", ".dotx"), _WORD),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx"), _EXCEL),
    **dict.fromkeys((".pptx", ".pptm", ".potx", ".ppsx"), _POWERPOINT),
    ".pdf": _PDF,
}
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_PDF_SECONDS = 30
_MOST_PDF_TEXT = 20 * 1024 * 1024


class ReaderMissing(AissertError):
    """This machine cannot read the file, which may well be sound."""


def is_document(name: str) -> bool:
    return PurePath(name).suffix.lower() in _KINDS


def text_of(data: bytes, name: str) -> str:
    """What a reader of the file sees. An error starts with `name`, whose suffix gives the kind."""
    kind = _KINDS.get(PurePath(name).suffix.lower())
    if kind:
        return _pdf_text(data, name) if kind == _PDF else _office_text(data, name, kind)
    try:
        return decode(data, name)
    except AissertError:
        raise AissertError(
            f"{name}: is binary, or mixes encodings. Save it as UTF-8, docx, xlsx, pptx or PDF, "
            "or check it with a command."
        ) from None


def texts_within(data: bytes, name: str) -> Iterator[str]:
    """Each form in which a file that is not plain text may hold a key."""
    yield data.replace(b"\0", b"").decode("utf-8", "replace")  # UTF-16 too
    if is_document(name):
        with suppress(AissertError):
            yield text_of(data, name)
    if data.startswith(b"PK"):
        from .office.parts import DAMAGE, OfficeZip, UnreadableDocument

        with suppress(UnreadableDocument, *DAMAGE):
            yield from (part.decode("utf-8", "replace") for part in OfficeZip(data).unpacked())


def _office_text(data: bytes, name: str, kind: str) -> str:
    from .office import parts, sheets, slides, word  # slow to import, and most runs need none

    if data.startswith(_COMPOUND_FILE):
        raise AissertError(
            f"{name}: is encrypted, or in {kind}'s format of before 2007. "
            "Save it in today's format, with no password."
        )
    read = {_WORD: word.lines, _EXCEL: sheets.lines, _POWERPOINT: slides.lines}[kind]
    try:
        lines = [line for line in parts.bounded(read(parts.OfficeZip(data))) if line.strip()]
    except parts.UnreadableDocument as error:
        raise AissertError(f"{name}: {error}") from None
    except parts.DAMAGE:
        raise AissertError(
            f"{name}: is corrupt, or is no {kind} file. Mend what wrote it, or its suffix."
        ) from None
    if all(isinstance(line, parts.Label) for line in lines):
        return ""
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _pdf_text(data: bytes, name: str) -> str:
    program = shutil.which("pdftotext")
    if program is None:
        raise ReaderMissing(
            f"{name}: is a PDF, and pdftotext is not installed. Install Poppler "
            "(poppler-utils on Debian), and run again."
        )
    with scratch_folder() as folder:
        (folder / "in.pdf").write_bytes(data)
        command = [program, "-layout", "-enc", "UTF-8", "-eol", "unix", str(folder / "in.pdf"), "-"]
        try:
            done = Children().run(command, "", _PDF_SECONDS, max_output=_MOST_PDF_TEXT)
        except OSError as error:
            raise ReaderMissing(
                f"{name}: {program} cannot be run ({error.strerror}). Install Poppler again."
            ) from None
    if done.timed_out or done.overflowed:
        limit = f"{_PDF_SECONDS} s" if done.timed_out else f"{_MOST_PDF_TEXT >> 20} MB"
        raise AissertError(f"{name}: is too large: pdftotext went past {limit}. Split it.")
    if done.code and re.search("password|not allowed", done.complaint):
        raise AissertError(f"{name}: is encrypted. Save it with no password.")
    if done.code:
        raise AissertError(
            f"{name}: is corrupt, or is no PDF ({excerpt(done.complaint)}). Mend what wrote it."
        )
    # The layout keeps a table's rows whole. Its padding is no part of the text.
    lines = (" ".join(line.split()) for line in done.stdout.decode("utf-8", "replace").splitlines())
    if text := re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip():
        return f"{text}\n"
    raise AissertError(
        f"{name}: has no text layer, so it is blank or holds only pictures. Write its text as "
        "text, or check it with a command."
    )
