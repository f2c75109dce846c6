from decimal import Decimal

import pytest

from aissert.core.errors import AissertError
from aissert.formats.jsonfile import read_json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_any_usual_encoding_gives_the_same_value(tmp_path, encoding):
    path = tmp_path / "a b é.json"
    path.write_bytes('{\r\n"café": ["“x”", 0.1]}\r\n\r\n'.encode(encoding))
    assert read_json(path) == {"café": ["“x”", Decimal("0.1")]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"a": {"a": 1, "b": "\\"a\\":"},\n"a": 2}', 'line 2: "a" is given twice'),
        (b'{"a": "NaN",\n\n"b": NaN}', "line 3: NaN is not a usable number"),
        (b"[-Infinity]", "line 1: Infinity"),
        (b"[\n1e999999999]", "line 2: 1e999999999 is not"),
        (b"[" * 101 + b"]" * 101, "nests more than 100 deep"),
        (b"[" * 500_000, "nests more than 100 deep"),
        (b"// note\n{}", "line 1: is not valid JSON"),
        (b"[1,\n/* note */ 2]", "line 2: .* Remove the comment"),
        (b'{"a": 1,\n}', "Remove the comma"),
        (b"```json\n{}\n```", "line 1: .* Remove the code fence"),
        ('{"a": 1, “b”: 2}'.encode(), "Use straight double quotes"),
        (b'{"a": True}', "Write true, false or null"),
        (b'{"a": "one\ntwo"}', "line 1: .* write its line break as"),
        (rb'{"pattern": "\d+"}', "Double the backslash"),
        (b'{"a": 1\n"b": 2}', "line 2: .* Check the commas"),
        (b" \n", "is empty"),
        (b"\x89PNG\0\0", "is not text"),
        ('"é'.encode() + b'\xe9"', "mixes encodings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_ambiguous_is_named_with_its_line(tmp_path, content, message):
    path = tmp_path / "x.json"
    path.write_bytes(content)
    with pytest.raises(AissertError, match=message) as caught:
        read_json(path)
    assert "x.json" in str(caught.value)
