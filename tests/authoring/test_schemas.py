"""Holds the JSON Schemas and the reference page to the loaders."""

import copy
import json
import re
from dataclasses import fields

import pytest

from aissert.checks.schema import resolve, schema_faults
from aissert.checks.shape import misfits
from aissert.checks.vocabulary import RULES
from aissert.formats.fields import Diagnostics, Fields
from aissert.formats.jsonfile import parse_json, read_json
from aissert.suites.golden.load import load_golden
from support.authoring import members
from support.bench import PRECISION, RECALL, ROOT, item

REFERENCES = ROOT / "skills/aissert/references"
SCHEMAS = {path.name.split(".")[0]: read_json(path) for path in REFERENCES.glob("schemas/*.json")}
TOOL = {"name": "find", "description": "Finds.", "input_schema": {}, "replies": [{"text": "x"}]}
ALLOWANCE = {
    "tools": ["Bash"],
    "env": {"A": "b"},
    "max_turns": 3,
    "setup": [["git", "init"]],
    "files": [{"path": "a.txt", "content": "x"}, {"path": "b.bin", "base64": "/w=="}],
    "mcp": {"canned": {"tools": [TOOL]}, "real": {"command": "x", "args": ["y"]}},
}
NEW_GATES = {"min_recall": 0.7, "min_clean_rate": 0.5, "max_contradiction_rate": 0}
FULL = {
    "manifest": {
        "schema_version": 7,
        "notes": "Mine.",
        "output": "all",
        "target_skill": "echo",
        "target_path": "x",
        "imported_from": ["../evals.json"],
        "set_version": "1",
        "owner": "qa",
        "grounding": ["reference", "skill"],
        "model": "m",
        "judge_model": "j",
        "defaults": {PRECISION: 0.8, "max_target_tokens": 900, **NEW_GATES},
        **ALLOWANCE,
    },
    "item": {
        "id": "a",
        "input": {"type": "text", "key": "K-1", "snapshot": "In."},
        "reference": {
            "reference_facts": [{"id": "gf1", "text": "A.", "required": True, "reviewed": True}],
            "answer": "A.",
            "context": ["B."],
        },
        "weights": {"gf1": 1},
        "criteria": [{"id": "c", "text": "C."}],
        "forbidden": [{"text": "D."}, "E."],
        "checks": [{"type": "regex", "pattern": "x", "flags": "i"}],
        "oracles": [
            {"type": "file_exists", "path": "x"},
            {"type": "tool_sequence", "steps": [{"tool": "run", "result_match": "OK"}]},
        ],
        "output_file": "x",
        "output_files": ["*.docx"],
        "output": "final",
        "split": "test",
        "tags": ["t"],
        "reviewed": False,
        "notes": {},
        **ALLOWANCE,
    },
}
FILES = {"manifest": "golden/manifest.json", "item": "golden/items/a.json"}


def faults(value, name):
    return list(misfits(parse_json(json.dumps(value), name), SCHEMAS[name]))


def diagnosed(bench, **changed):
    for name, file in FILES.items():
        bench.write(file, json.dumps(changed.get(name, FULL[name])))
    diagnostics = Diagnostics()
    load_golden(bench.dir / "golden", diagnostics)
    return diagnostics


def loads(bench, **changed):
    return diagnosed(bench, **changed) == Diagnostics()


def part_at(name, path):
    """The schema of the object at a loader's path, such as `files[0]`."""
    root = part = SCHEMAS[name]
    for step in filter(None, path.replace("[", ".[").split(".")):
        others = part.get("items", part.get("additionalProperties"))
        part = part.get("properties", {}).get(step, others)
        part = part.get("anyOf", [part])[-1]
        part = resolve(root, part["$ref"]) if "$ref" in part else part
    return part


