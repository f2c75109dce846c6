"""The XML parts of an Office file, which is a zip that anyone may have made."""

from __future__ import annotations

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

MOST_UNPACKED = 20 * 1024 * 1024  # of the parts that are read; pictures are not
BETWEEN_CELLS = " | "
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, expat.ExpatError),
    *(LookupError, ValueError, OverflowError, RecursionError),
)


class UnreadableDocument(Exception):
    """Its message gives the cause and the mend, and follows the file's name."""


class Label(str):
    """A line that says where the next lines are, as `[Slide 2]` does. It is not the file's text."""


@dataclass(frozen=True)
class Relation:
    """`kind` is the last word of its type, such as `styles`. `part` is a name in the zip."""

    kind: str
    part: str


class OfficeZip:
    """Tags and attributes lose their namespaces, save that a relation's id stays `r:id`."""

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._entries = {e.filename.replace("\\", "/").lower(): e for e in self._zip.infolist()}
        self._relations: dict[str, dict[str, Relation]] = {}
        self._room = MOST_UNPACKED

    def main(self, tag: str) -> tuple[str, Element]:
        """The name and the root of the part that the others hang from."""
        name = self.related("", "officeDocument")[0]
        root = self.xml(name)
        if root.tag != tag:
            raise ValueError(f"it holds a {root.tag}")
        return name, root

    def xml(self, name: str) -> Element:
        return _parsed(self._read(self._entries[name.lower()]))

    def unpacked(self) -> Iterator[bytes]:
        """Every part, the smallest first."""
        return map(self._read, sorted(self._entries.values(), key=lambda entry: entry.file_size))

    def _read(self, entry: zipfile.ZipInfo) -> bytes:
        if entry.flag_bits & 1:
            raise UnreadableDocument("is encrypted. Save it with no password.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("no other method unpacks in bounded steps")
        with self._zip.open(entry) as stream:
            data = stream.read(self._room + 1)
        self._room -= len(data)
        if self._room < 0:
            raise too_large()
        return data

    def relations(self, name: str) -> dict[str, Relation]:
        """What a part refers to, by id."""
        if name not in self._relations:
            folder, file = posixpath.split(name)
            listing = posixpath.join(folder, "_rels", f"{file}.rels")
            entries = self.xml(listing) if listing.lower() in self._entries else ()
            self._relations[name] = {
                entry.attrib["Id"]: Relation(
                    entry.attrib["Type"].rpartition("/")[2],
                    posixpath.normpath(
                        posixpath.join("/", folder, unquote(entry.attrib["Target"]))
                    ).lstrip("/"),
                )
                for entry in entries
                if entry.get("TargetMode") != "External"
            }
        return self._relations[name]

    def related(self, name: str, kind: str) -> list[str]:
        return [found.part for found in self.relations(name).values() if found.kind == kind]

    def related_xml(self, name: str, kind: str) -> Element:
        """The part of that kind, or an empty element."""
        parts = self.related(name, kind)
        return self.xml(parts[0]) if parts else Element(kind)


def too_large() -> UnreadableDocument:
    return UnreadableDocument(
        f"unpacks to over {MOST_UNPACKED >> 20} MB of text and markup, too much to read. Split it."
    )


def bounded(texts: Iterable[str]) -> Iterator[str]:
    """Raises past the cap, since a small file can refer to one long text many times."""
    room = MOST_UNPACKED
    for text in texts:
        room -= len(text) + 1
        if room < 0:
            raise too_large()
        yield text


def row(cells: Iterable[str]) -> str:
    """A table's row on one line, with no empty cells at its end."""
    texts = [" ".join(cell.split()) for cell in bounded(cells)]
    while texts and not texts[-1]:
        texts.pop()
    return BETWEEN_CELLS.join(texts)


def labelled(label: str, lines: Iterable[str]) -> list[str]:
    """The lines under their label, or nothing if they are blank."""
    kept = [line for line in bounded(lines) if line.strip()]
    return [Label(f"[{label}]"), *kept] if kept else []


def shown_children(element: Element) -> list[Element]:
    """Of content that is stored in several forms, for newer and older programs, only the first."""
    return list(element)[:1] if element.tag == "AlternateContent" else list(element)


def value_at(element: Element, path: str, default: str = "") -> str:
    found = element.find(path)
    return default if found is None else found.get("val", default)


@lru_cache(maxsize=1024)
def _local(name: str) -> str:
    space, _, local = name.rpartition(" ")
    is_relation = space.endswith("/relationships") and "officeDocument" in space
    return f"r:{local}" if is_relation else local


def _parsed(data: bytes) -> Element:
    def refuse_doctype(*_: object) -> None:
        raise UnreadableDocument(
            "declares XML entities, which no Office program does. Save it again from one."
        )

    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.start(_local(tag), {_local(key): value for key, value in attributes.items()})

    builder, parser = TreeBuilder(), expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: builder.end(_local(tag))
    parser.CharacterDataHandler = builder.data
    parser.Parse(data, True)
    return builder.close()
