"""`eval` and `smoke`."""

from __future__ import annotations

import argparse
import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..checks.oracles import is_on_calls
from ..core.bundle import bundled
from ..core.digest import digest
from ..core.errors import AissertError, collecting
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.request import ModelRef
from ..core.skill import Skill
from ..formats.fields import Diagnostics
from ..report.summary import one_line
from ..suites.canary.lines import Canary, load_canary
from ..suites.golden.compare import Side, require_comparable
from ..suites.golden.figures import unmeasured
from ..suites.golden.items import Item
from ..suites.golden.load import GoldenSet, find_target, load_golden, target_not_found
from ..suites.golden.runs import open_run
from ..suites.golden.shards import shard_of
from ..suites.golden.spec import SUPPLIED, Shard, eval_spec
from ..suites.golden.supplied import read_outputs
from . import options
from .choose import choose, choose_judge
from .console import say
from .recorder import Sources, record
from .seats import MOUNTING

_ITERATIONS = 3
_SMOKE_ITEMS, _SMOKE_ITERATIONS = 3, 2


@dataclass(frozen=True)
class _Inputs:
    golden: GoldenSet
    skill: Skill | None
    canary: Canary | None


def configure(parser: options.Parser) -> None:
    options.add_folder(parser, "GOLDEN", "--golden-set", "the golden set's folder")
    add = parser.add_argument
    add("--iterations", type=options.count, metavar="N", help="runs of each item (3; smoke: 2)")
    add("--canary", metavar="PATH|off", help="your own canary, or none (default: the shipped one)")
    add("--item", action="append", default=[], metavar="ID", help="only this item; repeatable")
    add("--tag", action="append", default=[], help="only items with this tag; repeatable")
    add("--allow-unreviewed", action="store_true", help="gate on drafted and imported items too")
    add("--against", type=options.path, metavar="RUN", help="also compare with this earlier run")
    add("--lift", action="store_true", help="also run without the skill, and compare")
    add(
        "--outputs", type=options.path, metavar="DIR", help="judge <id>.md or <id>/<n>.md from here"
    )
    add("--shard", type=_shard, metavar="I/N", help="only this part of the items; see `merge`")
    options.add_target(parser)
    options.add_thresholds(parser)
    options.add_running(parser)


def _shard(text: str) -> Shard:
    numbers = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not (numbers and 1 <= int(numbers[1]) <= int(numbers[2])):
        raise argparse.ArgumentTypeError(f'"{text}" is not I/N with I from 1 to N, such as 2/4')
    return Shard(int(numbers[1]), int(numbers[2]))


def run(args: argparse.Namespace) -> Outcome:
    if args.lift and (args.against or args.outputs):
        raise AissertError("--lift makes its own comparison. Leave out --against and --outputs.")
    inputs, smoke = _load(args), args.name == "smoke"
    golden = inputs.golden
    items, skipped = _select(args, golden)
    outputs = read_outputs(args.outputs, items, args.iterations) if args.outputs else None
    earlier = _earlier_run(args)
    iterations = args.iterations or (_SMOKE_ITERATIONS if smoke else _ITERATIONS)
    if outputs:
        outputs = {item: texts[:iterations] if smoke else texts for item, texts in outputs.items()}
        choice = choose_judge(args, golden.judge_model or golden.model)
        target, iterations = ModelRef(SUPPLIED, digest(outputs)), len(outputs[items[0].id])
    else:
        choice = choose(args, golden.model, golden.judge_model)
        target = choice.target.who
    _refuse_workspaces(golden, items, target.backend)
    spec = replace(
        eval_spec(golden, inputs.skill, inputs.canary, target, choice.judge.who),
        items=items,
        skipped=skipped,
        filters=_filters(args),
        iterations=iterations,
        smoke=smoke,
        lift=args.lift,
    )
    idle = [name for name in unmeasured(spec) if name in options.thresholds_of(args)]
    if idle and spec.is_part:  # which would leave the gate out, though it was asked for by name
        raise AissertError(f"{idle[0]}: none of the chosen items measures it. Drop that gate.")
    if earlier:
        require_comparable(earlier, Side("this run", spec, {}, ()))
    spec = options.with_gates(shard_of(spec, args.shard) if args.shard else spec, args)
    paths = {"golden": golden.folder, "skill": args.target_skill_file, "canary": _own_canary(args)}
    paths |= {"against": args.against, "outputs": args.outputs}
    return record(args, spec, choice, Sources(paths, inputs.skill, outputs))


