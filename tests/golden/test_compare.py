import json

import pytest

from support.bench import PRECISION, RECALL, SKILL, item, lines

FACTS = ("Red.", "Blue.")
BOTH = lines(*FACTS)


@pytest.fixture
def record(bench):
    """Judges outputs, given as a list for each item, into a run folder."""
    bench.golden(item(BOTH, *FACTS), item(BOTH, *FACTS), precision=0, recall=0)

    def run(name, *more, **outputs):
        for case, texts in outputs.items():
            for number, text in enumerate(texts, 1):
                bench.write(f"{name}-outputs/{case}/{number}.md", text)
        fixed = [*bench.backend, "--canary", "off", "--json", "--run-dir", name]
        return bench.run("eval", "golden", *fixed, "--outputs", f"{name}-outputs", *more)

    return run


def test_a_steady_loss_fails_with_its_exact_chance(bench, record):
    record("old", a=[BOTH] * 3, b=[BOTH] * 3)
    record("new", a=["Red."] * 3, b=["Red."] * 3)
    assert bench.jobs("target") == []
    ran = bench.run("compare", "old", "new", "--json", "--run-dir", "both")
    recall = ran.json["metrics"]["recall_delta"]
    assert (ran.code, recall["value"], ran.value("precision_delta")) == (1, -0.5, 0)
    # Each item's six outputs can be dealt in 20 ways; two items' signs flipped in 4.
    assert (recall["p_loss"], recall["p_value"]) == (1 / 400, 2 / 400)
    assert recall["sign_flip_p_value"] == 2 / 4
    lost = ran.json["comparison"]["facts_lost"]
    assert [(row["item"], row["text"]) for row in lost] == [("a", "Blue."), ("b", "Blue.")]
    assert "recall -0.50; now precision 1.00" in bench.read("both/report.html")
    back = bench.run("compare", "new", "old", "--json")
    assert (back.code, len(back.json["comparison"]["facts_gained"])) == (0, 2)
    assert bench.run("compare", "old", "new", "--report-only").code == 0
    assert bench.run("compare", "old", "nowhere", "--report-only").code == 2


def test_one_slip_is_noise_and_a_new_claim_is_listed(bench, record):
    record("old", a=[BOTH] * 3, b=[BOTH] * 3)
    ran = record("new", "--against", "old", a=[BOTH, BOTH, "Red.\nGreen."], b=[BOTH] * 3)
    assert (ran.code, ran.value("recall_delta")) == (0, -1 / 12)
    assert ran.json["metrics"]["recall_delta"]["p_loss"] == 0.5
    assert [row["text"] for row in ran.json["comparison"]["new_unsupported_claims"]] == ["Green."]
    assert bench.run("check", "new", "--json").json == ran.json


def test_against_fails_a_run_that_meets_its_thresholds(record):
    record("old", a=[BOTH] * 3, b=[BOTH] * 3)
    ran = record("new", "--against", "old", a=["Red."] * 3, b=["Red."] * 3)
    assert ran.code == 1 and ran.gate("recall")["passed"]


def test_too_few_data_are_named(bench, record):
    record("old", a=[BOTH], b=[BOTH])
    record("new", a=["Red."], b=["Red."])
    ran = bench.run("compare", "old", "new")
    assert ran.code == 0 and "too few to detect" in ran.out


def test_items_pair_by_their_own_hashes(bench, record):
    bench.write("golden/items/gone.json", {"id": "gone", **item(BOTH, *FACTS)})
    record("old", a=[BOTH], b=[BOTH], gone=[BOTH])
    (bench.dir / "golden/items/gone.json").unlink()
    bench.golden(item(BOTH, *FACTS), item(BOTH, "Red."), item(BOTH, "Blue."))
    record("new", a=[BOTH], b=[BOTH], c=[BOTH])
    found = bench.run("compare", "old", "new", "--json").json["comparison"]
    expected = {"paired": 1, "changed": ["b"], "added": ["c"], "removed": ["gone"]}
    assert {key: found[key] for key in expected} == expected


def test_compare_refuses_different_judges(bench, record):
    record("old", "--judge-model", "small", a=[BOTH], b=[BOTH])
    record("new", "--judge-model", "large", a=[BOTH], b=[BOTH])
    ran = bench.run("compare", "old", "new")
    assert ran.code == 2 and "different judges" in ran.err and "small and large" in ran.err
    assert "--regrade" in ran.err


def test_a_missing_output_is_named(bench, record):
    ran = record("old", a=[BOTH] * 2, b=[BOTH])
    assert (ran.code, bench.jobs()) == (2, []) and "1 of 2 outputs for b" in ran.err


def test_lift_runs_each_item_without_the_skill(bench):
    bench.golden(item(BOTH, *FACTS))
    bench.eval()
    bench.rules({"role": "target", "reply": "Red."})
    ran = bench.eval("--lift")
    assert (ran.code, ran.value("recall"), ran.value("recall_delta")) == (0, 1, 0.5)
    assert ["SKILL-BODY" in job["system"] for job in bench.jobs("target")] == [True, False]
    assert bench.read("run/outputs/a/without-1.md") == "Red."


