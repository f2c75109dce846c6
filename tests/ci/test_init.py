"""`aissert init`."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from aissert.cli.execute import parse
from aissert.core.caller import Caller
from aissert.formats.yamlfile import parse_yaml
from aissert.workflows.init import InitOptions, initialise
from aissert.workflows.init.github import FILE
from support.action import run_action
from support.bench import item


@pytest.fixture
def init(bench, kit, monkeypatch):
    """In this process, which then sees only the bench's programs, home and variables."""
    (bench.dir / "aissert.json").unlink()
    monkeypatch.chdir(bench.dir)
    monkeypatch.setattr("os.environ", dict(bench.env))
    return lambda **options: initialise(InitOptions(**options), Caller(), parse).report


def runs(bench, folder="."):
    return [suite["run"] for suite in json.loads(bench.read(f"{folder}/aissert.json"))["suites"]]


def test_a_plugin_gets_globs_a_cost_and_a_list_of_skills_without_cases(bench, kit, init):
    kit.skill("bare", cases=0)
    kit.skill("picky", cases=0)
    bench.write("skills/picky/evals/evals.json", [{"query": "Go.", "should_trigger": True}])
    report = init(input_price=1, output_price=1)
    assert runs(bench) == ["verify .", "eval skills/*", "trigger skills/*"]
    assert report.details["without_cases"] == ["skills/bare"]
    assert report.usage["calls"] == 3 * 3 * 2 + 3 and report.usage["cost_usd"] > 0
    assert not (bench.dir / ".github").exists() and not (bench.dir / "eval-runs").exists()
    assert (kit.ci().code, kit.ci("--offline").code) == (0, 0)


def test_a_marketplace_with_sets_and_loose_skills(bench, kit, init):
    shutil.rmtree(bench.dir / "skills")
    (bench.dir / ".claude-plugin/plugin.json").unlink()
    listed = [{"name": name, "source": f"./plugins/{name}"} for name in ("one", "two")]
    market = {"name": "m", "owner": {"name": "qa"}, "plugins": listed}
    bench.write(".claude-plugin/marketplace.json", market)
    for name in ("one", "two"):
        bench.write(f"plugins/{name}/.claude-plugin/plugin.json", {"name": name})
        kit.skill(f"of-{name}", shelf=f"plugins/{name}/skills")
    kit.skill("mine", shelf=".claude/skills")
    kit.skill("odd", shelf="my skills")
    for shelf in ("node_modules/x", "dist", "tests/fixtures", ".claude/skills/mine/templates"):
        kit.skill("unwanted", shelf=shelf)
    bench.write(".gitignore", "dist/\n")
    bench.golden(item("Red.", "Red."))
    bench.write("checks/verify.json", {"skill": "../golden/skill"})
    report = init()
    assert runs(bench) == [
        *("verify .", "verify checks", "verify .claude/skills/*", "verify 'my skills/*'"),
        *("eval .claude/skills/*", "eval golden", "eval 'my skills/*'", "eval plugins/*/skills/*"),
    ]
    assert (len(report.details["skills"]), report.details["without_cases"]) == (5, [])
    assert report.warnings == ()


def test_a_repository_that_is_one_skill(bench, repo, kit, init):
    shutil.copytree(bench.dir / "skills/a", bench.dir / "a")
    bench.dir /= "a"
    init(folder=bench.dir, workflow=True, action="acme/aissert@v1")
    assert runs(bench) == ["verify .", "eval ."]
    step = parse_yaml(bench.read(f"../{FILE}"), "")["jobs"]["skills"]["steps"][-1]
    assert (step["uses"], step["with"]["working-directory"]) == ("acme/aissert@v1", "a")
    assert (kit.ci().code, repo.ci("--offline").code) == (0, 0)


def test_nothing_is_overwritten_and_what_the_file_lacks_is_named(bench, init):
    files = {"aissert.json": '{"suites": [{"run": "eval skills/a"}]}', FILE: "mine"}
    for name, text in files.items():
        bench.write(name, text)
    report = init(workflow=True)
    assert {name: bench.read(name) for name in files} == files and not report.details["written"]
    assert "No suite of it runs `eval` on: skills/b, skills/c." in report.notes


@pytest.mark.parametrize(
    ("flag", "answer", "asked", "written"),
    [
        (None, True, 1, True),
        (None, False, 1, False),
        (False, True, 0, False),
        (True, False, 0, True),
    ],
)
def test_the_workflow_is_offered(bench, init, flag, answer, asked, written):
    questions = []
    init(workflow=flag, confirm=lambda question: questions.append(question) or answer)
    assert (len(questions), Path(FILE).exists()) == (asked, written)


def test_with_no_terminal_it_asks_nothing_and_its_workflow_needs_no_key(bench, repo, kit):
    (bench.dir / "aissert.json").unlink()
    ran = bench.run("init", stdin="y\n")
    assert ran.code == 0 and "init --workflow" in ran.out and not (bench.dir / FILE).exists()
    assert (
        "No model is available" in ran.out
        and "replace OWNER" in bench.run("init", "--workflow").out
    )
    kit.ci()
    repo.branch()
    command = parse_yaml(bench.read(FILE), "")["jobs"]["skills"]["steps"][-1]["with"]["command"]
    kit.skill("a", wrong=1)
    kit.ci("--update")
    ran = run_action(bench, command=command.replace("${{ github.base_ref }}", "main"))
    assert ran.code == 1 and "skills/a: FAIL" in ran.summary and "skills/b: skipped" in ran.summary


def test_a_folder_with_nothing_to_test_is_refused(bench):
    for words, cause in (((), "holds no SKILL.md"), (("lost",), "is not a folder")):
        ran = bench.run("init", *words)
        assert ran.code == 2 and cause in ran.err and not (bench.dir / "aissert.json").exists()


def test_ctrl_d_declines_the_workflow(monkeypatch):
    typed = iter(["", "y\n"])  # a terminal can still be read after it
    monkeypatch.setattr("sys.stdin", SimpleNamespace(readline=typed.__next__, isatty=lambda: True))
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert parse("init", []).options.confirm("Write it?") is False
