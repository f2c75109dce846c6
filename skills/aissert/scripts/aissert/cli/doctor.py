"""`doctor`."""

from __future__ import annotations

import argparse

from ..workflows.doctor import DoctorOptions, doctor
from . import options


def configure(parser: options.Parser) -> None:
    """It has no options of its own."""


def read(args: argparse.Namespace) -> DoctorOptions:
    return options.fill(DoctorOptions, args)


run = doctor
