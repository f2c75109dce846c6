import json

import pytest

from aissert.checks import trace_checks
from aissert.checks.secrets import find_secrets
from aissert.checks.subject import Subject
from aissert.checks.vocabulary import RULES, parse_check, run_check
from aissert.core.digest import digest
from aissert.core.errors import NoAnswer
from aissert.core.files import to_json
from aissert.formats.fields import Diagnostics, Fields
from aissert.formats.jsonfile import parse_json

FILES = {
    "source.json": '{"ids": ["a"], "cost": 1234.56, "share": 0.456, "due": "2031-05-17"}',
    "source.csv": "n,m\n12,345\n",
    "schema.json": '{"required": ["a"]}',
    "rules.py": "import time\n"
    "def small(out, source):\n    print('noise')\n    return out < source['cost']\n"
    "def asserts(out):\n    assert out == 1, 'not one'\n"
    "def lists(out):\n    yield from out\n"
    "def counts(out):\n    return 0\n"
    "def hangs(out):\n    time.sleep(30)\n",
}
ALL, TRACE = {"path": "$[*]"}, {"sources": ["source.json", "source.csv"]}
# The type, its keys, a text that passes, one that fails, and what is said of that one.
EXAMPLES = [
    ("contains", {"value": "Done"}, "Done.", "done.", 'lacks "Done"'),
    ("contains", {"value": "É", "ignore_case": True, "path": "$.a"}, {"a": "é"}, {"a": "e"}, "$.a"),
    ("regex", {"pattern": "^b$", "flags": "mi"}, "a\nB", "ab", "no match"),
    ("length", {"max": 2, "unit": "words"}, "a  b\n", "a b c", "has 3 words"),
    ("length", {"min": 2, "path": "$"}, [1, 2], [1], "has 1 entries"),
    ("json_shape", {}, "```json\n{}\n```\n", "Here: {}", "not valid JSON"),
    ("json_shape", {"schema": "schema.json"}, {"a": 1}, {}, '$ lacks "a"'),
    ("json_shape", {"schema": {"maximum": 1.50}, **ALL}, [1.5], [1.51], "$[0] is 1.51, not at"),
    ("equals", {"value": "ok"}, "ok\n", "ok!", 'not "ok"'),
    ("equals", {"value": 1, "path": "$[-1]"}, [1.0], [True], "$[0] is true, not 1"),
    ("equals", {"value": None, "path": "$['a b']"}, {"a b": None}, {"a b": 0}, "not null"),
    ("equals", {"value": 0.3, "tolerance": 0.1}, "0.4", "0.41", "is 0.41"),
    ("equals", {"to": "$.ids", "source": "source.json"}, ["a"], ["b"], 'not ["a"]'),
    ("one_of", {"values": ["a", 2], **ALL}, ["a", 2], ["2"], '$[0] is "2"'),
    ("range", {"min": 0, "max": 1, **ALL}, [0, 1], [-0.1], "is -0.1"),
    ("range", {"max": "2031-05-17", **ALL}, ["2031-05-17"], ["2031-05-18"], "05-18"),
    ("unique", {"path": "$"}, [1, True, "1"], [1, 2, 1.0], "at both $[0] and $[2]"),
    ("sorted", ALL, [2, 10, 10], [10, 2], "$[1] is 2, after 10"),
    ("sorted", {"order": "descending", "strict": True, **ALL}, [2, 1], [2, 2], "after 2"),
    (
        "sorted",
        ALL,
        ["2031-05-17T12:00+02:00", "2031-05-17T11:00:00.5Z"],
        ["2031-05-17T11:00Z", "2031-05-17T12:00+02:00"],
        "after",
    ),
    ("references", {"to": "$.ids", "source": "source.json", **ALL}, ["a"], ["z"], "$.ids lacks"),
    (
        "no_cycle",
        {"links": "on", **ALL},
        [{"id": "a"}, {"id": "b", "on": ["a"]}],
        [{"id": "a", "on": "b"}, {"id": "b", "on": ["a"]}],
        '"a" -> "b" -> "a"',
    ),
    (
        "numbers_trace",
        TRACE,
        "1. $1,234.6, 46% by 2031-05-17, P80",
        "\n1,234.7",
        "1,234.7 (line 2)",
    ),
    ("numbers_trace", TRACE, '<h1 x="9">345</h1>&#8212;12d', "12,345", "12,345"),
    ("numbers_trace", {**TRACE, "ignore": ["7"]}, "7-12", "-12, 2031-05-18", "; 2031-05-18"),
    ("python", {"function": "rules.py:small", "sources": ["source.json"]}, "1", "2000", "False"),
    ("python", {"function": "rules.py:asserts"}, "1", "2", "not one"),
    ("python", {"function": "rules.py:lists"}, [], ["x", "y"], "x; y"),
]


def parsed(**keys):
    diagnostics = Diagnostics()
    check = parse_check(Fields(parse_json(to_json({"id": "c", **keys}), "f"), "f", diagnostics))
    return check, diagnostics.errors + diagnostics.warnings


