"""Runs a `command_succeeds` oracle in a trial's workspace."""

from __future__ import annotations

import os
from pathlib import Path

from ..core.attempt import AttemptFailed
from ..core.errors import AissertError
from ..core.evidence import CommandResult
from ..core.process import Children
from ..core.secrets import excerpt
from ..core.workspace import Workspace
from .texts import filled


def run_command(
    command: tuple[str, ...], workspace: Workspace, folder: Path, children: Children, timeout: float
) -> CommandResult:
    words = filled(command, workspace.suite)
    env = {**os.environ, **workspace.agent_config.env}
    for given, word in zip(command, words):
        if given.startswith("${SUITE}/") and not os.path.exists(word):
            raise AissertError(f"{word}: does not exist, and an oracle needs it. Mend its path.")
    try:
        done = children.run(words, "", timeout, folder, env)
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
    said = done.stdout.decode("utf-8", "replace") + done.complaint
    return CommandResult(command, done.code, excerpt(said))
