"""Starting aissert and its hook on machines that are not like ours, as far as Linux can show."""

import json
import os
import re
import shutil
import socket
import sys

import pytest

from aissert.hosts.scripted.server import ScriptedModel
from aissert.suites.skill_files import load_skill
from support.action import run_action
from support.bench import ROOT, SCRIPTS, item

pytestmark = pytest.mark.skipif(os.name == "nt", reason="its stand-ins are shell scripts")

HOOKS = json.loads((ROOT / "hooks/hooks.json").read_bytes())["hooks"]
(HOOK,) = {hook["command"] for (entry,) in HOOKS.values() for hook in entry["hooks"]}
PYTHON = f'[ "$1" = -3 ] && shift; exec "{sys.executable}" "$@"'


def stand_in(bench, name, code):
    (bench.bin / name).unlink(missing_ok=True)  # a link to the real one
    bench.write(bench.bin / name, f"#!/bin/sh\n{code}\n").chmod(0o755)


@pytest.fixture
def stub(bench):
    """Makes `python3` what it is on Windows, and returns the file that shows it was started."""
    started = bench.tmp / "started"
    stand_in(bench, "python3", f": > {started}; echo Python was not found >&2; exit 49")
    return started


@pytest.fixture(params=["sh", "bash", "pwsh"])
def hook(request, bench):
    """Runs the hook's command as Claude Code would, in each of its shells."""
    if not (shell := shutil.which(request.param)):
        pytest.skip(f"needs {request.param} on PATH; .ci/run installs it from conda-forge")
    words, command = ["-c"], HOOK
    if request.param == "pwsh":
        words, command = ["-NoProfile", "-NonInteractive", "-Command"], HOOK.replace("${", "${env:")
        bench.add_programs("dirname")
        bench.env.update(POWERSHELL_TELEMETRY_OPTOUT="1", DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
    bench.env["CLAUDE_PLUGIN_ROOT"] = str(ROOT)

    def fire(agent, prompt):
        arguments = {"subagent_type": agent, "prompt": prompt, "description": "é 100%s \\n $x"}
        event = {"hook_event_name": "PreToolUse", "cwd": str(bench.dir), "tool_use_id": "u"}
        given = json.dumps({**event, "tool_input": arguments}, ensure_ascii=False)
        ran = bench.run(*words, command, program=[shell], stdin=given)
        assert (ran.code, ran.err) == (0, "")
        return ran.out and ran.json["hookSpecificOutput"]["updatedInput"]

    return fire


def test_the_hook_finds_a_python_that_works_and_is_otherwise_silent(bench, stub, hook):
    bench.write("run/pending/target-000000000000.json", {"role": "target"})
    bench.write("run/messages/target-000000000000.txt", "Größe")
    assert not hook("Explore", "Look.") and not stub.exists()
    assert not hook("aissert:skill-runner", "target-000000000000") and stub.exists()
    for name in ("py", "python"):
        stand_in(bench, name, PYTHON)
        given = hook("aissert:skill-runner", "target-000000000000")
        assert (given["prompt"], given["description"]) == ("Größe", "é 100%s \\n $x")
        stand_in(bench, name, "exit 49")


@pytest.mark.parametrize("python", ["python", "py -3"])
def test_the_next_command_names_a_python_that_works_and_that_the_skills_allow(bench, stub, python):
    stand_in(bench, python.split()[0], PYTHON)
    bench.golden(item("Red.", "Red."))
    again = re.search("Continue with: (.*)", bench.eval("--max-calls", "1").err)[1]
    assert again.startswith(f'{python} "{SCRIPTS / "run.py"}" ')
    assert bench.run("-c", f"{again} --max-calls 9", program=["sh"]).code == 0
    for skill in ("eval", "smoke", "compare", "verify", "new", "init"):
        text = (ROOT / "skills" / skill / "SKILL.md").read_text(encoding="utf-8")
        assert f'Bash({python} "' in text and f'PowerShell({python} "' in text


def test_the_action_passes_the_stub_by_and_opens_the_sandbox_only_when_asked(bench, stub):
    assert run_action(bench, command="--version").code == 2
    stand_in(bench, "python", PYTHON)
    stand_in(bench, "sudo", 'echo "$@" >> sudo.log')
    bench.env["RUNNER_OS"] = "Linux"
    assert run_action(bench, command="--version").code == 0
    assert not (bench.dir / "sudo.log").exists()
    assert run_action(bench, command="--version", sandbox="true").code == 0
    assert "kernel.apparmor_restrict_unprivileged_userns=0" in bench.read("sudo.log")


def test_the_scripted_model_looks_up_no_name(monkeypatch):
    asked = []
    monkeypatch.setattr(socket, "getfqdn", asked.append)
    ScriptedModel(print).server_close()
    assert asked == []


@pytest.mark.parametrize(
    "module", ["aissert.cli.main", "aissert.cli.console", "aissert.runs.runner"]
)
def test_ctrl_c_during_an_import_is_exit_2(bench, module):
    code = (
        "import runpy, signal, sys\n"
        f"press = lambda e, a: e == 'import' and a[0] == {module!r} and signal.raise_signal(2)\n"
        "signal.signal(2, signal.default_int_handler); sys.addaudithook(press)\n"
        f"runpy.run_path({str(SCRIPTS / 'run.py')!r}, run_name='__main__')"
    )
    ran = bench.run("-c", code, "eval", "golden", program=[sys.executable, "-S"])
    assert (ran.code, ran.err) == (2, "error: Interrupted.\n")


def test_names_may_be_any_in_an_ascii_locale(bench):
    bench.golden(item("Red.", "Red.", id="größe"))
    bench.write("golden/items/größe.json", bench.read("golden/items/a.json"))
    (bench.dir / "golden/items/a.json").unlink()
    suite = {"name": "Größe 日本", "run": bench.eval_words(), "allow_canary_off": True}
    bench.write(
        "aissert.json",
        {"suites": [suite, {"name": "Ü", "run": "check run"}], "allow_canary_off": True},
    )
    bench.env.update(LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    ran = bench.run("ci", "--run-dir", "out", "--json")
    assert (ran.code, ran.statuses) == (0, {"Größe 日本": "pass", "Ü": "pass"})
    assert "PASS" in bench.read("out/Ü/report.md") and bench.read("run/outputs/größe/1.md")


def test_a_command_runs_the_skill_though_it_is_also_named_as_the_judge(bench):
    bench.golden(item("Red.", "Red."))
    ran = bench.eval(backend=["--command", bench.command, "--judge-backend", "command"])
    assert (ran.code, len(bench.jobs("target"))) == (0, 1)


@pytest.mark.parametrize("folder", ["golden/skill", "golden/skill/notes"])
def test_a_run_folder_inside_the_skill_is_no_part_of_it(bench, folder):
    bench.golden(item("Red.", "Red."))
    bench.write("golden/skill/notes/kept.md", "KEPT")
    assert bench.eval("--run-dir", folder, "--min-recall", "1").code == 0
    bench.write(
        "aissert.json",
        {
            "suites": [{"run": "verify golden/skill"}, {"run": f"check {folder}"}],
            "allow_canary_off": True,
        },
    )
    assert bench.run("ci", "--run-dir", "golden/skill/reports").code == 0
    assert set(load_skill(bench.dir / "golden/skill", "").files) == {"SKILL.md", "notes/kept.md"}
