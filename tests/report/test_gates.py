from fractions import Fraction

import pytest

from aissert.core.metric import HIGHER, LOWER, MetricSpec
from aissert.core.report import Gate, Report
from aissert.grading.metrics import RATES
from aissert.report.gates import EXIT_CODES, Range, apply, exactly, mean, undecided, verdict

HALF = Fraction(1, 2)
PASSED = Gate("a", HALF, HALF, passed=True, could_pass=True)
UNVERIFIED = Gate("b", HALF, HALF, passed=False, could_pass=True)
FAILED = Gate("c", HALF, HALF, passed=False, could_pass=False)


def tenths(low, high):
    return Range(Fraction(low, 10), Fraction(high, 10))


def gate_at_half(figure, direction, strict=False):
    (gate,) = apply({"x": MetricSpec("x", direction, strict=strict)}, {"x": HALF}, {"x": figure})
    return gate


@pytest.mark.parametrize(
    ("direction", "low", "high", "value", "passed", "could_pass"),
    [
        (HIGHER, 6, 7, 6, True, True),
        (HIGHER, 4, 6, 4, False, True),
        (HIGHER, 3, 4, 3, False, False),
        (LOWER, 3, 4, 4, True, True),
        (LOWER, 4, 6, 6, False, True),
        (LOWER, 6, 7, 7, False, False),
    ],
)
def test_a_gate_looks_at_the_worst_case(direction, low, high, value, passed, could_pass):
    expected = Gate("x", HALF, Fraction(value, 10), passed, could_pass, direction == LOWER)
    assert gate_at_half(tenths(low, high), direction) == expected


def test_an_unverified_forbidden_claim_does_not_pass():
    gates = apply(RATES, {}, {"forbidden_rate": tenths(0, 1)})
    assert [(gate.passed, gate.could_pass) for gate in gates] == [(False, True)]


@pytest.mark.parametrize("direction", [HIGHER, LOWER])
def test_the_threshold_itself_passes_unless_the_gate_is_strict(direction):
    assert gate_at_half(tenths(5, 5), direction).passed
    strict = gate_at_half(tenths(5, 5), direction, strict=True)
    assert (strict.passed, strict.is_strict) == (False, True)


@pytest.mark.parametrize("direction", [HIGHER, LOWER])
def test_a_gate_with_nothing_to_measure_cannot_pass(direction):
    gate = gate_at_half(None, direction)
    assert (gate.value, gate.passed, gate.could_pass) == (None, False, False)


def test_a_threshold_outranks_the_default_and_a_figure_with_neither_has_no_gate():
    specs = {
        "free": MetricSpec("free", HIGHER),
        "usual": MetricSpec("usual", HIGHER, default=HALF),
        "zero": MetricSpec("zero", HIGHER, default=HALF),
    }
    gates = apply(specs, {"zero": Fraction(0)}, dict.fromkeys(specs, tenths(1, 1)))
    found = [(gate.name, gate.threshold, gate.passed) for gate in gates]
    assert found == [("usual", HALF, False), ("zero", 0, True)]


def test_ranges_are_averaged_end_by_end():
    assert mean([tenths(1, 4), tenths(2, 4), tenths(6, 10)]) == tenths(3, 6)
    assert mean([]) is None


def test_zero_is_a_figure_and_none_is_not():
    assert [exactly(value) for value in (0, 0.5, None)] == [tenths(0, 0), tenths(5, 5), None]


def test_a_run_is_undecided_only_if_its_unverified_facts_decide_it():
    assert undecided([PASSED, UNVERIFIED])
    assert not any(map(undecided, ([], [PASSED], [UNVERIFIED, FAILED])))


@pytest.mark.parametrize(
    ("fields", "expected", "code"),
    [
        ({}, "pass", 0),
        ({"gates": (PASSED,)}, "pass", 0),
        ({"gates": (PASSED, UNVERIFIED)}, "fail", 1),
        ({"gates": (PASSED,), "errors": ("Broke.",)}, "error", 2),
        ({"gates": (FAILED,), "errors": ("Broke.",)}, "error", 2),
        ({"gates": (FAILED,), "errors": ("Broke.",), "waiting": True}, "waiting", 3),
    ],
)
def test_a_fault_is_never_a_score(fields, expected, code):
    found = verdict(Report("eval", **fields))
    assert (found, EXIT_CODES[found]) == (expected, code)
