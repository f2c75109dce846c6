"""What is a warning at a desk is an error in a gate: no canary, or no source to check."""

from __future__ import annotations

from dataclasses import replace

from ...core.errors import AissertError
from ...core.report import Report
from ...suites.canary.report import CANARY_OFF
from ..check.options import NOT_FOUND
from .config import FILE, Entry

_NO_SOURCE = "Without it, the recording says nothing about this branch."
_NO_CANARY = (
    "The canary was off, so nothing shows that the judges can be trusted. Run it with the canary, "
    f'or add "allow_canary_off": true to the suite in {FILE}.'
)
_UNCHECKED_JUDGE = (
    "A judge decided on false completions with no canary, so nothing shows that it can be trusted. "
    f'Add a `canary run` suite for it, and "allow_canary_off": true to this suite in {FILE}.'
)
_WITHOUT_CANARY = {CANARY_OFF.code: _NO_CANARY, "judge_unchecked": _UNCHECKED_JUDGE}


def refuse_canary_off(options: object, entry: Entry) -> None:
    if getattr(options, "canary", None) == "off" and not entry.allow_canary_off:
        raise AissertError(_NO_CANARY)


def made_strict(report: Report, entry: Entry) -> Report:
    codes = () if entry.allow_canary_off else {warning.code for warning in report.warnings}
    errors = [error for code, error in _WITHOUT_CANARY.items() if code in codes]
    errors += [f"{w.text} {_NO_SOURCE}" for w in report.warnings if w.code == NOT_FOUND]
    rest = tuple(warning for warning in report.warnings if warning.code != NOT_FOUND)
    return replace(report, errors=(*report.errors, *errors), warnings=rest)
