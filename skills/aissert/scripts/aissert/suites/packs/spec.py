"""The settings of a `pack record` run, and the line of a recording that each exchange becomes."""

from __future__ import annotations

import json
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from pathlib import Path
from typing import Any

from ...core.digest import digest
from ...formats.fields import Fields
from ...runs.exchange import BUSY, REJECTED, Exchange
from ...runs.recording import Recording
from ...runs.settings import read_prices
from ...runs.usage import Prices, usage_of
from .limits import Limit
from .pack import Case, Pack, Question
from .replies import read_reply

KIND = "pack-record"


@dataclass(frozen=True)
class PackSpec:
    """`pack` has only the cases that were asked for, and `hash` is that of the whole pack.

    `held` are the first round's lines that `--resume` kept. A `native` host answers in the
    recording's own form, and `label` names a model that does not name itself.
    """

    pack: Pack
    hash: str
    limits: tuple[Limit, ...]
    held: tuple[str, ...]
    native: bool
    label: str
    prices: Prices | None

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "pack": {"id": self.pack.id, "version": self.pack.version, "tested": self.pack.tested},
            "questions": [vars(question) for question in self.pack.questions.values()],
            "cases": [vars(case) for case in self.pack.cases],
            "limits": [vars(limit) for limit in self.limits],
            "prices": self.prices and vars(self.prices),
        }

    def answers_in(self, text: str) -> dict[str, Any]:
        return read_reply(text, self.pack.questions, self.native)

    def line(self, exchange: Exchange) -> str:
        """A refused reply was paid for and waited for, so it counts in the tokens and the time."""
        end, answered = exchange.call, exchange.answered
        assert end
        before = [call for call in exchange.attempts[-2::-1] if call.status != BUSY]
        calls = [*takewhile(lambda call: call.status == REJECTED, before), end]
        used = usage_of(calls)
        tokens = {key: used[key] for key in ("input_tokens", "output_tokens")}
        times = [c.seconds for c in calls if c.text is not None and c.seconds is not None]
        cause = end.problem if end.text is None else f"the reply was refused: {end.problem}"
        line = {
            "case_id": end.slot.case,
            "model": (end.model or self.label or None) if answered else None,
            "latency_ms": round(sum(times) * 1000, 1) if times and answered else None,
            "usage": None if tokens["input_tokens"] is None else tokens,
            "answers": self.answers_in(exchange.text) if answered else None,
            "error": None if answered else cause,
        }
        return json.dumps(line, default=float)


def pack_hash(pack: Pack) -> str:
    return digest([vars(q) for q in pack.questions.values()], [vars(case) for case in pack.cases])


def read_spec(recording: Recording) -> PackSpec:
    fields = recording.fields()
    head, questions = fields.object("pack", True), map(_question, fields.objects("questions", True))
    pack = Pack(
        folder=recording.paths.get("pack", Path()),
        id=head.text("id", True),
        version=head.text("version"),
        tested=head.text("tested") or None,
        questions={question.id: question for question in questions},
        cases=tuple(map(_case, fields.objects("cases", True))),
    )
    spec = PackSpec(
        pack=pack,
        hash=fields.text("hash", True),
        limits=tuple(map(_limit, fields.objects("limits"))),
        held=fields.texts("held"),
        native=fields.flag("native"),
        label=fields.text("label"),
        prices=read_prices(fields),
    )
    fields.diagnostics.raise_errors()
    return spec


def _question(fields: Fields) -> Question:
    floors = fields.object("floors")
    return Question(
        *(fields.text("id", True), fields.text("type", True), fields.text("instructions")),
        fields.object("labels", True).data,
        {label: float(floors.ratio(label) or 0) for label in floors.data},
    )


def _case(fields: Fields) -> Case:
    state = json.loads(json.dumps(fields.object("state").data, default=float))
    return Case(fields.text("id", True), state, fields.object("expect", True).data)


def _limit(fields: Fields) -> Limit:
    threshold = fields.amount("threshold", True) or Fraction()
    question = fields.text("question") or None
    return Limit(fields.text("key", True), threshold, question, fields.ratio("precision"))
