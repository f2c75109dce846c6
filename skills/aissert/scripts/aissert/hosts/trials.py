"""Runs trials in workspaces, and then the commands of their oracles.

These are two requests, so that a trial's evidence is stored before any oracle can hang or fail.
"""

from __future__ import annotations

import threading
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from ..checks.trace_checks import matches
from ..core.attempt import WorkspaceLost
from ..core.evidence import Evidence
from ..core.process import Children
from ..core.request import Reply, Request
from ..core.watchdog import scratch_folder
from ..core.workspace import CaptureSpec, Workspace
from . import snapshot
from .base import Host
from .oracle_commands import run_command
from .stage import Stage
from .table import Capabilities


def needs_stage(capabilities: Capabilities, workspace: Workspace | None) -> bool:
    """Whether a request runs in a workspace. Only an agent needs one that holds nothing."""
    if workspace is None or not capabilities.workspace:
        return False
    is_prepared = workspace.agent_config.files or workspace.agent_config.setup
    is_used = workspace.session or is_prepared or workspace.capture != CaptureSpec()
    return capabilities.agent or bool(is_used)


def _with_snapshot(evidence: Evidence, stage: Stage) -> Evidence:
    """The files whose text is needed are the first to be kept, and then the shallowest."""
    capture = stage.workspace.capture
    made = [name for name, state in evidence.files.items() if state.is_made]
    made.sort(key=lambda name: (not any(matches(name, p) for p in capture.texts), name.count("/")))
    copy = snapshot.Snapshot(stage.folder, stage.workspace.agent_config.files)
    copy.keep(made)
    restorable = bool(capture.commands) and copy.complete()
    return replace(evidence, changes=copy.changes, restorable=restorable)


@dataclass(frozen=True)
class _HeldWorkspace:
    folder: Path
    removal: ExitStack


class TrialRunner:
    """Holds a trial's workspace until its oracles have run once, or until `close`."""

    def __init__(self) -> None:
        self._children, self._guard = Children(), threading.Lock()
        self._held: dict[str, _HeldWorkspace] = {}  # by the key of the trial's request
        self._is_closed = False

    def run(self, host: Host, request: Request, timeout: float) -> Reply:
        """The target's reply with its evidence. No oracle runs."""
        workspace = request.workspace
        assert workspace, "a trial has a workspace"
        with ExitStack() as stack:
            stage = Stage(workspace, stack.enter_context(scratch_folder()), self._children, timeout)
            session = host.open(stage)
            reply = session.send(request, timeout)
            evidence = _with_snapshot(session.evidence(), stage)
            if workspace.capture.commands:
                self._hold(request.key, _HeldWorkspace(stage.folder, stack.pop_all()))
        return replace(reply, evidence=evidence)

    def run_oracles(self, request: Request, timeout: float) -> Reply:
        """Run the payload's commands, in the trial's own workspace or else in a restored one.

        A second try always gets a restored one, since the first may have changed its files.
        """
        workspace, trial = request.workspace, request.trial
        assert workspace and trial, "an oracle's request names its trial"
        with self._guard:
            held = self._held.pop(trial.key, None)
        with held.removal if held else ExitStack() as stack:
            if held:
                folder = held.folder
            elif trial.evidence.restorable:
                folder = stack.enter_context(scratch_folder()) / "workspace"
                snapshot.restore(trial.evidence.changes, workspace.agent_config.files, folder)
            else:
                raise WorkspaceLost("the trial's workspace is gone, and no copy of it was stored.")
            results = tuple(
                run_command(tuple(command), workspace, folder, self._children, timeout)
                for command in request.payload["commands"]
            )
        return Reply("", evidence=Evidence(commands=results))

    def close(self) -> None:
        self._children.end_all()
        with self._guard:
            self._is_closed = True
            held, self._held = self._held, {}
        for workspace in held.values():
            workspace.removal.close()

    def _hold(self, key: str, workspace: _HeldWorkspace) -> None:
        unwanted: _HeldWorkspace | None = workspace
        with self._guard:
            if not self._is_closed:
                unwanted, self._held[key] = self._held.get(key), workspace
        if unwanted:
            unwanted.removal.close()
