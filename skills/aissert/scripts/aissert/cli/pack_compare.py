"""`pack compare`."""

from __future__ import annotations

import argparse

from ..core.files import shown
from ..core.outcome import Outcome
from ..formats.fields import Diagnostics
from ..suites.packs import warnings
from ..suites.packs.compare import NamedPredictions, compare
from ..suites.packs.load import load
from ..suites.packs.recording import read_recording
from . import options, pack_options


def configure(parser: options.Parser) -> None:
    pack_options.add_pack(parser)
    for flag, summary in (("--a", "the recording before"), ("--b", "the recording after")):
        parser.add_argument(flag, type=options.path, required=True, metavar="FILE", help=summary)
    pack_options.add_scoring(parser)


def run(args: argparse.Namespace) -> Outcome:
    diagnostics = Diagnostics()
    pack, _ = load(args.pack, diagnostics, gated=False)
    a, b = (NamedPredictions(shown(path), read_recording(path, pack)) for path in (args.a, args.b))
    for side in (a, b):
        warnings.note_extra_cases(pack, side.recording, side.file, diagnostics)
        warnings.note_gaps(pack, side.recording, side.file, args.allow_missing, diagnostics)
    return pack_options.result_of(
        compare(pack, a, b, pack_options.rates_of(args), diagnostics), args
    )
