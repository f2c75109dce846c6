"""Finds a repository's skills and their cases, and writes aissert.json. Overwrites nothing."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from ...core.caller import Caller
from ...core.command_line import command_line
from ...core.errors import AissertError
from ...core.files import relative, shown, write_new
from ...core.outcome import Outcome
from ...core.report import Notice, Report, about_input
from ...hosts.auto import detect, installed_agent
from ...hosts.options import ModelOptions
from ...report import terminal
from ...report.numbers import counted
from ...runs.usage import prices_from
from ...suites.file_tree import one_look
from ..ci.config import FILE, load_config, name_for
from ..ci.options import PRICES, CiOptions
from ..ci.run import run_suites
from ..ci.suites import Parse, read_suites
from . import github
from .commands import as_line, commands_for
from .survey import Survey, survey

_RECORDINGS = "eval-recordings"


@dataclass(frozen=True)
class InitOptions:
    """A `workflow` of None is left to `confirm`, which asks a person, if one is there."""

    folder: Path = Path()
    workflow: bool | None = None
    action: str | None = None
    input_price: Fraction | None = None
    output_price: Fraction | None = None
    confirm: Callable[[str], bool] | None = None


@one_look()
def initialise(options: InitOptions, caller: Caller, parse: Parse) -> Outcome:
    prices_from(options.input_price, options.output_price)
    root = options.folder.resolve()
    if not root.is_dir():
        raise AissertError(f"{shown(options.folder)}: is not a folder. Give the repository's.")
    found = survey(root)
    if not (commands := commands_for(found)):
        raise AissertError(
            f"{shown(root)}: holds no SKILL.md, plugin or golden set. Give the folder that does."
        )
    file, notes = root / FILE, [_contents(found)]
    is_new = not os.path.lexists(file) and write_new(file, _config_text(commands))
    if is_new:
        notes += [f"Wrote {shown(file)}:", *(f"- {as_line(*command)}" for command in commands)]
    else:
        notes += [f"{shown(file)} is there already, and is left as it is.", *_lacking(found, parse)]
    written = [file] if is_new else []
    written += _offer_workflow(options, root, notes)
    untested = [relative(skill, root) for skill in found.untested]
    if untested:
        mend = "Give each an evals/evals.json, or a golden set"
        notes.append(
            f"{counted(len(untested), 'skill')} with no cases: {', '.join(untested)}. {mend}."
        )
    given = {name: price for name in PRICES if (price := getattr(options, name)) is not None}
    cost = _estimate(CiOptions(file, dry_run=True, defaults=given), parse)
    notes += _next(root, cost)
    details = {
        **{key: [relative(p, root) for p in getattr(found, key)] for key in _LISTED},
        "without_cases": untested,
        "written": [relative(path, root) for path in written],
    }
    problems = about_input(f"`ci` will stop at {error}" for error in cost.errors)
    warnings: tuple[Notice, ...] = (*problems, *cost.warnings)
    report = Report("init", _name(root), tuple(notes), warnings=warnings, details=details)
    return Outcome(replace(report, usage=cost.usage), text=terminal.render(report))


_LISTED = {
    "skills": "skill",
    "plugins": "plugin",
    "marketplaces": "marketplace",
    "sets": "golden set",
    "verified": "verify.json file",
}


def _contents(found: Survey) -> str:
    counts = ((len(getattr(found, key)), word) for key, word in _LISTED.items())
    return f"Found {', '.join(counted(count, word) for count, word in counts if count)}."


def _config_text(commands: Sequence[tuple[str, str]]) -> str:
    """A suite to a line. Where no agent can record trigger queries, no gate waits for them."""
    suites, names = list[str](), set[str]()
    for name, place in commands:
        suite: dict[str, object] = {"run": as_line(name, place)}
        usual = "" if "*" in place else name_for([name, place]).casefold()
        suite |= {"name": f"{usual}-{len(suites) + 1}"} if usual and usual in names else {}
        suite |= {"recorded": False} if name == "trigger" and not installed_agent() else {}
        suites.append(json.dumps(suite, ensure_ascii=False))
        names.add(usual)
    lines = ",\n    ".join(suites)
    return f'{{\n  "recordings": "{_RECORDINGS}",\n  "suites": [\n    {lines}\n  ]\n}}\n'


def _lacking(found: Survey, parse: Parse) -> Iterator[str]:
    """The cases that no suite of an existing file runs."""
    try:
        suites = read_suites(load_config(found.root / FILE), {}, parse)
    except AissertError:
        return  # the estimate tells of it
    for names, folders in (
        (("eval", "smoke"), [*found.with_cases, *found.sets]),
        (("trigger",), found.with_triggers),
    ):
        subjects = (
            getattr(s.options, s.command.subject) for s in suites if s.invocation.name in names
        )
        run = {(found.root / subject).resolve() for subject in subjects}
        if left := [relative(folder, found.root) for folder in folders if folder not in run]:
            yield f"No suite of it runs `{names[0]}` on: {', '.join(left)}."


def _offer_workflow(options: InitOptions, root: Path, notes: list[str]) -> list[Path]:
    file = github.top_of(root) / github.FILE
    if os.path.lexists(file):
        notes.append(f"{shown(file)} is there already, and is left as it is.")
        return []
    question = f"Write {shown(file)}, which gates pull requests on GitHub and needs no key?"
    wanted = bool(options.action) or None if options.workflow is None else options.workflow
    if not (wanted or (wanted is None and options.confirm and options.confirm(question))):
        again = command_line("init", *_place(root), "--workflow")
        notes += [f"To gate pull requests on GitHub: {again}"] if wanted is None else []
        return []
    action = options.action or github.own_action()
    write_new(file, github.workflow_text(root, action))
    mend = f" In it, replace {github.OWNER} with the account that holds your copy of aissert."
    notes.append(f"Wrote {shown(file)}.{mend if action.startswith(f'{github.OWNER}/') else ''}")
    return [file]


def _estimate(options: CiOptions, parse: Parse) -> Report:
    try:
        return run_suites(options, Caller(), parse).report
    except AissertError as error:
        return Report("dry-run", errors=error.problems)


def _name(root: Path) -> str:
    return "this repository" if shown(root) == "." else shown(root)


def _next(root: Path, cost: Report) -> Iterator[str]:
    yield f"Next: {command_line('ci', *_place(root))}"
    if not cost.usage.get("calls"):
        yield "It calls no model."
        return
    usage, ends = cost.usage, cost.usage["range"]
    tokens = [ends["input_tokens"][end] + ends["output_tokens"][end] for end in (0, 1)]
    price = "" if usage["cost_usd"] is None else f", or {_span(ends['cost_usd'], '.2f')} USD"
    yield (
        f"It makes about {counted(usage['calls'], 'call')}: {_span(tokens, ',')} tokens{price}, by "
        "the length of the answers, and a host's own prompt on top. --iterations 1 costs a third, "
        "and --max-calls sets a limit."
    )
    try:
        detect(ModelOptions(), Caller(folder=root), "", "")
    except AissertError as error:
        yield from error.problems


def _span(ends: Sequence[float], form: str) -> str:
    return " to ".join(dict.fromkeys(format(end, form) for end in ends))


def _place(root: Path) -> list[str]:
    return [] if root == Path.cwd().resolve() else [shown(root)]
