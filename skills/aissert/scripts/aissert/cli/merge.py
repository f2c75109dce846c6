"""`merge`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from ..core.errors import AissertError, collecting
from ..core.files import relative, shown
from ..core.outcome import Outcome
from ..report.files import remove_reports, write_outputs, write_reports
from ..runs.folder import is_run, locked
from ..runs.ledger import Ledger
from ..suites.golden.recording import Recording
from ..suites.golden.runs import open_run, score_against
from ..suites.golden.shards import calls_to_merge, in_order, joined
from ..suites.golden.spec import load_spec, save_spec
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=options.path, metavar="RUN", help="the folder of every shard")
    add("--run-dir", type=options.path, metavar="DIR", required=True, help="for the whole run")
    add("--golden-set", type=options.path, metavar="DIR", help="where `check` will find the set")
    add("--against", type=options.path, metavar="RUN", help="also compare with this earlier run")
    options.add_thresholds(parser)


def run(args: argparse.Namespace) -> Outcome:
    folder: Path = args.run_dir
    if folder.resolve() in {run.resolve() for run in (*args.runs, args.against) if run}:
        raise AissertError(
            f"{shown(folder)}: the merge would overwrite it. Give another --run-dir."
        )
    specs = {run: load_spec(run) for run in args.runs}
    runs = in_order(specs)
    problems: list[str] = []
    for run in (*runs, *filter(None, [args.against])):
        with collecting(problems):
            open_run(run)
    if problems:
        raise AissertError(*problems)
    spec = options.with_gates(joined([specs[run] for run in runs]), args)
    paths = {name: runs[0] / path for name, path in spec.paths.items()}
    given = {"golden": args.golden_set, "against": args.against}
    paths |= {name: path for name, path in given.items() if path}
    spec = replace(spec, paths={name: relative(path, folder) for name, path in paths.items()})
    with locked(folder):
        if is_run(folder):
            load_spec(folder)  # refuses another program's folder, or a newer aissert's
        remove_reports(folder)
        save_spec(spec, folder)
        ledger, shards = Ledger(folder), [Recording(specs[run], Ledger(run)) for run in runs]
        for call in list(calls_to_merge(shards, ledger)):
            ledger.add(call)
        scored = score_against(Recording(spec, ledger), folder)
        write_outputs(scored.files, folder)
        write_reports(scored.report, folder)
    return Outcome(scored.report, [f"Report: {shown(folder / 'report.html')}"])
