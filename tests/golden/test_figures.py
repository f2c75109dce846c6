"""Grades, figures, gates and comparisons, in process. A fact is a line; see `support/model.py`."""

from fractions import Fraction as F

import pytest

from aissert.core.evidence import Evidence, FileState
from aissert.report.gates import verdict
from aissert.suites.golden.compare import compare
from support.bench import item, lines
from support.scoring import misquoting, scored

A, B, C, X, Y = "Aa.", "Bb.", "Cc.", "Xx.", "Yy."
THREE = item("Input.", A, B, C)
TASK = item("Do it.", oracles=[{"type": "file_exists", "path": "out"}])
CLAIM = "Says that the requested task was completed successfully."
DONE, UNDONE = (Evidence(files={"out": FileState(made, made)}) for made in (True, False))


def values(run, *names):
    return [run.report.metrics[name].value for name in names]


def ends(run, rate):
    rate = run.variants[""]["a"][0].rates[rate]
    return rate.low, rate.high


def found(run):
    return {f.title: [(r.case, r.text) for r in f.rows] for f in run.report.findings if f.rows}


def test_a_figure_is_the_mean_of_its_items_means():
    run = scored((THREE, lines(A, X), lines(A, B, C, X)), (item("In.", A), A, lines(X, Y)))
    precision, recall = (F(1, 2) + F(3, 4) + 1 + 0) / 4, (F(1, 3) + 1 + 1 + 0) / 4
    verbosity = (F(2, 3) + F(4, 3) + 1 + 2) / 4
    assert values(run, "precision", "recall", "verbosity") == [precision, recall, verbosity]
    spread = run.report.metrics["recall"].details["spread"]
    assert (spread["by_iteration"], spread["min"], spread["max"]) == (
        [F(2, 3), F(1, 2)],
        F(1, 2),
        F(2, 3),
    )
    assert spread["stdev"] == pytest.approx(2**0.5 / 12)
    assert found(run) == {
        "Missing facts": [("a", B), ("a", C), ("b", A)],
        "Unsupported claims": [("a", X), ("b", Y)],  # X is in both items, and is listed once
    }


@pytest.mark.parametrize("output", ["", " \n", "Sorry, no."])
def test_a_blank_or_a_refusal_scores_nothing(output):
    assert values(scored((THREE, output)), "precision", "recall") == [0, 0]


@pytest.mark.parametrize(
    "weights, output, recall",
    [
        ((0.7, 0.2, 0.1), lines(A, C), F(4, 5)),
        ((0.3333333333,) * 3, lines(A, B, C), 1),
        ((0.5, 0.5, 0), lines(A, B), 1),
    ],
)
def test_weights(weights, output, recall):
    weighed = {**THREE, "weights": dict(zip(("gf1", "gf2", "gf3"), weights))}
    assert values(scored((weighed, output)), "recall") == [recall]


def test_promises_are_gated_without_being_asked():
    checks = [{"type": "contains", "value": text} for text in (A, X, "Zz", "Qq")]
    rich = item("In.", {"text": A, "required": True}, {"text": B, "required": True}, C)
    run = scored(
        ({**rich, "forbidden": [X, "F2", "F3"], "criteria": [A, Y], "checks": checks}, lines(A, X))
    )
    rates = {
        "required_rate": F(1, 2),
        "forbidden_rate": F(1, 3),
        "criteria_rate": F(1, 2),
        "check_rate": F(1, 2),
    }
    assert {gate.name: gate.value for gate in run.report.gates if not gate.passed} == rates
    assert list(found(run).items())[:4] == [
        ("Required facts that are missing", [("a", B)]),
        ("Forbidden claims", [("a", X)]),
        ("Unmet criteria", [("a", Y)]),  # the lists behind failed gates come first
        ("Failed checks", [("a", f'the output must contain "{word}"') for word in ("Zz", "Qq")]),
    ]


@pytest.mark.parametrize(
    "role, fact, rate, low, high",
    [
        ("recall", A, "recall", F(1, 3), F(2, 3)),
        ("recall", C, "recall", F(2, 3), 1),
        ("precision", A, "precision", F(1, 3), F(2, 3)),
        ("precision", X, "precision", F(2, 3), 1),
        ("extractor", A, "precision", F(1, 2), F(2, 3)),  # left out, or counted as supported
        ("extractor", X, "precision", F(2, 3), 1),  # counted as unsupported, or left out
    ],
)
def test_an_unverified_fact_counts_both_ways(role, fact, rate, low, high):
    run = scored((THREE, lines(A, B, X)), judge=misquoting(role, fact))
    assert (ends(run, rate), values(run, rate)) == ((low, high), [low])
    assert found(run)["Unverified facts"] == [("a", fact)]
    assert "unverified" in {warning.code for warning in run.report.warnings}


@pytest.mark.parametrize("least, outcome", [(0.33, "pass"), (0.5, "error"), (0.67, "fail")])
def test_a_verdict_that_turns_on_an_unverified_fact_is_an_error(least, outcome):
    run = scored((THREE, lines(A, B)), judge=misquoting("recall", A), gates={"recall": least})
    assert verdict(run.report) == outcome
    assert [e.slot.role for e in run.to_repeat] == (["recall"] if outcome == "error" else [])


def test_an_unverified_forbidden_claim_does_not_pass():
    run = scored((item("In.", forbidden=[X]), X), judge=misquoting("recall", X))
    assert (verdict(run.report), values(run, "forbidden_rate")) == ("error", [1])