@pytest.fixture
def outcome(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def run(kind, keys, output, timeout=60):
        check, faults = parsed(type=kind, **keys)
        assert not faults
        text = output if isinstance(output, str) else json.dumps(output)
        return run_check(check, Subject(text, tmp_path, timeout=timeout))

    return run


def test_every_type_has_an_example():
    """Those on an agent's deeds need a trace, and are in facts/test_oracles.py."""
    on_text = {name for name, rule in RULES.items() if rule.__module__ != trace_checks.__name__}
    assert {example[0] for example in EXAMPLES} == on_text


@pytest.mark.parametrize(("kind", "keys", "good", "bad", "said"), EXAMPLES)
def test_each_type_and_its_negation_pass_and_fail(outcome, kind, keys, good, bad, said):
    assert outcome(kind, keys, good).passed and not outcome(f"not_{kind}", keys, good).passed
    failed = outcome(kind, keys, bad)
    assert not failed.passed and said in failed.detail
    assert outcome(f"not_{kind}", keys, bad).passed


@pytest.mark.parametrize(("kind", "keys"), [example[:2] for example in EXAMPLES])
def test_a_stored_check_reads_back_the_same_and_holds_no_default(kind, keys):
    check = parsed(type=kind, **keys)[0]
    assert set(check.to_json()) == {"id", "type", *keys}
    assert parsed(**check.to_json()) == (check, [])
    assert check.description.count(" must ") == 1


def test_a_number_hashes_alike_however_it_is_spelt():
    data = parse_json('{"id": "c", "type": "range", "max": 1.50}', "f")
    check = parse_check(Fields(data, "f", Diagnostics()))
    assert digest(check.to_json()) == digest(parsed(**check.to_json())[0].to_json())


@pytest.mark.parametrize(
    ("kind", "keys", "output", "said"),
    [
        ("unique", {"path": "$.a[*]"}, {"a": []}, "$.a[*] matches nothing"),
        ("unique", {"path": "$[*].id"}, [{"id": 1}, {}], 'at $[1], which has no "id"'),
        ("unique", {"path": "$.a"}, {"a": 1}, "not a list"),
        ("equals", {"path": "$[?(@.id == 'b')].n", "value": 1}, [{"id": "a", "n": 1}], "nothing"),
        ("range", {"min": 0, **ALL}, ["5"], "not a number"),
        ("sorted", ALL, ["2031-02-30"], "not a number or a date"),
        ("contains", {"value": "a", "path": "$.a"}, "prose", "not valid JSON"),
        ("contains", {"value": "a", "file": "gone.txt"}, "a", "gone.txt: no such file"),
        ("no_cycle", {"links": "typo", **ALL}, [{"id": 1}], 'has "typo"'),
        ("numbers_trace", TRACE, "No figures.", "holds no number"),
        ("python", {"function": "rules.py:lists"}, "1", "TypeError"),
    ],
)
def test_what_cannot_be_looked_at_fails_even_when_negated(outcome, kind, keys, output, said):
    for name in (kind, f"not_{kind}"):
        result = outcome(name, keys, output)
        assert not result.passed and said in result.detail


def test_a_negation_holds_for_each_value_and_a_marked_key_may_be_absent(outcome):
    assert not outcome("not_equals", {"value": 1, **ALL}, [2, 1]).passed
    assert outcome("equals", {"value": 1, "path": "$[*].n?"}, [{"n": 1}, {}]).passed


def test_a_function_that_hangs_is_ended_and_gives_no_verdict(outcome):
    with pytest.raises(NoAnswer, match="did not end"):
        outcome("python", {"function": "rules.py:hangs"}, "1", 0.2)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"type": "uniq"}, "Write one of contains"),
        ({"type": "unique", "path": "tasks.id"}, "is not a path"),
        ({"type": "regex", "pattern": "("}, "not a regular expression"),
        ({"type": "regex", "pattern": "a", "flags": "g"}, "only the letters"),
        ({"type": "length"}, "has no bound"),
        ({"type": "range", "min": 2, "max": 1}, 'above "max"'),
        ({"type": "range", "min": 2, "max": "2031-05-17"}, "Write numbers, or dates"),
        ({"type": "equals"}, 'needs either "value"'),
        ({"type": "numbers_trace", "sources": ["../x"]}, "leads out of the folder"),
        ({"type": "python", "function": "rules"}, "file.py:function"),
        ({"type": "json_shape", "schema": {"requried": []}}, '"requried" is not a keyword'),
        ({"type": "contains", "value": "a", "ignorecase": True}, 'Did you mean "ignore_case"'),
    ],
)
def test_a_faulty_check_is_named(keys, said):
    assert said in "".join(parsed(**keys)[1])


def test_secrets_are_found_by_line_and_placeholders_are_not():
    filler = "q7Zp2Lm9Xc4Vb8Nt" * 3
    lines = [
        f"AKIA{filler[:16].upper()}",
        "key = sk-your-key-goes-here-0000000000",
        f"token: ghp_{filler}",
        "a task-management-Framework-for-everyone; password = read_password_from_vault_2(x)",
        f'API_KEY="{filler}"',
    ]
    found = sorted((secret.line, secret.kind) for secret in find_secrets("\n".join(lines)))
    assert found == [(1, "an AWS access key"), (3, "a GitHub token"), (5, "a credential")]
