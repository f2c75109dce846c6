"""Scores a recorded run of any kind again, offline."""

from __future__ import annotations

from dataclasses import replace

from ...core.bundle import is_bundled
from ...core.caller import Caller
from ...core.errors import AissertError
from ...core.files import shown
from ...core.outcome import Outcome
from ...report.files import write_outputs, write_reports
from ...runs.folder import locked
from ...runs.recording import Recording, open_recording
from .golden import check_eval
from .options import CheckedRun, CheckOptions
from .others import check_improve, check_pack, check_scenarios, check_triggers

_BY_KIND = {
    "eval": check_eval,
    "canary": check_eval,
    "scenario": check_scenarios,
    "trigger": check_triggers,
    "pack-record": check_pack,
    "improve": check_improve,
}


def scored_again(recording: Recording, options: CheckOptions, caller: Caller) -> CheckedRun:
    """Writes nothing."""
    if recording.kind not in _BY_KIND:
        raise AissertError(
            f"{shown(recording.folder)}: is a run of `{recording.kind}`, which has no score. "
            "Give a run of `eval`, `canary`, `scenario`, `trigger`, `improve` or `pack record`."
        )
    return _BY_KIND[recording.kind](recording, options, caller)


def check(options: CheckOptions, caller: Caller) -> Outcome:
    folder = options.run
    outcome, outputs = scored_again(open_recording(folder), options, caller)
    if is_bundled(folder):
        return outcome
    try:
        with locked(folder):
            write_outputs(outputs, folder)
            write_reports(outcome.report, folder)
    except (OSError, AissertError) as fault:
        warning = f"warning: the reports were not written: {fault}"
        return replace(outcome, afterwards=[*outcome.afterwards, warning])
    return outcome
