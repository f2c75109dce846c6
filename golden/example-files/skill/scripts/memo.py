"""Writes a Word document. Usage: memo.py FILE.docx TITLE PARAGRAPH..."""

import sys
import zipfile
from xml.sax.saxutils import escape

SCHEMAS = "http://schemas.openxmlformats.org"
TYPES = f"""<Types xmlns="{SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Override PartName="/word/document.xml"
 ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/>
</Types>"""
RELATIONSHIPS = f"""<Relationships xmlns="{SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Target="word/document.xml"
 Type="{SCHEMAS}/officeDocument/2006/relationships/officeDocument"/>
</Relationships>"""


def paragraph(text: str, style: str = "") -> str:
    return f"<w:p><w:r>{style}<w:t>{escape(text)}</w:t></w:r></w:p>"


def write_memo(path: str, title: str, *texts: str) -> None:
    body = paragraph(title, "<w:rPr><w:b/></w:rPr>") + "".join(map(paragraph, texts))
    start = f'<w:document xmlns:w="{SCHEMAS}/wordprocessingml/2006/main">'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("[Content_Types].xml", TYPES)
        package.writestr("_rels/.rels", RELATIONSHIPS)
        package.writestr("word/document.xml", f"{start}<w:body>{body}</w:body></w:document>")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    write_memo(*sys.argv[1:])
    print(f"Wrote {sys.argv[1]}")
