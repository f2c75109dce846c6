"""`canary mutate`."""

from __future__ import annotations

import argparse
from dataclasses import replace

from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..formats.fields import Diagnostics
from ..suites.canary.mutations import mutated_canary
from ..suites.golden.load import load_golden
from ..suites.golden.spec import canary_spec
from . import options
from .choose import choose_judge
from .recorder import Sources, record


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "GOLDEN", "--golden-set", "the golden set's folder")
    options.add_running(parser)


def run(args: argparse.Namespace) -> Outcome:
    diagnostics = Diagnostics()
    golden = load_golden(options.folder_of(args), diagnostics)
    diagnostics.raise_errors()
    canary = mutated_canary(golden.items)
    if all(label.expected for line in canary.lines for label in line.labels):
        raise AissertError(
            f"{shown(golden.folder)}: no reference fact can be mutated with a certain answer. "
            "Add plain facts that hold a number or a name."
        )
    choice = choose_judge(args, golden.judge_model or golden.model)
    spec = replace(canary_spec(canary, choice.judge.who), mutation=True)
    return record(args, spec, choice, Sources({"golden": golden.folder}))
