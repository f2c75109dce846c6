"""`golden draft`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report, about_input
from ..formats.fields import Diagnostics
from ..grading.parts import parts_of
from ..report.numbers import counted
from ..runs.folder import is_run, locked, new_folder
from ..runs.ledger import Ledger
from ..runs.usage import usage_of
from ..suites.golden.items import Item
from ..workflows.authoring import examples
from ..workflows.authoring.extraction import Answers, DraftSuite, enter_facts, needs_facts
from ..workflows.authoring.places import is_set, is_skill
from ..workflows.authoring.store import Store
from . import golden_place, options
from .choose import Choice, choose_judge
from .console import say
from .driver import Driver


def configure(parser: options.Parser) -> None:
    summary = "a table, or files such as a.input.txt and a.answer.txt, or their folder; or the set"
    parser.add_argument("paths", nargs="*", type=options.path, metavar="EXAMPLES", help=summary)
    golden_place.configure(parser)
    golden_place.add_columns(parser)
    options.add_running(parser)


def run(args: argparse.Namespace) -> Outcome:
    sources, diagnostics = _sources(args), Diagnostics()
    drafts = examples.read_examples(sources, golden_place.columns_of(args), diagnostics)
    place = golden_place.find_place(args, sources)
    store = place.store
    if not (sources or is_set(store.folder)):
        raise AissertError(
            f"{shown(store.folder)}: is not a golden set, and no examples are given. "
            "Give a table or a folder of inputs with their answers."
        )
    before = store.load() if store.paths() or not sources else None
    fresh = examples.unwritten(drafts, before.items if before else (), diagnostics)
    answers = [draft.answer for draft in fresh if draft.answer]
    answers += [item.answer for item in (before.items if before else ()) if needs_facts(item)]
    if args.dry_run:
        calls = sum(len(parts_of(answer)) for answer in answers)
        subject = f"an estimate of {counted(calls, 'call')} for {counted(len(answers), 'answer')}"
        usage = {"calls": calls, "estimated": True}
        return Outcome(
            Report("dry-run", subject, warnings=about_input(diagnostics.warnings), usage=usage)
        )
    pinned = before.judge_model or before.model if before else ""
    choice = choose_judge(args, pinned) if answers else None
    place.add(fresh, diagnostics)
    items = [item for item in store.load().items if needs_facts(item)]
    if choice and items:
        return _extract(args, choice, store, items, diagnostics)
    return Outcome(_report(store, {}, diagnostics), [golden_place.next_step(store.load())])


def _sources(args: argparse.Namespace) -> list[Path]:
    """The paths less the set's own folder, which becomes `--out`, and a skill, the target."""
    sets = {*filter(is_set, args.paths), *filter(None, [args.out])}
    if len({folder.resolve() for folder in sets}) > 1:
        raise AissertError(f"{' and '.join(sorted(map(shown, sets)))}: give only one golden set.")
    if args.run_dir and is_run(args.run_dir):
        raise AissertError(
            f"{shown(args.run_dir)}: holds another run. Give --run-dir a new folder."
        )
    args.out = next(iter(sets), None)
    sources = [path for path in args.paths if not is_set(path)]
    skills = list(filter(is_skill, sources))
    # Given alone, a skill's folder is read for the examples in it.
    if len(skills) == 1 and not args.target_skill_file and (sources[1:] or skills[0].is_file()):
        args.target_skill_file = skills[0]
        sources.remove(skills[0])
    return sources


def _extract(
    args: argparse.Namespace,
    choice: Choice,
    store: Store,
    items: Sequence[Item],
    diagnostics: Diagnostics,
) -> Outcome:
    folder = args.run_dir or new_folder("draft")
    driver = Driver(args, folder, choice)
    say(f"Run folder: {shown(folder)}")
    with locked(folder):
        ledger = Ledger(folder)
        answers = Answers(items, choice.judge.who, ledger)
        if not driver.continuing:
            ledger.reopen([question.key for question in answers.questions() if question.failed])
        driver.run(DraftSuite(answers), ledger)
        counts = enter_facts(answers, store, diagnostics)
        store.add_thresholds()
    report = _report(store, {item.id: counts.get(item.id) for item in items}, diagnostics)
    usage = usage_of(ledger.calls, options.prices_of(args))
    result = driver.result(driver.settle(replace(report, usage=usage, model_id=args.model_id)))
    step = golden_place.next_step(store.load(), drafted=True)
    return replace(result, afterwards=result.afterwards or [step])


def _report(store: Store, counts: dict[str, int | None], diagnostics: Diagnostics) -> Report:
    done = [count for count in counts.values() if count]
    made = f"{counted(sum(done), 'fact')} drafted for {counted(len(done), 'item')}"
    return Report(
        "golden",
        f"{shown(store.folder)}: {made if counts else 'no answer is waiting for its facts'}",
        notes=tuple(store.notes),
        cases=tuple(
            CaseResult(
                name, "error" if count is None else "pass" if count else "skipped", {"facts": count}
            )
            for name, count in counts.items()
        ),
        errors=tuple(diagnostics.errors),
        warnings=about_input(diagnostics.warnings),
        details={"folder": shown(store.folder)},
    )
