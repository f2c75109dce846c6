"""`check` on a run of scenarios, of trigger queries, of a pack or of `improve`.

As for `eval`, the gates are those of the suite's files as they are now, and a run whose suite has
changed is stale.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from ...core.caller import Caller
from ...core.errors import AissertError, Stale
from ...core.files import shown
from ...core.outcome import Outcome
from ...core.report import Notice, Report
from ...core.skill import Skill
from ...core.skill_reads import changed_reads
from ...formats.fields import Diagnostics
from ...grading.faults import unfinished
from ...grading.metrics import SCENARIO, TRIGGER
from ...runs.recording import Recording
from ...suites.golden.staleness import changes_in, reads_stale
from ...suites.packs import check as packs
from ...suites.packs import spec as pack_spec
from ...suites.packs import warnings as pack_warnings
from ...suites.packs.charts import illustrated
from ...suites.packs.figures import DRAWS, Rates
from ...suites.packs.load import load
from ...suites.packs.recording import parse_recording
from ...suites.packs.results import results
from ...suites.scenarios import plan as scenario_plan
from ...suites.scenarios import score as scenario_score
from ...suites.scenarios import spec as scenario_spec
from ...suites.scenarios.load import load_scenarios
from ...suites.triggers import score as trigger_score
from ...suites.triggers import spec as trigger_spec
from ...suites.triggers.queries import TriggerSet, load_triggers
from ..improve import report as improve_report
from ..improve.stored import read_settings
from .options import CheckedRun, CheckOptions, not_found

_RESTORE = "Put it back where it was, beside the run."


def check_scenarios(run: Recording, options: CheckOptions, caller: Caller) -> CheckedRun:
    spec, warnings = scenario_spec.read_spec(run), []
    given = _thresholds(run, options, SCENARIO)
    skill = options.target_skill_file or run.existing("skill")
    if (place := run.existing("scenarios")) and (skill or "skill" not in run.paths):
        suite = load_scenarios(place, skill)
        now = scenario_plan.source_hashes(suite)
        if now != spec.sources != scenario_plan.source_hashes(suite, as_first=True):
            _refuse_stale(run, place, spec.sources, now)
        _refuse_changed_reads(run, suite.skills)
        spec = replace(spec, thresholds=suite.thresholds, unread=suite.unread)
    else:
        warnings.append(not_found("folder of scenarios, or its skill,", _RESTORE))
    prices = options.prices or spec.prices
    spec = replace(spec, thresholds={**spec.thresholds, **given}, prices=prices)
    scored = scenario_score.score(spec, run)
    return Outcome(_warned(scored.report, warnings)), scored.outputs


def check_triggers(run: Recording, options: CheckOptions, caller: Caller) -> CheckedRun:
    spec, warnings = trigger_spec.read_spec(run), []
    given = _thresholds(run, options, TRIGGER)
    skill, queries = options.target_skill_file or run.existing("skill"), run.existing("queries")
    rivals = [path for name, path in run.paths.items() if name.startswith("rival ")]
    if skill and queries and all(rival.exists() for rival in rivals):
        triggers = load_triggers(str(skill), queries, list(map(str, rivals)))
        now = trigger_spec.source_hashes(triggers)
        if now != spec.sources != trigger_spec.source_hashes(_as_first_hashed(triggers)):
            _refuse_stale(run, queries, spec.sources, now)
        _refuse_changed_reads(run, (triggers.skill, *triggers.rivals))
        spec = replace(spec, thresholds=triggers.thresholds, warnings=triggers.warnings)
    else:
        warnings.append(not_found("trigger set, or one of its skills,", _RESTORE))
    prices = options.prices or spec.prices
    spec = replace(spec, thresholds={**spec.thresholds, **given}, prices=prices)
    return Outcome(_warned(trigger_score.score(spec, run).report, warnings)), {}


def check_pack(run: Recording, options: CheckOptions, caller: Caller) -> CheckedRun:
    """Scores the first round, as `pack check` scores its file."""
    spec, warnings, diagnostics = pack_spec.read_spec(run), [], Diagnostics()
    _thresholds(run, options, ())
    if place := run.existing("pack"):
        pack, limits = load(place, diagnostics)
        _refuse_stale(run, place, {"pack": spec.hash}, {"pack": pack_spec.pack_hash(pack)})
        spec = replace(spec, limits=tuple(limits), pack=replace(pack, cases=spec.pack.cases))
    else:
        warnings.append(not_found("pack", _RESTORE))
    first = [exchange for exchange in run.exchanges if exchange.slot.iteration == 1]
    lines = (*spec.held, *(spec.line(exchange) for exchange in first if exchange.call))
    scope = shown(run.folder)
    predictions = parse_recording("\n".join(lines), scope, spec.pack)
    diagnostics.errors += (fault.message for fault in unfinished(sum(not e.call for e in first)))
    pack_warnings.note_gaps(spec.pack, predictions, scope, False, diagnostics)
    prices = options.prices or spec.prices
    rates = Rates(*(Fraction(str(usd)) for usd in vars(prices).values())) if prices else Rates()
    settings = packs.CheckSettings(scope, spec.limits, rates, DRAWS, None)
    checked = packs.check(spec.pack, predictions, settings, diagnostics)
    checked = replace(checked, report=_warned(checked.report, warnings))
    return Outcome(illustrated(checked), data=results(checked, False)), {}


def check_improve(run: Recording, options: CheckOptions, caller: Caller) -> CheckedRun:
    """It speaks of the versions that it holds, so nothing makes it stale."""
    _thresholds(run, options, ())
    return Outcome(improve_report.score(read_settings(run), run.exchanges).report), {}


def _thresholds(
    run: Recording, options: CheckOptions, gated: Collection[str]
) -> dict[str, Fraction]:
    """Those that were given. Raises for an option that means nothing to this kind of run."""
    flags = {"--golden-set": options.golden_set, "--against": options.against}
    idle = [flag for flag, value in {**flags, "--gate-on": options.gate_on}.items() if value]
    idle += [f"a gate on {name}" for name in options.thresholds if name not in gated]
    if idle:
        raise AissertError(
            f"{shown(run.folder)}: is a run of `{run.kind}`, to which {idle[0]} means nothing. "
            "Drop it."
        )
    return options.thresholds


def _refuse_stale(
    run: Recording, place: Path, then: Mapping[str, str], now: Mapping[str, str]
) -> None:
    if changes := changes_in(then, now):
        cause = f"{shown(place)}: the suite has changed ({changes}), so the recording is stale."
        raise Stale([cause], _run_again(run))


def _refuse_changed_reads(run: Recording, skills: Iterable[Skill]) -> None:
    for skill in {skill.root: skill for skill in skills}.values():
        changes = (change for e in run.exchanges for change in changed_reads(e.evidence, [skill]))
        if stale := reads_stale(skill.root, changes):
            raise Stale(stale, _run_again(run))


def _run_again(run: Recording) -> str:
    command = run.kind.replace("-", " ")
    return f"Run `aissert {command}` again, with --run-dir {shown(run.folder)}."


def _as_first_hashed(triggers: TriggerSet) -> TriggerSet:
    rivals = tuple(rival.as_first_hashed for rival in triggers.rivals)
    return replace(triggers, skill=triggers.skill.as_first_hashed, rivals=rivals)


def _warned(report: Report, warnings: list[Notice]) -> Report:
    return replace(report, warnings=(*report.warnings, *warnings))
