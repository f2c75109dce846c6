"""What scenarios and trigger queries share: an agent's session as a job, and a run of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Protocol

from ..core.digest import digest
from ..core.evidence import Evidence, SessionOutcome
from ..core.files import shown
from ..core.report import Report
from ..core.request import ModelRef, Request, Slot
from ..core.skill import Skill
from ..core.workspace import Workspace
from ..grading import prompts
from ..runs.attempts import Objection
from ..runs.ledger import Call, Ledger
from .agent_config import agent_config_json
from .golden import faults
from .golden.faults import Fault
from .golden.plan import job_of, review_reply
from .golden.recording import Question


@dataclass(frozen=True)
class Asked(Question):
    """A question with the rest of its job: a session's workspace, or a judge's system text."""

    workspace: Workspace | None = None
    system: str = ""

    @property
    def evidence(self) -> Evidence:
        """Of a session that was answered."""
        assert self.call and self.call.evidence
        return self.call.evidence

    @property
    def outcome(self) -> SessionOutcome:
        assert self.evidence.outcome
        return self.evidence.outcome

    def picked(self, skill: Skill) -> bool:
        return self.answered and skill.label in self.outcome.picked


@dataclass(frozen=True)
class Scored:
    """`to_repeat` are the questions that running again asks afresh."""

    report: Report
    to_repeat: Sequence[Question]
    files: Mapping[str, str] = field(default_factory=dict)


class Plan(Protocol):
    @property
    def sessions(self) -> int:
        """How many the whole run holds, if nothing is asked twice."""

    def questions(self, ledger: Ledger, after: Slot | None = None) -> Iterable[Asked]:
        """Those that can be asked so far: all, or the ones that `after` may have freed."""

    def score(self, ledger: Ledger) -> Scored: ...


class SessionSuite:
    def __init__(self, plan: Plan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger

    def ready(self, after: Slot | None) -> Iterator[Request]:
        for asked in self._plan.questions(self._ledger, after):
            if not asked.call:
                yield job_of(asked, asked.system, asked.workspace)

    def halted(self) -> bool:
        return False

    def review(self, job: Request, text: str) -> Objection | None:
        return review_reply(job, text)

    def with_reason(self, prompt: str, reason: str) -> str:
        return prompts.with_reason(prompt, reason)


def ask(ledger: Ledger, slot: Slot, who: ModelRef, payload: Mapping[str, Any], *more: Any) -> Asked:
    key = digest(asdict(slot), asdict(who), payload, *more)
    return Asked(slot, key, payload, ledger.end(slot, key), shown(ledger.path))


def ask_agent(ledger: Ledger, slot: Slot, who: ModelRef, task: str, place: Workspace) -> Asked:
    assert place.session
    skills = [skill and skill.hash for skill in (place.skill, *place.session.loaded)]
    session = asdict(replace(place.session, offered=(), sought=None))
    given = (agent_config_json(place.agent_config), asdict(place.capture), skills, session)
    return replace(ask(ledger, slot, who, {"input": task}, *given), workspace=place)


def faults_of(questions: Sequence[Question]) -> list[Fault]:
    left = sum(question.call is None for question in questions)
    return faults.failed_jobs(questions) + faults.changed_judge(questions) + faults.unfinished(left)


def calls_for(questions: Sequence[Question], calls: Sequence[Call]) -> list[Call]:
    """The ledger may also hold the calls of an earlier skill or task."""
    keys = {question.key for question in questions}
    return [call for call in calls if call.key in keys]
