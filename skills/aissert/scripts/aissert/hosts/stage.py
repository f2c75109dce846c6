"""One trial's scratch folder, with its workspace laid out."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.files import write
from ..core.process import Children
from ..core.reaper import remove_folder
from ..core.workspace import Workspace
from . import fixture_commands
from .capture import FileCapture
from .oracle_commands import run_setup
from .texts import filled


def given_mode(data: bytes) -> int:
    """The mode of a file that a case gives: a script is executable."""
    return 0o755 if data.startswith(b"#!") else 0o644


def lay_out(files: Mapping[str, bytes], folder: Path) -> None:
    """Make the workspace, with a case's files in it."""
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        write(folder / name, data)
        (folder / name).chmod(given_mode(data))


class Stage:
    """`folder` is the workspace. The rest of `scratch` is for the host's own files.

    `programs` holds a scenario's fixture commands, which must be able to write in `writable`.
    Each of the case's setup commands is one of `children`, and may take `timeout` seconds.
    """

    def __init__(
        self,
        workspace: Workspace,
        scratch: Path,
        children: Children | None = None,
        timeout: float = 60,
    ) -> None:
        self.workspace, self.scratch, self.folder = workspace, scratch, scratch / "workspace"
        self.programs, counts = scratch / "programs", scratch / "counts"
        self.writable: tuple[Path, ...] = ()
        self._children, self._timeout = children or Children(), timeout
        if workspace.session and workspace.session.commands:
            fixture_commands.install(workspace.session, self.programs, counts, self.folder)
            self.writable = (counts,)
        self.capture = self._prepare()

    def reset(self) -> None:
        """Put the workspace back as it was given, for a host that must start again."""
        remove_folder(str(self.folder))
        self.capture = self._prepare()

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
                servers[name] = filled(settings, self.workspace.suite)
        return servers

    def _prepare(self) -> FileCapture:
        """What the setup makes is there before the capture begins, so it is not the agent's."""
        lay_out(self.workspace.agent_config.files, self.folder)
        run_setup(self.workspace, self.folder, self._children, self._timeout)
        return FileCapture(self.workspace.capture, self.folder)
