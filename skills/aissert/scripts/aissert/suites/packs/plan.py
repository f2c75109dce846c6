"""One job for each case of each round, and the line that each finished job becomes."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.digest import digest
from ...core.request import DECISION, ModelRef, Request, Slot
from ...core.workspace import Workspace
from ...grading import prompts
from ...grading.replies import BadReply
from ...runs.attempts import Objection
from ...runs.ledger import ACCEPTED, Call, Ledger
from ...runs.usage import usage_of
from . import asking
from .output import Output
from .pack import Case, Pack, Question
from .replies import read_reply


@dataclass(frozen=True)
class PackPlan:
    """`asked` are the pack's questions in the order sent. `label` names a model that does not."""

    pack: Pack
    cases: Sequence[Case]
    asked: Mapping[str, Question]
    outputs: Sequence[Output]
    who: ModelRef
    native: bool
    workspace: Workspace | None
    label: str | None

    def jobs(self) -> dict[Slot, Request]:
        """For the cases that the outputs do not hold already."""
        skill = self.workspace and self.workspace.skill
        system = prompts.target_prompt(skill).system if skill else asking.SYSTEM
        opening, schema = asking.opening(self.asked), asking.schema(self.asked)
        questions = asking.system_one_form(self.asked)
        shared = digest(vars(self.who), system, skill and skill.hash, schema)
        jobs = {}
        for number, output in enumerate(self.outputs, 1):
            for case in (case for case in self.cases if not output.has(case.id)):
                slot, prompt = Slot(case.id, number, DECISION), asking.prompt(opening, case.state)
                key = digest(shared, case.id, number, prompt)
                payload = {"state": case.state, "questions": questions}
                jobs[slot] = Request(slot, key, system, prompt, schema, payload, self.workspace)
        return jobs


class PackSuite:
    """Copies each job's end from the ledger to its output, as soon as the engine reports it."""

    def __init__(self, plan: PackPlan, ledger: Ledger) -> None:
        self._plan, self._ledger, self._jobs = plan, ledger, plan.jobs()

    def failed_keys(self) -> list[str]:
        ends = (self._ledger.end(slot, job.key) for slot, job in self._jobs.items())
        return [call.key for call in ends if call and call.status != ACCEPTED]

    def ready(self, after: Slot | None) -> Iterator[Request]:
        ended: dict[int, list[str]] = {}
        for slot in [after] if after else self._jobs:
            if call := self._ledger.end(slot, self._jobs[slot].key):
                ended.setdefault(slot.iteration, []).append(self._line(call))
            else:
                yield self._jobs[slot]
        for number, lines in ended.items():
            self._plan.outputs[number - 1].add(lines, self._ledger.path.parent)

    def halted(self) -> bool:
        return False

    def review(self, job: Request, text: str) -> Objection | None:
        try:
            self._answers(text)
        except BadReply as fault:
            return Objection(str(fault))
        return None

    def with_reason(self, prompt: str, reason: str) -> str:
        return prompts.with_reason(prompt, reason)

    def _answers(self, text: str) -> dict[str, Any]:
        return read_reply(text, self._plan.pack.questions, self._plan.native)

    def _line(self, end: Call) -> str:
        """A refused reply was paid for and waited for, so it counts in the tokens and the time."""
        plan, calls = self._plan, [*self._ledger.rejected(end.key), end]
        used, answered = usage_of(calls), end.status == ACCEPTED
        tokens = {key: used[key] for key in ("input_tokens", "output_tokens")}
        times = [
            call.seconds for call in calls if call.text is not None and call.seconds is not None
        ]
        cause = end.problem if end.text is None else f"the reply was refused: {end.problem}"
        line = {
            "case_id": end.slot.case,
            "model": (end.model or plan.label or plan.who.model or None) if answered else None,
            "latency_ms": round(sum(times) * 1000, 1) if times and answered else None,
            "usage": None if tokens["input_tokens"] is None else tokens,
            "answers": self._answers(end.text or "") if answered else None,
            "error": None if answered else cause,
        }
        return json.dumps(line, default=float)
