from fractions import Fraction
from xml.etree import ElementTree

from aissert.core.report import CaseResult, Gate, Metric, Notice, Report
from aissert.report import junit

PASSED = Gate("precision", Fraction("0.8"), Fraction("0.9"), True, True)
FAILED = Gate("recall", Fraction("0.7"), Fraction("0.5"), False, False)
CASES = tuple(CaseResult(status, status) for status in ("pass", "fail", "gap", "error", "skipped"))
TRUSTED = "the run can be trusted"


def parsed(**fields):
    return ElementTree.fromstring(junit.render(Report("eval", **fields)).encode())


def marks(root):
    """Each test case that did not pass, with its tag."""
    cases = root.iter("testcase")
    return {case.get("name"): x.tag for case in cases for x in case if x.tag != "system-out"}


def test_a_harness_error_is_an_error_even_when_every_gate_passed():
    root = parsed(gates=(PASSED,), errors=("The judge\nbroke.",))
    assert marks(root) == {TRUSTED: "error"}
    error = root.find(".//error")
    assert (root.get("errors"), error.get("message")) == ("1", "The judge broke.")


def test_a_run_that_waits_has_not_passed():
    assert marks(parsed(waiting=True)) == {TRUSTED: "error"}
    assert parsed(waiting=True, errors=("Broke.",)).find(".//error").text == "Broke."


def test_a_gate_of_a_run_that_cannot_be_trusted_is_no_failure():
    assert marks(parsed(gates=(FAILED,), errors=("Broke.",)))["recall"] == "skipped"
    assert marks(parsed(gates=(FAILED,), waiting=True))["recall"] == "skipped"


def test_a_failed_run_marks_its_gates_and_cases_and_counts_them():
    root = parsed(gates=(PASSED, FAILED), cases=CASES, metrics={"ungated": Metric(1)})
    failures = dict.fromkeys(("recall", "fail", "gap"), "failure")
    assert marks(root) == {**failures, "error": "error", "skipped": "skipped"}
    counts = {"tests": "7", "failures": "3", "errors": "1", "skipped": "1"}
    assert (root.attrib, root[0].attrib) == (counts, {**counts, "name": "aissert eval"})
    assert root.find(".//failure").text == "recall is 0.50, and needs >= 0.70"


def test_a_weak_case_in_a_passing_run_is_only_a_remark():
    root = parsed(gates=(PASSED,), cases=CASES)
    assert marks(root) == {"skipped": "skipped"}
    remarks = [out.text for out in root.iter("system-out")]
    assert remarks == ["precision is 0.90, and needs >= 0.80"]


def test_the_suite_has_the_runs_subject_and_warnings():
    suite = parsed(subject="echo", warnings=(Notice("a", "One."), Notice("b", "Two.")))[0]
    assert (suite.get("name"), suite.find("system-err").text) == ("aissert echo", "One.\nTwo.")
