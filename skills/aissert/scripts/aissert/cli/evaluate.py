"""`eval` and `smoke`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.bundle import bundled
from ..core.errors import AissertError, collecting
from ..core.files import outermost, relative, shown
from ..core.skill import Skill
from ..engine.folder import RUNS, new_folder
from ..formats.fields import Remarks
from ..report.summary import one_line
from ..suites.facts.canary_lines import Canary, load_canary
from ..suites.facts.golden import GoldenSet, find_target, load_golden, target_not_found
from ..suites.facts.items import Item
from ..suites.facts.spec import eval_spec
from . import options
from .choose import choose
from .console import Result, say
from .recorder import record
from .seats import MOUNTING

_ITERATIONS = 3
_SMOKE_ITEMS, _SMOKE_ITERATIONS = 3, 2


@dataclass(frozen=True)
class _Inputs:
    golden: GoldenSet
    skill: Skill
    canary: Canary | None


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "GOLDEN", "--golden-set", "the golden set's folder")
    add = parser.add_argument
    add("--iterations", type=options.count, metavar="N", help="runs of each item (3; smoke: 2)")
    add("--canary", metavar="PATH|off", help="your own canary, or none (default: the shipped one)")
    options.add_target(parser)
    options.add_thresholds(parser)
    options.add_running(parser)


def run(args: argparse.Namespace) -> Result:
    inputs, smoke = _load(args), args.name == "smoke"
    golden, skill = inputs.golden, inputs.skill
    items = golden.items[:_SMOKE_ITEMS] if smoke else golden.items
    choice = choose(args, golden.model, golden.judge_model)
    if choice.target.who.backend not in (*MOUNTING, "command"):
        _refuse_tools(golden, items, choice.target.who.backend)
    folder = args.run_dir or new_folder(golden.target_skill)
    spec = replace(
        eval_spec(golden, skill, inputs.canary, choice.target.who, choice.judge.who),
        items=items,
        iterations=args.iterations or (_SMOKE_ITERATIONS if smoke else _ITERATIONS),
        smoke=smoke,
        thresholds={**golden.thresholds, **options.thresholds_of(args)},
        model_id=args.model_id or "",
        paths=_paths(args, golden, folder),
    )
    hidden = outermost(golden.folder, folder, Path(RUNS))
    return record(args, spec, folder, choice, skill, hidden)


def _load(args: argparse.Namespace) -> _Inputs:
    """Everything is read, and every problem reported, before any model is called."""
    remarks, skill, canary = Remarks(), None, None
    golden = load_golden(options.folder_of(args), remarks, options.thresholds_of(args))
    with collecting(remarks.errors):
        skill = find_target(golden, args.target_skill, args.target_skill_file)
        if skill is None and golden.target_skill:
            raise AissertError(target_not_found(golden))
    if args.canary != "off":
        with collecting(remarks.errors):
            canary = load_canary(_own_canary(args) or bundled("canary"), remarks)
    if skill:
        say(f"Target: {shown(skill.entry)}{f' (plugin {skill.plugin})' if skill.plugin else ''}")
    for warning in remarks.warnings:
        say(f"warning: {one_line(warning)}")
    if remarks.errors or skill is None:
        raise AissertError(*remarks.errors)
    return _Inputs(golden, skill, canary)


def _own_canary(args: argparse.Namespace) -> Path | None:
    return options.path(args.canary) if args.canary and args.canary != "off" else None


def _paths(args: argparse.Namespace, golden: GoldenSet, folder: Path) -> dict[str, str]:
    given = {"golden": golden.folder, "skill": args.target_skill_file, "canary": _own_canary(args)}
    return {name: relative(path, folder) for name, path in given.items() if path}


def _refuse_tools(golden: GoldenSet, items: Sequence[Item], backend: str) -> None:
    problems = [
        f"{shown(golden.folder / 'items' / item.id)}.json: tools: the item needs "
        f"{', '.join(item.allowance.tools)}, and the {backend} backend has no workspace. "
        "Run it with --backend claude or codex."
        for item in items
        if item.allowance.tools
    ]
    if problems:
        raise AissertError(*problems)
