"""One trial of an agent in a workspace. A host says how to start its agent, and how to read it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.attempt import AttemptFailed, timed_out
from ..core.errors import AissertError
from ..core.evidence import MCP_PREFIX, Evidence, SessionOutcome, ToolUse
from ..core.files import relative
from ..core.process import Children, Finished
from ..core.request import Reply, Request, Usage
from ..core.skill_reads import reads_of
from .faults import raise_for_faults
from .stage import Stage

MOST_RESULT = 1024 * 1024  # characters, of one tool call


@dataclass(frozen=True)
class Launch:
    """How to start an agent. A case's "env" outranks `env`, and `fixed_env` outranks both.

    It starts in the workspace, unless `folder` is given.
    """

    command: str | Sequence[str]
    stdin: str
    env: Mapping[str, str]
    fixed_env: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None


@dataclass(frozen=True)
class AgentResult:
    """What an agent said and did in one turn. `text` is the last of its `messages`.

    `failure` says why it did not finish. `flaw` says why `text` cannot be scored as a skill's
    output: the failure, or else a cut or a blank. A denied call is no flaw: it is evidence.
    """

    text: str
    messages: Sequence[str] = ()
    calls: Sequence[ToolUse] = ()
    failure: Exception | None = None
    flaw: Exception | None = None
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    notes: tuple[str, ...] = ()
    out_of_turns: bool = False
    described: bool | None = None


class Session(ABC):
    """Call `send` and `evidence` once a turn, and `close` at the end.

    A host notes in `copies` where it mounts each skill's root.
    """

    def __init__(self, stage: Stage, children: Children) -> None:
        self.stage, self.children = stage, children
        self.copies: dict[Path, Path] = {}
        self._turns: list[AgentResult] = []
        self._outcome: SessionOutcome | None = None
        self._first: Launch | None = None
        self._kept = ExitStack()  # what lasts from one turn to the next

    @property
    def is_offline(self) -> bool:
        """Whether a command's network error is the sandbox's doing. A fixture may act one out."""
        workspace = self.stage.workspace
        has_fixtures = bool(workspace.session and workspace.session.commands)
        return not has_fixtures and "WebFetch" not in workspace.agent_config.tools

    @abstractmethod
    def launch(self, request: Request) -> Launch:
        """Mount what the agent needs, and say how to start it."""

    def go_on(self, first: Launch, request: Request) -> Launch:
        """The same for a later turn, given how the first was started."""
        return self.launch(request)

    @abstractmethod
    def read(self, done: Finished) -> AgentResult:
        """Make sense of the agent's output. Raises only if the agent was set up wrongly."""

    def send(self, request: Request, timeout: float) -> Reply:
        """Run one turn. Raises unless its last message can be scored."""
        done = self._run(self._launch(request), timeout)
        if done.timed_out:
            raise timed_out(timeout)
        result = self.read(done)
        if result.flaw:
            raise result.flaw
        self._turns.append(result)
        return Reply(result.text, result.model, result.usage, result.notes)

    def evidence(self) -> Evidence:
        """The last turn's words and calls, and all files so far. Raises if the harness failed."""
        calls, messages = (
            tuple(map(_stored, self._turns[-1].calls)),
            tuple(self._turns[-1].messages),
        )
        raise_for_faults(self.stage, calls, self._turns[-1].usage)
        files = self.stage.capture.states()
        reads = self._skill_reads(calls)
        return Evidence(calls, files, outcome=self._outcome, messages=messages, skill_reads=reads)

    def _skill_reads(self, calls: Sequence[ToolUse]) -> dict[str, dict[str, str]]:
        reads: dict[str, dict[str, str]] = {}
        for skill in self.stage.workspace.skills:
            if skill.plugin and (copy := self.copies.get(skill.root)):
                # A call may reach it by a relative path, so only its own part is looked for.
                start = (
                    self.stage.folder if self.stage.folder in copy.parents else self.stage.scratch
                )
                if found := reads_of(calls, skill, relative(copy, start)):
                    reads.setdefault(skill.plugin, {}).update(found)
        return reads

    def close(self) -> None:
        self._kept.close()

    def _launch(self, request: Request) -> Launch:
        if self._first and self._turns:
            return self.go_on(self._first, request)
        self._first = self.launch(request)
        return self._first

    def _environment(self, launch: Launch) -> dict[str, str]:
        return {**launch.env, **self.stage.workspace.agent_config.env, **launch.fixed_env}

    def _run(
        self, launch: Launch, timeout: float, until: Callable[[bytes], bool] | None = None
    ) -> Finished:
        folder, env = launch.folder or self.stage.folder, self._environment(launch)
        return self.children.run(launch.command, launch.stdin, timeout, folder, env, until=until)


def raised_by(*checks: Callable[[], object]) -> Exception | None:
    """What the first check to fail raises."""
    try:
        for check in checks:
            check()
    except (AttemptFailed, AissertError) as raised:
        return raised
    return None


def _stored(call: ToolUse) -> ToolUse:
    """The call as it is stored. An MCP reply grounds claims, so it is never cut.

    Any other keeps both its ends, since a test run's verdict comes last.
    """
    result = call.result
    if len(result) > MOST_RESULT and not call.tool.startswith(MCP_PREFIX):
        half, cut = MOST_RESULT // 2, len(result) - MOST_RESULT
        result = f"{result[:half]}\n[{cut} characters were left out here]\n{result[-half:]}"
    return replace(call, result=result)
