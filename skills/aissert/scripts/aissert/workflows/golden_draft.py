"""Drafts items from inputs and known-good answers."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import about_input
from ..formats.fields import Diagnostics
from ..formats.records import Columns
from ..grading.prompts import Judges, judge_systems
from ..hosts.choose import choose_judge
from ..runs import runner
from ..runs.folder import is_run
from ..runs.options import RunOptions
from ..runs.recording import earlier_backend, read_settings
from .authoring import examples
from .authoring.extraction import KIND, DraftPlan, draft_report, needs_facts
from .authoring.places import is_set, is_skill
from .golden_place import PlaceOptions, find_place, next_step


@dataclass(frozen=True)
class DraftOptions(RunOptions):
    """Among `paths` may also be the set's own folder, and the skill."""

    paths: tuple[Path, ...] = ()
    place: PlaceOptions = field(default_factory=PlaceOptions)
    columns: Columns = field(default_factory=Columns)


def draft(options: DraftOptions, caller: Caller) -> Outcome:
    (sources, where), diagnostics = _sources(options), Diagnostics()
    if options.run_dir and is_run(options.run_dir) and read_settings(options.run_dir).kind != KIND:
        raise AissertError(
            f"{shown(options.run_dir)}: holds another run. Give --run-dir a new folder."
        )
    drafts = examples.read_examples(sources, options.columns, diagnostics)
    place = find_place(where, sources, project=caller.folder)
    store = place.store
    if not (sources or is_set(store.folder)):
        raise AissertError(
            f"{shown(store.folder)}: is not a golden set, and no examples are given. "
            "Give a table or a folder of inputs with their answers."
        )
    before = store.load() if store.paths() or not sources else None
    held = before.items if before else ()
    fresh = examples.unwritten(drafts, held, diagnostics)
    answers = {item.id: item.answer for item in held if needs_facts(item)}
    answers |= {new.id: new.answer for new in fresh if new.answer.strip()}
    if not (answers or options.dry_run):
        place.add(fresh, sources, diagnostics)
        return Outcome(draft_report(store, {}, diagnostics), [next_step(store.load())])
    pinned = before.judge_model or before.model if before else ""
    judge = choose_judge(options, caller, pinned, earlier_backend(options.run_dir)).judge
    if not options.dry_run:
        place.add(fresh, sources, diagnostics)
        answers = {item.id: item.answer for item in store.load().items if needs_facts(item)}
    judges = Judges(judge.model, judge_systems())
    plan = DraftPlan(answers, judges, store, diagnostics, options.prices, options.model_id)
    outcome = runner.run(runner.PlannedRun(plan, [judge], options, caller))
    if options.dry_run:
        return Outcome(replace(outcome.report, warnings=about_input(diagnostics.warnings)))
    step = next_step(store.load(), drafted=True)
    return replace(outcome, afterwards=outcome.afterwards or [step])


def _sources(options: DraftOptions) -> tuple[list[Path], PlaceOptions]:
    """The paths less the set's own folder, which becomes `out`, and a skill, the target."""
    sets = {*filter(is_set, options.paths), *filter(None, [options.place.out])}
    if len({folder.resolve() for folder in sets}) > 1:
        raise AissertError(f"{' and '.join(sorted(map(shown, sets)))}: give only one golden set.")
    place = replace(options.place, out=next(iter(sets), None))
    sources = [path for path in options.paths if not is_set(path)]
    skills = list(filter(is_skill, sources))
    # Given alone, a skill's folder is read for the examples in it.
    if len(skills) == 1 and not place.target_skill_file and (sources[1:] or skills[0].is_file()):
        place = replace(place, target_skill_file=skills[0])
        sources.remove(skills[0])
    return sources, place
