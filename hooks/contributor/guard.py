#!/usr/bin/env python3
"""The contributor hooks, for Claude Code and Codex alike. CONTRIBUTING.md switches them on.

An event comes on stdin, and exit 2 hands stderr to the agent. The hosts describe an edit in
different ways, so the checks read the tree. They do not import aissert, which an edit may break.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import git_commands
import tree_checks


def main() -> int:
    try:
        event = json.loads(sys.stdin.buffer.read())
        name = event["hook_event_name"]
    except (ValueError, KeyError, TypeError):
        print("guard.py: stdin is not a hook's event. Start it from hooks.json.", file=sys.stderr)
        return 1
    problems = []
    if name == "PreToolUse":
        problems = before_command(event)
    elif name == "PostToolUse":
        problems = tree_checks.broken_rules()
        if not problems:
            remind(event)
    elif name == "Stop" and not event.get("stop_hook_active"):  # or the agent could never stop
        problems = tree_checks.broken_rules() + tree_checks.failed_quick_checks()
    for problem in problems:
        print(problem, file=sys.stderr)
    return 2 if problems else 0


def before_command(event: dict[str, Any]) -> list[str]:
    line = event.get("tool_input", {}).get("command", "")
    commands = list(git_commands.find(line, Path(event.get("cwd", "."))))
    if any(command.pushes_to_main for command in commands):
        return ["git push: would change main. Push a branch, and open a pull request."]
    if any(command.verb in ("add", "commit", "push") for command in commands):
        return tree_checks.real_golden_data()
    return []


def remind(event: dict[str, Any]) -> None:
    """Only about a set that this call named, so that the reminder does not follow every call."""
    call = json.dumps(event.get("tool_input")).replace("\\\\", "/")
    reminders = [
        f"{name}: its items changed, and its set_version did not. Raise it in manifest.json."
        for name in tree_checks.example_sets()
        if f"{name}/" in call and tree_checks.needs_new_version(name)
    ]
    if reminders:
        context = {"hookEventName": "PostToolUse", "additionalContext": "\n".join(reminders)}
        print(json.dumps({"hookSpecificOutput": context}))


if __name__ == "__main__":
    sys.exit(main())
