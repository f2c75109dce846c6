"""A canary in the first aissert's format."""

from fractions import Fraction

import pytest

from aissert.formats.fields import Diagnostics
from aissert.grading.verdicts import Verdict
from aissert.suites.canary.lines import load_canary

FACTS = {
    "reference_facts": [{"id": "gf1", "text": "Up."}, {"id": "gf2", "text": "Left."}],
    "output_facts": [{"id": "f1", "type": "other", "text": "Down."}, {"id": "f2", "text": "Up."}],
}


def write(bench, manifest=None, **changed):
    verdicts = {
        "precision": [("fact_id", "f2", "supported"), ("fact_id", "f1", "unsupported")],
        "recall": [
            ("reference_fact_id", "gf1", "covered"),
            ("reference_fact_id", "gf2", "missing"),
        ],
    }
    for judge, said in verdicts.items():
        expected = {"verdicts": [{key: name, "verdict": word} for key, name, word in said]}
        item = {"id": judge, "judge": judge, "borderline": judge == "recall", "reviewed": True}
        item |= {"source": {"run": 1}, "input": FACTS, "expected": expected}
        bench.write(f"canary/items/{judge}.json", item | changed)
    expected = {"facts": [{"must_contain": ["9.5", "(bus)"]}], "must_not_contain": ["tram"]}
    item = {"id": "x", "raw_output": "The (bus) is 9.5 m.", "expected": expected}
    bench.write("canary/extractor-items/x.json", item)
    bench.write("canary/manifest.json", manifest or {})
    diagnostics = Diagnostics()
    return load_canary(bench.dir / "canary", diagnostics), diagnostics.errors


def test_each_judge_reads_one_list_and_rules_on_the_other(bench):
    canary, errors = write(bench)
    precision, recall, extractor = canary.lines
    assert (errors, precision.text, recall.text) == ([], "Up.\nLeft.", "Down.\nUp.")
    assert [(f.text, f.expected, f.borderline) for f in (*precision.labels, *recall.labels)] == [
        ("Up.", True, False),
        ("Down.", False, False),
        ("Up.", True, True),
        ("Left.", False, True),
    ]
    for fact, met in (("A (bus), 9.5", [True, True]), ("A bus tram, 925", [False, False])):
        claims = [Verdict("f1", fact, True, "", (), None)]
        assert [expected.is_met(claims) for expected in extractor.expectations] == met


def test_its_thresholds_are_the_gates_and_it_runs(bench):
    manifest = {"min_agreement": 0.6, "min_agreement_by_judge": {"recall": 0.7}}
    manifest |= {"min_non_borderline_agreement": 1, "min_extractor_agreement": 0.5}
    gates = {"precision": "0.6", "recall": "0.7", "clear": "1", "extractor": "0.5"}
    assert write(bench, manifest)[0].thresholds == {
        f"canary_{name}": Fraction(value) for name, value in gates.items()
    }
    ran = bench.run("canary", "run", "--canary", "canary", *bench.backend, "--json")
    assert (ran.code, len(bench.jobs())) == (0, 3), ran.err


@pytest.mark.parametrize(
    ("changed", "fault"),
    [
        ({"reviewed": False}, "reviewed: is false"),
        ({"expected": {"verdicts": [{"fact_id": "f9", "verdict": "supported"}]}}, 'is "f9"'),
        ({"expected": {"verdicts": [{"fact_id": "f1", "verdict": "yes"}]}}, 'verdict: is "yes"'),
    ],
)
def test_a_fault_names_its_file(bench, changed, fault):
    assert any("precision.json" in e and fault in e for e in write(bench, **changed)[1])
