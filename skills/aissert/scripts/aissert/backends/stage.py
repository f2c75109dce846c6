"""One call's scratch folder: lays the workspace out, and records it when the agent is done."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..checks.deed_rules import matches
from ..core.backend import AttemptFailed
from ..core.errors import AissertError
from ..core.files import write
from ..core.job import Usage
from ..core.process import Children
from ..core.secrets import excerpt, hide
from ..core.trace import MCP_PREFIX, RUN, CommandResult, FileState, ToolUse, Trace
from ..core.workspace import Workspace
from ..formats.text import decode
from . import fixture_commands

_MOST_TEXT = 1024 * 1024
_MOST_RESULT = 4000
_OF_THE_HOSTS = (".agents", ".claude", ".codex")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SERVER_GONE = re.compile(r"Connection closed|Transport closed|not connected", re.IGNORECASE)
_NO_SANDBOX = re.compile(r"^(bwrap: |The sandbox couldn't start).*", re.MULTILINE)


def no_sandbox(cause: str) -> AissertError:
    return AissertError(
        f"The host's sandbox cannot start ({excerpt(cause)}), and a shell runs only in it. "
        "On Linux, install bubblewrap and socat, and allow unprivileged user namespaces."
    )


class Stage:
    def __init__(self, workspace: Workspace, scratch: Path) -> None:
        self.workspace, self.scratch, self.folder = workspace, scratch, scratch / "workspace"
        self.folder.mkdir(exist_ok=True)
        for name, data in workspace.allowance.files.items():
            write(self.folder / name, data)
            if data.startswith(b"#!"):
                (self.folder / name).chmod(0o755)
        self.programs, counts = scratch / "programs", scratch / "counts"
        commands = workspace.session.commands if workspace.session else {}
        fixture_commands.install(commands, self.programs, counts, self.folder)
        self.writable = (counts,) if commands else ()  # beside the workspace
        self._before = {name: _hash(path) for name, path in self._watched()}

    def servers(self) -> dict[str, dict[str, Any]]:
        """Each MCP server as `command`, `args` and `env`, or as `url` and `headers`."""
        servers = {}
        for name, settings in self.workspace.allowance.mcp.items():
            if "tools" in settings:
                canned = self.scratch / "mcp" / f"{name}.json"
                write(canned, json.dumps(settings["tools"]))
                stub = Path(__file__).with_name("mcp_stub.py")
                servers[name] = {"command": sys.executable, "args": ["-IS", str(stub), str(canned)]}
            else:
                servers[name] = {k: self._filled(v) for k, v in settings.items() if k != "type"}
        return servers

    def observe(
        self, calls: Iterable[ToolUse], children: Children, timeout: float, usage: Usage
    ) -> Trace:
        """Raises if an MCP server or the sandbox let the agent down: no fault of the skill."""
        calls = tuple(map(_stored, calls))
        for missed in self.scratch.glob("mcp/*.missed"):
            call = excerpt(missed.read_text(encoding="utf-8"))
            cause = f'the MCP server "{missed.stem}" has no canned reply for {call}.'
            raise AttemptFailed(f'{cause} Add one to its "replies".', usage=usage)
        for use in calls:
            if use.tool == RUN and use.error and (said := _NO_SANDBOX.search(use.result)):
                raise no_sandbox(said[0])
            if use.tool.startswith(MCP_PREFIX) and use.error and _SERVER_GONE.search(use.result):
                raise AttemptFailed(f"{use.tool}: its MCP server went down. Check it.", usage=usage)
        after = dict(self._watched())
        files = {name: FileState(exists=False, changed=True) for name in self._before}
        for name, path in after.items():
            changed = name not in self._before or self._before[name] != _hash(path)
            files[name] = FileState(True, changed, _text(path))
        commands = (self._run(c, children, timeout) for c in self.workspace.watch.commands)
        return Trace(calls, files, tuple(commands))

    def _watched(self) -> Iterator[tuple[str, Path]]:
        """A link out of the workspace is passed over, or it could fetch the answers."""
        patterns = self.workspace.watch.files
        for path in sorted(self.folder.rglob("*")) if patterns else ():
            name = path.relative_to(self.folder).as_posix()
            wanted = (
                any(matches(name, p) for p in patterns)
                and name.partition("/")[0] not in _OF_THE_HOSTS
            )
            if wanted and path.exists() and path.resolve().is_relative_to(self.folder.resolve()):
                yield name, path

    def _run(self, command: tuple[str, ...], children: Children, timeout: float) -> CommandResult:
        words, env = self._filled(list(command)), {**os.environ, **self.workspace.allowance.env}
        try:
            done = children.run(words, "", timeout, self.folder, env)
        except OSError as error:
            if not words[0].startswith("."):  # "./x" is the agent's to make; a program is not
                raise AissertError(
                    f"The oracle's {words[0]} cannot be run: {error.strerror}."
                ) from None
            return CommandResult(command, 127, str(error.strerror))
        if done.timed_out:
            raise AttemptFailed(
                f"the oracle's {words[0]} took over {timeout:g} s. Raise --timeout."
            )
        said = done.stdout.decode("utf-8", "replace") + done.complaint
        return CommandResult(command, done.code, excerpt(said))

    def _filled(self, value: Any) -> Any:
        """With `${SUITE}` and `${VARIABLE}` replaced, so that no key need be in a suite's files."""
        if isinstance(value, dict):
            return {key: self._filled(member) for key, member in value.items()}
        if isinstance(value, list):
            return list(map(self._filled, value))
        known = {**os.environ, "SUITE": str(self.workspace.suite or "")}
        for name in _VARIABLE.findall(value):
            if name not in known:
                raise AissertError(
                    f"{name}: is not set, and an MCP server or oracle needs it. Set it."
                )
        return _VARIABLE.sub(lambda variable: known[variable[1]], value)


def _stored(call: ToolUse) -> ToolUse:
    """An MCP reply grounds claims, so it is kept whole."""
    result = hide(call.result)
    if len(result) > _MOST_RESULT and not call.tool.startswith(MCP_PREFIX):
        result = f"{result[:_MOST_RESULT]}\n[{len(result) - _MOST_RESULT} more characters]"
    return replace(call, result=result)


def _hash(path: Path) -> str:
    files = [path] if path.is_file() else sorted(filter(Path.is_file, path.rglob("*")))
    return repr([(file, hashlib.sha256(file.read_bytes()).hexdigest()) for file in files])


def _text(path: Path) -> str | None:
    if not path.is_file():
        return None
    if path.stat().st_size > _MOST_TEXT:
        return None
    with suppress(AissertError):
        return hide(decode(path.read_bytes(), path.name))
    return None
