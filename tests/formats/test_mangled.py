"""Valid files, damaged at random: the answer is a result or a message, never a traceback."""

import io
import json
import os
import random
import shutil
from pathlib import Path

import pytest

import aissert
from aissert.formats.fields import Diagnostics
from aissert.suites.golden.load import load_golden
from support.authoring import members
from support.bench import ROOT, item

ROUNDS = int(os.environ.get("AISSERT_TEST_ROUNDS", "150"))
SPLINTERS = [*b'{}[]",:;|\\\n\t#-*&!>\0\xff', b"---\n", b"1e999", b"\\ud800", b"[" * 200, b"../"]
VALUES = [None, True, 0, -1, 1.5, 10**40, "", " ", "x", "../x", "\0", "\ud800", "x" * 300, "(", "*"]
VALUES += [
    [],
    [[]],
    [None],
    [""],
    ["x", 1],
    {},
    {"": {}},
    {"type": "x"},
    {"text": 1},
    [{"path": 1}],
]


def mangled(data, dice):
    if data[:1] in b"[{" and dice.random() < 0.7:
        lines = data.splitlines() if b"}\n{" in data else [data]
        values = list(map(json.loads, lines))
        holder, key = dice.choice(list(members(values)))
        holder[key] = dice.choice(VALUES)
        return "\n".join(map(json.dumps, values)).encode()
    start = dice.randrange(len(data))
    end = start + dice.choice([0, 0, 1, 5, 40, len(data)])
    splinter = dice.choice([*SPLINTERS, b"", data[start:end] * 2])
    return (
        data[:start] + (bytes([splinter]) if isinstance(splinter, int) else splinter) + data[end:]
    )


@pytest.fixture
def survives(bench, monkeypatch, capsys):
    """Runs in this process, for speed. Yields each round's exit code."""
    monkeypatch.chdir(bench.dir)
    monkeypatch.setattr(os, "environ", bench.env)

    def rounds(files, words_for):
        dice = random.Random(5)
        for _ in range(ROUNDS):
            file = dice.choice(sorted(files))
            sound = file.read_bytes()
            file.write_bytes(mangled(sound, dice))
            code = aissert.main([*map(str, words_for(file)), "--json"])
            out, err = capsys.readouterr()
            assert "Traceback" not in err, (file.read_bytes(), err)
            assert bool(json.loads(out)["errors"]) == (code == 2)
            yield code
            file.write_bytes(sound)

    return rounds


def test_an_import_writes_a_valid_set_or_nothing(bench, survives):
    source = Path(shutil.copytree(ROOT / "tests/authoring/fixtures", bench.dir / "from"))
    files = [path for path in source.rglob("*") if path.is_file() and path.name != "times.csv"]

    def words(file):
        given = source / "plugin" if "plugin" in file.relative_to(source).parts else file
        return "golden", "import", given, "--out", "set"

    codes = set()
    for code in survives(files, words):
        assert (bench.dir / "set").exists() == (code == 0)
        shutil.rmtree(bench.dir / "set", ignore_errors=True)
        codes.add(code)
    assert codes == {0, 2}


def test_a_set_and_its_skill(bench, survives):
    rich = {
        "weights": {"gf1": 1},
        "criteria": [{"text": "Asks."}],
        "forbidden": ["Bad."],
        "checks": [{"type": "regex", "pattern": "a"}, {"type": "json_shape", "schema": {}}],
        "oracles": [{"type": "tool_called", "tool": "Bash", "max": 1}],
        "files": [{"path": "a", "content": "b"}, "skill/SKILL.md"],
        "mcp": {"s": {"tools": [{"name": "t", "replies": [{"json": 1}]}]}},
    }
    bench.golden(item("A.", "A.", **rich), review_by="2031-05-17", target_path="skill")
    files = [path for path in (bench.dir / "golden").rglob("*") if path.is_file()]
    assert set(survives(files, lambda _: ("golden", "validate", "golden"))) == {0, 2}


def test_a_review_with_any_keys_leaves_a_set_that_loads(bench, survives, monkeypatch):
    more = {
        "weights": {"gf1": 0.25, "gf2": 0.75},
        "criteria": ["C."],
        "forbidden": [{"text": "D."}],
    }
    bench.golden(item("In.", "A.", "B.", checks=[{"type": "contains", "value": "a"}], **more))
    dice, copy = random.Random(5), bench.dir / "copy"

    def words(_):
        shutil.copytree(bench.dir / "golden", copy, dirs_exist_ok=True)
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(dice.choices("aeddnrcfbx", k=12))))
        return "golden", "review", copy, "--item", "a"

    files, codes = [bench.dir / "golden/items/a.json"], set()
    for code in survives(files, words):
        before = Diagnostics()
        load_golden(bench.dir / "golden", before)
        assert (code == 2) == bool(before.errors), files[0].read_bytes()
        codes.add(code)
    assert codes == {0, 2}


def test_canary_lines(bench, survives):
    file = Path(bench.canary(), "lines.jsonl")
    assert set(survives([file], lambda _: ("canary", "run", file, "--dry-run"))) == {0, 2}
