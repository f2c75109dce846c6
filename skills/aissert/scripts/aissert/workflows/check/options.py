"""The options of `check`, and what its kinds of run share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Union

from ...core.outcome import Outcome
from ...core.report import Notice
from ...runs.recording import Recording
from ...runs.usage import Prices, prices_from
from ..gate_options import GateOptions

NOT_FOUND = "not_found"
# With the files to show in the run folder.
CheckedRun = tuple[Outcome, Mapping[str, Union[str, bytes]]]


@dataclass(frozen=True)
class CheckOptions(GateOptions):
    """Each field but `run` is the option of the same name."""

    run: Path = Path()
    golden_set: Path | None = None
    against: Path | None = None
    target_skill: str | None = None
    target_skill_file: Path | None = None
    timeout: float | None = None
    input_price: Fraction | None = None
    output_price: Fraction | None = None

    def applied_to(self, run: Recording) -> Recording:
        """The run, with the paths that were given in place of its own."""
        given = {
            "golden": self.golden_set,
            "skill": self.target_skill_file,
            "against": self.against,
        }
        return replace(run, paths={**run.paths, **{name: p for name, p in given.items() if p}})

    @property
    def prices(self) -> Prices | None:
        return prices_from(self.input_price, self.output_price)


def not_found(what: str, mend: str) -> Notice:
    return Notice(NOT_FOUND, f"The {what} was not found, so it may have changed. {mend}")
