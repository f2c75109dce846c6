"""What the text formats and results.json show of a report, in process."""

import json
from fractions import Fraction

import pytest

from aissert.core.report import Finding, Findings, Gate, Metric, Notice, Report
from aissert.report import html, markdown, results, terminal
from aissert.report.numbers import gate_figures

PASSED = Gate("precision", Fraction("0.8"), Fraction("0.9"), True, True)
FAILED = Gate("forbidden_rate", Fraction(0), Fraction("0.25"), False, False, is_ceiling=True)


@pytest.mark.parametrize(
    ("fields", "word"),
    [
        ({}, "OK"),
        ({"gates": (PASSED,)}, "PASS"),
        ({"gates": (PASSED, FAILED)}, "FAIL"),
        ({"gates": (PASSED,), "errors": ("Broke.",)}, "ERROR"),
        ({"gates": (PASSED,), "waiting": True}, "WAITING"),
    ],
)
def test_every_format_leads_with_the_verdict(fields, word):
    report = Report("eval", "echo", **fields)
    assert terminal.render(report).startswith(f"{word}: echo\n")
    assert markdown.render(report).startswith(f"## aissert {word}: echo\n")
    assert f"<title>{word}: echo</title>" in html.render(report)
    assert json.loads(results.render(report))["verdict"] == word.replace("OK", "pass").lower()


def test_a_figure_stands_beside_its_gate_and_says_when_a_bound_is_gated():
    metrics = {"precision": Metric(Fraction("0.95"), 0.9, 0.99)}
    text = terminal.render(Report("eval", metrics=metrics, gates=(PASSED, FAILED)))
    assert [" ".join(line.split()) for line in text.splitlines()[-2:]] == [
        "precision 0.95 0.90 to 0.99 bound >= 0.80 pass claims that are backed by the source",
        "forbidden_rate 0.25 <= 0.00 FAIL forbidden claims that are made",
    ]


@pytest.mark.parametrize(
    ("value", "threshold", "expected"),
    [
        ("0.7996", "0.8", ("0.7996", "0.8000")),
        ("0.8", "0.8", ("0.80", "0.80")),
        ("0.0004", "0.05", ("0.0004", "0.0500")),
        ("1200", "1000", ("1200", "1000")),
    ],
)
def test_a_near_miss_never_looks_like_its_threshold(value, threshold, expected):
    assert gate_figures(Gate("x", Fraction(threshold), Fraction(value), False, False)) == expected


def test_a_list_that_is_cut_short_says_how_much_is_left():
    rows = tuple(Finding(f"case{n}", "Wrong.", "") for n in range(33))
    report = Report("eval", findings=(Findings("Claims", rows),))
    for text, shown in ((terminal.render(report), 20), (markdown.render(report), 30)):
        assert text.count("Wrong.") == shown
        assert "Claims (33)" in text and f"{33 - shown} more" in text


def test_results_keep_a_warnings_code_beside_its_text():
    report = Report("eval", gates=(FAILED,), warnings=(Notice("stale", "It changed."),))
    data = json.loads(results.render(report))
    assert (data["warnings"], data["warning_codes"]) == (["It changed."], ["stale"])
    gate = {"name": "forbidden_rate", "threshold": 0, "value": 0.25, "passed": False}
    assert data["gates"] == [gate]
