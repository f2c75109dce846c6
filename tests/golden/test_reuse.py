"""`--reuse`, `--regrade`, and `--against` a run that had other judges."""

import json
import shutil
from collections import Counter
from dataclasses import replace

import pytest

import aissert
from aissert.suites.golden.load import find_target
from support.bench import SKILL, item, lines
from support.hosts import pipeline

RED, GREEN = item(lines("Red.", "Blue."), "Red.", "Blue."), item("Green.", "Green.")
JUDGES = ("extractor", "precision", "recall")


def asked(bench):
    """Counts the calls since the last count: the canary's as one kind, and the others by role."""
    jobs = bench.jobs()
    bench.forget_jobs()
    return Counter("canary" if "CANARY" in job["prompt"] else job["role"] for job in jobs)


def judged(outputs, **more):
    return {**dict.fromkeys(JUDGES, outputs), **more}


@pytest.fixture
def again(bench):
    """Records old/, of two items x two iterations, and returns a way to run once more into new/."""
    bench.golden(RED, GREEN)
    usual = ("--canary", bench.canary(), "--iterations", "2")
    assert bench.eval(*usual, "--run-dir", "old").code == 0
    assert asked(bench) == judged(4, target=4, canary=3)
    return lambda *more: bench.eval(*usual, "--run-dir", "new", *more)


def test_an_unchanged_set_costs_only_the_canary_and_then_stands_alone(bench, again):
    assert again("--reuse", "old", "--dry-run").json["usage"]["calls"] == 3
    ran = again("--reuse", "old")
    assert (ran.code, asked(bench)) == (0, {"canary": 3})
    assert (ran.json["usage"]["calls"], ran.json["usage"]["reused_calls"]) == (19, 16)
    shutil.rmtree(bench.dir / "old")
    for name in ("run.json", "calls.jsonl"):
        bench.write(f"committed/{name}", bench.read(f"new/{name}"))
    assert bench.run("check", "committed", "--json").json["cases"] == ran.json["cases"]
    assert again("--reuse", "committed", "--run-dir", "third").code == 0
    assert asked(bench) == {"canary": 3}


def test_one_changed_fact_costs_only_the_judges_that_see_it(bench, again):
    bench.golden(RED, item("Green.", "Yellow."))
    ran = again("--reuse", "old")
    assert asked(bench) == {"canary": 3, "precision": 2, "recall": 2}
    assert (ran.value("recall"), ran.statuses) == (0.5, {"a": "pass", "b": "fail"})


@pytest.mark.parametrize(
    "change, words, calls",
    [
        ({"golden/skill/SKILL.md": SKILL + "More."}, (), {"target": 4}),
        ({"golden/items/b.json": {"id": "b", **GREEN, "env": {"A": "1"}}}, (), {"target": 2}),
        ({"golden/items/c.json": {"id": "c", **GREEN}}, (), judged(2, target=2)),
        ({}, ("--iterations", "3"), judged(2, target=2)),
        ({}, ("--judge-model", "other"), judged(4)),
        ({}, ("--model", "other"), judged(4, target=4)),
        ({}, ("--lift",), judged(4, target=4)),
    ],
)
def test_what_has_changed_is_asked_again(bench, again, change, words, calls):
    for name, content in change.items():
        bench.write(name, content)
    assert again("--reuse", "old", *words).code == 0
    assert asked(bench) == {"canary": 3, **calls}


def test_a_run_may_reuse_itself_and_still_checks_its_judges(bench, again):
    assert again("--reuse", "old", "--run-dir", "old").code == 0
    assert asked(bench) == {"canary": 3}


def test_a_failure_or_an_unfinished_call_is_not_reused(bench):
    bench.golden(RED, GREEN)
    bench.rules({"role": "recall", "when": "Green", "reply": "nonsense"})
    assert bench.eval("--run-dir", "old").code == 2
    bench.rules()
    asked(bench)
    assert (bench.eval("--reuse", "old").code, asked(bench)) == (0, {"recall": 1})


