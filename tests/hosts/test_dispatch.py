"""The dispatcher: whose host answers a request, and where a trial's oracles run."""

import json
import os
import shlex
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from aissert.core.attempt import AttemptFailed, Pending, WorkspaceLost
from aissert.core.caller import Caller
from aissert.core.errors import AissertError
from aissert.core.evidence import FILE, FOLDER, LINK, Evidence, FileChange
from aissert.core.request import ORACLE, RECALL, TARGET, ModelRef, Request, Slot, TrialRef
from aissert.core.workspace import AgentConfig, CaptureSpec, Workspace
from aissert.hosts import snapshot
from aissert.hosts.choose import choose
from aissert.hosts.dispatch import Dispatcher
from aissert.hosts.mailbox import hand_in
from aissert.hosts.options import ModelOptions
from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.suites.skill_files import load_skill
from support.bench import SKILL
from support.hosts import shell

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the agents are shell commands")

GIVEN = {"keep.txt": b"kept", "old/gone.txt": b"gone", "edit.txt": b"before", "run.sh": b"true"}
# Prints a digest of every path in the workspace: its kind, mode and content.
FINGERPRINT = (
    sys.executable,
    "-c",
    "import hashlib, pathlib; paths = sorted(pathlib.Path().rglob('*'));"
    "seen = [(str(p), p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in paths];"
    "print(len(seen), hashlib.sha256(repr(seen).encode()).hexdigest())",
)


def ask(model, role=TARGET, workspace=None):
    return Request(Slot("a", 1, role), model, {"input": "Go."}, key="ab" * 16, workspace=workspace)


class Trials:
    """Runs a shell script as the agent, and then its oracles."""

    def __init__(self, folder, stack):
        self.scratch, self._folder, self._stack = folder / "tmp", folder, stack
        self.scratch.mkdir()

    def dispatcher(self, *bound):
        return self._stack.enter_context(closing(Dispatcher(bound, self._folder / "run")))

    def run(self, script, *commands):
        options = ModelOptions(command=f'cd "$AISSERT_WORKSPACE" && {script} && echo Done.')
        bound = choose(options, Caller()).target
        self.workspace = Workspace(None, AgentConfig(files=GIVEN), (), CaptureSpec((), commands))
        self.first = self.dispatcher(bound)
        evidence = self.first.call(ask(bound.model, workspace=self.workspace), 20).evidence
        return Evidence.from_json(json.loads(json.dumps(evidence.to_json())))

    def oracles(self, dispatcher, evidence, timeout=20):
        request = ask(ModelRef("local"), ORACLE, self.workspace)
        payload = {"commands": [list(words) for words in self.workspace.capture.commands]}
        request = replace(request, payload=payload, trial=TrialRef(request.key, evidence))
        return dispatcher.call(request, timeout).evidence.commands


