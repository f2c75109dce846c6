"""`pack check` and `pack compare`. Expected figures are worked from support/packs.py's table."""

import re
from xml.etree import ElementTree

import pytest
from pytest import approx

from support.bench import ROOT
from support.packs import ANSWERS, HEAD, LINES, answers, edit, line, write_pack


@pytest.fixture
def check(bench):
    write_pack(bench)
    bench.write_lines("predictions.jsonl", LINES)
    return lambda *words: bench.run("pack", "check", "pack", "--json", *words)


def write_yes_no(bench, rights, questions=("spam",)):
    """A case for each of `rights`, in which every question is answered yes at 0.8."""
    more = "".join(f"  {name}: {{type: noul, instructions: Is it?}}\n" for name in questions[1:])
    bench.write("pack/pack.yaml", HEAD + more)
    cases = [
        {"id": f"c{n}", "state": {"text": ""}, "expect": dict.fromkeys(questions, right)}
        for n, right in enumerate(rights)
    ]
    bench.write_lines("pack/cases.jsonl", cases)
    given = {name: {"type": "noul", "noul": 0.8} for name in questions}
    bench.write_lines("predictions.jsonl", [line(case["id"], given) for case in cases])


def test_every_figure(check):
    ran = check("--target-precision", "0.7", "--failures")
    got, questions = ran.json, ran.json["per_question"]
    assert (ran.code, got["n_cases"], got["n_items"], got["missing_items"]) == (0, 4, 12, 0)
    assert (got["accuracy"], got["ece"]) == approx((8 / 12, 4.05 / 12))
    assert got["mean_decision_prob"] == approx(8.55 / 12)
    assert [q["accuracy"] for q in questions.values()] == [0.5, 0.75, 0.75]
    assert [q["brier"] for q in questions.values()] == [approx(0.79 / 4), None, None]
    assert [row["coverage"] * 12 for row in got["coverage"]] == approx([10, 9, 8, 6, 4, 2])
    assert [row["precision"] for row in got["coverage"]] == approx([0.7, 7 / 9, 0.75, 1, 1, 1])
    floors = {"n_total": 12, "n_auto": 4, "coverage": 1 / 3, "precision": 0.75}
    assert got["threshold_coverage"] == approx(floors)
    assert (got["suggestion"]["threshold"], got["suggestion"]["n_accepted"]) == (0.5, 10)
    assert (got["cost_per_case_usd"], got["total_cost_usd"]) == approx((0.000042, 0.000168))
    assert (got["p50_latency_ms"], got["p95_latency_ms"]) == (200, 400)
    wrong = [(row["case_id"], row["got"]) for row in got["failures"]]
    assert wrong == [("b", "blue"), ("c", "true"), ("c", "low"), ("d", "false")]
    assert "only 12 decisions" in ran.err


def test_both_prices_count_and_no_suggestion_rests_on_few_decisions(check):
    got = check("--input-price", "3", "--output-price", "15", "--target-precision", "0.9").json
    assert (got["cost_per_case_usd"], got["suggestion"]) == (0.0045, None)


def test_ece_is_over_ten_bins_of_equal_size(bench, check):
    write_yes_no(bench, [True] * 15 + [False] * 5)
    assert check().json["ece"] == approx((4 * 0.8 + 2 * 0.3 + 14 * 0.2) / 20)


def test_intervals_resample_cases(bench, check):
    """Three questions that always agree are 100 trials, 0.5 +- 0.098; 300 would give +- 0.057."""
    write_yes_no(bench, [True, False] * 50, ("spam", "junk", "trash"))
    assert check().json["accuracy_ci"] == approx([0.402, 0.598], abs=0.015)
    assert check("--bootstrap", "0").json["accuracy_ci"] is None