def test_nothing_is_reused_once_the_canary_shows_another_model_behind_the_name(bench, serve):
    bench.golden(RED, precision=0, recall=0)
    now, usual = {"model": "may"}, pipeline()
    server = serve(lambda request: replace(usual(request), model=now["model"]))
    backend = ["--backend", "openai", "--base-url", f"{server.url}/v1", "--model", "latest"]
    words = ("--canary", bench.canary())
    assert bench.eval(*words, "--run-dir", "old", backend=backend).code == 0
    now["model"] = "june"
    ran = bench.eval(*words, "--reuse", "old", backend=backend)
    assert (ran.code, ran.json["usage"]["reused_calls"]) == (0, 0)
    assert ran.json["models"] == {"target": ["june"], "judge": ["june"]}
    ran = bench.eval(*words, "--against", "old", "--run-dir", "third", backend=backend)
    assert ran.code == 0 and "graded its evidence again" in ran.err


def test_shared_trials_are_unchanged_and_out_of_the_test(bench, again):
    bench.golden(RED, GREEN, GREEN)
    assert again("--reuse", "old").code == 0
    ran = bench.run("compare", "old", "new", "--json")
    shared = [(trial["item"], trial["iteration"]) for trial in ran.json["comparison"]["unchanged"]]
    assert shared == [("a", 1), ("a", 2), ("b", 1), ("b", 2)]
    assert [case.get("change") for case in ran.json["cases"]] == ["unchanged", "unchanged", "added"]
    assert (ran.code, ran.json["metrics"]["recall_delta"]["p_loss"]) == (0, 1)
    assert "shared_trials" in ran.json["warning_codes"]


def test_shared_trials_do_not_dilute_a_loss(bench, again):
    """Each run has four trials of its own beside two shared ones: 1 in C(8, 4) = 70."""
    for name, rules in (("good", []), ("bad", [{"role": "target", "reply": "Red."}])):
        bench.rules(*rules)
        again("--reuse", "old", "--run-dir", name, "--item", "a", "--iterations", "6")
    delta = bench.run("compare", "good", "bad", "--json").json["metrics"]["recall_delta"]
    assert (delta["value"], delta["p_loss"]) == (-0.5, pytest.approx(1 / 70))


def test_baseline_counts_a_shared_trial_once(bench, again):
    again("--reuse", "old", "--iterations", "3")
    ran = bench.run("baseline", "old", "new")
    assert ran.code == 0 and "from 3 iterations an item" in ran.out


def test_regrade_judges_afresh_and_needs_no_skill(bench, again):
    hashes = json.loads(bench.read("old/results.json"))["hashes"]
    shutil.rmtree(bench.dir / "golden/skill")
    bench.golden(RED, item("Green.", "Yellow."), skill=None)
    ran = bench.run(
        *("eval", "golden", *bench.backend, "--canary", "off", "--json"),
        *("--regrade", "old", "--run-dir", "new"),
    )
    assert asked(bench) == judged(4)
    assert (ran.value("recall"), ran.json["iterations"]) == (0.5, 2)
    assert ran.json["hashes"]["skill"] == hashes["skill"]
    shutil.rmtree(bench.dir / "old")
    assert bench.run("check", "new", "--json").json["cases"] == ran.json["cases"]


def test_a_regraded_run_is_stale_once_the_skill_has_changed(bench, again):
    bench.write("golden/skill/SKILL.md", SKILL + "More.")
    assert again("--regrade", "old").code == 0
    ran = bench.run("check", "new")
    assert ran.code == 2 and "the skill has changed" in ran.err
    assert "--regrade" not in ran.printed("Record again with:")


def test_regrade_replaces_the_trials_that_its_folder_held(bench, again):
    bench.rules({"role": "target", "reply": "Wrong."})
    assert again().value("recall") == 0
    assert again("--regrade", "old").value("recall") == 1


@pytest.mark.parametrize(
    "b, words, cause",
    [
        (item("Other.", "Green."), (), "was given another input"),
        ({**GREEN, "files": [{"path": "a.txt", "content": "A"}]}, (), "other tools or files"),
        ({**GREEN, "output_file": "out.md"}, (), "did not keep the files"),
        (GREEN, ("--iterations", "3"), "too few"),
        (GREEN, ("--lift",), "no finished trial"),
        (GREEN, ("--run-dir", "old"), "would overwrite it"),
        (GREEN, ("--reuse", "old"), "Leave out"),
    ],
)
def test_regrade_refuses_evidence_that_does_not_fit(bench, again, b, words, cause):
    bench.golden(RED, b)
    ran = again("--regrade", "old", *words)
    assert (ran.code, asked(bench)) == (2, {}) and cause in ran.err


