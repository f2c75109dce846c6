import random
import re
from contextlib import suppress
from decimal import Decimal

import pytest

from aissert.core.errors import AissertError
from aissert.formats.frontmatter import parse_header
from aissert.formats.yamlfile import parse_yaml, read_yaml

READ = [
    ("a: &x [1, &y b]\nc: *x # note\nd: {e: *y}", {"a": [1, "b"], "c": [1, "b"], "d": {"e": "b"}}),
    (
        "- &x\n  k: 1\n- &y\n- &z |\n  t\n- [*x, *y, *z]",
        [{"k": 1}, None, "t\n", [{"k": 1}, None, "t\n"]],
    ),
    ("a: &x # note\n- 1\nb: *x", {"a": [1], "b": [1]}),
    (
        "- &x {k: 1, l: 1}\n- &y {l: 2, m: 2}\n- k: 3\n  <<: [*x, *y]",
        [{"k": 1, "l": 1}, {"l": 2, "m": 2}, {"k": 3, "l": 1, "m": 2}],
    ),
    ("", None),
    ("---\n# note\na: 1 # one\nb:\n...\n", {"a": 1, "b": None}),
    ("a:\n- x\n-   - y\n    - z\n- k: 1\n  l: 2\n", {"a": ["x", ["y", "z"], {"k": 1, "l": 2}]}),
    ("t: {true: 0.80, False: -1e3}", {"t": {"true": Decimal("0.80"), "false": -1000}}),
    ('a: [x y, "b,c", # note\n  {"k":~}, p: q,]', {"a": ["x y", "b,c", {"k": None}, {"p": "q"}]}),
    (
        "a: [yes, 2031-05-17, 1.2.3, 12:30, C#]",
        {"a": ["yes", "2031-05-17", "1.2.3", "12:30", "C#"]},
    ),
    ("a: one\n  two\n\n  three\nb: x --- y", {"a": "one two\nthree", "b": "x --- y"}),
    ("a: 'it''s\n  #1'\n\"b c\": \"\\u00e9\\n\\\n  x\"", {"a": "it's #1", "b c": "é\nx"}),
    ('a: "\\ud83d\\ude00"', {"a": "\U0001f600"}),
    (
        "a: |\n  x\n   # y\n\nb: |+\n  x\n\nc: |2-\n   x\n",
        {"a": "x\n # y\n", "b": "x\n\n", "c": " x"},
    ),
    ("a: >\n  x\n  y\n\n  z\n    w\nb: >-\n  x\n  y\n", {"a": "x y\nz\n  w\n", "b": "x y"}),
]


@pytest.mark.parametrize(("text", "value"), READ)
def test_the_subset_is_read(text, value):
    assert parse_yaml(text, "x.yaml") == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- 1\n- &x b: 2", "line 2: uses an anchor on a key"),
        ("a: *x", "line 1: *x has no anchor"),
        ("a: &x [*x]", "*x has no anchor"),
        pytest.param(
            f"a0: &a0 {'x' * 9999}\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "make too much data",
            id="laughs",
        ),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)),
            "nests more than 100 deep",
            id="aliased",
        ),
        ("a:\xa01\nb: 2", "line 1: has a no-break space"),
        ("a: !!str 1", "uses a tag"),
        ("a:\n  <<: 1", '"<<" has no map to merge'),
        ("? a\n: b", "uses an explicit key"),
        ("%YAML 1.2\n---\na: 1", "uses a directive"),
        ("a: 1\n---\nb: 2", "line 2: uses a second document"),
        ("a: {{name}}", "uses a list or map as a key"),
        ("a: 010", "uses an octal"),
        ("a: \x07", "U+0007"),
        ("a: 1\nb: 2\n'a': 3", 'line 3: "a" is given twice'),
        ("{a: 1, a: 2}", '"a" is given twice'),
        ("\na: .nan", "line 2: .nan is not a usable number"),
        ("a: 1e999999", "is not a usable number"),
        ("a:\n\tb: 1", "line 2: is indented with a tab"),
        ("a:\n    b: 1\n  c: 2", "line 3: does not line up"),
        ("a: use when: x", 'has ": " inside a value'),
        ("a: 1\nb", 'line 2: is not "key: value"'),
        ('a: 1\nb: "x\nc: 2', "line 2: a quote is never closed"),
        ("a: [1,\n 2", 'line 1: "[" is never closed'),
        ('a: "\\d"', "\\d is not an escape"),
        pytest.param("[" * 500_000, "nests more than 100 deep", id="flow"),
        pytest.param("- " * 101 + "x", "nests more than 100 deep", id="block"),
    ],
)
def test_the_rest_is_refused_by_name_and_line(text, message):
    with pytest.raises(AissertError, match=rf"^x\.yaml: .*{re.escape(message)}"):
        parse_yaml(text, "x.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_gives_the_same_value(tmp_path, encoding):
    (tmp_path / "x.yaml").write_bytes("café: |\r\n  a\r\n  b\r\n".encode(encoding))
    assert read_yaml(tmp_path / "x.yaml") == {"café": "a\nb\n"}


def test_damaged_text_is_read_or_refused_and_never_crashes():
    dice, read = random.Random(5), 0
    for _ in range(5000):
        text = dice.choice(READ)[0]
        at = dice.randrange(len(text) + 1)
        text = text[:at] + dice.choice("-:#,[]{}'\"|>&\\\n\t ") + text[at + dice.randrange(9) :]
        with suppress(AissertError):
            parse_header(f"---\n{text}\n---\n", "x")
        with suppress(AissertError):
            parse_yaml(text, "x")
            read += 1
    assert 1000 < read < 4000


def test_a_header_is_read_as_hosts_read_it_and_its_lapses_are_noted():
    header = parse_header(
        "---\nname: a\ndescription: Use when: asked\n  twice\nargument-hint: [a] [b]\n"
        "license: see issue #4\nquoted: 'x' # note\nmetadata:\n  v: [1]\n---\nbody\n---\n",
        "SKILL.md",
    )
    assert header.data == {
        "name": "a",
        "description": "Use when: asked twice",
        "argument-hint": "[a] [b]",
        "license": "see issue",
        "quoted": "x",
        "metadata": {"v": [1]},
    }
    assert [lapse.split(": ")[1] for lapse in header.lapses] == ["line 3", "line 5"]
    assert header.cut == {"license": "#4"}
    assert parse_header("# No header\n", "SKILL.md") is None
