"""Whether the texts that a trial's checks need can be had: a file's, or one that held a secret."""

from __future__ import annotations

from collections.abc import Sequence

from ..checks.oracles import capture_of, files_named, is_on_actions, is_on_calls, unreadable
from ..checks.subject import CheckResult
from ..checks.vocabulary import Check
from ..core.digest import digest
from ..core.evidence import Evidence
from ..core.secrets import HIDDEN, hide_within
from ..runs.hiding import held_a_secret
from .items import ALL_MESSAGES, Item
from .trial import Trial


def what_is_unreadable(trial: Trial, checks: Sequence[Check] | None = None) -> list[str]:
    """With any such message, the trial cannot be scored. The checks are the item's, by default."""
    checks = (*trial.item.checks, *trial.item.oracles) if checks is None else checks
    messages = []
    for turn in sorted({0, *(check.turn for check in checks)}) if trial.has_run else ():
        if view := trial.at(turn):
            messages += _in_view(view, [check for check in checks if check.turn == turn])
    return messages


def hash_of(check: Check, item: Item) -> str:
    """Of what a check asks, and of which text is the output. A stored check has no secret."""
    asked = hide_within({**check.to_json(), "id": ""})
    return digest(asked, item.output, item.output_patterns)[:16]


def outcome_before_hiding(check: Check, view: Trial) -> CheckResult | None:
    """It was taken on one turn, so it does not speak for a check that reads several."""
    reads_all = is_on_calls(check) or (view.item.output == ALL_MESSAGES and not check.file)
    checked = view.answer.call.checked if view.answer.call else {}
    if not checked or (reads_all and len(view.turns) > 1):
        return None
    found = checked.get(hash_of(check, view.item))
    return CheckResult(*found) if found else None


def _in_view(view: Trial, checks: Sequence[Check]) -> list[str]:
    messages = []
    if view.evidence and view.evidence.files:
        outputs = view.item.output_patterns if checks or not view.turn else ()
        messages += unreadable(view.evidence, capture_of(checks, *outputs).texts)
    was_hidden = any(turn.call and held_a_secret(turn.call) for turn in view.turns)
    return messages + [
        f'the check "{check.id}" is newer than the trial, or reads several turns, and a key was '
        "hidden in the text that it reads. Run the skill again."
        for check in (checks if was_hidden else ())
        if not outcome_before_hiding(check, view) and HIDDEN in _read_by(check, view)
    ]


def _read_by(check: Check, view: Trial) -> str:
    evidence = view.evidence or Evidence()
    if is_on_calls(check):
        return repr(evidence.tool_calls)
    if is_on_actions(check):
        return " ".join(evidence.files) if files_named(check) else ""
    texts = [evidence.files[n].text or "" for n in files_named(check) if n in evidence.files]
    return " ".join(texts if check.file else (view.output, *texts))