def test_a_partition_follows_the_hash_of_seed_and_id(bench, check):
    write_yes_no(bench, [False] * 8)
    split = ["--failures", "--partition-seed", "7", "--partition-ratio", "0.4", "--partition"]
    sides = [check(*split, side).json["failures"] for side in ("dev", "test")]
    assert [" ".join(row["case_id"] for row in side) for side in sides] == [
        "c2 c3 c6",
        "c0 c1 c4 c5 c7",
    ]


@pytest.mark.parametrize(
    ("gate", "met", "missed"),
    [
        ("min_accuracy: %s", "0.666", "0.667"),
        ("max_ece: %s", "0.3375", "0.3374"),
        ("max_cost_per_case_usd: %s", "0.000042", "0.000041"),
        ("max_p95_latency_ms: %s", "400", "399"),
        ("min_accuracy_ci_lower: %s", "0.3", "0.6"),
        ("min_coverage_at_precision: {precision: 0.7, min_coverage: %s}", "0.83", "0.84"),
        ("per_question: {team: {min_accuracy: %s}}", "0.75", "0.76"),
        ("per_question: {spam: {max_ece: %s}}", "0.375", "0.374"),
    ],
)
def test_each_gate_at_its_edge(bench, check, gate, met, missed):
    for threshold, code in ((met, 0), (missed, 1)):
        bench.write("pack/gates.yaml", gate % threshold)
        ran = check()
        assert (ran.code, [entry["ok"] for entry in ran.json["gates"]]) == (code, [not code])


def test_a_gate_that_cannot_be_computed_fails_unless_gates_are_skipped(bench, check):
    bench.write_lines(
        "predictions.jsonl", [{**x, "usage": None, "latency_ms": None} for x in LINES]
    )
    gates = "max_cost_per_case_usd: 9\nmax_p95_latency_ms: 9\nmin_accuracy_ci_lower: 0\n"
    bench.write("pack/gates.yaml", gates)
    ran, skipped = check("--bootstrap", "0"), check("--no-gates")
    assert (ran.code, [gate["ok"] for gate in ran.json["gates"]]) == (1, [False] * 3)
    assert (skipped.code, skipped.json["gates"], skipped.json["gates_skipped"]) == (0, [], True)


@pytest.mark.parametrize(
    ("last", "accuracy"),
    [
        ([], 6 / 9),
        ([line("d", None, error="HTTP 500")], 6 / 9),
        ([line("d", {"spam": ANSWERS["d"]["spam"]})], 6 / 10),
    ],
)
def test_missing_answers_are_an_error_unless_allowed(bench, check, last, accuracy):
    bench.write_lines("predictions.jsonl", LINES[:3] + last)
    ran, allowed = check(), check("--allow-missing")
    assert (ran.code, ran.json["verdict"]) == (2, "error") and "1 of 4 cases (d)" in ran.err
    assert (allowed.code, allowed.json["accuracy"]) == (0, approx(accuracy))
    assert "warning: predictions.jsonl: answers are missing" in allowed.err


def test_an_empty_recording_never_passes(bench, check):
    bench.write("predictions.jsonl", "")
    assert check("--allow-missing", "--html", "r.html").code == 2


def test_doubts_are_warnings(bench, check):
    bench.write_lines("predictions.jsonl", [{**x, "model": "m"} for x in (*LINES, line("z", {}))])
    bench.write("pack/gates.yaml", "")
    ran = check()
    doubts = ("tested on jev-1", "1 extra case", "Give --input-price", "gates.yaml: sets no gate")
    assert ran.code == 0 and [doubt for doubt in doubts if doubt not in ran.err] == []
    edit(bench, "pack/pack.yaml", "tested: jev-1", "tested: null")
    assert "tested: is null" in check().err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"noul": 0.2', '"noul": NaN', "line 2: NaN"),
        ('"noul": 0.2', '"noul": 1.2', "line 2: answers.spam.noul: is 1.2"),
        ('"blue": 0.95', '"blue": -0.1', "line 3: answers.team.probabilities.blue: is -0.1"),
        ('"2": 0.3', '"3": 0.3', "line 3: answers.size.probabilities.3: is not a level's index"),
        ('"case_id": "b"', '"case_id": "a"', 'line 2: case_id: "a" is given twice'),
        ("{", "[\n{", "line 1: spreads JSON over several lines"),
    ],
)
def test_a_bad_line_is_named(bench, check, old, new, cause):
    edit(bench, "predictions.jsonl", old, new)
    ran = check()
    assert ran.code == 2 and f"predictions.jsonl: {cause}" in ran.err


