"""What an agent did, in terms of no one host, and what was found in its workspace afterwards."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

READ, WRITE, RUN = "read", "write", "run"
MCP_PREFIX = "mcp__"
FINISHED, CANCELLED = "finished", "cancelled"
PROVIDER_ERROR, TURN_LIMIT = "provider_error", "turn_limit"
FILE, FOLDER, LINK, DELETED, OMITTED = "file", "folder", "link", "deleted", "omitted"
# The one problem that is the agent's failure, and not a limit of aissert's.
NO_FILE = "is a pipe, or a link that leads to no file in the workspace, so it is never read."
_UNSAFE_PART = re.compile(
    r"\A[. ]*\Z|\A\.git[. ]*\Z|[\0-\x1f\\\ud800-\udfff]"
    + (r'|[:*?"<>|]|\A(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)' if os.name == "nt" else ""),
    re.IGNORECASE,
)
_LONGEST_PART, _LONGEST_PATH = 255, 700  # bytes
_IN_CLAUDE = {RUN: "Bash", "file_change": "Edit", "web_search": "WebSearch"}


@dataclass(frozen=True)
class ToolUse:
    """`tool` is read, write, run, search, skill, web, agent or `mcp__<server>__<tool>`.

    `native` is the host's own name for it, and `target` its path, command or skill. `reads` and
    `writes` are the paths that it touched, as far as a plain shell command shows them.
    `messages_before` counts the agent's messages that came before it.
    """

    tool: str
    native: str
    target: str
    arguments: Mapping[str, Any]
    result: str
    error: bool = False
    denied: bool = False
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    messages_before: int = 0

    def summary(self) -> dict[str, Any]:
        return {
            "tool": self.tool,
            "target": self.target,
            "error": self.error,
            "denied": self.denied,
        }

    def is_a(self, name: str) -> bool:
        """Claude Code's names also stand for the same deed on another host."""
        touched = {READ: self.reads, WRITE: self.writes}.get(name)
        names = (self.tool, self.native, *(_IN_CLAUDE.get(n) for n in (self.tool, self.native)))
        return bool(touched) or name.lower() in (known.lower() for known in names if known)


@dataclass(frozen=True)
class FileState:
    """`text` is None for a folder or a missing file, and for a file with a `problem`.

    `problem` says why the file cannot be read as text, and how to mend that.
    """

    exists: bool
    changed: bool
    text: str | None = None
    problem: str = ""

    @property
    def is_made(self) -> bool:
        """Whether it is a file that the agent created or changed, and no folder or tool's cache."""
        return self.changed and (self.text is not None or bool(self.problem))


@dataclass(frozen=True)
class FileChange:
    """One path that is not as the case gave it. `kind` is file, folder, link or deleted.

    `content` is a file's bytes in base64, or a link's target. It is None if only the mode changed.
    With `is_text` it is the file's own text, which a ledger then shares with its `FileState`.
    A file that is not kept has the kind omitted, and the reason as its content.
    """

    kind: str
    mode: int = 0
    content: str | None = None
    is_text: bool = False

    @property
    def data(self) -> bytes:
        """A file's bytes. Raises ValueError if the record is damaged."""
        content = self.content or ""
        return content.encode("utf-8") if self.is_text else base64.b64decode(content, validate=True)


@dataclass(frozen=True)
class CommandResult:
    command: tuple[str, ...]
    code: int
    output: str


@dataclass(frozen=True)
class SessionOutcome:
    """How a session went. `sent_back` counts the final messages after which the agent went on.

    `fault` says why its script could not go on. `picked` are the skills that the model chose, and
    `described` is whether it was shown descriptions to choose by, where a host may leave them out.
    """

    ending: str
    turns_left: int = 0
    sent_back: int = 0
    fault: str = ""
    picked: tuple[str, ...] = ()
    described: bool | None = None


