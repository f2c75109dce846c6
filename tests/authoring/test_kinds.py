"""What `golden init` writes for each kind of skill, and what the other commands keep of it."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext

import pytest

from aissert.checks.shape import misfits
from aissert.core.caller import Caller
from aissert.formats.jsonfile import read_json
from aissert.suites.cases.draft import FACT
from aissert.workflows.golden_import import ImportOptions, import_cases
from aissert.workflows.golden_init import InitOptions, init_set
from aissert.workflows.golden_place import PlaceOptions
from aissert.workflows.golden_review import NextMove, ReviewOptions, review_set
from aissert.workflows.golden_validate import ValidateOptions, validate_set
from support.authoring import items_in, texts
from support.bench import PRECISION, RECALL, ROOT, SCRIPTS, SKILL, item

GATES = {"min_precision": 0.8, "min_recall": 0.7, "max_contradiction_rate": 0}
GROUNDINGS = {
    "summary": ["input", "reference"],
    "advice": ["input", "reference", "skill"],
    "files": ["input", "reference", "skill", "tools"],
    "tool": ["input", "reference", "skill", "tools"],
    "process": None,
}


@pytest.fixture(autouse=True)
def skill(bench):
    bench.write("golden/skill/SKILL.md", SKILL)


def place(bench):
    return PlaceOptions(bench.dir / "golden", "qa", None, bench.dir / "golden/skill")


def init(bench, kind):
    return init_set(InitOptions(None, place(bench), kind), Caller(folder=bench.dir), lambda: None)


def import_a_case(bench):
    case = {"id": "new", "prompt": "Which gate does it use?", "expectations": ["Never guesses"]}
    options = ImportOptions((bench.write("evals.json", [case]),), place(bench))
    return import_cases(options, Caller(folder=bench.dir)).report


def manifest(bench):
    """Less the record of imports."""
    keys = json.loads(bench.read("golden/manifest.json"))
    return {key: value for key, value in keys.items() if key != "imported_from"}


def complaints(bench):
    """Of the JSON Schemas and `validate --strict`, which names a gate with nothing to measure."""
    folder, schemas = bench.dir / "golden", ROOT / "skills/aissert/references/schemas"
    found = list(validate_set(ValidateOptions(folder, strict=True), Caller()).report.errors)
    for name, pattern in (("manifest", "manifest.json"), ("item", "items/*")):
        for path in folder.glob(pattern):
            found += misfits(read_json(path), read_json(schemas / f"{name}.schema.json"))
    return found


@pytest.mark.parametrize("kind", GROUNDINGS)
def test_each_kind_starts_sound_and_stays_so_when_cases_take_the_samples_place(bench, kind):
    init(bench, kind)
    first, sample = manifest(bench), items_in(bench, "golden")["sample"]
    assert (first["schema_version"], first.get("grounding")) == (7, GROUNDINGS[kind])
    assert first["defaults"] == ({} if kind == "process" else GATES)
    assert ("tools" in first) == (kind in ("files", "tool", "process"))
    assert ("output_files" in sample) == (kind == "files")
    assert ("tool_sequence" in str(sample)) == (kind == "process")
    assert complaints(bench) == []
    report = import_a_case(bench)
    kept = {} if kind == "process" else {"max_contradiction_rate": 0}
    assert (manifest(bench), complaints(bench)) == ({**first, "defaults": kept}, [])
    assert list(items_in(bench, "golden")) == ["new"]
    assert ("output_files" in str(report.notes)) == (kind == "files")


def test_with_no_terminal_it_takes_summary_and_says_how_to_choose(bench):
    ran = bench.run("golden", "init", "golden", stdin="advice\n")
    assert ran.code == 0 and "--kind advice|files|tool|process" in ran.out
    assert (manifest(bench)["grounding"], manifest(bench)["defaults"]) == (
        GROUNDINGS["summary"],
        GATES,
    )
    given = bench.run("golden", "init", "other", "--kind", "advice", "--json")
    assert given.json["skill_kind"] == "advice" and "--kind" not in given.err


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "code"), [(b"what?\nAdvice\n", 0), (b"\x04", 2)])
def test_at_a_terminal_it_asks(bench, typed, code):
    ours, theirs = os.openpty()
    os.write(ours, typed)
    words = [sys.executable, "-S", SCRIPTS / "run.py", "golden", "init", "golden"]
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    ran = subprocess.run(words, cwd=bench.dir, env=bench.env, timeout=60, check=False, **ends)
    shown = os.read(ours, 9000)
    os.close(ours)
    os.close(theirs)
    assert ran.returncode == code and b"What kind of skill" in shown
    written = (bench.dir / "golden/manifest.json").exists() and manifest(bench)["grounding"]
    assert written == (False if code else GROUNDINGS["advice"])


def test_a_new_imported_set_gates_no_claim(bench):
    import_a_case(bench)
    assert manifest(bench)["defaults"] == {} and "grounding" not in manifest(bench)
    assert complaints(bench) == []


def test_the_samples_gates_stay_for_other_facts_or_once_changed(bench):
    init(bench, "summary")
    bench.write(
        "golden/items/a.json", {"id": "a", **item("The ferry is late today.", "It is late.")}
    )
    import_a_case(bench)
    assert manifest(bench)["defaults"] == GATES
    for path in bench.dir.glob("golden/**/*.json"):
        path.unlink()
    init(bench, "summary")
    bench.write(
        "golden/manifest.json", {**manifest(bench), "defaults": GATES | {"min_precision": 1}}
    )
    import_a_case(bench)
    assert manifest(bench)["defaults"] == {"min_precision": 1, "max_contradiction_rate": 0}


@pytest.mark.parametrize(
    ("version", "keys"),
    [(4, (PRECISION, RECALL)), (6, (PRECISION, RECALL)), (7, ("min_precision", "min_recall"))],
)
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_sets_first_fact_brings_gates_that_its_version_knows(
    bench, version, keys, is_interrupted
):
    head = {"schema_version": version, "target_skill": "echo", "owner": "qa"}
    bench.write("golden/manifest.json", head)
    import_a_case(bench)
    assert manifest(bench) == head

    def reviewer(opened):
        opened.review.accept(*opened.review.open)
        opened.review.add(FACT, {"text": "It uses the gate."})
        yield NextMove.GO_ON
        if is_interrupted:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) if is_interrupted else nullcontext():
        review_set(ReviewOptions(bench.dir / "golden"), Caller(), reviewer)
    assert manifest(bench) == {**head, "defaults": dict(zip(keys, (0.8, 0.7)))}
    assert complaints(bench) == []


def test_draft_review_and_import_keep_the_keys_and_the_chosen_gates_of_schema_7(bench):
    keys = {"output_files": ["*.docx"], "setup": [["git", "init"]], "split": "test"}
    waiting = item("Write the memo.", reviewed=False, **keys)
    waiting["reference"]["answer"] = "The ramp is new."
    bench.golden(waiting, item("Write another.", "It is late."), item("Why?", reviewed=False))
    head = {**manifest(bench), "schema_version": 7, "grounding": ["input", "skill"]}
    head |= {"output": "all", "defaults": {"min_clean_rate": 0.9}}
    bench.write("golden/manifest.json", head)
    assert bench.run("golden", "draft", "golden", *bench.backend).code == 0
    import_a_case(bench)
    reviewed = bench.run("golden", "review", stdin="a\ns\na\n")
    assert "Output files: *.docx" in reviewed.err and "Setup: git init" in reviewed.err
    assert [made.get("reviewed") for made in items_in(bench, "golden").values()] == [
        *(True, None, False, True)
    ]
    assert bench.run("golden", "review", stdin="a\n").printed("Next: ") == ["eval", "golden"]
    made = items_in(bench, "golden")["a"]
    assert texts(made) == ["The ramp is new."] and keys.items() < made.items()
    assert (manifest(bench), complaints(bench)) == (head, [])