def test_a_recording_left_in_the_pack_is_pointed_out(bench, check):
    (bench.dir / "predictions.jsonl").rename(bench.dir / "pack/predictions.jsonl")
    assert re.search(r"Did you mean pack.predictions\.jsonl\?", check().err)


def test_reports_are_written_and_never_over_an_input(bench, check):
    bench.write("pack/gates.yaml", "min_accuracy: 0.9\nmax_cost_per_case_usd: 0.001\n")
    assert check("--junit", "out/j.xml", "--report", "out/r.md").code == 1
    suite = ElementTree.fromstring(bench.read("out/j.xml"))
    assert [case.get("name") for case in suite.findall(".//*[failure]")] == ["min_accuracy"]
    assert "| team | choice | 4 | 0 | 0.750 |" in bench.read("out/r.md")
    assert "| 0.00004 |" in bench.read("out/r.md")
    before = bench.read("predictions.jsonl")
    assert check("--report", "predictions.jsonl").code == 2
    assert bench.read("predictions.jsonl") == before


def test_the_html_report_draws_the_figures(bench, check):
    edit(bench, "predictions.jsonl", '"choice": "unknown"', '"choice": "<b>"')
    check("--report", "r.html")
    page = bench.read("r.html")
    charts = re.findall("<svg.*?</svg>", page)
    reliability, coverage = ([*ElementTree.fromstring(svg).iter("circle")] for svg in charts)
    assert reliability[4][0].text == "2 decisions: stated 0.70, right 0.00"
    assert (reliability[4].get("cx"), reliability[4].get("cy")) == ("312.4", "294.0")
    assert coverage[-1][0].text == "the pack's thresholds: coverage 0.333, precision 0.750"
    team = ElementTree.fromstring(re.findall('<table class="grid matrix">.*?</table>', page)[1])
    assert [" ".join(row.itertext()) for row in team.iter("tr")] == [
        "red blue unknown <b>",
        "red 1 1 0 0",
        "blue 0 1 0 0",
        "unknown 0 0 0 1",
    ]


def test_compare_pairs_the_decisions(bench, check):
    """B loses a's three and b's two, and gains b's team: p = 2 * (1 + 6) / 2 ** 6."""
    worse = [
        line("a", answers(0.1, (0, 1, 0), (0, 1, 0))),
        line("b", answers(1, (1, 0, 0), (1, 0, 0))),
    ]
    words = ["pack", "compare", "pack", "--a", "predictions.jsonl", "--b", "b.jsonl"]
    bench.write_lines("b.jsonl", worse + LINES[2:])
    ran = bench.run(*words, "--json", "--input-price", "3", "--output-price", "15")
    got = ran.json
    assert (ran.code, got["only_a"], got["only_b"], got["p_value"]) == (0, 5, 1, 14 / 64)
    assert [q["delta"] for q in got["per_question"].values()] == [-0.5, 0, -0.5]
    assert got["cost_per_case_usd"] == {"a": 0.0045, "b": 0.0045}
    bench.write_lines("b.jsonl", worse)
    assert bench.run(*words).code == 2
    assert "Of 6 paired decisions" in bench.run(*words, "--allow-missing").out


def test_the_example_passes_and_its_worse_recording_fails(bench):
    pack = ROOT / "golden/example-pack"
    names = ("predictions.jsonl", "predictions-worse.jsonl")
    assert [bench.run("pack", "check", pack, "-p", pack / name).code for name in names] == [0, 1]
