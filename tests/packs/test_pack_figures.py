"""A pack's figures and gates, in process. Expected values are worked out by hand."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from aissert.stats.calibration import Share
from aissert.suites.packs import gating
from aissert.suites.packs.answers import Decision
from aissert.suites.packs.figures import Rates, Spending, measure, partition
from aissert.suites.packs.limits import Limit
from aissert.suites.packs.pack import Case, Pack, Question
from aissert.suites.packs.recording import RecordedCase

SPAM = Question("spam", "noul", "", {"true": "", "false": ""}, {"true": 0.8})
TEAM = Question("team", "choice", "", {"billing": "", "ops": "", "sales": ""}, {})
RATES = Rates(Fraction(2), Fraction(10))


def pack_of(ids, *questions):
    cases = tuple(Case(str(name), {}, {"spam": "true", "team": "ops"}) for name in ids)
    return Pack(Path(), "p", "1", None, {q.id: q for q in questions}, cases)


def line(ms=None, tokens=(None, None), **decisions):
    made = {name: Decision(*decision) for name, decision in decisions.items()}
    return RecordedCase("", "", "m", ms, *tokens, made, "")


PACK = pack_of("abcde", SPAM, TEAM)
RECORDING = {
    "a": line(100, (1000, 100), spam=("true", 0.9), team=("ops", 0.95)),
    "b": line(400, (3000, None), spam=("true", 0.8), team=("sales", 0.5)),
    "c": line(200, spam=("false", 0.85), team=("billing", 0.6)),
    "d": line(spam=("true", 0.7)),
    "not in the pack": line(9000, (9000, 9000), spam=("false", 1.0)),
}
FIGURES = measure(PACK, RECORDING, RATES, 0)


def test_tallies_count_the_decisions_that_were_made_and_those_that_are_missing():
    tallies = (FIGURES.overall, *FIGURES.questions.values())
    assert [(t.count, t.missing, t.accuracy) for t in tallies] == [
        (7, 3, Fraction(4, 7)),
        (4, 1, Fraction(3, 4)),
        (3, 2, Fraction(1, 3)),
    ]
    assert [t.mean_probability for t in tallies] == pytest.approx([5.3 / 7, 3.25 / 4, 2.05 / 3])
    assert [t.ece for t in tallies] == pytest.approx([2.6 / 7, 1.45 / 4, 1.15 / 3])
    brier = (0.01 + 0.04 + 0.7225 + 0.09) / 4
    assert [t.brier for t in tallies] == [None, pytest.approx(brier), None]


def test_a_packs_own_thresholds_accept_only_the_labels_that_have_one():
    assert FIGURES.floors == Share(total=7, accepted=2, right=2)
    bare = pack_of("abcde", replace(SPAM, floors={}), TEAM)
    assert measure(bare, RECORDING, RATES, 0).floors is None


def test_spending_counts_the_lines_that_give_their_tokens_or_time():
    # 4,000 tokens at 2 USD a million, and 100 at 10.
    assert FIGURES.spending == Spending(Fraction("0.009"), 2, 200, 400)
    costs = FIGURES.spending.per_case(), FIGURES.spending.per_case(5)
    assert costs == (Fraction("0.0045"), Fraction("0.0018"))


def test_a_line_without_tokens_does_not_lower_the_cost_of_a_case():
    recording = {"a": line(tokens=(500, 0)), "b": line(), "c": line()}
    assert measure(PACK, recording, RATES, 0).spending.per_case() == Fraction("0.001")


def test_the_default_prices_charge_for_input_only():
    assert Rates().cost(1_000_000, 1_000_000) == Fraction("0.042")


def test_each_interval_belongs_to_its_own_figure():
    recording = {name: line(spam=("true", 0.75), team=("sales", 0.5)) for name in "abcde"}
    figures = measure(PACK, recording, RATES, 20)
    tallies = (figures.overall, *figures.questions.values())
    assert [t.accuracy_interval for t in tallies] == [(0.5, 0.5), (1, 1), (0, 0)]
    assert figures.ece_interval == (0.375, 0.375)


@pytest.mark.parametrize(
    ("right", "wrong_at", "expected"),
    [(10, 0.4, 0.5), (10, 0.625, 0.63), (10, 0.985, 0.99), (10, 0.995, None), (9, 0.4, None)],
)
def test_a_suggested_threshold_rests_on_ten_decisions(right, wrong_at, expected):
    recording = {str(n): line(spam=("true", 1.0)) for n in range(right)}
    recording["wrong"] = line(spam=("false", wrong_at))
    figures = measure(pack_of(recording, SPAM), recording, RATES, 0)
    assert figures.suggestion(Fraction(1)) == expected


def test_a_partition_splits_by_id_and_seed_in_about_the_given_ratio():
    def ids(count, name, seed=0):
        return {case.id for case in partition(pack_of(range(count)), name, seed, 0.3).cases}

    dev, test = ids(1000, "dev"), ids(1000, "test")
    assert (len(dev | test), dev & test) == (1000, set())
    assert 255 < len(dev) < 345  # three standard deviations
    assert ids(500, "dev") == {name for name in dev if int(name) < 500}
    assert ids(1000, "dev", seed=1) != dev


@pytest.mark.parametrize(
    ("key", "more", "value", "too_strict"),
    [
        ("min_accuracy", {}, "4/7", "0.58"),
        ("min_accuracy", {"question": "team"}, "1/3", "0.34"),
        ("max_ece", {"question": "spam"}, "0.3625", "0.3624999"),
        ("max_cost_per_case_usd", {}, "0.0045", "0.0044"),
        ("max_p95_latency_ms", {}, "400", "399"),
        ("min_coverage_at_precision", {"precision": Fraction("0.8")}, "5/7", "0.72"),
    ],
)
def test_each_gate_passes_at_its_own_figure_and_no_further(key, more, value, too_strict):
    met, missed = (
        gating.apply(Limit(key, Fraction(bound), **more), FIGURES).gate
        for bound in (value, too_strict)
    )
    assert (met.value, met.passed, missed.passed) == (Fraction(value), True, False)


def test_a_gate_on_one_question_is_named_after_it():
    result = gating.apply(Limit("min_accuracy", Fraction("0.8"), "spam"), FIGURES)
    assert result.gate.name == "per_question.spam.min_accuracy"
    assert result.detail == "accuracy is 0.75, and needs >= 0.80"


def test_the_gate_on_accuracys_interval_takes_its_low_end():
    figures = replace(FIGURES, overall=replace(FIGURES.overall, accuracy_interval=(0.25, 0.75)))
    gate = gating.apply(Limit("min_accuracy_ci_lower", Fraction("0.5")), figures).gate
    assert (gate.value, gate.passed) == (Fraction("0.25"), False)


def test_coverage_is_zero_when_no_threshold_is_precise_enough():
    figures = measure(PACK, {"a": line(spam=("false", 0.9))}, RATES, 0)
    limit = Limit("min_coverage_at_precision", Fraction("0.1"), precision=Fraction("0.5"))
    assert gating.apply(limit, figures).gate.value == 0


@pytest.mark.parametrize(
    ("key", "precision", "cause"),
    [
        ("min_accuracy", None, "no answer"),
        ("max_ece", None, "no answer"),
        ("min_coverage_at_precision", Fraction(1), "no answer"),
        ("max_cost_per_case_usd", None, "no token counts"),
        ("max_p95_latency_ms", None, "no latencies"),
        ("min_accuracy_ci_lower", None, "no interval"),
    ],
)
def test_a_gate_with_nothing_to_measure_fails_and_says_why(key, precision, cause):
    result = gating.apply(Limit(key, Fraction(0), precision=precision), measure(PACK, {}, RATES, 9))
    assert (result.gate.value, result.gate.passed) == (None, False)
    assert cause in result.detail