@pytest.fixture
def trials(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    with ExitStack() as stack:
        yield Trials(tmp_path, stack)


def test_a_trial_returns_before_its_oracle_is_found_to_be_missing(trials):
    evidence = trials.run("true", ("no-such-oracle",))
    assert (evidence.messages, evidence.commands) == (("Done.\n",), ())
    with pytest.raises(AissertError, match="no-such-oracle cannot be run"):
        trials.oracles(trials.first, evidence)
    assert not list(trials.scratch.iterdir())


def test_a_restored_workspace_is_the_one_that_the_agent_left(trials):
    script = (
        "rm old/gone.txt && echo after > edit.txt && chmod 750 run.sh && mkdir -p empty deep/er && "
        r"printf '\377\000' > deep/er/data && ln -s ../keep.txt deep/near && "
        'ln -s "$PWD/edit.txt" far && chmod 555 deep/er'
    )
    evidence = trials.run(script, FINGERPRINT)
    (held,) = trials.oracles(trials.first, evidence)
    assert held.code == 0 and held.output.startswith("10 ")
    assert trials.oracles(trials.dispatcher(), evidence) == (held,)
    assert "keep.txt" not in evidence.changes and evidence.changes["run.sh"].content is None


def test_a_real_agents_messages_and_files_outlast_its_workspace(
    bench, trials, host, sandbox, monkeypatch
):
    making = Turn("Looking.", calls=(ToolCall(*shell(host, "echo new > made")),))
    host.script = lambda request: Turn("Made it.") if request.tool_results else making
    skill = load_skill(bench.write("skill/SKILL.md", SKILL).parent, "echo")
    capture = CaptureSpec(commands=(FINGERPRINT, ("cat", "made")))
    trials.workspace = Workspace(skill, AgentConfig(("Bash",), files=GIVEN), (), capture)
    monkeypatch.setattr(tempfile, "tempdir", str(bench.tmp))
    with mock.patch.dict(os.environ, bench.env, clear=True):
        bound = choose(ModelOptions(host.name), Caller()).target
        first = trials.dispatcher(bound)
        evidence = first.call(ask(bound.model, workspace=trials.workspace), 60).evidence
        held = trials.oracles(first, evidence)
    assert evidence.messages == ("Looking.", "Made it.")
    assert held[1].output == "new", evidence.tool_calls
    assert trials.oracles(trials.dispatcher(), evidence) == held


def test_an_oracle_that_timed_out_is_tried_again_on_untouched_files(trials, tmp_path):
    tried = shlex.quote(str(tmp_path / "tried"))
    oracle = f"cat made && rm made && if mkdir {tried} 2>/dev/null; then sleep 60; fi"
    evidence = trials.run("echo whole > made", ("sh", "-c", oracle))
    with pytest.raises(AttemptFailed, match="took over 2 s"):
        trials.oracles(trials.first, evidence, timeout=2)
    (again,) = trials.oracles(trials.first, evidence)
    assert (again.code, again.output) == (0, "whole")


@pytest.mark.parametrize(
    "script",
    [
        f"head -c {snapshot.MOST_BYTES // 2 + 1} /dev/zero | tee one > made",
        'echo "$SOME_API_KEY" > made',
        "pwd > made",
        "mkfifo made",
        "ln -s ../beside made",
    ],
)
def test_a_workspace_that_cannot_be_copied_serves_only_while_it_is_held(
    trials, monkeypatch, script
):
    monkeypatch.setenv("SOME_API_KEY", "dummy-key-for-these-tests")
    evidence = trials.run(script, ("ls", "-d", "made"))
    assert not evidence.restorable and set(evidence.changes) <= {"one", "made"}
    with pytest.raises(WorkspaceLost):
        trials.oracles(trials.dispatcher(), evidence)
    assert trials.oracles(trials.first, evidence)[0].code == 0


def test_a_workspace_is_held_only_for_commands_and_only_until_the_run_ends(trials):
    assert not trials.run("echo new > made").restorable
    assert not list(trials.scratch.iterdir())
    trials.run("true", ("true",))
    assert list(trials.scratch.iterdir())
    trials.first.close()
    assert not list(trials.scratch.iterdir())


@pytest.mark.parametrize(
    "changes",
    [
        {"../outside/new": FileChange(FILE, 0o644, "")},
        {"OUTSIDE/new": FileChange(FOLDER, 0o755)},
        {"door": FileChange(LINK, content="OUTSIDE"), "door/new": FileChange(FILE, 0o644, "")},
        {"door": FileChange(LINK, content="OUTSIDE"), "door/new": FileChange(LINK, content="x")},
    ],
)
def test_a_stored_snapshot_cannot_write_outside_its_workspace(tmp_path, changes):
    outside = tmp_path / "outside"
    outside.mkdir()
    placed = {
        name.replace("OUTSIDE", str(outside)): replace(
            change, content=change.content and change.content.replace("OUTSIDE", str(outside))
        )
        for name, change in changes.items()
    }
    with pytest.raises(WorkspaceLost):
        snapshot.restore(placed, {}, tmp_path / "workspace")
    assert not list(outside.iterdir())


def test_judges_keep_their_own_key_when_they_share_the_targets_model(trials, serve, monkeypatch):
    server = serve(lambda request: Turn("ok"))
    monkeypatch.setenv("AISSERT_TARGET_API_KEY", "for-the-target")
    monkeypatch.setenv("AISSERT_JUDGE_API_KEY", "for-the-judges")
    choice = choose(ModelOptions("openai", base_url=server.url, model="m"), Caller())
    assert choice.target.model == choice.judge.model
    dispatcher = trials.dispatcher(choice.target, choice.judge)
    for role in (RECALL, TARGET):
        dispatcher.call(ask(choice.target.model, role), 20)
    keys = [request.headers["authorization"] for request in server.requests]
    assert keys == ["Bearer for-the-judges", "Bearer for-the-target"]


def test_a_command_runs_in_the_callers_folder(trials, tmp_path):
    bound = choose(ModelOptions(command="pwd -P"), Caller(folder=tmp_path)).target
    said = trials.dispatcher(bound).call(ask(bound.model), 20).text
    assert Path(said.strip()) == tmp_path.resolve()


def test_a_relayed_request_waits_in_the_mailbox_until_its_reply_is_stored(trials, tmp_path):
    bound = choose(ModelOptions("host"), Caller()).target
    request, first = ask(bound.model), trials.dispatcher(bound)
    assert not first.continuing
    with pytest.raises(Pending):
        first.call(request, 20)
    first.publish([request], ())
    hand_in(tmp_path / "run", request.id, "Up.")

    second = trials.dispatcher(bound)
    assert second.continuing and second.waiting_ids() == {request.id}
    assert second.call(request, 20).text == "Up."
    second.publish([], {request.key})
    assert not second.waiting_ids()
