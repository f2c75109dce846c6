import re

import pytest

from aissert.core.errors import AissertError
from aissert.formats.table import parse_table
from aissert.formats.text import read_text

KNOWN = ("input", "expected_output", "__expected")
CLEAN = 'input,expected_output,Topic\n"a, b; ""c""\nd",café,x\n5" nail,,\n'
ROWS = [
    {"input": 'a, b; "c"\nd', "expected_output": "café", "Topic": "x"},
    {"input": '5" nail', "expected_output": "", "Topic": ""},
]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"a{mark} b", "a, b")


SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": separated("\t").encode("utf-16"),
    "semicolons": separated(";").encode(),
    "hint": ("sep=;\n" + separated(";")).encode(),
    "padded": separated(" , ").encode(),
    "header": CLEAN.replace("input,expected_output", " INPUT ,Expected Output").encode(),
    "titles": ('Input\n"Export, May",,\n\n' + CLEAN).encode(),
    "empty rows": (CLEAN.replace("x\n", "x\n,,\n\n") + " , ,\n").encode(),
    "fenced": f"```csv\n{CLEAN}```\n".encode(),
    "ragged": CLEAN.replace("x\n", "x,,\n").replace("nail,,\n", "nail").encode(),
    "header again": CLEAN.replace("x\n", "x\ninput,expected_output,Topic\n").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_usual_form_gives_the_clean_rows(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(SAVED[form])
    sheet = parse_table(read_text(tmp_path / "t.csv"), "t.csv", KNOWN)
    assert sheet.columns == ("input", "expected_output", "Topic")
    assert [row.cells for row in sheet.rows] == ROWS


def test_rows_know_their_lines_and_cells_may_be_big():
    sheet = parse_table(f'sep=,\nTitle\ninput,expected\n"a\nb",1\n\n{"x" * 10**6},2', "t", KNOWN)
    assert [(row.line, len(row.cells["input"])) for row in sheet.rows] == [(4, 3), (7, 10**6)]
    assert sheet.columns == ("input", "expected")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no header row"),
        ("a,b\n1,2", "at least one of: input, expected_output"),
        ("\ninput,Input\n1,2", 'line 2: the column "input" is given twice'),
        ("input,x\n1,2\nwell, yes,3", "line 3: cell 3 has no column name"),
        ('input,x\n1,"open\n2,3\n', "line 2: a quoted cell has no closing quote"),
        ('input,x\n1,"open\n2,"b"\n', "line 2: a quoted cell"),
        ("input,x;expected_output\n1,2;3", "line 1: the header splits at more than one"),
    ],
)
def test_what_is_ambiguous_is_named_with_its_line(text, message):
    with pytest.raises(AissertError, match=rf"^t\.csv: .*{re.escape(message)}"):
        parse_table(text, "t.csv", KNOWN)


def test_a_markdown_table_has_no_quoting_and_its_rule_is_no_row():
    text = '# Cases\n\n| Input | x |\n|:--|---|\n| "Hi" she said | a \\| b |\n| 2 | |\n'
    rows = parse_table(text, "t.md", KNOWN).rows
    assert [(row.line, *row.cells.values()) for row in rows] == [
        (5, '"Hi" she said', "a | b"),
        (6, "2", ""),
    ]
