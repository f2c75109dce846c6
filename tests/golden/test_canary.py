import json
import time

import pytest

from support.bench import ROOT, SCRIPTS, item

SHIPPED = [
    json.loads(line)
    for path in sorted((ROOT / "canary").glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").splitlines()
]


def canary_jobs(bench, role=None):
    return [job for job in bench.jobs(role) if "CANARY" in job["prompt"]]


def test_the_shipped_canary_is_small_and_broad():
    assert len(SHIPPED) <= 24
    assert sum(len(line.get("facts", [])) for line in SHIPPED) >= 80
    assert {line["labelled_by"] for line in SHIPPED} == {"model"}
    for judge in ("precision", "recall"):
        facts = [fact for line in SHIPPED if line["judge"] == judge for fact in line["facts"]]
        assert {(f["expected"], f["borderline"]) for f in facts} == {
            (expected, borderline) for expected in (True, False) for borderline in (True, False)
        }
        kinds = {"number", "negation", "swap", "paraphrase", "added detail", "planted instruction"}
        assert kinds <= {fact["kind"] for fact in facts}


@pytest.mark.parametrize("judge", ["precision", "recall"])
@pytest.mark.parametrize("always", [True, False])
def test_a_judge_of_one_mind_stops_at_the_shipped_canary(bench, judge, always):
    bench.golden(item("THE-OUTPUT", "THE-OUTPUT"))
    bench.rules({"role": judge, "always": always})
    ran = bench.eval("--canary", ROOT / "canary")
    facts = [fact for line in SHIPPED if line["judge"] == judge for fact in line["facts"]]
    labels = [fact["expected"] for fact in facts if "contradicted" not in fact]
    assert (ran.code, ran.value("recall"), ran.statuses) == (2, None, {"a": "skipped"})
    assert ran.gate(f"canary_{judge}")["value"] == labels.count(always) / len(labels)
    assert [job["role"] for job in bench.jobs() if "THE-OUTPUT" in job["prompt"]] == ["target"]


def test_no_output_is_judged_before_the_last_canary_job_ends(bench):
    bench.golden(item("A.", "A."))
    bench.rules({"role": "recall", "when": "CANARY", "sleep": 0.5})
    ran = bench.eval("--canary", bench.canary())
    assert [call["iteration"] for call in bench.calls()][3:] == [0, 1, 1, 1]
    assert ran.code == 0 and "canary" not in ran.err.lower()
    thresholds = {gate["name"]: gate["threshold"] for gate in ran.json["gates"][2:]}
    assert thresholds == {
        "canary_precision": 0.9,
        "canary_recall": 0.9,
        "canary_clear": 0.97,
        "canary_extractor": 0.9,
    }


@pytest.mark.parametrize(("slips", "code"), [(1, 0), (2, 2)])
def test_a_line_that_disagrees_is_asked_twice_more_and_the_majority_counts(bench, slips, code):
    bench.golden(item("A.", "A."))
    bench.rules({"role": "recall", "when": "CANARY", "always": True, "times": slips})
    assert bench.eval("--canary", bench.canary()).code == code
    assert (len(canary_jobs(bench, "recall")), len(canary_jobs(bench, "precision"))) == (3, 1)


def test_an_extractor_that_repeats_itself_fails_and_the_next_run_checks_again(bench):
    bench.golden(item("A.", "A."))
    twice = json.dumps({"facts": [{"text": "Up.", "quotes": ["Up."]}] * 2})
    bench.rules({"role": "extractor", "reply": twice})
    ran = bench.eval("--canary", bench.canary())
    assert (ran.code, ran.gate("canary_extractor")["value"]) == (2, 0)
    bench.rules()
    assert bench.eval("--canary", "canary").code == 0
    assert len(bench.jobs("target")) == 1


def test_borderline_facts_count_for_their_judge_only_and_a_manifest_sets_the_bar(bench):
    facts = [{"text": "Up.", "expected": True}, {"text": "X", "expected": True, "borderline": True}]
    bench.write_lines("c/x.jsonl", [{"id": "x", "judge": "recall", "text": "Up.", "facts": facts}])
    bench.golden(item("A.", "A."))
    ran = bench.eval("--canary", "c")
    assert [(gate["name"], gate["value"]) for gate in ran.json["gates"][2:]] == [
        ("canary_recall", 0.5),
        ("canary_clear", 1),
    ]
    assert ran.code == 2 and "no precision line" in ran.err
    bench.write("c/manifest.json", {"defaults": {"canary_recall": 0.5}})
    assert bench.eval("--canary", "c").code == 0


def test_the_canary_runs_again_when_a_run_is_extended_a_day_later(bench):
    bench.golden(item("A.", "A."))
    bench.eval("--canary", bench.canary())
    bench.eval("--canary", "canary", "--iterations", "2")
    assert len(canary_jobs(bench)) == 3
    old = [{**call, "at": time.time() - 25 * 3600} for call in bench.calls()]
    bench.write_lines("run/calls.jsonl", old)
    bench.eval("--canary", "canary", "--iterations", "2")
    assert len(canary_jobs(bench)) == 3
    assert bench.eval("--canary", "canary", "--iterations", "3").code == 0
    assert (len(canary_jobs(bench)), len(bench.jobs("target"))) == (6, 3)


def test_canary_run_exits_1_on_drift(bench):
    words = [bench.canary(), *bench.backend, "--json"]
    assert bench.run(*words, script=SCRIPTS / "check_canary.py").code == 0
    bench.rules({"role": "recall", "always": True})
    ran = bench.run("canary", "run", *words)
    assert (ran.code, ran.json["kind"]) == (1, "canary")
    figures = [
        ran.value(f"recall_{n}") for n in ("sensitivity", "specificity", "balanced_accuracy")
    ]
    assert figures == [1, 0, 0.5]


def test_every_bad_line_is_named_before_any_call(bench):
    good = {"id": "x", "judge": "recall", "text": "t", "facts": [{"text": "f", "expected": True}]}
    bad = [{**good, "reviewed": False}, good, {**good, "id": "y", "facts": [{"text": "f"}]}]
    path = bench.write_lines("c.jsonl", bad)
    path.write_text(path.read_text() + "{oops\n")
    ran = bench.run("canary", "run", "c.jsonl", *bench.backend)
    assert (ran.code, bench.jobs()) == (2, [])
    for problem in ("1: reviewed", "2: id", "3: facts[0].expected", "4: is not valid JSON"):
        assert f"c.jsonl: line {problem}" in ran.err
