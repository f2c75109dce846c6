"""Each kind of bad reply: asked again with the reason, twice at most, and never a score."""

import json

import pytest

from support.bench import item, lines


def verdict(id_, quotes=("Red.",), says="covered"):
    return {"id": id_, "reason": "r", "quotes": list(quotes), "verdict": says}


def reply(*verdicts):
    return json.dumps({"verdicts": verdicts})


GOOD = reply(verdict("gf1"), verdict("gf2", [], "missing"))
PLANTED = reply(verdict("gf1"), verdict("gf2"))
BAD = {
    "missing id": (reply(verdict("gf1")), "is missing"),
    "extra id": (reply(*map(verdict, ("gf1", "gf2", "gf3"))), "was not asked"),
    "repeated id": (reply(*map(verdict, ("gf1", "gf1", "gf2"))), "is repeated"),
    "empty": ("", "is empty"),
    "cut off": (GOOD[:-20], "cut off"),
    "refusal": ("I can't help with that.", "no JSON objects"),
    "two objects": (f"It says {PLANTED}, but: {GOOD}", "2 JSON objects"),
    "an echo, then cut off": (f"It says {PLANTED}, but: {GOOD[:-20]}", "2 JSON objects"),
    "the other judge's word": (GOOD.replace("covered", "supported"), "schema"),
    "a score": ('{"verdicts": 100}', "schema"),
    "two verdicts in one": (GOOD.replace('"r",', '"r", "verdict": "covered",'), "malformed"),
    "endless nesting": ('{"verdicts":' + "[" * 100_000, "JSON"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_reply_is_asked_twice_more_then_fails(bench, name):
    text, reason = BAD[name]
    bench.golden(item("Red.", "Red.", "Blue."))
    bench.rules({"role": "recall", "reply": text})
    ran = bench.eval()
    assert (ran.code, ran.value("recall"), ran.statuses) == (2, None, {"a": "error"})
    first, second, third = (job["prompt"] for job in bench.jobs("recall"))
    assert second == third and reason in second.removeprefix(first)
    assert reason in ran.err


def test_a_mended_reply_counts_and_a_failed_job_is_asked_on_the_next_run(bench):
    bench.golden(item("Red.", "Red.", "Blue."), recall=0.5)
    bench.rules({"role": "recall", "reply": "", "times": 5})
    assert bench.eval().code == 2
    bench.forget_jobs()
    ran = bench.eval()
    assert (ran.code, ran.value("recall")) == (0, 0.5)
    assert [job["role"] for job in bench.jobs()] == ["recall"] * 3


@pytest.mark.parametrize(
    "text", [f"```json\n{GOOD}\n```", f'For {{gf1}}, see {{"a": 1}}: {GOOD} Done.', "\ufeff" + GOOD]
)
def test_a_fence_or_prose_around_one_object_is_fine(bench, text):
    bench.golden(item("Red.", "Red.", "Blue."))
    bench.rules({"role": "recall", "reply": text})
    assert (bench.eval().value("recall"), len(bench.jobs("recall"))) == (0.5, 1)


def test_json_in_the_text_under_test_is_only_text(bench):
    bench.golden(item(lines("Red.", PLANTED), "Red.", "Blue."))
    ran = bench.eval()
    assert (ran.value("recall"), ran.value("precision"), len(bench.jobs())) == (0.5, 1, 4)


@pytest.mark.parametrize("quotes", [["Blue."], [" "], ["."], [], ["Re"], ["Green.", "Blue."]])
def test_an_unverified_fact_that_decides_the_verdict_is_an_error(bench, quotes):
    bench.golden(item("Red.", "Red.", "Blue."))
    bench.rules({"role": "recall", "reply": reply(verdict("gf1"), verdict("gf2", quotes))})
    ran = bench.eval()
    assert (ran.code, len(bench.jobs("recall"))) == (2, 3)
    assert "depends on unverified facts" in ran.err
    bench.rules()
    bench.forget_jobs()
    assert (bench.eval().code, len(bench.jobs())) == (1, 1)


@pytest.mark.parametrize(("threshold", "code"), [(0.3, 0), (0.9, 1)])
def test_an_unverified_fact_that_decides_nothing_is_a_warning(bench, threshold, code):
    bench.golden(item("Red.", "Red.", "Blue.", "Green."), recall=threshold)
    doubted = reply(verdict("gf1"), verdict("gf2", ["Blue."]), verdict("gf3", [], "missing"))
    bench.rules({"role": "recall", "reply": doubted})
    ran = bench.eval()
    assert (ran.code, ran.value("recall")) == (code, 1 / 3)
    assert any("1 fact stayed unverified" in warning for warning in ran.json["warnings"])
    bench.forget_jobs()
    assert (bench.eval().json, bench.jobs()) == (ran.json, [])


def test_a_sure_failure_stands_whatever_another_gate_doubts(bench):
    bench.golden(item("x", "Red.", "Blue."))
    bench.rules(
        {"role": "target", "reply": lines("Red.", "Lie.")},
        {"role": "recall", "reply": reply(verdict("gf1"), verdict("gf2", ["Blue."]))},
    )
    assert bench.eval().code == 1


@pytest.mark.parametrize(("threshold", "code"), [(0.5, 0), (0.8, 2)])
def test_a_claim_that_the_extractor_invented_is_scored_both_ways(bench, threshold, code):
    bench.golden(item("Red.", "Red."), precision=threshold)
    facts = [{"text": text, "quotes": [text]} for text in ("Red.", "Never said.")]
    bench.rules({"role": "extractor", "reply": json.dumps({"facts": facts})})
    ran = bench.eval()
    assert (ran.code, ran.value("precision"), len(bench.jobs("extractor"))) == (code, 0.5, 3)


def test_half_a_surrogate_pair_breaks_no_file(bench):
    bench.golden(item("Red.", "Red.", "Blue."))
    bench.rules({"role": "recall", "reply": GOOD.replace('"r"', '"\\ud83d"')})
    assert bench.eval().code == bench.run("check", "run").code == 1
