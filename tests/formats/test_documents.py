"""Documents as a reader sees them. `documents/make.py` wrote them, and says what they hold."""

import io
import os
import random
import shutil
import zipfile
from pathlib import Path

import pytest

from aissert.core.errors import AissertError
from aissert.formats import documents
from aissert.formats.documents import ReaderMissing, text_of
from aissert.formats.office import parts
from aissert.formats.office.cell_formats import formatted

FOLDER = Path(__file__).with_name("documents")
MEMO = """Ferry memo
The ferry is late by a café break.
Route | Fare
North | 12
- Bring a coat.
1. Buy a ticket.
2. Board.
Signed\tMira
Purser
[Header]
Harbour office
[Footer]
Not for sale
[Comments]
How late?
"""
REVIEWED = """The fare is twelve euros.[^1]
See the timetable.
Mind the gap.
Boats leave hourly.
[Notes]
[^1]: Children ride free.
"""
FARES = """[Sheet: Summary]
 | Two routes
[Sheet: Fares]
Route | Fare | Share | From | Open
North | $1,234.50 | 12.5% | 2031-05-17 | TRUE
South | 0.3 |  | 2031-05-18 9:30:00 | FALSE
Total | {}
[Comments]
B2: With tax.
"""
DECK = """[Slide 1]
Ferry plan
More boats
Lower fares
[Notes]
Pause here.
[Slide 2]
Figures
Route | Fare
North | 12
In a group
[Chart]
 | May | June
Riders | 410 | 520
"""
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")


def read(name):
    return text_of((FOLDER / name).read_bytes(), name)


def rewritten(name, changed, method=zipfile.ZIP_DEFLATED):
    """The file with some parts replaced."""
    data = io.BytesIO()
    with zipfile.ZipFile(FOLDER / name) as old, zipfile.ZipFile(data, "w", method) as new:
        for part in old.namelist():
            new.writestr(part, changed[part] if part in changed else old.read(part))
    return data.getvalue()


def with_body(body, head="", **how):
    xml = f"{head}<document><body>{body}</body></document>"
    return rewritten("libreoffice-reviewed.docx", {"word/document.xml": xml}, **how)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("memo.docx", MEMO),
        ("libreoffice-memo.docx", MEMO),
        ("libreoffice-reviewed.docx", REVIEWED),
        ("fares.xlsx", FARES.format("=SUM(B2:B3)")),
        ("libreoffice-fares.xlsx", FARES.format("1234.8")),
        ("inline.xlsx", "[Sheet: Log]\nCrossings | 7 | =B1*2 | 2031-05-17\n"),
        ("deck.pptx", DECK),
        ("libreoffice-deck.pptx", DECK.replace("[Chart]", "[Chart]\nRiders")),  # it adds a title
    ],
)
def test_a_document_reads_as_it_was_written(name, text):
    assert read(name) == text


def test_a_document_with_nothing_in_it_is_blank():
    assert text_of(with_body("<p/>"), "A.DOCX") == ""
    empty = rewritten("inline.xlsx", {"xl/worksheets/sheet1.xml": "<worksheet/>"})
    assert text_of(empty, "a.xlsx") == ""


