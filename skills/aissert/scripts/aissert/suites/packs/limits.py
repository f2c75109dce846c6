"""Reads gates.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from ...formats.fields import Diagnostics, Fields
from .pack import GATES_FILE, Pack
from .strict import refuse_unknown_keys, yaml_fields

ACCURACY, ECE = "min_accuracy", "max_ece"
COST, LATENCY = "max_cost_per_case_usd", "max_p95_latency_ms"
COVERAGE, ACCURACY_BOUND = "min_coverage_at_precision", "min_accuracy_ci_lower"
_PER_QUESTION = "per_question"


@dataclass(frozen=True)
class Limit:
    """A gate before it is measured. Only the coverage gate has a `precision`."""

    key: str
    threshold: Fraction
    question: str | None = None
    precision: Fraction | None = None

    @property
    def name(self) -> str:
        return f"{_PER_QUESTION}.{self.question}.{self.key}" if self.question else self.key


def load_limits(pack: Pack, diagnostics: Diagnostics) -> tuple[Limit, ...]:
    path = pack.folder / GATES_FILE
    if not (path.exists() or path.is_symlink()):
        return ()
    with yaml_fields(path, diagnostics) as fields:
        limits = [*_plain(fields, None, ACCURACY, ECE, COST, LATENCY), *_coverage(fields)]
        limits += _plain(fields, None, ACCURACY_BOUND)
        questions = fields.object(_PER_QUESTION)
        for name in pack.questions:
            own = questions.object(name, name in questions.data)
            limits += _plain(own, name, ACCURACY, ECE)
            refuse_unknown_keys(own)
        refuse_unknown_keys(questions)
        refuse_unknown_keys(fields)
        if not limits:
            fields.warn("", f"sets no gate, so any figures pass. Add one, such as {ACCURACY}.")
    return tuple(limits)


def _plain(fields: Fields, question: str | None, *keys: str) -> Iterator[Limit]:
    for key in keys:
        read = fields.amount if key in (COST, LATENCY) else fields.ratio
        if (threshold := read(key, key in fields.data)) is not None:  # a blank one is an error
            yield Limit(key, threshold, question)


def _coverage(fields: Fields) -> Iterator[Limit]:
    given = COVERAGE in fields.data
    both = fields.object(COVERAGE, given)
    precision, coverage = both.ratio("precision", given), both.ratio("min_coverage", given)
    refuse_unknown_keys(both)
    if precision is not None and coverage is not None:
        yield Limit(COVERAGE, coverage, precision=precision)
