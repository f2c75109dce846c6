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
    "files": [{"path": "a.txt", "content": "x"}, {"path": "b.bin", "base64": "/w=="}],
    "mcp": {"canned": {"tools": [TOOL]}, "real": {"command": "x", "args": ["y"]}},
}
FULL = {
    "manifest": {
        "schema_version": 6,
        "target_skill": "echo",
        "target_path": "x",
        "set_version": "1",
        "owner": "qa",
        "grounding": "reference",
        "model": "m",
        "judge_model": "j",
        "defaults": {PRECISION: 0.8, RECALL: 0.7, "max_target_tokens": 900},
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
        "oracles": [{"type": "file_exists", "path": "x"}],
        "output_file": "x",
        "tags": ["t"],
        "reviewed": False,
        "notes": {},
        **ALLOWANCE,
    },
}
FILES = {"manifest": "golden/manifest.json", "item": "golden/items/a.json"}


def faults(value, name):
    return list(misfits(parse_json(json.dumps(value), name), SCHEMAS[name]))


def loads(bench, **changed):
    for name, file in FILES.items():
        bench.write(file, json.dumps(changed.get(name, FULL[name])))
    diagnostics = Diagnostics()
    load_golden(bench.dir / "golden", diagnostics)
    return not (diagnostics.errors or diagnostics.warnings)


def part_at(name, path):
    """The schema of the object at a loader's path, such as `files[0]`."""
    root = part = SCHEMAS[name]
    for step in filter(None, path.replace("[", ".[").split(".")):
        others = part.get("items", part.get("additionalProperties"))
        part = part.get("properties", {}).get(step, others)
        part = part.get("anyOf", [part])[-1]
        part = resolve(root, part["$ref"]) if "$ref" in part else part
    return part


def test_the_schemas_are_sound_and_the_example_fits_them():
    assert {name: list(schema_faults(schema)) for name, schema in SCHEMAS.items()} == {
        name: [] for name in ("manifest", "item", "results")
    }
    example = ROOT / "golden/example"
    files = {
        example / "manifest.json": "manifest",
        **dict.fromkeys(example.glob("items/*"), "item"),
    }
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
    assert set(listed) == keys | {"id", "type", "file"}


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
