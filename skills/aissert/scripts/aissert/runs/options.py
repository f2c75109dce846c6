"""The options of every command that makes calls."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..hosts.options import ModelOptions
from .budget import Limits
from .usage import Prices, prices_from

WORKERS, TIMEOUT = 8, 300.0


@dataclass(frozen=True)
class RunOptions(ModelOptions):
    """Each field is the flag of the same name."""

    run_dir: Path | None = None
    workers: int = WORKERS
    timeout: float = TIMEOUT
    pause_after: float | None = None
    max_calls: int | None = None
    rpm: int | None = None

    @property
    def prices(self) -> Prices | None:
        return prices_from(self.input_price, self.output_price)

    @property
    def limits(self) -> Limits:
        return Limits(
            workers=self.workers,
            timeout=self.timeout,
            pause_after=self.pause_after,
            max_calls=self.max_calls,
            max_cost=None if self.max_cost is None else float(self.max_cost),
            prices=self.prices,
            rpm=self.rpm,
        )
