from pathlib import Path

import pytest

from aissert.checks.oracles import is_on_calls, parse_oracles, run_oracles
from aissert.core.evidence import Evidence
from aissert.formats.fields import Diagnostics, Fields
from aissert.hosts.tool_uses import tool_use


def use(name, result="", error=False, **arguments):
    return tool_use(name, arguments, result, Path("/w"), error=error, denied=False)


TEST, CODE = use("Write", file_path="test_a.py"), use("Edit", file_path="a.py")
RED, GREEN = (
    use("Bash", "1 failed", True, command="pytest"),
    use("Bash", "1 passed", command="pytest"),
)
LOOK = use("Read", "passed", file_path="a.py")
STEPS = [
    {"tool": "write", "match": "^test_"},
    {"tool": "run", "match": "pytest", "result_match": "failed", "error": True},
    {"tool": "write", "match": r"^a\.py"},
    {"tool": "run", "match": "pytest", "result_match": r"\d passed"},
]


def parsed(**keys):
    diagnostics = Diagnostics()
    (oracle,) = parse_oracles([Fields(keys, "", diagnostics)])
    return oracle, diagnostics.errors + diagnostics.warnings


def result(calls, **keys):
    oracle, problems = parsed(**keys)
    assert not problems
    return run_oracles([oracle], Evidence(tuple(calls)))[0]


@pytest.mark.parametrize(
    ("calls", "lack"),
    [
        ([TEST, RED, CODE, GREEN], ""),
        ([GREEN, CODE, TEST, LOOK, GREEN, RED, RED, CODE, RED, CODE, GREEN, LOOK], ""),
        ([], "step 1 (write ^test_) found no call"),
        ([TEST, CODE, GREEN], "step 2 (run pytest with an error with a result that matches"),
        ([CODE, TEST, RED, GREEN], "found no call after call 3, which fits step 2"),
        ([TEST, RED, CODE, RED, LOOK], "step 4"),
    ],
)
def test_steps_must_occur_in_order(calls, lack):
    seen = result(calls, type="tool_sequence", steps=STEPS)
    assert seen.passed == (not lack) and lack in seen.detail
    assert result(calls, type="not_tool_sequence", steps=STEPS).passed == bool(lack)


def test_one_call_serves_one_step():
    twice = {"type": "tool_sequence", "steps": [{"tool": "run"}] * 2}
    assert [result(calls, **twice).passed for calls in ([RED], [RED, RED])] == [False, True]


@pytest.mark.parametrize(("pattern", "called"), [("passed", False), ("failed$", True)])
def test_a_single_calls_result_can_be_matched(pattern, called):
    keys = {"tool": "run", "result_match": pattern, "error": True}
    assert result([RED, GREEN], type="tool_called", **keys).passed == called
    assert result([RED, GREEN], type="not_tool_called", **keys).passed != called


def test_a_sequence_is_stored_as_it_was_written():
    oracle, _ = parsed(type="tool_sequence", steps=STEPS)
    assert oracle.to_json() == {"id": "tool_sequence-1", "type": "tool_sequence", "steps": STEPS}
    assert is_on_calls(oracle)


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        ([], "steps: is empty"),
        (["run"], "steps[0]: is"),
        ([{"match": "x"}], "steps[0].tool: is missing"),
        ([{"tool": "run", "result_match": "("}], "steps[0].result_match: is not a regular"),
        ([{"tool": "run", "result": "x"}], "steps[0].result: is not a known key"),
    ],
)
def test_unsound_steps_are_named(steps, problem):
    assert parsed(type="tool_sequence", steps=steps)[1][0].startswith(problem)
