"""The one point at which secrets leave a reply, before it is stored, judged or shown.

A skill with a shell can print its environment, and a gateway can echo a header.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..core.request import TARGET, Request
from ..core.secrets import HIDDEN, hide, hide_within
from .exchange import Call, Exchange

Checked = Mapping[str, Sequence[Any]]  # whether each check passed, and why not
_NOTE = (
    f"A reply held a key. Checks saw it as it was; judges saw {HIDDEN}, which is what is stored."
)


def without_secrets(
    call: Call, request: Request, run_checks: Callable[[Exchange], Checked]
) -> Call:
    """Hiding must change no verdict, so a trial's checks are run first, and kept with it."""
    said = (call.text, call.evidence)
    call = replace(call, problem=call.problem and hide(call.problem), notes=hide_within(call.notes))
    if hide_within(said) == said:
        return call
    checked = hide_within(run_checks(Exchange(request, call))) if request.role == TARGET else {}
    text, evidence = hide_within(said, unless_in=request.prompt)
    notes = call.notes if (text, evidence) == said else (*call.notes, _NOTE)
    return replace(call, text=text, evidence=evidence, notes=notes, checked=checked)


def held_a_secret(call: Call) -> bool:
    """Goes by the note, which version 1 wrote too."""
    return any(HIDDEN in note for note in call.notes)
