#!/usr/bin/env python3
"""Sets the version in every file that holds it, and prints it."""

import argparse

from shipping.program import exit_with
from shipping.versions import Version, current_version, parse_version, set_version


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "to", nargs="?", metavar="X.Y.Z|major|minor|patch", help="leave it out to check they agree"
    )
    wanted = parser.parse_args().to
    if wanted in Version._fields:
        set_version(current_version().raised(wanted))
    elif wanted is not None:
        set_version(parse_version(wanted, "bump_version.py"))
    print(current_version())


if __name__ == "__main__":
    exit_with(main)
