"""Every option and JSON key of commit 69bbef5 remains. More may be added."""

import os
import re

import pytest

from compat.fresh import TOURS, key_paths
from compat.stored import recorded, run_all

UNKNOWN = "--no-such-option"


def as_flag(flag, value):
    return f"{flag}={value}"


def as_pair(flag, value):
    """The slash commands' spelling, as in `golden_set=./golden`."""
    return f"{flag[2:].replace('-', '_') if flag.startswith('--') else flag}={value}"


@pytest.mark.parametrize("spell", [as_flag, as_pair])
def test_every_option_still_parses(bench, spell):
    """Each command gets all its options and then an unknown one, so that it never runs.

    It must refuse that one alone.
    """
    commands, lines = recorded("options"), []
    for name, takes in commands.items():
        options = [spell(flag, v) for flag, values in takes["options"].items() for v in values]
        lines.append([*name.split(), *takes["arguments"], *takes["switches"], *options, UNKNOWN])
    for (name, takes), outcome in zip(commands.items(), run_all(bench, lines)):
        errors = " ".join(outcome["results"]["errors"])
        given = {*takes["arguments"], *takes["switches"], *takes["options"], UNKNOWN}
        refused = given & set(re.findall(r"[\w-]+", errors))
        assert (outcome["code"], refused) == (2, {UNKNOWN}), f"{name}: {errors}"


@pytest.mark.skipif(os.name == "nt", reason="the projects' commands start with python3")
@pytest.mark.parametrize("tour", TOURS)
def test_every_key_of_results_and_jobs_remains(request, bench, tour):
    old, new = recorded(f"keys/{tour}"), dict(TOURS[tour](request, bench))
    assert list(new) == list(old)  # the labels hold the roles that a `command` was given
    lost = {label: sorted(set(old[label]) - key_paths(new[label])) for label in old}
    assert {label: paths for label, paths in lost.items() if paths} == {}
