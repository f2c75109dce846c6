"""What an agent under test is given, and what is looked at when it is done."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .session import SessionSpec
from .skill import Skill

FREE_TOOLS = ("Read", "Write", "Edit", "Glob", "Grep", "Skill", "Agent")  # need no grant


@dataclass(frozen=True)
class AgentConfig:
    """`files` are laid in the workspace. `mcp` maps a server's name to its checked settings."""

    tools: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    max_turns: int | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    mcp: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class CaptureSpec:
    """The files to record and the commands to run in the workspace, after the agent.

    `texts` are those of the files whose content is needed.
    """

    files: tuple[str, ...] = ()
    commands: tuple[tuple[str, ...], ...] = ()
    texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Workspace:
    """`hidden` folders are kept from the agent. `suite` is what `${SUITE}` stands for."""

    skill: Skill | None
    agent_config: AgentConfig
    hidden: tuple[Path, ...]
    capture: CaptureSpec = CaptureSpec()
    suite: Path | None = None
    session: SessionSpec | None = None
