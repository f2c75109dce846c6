"""A whole repository of skills, through `init` and `ci`."""

from __future__ import annotations

import json
from collections.abc import Iterator

from aissert.core.errors import AissertError
from aissert.hosts.scripted.server import ScriptedModel

from .lab import AISSERT, Lab, Row, Timing
from .material import Model, write_plugin

_SKILLS, _CASES, _DELAY, _WORKERS = 50, 6, 0.5, 16


def whole(lab: Lab) -> Iterator[Row]:
    lab.run([*AISSERT, "demo"])  # fills the bytecode cache
    live = _recorded(lab, _SKILLS, model := Model(_DELAY))
    ratio = live.seconds / (model.calls * _DELAY / _WORKERS)
    yield Row(
        f"`ci` on {_SKILLS} skills x {_CASES} cases x 3 iterations: {model.calls:,} API calls; "
        f"{_DELAY} s a call, {_WORKERS} in flight",
        f"{ratio:.2f}x the floor",
        "1.1x",
        ratio <= 1.1,
    )
    offline = _offline(lab, _SKILLS)
    yield Row(
        "`ci --offline` on its recordings, with `verify` and the reports",
        f"{offline.seconds:.1f} s, {offline.megabytes:.0f} MB",
        "3 s",
        offline.seconds < 3,
    )
    large = _recorded(lab, 10 * _SKILLS, more := Model(0))
    growth = (
        more.calls / model.calls,
        large.cpu_seconds / live.cpu_seconds,
        _offline(lab, 10 * _SKILLS, 1).cpu_seconds / offline.cpu_seconds,
    )
    yield Row(
        f"{10 * _SKILLS} skills, beside {_SKILLS}",
        "{:.1f}x the calls, {:.1f}x the CPU time; offline, {:.1f}x".format(*growth),
        "12x",
        max(growth) <= 12,
    )


def _recorded(lab: Lab, skills: int, model: Model) -> Timing:
    write_plugin(lab.folder / f"kit{skills}", skills, _CASES)
    lab.run([*AISSERT, "init", f"kit{skills}"])
    with ScriptedModel(model) as server:
        api = ("--backend", "openai", "--base-url", f"{server.url}/v1", "--model", "scripted")
        return _ci(lab, skills, *api, "--workers", str(_WORKERS))


def _offline(lab: Lab, skills: int, times: int = 3) -> Timing:
    runs = [_ci(lab, skills, "--offline") for _ in range(times)]
    return sorted(runs, key=lambda timing: timing.seconds)[times // 2]


def _ci(lab: Lab, skills: int, *more: str) -> Timing:
    """A fast wrong answer is no result."""
    timing = lab.run([*AISSERT, "ci", f"kit{skills}", "--json", *more])
    metrics = json.loads(timing.output)["metrics"]
    rates = [m["value"] for name, m in metrics.items() if name.endswith("criteria_rate")]
    if rates != [5 / 6] * skills:
        raise AissertError(f"The run on {skills} skills gave wrong figures: {metrics}")
    return timing
