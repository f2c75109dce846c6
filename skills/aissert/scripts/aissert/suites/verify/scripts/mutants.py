"""Shows a case's invariants a corrupted copy of its good output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ....checks.subject import Subject
from ....checks.vocabulary import Check, run_check
from .cases import ScriptCase
from .chain import Blocked, Chain
from .edits import rewritten


class GoodOutput:
    """One output of a case. A mutant proves nothing unless the invariants hold on this."""

    def __init__(self, chain: Chain, case: ScriptCase, file: str = "") -> None:
        self.run = chain.good_run(case)
        self.name = file or case.main_output
        self._subject = chain.subject(self.run, case.invariants)
        self.text = self.run.text(self.name)
        self.invariants = sorted(case.invariants, key=lambda check: check.runs_code)
        if broken := self.first_to_fail(self.text, self.invariants):
            raise Blocked(f'the invariant "{broken}" fails before any mutation')

    @cached_property
    def json_invariants(self) -> list[Check]:
        """The invariants that do not fail merely because an edit lays the JSON out anew."""
        if (text := rewritten(self.text)) == self.text:
            return self.invariants
        return [check for check in self.invariants if not self.first_to_fail(text, [check])]

    def first_to_fail(self, text: str, checks: Sequence[Check]) -> str:
        subject = self._with(text)
        return next((check.id for check in checks if not run_check(check, subject).passed), "")

    def _with(self, text: str) -> Subject:
        main = text if self.name == self.run.case.main_output else self._subject.text
        return replace(self._subject, text=main, files={**self._subject.files, self.name: text})
