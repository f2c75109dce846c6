"""Runs trials in workspaces, and then the commands of their oracles.

These are two requests, so that a trial's evidence is stored before any oracle can hang or fail.
"""

from __future__ import annotations

import threading
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from ..checks.globs import matches
from ..core.attempt import AttemptFailed, Busy, ConversationLost, WorkspaceLost
from ..core.evidence import Evidence
from ..core.process import Children
from ..core.reaper import remove_folder
from ..core.request import Reply, Request
from ..core.watchdog import scratch_folder
from ..core.workspace import CaptureSpec, Workspace
from . import snapshot
from .base import Host
from .oracle_commands import run_command
from .session import Session
from .stage import Stage
from .table import Capabilities


def needs_stage(capabilities: Capabilities, workspace: Workspace | None) -> bool:
    """Whether a request runs in a workspace. Only an agent needs one that holds nothing."""
    if workspace is None or not capabilities.workspace:
        return False
    is_prepared = workspace.agent_config.files or workspace.agent_config.setup
    is_used = workspace.session or is_prepared or workspace.capture != CaptureSpec()
    return capabilities.agent or bool(is_used)


def _with_snapshot(evidence: Evidence, stage: Stage, is_whole: bool) -> Evidence:
    """The files whose text is needed are the first to be kept, and then the shallowest."""
    capture = stage.workspace.capture
    made = [name for name, state in evidence.files.items() if state.is_made]
    made.sort(key=lambda name: (not any(matches(name, p) for p in capture.texts), name.count("/")))
    copy = snapshot.Snapshot(stage.folder, stage.workspace.agent_config.files)
    copy.keep(made)
    restorable = is_whole and copy.complete()
    return replace(evidence, changes=copy.changes, restorable=restorable)


@dataclass(frozen=True)
class _HeldWorkspace:
    session: Session
    removal: ExitStack


class TrialRunner:
    """Holds a trial's workspace for its next turn or its oracles, or until `close`."""

    def __init__(self) -> None:
        self._children, self._guard = Children(), threading.Lock()
        self._held: dict[str, _HeldWorkspace] = {}  # by the key of the last turn's request
        self._is_closed = False

    def run(self, host: Host, request: Request, timeout: float) -> Reply:
        """One turn's reply with its evidence. No oracle runs."""
        workspace = request.workspace
        assert workspace, "a trial has a workspace"
        # An agent remembers its turns, so a failed one cannot be taken back. A command does not.
        can_restore = not host.capabilities.agent
        held = self._take(request.trial.key) if request.trial else None
        with held.removal if held else ExitStack() as stack:
            session = held.session if held else self._open(host, request, stack, timeout)
            try:
                reply, evidence = session.send(request, timeout), session.evidence()
            except AttemptFailed as failure:
                if request.trial and not can_restore and not isinstance(failure, Busy):
                    raise ConversationLost(str(failure), usage=failure.usage) from None
                raise
            is_whole = workspace.capture.commands or (workspace.conversation and can_restore)
            evidence = _with_snapshot(evidence, session.stage, bool(is_whole))
            if not workspace.conversation:
                session.close()
            if workspace.capture.commands or workspace.conversation:
                self._hold(request.key, _HeldWorkspace(session, stack.pop_all()))
        return replace(reply, evidence=evidence)

    def _open(self, host: Host, request: Request, stack: ExitStack, timeout: float) -> Session:
        """For a later turn, in the workspace that the turn before it left."""
        workspace, before = request.workspace, request.trial and request.trial.evidence
        assert workspace, "a trial has a workspace"
        if before and (host.capabilities.agent or not before.restorable):
            raise ConversationLost("the conversation was cut short, and cannot be taken up again.")
        stage = Stage(workspace, stack.enter_context(scratch_folder()), self._children, timeout)
        if before:
            remove_folder(str(stage.folder))
            snapshot.restore(before.changes, workspace.agent_config.files, stage.folder)
        return stack.enter_context(closing(host.open(stage)))

    def run_oracles(self, request: Request, timeout: float) -> Reply:
        """Run the payload's commands, in the trial's own workspace or else in a restored one.

        A second try always gets a restored one, since the first may have changed its files.
        """
        workspace, trial = request.workspace, request.trial
        assert workspace and trial, "an oracle's request names its trial"
        held = self._take(trial.key)
        with held.removal if held else ExitStack() as stack:
            if held:
                held.session.close()
            if not request.payload["commands"]:  # a conversation is over
                if held and workspace.capture.commands:
                    self._hold(trial.key, _HeldWorkspace(held.session, stack.pop_all()))
                return Reply("")
            if held:
                folder = held.session.stage.folder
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

    def _take(self, key: str) -> _HeldWorkspace | None:
        with self._guard:
            return self._held.pop(key, None)

    def _hold(self, key: str, workspace: _HeldWorkspace) -> None:
        unwanted: _HeldWorkspace | None = workspace
        with self._guard:
            if not self._is_closed:
                unwanted, self._held[key] = self._held.get(key), workspace
        if unwanted:
            unwanted.removal.close()