def test_moved_text_counts_once_and_a_deleted_row_not_at_all():
    moved = "<p><moveFrom><r><t>A</t></r></moveFrom><moveTo><r><t>A</t></r></moveTo></p>"
    rows = "<tr><trPr><del/></trPr><tc><p><r><t>B</t></r></p></tc></tr>"
    field = "<p><r><instrText>PAGE</instrText></r><sdt><r><t>C</t></r></sdt></p>"
    assert text_of(with_body(f"{moved}<tbl>{rows}</tbl>{field}"), "a.docx") == "A\nC\n"


ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("stored", "code", "shown"),
    [
        ("0.30000000000000004", "General", "0.3"),
        ("1234567890123", "General", "1234567890123"),
        ("5", "0.##", "5"),
        ("2.675", "0.00", "2.68"),
        ("-1234.5", "#,##0", "-1,235"),
        ("-0.001", "0.0", "0.0"),
        ("0.456", "0%", "46%"),
        ("7", '0"%"', "7%"),
        ("-1234.5", ACCOUNTING, "$(1,234.50)"),
        ("0", ACCOUNTING, "$-"),
        ("1234.5", "#,##0.00\\ [$€-407]", "1,234.50 €"),
        ("2500000", '0.0,,"M"', "2.5M"),
        ("950", '[>=1000]0.0,"k";0', "950"),
        ("12345.678", "0.00E+00", "1.23E+04"),
        ("501", "00000", "00501"),
        ("5551234", "000-0000", "555-1234"),
        ("3.2", '0.0 "days"', "3.2 days"),
        ("47985", "dddd, d mmmm yyyy", "Saturday, 17 May 2031"),
        ("47985.75", "mm/dd/yy h:mm AM/PM", "05/17/31 6:00 PM"),
        ("1.5", "[h]:mm", "36:00"),
        ("0.001", "mm:ss", "01:26"),
        ("-1", "yyyy-mm-dd", "-1"),
        ("1e300", "yyyy", "1E+300"),
        ("0.75", "# ?/?", "0.75"),
    ],
)
def test_a_number_is_shown_as_its_cell_shows_it(stored, code, shown):
    assert formatted(stored, code) == shown


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def one_string_many_times():
    cells = '<c t="s"><v>0</v></c>' * 5000
    changed = {
        "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 1_000_000}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<w><sheetData><row>{cells}</row></sheetData></w>",
    }
    return rewritten("libreoffice-fares.xlsx", changed)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.docx", lambda: b"# Only Markdown", "is corrupt, or is no Word file"),
        ("a.docx", lambda: b"", "is corrupt"),
        ("a.docx", (FOLDER / "fares.xlsx").read_bytes, "is no Word file"),
        ("a.pptx", lambda: (FOLDER / "deck.pptx").read_bytes()[:9000], "is corrupt"),
        ("a.xlsx", lambda: bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504), "is encrypted"),
        ("a.docx", lambda: with_body(" " * parts.MOST_UNPACKED), "unpacks to over 20 MB"),
        ("a.xlsx", one_string_many_times, "unpacks to over 20 MB"),
        ("a.docx", lambda: with_body("&e12;", f'<!DOCTYPE d [<!ENTITY e0 "x">{LAUGHS}]>'), "XML"),
        ("a.docx", lambda: with_body("<a>" * 5000 + "</a>" * 5000), "is corrupt"),
        ("a.docx", lambda: with_body("", method=zipfile.ZIP_BZIP2), "is corrupt"),
        ("a.docx", lambda: with_body("<altChunk/>"), "embedded web page"),
        ("a.png", lambda: b"\x89PNG\r\n\x1a\n\0\0", "is binary"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_name_and_the_cause(name, make, cause):
    with pytest.raises(AissertError, match=rf"^{name}: .*{cause}"):
        text_of(make(), name)


@pytest.mark.parametrize("name", ["libreoffice-reviewed.docx", "inline.xlsx"])
def test_a_damaged_byte_is_never_a_crash(name):
    whole, chance, refused = (FOLDER / name).read_bytes(), random.Random(1), 0
    for _ in range(100):
        data = bytearray(whole)
        data[chance.randrange(len(data))] ^= 0xFF
        try:
            assert text_of(bytes(data), name)
        except AissertError:
            refused += 1
    assert refused


@needs_poppler
def test_a_pdf_keeps_its_rows():
    assert "\nNorth $1,234.50 12.5% 2031-05-17 TRUE\n" in read("fares.pdf")
    for name, cause in (("scan.pdf", "has no text layer"), ("locked.pdf", "is encrypted")):
        with pytest.raises(AissertError, match=f"{name}: {cause}"):
            read(name)
    with pytest.raises(AissertError, match="is corrupt"):
        text_of(b"No PDF.", "a.pdf")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
def test_pdftotext_may_be_missing_or_hang(tmp_path, monkeypatch):
    script = f"#!/bin/sh\nexec {shutil.which('sleep')} 60\n"
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ReaderMissing, match="pdftotext is not installed"):
        read("fares.pdf")
    (tmp_path / "pdftotext").write_text(script)
    (tmp_path / "pdftotext").chmod(0o755)
    monkeypatch.setattr(documents, "_PDF_SECONDS", 0.1)
    with pytest.raises(AissertError, match=r"went past 0\.1 s"):
        read("fares.pdf")
