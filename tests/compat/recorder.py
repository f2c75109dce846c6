"""The steps of `record`, in order. They use pytest's fixtures, but the suite does not run them."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from compat import stored
from compat.fresh import TOURS, key_paths
from compat.stored import RELEASE, RUNS

SCRIPTS = Path(os.environ["AISSERT_TEST_RELEASE"], "skills/aissert/scripts")
KEPT = ("run.json", "calls.jsonl", "predictions*.jsonl", "pending/*", "messages/*", "replies/*")
# Runs in the release. Each option gets all its choices, or else the first sample that it takes.
PRINT_OPTIONS = """
import argparse, importlib, json, sys
sys.path.insert(0, sys.argv[1])
from aissert.cli.main import COMMANDS
from aissert.cli.options import GATED, Parser

def takes(action, text):
    try:
        (action.type or str)(text)
    except (argparse.ArgumentTypeError, ValueError):
        return False
    return True

def values(action):
    if "--gate" in action.option_strings:
        return [f"{gated.key}=1" for gated in GATED.values()]
    return list(action.choices or [text for text in ("1", "1/2") if takes(action, text)][:1])

commands = {}
for name, (module, _) in COMMANDS.items():
    parser = Parser(add_help=False)
    importlib.import_module(f"aissert.cli.{module}").configure(parser)
    arguments, switches, options = [], ["--json", "--report-only"], {}
    for action in parser._actions:
        if not action.option_strings:
            arguments += [action.metavar] * (2 if action.nargs in ("*", "+") else 1)
        elif action.nargs == 0:
            switches += action.option_strings
        elif values(action):  # `pack record` has some flags only to refuse them
            options.update(dict.fromkeys(action.option_strings, values(action)))
    commands[name] = {"arguments": arguments, "switches": switches, "options": options}
print(json.dumps(commands))
"""


@pytest.fixture(autouse=True)
def run_the_release(bench):
    stored.use_code(bench, SCRIPTS)


def missing(folder, names):
    return [name for name in names if not (RELEASE / folder / f"{name}.json").exists()]


def save(name, value):
    path = RELEASE / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json.dumps(value, indent=1).encode() + b"\n")


@pytest.mark.parametrize("name", missing("results", RUNS))
def test_runs(request, bench, name):
    stored.set_up(request, name)
    run, folder = RUNS[name], bench.dir / "runs" / name
    for count in run.rounds or [0]:
        ran = stored.start(bench, name, *run.stop)
        stored.hand_in(bench, name, stored.pending_jobs(folder)[:count])
    assert ran.code in ((stored.WAITING,) if run.rounds else (2,) if run.stop else (0, 1)), ran.err
    for path in (path for pattern in KEPT for path in folder.glob(pattern)):
        copy = RELEASE / path.relative_to(bench.dir)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    save(f"results/{name}", {**stored.outcome(ran), **stored.drafted(bench)})


@pytest.mark.parametrize("name", missing("resumed", stored.UNFINISHED))
def test_resumes(request, bench, name):
    server = stored.set_up(request, name)
    stored.restore(bench, name)
    finished = stored.finish(bench, name, server)
    assert finished["code"] in (0, 1), finished
    save(f"resumed/{name}", finished)


def test_readings(bench):
    outcomes = stored.read_all(bench)
    for reading in missing("read", outcomes):
        is_unfinished = reading.removeprefix("check-") in stored.UNFINISHED
        assert outcomes[reading]["code"] in ((2,) if is_unfinished else (0, 1)), outcomes[reading]
        save(f"read/{reading}", outcomes[reading])


@pytest.mark.parametrize("tour", missing("keys", TOURS))
def test_keys(request, bench, tour):
    seen = dict(TOURS[tour](request, bench))
    for label, value in seen.items():
        if isinstance(value, dict) and value.get("errors"):
            assert tour == "others" or "stopped" in label, (label, value["errors"])
    save(f"keys/{tour}", {label: sorted(key_paths(value)) for label, value in seen.items()})


@pytest.mark.parametrize("name", missing("", ["options"]))
def test_options(bench, name):
    ran = bench.run(SCRIPTS, program=[sys.executable, "-S", "-c", PRINT_OPTIONS])
    save(name, ran.json)


def test_no_file_names_a_path_or_a_port_of_the_recording():
    local = (f"{tempfile.gettempdir()}/", f"{Path.home()}/", str(SCRIPTS), "127.0.0.1")
    for path in (path for path in RELEASE.rglob("*") if path.is_file()):
        assert not [word for word in local if word in path.read_text(encoding="utf-8")], path
