"""One request for each case of each round. An answer goes to its round's file as it arrives."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core.request import DECISION, ModelRef, Request, Slot
from ...core.workspace import Workspace
from ...grading.replies import BadReply
from ...report.numbers import counted
from ...runs.attempts import Objection
from ...runs.estimate import Estimate, Guess, size_of
from ...runs.exchange import Ask, Exchange
from ...runs.plan import Plan, Scored
from ...runs.recording import Recording
from ...runs.requests import context_of
from ..skill_texts import target_system
from . import asking
from .output import Output
from .pack import Question
from .recorded import summary
from .spec import KIND, PackSpec

_PER_LABEL = 28  # characters of a reply


class PackPlan(Plan):
    """`asked` are the pack's questions in the order sent. A skill decides in its `workspace`."""

    kind, has_reports = KIND, False

    def __init__(
        self,
        spec: PackSpec,
        asked: Mapping[str, Question],
        outputs: Sequence[Output],
        model: ModelRef,
        workspace: Workspace | None,
    ) -> None:
        self.label, self.paths = spec.pack.id, {"pack": spec.pack.folder}
        self._spec, self._outputs, self._model = spec, outputs, model
        skill = workspace and workspace.skill
        system = target_system(skill) if skill else asking.SYSTEM
        context = context_of(workspace) if workspace else {}
        told = (system, asking.opening(asked), asking.schema(asked), context)
        questions = asking.system_one_form(asked)
        self._requests = {
            slot: Request(
                slot,
                model,
                {"state": case.state, "questions": questions},
                *told,
                workspace=workspace,
            )
            for number, output in enumerate(outputs, 1)
            for case in spec.pack.cases
            if not output.has(case.id)
            for slot in [Slot(case.id, number, DECISION)]
        }

    def settings(self) -> dict[str, Any]:
        return {**self._spec.to_json(), "target": vars(self._model)}

    def exchanges(self, ask: Ask) -> Iterator[Exchange]:
        return map(ask, self._requests.values())

    def ready(self, ask: Ask, after: Slot | None) -> list[Exchange]:
        exchanges = [ask(self._requests[after])] if after else list(self.exchanges(ask))
        ended: dict[int, list[str]] = defaultdict(list)
        for exchange in (exchange for exchange in exchanges if exchange.call):
            ended[exchange.slot.iteration].append(self._spec.line(exchange))
        for number, lines in ended.items():
            self._outputs[number - 1].add(lines, exchanges[0].source.parent)
        return exchanges

    def review(self, request: Request, text: str) -> Objection | None:
        try:
            self._spec.answers_in(text)
        except BadReply as fault:
            return Objection(str(fault))
        return None

    def estimate(self, ask: Ask) -> Estimate:
        pack, native = self._spec.pack, self._spec.native
        received = _PER_LABEL * sum(len(question.labels) for question in pack.questions.values())
        calls = [
            Guess(DECISION, len(json.dumps(e.payload)) if native else size_of(e.request), received)
            for e in self.exchanges(ask)
            if not e.answered
        ]
        return Estimate(calls, f"for {counted(len(pack.cases), 'case')}")

    def finish(self, recording: Recording) -> Scored:
        for output in self._outputs:
            output.finish()
        return Scored(summary(self._spec, self._outputs, recording.calls))
