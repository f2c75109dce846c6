"""Loading schema 7, and what its keys change in a whole run."""

import json

import pytest

from aissert.formats.fields import Diagnostics
from aissert.suites.golden.load import load_golden
from support.bench import PRECISION, RECALL, SKILL, item

FACTS, CRITERIA = item("Red.", "Red."), item("Red.", criteria=["Red."])


def write(bench, case, version=7, gates=None, **manifest):
    bench.golden(case, **manifest)
    data = json.loads(bench.read("golden/manifest.json"))
    bench.write(
        "golden/manifest.json", {**data, "schema_version": version, "defaults": gates or {}}
    )


def load(bench, *args, **kwargs):
    write(bench, *args, **kwargs)
    diagnostics = Diagnostics()
    return load_golden(bench.dir / "golden", diagnostics), diagnostics


@pytest.mark.parametrize(
    ("case", "manifest", "message"),
    [
        (
            {**CRITERIA, "forbiden": ["x"]},
            {},
            'forbiden: is not a known key. Did you mean "forbidden"',
        ),
        (
            item("Red.", {"text": "Red.", "requried": True}),
            {"gates": {RECALL: 1}},
            "requried: is not",
        ),
        (CRITERIA, {"gates": {"max_target_token": 9}}, "defaults.max_target_token: is not a known"),
        (CRITERIA, {"groundng": ["skill"]}, "groundng: is not a known key"),
        (CRITERIA, {"grounding": ["skills"]}, '"skills" is not a source. List any of input,'),
        (CRITERIA, {"grounding": []}, "grounding: is empty"),
        (FACTS, {}, "defaults: gates nothing"),
        (CRITERIA, {"gates": {"min_criteria_rate": "0.9"}}, "from 0 to 1, without quotes."),
        (item("Red."), {"grounding": ["skill"]}, "defaults: gates nothing"),
        (item("Red."), {"gates": {"min_clean_rate": 1}}, "has nothing to score"),
        (FACTS, {"gates": {"min_recall": 1, RECALL: 0.5}}, "min_recall: differs from"),
        ({**CRITERIA, "output": "all", "output_files": ["a"]}, {}, "output: has no effect"),
        (CRITERIA, {"version": 6, "grounding": ["skill"]}, 'needs "schema_version": 7'),
    ],
)
def test_a_bad_set_is_refused_by_name(bench, case, manifest, message):
    (error,) = load(bench, case, **manifest)[1].errors
    assert message in error


def test_an_older_schema_ignores_the_new_keys_and_says_what_they_need(bench):
    gates = {PRECISION: 1, RECALL: 1, "min_clean_rate": 1}
    golden, found = load(bench, {**FACTS, "output_files": ["a"]}, 6, gates, output="all")
    assert not found.errors and ['"schema_version": 7' in w for w in found.warnings] == [True] * 3
    assert golden.thresholds == {"precision": 1, "recall": 1}
    assert (golden.items[0].output, golden.items[0].output_files) == ("final", ())


@pytest.mark.parametrize("grounding", ["input+reference", ["reference", "input"], None])
def test_moving_a_set_to_schema_7_leaves_its_recordings_fresh(bench, grounding):
    old, _ = load(bench, FACTS, 6, {PRECISION: 1, RECALL: 1})
    new, found = load(bench, {**FACTS, "split": "test"}, 7, {"min_recall": 1}, grounding=grounding)
    assert new.hash == old.hash and new.thresholds == {"recall": 1} and not found.errors


def test_an_older_sets_unknown_key_is_in_every_report(bench):
    bench.golden({**FACTS, "forbiden": ["x"]})
    assert bench.eval().code == 0
    assert all(
        "forbiden" in bench.read(f"run/{f}") for f in ("results.json", "report.md", "report.html")
    )
    assert "forbiden" in bench.run("check", "run").out


def test_claims_rest_on_the_skill_that_made_them_whatever_it_says_now(bench):
    write(bench, item("The port is 7400."), gates={"min_clean_rate": 1}, grounding=["skill"])
    bench.write("golden/skill/scripts/port.py", "# The port is 7400.\n")
    bench.write("golden/skill/evals/evals.json", '"ANSWER-KEY"')
    ran = bench.eval("--lift")
    assert (ran.code, ran.value("clean_rate"), ran.value("clean_rate_delta")) == (0, 1, 0)
    assert "ANSWER-KEY" not in json.dumps(bench.jobs("precision"))
    bench.write("golden/skill/scripts/port.py", "# The port is 7401.\n")
    assert bench.eval("--regrade", "run", "--run-dir", "again").value("clean_rate") == 1
    bench.write("outputs/a.md", "The port is 7401.")
    assert bench.eval("--outputs", "outputs", "--run-dir", "given").value("clean_rate") == 1
    bench.write("golden/skill/SKILL.md", SKILL + "More.")
    assert "the skill has changed" in bench.run("check", "given").err


def test_a_run_asks_only_the_canary_lines_of_the_judges_that_it_uses(bench):
    def asked(*args, **kwargs):
        write(bench, *args, **kwargs)
        ran = bench.eval("--canary", "canary", "--run-dir", f"run{len(bench.jobs())}")
        assert not any("canary" in w.lower() for w in ran.json["warnings"])
        return ran.code, {gate["name"] for gate in ran.json["gates"] if "canary" in gate["name"]}

    facts = [{"text": "Up.", "expected": True}, {"text": "Down.", "expected": False}]
    bench.canary()
    criteria = {"id": "c", "judge": "criteria", "input": "Down.", "text": "Up.", "facts": facts}
    contradicted = [{"text": "Down.", "expected": False, "contradicted": True}]
    precision = {"id": "p", "judge": "precision", "text": "Up.", "facts": contradicted}
    bench.write_lines("canary/more.jsonl", [criteria, precision])
    assert asked(CRITERIA) == (0, {"canary_criteria", "canary_clear"})
    assert bench.jobs("recall")[0]["payload"]["request"] == "Down."
    assert asked(item("Red.", checks=[{"type": "contains", "value": "Red"}])) == (0, set())
    usual = {"canary_extractor", "canary_precision", "canary_recall", "canary_clear"}
    assert asked(FACTS, gates={"min_recall": 1}) == (0, usual)
    # A judge that never says "contradicted" would pass that gate whatever the skill said.
    gates = {"max_contradiction_rate": 0}
    assert asked(FACTS, gates=gates) == (2, {*usual, "canary_contradictions"})


def test_a_dry_run_of_an_agents_set_needs_no_host(bench):
    bench.golden(item("Go.", oracles=[{"type": "tool_called", "tool": "run"}]))
    ran = bench.eval("--dry-run", backend=[])
    assert (ran.code, ran.json["usage"]["calls"]) == (0, 1)
