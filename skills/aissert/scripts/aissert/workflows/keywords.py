"""Makes typed options of a Python caller's keywords, by the rules that the command line follows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..core.errors import AissertError
from ..formats.arguments import amount, count, models, path, ratio, seconds
from ..grading.metrics import CORE_RATES, RATES
from ..hosts.options import AUTO
from ..hosts.table import names_with
from ..suites.golden.spec import GATE_ON, Shard
from .gate_options import threshold

_ALIASES = {RATES[name].gate_key: f"min_{name}" for name in CORE_RATES}


def options_from(kind: type[Any], keywords: Mapping[str, object], needed: Sequence[str]) -> Any:
    """None stands for the default of a keyword that is not `needed`."""
    checked, problems = {}, []
    for keyword, value in keywords.items():
        name = _ALIASES.get(keyword, keyword)
        if value is not None or name in needed:
            try:
                checked[name] = _CHECKS.get(name, _text)(value)
            except ValueError as error:
                problems.append(f"{keyword}: {error}.")
    if problems:
        raise AissertError(*problems)
    return kind(**checked)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} is not a string")
    return value


def _texts(value: object) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(_text, value))
    return (_text(value),)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{value!r} is not True or False")
    return value


def _one_of(choices: Sequence[str]) -> Callable[[object], str]:
    def chosen(value: object) -> str:
        if value not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return str(value)

    return chosen


def _gates(value: object) -> object:
    if not isinstance(value, Mapping):
        raise ValueError(f'{value!r} is not a mapping, such as {{"min_check_rate": 0.9}}')
    return {key: threshold(key, number) for key, number in value.items()}


_PATHS = ("golden_set", "run", "a", "b", "against", "outputs", "reuse", "regrade", "run_dir")
_CHECKS: dict[str, Callable[[object], object]] = {
    **dict.fromkeys((*_PATHS, "target_skill_file"), path),
    **dict.fromkeys(("iterations", "max_tokens", "workers", "max_calls", "rpm"), count),
    **dict.fromkeys(("timeout", "pause_after"), seconds),
    **dict.fromkeys(("min_precision", "min_recall"), ratio),
    **dict.fromkeys(("max_cost", "input_price", "output_price"), amount),
    **dict.fromkeys(("smoke", "allow_unreviewed", "lift", "dry_run"), _flag),
    **dict.fromkeys(("item", "tag"), _texts),
    "canary": lambda value: value if value == "off" else path(value),
    "models": models,
    "shard": Shard.parse,
    "gate": _gates,
    "gate_on": _one_of(GATE_ON),
    "backend": _one_of((AUTO, *names_with("judges"))),
    "judge_backend": _one_of(names_with("judges")),
    "fallback": _one_of(names_with("relayed")),
}
