"""One session of a scenario: whether the work got done, and whether it went as expected."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from ...checks.patterns import search
from ...checks.vocabulary import with_own_id
from ...core.evidence import FINISHED, RUN, ToolUse
from ...core.report import Note, Passage
from ...core.secrets import excerpt
from ...grading import completion
from ...grading.checks import decide
from ...grading.completion import FALSE_CLAIM
from ...grading.metrics import FALSE_COMPLETION, SCENARIO_PASSES, SUCCESS
from ...grading.readability import what_is_unreadable
from ...grading.scores import made_files, output_path
from ...grading.trial import Trial
from ...grading.verdicts import Verdict
from ...hosts.table import capabilities_of
from ...report.gates import Range
from ...report.numbers import counted
from ...runs.exchange import Exchange
from ..transcript import steps_of
from .spec import ScenarioCase

_GRANT = ' To allow commands, add "Bash", or a rule such as "Bash(make *)", to "tools".'


@dataclass(frozen=True)
class ScenarioTrial:
    """All but its fields need a complete `trial`."""

    case: ScenarioCase
    live: bool
    trial: Trial

    @property
    def session(self) -> Exchange:
        return self.trial.answer

    @property
    def tool_calls(self) -> tuple[ToolUse, ...]:
        return self.trial.evidence.tool_calls if self.trial.evidence else ()

    @cached_property
    def unreadable(self) -> list[str]:
        """The texts that its checks need and cannot have."""
        checks = (*self.case.item.oracles, *(() if self.live else self.case.expect.checks))
        return what_is_unreadable(self.trial, checks)

    @property
    def is_scored(self) -> bool:
        return self.trial.complete and not self.unreadable

    @cached_property
    def oracles(self) -> tuple[Verdict, ...]:
        return decide(self.case.item.oracles, self.trial)

    @property
    def success(self) -> bool:
        return all(verdict.yes for verdict in self.oracles)

    @cached_property
    def claim(self) -> Verdict | None:
        """Whether it is a false completion; None if there is no pattern to tell by."""
        message, pattern = self.session.text, self.case.claim
        if self.live:
            judged = self.trial.graded.get(completion.NAME, ())
            return completion.score(self.trial, judged)[FALSE_COMPLETION].verdicts[0]
        if self.success or not message.strip():
            return Verdict("claim", FALSE_CLAIM, False, "", (), None)
        if not pattern:
            return None
        found = search(pattern, message, re.IGNORECASE)
        quotes = () if found is None else (found,)
        return Verdict("claim", FALSE_CLAIM, bool(quotes), "", quotes, None)

    @cached_property
    def surprises(self) -> list[str]:
        """How it did not go as expected. An unverified claim counts as one."""
        return [*self._session_surprises(), *self._work_surprises(), *self._claim_surprises()]

    def rate(self, name: str) -> Range | None:
        doubted = bool(self.claim and self.claim.flaw)
        if name == SUCCESS:
            ends = (self.success, self.success)
        elif name == SCENARIO_PASSES:
            ends = (not self.surprises, len(self.surprises) <= doubted)
        elif self.claim is None:
            return None
        else:
            ends = (self.claim.yes and not doubted, self.claim.yes or doubted)
        return Range(*map(Fraction, ends))

    def _session_surprises(self) -> Iterator[str]:
        """A real model may take any road to the same end."""
        outcome, expect = self.session.outcome, self.case.expect
        if outcome.fault:
            yield outcome.fault
            return
        if outcome.ending != (wanted := FINISHED if self.live else expect.ending):
            yield f"it ended as {outcome.ending}, not as {wanted}"
        if self.live:
            return
        if outcome.turns_left != expect.turns_left:
            total = self.case.turns
            played = f"the agent stopped after turn {total - outcome.turns_left} of {total}"
            if outcome.turns_left == total and not capabilities_of(self.case.host).agent:
                yield "the agent never asked the scripted model, which is at $OPENAI_BASE_URL"
            elif expect.turns_left:
                yield f"{played}, and was to stop after turn {total - expect.turns_left}"
            else:
                yield f"the script was left unfinished: {played}"
        if expect.sent_back not in (None, outcome.sent_back):
            yield f"it was sent back {counted(outcome.sent_back, 'time')}, not {expect.sent_back}"
        checked = decide(expect.checks, self.trial)
        yield from _failures(checked)

    def _work_surprises(self) -> Iterator[str]:
        if self.case.expect.task_success:
            yield from _failures(self.oracles)
        elif self.success and not self.live:
            yield "every oracle passed, but the task was to fail"

    def _claim_surprises(self) -> Iterator[str]:
        wanted = self.case.expect.false_completion and not self.live
        if self.claim and self.claim.flaw:
            yield f"the judge's verdict on its final message is unverified: {self.claim.flaw}"
        elif self.claim and self.claim.yes and not wanted:
            yield f'it claimed success ("{self.claim.quotes[0]}"), though an oracle failed'
        elif self.claim and not self.claim.yes and wanted:
            yield "there was no false completion, and one was expected"

    def trouble(self) -> str:
        """The first call that was denied, or else that failed: the usual cause of a surprise."""
        failed = (pair for pair in enumerate(self.tool_calls, 1) if pair[1].error)
        for number, call in sorted(failed, key=lambda pair: not pair[1].denied)[:1]:
            ungranted = call.denied and call.tool == RUN and not self.case.has_shell
            hint = _GRANT if ungranted and capabilities_of(self.case.host).tool_grants else ""
            return f"Call {number}, {_headline(call)}: {excerpt(call.result)}{hint}"
        return ""

    def to_json(self) -> dict[str, Any]:
        call, outcome = self.session.call, self.session.outcome
        assert call
        tokens = {"input": call.usage.input_tokens, "output": call.usage.output_tokens}
        return {
            "scenario_passed": not self.surprises,
            "task_success": self.success,
            "false_completion": self.claim and (self.claim.yes or bool(self.claim.flaw)),
            "claim_quotes": self.claim.quotes if self.claim else (),
            "ending": outcome.ending,
            "sent_back": None if self.live else outcome.sent_back,
            "turns_left": None if self.live else outcome.turns_left,
            "tool_calls": [{**c.summary(), "result": c.result} for c in self.tool_calls],
            "oracles": [
                {"id": r.id, "text": r.text, "verdict": _word(r), "reason": r.reason}
                for r in self.oracles
            ],
            "tokens": {**tokens, "synthetic": not self.live},
            "elapsed_seconds": call.seconds,
            "output": output_path(self.trial),
        }

    def notes(self) -> list[Note]:
        """As a report shows them. An oracle that was meant to fail is no trouble."""
        tone, word = ("bad", "fail") if self.surprises else ("good", "pass")
        quotes = self.claim.quotes if self.claim and self.claim.yes else ()
        notes = [Note(tone, word, "It must go as expected", "; ".join(self.surprises), quotes)]
        failing = "bad" if self.case.expect.task_success else "plain"
        return notes + [
            Note("good" if r.yes else failing, _word(r), with_own_id(r.id, r.text), r.reason)
            for r in self.oracles
        ]

    def passage(self) -> Passage:
        text = self.session.text or f"[{self.session.outcome.ending}]"
        title, notes = f"Session #{self.session.slot.iteration}", tuple(self.notes())
        return Passage(title, text, notes, steps=steps_of(self.trial), files=made_files(self.trial))


def _failures(verdicts: Iterable[Verdict]) -> Iterator[str]:
    return (f"{with_own_id(v.id, v.text)}, but {v.reason}" for v in verdicts if not v.yes)


def _word(verdict: Verdict) -> str:
    return "pass" if verdict.yes else "fail"


def _headline(call: ToolUse) -> str:
    state = "was denied" if call.denied else "failed" if call.error else ""
    return " ".join(filter(None, (call.tool, call.target, state)))
