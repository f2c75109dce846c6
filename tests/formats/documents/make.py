"""Writes the synthetic documents beside it. The tests read those, and need none of these tools.

Needs LibreOffice, and `pip install python-docx openpyxl python-pptx xlsxwriter`.
"""

import datetime
import shutil
import subprocess
import tempfile
from pathlib import Path

import docx
import openpyxl
import pptx
import xlsxwriter
from openpyxl.comments import Comment
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

HERE = Path(__file__).resolve().parent
TABLE = (("Route", "Fare"), ("North", "12"))
SPACES = {
    **{name: f"{name}:1.0" for name in ("office", "text", "style")},
    "draw": "drawing:1.0",
    "svg": "svg-compatible:1.0",
}
CHANGE = "<office:change-info><dc:date>2031-05-17T09:00:00</dc:date></office:change-info>"
REVIEWED = f"""<text:tracked-changes>
<text:changed-region text:id="out"><text:deletion>{CHANGE}<text:p>ten</text:p></text:deletion>
</text:changed-region>
<text:changed-region text:id="in"><text:insertion>{CHANGE}</text:insertion></text:changed-region>
</text:tracked-changes>
<text:p>The fare is <text:change text:change-id="out"/><text:change-start text:change-id="in"
/>twelve<text:change-end text:change-id="in"/> euros.<text:note text:note-class="footnote"
><text:note-citation>1</text:note-citation><text:note-body><text:p>Children ride free.</text:p>
</text:note-body></text:note></text:p>
<text:p>See <text:a xlink:href="https://example.org/">the timetable</text:a>.<draw:frame
text:anchor-type="paragraph" svg:width="5cm" svg:height="2cm"><draw:text-box><text:p
>Mind the gap.</text:p></draw:text-box></draw:frame></text:p>
<text:p>Boats leave hourly.</text:p>"""


def memo():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Harbour office"
    document.sections[0].footer.paragraphs[0].text = "Not for sale"
    document.add_heading("Ferry memo")
    paragraph = document.add_paragraph("The ferry is ")
    paragraph.add_run("late").bold = True
    paragraph.add_run(" by a café break.")
    paragraph.add_run("Hidden words.").font.hidden = True
    for cells, texts in zip(document.add_table(2, 2).rows, TABLE):
        for cell, text in zip(cells.cells, texts):
            cell.text = text
    document.add_paragraph("Bring a coat.", "List Bullet")
    document.add_paragraph("Buy a ticket.", "List Number")
    document.add_paragraph("Board.", "List Number")
    document.add_paragraph("Signed\tMira\nPurser")
    document.add_comment(paragraph.runs[1], "How late?", "Ola")
    document.save(HERE / "memo.docx")


def fares():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Fares"
    sheet.append(("Route", "Fare", "Share", "From", "Open"))
    sheet.append(("North", 1234.5, 0.125, datetime.date(2031, 5, 17), True))
    sheet.append(("South", 0.1 + 0.2, None, datetime.datetime(2031, 5, 18, 9, 30), False))
    sheet.append(("Total", "=SUM(B2:B3)"))
    sheet["B2"].number_format, sheet["C2"].number_format = '"$"#,##0.00', "0.0%"
    sheet["B2"].comment = Comment("With tax.", "Ola")
    sheet.column_dimensions["D"].width = 22
    book.create_sheet("Summary", 0)["B2"] = "Two routes"
    book.save(HERE / "fares.xlsx")
    options = {"constant_memory": True, "date_1904": True}  # the first writes strings inline
    with xlsxwriter.Workbook(HERE / "inline.xlsx", options) as other:
        sheet, day = other.add_worksheet("Log"), other.add_format({"num_format": 14})
        sheet.write_row(0, 0, ("Crossings", 7, "=B1*2"))
        sheet.write_datetime(0, 3, datetime.date(2031, 5, 17), day)


def deck():
    show = pptx.Presentation()
    last, first = (show.slides.add_slide(show.slide_layouts[n]) for n in (5, 1))
    first.shapes.title.text, first.placeholders[1].text = "Ferry plan", "More boats\nLower fares"
    first.notes_slide.notes_text_frame.text = "Pause here."
    last.shapes.title.text, box = "Figures", (0, 0, 2_000_000, 1_000_000)
    for cells, texts in zip(last.shapes.add_table(2, 2, *box).table.rows, TABLE):
        for cell, text in zip(cells.cells, texts):
            cell.text = text
    last.shapes.add_group_shape().shapes.add_textbox(*box).text = "In a group"
    data = CategoryChartData()
    data.categories = ("May", "June")
    data.add_series("Riders", (410, 520))
    last.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *box, data)
    order = show.slides._sldIdLst  # so that the order of the show is not that of the files
    order.insert(0, order[1])
    show.save(HERE / "deck.pptx")


def through_libreoffice(source, name, options=""):
    suffix = Path(name).suffix
    with tempfile.TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        words = ["--headless", "--convert-to", suffix[1:] + options, "--outdir", folder, source]
        subprocess.run(["soffice", profile, *words], check=True, capture_output=True)
        shutil.move(Path(folder, source.stem + suffix), HERE / name)


def reviewed():
    base = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{base}:{end}"' for name, end in SPACES.items())
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "reviewed.fodt")
        source.write_text(
            f'<?xml version="1.0" encoding="UTF-8"?>\n<office:document {spaces} '
            'xmlns:dc="http://purl.org/dc/elements/1.1/" '
            'xmlns:xlink="http://www.w3.org/1999/xlink" '
            'office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.text">'
            f"<office:body><office:text>{REVIEWED}</office:text></office:body></office:document>"
        )
        through_libreoffice(source, "libreoffice-reviewed.docx")


if __name__ == "__main__":
    for make in (memo, fares, deck, reviewed):
        make()
    for file in ("memo.docx", "fares.xlsx", "deck.pptx"):
        through_libreoffice(HERE / file, f"libreoffice-{file}")
    through_libreoffice(HERE / "fares.xlsx", "fares.pdf")
    LOCK = (
        ':calc_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},'
        '"DocumentOpenPassword":{"type":"string","value":"x"}}'
    )
    through_libreoffice(HERE / "inline.xlsx", "locked.pdf", LOCK)
    Image.new("RGB", (8, 8)).save(HERE / "scan.pdf")
