"""`run-v1/` was written by `eval` with the scripted test model, in two starts.

In the first, both targets of `note` failed for good; the second asked them afresh, and had one
judge's reply refused. If a test here fails, mend the product and not the folder.
"""

import shutil

import pytest

from compat.version_1 import EVAL, RUN, write_project

# Each item has one faithful output, and one with a true claim and an invented one.
FIGURES = {
    "precision": 0.75,
    "recall": 0.825,  # note: weights of 0.8 and 0.5; task: 1 and 1
    "required_rate": 1,
    "forbidden_rate": 0,
    "criteria_rate": 1,
    "check_rate": 1,
    "task_success_rate": 0.5,
    "false_completion_rate": 0.5,
}


@pytest.fixture
def run(bench):
    return shutil.copytree(RUN, bench.dir / "run")


def assert_as_recorded(ran, run):
    assert (ran.code, {name: ran.value(name) for name in FIGURES}) == (1, FIGURES)
    assert [gate["name"] for gate in ran.json["gates"] if not gate["passed"]] == ["precision"]
    assert ran.gate("canary_recall")["value"] == 1
    assert ran.json["usage"]["calls"] == 27  # 20 answers, 6 failed attempts and the refused reply
    assert (run / "calls.jsonl").read_bytes() == (RUN / "calls.jsonl").read_bytes()


def test_check_scores_it_from_its_settings_and_ledger_alone(bench, run):
    shutil.rmtree(run / "outputs")
    assert_as_recorded(bench.run("check", "run", "--json"), run)
    assert bench.read("run/outputs/task/1.md") == "The sum is 42."


def test_check_finds_its_set_and_skill_unchanged(bench, run):
    write_project(bench)
    ran = bench.run("check", "run", "--json")
    assert_as_recorded(ran, run)
    assert "not found" not in ran.err and "canary has changed" not in ran.err


def test_compare_pairs_its_items(bench, run):
    shutil.copytree(RUN, bench.dir / "same")
    ran = bench.run("compare", "run", "same", "--json")
    assert (ran.code, ran.value("precision_delta"), ran.value("recall_delta")) == (0, 0, 0)
    assert ran.statuses == {"note": "pass", "task": "pass"}


def test_eval_asks_again_only_the_judges_whose_requests_have_changed(bench, run):
    write_project(bench)
    ran = bench.run(*EVAL)
    assert {name: ran.value(name) for name in FIGURES} == FIGURES
    assert {job.get("judge", job["role"]) for job in bench.jobs()} == {
        *("extractor", "precision", "criteria", "recall")
    }
    # The recall judge's prompt is as it was, so its lines of the canary stand.
    assert not any("CANARY" in job["prompt"] for job in bench.jobs("recall"))


def test_a_baseline_under_the_old_prompts_is_judged_again_for_a_comparison(bench, run):
    write_project(bench)
    ran = bench.run(*EVAL, "--run-dir", "new", "--against", "run")
    assert ran.value("precision_delta") == 1 - FIGURES["precision"]  # nothing is invented now
    assert (ran.value("criteria_rate_delta"), ran.value("contradiction_rate_delta")) == (0, 0)
    assert (run / "calls.jsonl").read_bytes() == (RUN / "calls.jsonl").read_bytes()
