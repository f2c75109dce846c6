"""`doctor`."""

from __future__ import annotations

import argparse

from ..hosts.table import names_with
from ..workflows.doctor import DoctorOptions, doctor
from . import options


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    backends = (*names_with("agent"), *names_with("has_url"))
    add("--backend", choices=backends, help="check only this one; an API is tried only if named")
    add("--model", metavar="NAME", help="the model to try")
    add("--base-url", metavar="URL", help="the API's address")
    add("--offline", action="store_true", help="call no real model")


def read(args: argparse.Namespace) -> DoctorOptions:
    return options.fill(DoctorOptions, args)


run = doctor