@dataclass(frozen=True)
class Evidence:
    """What a turn left. `files` holds all that the agent changed, and all that checks name.

    `messages` are the agent's, in order. `changes` holds the files that it made. For a case with
    commands to run it holds the rest of the workspace too, and if `restorable`, the case's files
    and `changes` together make the workspace again. `skill_reads` has, by plugin, the hash of each
    file that the agent read there and that its skill's hash does not cover.
    """

    tool_calls: tuple[ToolUse, ...] = ()
    files: Mapping[str, FileState] = field(default_factory=dict)
    commands: tuple[CommandResult, ...] = ()
    outcome: SessionOutcome | None = None
    messages: tuple[str, ...] = ()
    restorable: bool = False
    changes: Mapping[str, FileChange] = field(default_factory=dict)
    skill_reads: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def after(self, earlier: Evidence) -> Evidence:
        """This turn's, with the calls and messages of the turn before it in front."""
        said = len(earlier.messages)
        calls = (replace(c, messages_before=c.messages_before + said) for c in self.tool_calls)
        messages = (*earlier.messages, *self.messages)
        return replace(self, tool_calls=(*earlier.tool_calls, *calls), messages=messages)

    def since(self, earlier: Evidence) -> Evidence:
        """This turn's, where a file counts as changed only if it differs from the turn before."""
        files = {}
        for name in sorted({*earlier.files, *self.files}):
            then, now = (side.files.get(name) for side in (earlier, self))
            is_same = then == now and earlier.changes.get(name) == self.changes.get(name)
            files[name] = replace(now or FileState(False, True), changed=not is_same)
        return replace(self, files=files)

    def made_files(self) -> dict[str, bytes]:
        """The files that the agent created or changed, under names that are safe to write.

        A run folder may come from anyone, so no name leads out of a folder or through a file.
        """
        made: dict[str, bytes] = {}
        for name, change in sorted(self.changes.items()):
            parts, state = name.split("/"), self.files.get(name)
            is_kept = change.kind == FILE and change.content is not None
            is_below_a_file = any("/".join(parts[:end]) in made for end in range(len(parts)))
            if state and state.is_made and is_kept and _is_safe(name) and not is_below_a_file:
                with suppress(ValueError):
                    made[name] = change.data
        return made

    def omitted_files(self) -> dict[str, str]:
        """What the agent made that `made_files` lacks, each with the reason."""
        kept, unusable = self.made_files(), "is a link, or has a name that is not safe to write"
        return {
            name: str(change.content) if change.kind == OMITTED else unusable
            for name, change in self.changes.items()
            if name not in kept and name in self.files and self.files[name].is_made
        }

    def to_json(self) -> dict[str, Any]:
        optional = {
            "messages": list(self.messages),
            "restorable": self.restorable,
            "changes": {name: asdict(change) for name, change in self.changes.items()},
            "skill_reads": dict(self.skill_reads),
        }
        return {
            "calls": list(map(asdict, self.tool_calls)),
            "files": {name: asdict(state) for name, state in self.files.items()},
            "commands": list(map(asdict, self.commands)),
            "course": self.outcome and asdict(self.outcome),
            **{key: value for key, value in optional.items() if value},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Evidence:
        def tupled(entry: Mapping[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in entry.items()}

        return cls(
            tuple(ToolUse(**tupled(call)) for call in data["calls"]),
            {name: FileState(**state) for name, state in data["files"].items()},
            tuple(CommandResult(**tupled(result)) for result in data["commands"]),
            SessionOutcome(**tupled(data["course"])) if data.get("course") else None,
            tuple(data.get("messages", ())),
            bool(data.get("restorable")),
            {name: FileChange(**change) for name, change in data.get("changes", {}).items()},
            data.get("skill_reads", {}),
        )


def _is_safe(name: str) -> bool:
    parts = name.split("/")
    if any(map(_UNSAFE_PART.search, parts)) or re.match(r"[A-Za-z]:", name):
        return False
    longest = max(len(part.encode()) for part in parts)
    return longest <= _LONGEST_PART and len(name.encode()) <= _LONGEST_PATH
