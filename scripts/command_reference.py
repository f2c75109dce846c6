#!/usr/bin/env python3
"""Writes docs/commands.md from the commands' own parsers.

It reads each parser's arguments, and not its help text, whose layout depends on the version of
Python and on the width of the terminal.
"""

from __future__ import annotations

import argparse
import importlib
import re
from collections.abc import Iterator

from shipping import ROOT
from shipping.program import exit_with

from aissert.cli.main import COMMANDS, QUESTIONS
from aissert.cli.options import Parser
from aissert.core.files import write

PAGE = ROOT / "docs/commands.md"
HEAD = """\
# Commands

<!-- Written by `python3 scripts/command_reference.py`. Change the parsers, not this page. -->

Every command and option, as `aissert COMMAND --help` lists them. A value in parentheses is the
default. All commands also take `--json`, which prints the results object, and `--report-only`,
which turns the exit code of a failed gate into 0.
"""


def page() -> str:
    names = {
        question: [name for start in starts for name in COMMANDS if name.split()[0] == start]
        for question, starts in QUESTIONS.items()
    }
    lines = [HEAD, "| Question | Commands |", "|---|---|"]
    lines += [f"| {asked} | {', '.join(map(_link, some))} |" for asked, some in names.items()]
    listed: dict[tuple[str, ...], str] = {}
    # Options that `eval` shares with other commands are given in full under `eval`.
    sections = {name: [*_section(name, listed)] for name in dict.fromkeys(("eval", *COMMANDS))}
    lines += [line for some in names.values() for name in some for line in sections[name]]
    return "\n".join(lines) + "\n"


def _section(name: str, listed: dict[tuple[str, ...], str]) -> Iterator[str]:
    """`listed` has the command under which each group of options was first given in full."""
    module, summary = COMMANDS[name]
    parser = Parser(add_help=False)
    importlib.import_module(f"aissert.cli.{module}").configure(parser)
    operands = [_operand(action) for action in parser._actions if not action.option_strings]
    needed = [_spelling(a) for a in parser._actions if a.option_strings and a.required]
    usage = " ".join(("aissert", name, *operands, *needed, "[options]"))
    yield f"\n## {name}\n\n`{usage}`\n\n{_prose(summary[0].upper() + summary[1:])}."
    own, shared = [], []
    for index, group in enumerate(parser._action_groups):
        rows = tuple(_row(a) for a in group._group_actions if a.help != argparse.SUPPRESS)
        is_titled = index > 1  # argparse's own two groups come first
        if rows and is_titled and listed.setdefault(rows, name) != name:
            shared.append(f"| **{group.title}** | as for {_link(listed[rows])} |")
        elif rows:
            own += [f"| **{group.title}** | |", *rows] if is_titled else list(rows)
    yield from ("\n| Argument | Meaning |", "|---|---|", *own, *shared)


def _row(action: argparse.Action) -> str:
    meaning = _prose((action.help or "") % vars(action))  # as argparse fills in `%(default)s`
    cells = (f"`{_spelling(action)}`", meaning)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _spelling(action: argparse.Action) -> str:
    value = "" if action.nargs == 0 else _value(action)
    return f"{', '.join(action.option_strings)} {value}".strip()


def _value(action: argparse.Action) -> str:
    return str(action.metavar or "|".join(action.choices or ()) or action.dest.upper())


def _operand(action: argparse.Action) -> str:
    forms = {"?": "[{}]", "*": "[{}...]", "+": "{}..."}
    return forms.get(str(action.nargs), "{}").format(_value(action))


def _prose(text: str) -> str:
    """Outside code, Markdown would take `<id>` for a tag and `*` for emphasis."""
    return re.sub(r"(`[^`]*`)|([<*])", lambda found: found[1] or f"\\{found[2]}", text)


def _link(name: str) -> str:
    return f"[`{name}`](#{name.replace(' ', '-')})"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    write(PAGE, page())


if __name__ == "__main__":
    exit_with(main)
