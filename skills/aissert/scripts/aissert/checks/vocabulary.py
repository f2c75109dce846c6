"""The one vocabulary of deterministic checks, for golden items, `verify` and scenarios."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, is_dataclass, replace
from decimal import Decimal
from typing import Any

from ..core.errors import AissertError, NoAnswer
from ..formats.fields import Fields
from . import time_limit, trace_checks
from .custom import Custom
from .series_rules import NoCycle, References, Sorted, Unique
from .subject import CheckResult, Rule, Subject, read_file_name
from .text_rules import Contains, Length, Regex
from .tracing import NumbersTrace
from .unsound import flaws
from .value_rules import Equals, InRange, JsonShape, OneOf
from .values import listed

RULES: dict[str, type[Rule]] = {
    "contains": Contains,
    "regex": Regex,
    "length": Length,
    "json_shape": JsonShape,
    "equals": Equals,
    "one_of": OneOf,
    "range": InRange,
    "unique": Unique,
    "sorted": Sorted,
    "references": References,
    "no_cycle": NoCycle,
    "numbers_trace": NumbersTrace,
    "python": Custom,
    "file_exists": trace_checks.FileExists,
    "file_absent": trace_checks.FileAbsent,
    "file_unchanged": trace_checks.FileUnchanged,
    "command_succeeds": trace_checks.CommandSucceeds,
    "tool_called": trace_checks.ToolCalled,
    "tool_order": trace_checks.ToolOrder,
    "tool_sequence": trace_checks.ToolSequence,
    "read_after_write": trace_checks.ReadAfterWrite,
}
_NOT = "not_"


@dataclass(frozen=True)
class Check:
    """A rule with its id. With `file`, it looks at that file instead of the subject's text.

    With `turn`, it looks at that turn of a conversation alone.
    """

    id: str
    type: str
    rule: Rule
    file: str = ""
    turn: int = 0

    @property
    def negated(self) -> bool:
        return self.type.startswith(_NOT)

    @property
    def description(self) -> str:
        about, duty = self.rule.claim()
        about = " in ".join(filter(None, (about, self.file))) or "the output"
        when = f"in turn {self.turn}, " if self.turn else ""
        return f"{when}{about} {'must not' if self.negated else 'must'} {duty}"

    @property
    def runs_code(self) -> bool:
        return isinstance(self.rule, Custom)

    def to_json(self) -> dict[str, Any]:
        """What `parse_check` reads. A key at its default is left out, so new keys move no hash."""
        keys = _given(self.rule)
        if isinstance(self.rule, Equals) and not self.rule.to:
            keys["value"] = self.rule.value  # even null
        where = {key: value for key, value in (("file", self.file), ("turn", self.turn)) if value}
        return {"id": self.id, "type": self.type, **where, **_stable(keys)}


def _given(rule: object) -> dict[str, Any]:
    return {k: value for k, value in vars(rule).items() if value != getattr(type(rule), k, ...)}


def _stable(value: Any) -> Any:
    """The value as it reads back from a JSON file, where 1.50 has become 1.5."""
    if is_dataclass(value):
        return _stable(_given(value))
    if isinstance(value, dict):
        return {key: _stable(member) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_stable, value))
    return Decimal(repr(float(value))) if isinstance(value, Decimal) else value


def parse_check(fields: Fields, default_id: str = "") -> Check:
    """Read one check. Faults go to the fields' diagnostics, and a faulty check must not be run."""
    check_id = fields.text("id", not default_id) or default_id
    name = fields.text("type", True)
    rule = RULES.get(name.removeprefix(_NOT))
    if rule is None:
        if name:
            known = ", ".join(RULES)
            fields.fail("type", f'is "{name}". Write one of {known}; "{_NOT}" may go before it.')
        return Check(check_id, name, Contains(""))
    faults = len(fields.diagnostics.errors)
    check = Check(check_id, name, rule.parse(fields), read_file_name(fields, "file"))
    if len(fields.diagnostics.errors) == faults and not fields.diagnostics.is_stored:
        for key, cause in flaws(check.rule, check.file):
            fields.fail(key, cause)
    fields.warn_of_unknown_keys()
    return check


def read_turn(fields: Fields, turns: int) -> int:
    """The turn that an expectation names, or 0. With no `turns`, the key is not known."""
    turn = (fields.integer("turn", 1) or 0) if turns else 0
    if turn > turns:
        fields.fail(
            "turn",
            f"is {turn}, but the agent answers at most {turns} time{'s' if turns > 1 else ''}. "
            'Its first answer is turn 1. Lower it, or add to "turns".',
        )
    return turn


def parse_checks(entries: Iterable[Fields], turns: int = 0) -> tuple[Check, ...]:
    """A list of checks with distinct ids. One without an id gets its type and its number."""
    checks: dict[str, Check] = {}
    for number, entry in enumerate(entries, 1):
        turn = read_turn(entry, turns)
        check = replace(parse_check(entry, f"{entry.data.get('type')}-{number}"), turn=turn)
        if checks.setdefault(check.id, check) is not check:
            entry.fail("id", f'"{check.id}" is a duplicate. Give each check its own id.')
    return tuple(checks.values())


def with_own_id(check_id: str, text: str) -> str:
    """aissert words a check itself, so an id that its author gave goes first."""
    kind, _, number = check_id.rpartition("-")
    is_made_up = number.isdigit() and kind.removeprefix(_NOT) in RULES
    return text if is_made_up else f"{check_id}: {text}"


def run_check(check: Check, subject: Subject) -> CheckResult:
    """Run a check. The rule must hold for all that it looks at or, if negated, for none of it.

    What cannot be looked at, such as a path that matches nothing, fails either way. A check that
    takes too long, or whose code cannot be run, raises `NoAnswer`.
    """
    name = f'The check "{check.id}" ({check.description})'
    try:
        subject = subject.open(check.file)
        with time_limit.of_check(name, subject.text):
            outcomes = list(check.rule.test(subject))
    except RecursionError:
        raise NoAnswer(f"{name} nests too deeply. Flatten its schema.") from None
    except NoAnswer:
        raise
    except AissertError as error:
        return CheckResult(False, str(error))
    wrong = [outcome.detail for outcome in outcomes if outcome.passed == check.negated]
    return CheckResult(not wrong, listed(wrong))