def test_the_demos_regression_is_caught(bench):
    ran = bench.run("demo", "--regression", "--json")
    assert (ran.code, ran.json["kind"]) == (1, "compare") and "replay" in ran.err
    assert [gate["name"] for gate in ran.json["gates"] if not gate["passed"]] == [
        "precision_p_loss"
    ]


def test_baseline_proposes_thresholds_that_leave_the_recording_fresh(bench, record):
    record("old", a=[BOTH, "Red.", BOTH], b=[BOTH] * 3)
    ran = bench.run("baseline", "old", "--write", "--json")
    # Variance 1/12, and one assumed slip, (1/2)^2 / 3; over 3 + 3 iterations and 2 items, the
    # spread is 1/6. Two gates share the risk, and t(0.975, 4) is 2.776: 11/12 - 0.463 = 0.454.
    assert ran.json["defaults"][RECALL] == 0.45 and "canary was off in old" in ran.err
    manifest = json.loads(bench.read("golden/manifest.json"))
    assert manifest["defaults"] == ran.json["defaults"] and manifest["owner"] == "qa"
    checked = bench.run("check", "old", "--json")
    assert (checked.code, checked.gate("recall")["threshold"]) == (0, 0.45)
    braver = bench.run("baseline", "old", "--false-failure-rate", "0.3", "--json").json["defaults"]
    assert braver[PRECISION] > manifest["defaults"][PRECISION]


def test_baseline_takes_no_change_for_noise(bench):
    bench.golden(item(BOTH, *FACTS))
    bench.eval()
    assert "One iteration" in bench.run("baseline", "run").err
    bench.write("golden/skill/SKILL.md", SKILL + "More.")
    bench.eval("--run-dir", "later")
    ran = bench.run("baseline", "run", "later")
    assert ran.code == 2 and "taken for noise" in ran.err


def test_running_again_asks_the_facts_that_left_a_comparison_in_doubt(bench, record):
    record("old", "--item", "a", a=[BOTH] * 3)
    entry = {"reason": "", "quotes": ["Green."], "verdict": "covered"}
    invented = json.dumps({"verdicts": [{"id": id_, **entry} for id_ in ("gf1", "gf2")]})
    bench.rules({"role": "recall", "reply": invented})
    words = ("new", "--item", "a", "--against", "old")
    ran = record(*words, a=[BOTH] * 3)
    assert ran.code == 2 and "unverified facts in this run," in ran.err
    assert "unverified facts in new," in bench.run("compare", "old", "new").err
    bench.rules()
    bench.forget_jobs()
    assert record(*words).code == 0
    assert [job["role"] for job in bench.jobs()] == ["recall"] * 3


def test_a_run_with_no_item_to_compare_costs_no_call_unless_it_is_a_shard(bench, record):
    record("old", "--item", "a", a=[BOTH])
    bench.forget_jobs()
    ran = record("new", "--item", "b", "--against", "old", a=[BOTH], b=[BOTH])
    assert (ran.code, bench.jobs()) == (2, []) and "no unchanged item" in ran.err
    assert record("new", "--shard", "2/2", "--against", "old").code == 0


def test_check_asks_for_the_earlier_run_if_it_has_moved(bench, record):
    record("old", a=[BOTH], b=[BOTH])
    record("new", "--against", "old", a=[BOTH], b=[BOTH])
    (bench.dir / "old").rename(bench.dir / "moved")
    ran = bench.run("check", "new")
    assert ran.code == 2 and "old: is not a run folder" in ran.err and "Give --against" in ran.err
    assert "--against" in ran.printed("Continue with: ")
    assert bench.run("check", "new", "--against", "moved").code == 0


def test_supplied_outputs_cost_no_call_and_smoke_takes_two(bench, record):
    assert (
        record("old", "--dry-run", a=[BOTH] * 3, b=[BOTH] * 3).json["usage"]["calls"] == 2 * 3 * 3
    )
    ran = bench.run("smoke", "golden", "--outputs", "old-outputs", "--canary", "off", "--dry-run")
    assert f"an estimate of {2 * 2 * 3} calls" in ran.out


def test_given_outputs_with_checks_alone_need_no_model_and_are_never_too_close(bench):
    bench.golden(
        {"input": {"snapshot": "Say it."}, "checks": [{"type": "contains", "value": "red"}]}
    )
    bench.write("golden/manifest.json", {"schema_version": 7, "target_skill": "echo"})
    for number, text in enumerate(("red", "red", "blue"), 1):
        bench.write(f"given/a/{number}.md", text)
    ran = bench.run("eval", "golden", "--outputs", "given", "--json")
    assert ran.code == 1, ran.err
    assert ran.value("check_rate") == pytest.approx(2 / 3)
    assert "too_close" not in ran.json["warning_codes"]
