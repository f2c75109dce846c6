"""Says which of the pipeline's jobs are ready, and whether a reply will do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...core.request import TARGET, Request, Slot
from ...core.workspace import Workspace
from ...grading import prompts
from ...grading.replies import SCHEMAS, BadReply, brief, exact_schema, read_reply
from ...runs.attempts import Objection
from ..canary.marks import questions_of, score_canary
from .recording import Question, Recording, Trial


class FactSuite:
    """Targets run beside the canary, but no output is judged until the canary has passed."""

    def __init__(self, recording: Recording, place: Workspace) -> None:
        """`place` is what all the targets' workspaces share."""
        self._recording, self._place = recording, place
        spec = recording.spec
        self._items = {item.id: item for item in spec.items}
        self._lines = {line.id: line for line in spec.canary.lines} if spec.canary else {}
        self._unended_lines = set(self._lines)
        self._trusted: bool | None = None if spec.canary else True

    def ready(self, after: Slot | None) -> Iterator[Request]:
        if after and after.iteration:
            trial = self._recording.trial(self._items[after.case], after.iteration, after.repeat)
            yield from self._trial_jobs(trial)
            return
        for line_id in [after.case] if after else self._lines:
            asked = questions_of(self._recording, self._lines[line_id])
            yield from (self._job(question) for question in asked if not question.call)
            if all(question.call for question in asked):
                self._unended_lines.discard(line_id)
        if not self._unended_lines and (canary := score_canary(self._recording)):
            self._trusted = canary.passed
        if after is None or self._trusted:
            for trial in self._recording.trials():
                yield from self._trial_jobs(trial)

    def halted(self) -> bool:
        return self._trusted is False

    def review(self, job: Request, text: str) -> Objection | None:
        return review_reply(job, text)

    def with_reason(self, prompt: str, reason: str) -> str:
        return prompts.with_reason(prompt, reason)

    def _trial_jobs(self, trial: Trial) -> Iterator[Request]:
        if not trial.target.call:
            skill, item = None if trial.bare else self._place.skill, trial.item
            workspace = replace(
                self._place, skill=skill, agent_config=item.agent_config, capture=item.capture
            )
            job = self._job(trial.target, workspace)
            yield replace(job, system="") if trial.bare else job
        elif self._trusted:
            yield from (self._job(question) for question in trial.questions if not question.call)

    def _job(self, question: Question, workspace: Workspace | None = None) -> Request:
        return job_of(question, self._recording.spec.prompts[question.slot.role].system, workspace)


def job_of(question: Question, system: str, workspace: Workspace | None) -> Request:
    role = question.slot.role
    return Request(
        slot=question.slot,
        key=question.key,
        system=system,
        prompt=prompts.render(role, question.payload),
        schema=SCHEMAS.get(role),
        payload=question.payload,
        workspace=workspace,
        exact_schema=exact_schema(role, question.payload),
    )


def review_reply(job: Request, text: str) -> Objection | None:
    if job.role == TARGET:
        return None
    try:
        rulings = read_reply(job.role, job.payload, text)
    except BadReply as fault:
        return Objection(str(fault))
    flaws = [f"fact {ruling.id}: {ruling.flaw}" for ruling in rulings if ruling.flaw]
    return Objection(brief(flaws), tolerable=True) if flaws else None