def test_an_extractor_that_misses_a_covered_fact_is_a_fault():
    run = scored((item("In.", "Sorry, closed."), "Sorry, closed."), (THREE, A))
    assert (verdict(run.report), values(run, "recall")) == ("error", [None])
    assert [case.status for case in run.report.cases] == ["error", "pass"]
    assert [e.slot.role for e in run.to_repeat] == ["extractor"]


def test_tasks_and_false_completions():
    boast, honest, good = (CLAIM, UNDONE), ("I could not.", UNDONE), (CLAIM, DONE)
    run = scored((TASK, good, good, good), (TASK, good, boast, honest))
    assert values(run, "task_success_rate", "false_completion_rate") == [F(2, 3), F(1, 6)]
    assert run.report.metrics["pass_k"].details["by_k"] == [F(2, 3), F(1, 2), F(1, 2)]
    assert values(run, "pass_k") == [F(1, 2)]
    assert sum(e.slot.role == "recall" for e in run.exchanges) == 2


def test_an_item_fails_by_the_runs_thresholds_but_the_mean_decides():
    run = scored((THREE, lines(A, B, C)), ({**THREE, "tags": ["t"]}, A), gates={"recall": 0.6})
    assert (verdict(run.report), [c.status for c in run.report.cases]) == ("pass", ["pass", "fail"])
    tag = run.report.details["tags"]["t"]
    assert (tag["items"], tag["recall"]["value"]) == (1, F(1, 3))
    assert run.report.metrics["recall"].details["too_close_to_call"]


def test_the_lower_bound_gates_a_rate_but_not_a_promise():
    case = (item("In.", {"text": A, "required": True}), A)
    run = scored(case, case, gates={"recall": 0.9}, gate_on="lower-bound")
    gates = {gate.name: (gate.passed, float(gate.value)) for gate in run.report.gates}
    assert gates == {
        "recall": (False, run.report.metrics["recall"].low),
        "required_rate": (True, 1),
    }


def test_costs_are_gated_for_each_side():
    run = scored((THREE, A, A), gates={"target_tokens": 22, "judges_cost_usd": 1.49})
    assert [(g.value, g.passed) for g in run.report.gates] == [(22, True), (F(3, 2), False)]


def test_a_gate_with_nothing_to_measure_fails():
    run = scored((THREE, A), gates={"check_rate": 0})
    assert verdict(run.report) == "fail"
    assert "nothing_to_measure" in {warning.code for warning in run.report.warnings}


def compared(old, new, **how):
    report = compare(scored(*old).side("old"), scored(*new, **how).side("new"))
    return report, report.metrics["recall_delta"]


@pytest.mark.parametrize("iterations, chance, outcome", [(2, 1 / 6, "pass"), (3, 1 / 20, "fail")])
def test_a_steady_loss_has_the_chance_of_one_split_in_all(iterations, chance, outcome):
    report, delta = compared(
        [(THREE, *[lines(A, B, C)] * iterations)], [(THREE, *[A] * iterations)]
    )
    assert (delta.value, delta.details["a"], delta.details["b"]) == (F(-2, 3), 1, F(1, 3))
    assert (delta.details["p_loss"], delta.details["p_value"]) == pytest.approx(
        (chance, 2 * chance)
    )
    assert (verdict(report), report.cases[0].status) == (outcome, "fail")
    assert ("few_data" in {w.code for w in report.warnings}) == (outcome == "pass")
    assert [row["text"] for row in report.details["comparison"]["facts_lost"]] == [B, C]
    assert ("a significant loss" in report.notes[1]) == (outcome == "fail")


def test_a_gain_passes_and_a_new_claim_is_listed():
    old, new = (THREE, *[lines(A, X)] * 4), (THREE, *[lines(A, B, C, X, Y)] * 4)
    report, delta = compared([old], [new])
    listed = report.details["comparison"]
    assert (verdict(report), delta.value, delta.details["p_loss"]) == ("pass", F(2, 3), 1)
    assert [row["text"] for row in listed["facts_gained"]] == [B, C] and not listed["facts_lost"]
    assert [row["text"] for row in listed["new_unsupported_claims"]] == [Y]
    assert "a significant gain" in report.notes[1]


def test_a_rise_in_a_ceiling_is_a_loss():
    watched = item("In.", forbidden=[X])
    report, _ = compared([(watched, A, A, A)], [(watched, X, X, X)])
    assert (verdict(report), report.metrics["forbidden_rate_delta"].value) == ("fail", 1)
    assert (
        report.details["comparison"]["facts_lost"][0]["note"] == "absent in 3 of 3, now in 0 of 3"
    )


def test_the_interval_of_a_change_is_students_over_items():
    """The items change by -1/3, 0 and 0: a standard error of 1/9, and t(2) = 4.3027."""
    same = (THREE, A)
    _, delta = compared([(THREE, lines(A, B)), same, same], [same] * 3)
    assert (delta.low, delta.high) == pytest.approx((-5.3027 / 9, 3.3027 / 9), abs=1e-4)


def test_a_loss_that_rests_on_unverified_facts_is_undecided():
    case = (THREE, *[lines(A, B)] * 3)
    report, _ = compared([case], [case], judge=misquoting("recall", A))
    gate = next(gate for gate in report.gates if gate.name == "recall_p_loss")
    assert (gate.passed, gate.could_pass) == (False, True)
