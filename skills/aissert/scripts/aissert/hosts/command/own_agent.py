"""Any agent that takes an OpenAI-compatible base URL, as the agent of a scenario.

It prints no events, so its tool calls are read from what it sends the scripted model.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.attempt import AttemptFailed
from ...core.errors import AissertError
from ...core.evidence import READ, RUN, WRITE, ToolUse
from ...core.process import Children, Finished
from ...core.request import Request
from ...core.session import CALL, SAY, Step
from ..base import HostSettings
from ..mount import folder_name, mount, places_of
from ..scripted.environment import DUMMY_KEY, fresh_environment
from ..scripted.turns import ModelRequest, ToolCall
from ..session import AgentResult, Launch
from ..stage import Stage
from ..tool_uses import tool_use
from ..watched import WatchableSession
from .output import final_text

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


class OwnAgentSession(WatchableSession):
    def __init__(self, stage: Stage, children: Children, settings: HostSettings) -> None:
        super().__init__(stage, children)
        self._command = _WORD.sub(lambda w: _anchored(w[0], settings.folder), settings.command)
        self._model = settings.model
        self._made: list[tuple[Step, ToolCall, int]] = []
        for skill in stage.workspace.skills:
            copy = self.copies[skill.root] = stage.scratch / "skills" / folder_name(skill)
            mount(skill, copy, invoked=False)
            self.places = places_of(skill, copy) | self.places

    def launch(self, request: Request) -> Launch:
        url = self.scripted_url
        env = fresh_environment(self.stage.scratch / "home") if url else dict(os.environ)
        if url:
            env |= dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{url}/v1")
            env["OPENAI_API_KEY"] = DUMMY_KEY
        env |= {f"AISSERT_{name}": place for name, place in self.places.items()}
        env |= {"AISSERT_WORKSPACE": str(self.stage.folder), "AISSERT_MODEL": self._model}
        return Launch(self._command, request.prompt, env)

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

    def read(self, done: Finished) -> AgentResult:
        requests = self.model_requests
        results = {n: text for request in requests for n, text in enumerate(request.tool_results)}
        messages, calls, made = list[str](), list[ToolUse](), iter(self._made)
        # Each request took a step. The last step, if it is a message, is what the agent prints.
        for number, step in enumerate(self.spec.script[: len(requests)], 1):
            if step.action == SAY and number < len(requests):
                messages.append(step.text)
            elif step.action in (*_SHAPES, CALL) and (entry := next(made, None)):
                use = self._use(*entry[:2], results.get(entry[2]))
                calls.append(replace(use, messages_before=len(messages)))
        try:
            text = final_text(done)
        except AttemptFailed as failure:
            return AgentResult("", messages, calls, failure=failure)
        messages += [text] if text.strip() else []
        return AgentResult(text, messages, calls, model=self._model or None)

    def _use(self, step: Step, call: ToolCall, result: str | None) -> ToolUse:
        """A call whose result never came back has failed."""
        use = tool_use(
            call.name if step.action == CALL else step.action,
            call.arguments if step.action == CALL else {"command": step.target},
            result or "",
            self.stage.folder,
            error=result is None or bool(_FAILED.search(result)),
            denied=bool(_DENIED.match(result or "")),
        )
        return replace(use, native=call.name, arguments=call.arguments)


def _anchored(word: str, folder: Path) -> str:
    """A word of the command, made absolute if it names a file in `folder`.

    The agent starts in its workspace, where `python3 agent.py` would not find the file.
    """
    name = word.strip("'\"")
    with suppress(OSError):
        is_a_path = re.search(r"[./\\]", name) and not Path(name).is_absolute()
        if is_a_path and (folder / name).is_file():
            full = os.path.abspath(folder / name)
            return f'"{full}"' if os.name == "nt" else shlex.quote(full)
    return word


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
    made = f"mkdir -p {shlex.quote(folder)} && " if folder else ""
    commands = {READ: f"cat {path}", WRITE: f"{made}printf %s {text} > {path}"}
    return Step(RUN, commands.get(step.action, step.target))
