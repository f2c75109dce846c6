"""Models side by side, and runs over time."""

import pytest

from support.bench import SKILL, item

ITEMS = [item(f"{c}.\nAlso {c}ish.", f"{c}.", f"Also {c}ish.") for c in ("Red", "Blue")]


@pytest.fixture
def run(bench):
    bench.golden(*ITEMS)
    backend = [word.replace("model.py", "editable.py") for word in bench.backend]
    return lambda *more: bench.eval(*more, backend=backend)


def test_models_share_one_judge_and_a_real_difference_is_named(bench, run):
    ran = run("--models", "strong, acme/weak:7b", "--iterations", "3", "--judge-model", "referee")
    found = [
        (v["name"], v["verdict"], v["metrics"]["recall"]["value"], v["usage"]["target"]["calls"])
        for v in ran.json["variants"]
    ]
    assert (ran.code, found) == (1, [("strong", "pass", 1, 6), ("acme/weak:7b", "fail", 0.5, 6)])
    assert {job["model"] for job in bench.jobs() if job["role"] != "target"} == {"referee"}
    assert "Judge of every model: referee" in ran.err
    assert [(d["rate"], d["better"]) for d in ran.json["differences"] if d["delta"]] == [
        ("recall", "strong")
    ]
    assert "Quality against time" in bench.read("run/report.html")
    assert len(list(bench.dir.glob("run/outputs/a/*.md"))) == 6
    assert bench.run("check", "run", "--json").json["variants"] == ran.json["variants"]
    again = bench.run(
        "eval", "golden", *bench.backend, "--canary", "off", "--outputs", "run/outputs", "--json"
    )
    assert (again.json["iterations"], again.value("recall")) == (3, 1)


@pytest.mark.parametrize("more", [["a"], ["a,a"], ["a,b", "--lift"], ["a,b", "--model", "c"]])
def test_models_that_cannot_be_compared_cost_nothing(bench, run, more):
    ran = run("--models", *more)
    assert (ran.code, bench.jobs()) == (2, []) and "--models" in ran.err


def test_compare_names_both_models_or_how_to_get_one_judge(bench, run):
    run("--model", "weak", "--run-dir", "weak")
    run("--model", "strong", "--run-dir", "strong")
    assert "--regrade RUN --judge-model strong" in bench.run("compare", "weak", "strong").err
    run("--regrade", "weak", "--judge-model", "strong")
    ran = bench.run("compare", "run", "strong")
    assert "from weak to strong" in ran.out and "median seconds" in ran.out


def test_history_marks_what_changed_and_where_a_fact_was_lost(bench, run):
    good, worse = f"{SKILL}Keep every line.\n", SKILL
    for name, skill in (("z-first", good), ("m-worse", worse), ("a-last", worse)):
        bench.write("golden/skill/SKILL.md", skill)
        run("--run-dir", f"runs/{name}", "--judge-model", "new" if name == "a-last" else "old")
    bench.write("runs/torn/run.json", "{")
    bench.write("runs/torn/calls.jsonl", "")
    ran = bench.run("history", "runs", "--json", "--run-dir", "charts")
    found = [
        (r["run"], r["verdict"], r["metrics"]["recall"]["value"], r["changed"])
        for r in ran.json["runs"]
    ]
    assert found == [
        ("z-first", "pass", 1, []),
        ("m-worse", "fail", 0.5, ["skill"]),
        ("a-last", "fail", 0.5, ["judge"]),
    ]
    lost = [(row["text"], row["run"]) for row in ran.json["lost"]]
    assert (ran.code, lost) == (0, [("Also Redish.", "m-worse"), ("Also Blueish.", "m-worse")])
    assert "runs/torn" in ran.err and "<polyline" in bench.read("charts/report.html")
    assert "+Keep every line." in bench.run("compare", "runs/m-worse", "runs/z-first").out
    assert "holds no run" in bench.run("history", "golden").err
