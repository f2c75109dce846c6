"""Sets an `improve` run up, on copies of the skill, and delivers its patch."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ...core.caller import Caller
from ...core.command_line import command_line
from ...core.digest import digest
from ...core.errors import AissertError
from ...core.files import shown, write
from ...core.outcome import Outcome
from ...core.request import RECALL, Variant
from ...core.skill import Skill
from ...core.watchdog import scratch_folder
from ...formats.documents import is_document
from ...grading.grader import rates_of
from ...grading.items import SKILL
from ...grading.metrics import ALPHA, CHECKS, CRITERIA, ELICITED, RATES, SUCCESS
from ...grading.replies import brief
from ...hosts.choose import choose_judge
from ...hosts.mount import folder_name, mount
from ...report.numbers import counted
from ...runs import recording, runner
from ...runs.folder import RUNS, new_folder
from ...runs.options import RunOptions
from ...runs.plan import Plan
from ...runs.runner import PlannedRun
from ...stats.permutation import smallest_p
from ...suites.golden.plan import EvalPlan
from ...suites.golden.targets import to_run
from ...suites.skill_files import load_skill
from ...suites.skill_texts import texts_of
from ...suites.triggers.plan import TriggerPlan
from ..evaluate import EvalOptions, set_up
from ..trigger import TriggerOptions, plan_triggers
from .cases import Case, Seal, by_lot, cases_of
from .edits import Files, plain
from .loop import FINAL, Goal, improve
from .plan import ImprovePlan
from .stored import KIND, Settings, StoredLab
from .subjects import ACCURACY, GoldenSubject, TriggerSubject

PATCH = "improved.patch"
_FEWEST_SEALED = 3
_USUAL_RATES = (RECALL, CRITERIA, SUCCESS, CHECKS, ELICITED, *RATES)  # the first that is measured


@dataclass(frozen=True)
class ImproveOptions(RunOptions):
    """With `description` or `queries`, `golden_set` is the skill, whose description is edited."""

    golden_set: Path = Path()
    rounds: int = 4
    rate: str | None = None
    apply: bool = False
    iterations: int | None = None
    canary: Path | Literal["off"] | None = None
    allow_unreviewed: bool = False
    target_skill: str | None = None
    target_skill_file: Path | None = None
    description: bool = False
    queries: Path | None = None
    rival: tuple[str, ...] = ()


def run_improve(options: ImproveOptions, caller: Caller) -> Outcome:
    with scratch_folder() as copies:
        make = _for_a_description if options.description or options.queries else _for_a_set
        planned, settings, skill = make(options, caller, copies)
        if options.dry_run:
            return runner.run(planned)
        folder = options.run_dir or new_folder(KIND, caller.folder)
        words = caller.words if options.run_dir else (*caller.words, "--run-dir", shown(folder))
        (folder / PATCH).unlink(missing_ok=True)
        planned = replace(planned, options=replace(options, run_dir=folder))
        outcome = runner.run(replace(planned, caller=replace(caller, words=words)))
    patch = None if outcome.report.errors else outcome.report.details.get("patch")
    if not patch or outcome.report.waiting:
        return outcome
    write(folder / PATCH, patch)
    place = skill.entry.parent
    if not options.apply:
        step = f"Apply it with: {command_line(*words, '--apply')}"
        return replace(
            outcome, afterwards=[*outcome.afterwards, f"Patch: {shown(folder / PATCH)}", step]
        )
    lab = StoredLab(settings.subject, recording.open_recording(folder).exchanges)
    _apply(place, settings.goal.files, improve(settings.goal, lab).files, folder / PATCH)
    return replace(outcome, afterwards=[*outcome.afterwards, f"Applied to {shown(place)}."])


def _apply(place: Path, before: Files, after: Files, patch: Path) -> None:
    changed = [name for name in after if after[name] != before[name]]
    for name in changed:
        if (place / name).read_bytes() != before[name].encode("utf-8"):
            raise AissertError(
                f"{shown(place / name)}: has changed during the run, so nothing was applied. "
                f"Merge {shown(patch)} by hand."
            )
    for name in changed:
        (place / name).write_bytes(after[name].encode("utf-8"))  # which keeps its mode and links


def _for_a_set(
    options: ImproveOptions, caller: Caller, copies: Path
) -> tuple[PlannedRun, Settings, Skill]:
    shared = {k: v for k, v in vars(options).items() if k in EvalOptions.__dataclass_fields__}
    given = set_up(EvalOptions(**shared), caller)
    spec, skill = given.spec, given.inputs.skill
    assert skill, "a run that is not of given outputs has its skill"
    cases, rates = cases_of(spec.items), {i.id: rates_of(i, spec.graders) for i in spec.items}
    rate = options.rate or next(name for name in _USUAL_RATES if name in spec.measured)
    if rate not in spec.measured:
        known = ", ".join(name for name in RATES if name in spec.measured)
        raise AissertError(f'--rate: the set does not measure "{rate}". Give one of: {known}.')
    grow = f"Add items with `{command_line('golden', 'grow', shown(options.golden_set))}`"
    measuring = [case for case in cases if rate in rates[case.id]]
    _require_enough(measuring, spec.iterations, f'{grow}, or give some "split": "test".')
    others = [RATES[name] for name in RATES if name in spec.measured and name != rate]
    goal = Goal(_files(skill), cases, RATES[rate], others, options.rounds)
    goal, subject = replace(goal, is_source=SKILL in spec.grounding.sources), GoldenSubject(spec)

    def stage(name: str, files: Files, ids: Sequence[str]) -> Plan:
        part, version = subject.part(name, ids), _version(skill, goal.files, files, copies)
        trials = to_run(part, [Variant(name, spec.target, version)], given.layout)
        return EvalPlan(part, given.judges, {}, caller.say, trials)

    marks = {name: spec.item_hashes[name] for name in goal.named(sealed=True)}
    settings = _settings(goal, subject, skill, marks, options, caller, spec.warnings)
    canary = (
        EvalPlan(replace(spec, items=()), given.judges, {}, caller.say) if spec.canary else None
    )
    paths = {"golden": options.golden_set, "skill": skill.entry}
    plan = ImprovePlan(settings, canary, stage, spec.judge, paths, caller.say)
    return PlannedRun(plan, given.bound, options, caller), settings, skill


def _for_a_description(
    options: ImproveOptions, caller: Caller, copies: Path
) -> tuple[PlannedRun, Settings, Skill]:
    shared = {k: v for k, v in vars(options).items() if k in TriggerOptions.__dataclass_fields__}
    shared |= {"skill": str(options.golden_set), "iterations": options.iterations or 3}
    planned = plan_triggers(TriggerOptions(**shared, show_descriptions=True), caller)
    whole = planned.plan
    assert isinstance(whole, TriggerPlan)
    skill, subject = whole.triggers.skill, TriggerSubject(whole.spec)
    # A query's id may be only its place in the file, so its text decides.
    cases = [Case(q.id, (q.text,), (), by_lot(q.text)) for q in whole.spec.queries]
    _require_enough(cases, whole.spec.iterations, "Add queries.")
    goal = Goal({"SKILL.md": _files(skill)["SKILL.md"]}, cases, ACCURACY, (), options.rounds, True)

    def stage(name: str, files: Files, ids: Sequence[str]) -> Plan:
        spec, version = subject.part(ids), _version(skill, goal.files, files, copies)
        triggers = replace(whole.triggers, skill=version, queries=spec.queries)
        return replace(whole, spec=spec, triggers=triggers, variant=name)

    marks = {case.id: digest(case.given) for case in cases if case.is_sealed}
    settings = _settings(goal, subject, skill, marks, options, caller, ())
    editor = choose_judge(replace(options, backend=whole.model.backend), caller).judge
    plan = ImprovePlan(settings, None, stage, editor.model, whole.paths, caller.say)
    bound = [*planned.bound, replace(editor, for_judges=True)]
    return PlannedRun(plan, bound, options, caller), settings, skill


def _require_enough(cases: Sequence[Case], iterations: int, mend: str) -> None:
    sealed = sum(case.is_sealed for case in cases)
    if sealed < _FEWEST_SEALED or sealed == len(cases):
        raise AissertError(
            f"Too few items to show a gain: it has {sealed} sealed and {len(cases) - sealed} open, "
            f"and it takes {_FEWEST_SEALED} sealed and 1 open. About a third are sealed. {mend}"
        )
    fewest = min(sealed, len(cases) - sealed)
    if smallest_p([(iterations, iterations)] * fewest) > ALPHA + 1e-12:
        raise AissertError(
            f"Too few trials to show a gain: {counted(fewest, 'item')} x "
            f"{counted(iterations, 'iteration')} could always be chance. Raise --iterations. {mend}"
        )


def _files(skill: Skill) -> dict[str, str]:
    """The texts that can be edited, and written back byte for byte."""
    files = {}
    for name in texts_of(skill, lambda path: not is_document(path.name)):
        with suppress(UnicodeDecodeError):
            files[name] = (skill.entry.parent / name).read_bytes().decode("utf-8")
    if "SKILL.md" not in files or "\0" in files["SKILL.md"]:
        raise AissertError(f"{shown(skill.entry)}: is not UTF-8, so no patch fits it. Save it so.")
    return {name: text for name, text in files.items() if "\0" not in text}


def _version(skill: Skill, original: Files, files: Files, copies: Path) -> Skill:
    if files == original:
        return skill
    entry = mount(skill, copies / digest(files)[:12] / folder_name(skill), invoked=False)
    for name, text in files.items():
        if text != original[name]:
            write(entry.parent / name, text)
    return replace(load_skill(entry, skill.name), dependencies=skill.dependencies)


def _settings(
    goal: Goal,
    subject: GoldenSubject | TriggerSubject,
    skill: Skill,
    marks: Mapping[str, str],
    options: ImproveOptions,
    caller: Caller,
    warnings: Sequence[str],
) -> Settings:
    texts = {name: plain(text) for name, text in goal.files.items()}
    seen = Seal(goal.cases, goal.is_source).files(texts)
    own = list(_opened_before(marks, options.run_dir, caller.folder))
    if leaky := [name for name in texts if seen.get(name) != texts[name]]:
        own.append(
            f"The editor is not shown the text of sealed items, which is in: {brief(leaky)}."
        )
    for line in (
        f"To raise: {goal.rate.name}. Sealed: {', '.join(marks)}.",
        *(f"warning: {w}" for w in own),
    ):
        caller.say(line)
    return Settings(goal, subject, skill.name, marks, (*warnings, *own))


def _opened_before(marks: Mapping[str, str], own: Path | None, project: Path) -> Iterator[str]:
    """Among the project's runs, and those beside this one."""
    places = {project / RUNS, *([own.parent] if own else [])}
    for folder in sorted({run.parent.resolve() for p in places for run in p.glob("*/run.json")}):
        with suppress(AissertError, OSError):
            run = recording.read_settings(folder)
            if run.kind != KIND or (own and folder == own.resolve()):
                continue
            same = set(run.fields().object("marks").data.values())
            opened = any(FINAL in row for row in run.settings["index"])
            if again := [name for name, mark in marks.items() if opened and mark in same]:
                yield (
                    f"{shown(folder)} has opened these sealed items before: {brief(again)}. Each "
                    "further look makes a false gain likelier, so add new ones."
                )
