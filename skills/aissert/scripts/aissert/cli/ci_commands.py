"""What `ci` knows of the commands that it can run: which call a model, and what each reads."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import AissertError
from ..core.skill import Skill
from ..formats.fields import Remarks
from ..suites.facts.golden import find_target, load_golden
from ..suites.facts.spec import load_spec
from ..suites.verify.scripts.scratch import inputs_of
from ..suites.verify.suite import load_suite
from . import options
from .verify_verifiers import is_local

Reads = Callable[[argparse.Namespace], Iterable[Path]]


@dataclass(frozen=True)
class Command:
    """`reads` gives the inputs that its arguments do not name. `writes` means to `--run-dir`."""

    reads: Reads
    live: bool = False
    writes: bool = True
    compares: bool = False

    def is_live(self, args: argparse.Namespace) -> bool:
        return self.live or getattr(args, "live", False)

    def inputs(self, args: argparse.Namespace) -> list[Path] | None:
        """None if they cannot be known, as when a file is broken: the suite must then run."""
        try:
            return [*_named(args), *self.reads(args)]
        except (AissertError, OSError):
            return None


def _named(args: argparse.Namespace) -> Iterator[Path]:
    """The arguments that are paths, and the files in a `--command`."""
    for name, given in vars(args).items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, Path) and name not in ("run_dir", "report", "html", "junit"):
                yield value
    if (canary := getattr(args, "canary", None)) not in (None, "off"):
        yield options.path(str(canary))
    words = (word.strip("\"'") for word in (getattr(args, "command", None) or "").split())
    yield from map(Path, filter(os.path.isfile, words))


def _of_skill(skill: Skill | None) -> list[Path]:
    """Each file too, since one may be a link to somewhere else."""
    return [skill.root, *(skill.root / file for file in skill.files)] if skill else []


def _of_set(folder: Path, name: str | None, file: Path | None) -> list[Path]:
    remarks = Remarks()
    golden = load_golden(folder, remarks)
    remarks.raise_errors()
    return [folder, *_of_skill(find_target(golden, name, file))]


def _of_eval(args: argparse.Namespace) -> list[Path]:
    return _of_set(options.folder_of(args), args.target_skill, args.target_skill_file)


def _of_check(args: argparse.Namespace) -> list[Path]:
    run = options.folder_of(args)
    paths = {name: run / path for name, path in load_spec(run).paths.items()}
    golden = args.golden_set or paths.get("golden")
    file = args.target_skill_file or paths.get("skill")
    return [*paths.values(), *(_of_set(golden, args.target_skill, file) if golden else ())]


def _of_verify(args: argparse.Namespace) -> Iterable[Path]:
    if not is_local(args):
        raise AissertError("Another verifier may read anything.")
    return inputs_of(load_suite(options.folder_of(args), ()))


def _nothing_more(_: argparse.Namespace) -> list[Path]:
    return []


COMMANDS = {
    "check": Command(_of_check, writes=False, compares=True),
    "eval": Command(_of_eval, live=True, compares=True),
    "smoke": Command(_of_eval, live=True, compares=True),
    "compare": Command(_nothing_more),
    "verify": Command(_of_verify),
    "golden validate": Command(_of_eval, writes=False),
    "canary run": Command(_nothing_more, live=True),
    "canary mutate": Command(_nothing_more, live=True),
}
