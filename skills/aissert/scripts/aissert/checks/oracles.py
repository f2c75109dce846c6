"""Oracles: the checks that decide whether a task got done. None sees what the agent said."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..core.evidence import NO_FILE, Evidence
from ..core.workspace import CaptureSpec
from ..formats.documents import is_document
from ..formats.fields import Fields
from . import trace_checks
from .globs import matches, spellings
from .subject import CheckResult, Subject
from .vocabulary import Check, parse_checks, run_check

_ON_CALLS = (
    trace_checks.ToolCalled,
    trace_checks.ToolOrder,
    trace_checks.ToolSequence,
    trace_checks.ReadAfterWrite,
)
_ON_DEEDS = (trace_checks.FileExists, trace_checks.CommandSucceeds, *_ON_CALLS)


def is_on_actions(check: Check) -> bool:
    return isinstance(check.rule, _ON_DEEDS)


def is_on_calls(check: Check) -> bool:
    return isinstance(check.rule, _ON_CALLS)


def parse_oracles(entries: Sequence[Fields], turns: int = 0) -> tuple[Check, ...]:
    oracles = parse_checks(entries, turns)
    for entry, oracle in zip(entries, oracles):
        if oracle.runs_code:
            entry.fail("type", 'cannot be scored offline. Use "command_succeeds".')
        elif is_on_actions(oracle) and oracle.file:
            entry.fail("file", 'means nothing to this type. Use "path", or remove it.')
        elif not (is_on_actions(oracle) or oracle.file):
            entry.fail(
                "file", "is missing, and an oracle never reads the agent's own words. Add it."
            )
    return oracles


def files_named(check: Check) -> list[str]:
    """The workspace's files that the check needs."""
    rule = vars(check.rule)
    own = [check.rule.path] if isinstance(check.rule, trace_checks.FileExists) else []
    named = (check.file, rule.get("source"), rule.get("schema"), *rule.get("sources", ()), *own)
    return [name for name in named if name and isinstance(name, str)]


def capture_of(checks: Iterable[Check], *more: str) -> CaptureSpec:
    """What the checks need of a workspace. `more` are paths or globs whose texts are needed too."""
    texts, paths = {name for name in more if name}, set[str]()
    by_turn: dict[tuple[int, tuple[str, ...]], None] = {}
    for check in checks:
        (paths if is_on_actions(check) else texts).update(files_named(check))
        if isinstance(check.rule, trace_checks.CommandSucceeds):
            by_turn[check.turn, check.rule.command] = None
    commands = tuple(dict.fromkeys(command for _, command in by_turn))
    # Spelled out, so that evidence from when `**` and braces matched nothing is never reused.
    files = {glob for pattern in paths | texts for glob in (pattern, *spellings(pattern))}
    return CaptureSpec(tuple(sorted(files)), commands, tuple(sorted(texts)), tuple(by_turn))


def unreadable(evidence: Evidence | None, patterns: Sequence[str]) -> list[str]:
    """A message for each file whose text is needed and cannot be had. A missing file has none.

    A path asks for its file, and a glob only for files that the agent made or changed.
    """
    messages = []
    for name, state in evidence.files.items() if evidence else ():
        is_named = name in patterns
        fits = state.changed and any(matches(name, glob) for glob in patterns)
        if state.problem == NO_FILE:
            continue
        if state.problem and (is_named or fits):
            messages.append(f"{name}: {state.problem}")
        elif is_named and state.exists and state.text is None and is_document(name):
            messages.append(f"{name}: was recorded by a version that read no documents. Run again.")
    return messages


def subject_of(text: str, evidence: Evidence | None) -> Subject:
    states = evidence.files.items() if evidence else ()
    files = {name: state.text for name, state in states if state.text is not None}
    return Subject(text, files=files, evidence=evidence)


def run_oracles(oracles: Iterable[Check], evidence: Evidence | None) -> list[CheckResult]:
    subject = subject_of("", evidence)
    states = evidence.files.items() if evidence else ()
    no_text = {name for name, state in states if state.exists and state.text is None}
    return [
        CheckResult(False, f"{oracle.file} is not a text file in the workspace")
        if oracle.file in no_text
        else run_check(oracle, subject)
        for oracle in oracles
    ]
