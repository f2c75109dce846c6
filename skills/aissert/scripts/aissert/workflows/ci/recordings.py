"""Committed runs: scoring one in its suite's place, and making it anew once it is stale."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...core.bundle import is_bundled
from ...core.caller import Caller
from ...core.digest import digest
from ...core.errors import AissertError, Stale
from ...core.files import relative, shown, write
from ...core.outcome import Outcome
from ...core.report import Notice
from ...core.skill import Skill
from ...core.watchdog import scratch_folder
from ...runs import ledger
from ...runs.folder import is_run
from ...runs.recording import Recording, open_recording, read_settings, save
from ..check import scored_again
from ..check.again import PATH, PLACEHOLDERS, words_to_record
from ..check.options import CheckOptions
from ..gate_options import GateOptions
from .config import FILE, Config
from .options import PRICES, REMEMBERED, flag_of
from .strict import made_strict
from .suites import Parse, Suite, suite_of

_KEY = "suite"  # in run.json
# The options that decide what a run asks, and of whom.
_SHAPING = (
    *(name for name in REMEMBERED if name not in (*PRICES, "model_id")),
    *("item", "tag", "allow_unreviewed", "lift", "outputs", "shard", "target_skill_file"),
    *("queries", "rival", "control", "show_descriptions", "case"),
)


@dataclass(frozen=True)
class _InPlaceOfSuite(CheckOptions):
    """`rates` are the gates of the suite's words, also those for which `check` has no option."""

    rates: Mapping[str, Fraction] = field(default_factory=dict)

    @property
    def thresholds(self) -> dict[str, Fraction]:
        return dict(self.rates)


def place_of(suite: Suite) -> Path | None:
    """The committed run that a suite keeps or checks."""
    run: Path | None = suite.options.run if suite.invocation.name == "check" else suite.recording
    return run


def check_recording(suite: Suite, caller: Caller, against: Path | None = None) -> Outcome:
    """What the suite's committed run scores under today's gates. Writes nothing."""
    options = _check_options(suite)
    if not is_run(options.run):
        raise Stale([f"{shown(options.run)}: holds no recording, so nothing was tested."])
    recording = open_recording(options.run)
    if changed := _changed_options(suite, recording, caller.folder):
        raise Stale([f"{FILE}: {', '.join(changed)} has changed, so the recording is stale."])
    return scored_again(recording, replace(options, against=against or options.against), caller)[0]


def is_outdated(suite: Suite, caller: Caller) -> bool:
    """Whether recording it again would mend or refresh it. A broken set would stay broken."""
    if not (place := place_of(suite)) or is_bundled(place):
        return False
    try:
        report = made_strict(check_recording(suite, caller).report, suite.entry)
    except Stale:
        return bool(suite.recording) or _words(suite) is not None
    except AissertError:
        return bool(suite.recording) and not _opens(place)
    is_due = bool(report.errors) or any(warning.code == "stale" for warning in report.warnings)
    return is_due and (bool(suite.recording) or _words(suite) is not None)


def renewal(suite: Suite, defaults: Mapping[str, Any], caller: Caller, parse: Parse) -> Suite:
    """The live suite that records an outdated one again.

    What neither the suite nor `ci` says of models and iterations stays as it was recorded.
    """
    if not (words := _words(suite)):
        return suite
    entry = replace(suite.entry, words=words, against="")
    as_before = suite_of(entry, parse, Path.cwd())
    remembered = {name: v for name, v in as_before.own.items() if name in REMEMBERED}
    if suite.recording:
        changed = _changed_options(suite, read_settings(suite.recording), caller.folder)
        remembered = {name: v for name, v in remembered.items() if flag_of(name) not in changed}
        return suite.with_defaults(remembered)
    usual = {f.name: f.default for f in fields(as_before.options) if f.name in remembered}
    fresh = replace(as_before.with_options(**usual, run_dir=None), own={})
    return (
        replace(fresh, recording=place_of(suite)).with_defaults(defaults).with_defaults(remembered)
    )


