"""What the `golden` commands share: the set that is meant, and the step after."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.bundle import is_in_plugin
from ..core.command_line import command_line
from ..core.files import shown
from ..formats.fields import Diagnostics
from ..formats.records import Columns
from ..suites.golden.load import GoldenSet
from ..workflows.authoring.draft import Draft
from ..workflows.authoring.extraction import needs_facts
from ..workflows.authoring.places import Target, infer_folder, infer_target, is_set, sets_here
from ..workflows.authoring.store import Store
from . import options


@dataclass(frozen=True)
class Place:
    store: Store
    target: Target | None
    owner: str

    def add(self, drafts: Sequence[Draft], diagnostics: Diagnostics) -> None:
        self.store.refuse_clashes(drafts)
        self.start(diagnostics)
        self.store.add(drafts)
        self.store.add_thresholds()

    def start(self, diagnostics: Diagnostics) -> None:
        """Write the manifest, unless there is one."""
        folder = self.store.folder
        if is_set(folder):
            return
        target = self.target or Target(folder.resolve().name or "skill")
        self.store.create(target, self.owner)
        if self.target is None:
            diagnostics.warnings.append(
                f'{shown(self.store.manifest)}: target_skill: "{target.name}" is a guess, from the '
                "folder's name. Correct it if it is wrong."
            )
        if is_in_plugin(folder):
            diagnostics.warnings.append(
                f"{shown(folder)}: is inside aissert's own folder. Move real data elsewhere."
            )


def configure(parser: options.Parser) -> None:
    add = parser.add_argument
    summary = "the set's folder (default: the set that is here, or golden/<skill>)"
    add("--out", "--golden-set", type=options.path, metavar="DIR", help=summary)
    add("--owner", default="", metavar="NAME", help="who keeps a new set true")
    options.add_target(parser)


def add_columns(parser: options.Parser) -> None:
    group = parser.add_argument_group("a table with names of its own")
    for name, holds in (("input", "each input"), ("answer", "each known-good answer")):
        summary = f"the column or key that holds {holds}"
        group.add_argument(f"--{name}-column", default="", metavar="NAME", help=summary)


def columns_of(args: argparse.Namespace) -> Columns:
    return Columns(args.input_column.strip(), args.answer_column.strip())


def find_set(args: argparse.Namespace) -> Path:
    """The folder that is given, or else the only set that is here."""
    given = args.folder or args.flagged or not sets_here()
    return options.folder_of(args) if given else infer_folder(None)


def find_place(args: argparse.Namespace, sources: Sequence[Path] = (), named: str = "") -> Place:
    """`named` is the skill's name as a source gives it, which the options outrank."""
    file = args.target_skill_file
    name = (args.target_skill or ("" if file else named)).strip()
    target = infer_target(name, file, sources)
    store = Store(args.out or infer_folder(target))
    store.check(target.name if target and (name or file) else "")
    return Place(store, target, args.owner)


def next_step(golden: GoldenSet, drafted: bool = False) -> str:
    if not drafted and any(map(needs_facts, golden.items)):
        words = ["golden", "draft"]
    else:
        words = ["eval"] if all(item.reviewed for item in golden.items) else ["golden", "review"]
    return f"Next: {command_line(*words, shown(golden.folder))}"