def test_regrade_runs_a_new_oracle_on_the_stored_files(bench):
    def with_oracle(text):
        oracle = {"type": "command_succeeds", "command": ["sh", "-c", f"test $(cat n) = {text}"]}
        bench.golden(item("Done.", oracles=[oracle]))

    bench.rules({"role": "target", "write": {"n": "41"}})
    with_oracle("42")
    assert bench.eval("--run-dir", "old").value("task_success_rate") == 0
    asked(bench)
    with_oracle("41")
    assert (bench.eval("--regrade", "old").value("task_success_rate"), asked(bench)) == (1, {})


def test_against_grades_an_earlier_run_again_if_its_judges_were_others(bench):
    """The old judge said no to everything, which would hide the loss."""
    bench.golden(RED, RED, precision=0, recall=0)
    bench.rules({"role": "recall", "always": False})
    assert bench.eval("--iterations", "3", "--run-dir", "old").value("recall") == 0
    bench.rules({"role": "target", "reply": "Red."})
    asked(bench)
    words = ("--iterations", "3", "--judge-model", "better", "--against", "old")
    assert bench.eval(*words, "--dry-run").json["usage"]["calls"] == 6 + 3 * 12
    ran = bench.eval(*words)
    assert asked(bench) == judged(12, target=6)
    assert (ran.code, ran.value("recall"), ran.value("recall_delta")) == (1, 0.5, -0.5)
    assert ran.json["usage"]["target"]["calls"] == 6
    assert bench.run("check", "run", "--json").json["metrics"] == ran.json["metrics"]
    assert (bench.eval(*words).code, asked(bench)) == (1, {})


def test_a_run_that_hashed_its_whole_plugin_stays_fresh_and_is_found_again(bench, monkeypatch):
    bench.golden(item("Red.", "Red."), skill=None, target_path="../town/skills/echo")
    files = {
        ".claude-plugin/plugin.json": {"name": "town"},
        "README.md": "Old.",
        "shared/style.md": "Brief.",
        "skills/echo/SKILL.md": f"{SKILL}See ../../shared/style.md.",
        "skills/echo/evals/evals.json": "{}",
        "skills/echo/queries.json": [{"query": "Hi.", "should_trigger": True}],
    }
    for name, content in files.items():
        bench.write(f"town/{name}", content)

    def as_first(*given):
        skill = find_target(*given)
        return replace(skill.as_first_hashed, files=dict(skill.contents.whole))

    with monkeypatch.context() as patch:
        patch.setattr("aissert.workflows.evaluate.find_target", as_first)
        options = {"backend": "command", "command": bench.command, "iterations": 1, "canary": "off"}
        aissert.evaluate(bench.dir / "golden", run_dir=bench.dir / "run", **options)
    assert "queries.json" in bench.jobs("target")[0]["system"]
    bench.forget_jobs()
    bench.write("town/README.md", "New.")
    shutil.rmtree(bench.dir / "town/skills/echo/evals")
    assert bench.run("check", "run").code == 0
    (bench.dir / "town/shared/style.md").unlink()
    assert "(shared/style.md removed)" in bench.run("check", "run").err
    bench.write("town/shared/style.md", "Brief.")
    assert bench.eval("--reuse", "run", "--run-dir", "new").code == bench.eval().code == 0
    bench.write("town/.claude-plugin/plugin.json", {"name": "town", "version": "2.0.0"})
    assert bench.run("check", "run").code == bench.eval().code == 0
    assert bench.jobs() == []
    assert bench.eval("--iterations", "2").code == 0
    assert ["queries.json" in job["system"] for job in bench.jobs("target")] == [False]


def test_a_new_case_beside_the_skill_is_the_only_one_that_runs(bench):
    def run(*prompts):
        checks = [{"type": "not_contains", "value": "KESTREL"}]
        cases = [{"id": prompt, "prompt": prompt, "assertions": checks} for prompt in prompts]
        bench.write("echo/evals.json", {"evals": cases})
        bench.forget_jobs()
        assert bench.run("eval", "echo", *bench.eval_words()[2:]).code == 0
        return bench.jobs("target")

    bench.write("echo/SKILL.md", SKILL)
    assert len(run("one", "two")) == 2
    (job,) = run("one", "two", "three")
    assert job["prompt"] == "three" and "KESTREL" not in job["system"]
