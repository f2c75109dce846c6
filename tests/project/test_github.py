"""The Action's own step, run as a runner would run it, and the workflows' text."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest

from support.action import ACTION, run_action, shell_steps
from support.bench import ROOT, item

WORKFLOWS = sorted((ROOT / ".github/workflows").glob("*.yml"))


@pytest.fixture
def action(bench, posix):
    return partial(run_action, bench)


def test_a_failed_gate_fails_the_step_and_its_run_is_shown_and_kept(bench, action):
    bench.golden(item("Red.", "Red.", "Blue."))
    bench.write("eval-runs/old/report.md", "OLD")
    ran = action(command=shlex.join(["eval", "golden", *bench.backend, "--canary", "off"]))
    assert (ran.code, ran.outputs["verdict"], ran.outputs["exit-code"]) == (1, "fail", "1")
    assert set(re.findall(r"steps\.aissert\.outputs\.([\w-]+)", ACTION)) == set(ran.outputs)
    (kept,) = Path(ran.outputs["reports"]).glob("eval-runs/*")
    assert ran.summary == bench.read(kept / "report.md") and "Blue." in ran.summary
    assert bench.run("check", kept, "--json").value("recall") == 0.5


def test_a_cancelled_job_keeps_its_recording(bench, action):
    bench.golden(item("Red.", "Red."))
    bench.rules({"role": "recall", "sleep": 30})
    ran = action(command=shlex.join(bench.eval_words()), cancel_when=lambda: bench.jobs("recall"))
    assert (ran.code, ran.outputs["verdict"]) == (2, "error")
    assert bench.calls(Path(ran.outputs["reports"], "run")) == bench.calls() != []


def test_a_check_shows_its_own_verdict_and_never_an_old_report(bench, action):
    bench.golden(item("Red.", "Red."))
    bench.eval()
    passed = action(command="check run")
    assert (passed.code, passed.outputs["verdict"]) == (0, "pass") and "PASS" in passed.summary
    bench.golden(item("Changed.", "Changed."))
    stale = action(command="check run")
    assert (stale.code, stale.outputs["verdict"]) == (2, "error")
    assert "Record again" in stale.summary and "PASS" not in stale.summary
    assert [path.name for path in Path(stale.outputs["reports"]).iterdir()] == ["output.txt"]
    assert stale.outputs["artifact-name"] != passed.outputs["artifact-name"]


def test_text_is_obeyed_by_neither_shell_nor_runner_nor_markdown(bench, action):
    ran = action(command="check '$(ls >made) ```'")
    assert ran.code == 2 and not (bench.dir / "made").exists()
    first, *_, last = ran.out.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert "````text\n" in ran.summary and "$(ls >made) ```" in ran.summary


@pytest.mark.parametrize(("report", "path"), [("", "aissert-report.md"), ("a b.md", "a b.md")])
def test_the_pack_inputs_become_a_pack_check(tree, action, report, path):
    launcher = "import sys; open(sys.argv[-1], 'w').write(repr(sys.argv[1:]) + 'x' * 2**21)"
    tree.write("skills/aissert/scripts/run.py", launcher)
    ran = action(tree.dir, pack="my pack", predictions="p.jsonl", report=report)
    words = ["pack", "check", "my pack", "-p", "p.jsonl", "--report", path]
    assert ran.summary.startswith(repr(words)) and len(ran.summary) < 2**20
    assert (Path(ran.outputs["reports"]) / path).stat().st_size > 2**21


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "give either"),
        ({"command": "demo", "pack": "p", "predictions": "f"}, "give either"),
        ({"pack": "p"}, "go together"),
        ({"command": "demo", "report": "r.md"}, "only for"),
        ({"command": "check 'run"}, "No closing quotation"),
    ],
)
def test_inputs_that_make_no_command_are_refused(action, inputs, cause):
    ran = action(**inputs)
    assert ran.code == 2 and cause in ran.err


@pytest.mark.parametrize("path", [ROOT / "action.yml", *WORKFLOWS], ids=lambda path: path.name)
def test_no_value_is_pasted_into_a_shell_and_no_fork_can_write(path):
    text = path.read_text(encoding="utf-8")
    assert not [step for step in shell_steps(text) if "${{" in step]
    assert "pull_request_target" not in text and "workflow_run" not in text
    assert path.name == "action.yml" or "\npermissions:\n  contents: read\n\n" in text
    for job in re.split(r"\n  [\w-]+:\n", text) if "  pull_request:" in text else ():
        assert ": write" not in job or "head.repo.full_name == github.repository" in job


def test_the_workflows_pass_actionlint(bench):
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint on PATH; .ci/run installs it from conda-forge")
    bench.add_programs("shellcheck")
    ran = bench.run(*WORKFLOWS, program=[shutil.which("actionlint")])
    assert ran.code == 0, ran.out + ran.err
