"""Workflows take the project from their caller, and not from the current folder."""

import json
import sys

import pytest

from support.bench import SCRIPTS, SKILL, item

CALL = """
import sys
sys.path.insert(0, sys.argv[1])
from pathlib import Path
from aissert.core.caller import Caller
from aissert.report import results
from aissert.workflows.golden_init import InitOptions, init_set
from aissert.workflows.golden_validate import ValidateOptions, validate_set
from aissert.workflows.verify import VerifyOptions
from aissert.cli.verify import run as verify
caller = Caller(folder=Path("inner"))
print(results.render(({}).report))
"""


@pytest.fixture
def call(bench):
    """Evaluates an expression from the bench's folder, for a project in inner/."""
    bench.write("inner/skills/echo/SKILL.md", SKILL)

    def evaluate(expression):
        ran = bench.run(SCRIPTS, program=[sys.executable, "-S", "-c", CALL.format(expression)])
        assert (ran.code, ran.err) == (0, "")
        return ran.json

    return evaluate


def test_validate_finds_the_projects_set_and_its_skill_by_name(bench, call):
    bench.golden(item("Red.", "Red."), skill=None)
    (bench.dir / "golden").rename(bench.dir / "inner/golden")
    assert call("validate_set(ValidateOptions(), caller)")["hashes"]["skill"]


def test_init_starts_a_set_in_the_project_for_its_only_skill(bench, call):
    call("init_set(InitOptions(), caller)")
    manifest = json.loads(bench.read("inner/golden/echo/manifest.json"))
    assert manifest["target_path"] == "../../skills/echo"


def test_verify_runs_its_command_and_writes_its_reports_in_the_project(bench, call):
    result = {"cases": [{"id": "own", "status": "pass"}], "metrics": {"pass_rate": 1}}
    bench.write("inner/verifier.py", f"print({json.dumps(result)!r})")
    command = f'"{sys.executable}" verifier.py'
    options = f"VerifyOptions(Path('inner/skills/echo'), verifier='command', command={command!r})"
    assert [case["id"] for case in call(f"verify({options}, caller)")["cases"]] == ["own"]
    assert len(list(bench.dir.glob("inner/eval-runs/*-verify/results.json"))) == 1