def _load(args: argparse.Namespace) -> _Inputs:
    """Everything is read, and every problem reported, before any model is called."""
    diagnostics, skill, canary = Diagnostics(), None, None
    golden = load_golden(options.folder_of(args), diagnostics, options.thresholds_of(args))
    if not args.outputs:
        with collecting(diagnostics.errors):
            skill = find_target(golden, args.target_skill, args.target_skill_file)
            if skill is None and golden.target_skill:
                raise AissertError(target_not_found(golden))
    if args.canary != "off":
        with collecting(diagnostics.errors):
            canary = load_canary(_own_canary(args) or bundled("canary"), diagnostics)
    if skill:
        say(f"Target: {shown(skill.entry)}{f' (plugin {skill.plugin})' if skill.plugin else ''}")
    for warning in diagnostics.warnings:
        say(f"warning: {one_line(warning)}")
    diagnostics.raise_errors()
    return _Inputs(golden, skill, canary)


def _select(
    args: argparse.Namespace, golden: GoldenSet
) -> tuple[tuple[Item, ...], tuple[str, ...]]:
    """The items to run, and the ids of those that are left out as not reviewed."""
    ids = _known("--item", args.item, {item.id for item in golden.items})
    tags = _known("--tag", args.tag, {tag for item in golden.items for tag in item.tags})
    chosen = [
        i for i in golden.items if (not ids or i.id in ids) and (not tags or tags & {*i.tags})
    ]
    if not chosen:
        raise AissertError("No item fits both --item and --tag. Give one of them.")
    drafts = args.allow_unreviewed or args.name == "smoke"
    items = tuple(item for item in chosen if (item.reviewed or drafts) and not item.is_empty)
    if not items:
        raise AissertError(
            f"{shown(golden.folder)}: no item is ready to gate on. Run `golden draft` for those "
            "without facts; then `golden review`, or give --allow-unreviewed."
        )
    running = {item.id for item in items}
    skipped = tuple(item.id for item in chosen if item.id not in running)
    return items[:_SMOKE_ITEMS] if args.name == "smoke" else items, skipped


def _known(flag: str, given: Sequence[str], known: set[str]) -> set[str]:
    names = {name for word in given for name in ([word] if word in known else word.split(","))}
    for name in sorted(names - known):
        close = difflib.get_close_matches(name, sorted(known), 1)
        mend = f'Did you mean "{close[0]}"?' if close else "Check the items' files."
        raise AissertError(f'{flag}: no item has "{name}". {mend}')
    return names


def _filters(args: argparse.Namespace) -> tuple[str, ...]:
    chosen = [*(f"--item={item}" for item in args.item), *(f"--tag={tag}" for tag in args.tag)]
    return (*chosen, *["--allow-unreviewed"] * args.allow_unreviewed)


def _earlier_run(args: argparse.Namespace) -> Side | None:
    for flag, other in (("--against", args.against), ("--outputs", args.outputs)):
        if other and args.run_dir and other.resolve().is_relative_to(args.run_dir.resolve()):
            raise AissertError(f"{flag}: this run would overwrite it. Give another --run-dir.")
    return open_run(args.against).side if args.against else None


def _own_canary(args: argparse.Namespace) -> Path | None:
    return options.path(args.canary) if args.canary and args.canary != "off" else None


def _refuse_workspaces(golden: GoldenSet, items: Sequence[Item], backend: str) -> None:
    problems = [
        f"{shown(golden.folder / 'items' / item.id)}.json: the item needs {', '.join(needs)}, and "
        f"the {backend} backend has no workspace for that. Run it with --backend claude or codex."
        for item in items
        if backend not in MOUNTING and (needs := _needs(item, backend))
    ]
    if problems:
        raise AissertError(*problems)


def _needs(item: Item, backend: str) -> list[str]:
    """A command is given a folder and brings its own tools, but its calls cannot be seen."""
    agent_config = item.agent_config
    needs: dict[str, object] = {"MCP servers": agent_config.mcp}
    needs["tool oracles"] = any(map(is_on_calls, item.oracles))
    if backend != "command":
        needs["a produced file or an oracle"] = item.capture.files or item.oracles
    if backend not in ("command", SUPPLIED):
        needs |= {", ".join(agent_config.tools): agent_config.tools, "files": agent_config.files}
    return [name for name, needed in needs.items() if needed]
