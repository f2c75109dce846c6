"""What a report says first, what it groups, and when it warns."""

import re
from dataclasses import replace
from fractions import Fraction

import pytest

from aissert.cli.main import COMMANDS, QUESTIONS
from aissert.core.report import CaseResult, Finding, Findings
from aissert.report import markdown, terminal
from aissert.report.lead import lead
from aissert.report.numbers import figure
from aissert.report.summary import figures
from aissert.suites.golden.compare import compare
from support.bench import item
from support.scoring import scored

FOUR = ("Red.", "Blue.", "Tan.", "Grey.")


def saying(*counts, gates=()):
    outputs = ["\n".join(FOUR[:count]) for count in counts]
    return scored(*[(item("\n".join(FOUR), *FOUR), *outputs)] * 2, gates=gates)


def rows(run, title):
    return next(found.rows for found in run.report.findings if found.title.startswith(title))


def codes(run):
    return [warning.code for warning in run.report.warnings]


def test_what_happened_comes_first_then_findings_then_figures():
    text = terminal.render(saying(2, 2, gates={"recall": 0.7}).report)
    _, happened, step, *_ = text.splitlines()
    assert happened == (
        "It fails because recall (the share of expected facts that are stated) is 0.50, and must "
        "be at least 0.70. It went wrong in a, b."
    )
    assert step.startswith("Next: ") and text.index("Tan.") < text.index("interval")


@pytest.mark.parametrize(
    ("counts", "warns"),
    [
        ((4, 4, 4), False),
        ((3, 3, 3), False),
        ((1, 1, 2), False),
        ((2, 4, 3), True),
        ((3,), True),
        ((4,), False),
    ],
)
def test_too_close_is_about_running_it_again(counts, warns):
    assert ("too_close" in codes(saying(*counts, gates={"recall": 0.7}))) == warns


def test_one_claim_in_three_wordings_is_one_finding_and_another_number_is_not():
    claims = ("A refund takes 5 days.", "Refunds take 5 days", "The refund will take 5 days.")
    run = scored((item("Red.", "Red."), *claims, "A refund takes 9 days."))
    found = [(row.text, row.note[:6]) for row in rows(run, "Unsupported")]
    assert found == [(claims[0], "3 of 4"), ("A refund takes 9 days.", "1 of 4")]


def test_a_check_that_fails_in_two_items_is_one_finding_under_its_id():
    case = item("Red.", "Red.", checks=[{"id": "is-polite", "type": "contains", "value": "please"}])
    (row,) = rows(scored(*[(case, "Red.", "Red.")] * 2), "Failed checks")
    assert row.text.startswith("is-polite: ") and row.note.startswith(
        "4 of 4 outputs (in 2 items: a; b)"
    )


def test_criteria_that_say_nothing_are_flagged(bench):
    bench.golden(item("Red.", "Red.", criteria=["Red.", "Blue."]))
    results = bench.eval("--lift", "--iterations", "2").json
    warned = dict(zip(results["warning_codes"], results["warnings"]))
    assert re.findall('"(.*?)"', warned["never_passes"]) == ["Blue."]
    assert re.findall('"(.*?)"', warned["passes_without_skill"]) == ["Red."]


@pytest.mark.parametrize("after", [(4, 4, 3), (4, 3, 2), (3, 3, 3), (3, 3, 2), (2, 1, 2)])
def test_a_change_has_one_row_whose_interval_agrees_with_its_test(after):
    report = compare(saying(4, 4, 3).side("old"), saying(*after).side("new"))
    (row,) = [row for row in figures(report) if row.name.startswith("recall")]
    # For 3, 3, 3, four of an item's 20 deals are as bad, and so 4% of both items'.
    assert (row.ends[1] < 0) == (row.result == "FAIL") == (4 not in after)


def test_help_has_every_command_under_one_question():
    listed = [start for starts in QUESTIONS.values() for start in starts]
    assert sorted(listed) == sorted({name.split()[0] for name in COMMANDS})


@pytest.mark.parametrize(
    ("value", "shown"),
    [(Fraction(249, 250), "0.996"), (Fraction(9999, 10000), "0.9999"), (Fraction(1), "1.00")],
)
def test_a_share_with_a_miss_never_reads_as_whole(value, shown):
    assert figure(value) == shown


@pytest.mark.parametrize(("length", "is_cut"), [(250, False), (251, True)])
def test_a_comment_explains_its_intervals_and_says_where_cut_text_is(length, is_cut):
    findings = (Findings("Long", (Finding("a", "x" * length, ""),)),)
    text = markdown.render(replace(saying(2, 2).report, findings=findings))
    assert "An interval shows" in text and ("open report.html" in text) == is_cut


def test_a_verdict_on_scenarios_counts_those_it_leaves_out():
    cases = (CaseResult("a", "pass"), CaseResult("b", "skipped"))
    report = replace(saying(4, 4, gates={"recall": 0.7}).report, kind="scenario", cases=cases)
    assert lead(report)[0].endswith(" The verdict leaves out 1 skipped scenario.")


def test_a_gain_is_not_counted_among_the_findings_to_look_at():
    gained = compare(saying(1, 1, 1).side("old"), saying(4, 4, 4).side("new")).findings
    report = replace(saying(4, 4, gates={"recall": 0.7}).report, findings=gained)
    assert sum(len(found.rows) for found in gained) >= 3
    assert lead(report) == ["Every gate holds. There is nothing to mend."]
