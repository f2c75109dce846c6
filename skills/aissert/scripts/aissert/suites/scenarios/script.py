"""Reads a scenario's script, and the fixture commands that it runs."""

from __future__ import annotations

import json
import re
from dataclasses import replace

from ...checks.subject import inner_path
from ...checks.text_rules import read_pattern
from ...core.evidence import READ, RUN, WRITE
from ...core.files import to_json
from ...core.session import CALL, CANCEL, FAIL, SAY, FixtureResponse, Step
from ...formats.fields import Fields, describe

_ACTIONS = (READ, WRITE, RUN, CALL, SAY, FAIL, CANCEL)
_PROGRAM = re.compile(r"\w[\w.+-]*")
_BUILT_IN = {"cd", "echo", "eval", "exit", "false", "kill", "printf", "pwd", "read", "test", "true"}


def parse_script(fields: Fields) -> tuple[Step, ...]:
    entries = fields.objects("script")
    steps = tuple(map(_step, entries))
    for entry, step in zip(entries, steps[:-1]):
        if step.action == CANCEL:
            entry.fail(CANCEL, "ends the session, so no turn can follow it. Put it last.")
    return steps


def _step(entry: Fields) -> Step:
    given = [action for action in _ACTIONS if entry.has(action)]
    if len(given) != 1:
        if entry.data or not entry.diagnostics.errors:
            entry.fail("", f"needs exactly one of {', '.join(_ACTIONS)}. Give each its own turn.")
        return Step(SAY)
    step = replace(_doing(entry, given[0]), sees=read_pattern(entry, "sees", required=False))
    entry.warn_of_unknown_keys()
    return step


def _doing(entry: Fields, action: str) -> Step:
    if action == SAY:
        return Step(SAY, text=entry.text(SAY, True))
    if action == CANCEL:
        if entry.get(CANCEL, bool, "true") is False:
            entry.fail(CANCEL, "is false. Write true, or remove the turn.")
        return Step(CANCEL)
    if action == FAIL:
        if entry.data[FAIL] not in range(400, 600):
            given = describe(entry.data[FAIL])
            entry.fail(FAIL, f"is {given}. Write an HTTP status from 400 to 599.")
            return Step(FAIL, text=entry.text("message"))
        message = entry.text("message") or "a scripted error"
        return Step(FAIL, text=message, status=int(entry.data[FAIL]))
    step = Step(action, entry.text(action, True))
    if action == WRITE:
        # Codex writes by patch, which can only make whole lines.
        text = entry.get("content", str, "a string", True) or ""
        return replace(step, text=text.removesuffix("\n") + "\n")
    if action == CALL:
        return replace(step, arguments=json.loads(to_json(entry.object("arguments").data)))
    return step


def parse_commands(fields: Fields) -> dict[str, tuple[FixtureResponse, ...]]:
    commands, parsed = fields.object("commands"), {}
    for name, value in commands.data.items():
        if not _PROGRAM.fullmatch(name):
            commands.fail(name, "is not a program's name. Give one word, with no arguments.")
        elif name in _BUILT_IN:
            commands.fail(name, "is built into the shell, so a fixture would never run. Rename it.")
        is_one = isinstance(value, dict)
        entries = [commands.object(name)] if is_one else commands.objects(name, True)
        parsed[name] = tuple(map(_response, entries))
    return parsed


def _response(entry: Fields) -> FixtureResponse:
    code, files = entry.integer("code", 0) or 0, entry.object("writes")
    if code > 255:
        entry.fail("code", f"is {code}. Write an exit code from 0 to 255.")
    writes = {inner_path(files, name, name): files.text(name) for name in files.data}
    response = FixtureResponse(code, entry.text("stdout"), entry.text("stderr"), writes)
    entry.warn_of_unknown_keys()
    return response
