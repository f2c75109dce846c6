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


def test_a_dry_run_states_a_range_until_an_earlier_run_shows_the_outputs_size(bench):
    page = lines(*(f"Finding number {n} of this page is long." for n in range(100, 160)))
    bench.golden(item(page, "Finding number 100 of this page is long."), precision=0)

    def estimate(*words):
        ran = bench.eval("--dry-run", *words)
        low, high = ran.json["usage"]["range"]["output_tokens"]
        assert low == ran.json["usage"]["output_tokens"]
        return low, high, ran.json["usage"]["range"]["calls"]

    low, high, calls = estimate()
    assert low < len(page) / 4 < 4000 < high and calls[0] == 4 < calls[1]
    assert "to ones of 4,000 tokens" in bench.run(*bench.eval_words("--dry-run")).out
    assert bench.eval().code == 0
    made = bench.calls()
    real = sum(len(call["text"]) for call in made) / 4
    bench.write("golden/skill/SKILL.md", bench.read("golden/skill/SKILL.md") + "Be kind.")
    for source in ((), ("--reuse", "run"), ("--against", "run")):
        low, high, calls = estimate(*source, "--run-dir", "new" if source else "run")
        assert low == high and real / 2 < low < real * 2 and calls == [len(made)] * 2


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