def test_the_schemas_are_sound_and_the_examples_fit_them():
    assert {name: list(schema_faults(schema)) for name, schema in SCHEMAS.items()} == {
        name: [] for name in ("manifest", "item", "results")
    }
    manifests = list(ROOT.glob("golden/*/manifest.json"))
    files = {
        **dict.fromkeys(manifests, "manifest"),
        **dict.fromkeys(ROOT.glob("golden/*/items/*"), "item"),
    }
    assert {read_json(path)["schema_version"] for path in manifests} == {6, 7}
    assert [
        f for path, name in files.items() for f in misfits(read_json(path), SCHEMAS[name])
    ] == []


def test_the_schemas_and_the_reference_name_the_keys_that_the_loaders_ask_for(bench, monkeypatch):
    objects = []
    monkeypatch.setattr(Fields, "warn_of_unknown_keys", lambda self: objects.append(self))
    assert loads(bench)
    page = (REFERENCES / "golden-set.md").read_text(encoding="utf-8")
    for seen in (seen for seen in objects if not seen.path.startswith(("checks", "oracles"))):
        name = "manifest" if seen.file.endswith("manifest.json") else "item"
        keys = set(part_at(name, seen.path)["properties"]) | {"$schema"}
        place = re.sub(r"\d", "", seen.place(""))
        kin = [other for other in objects if re.sub(r"\d", "", other.place("")) == place]
        assert keys == set().union(*(other._asked for other in kin)), seen.place("")
        assert [key for key in keys if not re.search(rf"{re.escape(key)}`|`{key}\.", page)] == []


def test_the_item_schema_has_every_type_of_check_and_its_keys():
    rules = {name: rule for name, rule in RULES.items() if name != "python"}
    listed = SCHEMAS["item"]["$defs"]["check"]["properties"]
    assert set(listed["type"]["enum"]) == {*rules, *(f"not_{name}" for name in rules)}
    keys = {field.name for rule in rules.values() for field in fields(rule)}
    assert set(listed) == keys | {"id", "type", "file", "turn"}


@pytest.mark.parametrize("name", FILES)
def test_schema_and_loader_agree_on_a_value_of_another_type(bench, name):
    document = copy.deepcopy(FULL[name])
    assert loads(bench) and faults(document, name) == []
    for holder, key in list(members(document)):
        sound = holder[key]
        for other in (-1.5, [7], *[True] * (not isinstance(sound, bool))):
            holder[key] = other
            assert loads(bench, **{name: document}) == (not faults(document, name)), (key, other)
        holder[key] = sound


@pytest.mark.parametrize("name", FILES)
def test_both_refuse_an_unknown_key_anywhere(bench, name):
    document = copy.deepcopy(FULL[name])
    parts = [document, *(holder[key] for holder, key in members(document))]
    for part in (part for part in parts if isinstance(part, dict) and part):
        part["stray"] = 7
        noted = diagnosed(bench, **{name: document})
        assert noted.errors, part
        assert faults(document, name), part
        del part["stray"]


OLD = {"schema_version": 6, "target_skill": "echo", "defaults": {PRECISION: 0.8, RECALL: 0.7}}
PLAIN = {"id": "a", **item("In.", "A.")}


@pytest.mark.parametrize(
    ("keys", "versions"),
    [
        ({}, [4, 5, 6, 7]),
        ({"grounding": "reference"}, [4, 5, 6, 7]),
        ({"grounding": ["input", "reference", "context", "skill", "tools"]}, [7]),
        ({"grounding": []}, []),
        ({"grounding": ["web"]}, []),
        ({"grounding": "skill"}, []),
        ({"output": "all"}, [7]),
        ({"output": "first"}, []),
        ({"setup": [["git", "init"]]}, [7]),
        ({"setup": ["git init"]}, []),
        ({"setup": [[]]}, []),
        ({"defaults": {**OLD["defaults"], "min_precision": 0.8}}, [7]),
        *(({"defaults": {**OLD["defaults"], k: v}}, [7]) for k, v in NEW_GATES.items()),
    ],
)
def test_both_know_which_versions_a_manifests_key_needs(bench, keys, versions):
    manifests = {version: {**OLD, "schema_version": version, **keys} for version in range(3, 9)}
    assert [v for v, m in manifests.items() if loads(bench, manifest=m, item=PLAIN)] == versions
    assert [v for v, m in manifests.items() if not faults(m, "manifest")] == versions


