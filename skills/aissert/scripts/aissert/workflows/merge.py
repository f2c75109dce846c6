"""Joins the shards of `eval --shard` into one run."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError, collecting
from ..core.files import shown
from ..core.outcome import Outcome
from ..runs import runner
from ..runs.plan import Scored
from ..runs.recording import Recording, open_recording
from ..suites.golden.against import open_run, score_against
from ..suites.golden.shards import in_order, joined, joined_exchanges
from ..suites.golden.spec import CANARY, EVAL, read_spec
from .gate_options import GateOptions


@dataclass(frozen=True)
class MergeOptions(GateOptions):
    """`runs` are the shards, and `run_dir` is for the whole run."""

    runs: tuple[Path, ...] = ()
    run_dir: Path = Path()
    golden_set: Path | None = None
    against: Path | None = None


def merge(options: MergeOptions, caller: Caller) -> Outcome:
    folder, others = options.run_dir, [*options.runs, *filter(None, [options.against])]
    if folder.resolve() in {run.resolve() for run in others}:
        raise AissertError(
            f"{shown(folder)}: the merge would overwrite it. Give another --run-dir."
        )
    runs = {run: open_recording(run) for run in options.runs}
    specs = {run: read_spec(recording) for run, recording in runs.items()}
    ordered = in_order(specs, [run for run in runs if "against" in runs[run].paths])
    problems: list[str] = []
    for run in others:
        with collecting(problems):
            open_run(run)
    if problems:
        raise AissertError(*problems)
    spec = options.gated(joined([specs[run] for run in ordered]))
    given = {"golden": options.golden_set, "against": options.against}
    paths = {**runs[ordered[0]].paths, **{name: path for name, path in given.items() if path}}
    exchanges = joined_exchanges(spec, [runs[run] for run in ordered])
    whole = Recording(folder, EVAL, spec.to_json(), paths, exchanges)
    scored = score_against(spec, whole)
    files = Scored(scored.report, scored.outputs)
    return runner.copy(whole, files, lambda held: held.kind in (EVAL, CANARY))
