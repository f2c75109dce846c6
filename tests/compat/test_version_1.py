"""`run-v1/` was written by `eval` with the scripted test model, in two starts.

In the first, both targets of `note` failed for good; the second asked them afresh, and had one
judge's reply refused. If a test here fails, mend the product and not the folder.
"""

import json
import shutil

import pytest

from aissert.core.request import AGENTS
from compat.version_1 import EVAL, RUN, write_project
from support.bench import copy_plugin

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


def test_eval_resumes_it_without_a_call(bench, run, tmp_path):
    """With the prompts of its day, since under newer ones the judges are rightly asked again."""
    write_project(bench)
    plugin, prompts = (
        copy_plugin(tmp_path / "plugin"),
        json.loads(bench.read("run/run.json"))["prompts"],
    )
    for role in ("extractor", "precision", "recall"):
        bench.write(
            plugin / f"agents/{AGENTS[role]}.md", f"---\nname: a\n---\n{prompts[role]['system']}"
        )
    assert_as_recorded(bench.run(*EVAL, script=plugin / "skills/aissert/scripts/run.py"), run)
    assert bench.jobs() == []
