"""`--reuse`: an earlier run's replies, for the requests that have not changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import AissertError
from ...core.request import Request
from ...core.skill import Skill
from ...runs.exchange import Call, Exchange, models_by_side
from ...runs.folder import is_run
from ...runs.ledger import Ledger
from ...runs.lookup import Lookup
from ...runs.recording import Recording, open_recording, read_settings
from .score import score
from .spec import read_spec
from .staleness import is_same_skill, outdated_reads, skill_changes, with_reads
from .targets import reused

FormerSkills = Mapping[str, Mapping[str, Any]]  # as a `Spec` has them


class Reuse:
    """The earlier run need not be finished. What it would itself ask again is not taken."""

    def __init__(self, folder: Path, skill: Skill | None) -> None:
        ledger = Ledger(folder)
        recording = open_recording(folder, ledger)
        scored = score(read_spec(recording), recording.exchanges)
        self._folder = folder.resolve()
        self._spec, self._skill = scored.spec, skill
        former = former_skills(recording, skill) if skill else {}
        self._lookup = Lookup(recording.kind, ledger, partial(as_formerly_asked, former))
        self._faulty = {exchange.key for exchange in scored.to_repeat}
        self._lacking: set[str] = set()  # a waiting request is looked up often, and may be large
        self._judge = scored.spec.judge
        self._judge_models = models_by_side(recording.exchanges)["judge"]

    def is_in(self, folder: Path) -> bool:
        return self._folder == folder.resolve()

    def calls_for(self, request: Request, judge_models: Sequence[str]) -> Sequence[Call]:
        """`judge_models` answered today's canary. One name may stand for a new model by now."""
        known = judge_models and self._judge_models
        if known and request.model == self._judge and judge_models[-1] != self._judge_models[-1]:
            return ()
        if request.key not in self._lacking:
            earlier = self._lookup.find(replace(request, key=""))
            is_outdated = self._lookup.is_outdated(earlier, self._changed_reads)
            if earlier.settled and earlier.key not in self._faulty and not is_outdated:
                return list(map(self._with_reads, reused(earlier)))
            self._lacking.add(request.key)
        return ()

    def _changed_reads(self, exchange: Exchange) -> list[str]:
        return outdated_reads(exchange, self._spec, self._skill) if self._skill else []

    def _with_reads(self, call: Call) -> Call:
        if not (call.evidence and self._skill) or call.slot.variant:
            return call
        return replace(call, evidence=with_reads(call.evidence, self._spec, self._skill))


def former_skills_in(folder: Path | None, skill: Skill | None) -> FormerSkills:
    """Those of the run in this folder, which is to go on. The runner reports one that is unfit."""
    if not (folder and skill and is_run(folder)):
        return {}
    with suppress(AissertError):
        run = read_settings(folder)
        if run.fields().object("hashes").text("skill") == skill.hash:
            return run.fields().object("former_skills").data
        return former_skills(open_recording(folder), skill)
    return {}


def former_skills(run: Recording, skill: Skill) -> FormerSkills:
    """The other hashes that this run has for the skill as it is now."""
    spec = read_spec(run)
    known, then = spec.former_skills, spec.hashes.get("skill")
    if not is_same_skill(spec, skill):
        return {h: was for h, was in known.items() if not skill_changes(was["files"], skill)}
    if then in (None, skill.hash):
        return known
    trials = (e.request for e in run.exchanges if e.request.context.get("skill") == then)
    system = next((request.system for request in trials), None)
    return {**known, str(then): {"files": spec.skill_files, "system": system}}


def as_formerly_asked(former: FormerSkills, request: Request) -> Iterator[Request]:
    for mark, was in former.items() if "skill" in request.context else ():
        context = {**request.context, "skill": mark}
        yield replace(request, system=was["system"] or request.system, context=context)
