"""Reads the settings that runs of several kinds store."""

from __future__ import annotations

from fractions import Fraction

from ..core.request import ModelRef
from ..formats.fields import Fields
from .usage import Prices


def read_model(fields: Fields) -> ModelRef:
    return ModelRef(fields.text("backend", True), fields.text("address"), fields.text("model"))


def read_prices(settings: Fields) -> Prices | None:
    if not (fields := settings.object("prices")).data:
        return None
    return Prices(*(float(fields.amount(key, True) or 0) for key in ("input", "output")))


def read_thresholds(settings: Fields) -> dict[str, Fraction]:
    fields = settings.object("thresholds")
    return {key: fields.amount(key, True) or Fraction() for key in fields.data}
