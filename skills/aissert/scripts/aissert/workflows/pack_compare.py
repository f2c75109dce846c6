"""Compares two recordings of a pack."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ..core.caller import Caller
from ..core.files import shown
from ..core.outcome import Outcome
from ..formats.fields import Diagnostics
from ..suites.packs import warnings
from ..suites.packs.compare import NamedPredictions, compare
from ..suites.packs.figures import Rates
from ..suites.packs.load import load
from ..suites.packs.recording import read_recording
from .pack_output import outcome_of


@dataclass(frozen=True)
class PackCompareOptions:
    """What to compare: `a` is the recording from before a change, and `b` the one from after."""

    pack: Path
    a: Path
    b: Path
    allow_missing: bool = False
    rates: Rates = field(default_factory=Rates)


def compare_recordings(options: PackCompareOptions, caller: Caller) -> Outcome:
    diagnostics = Diagnostics()
    pack, _ = load(options.pack, diagnostics, gated=False)
    a, b = (
        NamedPredictions(shown(path), read_recording(path, pack)) for path in (options.a, options.b)
    )
    for side in (a, b):
        warnings.note_extra_cases(pack, side.recording, side.file, diagnostics)
        warnings.note_gaps(pack, side.recording, side.file, options.allow_missing, diagnostics)
    return outcome_of(compare(pack, a, b, options.rates, diagnostics))
