"""The importable loader and validator."""

import sys

import pytest

import aissert
from support.bench import SCRIPTS
from support.packs import PACK, edit, write_pack


def test_a_pack_is_loaded_as_a_windows_editor_saves_it(bench):
    write_pack(bench)
    bench.write("pack/pack.yaml", PACK.replace("\n", "\r\n").encode("utf-16"))
    pack = aissert.load_pack(str(bench.dir / "pack"))
    assert (pack.id, pack.version, pack.tested) == ("small", "1.0.0", "jev-1")
    assert pack.questions["size"].labels == {"low": "Small.", "high": "high", "unknown": "unknown"}
    assert pack.questions["spam"].floors == {"true": 0.9, "false": 0.75}
    case = pack.cases[1]
    assert (case.id, case.state, case.expect["spam"]) == ("b", {"text": "b"}, "false")
    assert aissert.validate_pack(pack.folder) == []


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("pack.yaml", "spec: 0", "spec: 1", "line 1: spec: is 1"),
        ("pack.yaml", "type: noul", "type: bool", 'line 10: questions.spam.type: is "bool"'),
        ("pack.yaml", ", unknown: Unclear.", "", 'line 15: questions.team.options: needs "unkn'),
        ("pack.yaml", "{blue: 0.7}", "{bleu: 0.7}", "line 23: thresholds.team.bleu: is not a"),
        ("gates.yaml", "max_ece", "max_eec", "line 2: max_eec: is not a known key"),
        ("gates.yaml", "0.2", "", "line 2: max_ece: is missing"),
        ("gates.yaml", "0.9", "90", "line 1: min_accuracy: is 90"),
        ("gates.yaml", "team", "teem", "line 4: per_question.teem: is not a known key"),
        ("cases.jsonl", '"blue"', '"green"', 'line 3: expect.team: is "green"'),
        ("cases.jsonl", "false", '"no"', 'line 2: expect.spam: is "no"'),
        ("cases.jsonl", '"text": "d"', '"body": "d"', "line 4: state: has body"),
        ("cases.jsonl", '"id": "b"', '"id": "a"', 'line 2: id: "a" is given twice'),
        ("cases.jsonl", "{", "[\n{", "line 1: spreads JSON over several lines"),
    ],
)
def test_one_slip_is_one_problem_with_its_line(bench, file, old, new, cause):
    write_pack(bench)
    gates = "min_accuracy: 0.9\nmax_ece: 0.2\nper_question:\n  team: {min_accuracy: 1}\n"
    bench.write("pack/gates.yaml", gates)
    edit(bench, f"pack/{file}", old, new)
    (problem,) = aissert.validate_pack(bench.dir / "pack")
    assert f"{file}: {cause}" in problem
    with pytest.raises(ValueError, match=file):
        aissert.load_pack(bench.dir / "pack")


def test_a_file_that_is_no_pack_is_not_read_as_one(bench):
    write_pack(bench)
    assert "Give the folder" in aissert.validate_pack(bench.dir / "pack/cases.jsonl")[0]


def test_importing_aissert_loads_nothing_else(bench):
    bench.env["PYTHONPATH"] = str(SCRIPTS)
    code = "import sys, aissert; print(*(m for m in sys.modules if m.startswith('aissert')))"
    assert bench.run("-c", code, program=[sys.executable, "-S"]).out == "aissert\n"


@pytest.mark.parametrize("name", ["gate.yaml", "gates.yml", "gates.json", "gates.yaml.txt"])
def test_gates_under_nearly_the_right_name_are_refused(bench, name):
    write_pack(bench)
    (bench.dir / "pack/gates.yaml").unlink(missing_ok=True)
    bench.write("pack/notes.yaml", "a: 1\n")
    bench.write(f"pack/{name}", "min_accuracy: 1\n")
    (problem,) = aissert.validate_pack(bench.dir / "pack")
    assert problem.endswith(f"{name}: is not read. Name it gates.yaml.")
