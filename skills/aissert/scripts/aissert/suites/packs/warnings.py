"""Warnings that a recording's figures may mislead: gaps, other models, too few cases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.report import Notice
from ...formats.fields import Diagnostics
from ...report.numbers import counted
from .figures import PackFigures, Rates, rows_of
from .pack import Pack
from .recording import Predictions, is_whole

_LEAST_FOR_ECE = 50
_MOST_NAMED = 5


def some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def models_of(pack: Pack, recording: Predictions) -> list[str]:
    lines = (recording[case.id] for case in pack.cases if case.id in recording)
    return sorted({line.model for line in lines if line.model})


def note_extra_cases(
    pack: Pack, recording: Predictions, file: str, diagnostics: Diagnostics
) -> None:
    known = {case.id for case in pack.cases}
    if extra := [name for name in recording if name not in known]:
        diagnostics.warnings.append(
            f"{file}: has {counted(len(extra), 'extra case')}, not in the pack and not scored "
            f"({some(extra)}). Check that it is this pack's recording."
        )


def note_gaps(
    pack: Pack, recording: Predictions, file: str, allowed: bool, diagnostics: Diagnostics
) -> None:
    """Report the cases without answers: as an error or, if that is `allowed`, as a warning."""
    rows = rows_of(pack, recording)
    if strange := sorted({row.label for row in rows if row.label not in row.question.labels}):
        diagnostics.warnings.append(
            f"{file}: chooses labels that the pack does not offer, which count as wrong "
            f"({some(strange)}). If the pack has changed, record again."
        )
    gaps = [case.id for case in pack.cases if not is_whole(recording.get(case.id), pack)]
    if not gaps:
        return
    failed = [recording[name] for name in gaps if name in recording and recording[name].error]
    cause = (
        f"{file}: answers are missing for {len(gaps):,} of {counted(len(pack.cases), 'case')} "
        f"({some(gaps)})."
    )
    if failed:
        cause += f' {failed[0].case} failed with "{failed[0].error[:200]}".'
    if allowed and rows:
        diagnostics.warnings.append(f"{cause} The figures leave them out.")
    else:
        other_way = ", or give --allow-missing to score the rest" if rows else ""
        diagnostics.errors.append(f"{cause} Run `pack record --resume`{other_way}.")


def about_models(pack: Pack, models: Sequence[str]) -> Iterator[Notice]:
    if pack.tested is None:
        yield Notice(
            "untested_pack",
            "tested: is null in the pack. Once you trust a recording, write its model there.",
        )
    elif models and list(models) != [pack.tested]:
        yield Notice(
            "other_model",
            f"The recording is of {some(models)}, but the pack was tested on {pack.tested}. "
            "Its thresholds and gates may not carry over.",
        )
    if len(models) > 1:
        yield Notice(
            "mixed_models",
            f"The recording mixes models ({some(models)}). Record it again with one.",
        )


def about_prices(models: Sequence[str], rates: Rates) -> Iterator[Notice]:
    if rates == Rates() and (others := [name for name in models if not name.startswith("jev")]):
        yield Notice(
            "other_prices",
            f"The cost is at the System One API's prices, but {some(others)} answered. "
            "Give --input-price and --output-price.",
        )


def about_size(figures: PackFigures) -> Iterator[Notice]:
    overall, enough = figures.overall, f"ECE needs about {_LEAST_FOR_ECE} or more; add cases."
    small = [name for name, t in figures.questions.items() if 0 < t.count < _LEAST_FOR_ECE]
    if 0 < overall.count < _LEAST_FOR_ECE:
        yield Notice(
            "few_data", f"The sample is small: only {counted(overall.count, 'decision')}. {enough}"
        )
    elif small:
        yield Notice(
            "few_data",
            f"The sample is small for the ECE of single questions ({some(small)}). {enough}",
        )
    if overall.accuracy_interval and len(set(overall.accuracy_interval)) == 1:
        yield Notice(
            "no_spread",
            "Every case scored alike, so accuracy's interval has no width and overstates it.",
        )
