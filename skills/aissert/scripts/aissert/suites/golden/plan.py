"""The plan of `eval` and of a canary run: which requests there are, and when each may be asked."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core.request import USER, Request, Slot
from ...grading.checks import checked_on
from ...grading.conversation import played
from ...grading.grader import with_requests
from ...grading.prompts import Judges
from ...grading.simulated_user import review_move
from ...grading.trial import Trial, first_slot
from ...grading.verdicts import review_reply
from ...runs.attempts import Objection
from ...runs.estimate import Estimate
from ...runs.exchange import Ask, Call, Exchange, models_of
from ...runs.hiding import Checked
from ...runs.plan import Plan, Scored
from ...runs.pool import CANARY_LASTS
from ...runs.recording import Recording
from ..canary.marks import ask_line, score_canary
from .against import score_against
from .compare import Side, judges_differ, judges_may_differ
from .estimate import earlier_sizes, guess_line, guess_trial
from .reuse import Reuse, as_formerly_asked
from .spec import CANARY, EARLIER, EVAL, Spec
from .staleness import outdated_reads
from .targets import Target


@dataclass(frozen=True)
class Against:
    """The run to compare with. Its `targets` are graded again if its judges prove to be others."""

    side: Side
    targets: Sequence[Target]


class EvalPlan(Plan):
    """Targets run beside the canary, but no output is judged until the canary has passed.

    Under `reuse` the targets wait too, since the canary shows whether the model is still the same.
    An estimate takes the size of outputs from the `earlier` runs.
    """

    def __init__(
        self,
        spec: Spec,
        judges: Judges,
        paths: Mapping[str, Path | None],
        say: Callable[[str], None],
        targets: Iterable[Target] = (),
        against: Against | None = None,
        reuse: Reuse | None = None,
        earlier: Sequence[Path | None] = (),
    ) -> None:
        self.kind, self.label = spec.kind, spec.target_skill or spec.kind
        self.paths = {name: path for name, path in paths.items() if path}
        self._spec, self._judges, self._say = spec, judges, say
        self._against, self._reuse, self._earlier = against, reuse, earlier
        self._targets = {target.request.slot: target for target in targets}
        self._lines = {line.id: line for line in spec.canary.lines} if spec.canary else {}
        self._unended_lines = set(self._lines)
        self._trusted: bool | None = None if spec.canary else True
        self._judge_models: list[str] = []
        self._begun: dict[Slot, Trial] = {}  # so that a reply costs no work on the others
        # An earlier run's trials rest on the skill that made them.
        skill = against.side.spec.skill_texts if against else {}
        self._earlier_judges = replace(judges, skill=skill)

    def settings(self) -> dict[str, Any]:
        return self._spec.to_json()

    def exchanges(self, ask: Ask) -> list[Exchange]:
        self._begun.clear()  # a reply that they rest on may have been reopened
        exchanges = self._check_judges(ask)
        exchanges += self._stored(ask, list(self._targets))
        return exchanges + self._stored(ask, self._admit(exchanges))

    def ready(self, ask: Ask, after: Slot | None) -> Iterable[Exchange]:
        if after and after.iteration:
            exchanges = self._stored(ask, [first_slot(after)])
            exchanges += self._stored(ask, self._admit(exchanges))
        elif after and not self._is_last_line(exchanges := self._line(ask, after.case)):
            return exchanges
        else:
            exchanges = self.exchanges(ask)
        return [exchange for exchange in exchanges if not self._is_held(exchange.request)]

    def halted(self) -> bool:
        return self._trusted is False

    def review(self, request: Request, text: str) -> Objection | None:
        return (review_move if request.role == USER else review_reply)(request, text)

    def run_checks(self, exchange: Exchange) -> Checked:
        return checked_on(self._targets[first_slot(exchange.slot)].item, exchange)

    def is_shared(self, request: Request) -> bool:
        return not request.slot.iteration

    def earlier_calls(self, request: Request, is_new: bool) -> Sequence[Call]:
        target = None if request.slot.grader else self._targets.get(first_slot(request.slot))
        if target and target.given:
            return next((calls for r, calls in target.later if r.key == request.key), target.given)
        if self._reuse and is_new and request.slot.iteration and self._trusted:
            return self._reuse.calls_for(request, self._judge_models)
        return ()

    def former(self, request: Request) -> Iterable[Request]:
        return as_formerly_asked(self._spec.former_skills, request)

    def is_outdated(self, exchange: Exchange) -> bool:
        skill = exchange.request.workspace and exchange.request.workspace.skill
        return bool(skill and outdated_reads(exchange, self._spec, skill))

    def to_repeat(self, recording: Recording, continuing: bool) -> Iterator[Exchange]:
        """What went wrong; and the canary, if the run reuses itself or goes on after a day."""
        scored = score_against(self._spec, recording)
        repeated = [*self._replaced(recording.exchanges), *([] if continuing else scored.to_repeat)]
        yield from repeated
        if not (scored.canary and scored.canary.passed):
            return
        if self._reuse and self._reuse.is_in(recording.folder) and not continuing:
            yield from scored.canary.exchanges
        elif scored.unanswered or repeated:
            checked = max(e.call.at for e in scored.canary.exchanges if e.call)
            if time.time() - checked > CANARY_LASTS:
                self._say("The judges were last checked over a day ago, so the canary runs again.")
                yield from scored.canary.exchanges

    def may_replace(self, held: Recording) -> bool:
        return holds_no_trials(held) or held.kind == self.kind

    def estimate(self, ask: Ask) -> Estimate:
        lines = self._check_judges(ask)
        self._trusted = True  # as if the canary passes, so that what can be reused is not counted
        self._admit(lines)
        calls = [
            replace(guess_line(self._lines[e.slot.case], e.request), shared_key=e.key)
            for e in lines
            if not e.answered
        ]
        sizes = earlier_sizes(self._earlier, self._spec)
        for slot in self._targets:
            calls += guess_trial(self._trial(ask, slot), self._judges, sizes)
        return Estimate(calls, hashes=self._spec.hashes)

    def finish(self, recording: Recording) -> Scored:
        scored = score_against(self._spec, recording)
        return Scored(scored.report, scored.outputs)

    def _line(self, ask: Ask, name: str) -> list[Exchange]:
        return ask_line(self._lines[name], self._spec.votes, self._judges, ask)

    def _is_last_line(self, exchanges: Sequence[Exchange]) -> bool:
        """Whether the canary ends with this line's exchanges."""
        if all(exchange.call for exchange in exchanges):
            self._unended_lines.discard(exchanges[0].slot.case)
        return not self._unended_lines

    def _check_judges(self, ask: Ask) -> list[Exchange]:
        """The canary's exchanges. Notes what they say about the judges so far."""
        exchanges = [exchange for name in self._lines for exchange in self._line(ask, name)]
        if canary := self._spec.canary:
            self._unended_lines = {e.slot.case for e in exchanges if not e.call}
            result = score_canary(canary, self._spec.votes, exchanges)
            self._trusted = result.passed if result.ended else None
            self._judge_models = models_of(exchanges)
        return exchanges

    def _stored(self, ask: Ask, slots: Iterable[Slot]) -> list[Exchange]:
        trials = (self._trial(ask, slot) for slot in slots)
        return [exchange for trial in trials for exchange in (*trial.abandoned, *trial.exchanges)]

    def _trial(self, ask: Ask, slot: Slot) -> Trial:
        target = self._targets[slot]
        if not target.request.key:  # kept, since a large input takes time to hash
            target = self._targets[slot] = replace(target, request=ask(target.request).request)
        if target.given:
            later = [ask(request) for request, _ in target.later]
            trial = Trial(target.item, ask(target.request), later=later)
        else:
            trial = played(target.item, target.request, self._judges, ask)
        graded = self._begun.pop(slot).graded if slot in self._begun else {}
        judges = self._earlier_judges if slot.variant == EARLIER else self._judges
        trial = with_requests(replace(trial, graded=graded), self._spec.graders, judges, ask)
        if trial.graded and not trial.complete:
            self._begun[slot] = trial
        return trial

    def _admit(self, exchanges: Sequence[Exchange]) -> list[Slot]:
        """Add the earlier run's trials, unless these exchanges leave its judges the same."""
        if not self._against:
            return []
        judged = [exchange for exchange in exchanges if exchange.is_judging and exchange.answered]
        earlier, this = self._against.side, Side("", self._spec, {}, tuple(models_of(judged)[-1:]))
        can_tell = judged or not earlier.judge_models  # or else a judge may yet name its model
        if not (judges_differ(earlier, this) or (can_tell and judges_may_differ(earlier, this))):
            return []
        added = {target.request.slot: target for target in self._against.targets}
        self._targets, self._against = {**self._targets, **added}, None
        return list(added)

    def _is_held(self, request: Request) -> bool:
        if self._trusted or not request.slot.iteration:
            return False
        # An agent would sit idle in its workspace, if its simulated user had to wait.
        has_a_user = self._targets[first_slot(request.slot)].item.user is not None
        return request.schema is not None or self._reuse is not None or has_a_user

    def _replaced(self, exchanges: Iterable[Exchange]) -> Iterator[Exchange]:
        """The folder's own trials that stand in the place of those to be graded again."""
        for exchange in exchanges:
            target, call = self._targets.get(exchange.slot), exchange.call
            if (
                target
                and call
                and target.given
                and target.given[-1].origin not in ("", call.identity)
            ):
                yield exchange


def holds_no_trials(held: Recording) -> bool:
    """A canary run and the demo hold none of the user's, so another run may replace them."""
    return held.kind == CANARY or (held.kind == EVAL and held.fields().flag("replay"))
