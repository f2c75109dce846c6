"""One call's scratch folder: lays the workspace out, and records it when the agent is done."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..checks.trace_checks import matches
from ..core.attempt import AttemptFailed
from ..core.errors import AissertError
from ..core.evidence import MCP_PREFIX, RUN, CommandResult, Evidence, FileState, ToolUse
from ..core.files import write
from ..core.process import Children
from ..core.request import Usage
from ..core.secrets import SURELY_A_KEY, excerpt, hide
from ..core.session import SessionSpec
from ..core.workspace import Workspace
from ..formats.text import decode
from . import fixture_commands

_MOST_TEXT = 1024 * 1024
_MOST_RESULT = 4000
_OF_THE_HOSTS = (".agents", ".claude", ".codex")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SERVER_GONE = re.compile(
    r"Connection closed|Transport (closed|send error)|not connected|"
    r"\A(Error POSTing to endpoint|ECONN(RESET|REFUSED): )",
    re.IGNORECASE,
)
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
        for name, data in workspace.agent_config.files.items():
            write(self.folder / name, data)
            if data.startswith(b"#!"):
                (self.folder / name).chmod(0o755)
        self.programs, counts = scratch / "programs", scratch / "counts"
        session = workspace.session or SessionSpec("")
        fixture_commands.install(session, self.programs, counts, self.folder)
        self.writable = (counts,) if session.commands else ()  # beside the workspace
        self._before = {name: self._hash(path) for name, path in self._watched()}

    def servers(self) -> dict[str, dict[str, Any]]:
        """Each MCP server as `command`, `args` and `env`, or as `url`, `headers` and `type`."""
        servers = {}
        for name, settings in self.workspace.agent_config.mcp.items():
            if "tools" in settings:
                canned = self.scratch / "mcp" / f"{name}.json"
                write(canned, json.dumps(settings["tools"]))
                stub = Path(__file__).with_name("mcp_stub.py")
                servers[name] = {"command": sys.executable, "args": ["-IS", str(stub), str(canned)]}
            else:
                servers[name] = _each_text(settings, self._filled)
        return servers

    def observe(
        self, calls: Iterable[ToolUse], children: Children, timeout: float, usage: Usage
    ) -> Evidence:
        """Raises if an MCP server or the sandbox let the agent down: no fault of the skill."""
        calls = tuple(map(_stored, calls))
        for missed in self.scratch.glob("mcp/*.missed"):
            call = excerpt(missed.read_text(encoding="utf-8"))
            cause = f'the MCP server "{missed.stem}" has no canned reply for {call}.'
            raise AttemptFailed(f'{cause} Add one to its "replies".', usage=usage)
        servers = self.workspace.agent_config.mcp.items()
        real = tuple(f"{MCP_PREFIX}{name}__" for name, server in servers if "tools" not in server)
        for use in calls:
            if use.tool == RUN and use.error and (said := _NO_SANDBOX.search(use.result)):
                raise no_sandbox(said[0])
            if use.tool.startswith(real) and use.error and _SERVER_GONE.search(use.result):
                cause = f"{use.tool}: its MCP server went down ({excerpt(use.result)})."
                raise AttemptFailed(f"{cause} Check it.", usage=usage)
        after = dict(self._watched())
        files = {name: FileState(exists=False, changed=True) for name in self._before}
        for name, path in after.items():
            changed = name not in self._before or self._before[name] != self._hash(path)
            is_large = self._is_own_file(path) and path.stat().st_size > _MOST_TEXT
            if is_large and name in self.workspace.capture.texts:
                raise AttemptFailed(
                    f"{name}: is over {_MOST_TEXT >> 20} MB, too large to judge or to check as "
                    'text. Check it with "command_succeeds" instead.',
                    usage=usage,
                )
            text = _text(path) if self._is_own_file(path) and not is_large else None
            files[name] = FileState(True, changed, text)
        commands = (self._run(c, children, timeout) for c in self.workspace.capture.commands)
        return Evidence(calls, files, tuple(commands))

    def _watched(self) -> Iterator[tuple[str, Path]]:
        """A host leaves files of its own, so its folders count only for a path that names them."""
        patterns = self.workspace.capture.files
        for path in sorted(self.folder.rglob("*")) if patterns else ():
            name = path.relative_to(self.folder).as_posix()
            top = name.partition("/")[0]
            lead = f"{top}/" if top in _OF_THE_HOSTS else ""
            if any(matches(name, p) and p.startswith(lead) for p in patterns):
                yield name, path

    def _is_own_file(self, path: Path) -> bool:
        """A link out of the workspace is never read, or it could fetch the answers."""
        return path.is_file() and path.resolve().is_relative_to(self.folder.resolve())

    def _hash(self, path: Path) -> str:
        files = sorted(path.rglob("*")) if path.is_dir() and not path.is_symlink() else [path]
        own = filter(self._is_own_file, files)
        return repr([(file, hashlib.sha256(file.read_bytes()).hexdigest()) for file in own])

    def _run(self, command: tuple[str, ...], children: Children, timeout: float) -> CommandResult:
        words, env = (
            [*map(self._filled, command)],
            {**os.environ, **self.workspace.agent_config.env},
        )
        for given, word in zip(command, words):
            if given.startswith("${SUITE}/") and not os.path.exists(word):
                raise AissertError(
                    f"{word}: does not exist, and an oracle needs it. Mend its path."
                )
        try:
            done = children.run(words, "", timeout, self.folder, env)
        except OSError as error:
            # "./x" or "out/x" is the agent's to make; a program is not.
            if os.path.isabs(words[0]) or not os.path.dirname(words[0]):
                raise AissertError(
                    f"The oracle's {words[0]} cannot be run: {error.strerror}. Install it, or "
                    'mend "command", which is a list with a string for each word.'
                ) from None
            return CommandResult(command, 127, str(error.strerror))
        if done.timed_out:
            raise AttemptFailed(
                f"the oracle's {words[0]} took over {timeout:g} s. Raise --timeout."
            )
        said = done.stdout.decode("utf-8", "replace") + done.complaint
        return CommandResult(command, done.code, excerpt(said))

    def _filled(self, value: str) -> str:
        """With `${SUITE}` and `${VARIABLE}` replaced, so that no key need be in a suite's files."""
        known = {**os.environ, "SUITE": str(self.workspace.suite or "")}
        for name in _VARIABLE.findall(value):
            if name not in known:
                raise AissertError(
                    f"{name}: is not set, and an MCP server or oracle needs it. Set it."
                )
        return _VARIABLE.sub(lambda variable: known[variable[1]], value)


def _stored(call: ToolUse) -> ToolUse:
    """An MCP reply grounds claims, so it is kept whole."""
    result = _hidden(call.result)
    if len(result) > _MOST_RESULT and not call.tool.startswith(MCP_PREFIX):
        result = f"{result[:_MOST_RESULT]}\n[{len(result) - _MOST_RESULT} more characters]"
    arguments = _hidden(call.arguments)
    return replace(call, target=_hidden(call.target), arguments=arguments, result=result)


def _text(path: Path) -> str | None:
    with suppress(AissertError):
        return str(_hidden(decode(path.read_bytes(), path.name)))
    return None


def _hidden(value: Any) -> Any:
    """Oracles and judges read it, so a plain word that is also a password must stay."""
    return _each_text(value, lambda text: hide(text, shortest=SURELY_A_KEY))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _each_text(member, change) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [_each_text(member, change) for member in value]
    return change(value) if isinstance(value, str) else value
