"""Reads what the user's program printed."""

from __future__ import annotations

from ...core.attempt import MOST_REPLY, AttemptFailed, too_large
from ...core.errors import AissertError
from ...core.process import Finished
from ...core.secrets import excerpt
from ...formats.text import decode

_CANNOT_RUN = (126, 127)  # the shell's codes for "not executable" and "not found"


def final_text(done: Finished) -> str:
    if done.overflowed or len(done.stdout) > MOST_REPLY:
        raise too_large("the command's output", MOST_REPLY)
    if done.code in _CANNOT_RUN:
        raise AissertError(f"--command: cannot be run ({excerpt(done.complaint)}). Check it.")
    if done.code:
        said = excerpt(done.complaint) or "no message"
        raise AttemptFailed(f"the command exited with {done.code}: {said}")
    try:
        return decode(done.stdout, "the command's output")
    except AissertError as error:
        raise AttemptFailed(str(error)) from None
