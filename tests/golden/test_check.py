"""`check`, and the demo's recording."""

import json
import shutil

import pytest

from support.bench import ROOT, SCRIPTS, SKILL, copy_plugin, item


@pytest.fixture
def recorded(bench):
    bench.golden(item("A.", "A.", "B."), recall=0.5)
    ran = bench.eval("--canary", bench.canary())
    bench.forget_jobs()
    return ran


def test_check_gives_the_same_results_offline_wherever_the_project_is(bench, recorded):
    (bench.dir / "run/results.json").unlink()
    assert str(bench.dir) not in bench.read("run/run.json")
    bench.dir = bench.dir.rename(bench.dir.with_name("moved"))
    ran = bench.run("--run-dir", "run", "--json", script=SCRIPTS / "aggregate.py")
    assert (ran.code, ran.out, bench.jobs()) == (0, recorded.out, [])
    assert bench.read("run/results.json") == recorded.out


def test_thresholds_may_change(bench, recorded):
    bench.golden(recall=0.6)
    assert bench.run("check", "run").code == 1
    assert bench.run("check", "run", "--min-recall", "0.5").code == 0


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("skill/SKILL.md", SKILL + "!", "the skill has changed (SKILL.md changed)"),
        ("items/b.json", {"id": "b", **item("B.", "B.")}, "the golden set has changed (b added)"),
    ],
)
def test_a_stale_recording_names_the_change_and_the_mend(bench, recorded, name, content, named):
    bench.write(f"golden/{name}", content)
    ran = bench.run("check", "run")
    assert ran.code == 2 and named in ran.err
    again = [bench.command if word == "CMD" else word for word in ran.printed("again with: ")]
    assert bench.run(*again).code == bench.run("check", "run").code == 0


def test_a_run_is_scored_alone_with_a_warning(bench, recorded):
    (bench.dir / "golden").rename(bench.dir / "elsewhere")
    ran = bench.run("check", "run", "--json")
    assert (ran.code, ran.value("recall")) == (0, 0.5) and "golden set was not found" in ran.err
    assert bench.run("check", "run", "--golden-set", "elsewhere", "--json").json == recorded.json


def test_newer_prompts_only_warn_and_none_are_needed(bench, recorded):
    plugin = copy_plugin(bench.tmp / "plugin")
    script = plugin / "skills/aissert/scripts/run.py"
    with (plugin / "agents/judge-recall.md").open("a") as file:
        file.write("One more rule.\n")
    ran = bench.run("check", "run", script=script)
    assert ran.code == 0 and "prompts have changed" in ran.out
    shutil.rmtree(plugin / "agents")
    assert bench.run("check", "run", "--json", script=script).json == recorded.json


def test_an_unfinished_recording_is_no_result(bench, recorded):
    bench.write_lines("run/calls.jsonl", bench.calls()[:-1])
    ran = bench.run("check", "run", "--json")
    assert (ran.code, ran.value("recall")) == (2, None) and "unfinished" in ran.err


def test_demo_replays_real_replies_and_writes_nothing_in_the_plugin(bench):
    plugin = copy_plugin(bench.tmp / "plugin")
    before = sorted(plugin.rglob("*"))
    del bench.env["PYTHONPYCACHEPREFIX"]
    ran = bench.run("demo", script=plugin / "skills/aissert/scripts/run.py")
    assert ran.code == 0 and ran.out.startswith("PASS") and "This is a replay" in ran.out
    assert "canary_extractor" in ran.out
    assert sorted(plugin.rglob("*")) == before
    assert [path.name for path in bench.dir.iterdir()] == [".git"]


def test_the_demos_figures_follow_from_its_verdicts(bench):
    ran = bench.run("demo", "--json")
    outputs = [output for case in ran.json["cases"] for output in case["iterations"]]
    shares = [
        [claim["verdict"] for claim in output["claims"]].count("supported") / len(output["claims"])
        for output in outputs
    ]
    assert len(outputs) == 18 and ran.value("precision") == pytest.approx(sum(shares) / 18)
    checked = bench.run("check", ROOT / "golden/example/recordings/baseline", "--json")
    assert checked.json["metrics"] == ran.json["metrics"]
    assert not any("changed" in warning for warning in checked.json["warnings"])


@pytest.mark.parametrize("name", ["../../a", "..", "/a"])
def test_an_id_in_a_recording_cannot_lead_out_of_its_folder(bench, name):
    bench.golden(item("Red.", "Red."))
    bench.eval()
    bench.write("run/run.json", bench.read("run/run.json").replace('"id": "a"', f'"id": "{name}"'))
    ran = bench.run("check", "run")
    assert ran.code == 2 and f'items[0].id: is "{name}", which no file' in ran.err


def test_the_command_that_records_again_keeps_the_gates_and_the_prices(bench):
    bench.golden(item("A.", "A."), recall=None)
    prices = ("--input-price", "0.00002", "--output-price", "2")
    first = bench.eval("--min-recall", "0.01", "--gate-on", "lower-bound", *prices)
    bench.write("golden/skill/SKILL.md", SKILL + "!")
    printed = bench.run("check", "run").printed("again with: ")
    again = bench.run(*(bench.command if word == "CMD" else word for word in printed), "--json")
    assert (again.code, again.json["gates"]) == (1, first.json["gates"])
    assert json.loads(bench.read("run/run.json"))["prices"] == {"input": 0.00002, "output": 2}


def test_neither_a_canary_run_nor_the_demo_overwrites_a_recording(bench, recorded):
    for words in (["canary", "run", bench.canary(), *bench.backend], ["demo"]):
        ran = bench.run(*words, "--run-dir", "run")
        assert ran.code == 2 and "run: holds a run of `eval`" in ran.err
    assert bench.read("run/results.json") == bench.run("check", "run", "--json").out == recorded.out


def test_a_threshold_that_would_have_no_effect_is_refused(bench):
    bench.run("canary", "run", bench.canary(), *bench.backend, "--run-dir", "run")
    assert bench.run("check", "run").code == 0
    for words in (("check", "run"), ("demo", "--regression")):
        ran = bench.run(*words, "--min-recall", "0.5")
        assert ran.code == 2 and "Drop" in ran.err


def test_baseline_takes_no_change_of_model_for_noise(bench):
    bench.golden(item("Red.", "Red."))
    for run, model in (("a", "small"), ("b", "small"), ("c", "large")):
        bench.eval("--run-dir", run, "--model", model, "--judge-model", "judge")
    assert [bench.run("baseline", "a", other).code for other in "bc"] == [0, 2]
