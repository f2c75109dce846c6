"""Checks that could not fail as they are written, or would not do what was plainly meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..core.errors import AissertError
from .globs import spellings
from .patterns import is_in_slashes, matches_anything
from .subject import Rule
from .text_rules import Contains, Length, Regex
from .trace_checks import CallPattern, FileExists, ToolOrder, ToolSequence

_NO_GLOB = re.compile(r"^(?:~/|!|\$[A-Z_]+/)|\$\{\w+\}|!\(.*\)|\(.*\|.*\)|\{\w+\.\.\w+\}")
_WITH_A_RULE = re.compile(r"(\w+)\((?!\*{1,2}\)$).*\)", re.DOTALL)


def flaws(rule: Rule, file: str) -> Iterator[tuple[str, str]]:
    """Each key at fault, with the cause and the mend."""
    needs_a_place = bool(file or getattr(rule, "path", ""))  # fails if that is missing
    if isinstance(rule, Regex):
        yield from _of_pattern("pattern", rule.flagged, rule.pattern, not needs_a_place)
    elif isinstance(rule, Contains) and "\b" in rule.value:
        yield "value", r'holds a backspace, which is what JSON makes of \b. Use "regex".'
    elif isinstance(rule, Length) and rule.min == 0 and rule.max is None and not needs_a_place:
        yield "min", 'is 0, so the check cannot fail. Raise it, or add "max".'
    elif isinstance(rule, FileExists):
        yield from _of_glob(rule.path)
    else:
        yield from _of_calls(rule)


def _of_calls(rule: Rule) -> Iterator[tuple[str, str]]:
    if isinstance(rule, CallPattern):
        yield from _of_call(rule, "")
    elif isinstance(rule, ToolSequence):
        for index, step in enumerate(rule.steps):
            yield from _of_call(step, f"steps[{index}].")
    elif isinstance(rule, ToolOrder):
        for end, call in zip(("before", "after"), rule.calls):
            for key, cause in _of_call(call, ""):
                yield end if key == "tool" else f"{end}_match", cause


def _of_pattern(key: str, flagged: str, pattern: str, decides: bool) -> Iterator[tuple[str, str]]:
    """`.*` is a fair way to say "any", unless the pattern alone `decides` the check."""
    if is_in_slashes(pattern):
        mend = "Remove them, and write a flag as (?i) at the start. For a real slash, write [/]."
        yield key, f"is between slashes, which Python would look for in the text. {mend}"
    elif "|" in pattern and matches_anything(flagged):
        yield key, "has a choice that is empty, so it matches every text. Remove the stray |."
    elif decides and matches_anything(flagged):
        yield key, "matches every text, even a blank one. Write + for *, or anchor it with ^ and $."


def _of_call(call: CallPattern, lead: str) -> Iterator[tuple[str, str]]:
    if rule := _WITH_A_RULE.fullmatch(call.tool):
        mend = f'Write "{rule[1]}", and a regular expression under "match".'
        yield f"{lead}tool", f"is a permission rule, and no tool has that name. {mend}"
    for key, pattern in (("match", call.match), ("result_match", call.result_match)):
        yield from _of_pattern(lead + key, pattern, pattern, decides=False)


def _of_glob(path: str) -> Iterator[tuple[str, str]]:
    if found := _NO_GLOB.search(path):
        mend = "Give a path in the workspace, with *, **, ?, [a-c] or {a,b}."
        yield "path", f'has "{found[0]}", which is not expanded. {mend}'
    try:
        spellings(path)
    except AissertError as error:
        yield "path", str(error)
