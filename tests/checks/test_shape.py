from decimal import Decimal

import pytest

from aissert.checks.schema import schema_faults
from aissert.checks.shape import misfits

TEXT = {"type": "string"}
TREE = {"$defs": {"t": {"type": "array", "items": {"$ref": "#/$defs/t"}}}, "$ref": "#/$defs/t"}


@pytest.mark.parametrize(
    ("schema", "good", "bad", "said"),
    [
        ({"type": ["integer", "null"]}, Decimal("2.0"), True, "not of type integer or null"),
        ({"enum": [1, "a"]}, 1, True, '$ is true, not 1 or "a"'),
        ({"const": 0}, 0, False, "not 0"),
        ({"minimum": 1}, 1, 0, "not at least 1"),
        ({"exclusiveMaximum": 1}, 0, 1, "not below 1"),
        ({"multipleOf": Decimal("0.1")}, Decimal("0.3"), Decimal("0.35"), "not a multiple"),
        ({"maxLength": 1}, "é", "ab", "has 2 characters"),
        ({"pattern": "b"}, "abc", "a", "does not match"),
        ({"format": "date"}, "2032-02-29", "2031-02-29", "format date"),
        ({"format": "date-time"}, "2031-05-17T10:00:00Z", "2031-05-17", "format date-time"),
        ({"minItems": 1}, [1], [], "has 0 elements"),
        ({"uniqueItems": True}, [1, True], [{"a": 1}, {"a": 1}], "twice"),
        ({"prefixItems": [TEXT], "items": False}, ["a"], ["a", 1], "$[1] is not allowed"),
        ({"contains": TEXT}, [1, "a"], [1], "no element"),
        ({"dependentRequired": {"a": ["b"]}}, {"b": 1}, {"a": 1}, 'lacks "b"'),
        ({"additionalProperties": TEXT}, {"a": ""}, {"a": 1}, "$.a is 1"),
        (
            {"patternProperties": {"^x": TEXT}, "additionalProperties": False},
            {"x1": ""},
            {"y": ""},
            'unknown key "y"',
        ),
        ({"propertyNames": {"maxLength": 1}}, {"a": 1}, {"ab": 1}, 'unknown key "ab"'),
        ({"allOf": [TEXT, {"minLength": 1}]}, "a", "", "has 0"),
        ({"anyOf": [TEXT, {"minimum": 1}]}, 1, 0, "no choice"),
        ({"oneOf": [TEXT, {"minimum": 1}]}, 1, "a", "fits 2 choices"),
        ({"not": TEXT}, 1, "a", "rules out"),
        ({"if": TEXT, "then": {"const": "a"}, "else": {"const": 1}}, "a", 2, "not 1"),
        (TREE, [[], [[]]], [[1]], "$[0][0] is 1"),
    ],
)
def test_each_keyword_accepts_and_rejects(schema, good, bad, said):
    assert not list(schema_faults(schema)) and not list(misfits(good, schema))
    assert said in "".join(misfits(bad, schema))


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ({"items": {"unevaluatedItems": False}}, '#/items: "unevaluatedItems" is not a keyword'),
        ({"type": "text"}, '#/type is "text"'),
        ({"multipleOf": True}, "#/multipleOf is true"),
        ({"format": "colour"}, '#/format is "colour"'),
        ({"items": [TEXT]}, "#/items is a list"),
        ({"$ref": "other.json#/a"}, "is not in this schema"),
        ({"anyOf": [{"$ref": "#"}]}, "leads back to itself"),
    ],
)
def test_a_schema_that_cannot_be_applied_is_refused(schema, said):
    assert said in "".join(schema_faults(schema))


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        ({"id": "a", "tags": []}, None),
        ({"id": "c", "tags": []}, '$[0].id is "c", not "a" or "b"'),
        ({"id": "a"}, '$[0] lacks "tags"'),
        ({"id": "a", "tags": [1]}, "$[0].tags[0] is 1, not of type string"),
        ({"id": "a", "tags": "x"}, '$[0].tags is "x", not of type array'),
        ({"id": "a", "tags": [], "more": ""}, '$[0] has the unknown key "more"'),
        ([], "$[0] is a list, not of type object"),
    ],
)
def test_a_plain_schema_is_as_strict_as_any_other(entry, fault):
    text = {"type": "string"}
    named = {"id": {**text, "enum": ["a", "b"]}, "tags": {"type": "array", "items": text}}
    closed = {"properties": named, "required": list(named), "additionalProperties": False}
    schema = {"type": "array", "items": {"type": "object", **closed}}
    assert list(misfits([entry], schema)) == [fault] * bool(fault)
