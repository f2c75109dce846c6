import pytest

from support.bench import item, lines
from support.hosts import pipeline


def test_a_threshold_inside_the_interval_is_flagged_and_can_be_strict(bench):
    bench.golden(*[item(lines("A.", "B.", "C."), "A.", "B.", "C.", "D.")] * 3)
    ran = bench.eval()
    recall = ran.json["metrics"]["recall"]
    assert ran.code == 0 and recall["low"] < 0.7 < recall["value"] == 0.75 < recall["high"]
    assert recall["too_close_to_call"] and recall["items_needed"] > 30
    strict = bench.run("check", "run", "--gate-on", "lower-bound", "--json")
    assert (strict.code, strict.gate("recall")["value"]) == (1, recall["low"])
    low = ("--min-recall", "0.1", "--min-precision", "0.1")
    assert bench.run("check", "run", "--gate-on", "lower-bound", *low).code == 0


def test_a_dry_run_counts_the_calls_that_are_left_and_makes_none(bench):
    bench.golden(item("A.", "A."), item("B.", "B."))
    words = ("--iterations", "3", "--canary", bench.canary(), "--dry-run")
    assert bench.eval(*words).json["usage"]["calls"] == 3 + 2 * 3 * 4
    assert bench.jobs() == [] and not (bench.dir / "run").exists()
    bench.eval()
    usage = bench.eval(*words, "--input-price", "2", "--output-price", "10").json["usage"]
    assert usage["calls"] == 3 + 2 * 2 * 4
    cost = (2 * usage["input_tokens"] + 10 * usage["output_tokens"]) / 1e6
    assert usage["cost_usd"] == pytest.approx(cost) and cost > 0


def test_the_targets_cost_is_gated_apart_from_the_judges(bench, serve):
    bench.golden(item("Red.", "Red."))
    api = ["--backend", "openai", "--base-url", serve(pipeline("Red.")).url + "/v1", "--model", "m"]
    usage = bench.eval(backend=api).json["usage"]
    (target,) = [call["usage"] for call in bench.calls() if call["role"] == "target"]
    tokens = target["input_tokens"] + target["output_tokens"]
    assert (usage["target"]["tokens"], usage["judges"]["calls"]) == (tokens, 3)
    assert usage["cost_usd"] is None and usage["target"]["p95_seconds"] >= 0

    def check(gate, *more):
        return bench.run("check", "run", "--gate", gate, *more).code

    assert [check(f"max_target_tokens={n}") for n in (tokens, tokens - 1)] == [0, 1]
    prices = ("--input-price", "1000000", "--output-price", "1000000")
    assert [check(f"max_target_cost_usd={n}", *prices) for n in (tokens, tokens - 1)] == [0, 1]
    assert check("max_target_cost_usd=1000") == 1  # unknown, so it cannot pass
    assert check("max_judges_p50_seconds=1000") == 0


def test_a_part_of_the_set_is_not_failed_by_a_gate_for_other_items(bench):
    plain = item("A.", "A.")
    bench.golden(plain, plain, plain, defaults={"min_check_rate": 0.9})
    words = ("smoke", "golden", *bench.backend, "--canary", "off", "--iterations", "1", "--json")
    assert not bench.run(*words).gate("check_rate")["passed"]  # the whole set has no check
    checked = item("A.", "A.", checks=[{"type": "contains", "value": "B"}])
    bench.write("golden/items/d.json", {"id": "d", **checked})
    for ran in (bench.run(*words), bench.eval("--item", "a"), bench.run("check", "run")):
        assert ran.code == 0 and "check_rate is not gated" in ran.out
    assert bench.eval("--item", "d").code == 1
    asked = bench.eval("--item", "a", "--gate", "min_check_rate=1")
    assert asked.code == 2 and "none of the chosen items measures it" in asked.err
