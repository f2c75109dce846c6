"""`golden init`."""

from __future__ import annotations

import argparse

from ..core.command_line import command_line
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import Report, about_input
from ..formats.fields import Diagnostics
from ..workflows.authoring.places import is_set, is_skill
from ..workflows.authoring.store import SAMPLE
from . import golden_place, options


def configure(parser: options.Parser) -> None:
    summary = "the new set's folder, or the skill to start one for"
    parser.add_argument("path", nargs="?", type=options.path, metavar="PATH", help=summary)
    golden_place.configure(parser)


def run(args: argparse.Namespace) -> Outcome:
    if args.path:
        option = "target_skill_file" if is_skill(args.path) else "out"
        if getattr(args, option):
            raise AissertError(f"PATH and --{option.replace('_', '-')} say the same. Give one.")
        setattr(args, option, args.path)
    place, diagnostics = golden_place.find_place(args), Diagnostics()
    store, folder = place.store, shown(place.store.folder)
    if is_set(store.folder) or store.paths():
        raise AissertError(
            f"{folder}: holds a golden set already. Add to it with `golden draft` or "
            "`golden import`, or give another folder."
        )
    place.start(diagnostics)
    store.save(SAMPLE)
    store.add_thresholds()
    report = Report(
        "golden",
        f"{folder} is a new golden set for {store.load().target_skill}",
        notes=(f"Write items like {shown(store.path(SAMPLE['id']))}, or draft them.",),
        warnings=about_input(diagnostics.warnings),
        details={"folder": folder},
    )
    return Outcome(
        report, [f"Next: {command_line('golden', 'draft', 'EXAMPLES', '--out', folder)}"]
    )
