"""Any agent that takes an OpenAI-compatible base URL, as the agent of a scenario.

It prints no events, so its tool calls are read from what it sends the scripted model.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.attempt import AttemptFailed
from ..core.errors import AissertError
from ..core.evidence import READ, RUN, WRITE, ToolUse
from ..core.process import Children, Finished
from ..core.session import CALL, SessionSpec, Step
from .command import final_text
from .mount import folder_name, mount, places_of
from .scripted.environment import DUMMY_KEY, fresh_environment
from .scripted.turns import ModelRequest, ToolCall, Turn
from .sessions import AgentResult, Launch
from .stage import Stage
from .tool_uses import tool_use

_PATH, _CONTENT, _COMMAND = "path|^file(_?name)?$", "content|text|data", "command|cmd"
# For each action: a pattern for the tool's name, and one for each parameter that it must have.
_SHAPES = {
    READ: ("read|view|open|cat", (_PATH,)),
    WRITE: ("write|create|save", (_PATH, _CONTENT)),
    RUN: ("bash|shell|run|exec|command|terminal", (_COMMAND,)),
}
_DENIED = re.compile(r"\W*(error\W+)?(permission |access )?denied\b", re.IGNORECASE)
_FAILED = re.compile(
    r"""\A\W*error\b(?!"\s*:\s*(null|false|""))"""
    r"""|\b(exit(ed with)?|return)[ _]?(code|status)["':= ]*-?[1-9]""",
    re.IGNORECASE,
)
_WORD = re.compile(r"""(?:[^\s'"]|'[^']*'|"[^"]*")+""")


class OwnAgent:
    def __init__(self, command: str, model: str, stage: Stage, session: SessionSpec) -> None:
        self._command, self._model, self._stage = _WORD.sub(_anchored, command), model, stage
        self._made: list[tuple[Step, ToolCall, int]] = []
        self.places: dict[str, str] = {}
        for skill in filter(None, (stage.workspace.skill, *session.loaded)):
            copy = stage.scratch / "skills" / folder_name(skill)
            mount(skill, copy, invoked=False)
            self.places = places_of(skill, copy) | self.places

    def launch(self, task: str, url: str | None, children: Children) -> Launch:
        env = fresh_environment(self._stage.scratch / "home") if url else dict(os.environ)
        if url:
            env |= dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{url}/v1")
            env["OPENAI_API_KEY"] = DUMMY_KEY
        env |= {f"AISSERT_{name}": place for name, place in self.places.items()}
        env |= {"AISSERT_WORKSPACE": str(self._stage.folder), "AISSERT_MODEL": self._model}
        return Launch(self._command, task, env)

    def call_for(self, step: Step, request: ModelRequest) -> ToolCall:
        tools = dict(_offered(request.body))
        call: ToolCall | None = ToolCall(step.target, step.arguments)
        if step.action != CALL:
            call = _fitted(step, tools) or _fitted(_as_command(step), tools)
        if call is None:
            raise AissertError(
                f"--command: none of the agent's tools ({', '.join(tools) or 'it offers none'}) "
                f'seems to {step.action}. Name one in the script, as {{"call": ..., "arguments": '
                "{...}}."
            )
        self._made.append((step, call, len(request.tool_results)))
        return call

    def aside(self, request: ModelRequest) -> Turn | None:
        return None

    def picked(self, output: bytes) -> tuple[str, ...]:
        return ()

    def account(self, done: Finished, requests: Sequence[ModelRequest]) -> AgentResult:
        results = {n: text for request in requests for n, text in enumerate(request.tool_results)}
        calls = [self._use(step, call, results.get(n)) for step, call, n in self._made]
        try:
            return AgentResult(final_text(done), calls, None, self._model or None)
        except AttemptFailed as failure:
            return AgentResult("", calls, failure)

    def _use(self, step: Step, call: ToolCall, result: str | None) -> ToolUse:
        """A call whose result never came back has failed."""
        use = tool_use(
            call.name if step.action == CALL else step.action,
            call.arguments if step.action == CALL else {"command": step.target},
            result or "",
            self._stage.folder,
            error=result is None or bool(_FAILED.search(result)),
            denied=bool(_DENIED.match(result or "")),
        )
        return replace(use, native=call.name, arguments=call.arguments)


def _anchored(word: re.Match[str]) -> str:
    """The agent starts in its workspace, where `python3 agent.py` would not find the file."""
    name = word[0].strip("'\"")
    with suppress(OSError):
        if Path(name).is_file() and not Path(name).is_absolute() and re.search(r"[./\\]", name):
            full = os.path.abspath(name)
            return f'"{full}"' if os.name == "nt" else shlex.quote(full)
    return word[0]


def _offered(body: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for tool in body.get("tools") or []:
        function = tool.get("function") or tool
        yield function.get("name", ""), (function.get("parameters") or {}).get("properties") or {}


def _fitted(step: Step, tools: Mapping[str, Mapping[str, Any]]) -> ToolCall | None:
    wanted, patterns = _SHAPES[step.action]
    for name in sorted(tools, key=len):  # read_file before read_many_files
        keys = [next((k for k in tools[name] if re.search(p, k, re.I)), "") for p in patterns]
        if re.search(wanted, name, re.IGNORECASE) and all(keys):
            arguments: dict[str, Any] = dict(zip(keys, (step.target, step.text)))
            if step.action == RUN and tools[name][keys[0]].get("type") == "array":
                arguments[keys[0]] = ["sh", "-c", step.target]
            return ToolCall(name, arguments)
    return None


def _as_command(step: Step) -> Step:
    """For an agent that has only a shell."""
    path, text = shlex.quote(step.target), shlex.quote(step.text)
    folder = os.path.dirname(step.target)
    made = f"mkdir -p {shlex.quote(folder)} && " * bool(folder)
    commands = {READ: f"cat {path}", WRITE: f"{made}printf %s {text} > {path}"}
    return Step(RUN, commands.get(step.action, step.target))
