"""Measuring the judges: `canary run` on labelled facts, `canary mutate` and `canary draft`."""

import json

import pytest

from support.bench import item, lines

FACTS = (
    "The ferry is late.",
    "The fare is 12 euros.",
    "The captain goes by Oda.",
    "Cars may board.",
)


def test_a_labelled_file_is_measured_and_each_line_asked_once(bench):
    # The scripted judge says yes to what the text holds: 3 of 4 true facts, and 2 of 6 false.
    labels = zip("ABCxDEyzvw", [True] * 4 + [False] * 6)
    facts = [{"text": f"{name}!", "expected": label} for name, label in labels]
    line = {"id": "one", "judge": "recall", "text": "A! B! C! D! E!", "labelled_by": "construction"}
    bench.write_lines("mine.jsonl", [{**line, "facts": facts}])
    ran = bench.run("canary", "run", "mine.jsonl", *bench.backend, "--json")
    assert (ran.code, len(bench.jobs())) == (1, 1)
    expected = {"sensitivity": 3 / 4, "specificity": 4 / 6, "balanced_accuracy": 17 / 24}
    for name, value in {**expected, "kappa": (0.7 - 0.5) / (1 - 0.5)}.items():
        metric = ran.json["metrics"][f"recall_{name}"]
        assert metric["low"] < metric["value"] == pytest.approx(value)
        assert value < metric["high"] <= 1
    assert ran.value("precision_sensitivity") is None
    assert [row["text"] for row in ran.json["canary"]["disagreements"]] == ["x!", "D!", "E!"]


@pytest.fixture
def mutate(bench):
    bench.golden(item("A ferry.", *FACTS), item("A bakery.", "Bread costs 3 crowns.", "It opens."))
    return lambda: bench.run("canary", "mutate", "golden", *bench.backend, "--json")


def test_a_sound_judge_kills_every_mutation_and_hedged_facts_are_left_alone(mutate):
    ran = mutate()
    assert ran.code == 0 and set(ran.statuses.values()) == {"pass"}
    made = {(case["mutation"], case["text"]) for case in ran.json["cases"]}
    assert {kind for kind, _ in made} >= {"control", "number", "name", "negation", "added fact"}
    assert ("number", "The fare is 27 euros.") in made
    assert {kind for kind, text in made if "Cars" in text} <= {"control", "dropped fact"}


@pytest.mark.parametrize(("always", "status"), [(True, "gap"), (False, "fail")])
def test_a_survivor_is_a_gap_and_a_refused_control_a_failure(bench, mutate, always, status):
    bench.rules({"role": "precision", "always": always})
    ran = mutate()
    assert ran.code == 1 and set(ran.statuses.values()) == {"pass", status}


def test_drafted_lines_are_refused_until_reviewed_and_a_review_can_be_left(bench):
    bench.golden(item(lines("Red."), "Red.", "Blue."))
    bench.eval()

    def draft(*more, stdin=""):
        assert bench.run("canary", "draft", "run", *more, stdin=stdin).code == 0
        return [json.loads(line) for line in bench.read("canary-draft.jsonl").splitlines()]

    before = draft()
    assert [(line["reviewed"], line["labelled_by"]) for line in before] == [(False, "model")] * 3
    measure = ("canary", "run", "canary-draft.jsonl", *bench.backend, "--json")
    assert bench.run(*measure).code == bench.run("canary", "draft", "run").code == 2
    assert [line["reviewed"] for line in draft("--review", stdin="y\n")] == [True, False, False]
    kept, corrected = draft("--review", stdin="n\nd\n")
    assert kept["facts"] == before[0]["facts"]
    assert corrected["facts"][0]["expected"] != before[1]["facts"][0]["expected"]
    assert len(bench.run(*measure).json["canary"]["disagreements"]) == 1