def unknown_flags(suite: Suite) -> dict[str, str]:
    """What a renewal must still be told, since a recording keeps no command and no address."""
    return {flag_of(name): value for name, value in suite.taken.items() if value in PLACEHOLDERS}


def reusable(place: Path | None) -> Path | None:
    return place if place and _opens(place) else None


def keep(run: Path, suite: Suite, project: Path) -> Path:
    """Make the suite's committed run a copy of `run`: two files, with no outdated request."""
    place, recording = place_of(suite), open_recording(run)
    assert place
    shape = {_KEY: _shape(suite, project)} if suite.recording else {}
    # The run that `ci` compared it with may be a copy of the base branch's, which will not last.
    without = ("against",) if suite.recording and suite.entry.against else ()
    with scratch_folder() as scratch:
        calls = ledger.Ledger(scratch)
        for exchange in recording.exchanges:
            calls.adopt(exchange.request, exchange.attempts)
        calls.add()
        write(place / ledger.FILE, calls.path.read_bytes() if calls.calls else b"")
        kept = replace(
            recording,
            folder=place,
            settings={**recording.settings, **shape},
            paths={name: path for name, path in recording.paths.items() if name not in without},
            exchanges=[calls.exchange(exchange.request) for exchange in recording.exchanges],
        )
        save(kept, calls)
    return place


def files_read(suite: Suite, skills: Sequence[Skill]) -> set[Path]:
    """Those of their plugins that the committed run was seen to read, and no skill names."""
    roots, place = {skill.plugin: skill.root for skill in skills if skill.plugin}, place_of(suite)
    with suppress(AissertError):
        exchanges = open_recording(place).exchanges if place and roots else ()
        reads = (pair for e in exchanges if e.evidence for pair in e.evidence.skill_reads.items())
        return {
            roots[plugin] / name for plugin, names in reads if plugin in roots for name in names
        }
    return set()


def unused(config: Config, suites: Sequence[Suite]) -> Iterator[Notice]:
    """A skill whose cases are lost would otherwise leave the gate in silence."""
    used = {place_of(suite) for suite in suites}
    for folder in sorted(config.recordings.glob("*/")) if config.recordings else ():
        if folder not in used and is_run(folder):
            yield Notice(
                "unused_recording",
                f"{shown(folder)}: belongs to no suite any more. If that is meant, delete it.",
            )


def _check_options(suite: Suite) -> CheckOptions:
    given = suite.options
    if not suite.recording:
        assert isinstance(given, CheckOptions)
        return given
    names = [*PRICES, "timeout", "target_skill_file"]
    if isinstance(given, GateOptions):
        names += ["golden_set", "target_skill", "against", *(f.name for f in fields(GateOptions))]
    same = {name: getattr(given, name) for name in names if hasattr(given, name)}
    return _InPlaceOfSuite(run=suite.recording, rates=getattr(given, "thresholds", {}), **same)


def _words(suite: Suite) -> tuple[str, ...] | None:
    try:
        words = words_to_record(_check_options(suite))
    except AissertError:
        return None
    return words if words and PATH not in words else None


def _opens(place: Path) -> bool:
    try:
        open_recording(place)
    except AissertError:
        return False
    return True


def _shape(suite: Suite, project: Path) -> dict[str, str]:
    """Hashes, since a command or an address may hold a key."""

    def plain(value: object) -> str:
        return relative(value, project) if isinstance(value, Path) else str(value)

    own = {flag_of(name): plain(suite.own[name]) for name in _SHAPING if name in suite.own}
    subject = getattr(suite.options, suite.command.subject, None)
    own["the command"] = f"{suite.invocation.name} {subject and plain(project / subject)}"
    return {name: digest(value)[:12] for name, value in own.items()}


def _changed_options(suite: Suite, recording: Recording, project: Path) -> list[str]:
    """Of the suite's own words. A run that `ci` did not record is taken as it is."""
    then = recording.settings.get(_KEY)
    if not (suite.recording and isinstance(then, dict)):
        return []
    now = _shape(suite, project)
    return [name for name in {**then, **now} if then.get(name) != now.get(name)]