@pytest.mark.parametrize(
    ("keys", "is_sound"),
    [
        ({"output": "all"}, True),
        ({"output": "all", "output_files": []}, True),
        ({"output": "all", "output_files": ["a.md"]}, False),
        ({"output": "all", "output_file": "a.md"}, False),
        ({"output_files": "a.md"}, False),
        ({"split": "train"}, True),
        ({"split": "dev"}, False),
        ({"reference": {}}, True),
    ],
)
def test_both_agree_on_an_items_new_keys(bench, keys, is_sound):
    made = {**PLAIN, **keys}
    assert (loads(bench, item=made), not faults(made, "item")) == (is_sound, is_sound)


def test_the_new_figures_and_marks_of_a_result_fit_and_are_typed(bench):
    bench.golden(
        *(item("Use TLS.\nPort 9.", criteria=["Never swears"]), item("Sorry, which?")),
        schema_version=7,
        grounding=["input", "skill"],
    )
    facts = [
        {"text": "Use TLS.", "quotes": ["Use TLS."], "kind": "advice"},
        {"text": "Port 9.", "quotes": ["Port 9."]},
    ]
    no = {"id": "f2", "reason": "r", "quotes": ["Use TLS."], "verdict": "unsupported"}
    no |= {"contradicted": True}
    yes = {"id": "f1", "reason": "r", "quotes": ["Use TLS."], "verdict": "supported"}
    met = {"id": "cr1", "reason": "r", "quotes": [], "verdict": "covered", "absence": True}
    bench.rules(
        {"role": "extractor", "when": "TLS", "reply": json.dumps({"facts": facts})},
        {"role": "precision", "when": '"f1"', "reply": json.dumps({"verdicts": [yes, no]})},
        {"role": "precision", "reply": json.dumps({"verdicts": [no]})},
        {"role": "recall", "reply": json.dumps({"verdicts": [met]})},
    )
    results = bench.eval().json
    assert faults(results, "results") == []
    (output,), (question,) = (case["iterations"] for case in results["cases"])
    assert (question["clean_rate"], question["contradiction_rate"]) == (None, None)
    advice, wrong = output["claims"]
    for holder, key in (
        *((advice, "kind"), (advice, "source"), (wrong, "contradicted")),
        *((output["criteria"][0], "absence"), (output, "clean_rate")),
        (results["metrics"]["contradiction_rate"], "value"),
    ):
        sound, holder[key] = holder[key], "other"
        assert faults(results, "results"), key
        holder[key] = sound


def test_every_kind_of_result_fits(bench):
    bench.golden(item("A.", "A.", "B.", tags=["t"]))
    runs = [
        bench.eval(),
        bench.eval("--run-dir", "waits", backend=["--backend", "host"]),
        bench.run("compare", "run", "run", "--json"),
        bench.run("verify", "golden/skill", "--json"),
        bench.run("golden", "validate", "nowhere", "--json"),
    ]
    assert [faults(ran.json, "results") for ran in runs] == [[]] * 5
    assert {ran.json["verdict"] for ran in runs} == {"fail", "waiting", "pass", "error"}
    for kind in ("scenario", "trigger", "ci"):
        assert faults({**runs[0].json, "kind": kind, "more": 1}, "results") == []
    added_later = {"warning_codes"}  # not required, so that older results still fit
    assert set(SCHEMAS["results"]["required"]) == set(runs[-1].json) - added_later
    assert faults({**runs[0].json, "verdict": "ok"}, "results")
