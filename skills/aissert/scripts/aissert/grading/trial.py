"""One case, under one variant, in one iteration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..checks.oracles import capture_of, files_named, is_on_actions, is_on_calls, unreadable
from ..checks.subject import CheckResult
from ..checks.trace_checks import matches
from ..checks.vocabulary import Check
from ..core.digest import digest
from ..core.evidence import Evidence
from ..core.request import ORACLE, TARGET, Slot
from ..core.secrets import HIDDEN, hide_within
from ..runs.exchange import Exchange
from ..runs.hiding import held_a_secret
from .items import ALL_MESSAGES, Fact, Item
from .replies import Verdict


@dataclass(frozen=True)
class Trial:
    """`graded` holds what each grader has asked about it so far."""

    item: Item
    target: Exchange
    graded: Mapping[str, Sequence[Exchange]] = field(default_factory=dict)

    @property
    def iteration(self) -> int:
        return self.target.slot.iteration

    @property
    def variant(self) -> str:
        return self.target.slot.variant

    @property
    def name(self) -> str:
        return f"{self.item.id} #{self.iteration}"

    @property
    def identity(self) -> str:
        """The same in every run that holds this trial."""
        return self.target.call.identity if self.target.call else self.target.key

    @property
    def exchanges(self) -> list[Exchange]:
        return [self.target, *(exchange for asked in self.graded.values() for exchange in asked)]

    @property
    def complete(self) -> bool:
        return all(exchange.settled for exchange in self.exchanges)

    @property
    def evidence(self) -> Evidence | None:
        """What the target left, with the results of the commands that were run on it since."""
        evidence = self.target.evidence
        for exchange in self.asked(ORACLE):
            if evidence and exchange.evidence:
                evidence = replace(evidence, commands=exchange.evidence.commands)
        return evidence

    @property
    def messages(self) -> tuple[str, ...]:
        """The agent's. The last is its answer."""
        evidence = self.target.evidence
        return evidence.messages if evidence and evidence.messages else (self.target.text,)

    @property
    def unreadable(self) -> list[str]:
        """What is wrong with each text that is needed. With any, it cannot be scored."""
        return self.unreadable_for((*self.item.checks, *self.item.oracles))

    def unreadable_for(self, checks: Sequence[Check]) -> list[str]:
        call, evidence, messages = self.target.call, self.target.evidence, []
        if evidence and evidence.files:
            messages += unreadable(evidence, capture_of(checks, *self.item.output_patterns).texts)
        return messages + [
            f'the check "{check.id}" is newer than the trial, and a key was hidden in the text '
            "that it reads. Run the skill again."
            for check in (checks if call and held_a_secret(call) else ())
            if not self.outcome_before_hiding(check) and HIDDEN in self._read_by(check)
        ]

    def hash_of(self, check: Check) -> str:
        """Of what a check asks, and of which text is the output. A stored check has no secret."""
        asked = hide_within({**check.to_json(), "id": ""})
        return digest(asked, self.item.output, self.item.output_patterns)[:16]

    def outcome_before_hiding(self, check: Check) -> CheckResult | None:
        checked = self.target.call.checked if self.target.call else {}
        found = checked.get(self.hash_of(check)) if checked else None
        return CheckResult(*found) if found else None

    def _read_by(self, check: Check) -> str:
        evidence = self.target.evidence or Evidence()
        if is_on_calls(check):
            return repr(evidence.tool_calls)
        if is_on_actions(check):
            return " ".join(evidence.files) if files_named(check) else ""
        texts = [evidence.files[n].text or "" for n in files_named(check) if n in evidence.files]
        return " ".join(texts if check.file else (self.output, *texts))

    @cached_property
    def output_files(self) -> dict[str, str]:
        """The texts of the files that are the output. A glob takes only what the agent changed."""
        states = self.target.evidence.files if self.target.evidence else {}
        return {
            name: state.text
            for pattern in self.item.output_patterns
            for name, state in sorted(states.items())
            if state.text is not None
            if name == pattern or (state.changed and matches(name, pattern))
        }

    @cached_property
    def output(self) -> str:
        """What claims, facts and checks are about. It is blank if its files were not made."""
        if self.item.output_patterns:
            return "\n\n".join(self.output_files.values())
        return "\n\n".join(self.messages) if self.item.output == ALL_MESSAGES else self.target.text

    def nothing_on(self, fact: Fact) -> Verdict:
        """The verdict where there was nothing to show a judge."""
        files = " or ".join(self.item.output_patterns)
        cause = f": the agent wrote no text to {files}" if files else ""
        return Verdict(fact.id, fact.text, False, f"The output is blank{cause}.", (), None)

    def asked(self, role: str) -> list[Exchange]:
        """A request that was split is left out, and its halves stand for it."""
        return [e for e in self.exchanges if e.slot.role == role and not e.was_split]

    def slot(self, role: str, grader: str) -> Slot:
        """For a grader's request about this trial."""
        return Slot(self.item.id, self.iteration, role, 0, self.variant, grader)


def trials_in(exchanges: Iterable[Exchange], items: Iterable[Item]) -> list[Trial]:
    """A stored run's trials of these items, in the order of their targets."""
    by_id, targets = {item.id: item for item in items}, []
    graded: dict[object, dict[str, list[Exchange]]] = defaultdict(lambda: defaultdict(list))
    for exchange in exchanges:
        slot = exchange.slot
        if slot.role == TARGET and slot.case in by_id:
            targets.append(exchange)
        elif slot.iteration:
            graded[_trial_of(slot)][slot.grader].append(exchange)
    return [Trial(by_id[t.slot.case], t, dict(graded[_trial_of(t.slot)])) for t in targets]


def _trial_of(slot: Slot) -> tuple[str, int, str]:
    return slot.case, slot.iteration, slot.variant
