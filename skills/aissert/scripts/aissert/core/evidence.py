"""What an agent did, in terms of no one host, and what was found in its workspace afterwards."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

READ, WRITE, RUN = "read", "write", "run"
MCP_PREFIX = "mcp__"
FINISHED, CANCELLED = "finished", "cancelled"
PROVIDER_ERROR, TURN_LIMIT = "provider_error", "turn_limit"
FILE, FOLDER, LINK, DELETED = "file", "folder", "link", "deleted"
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


@dataclass(frozen=True)
class FileChange:
    """One path that is not as the case gave it. `kind` is file, folder, link or deleted.

    `content` is a file's bytes in base64, or a link's target. It is None if only the mode changed.
    """

    kind: str
    mode: int = 0
    content: str | None = None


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
    """What a trial left. `files` and `commands` hold all that oracles look at.

    `messages` are the agent's, in order. If `restorable`, the case's files and `changes` together
    make the workspace again. They are taken only for a case that has commands to run.
    """

    tool_calls: tuple[ToolUse, ...] = ()
    files: Mapping[str, FileState] = field(default_factory=dict)
    commands: tuple[CommandResult, ...] = ()
    outcome: SessionOutcome | None = None
    messages: tuple[str, ...] = ()
    restorable: bool = False
    changes: Mapping[str, FileChange] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        optional = {
            "messages": list(self.messages),
            "restorable": self.restorable,
            "changes": {name: asdict(change) for name, change in self.changes.items()},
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
        )
