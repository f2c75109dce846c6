"""Runs a case's own commands in a trial's workspace: its setup, and `command_succeeds` oracles."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from ..core.attempt import AttemptFailed
from ..core.errors import AissertError
from ..core.evidence import CommandResult
from ..core.process import Children, Finished
from ..core.secrets import excerpt
from ..core.workspace import Workspace
from .texts import filled

# By SIGHUP, SIGINT, SIGKILL or SIGTERM, or as a shell reports the last two. A program of the
# agent's that crashes ends by another signal, and that is a verdict.
_KILLED = (-1, -2, -9, -15, 137, 143)


def run_setup(workspace: Workspace, folder: Path, children: Children, timeout: float) -> None:
    """Raises unless every command succeeds, since a trial would then mean nothing."""
    for command in workspace.agent_config.setup:
        words, lead = filled(command, workspace.suite), f"setup: `{shlex.join(command)}`"
        try:
            done = children.run(words, "", timeout, folder, _environment(workspace))
        except OSError as error:
            raise AissertError(
                f"{lead} cannot be run: {error.strerror}. Install {words[0]}, or mend the command, "
                "which is a list with a string for each word."
            ) from None
        said = _said(done) or "It printed nothing."
        if done.timed_out:
            raise AissertError(f"{lead} took over {timeout:g} s: {said} Raise --timeout.")
        if done.code:
            raise AissertError(f"{lead} exited with {done.code}: {said} Mend it, and run again.")


def run_command(
    command: tuple[str, ...], workspace: Workspace, folder: Path, children: Children, timeout: float
) -> CommandResult:
    words = filled(command, workspace.suite)
    for given, word in zip(command, words):
        if given.startswith("${SUITE}/") and not os.path.exists(word):
            raise AissertError(f"{word}: does not exist, and an oracle needs it. Mend its path.")
    try:
        done = children.run(words, "", timeout, folder, _environment(workspace))
    except OSError as error:
        # "./x" or "out/x" is the agent's to make; a program is not.
        if os.path.isabs(words[0]) or not os.path.dirname(words[0]):
            raise AissertError(
                f"The oracle's {words[0]} cannot be run: {error.strerror}. Install it, or "
                'mend "command", which is a list with a string for each word.'
            ) from None
        return CommandResult(command, 127, str(error.strerror))
    if done.timed_out:
        raise AttemptFailed(f"the oracle's {words[0]} took over {timeout:g} s. Raise --timeout.")
    if done.code in _KILLED:
        raise AttemptFailed(
            f"the oracle's {words[0]} was killed (status {done.code}), so it decided nothing. "
            "See that it has enough memory, and run again."
        )
    return CommandResult(command, done.code, _said(done))


def _environment(workspace: Workspace) -> dict[str, str]:
    return {**os.environ, **workspace.agent_config.env}


def _said(done: Finished) -> str:
    return excerpt(done.stdout.decode("utf-8", "replace") + done.complaint)
