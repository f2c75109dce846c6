"""What git says of a branch: the files it changed, and the runs that its base holds."""

from __future__ import annotations

import os
import posixpath
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape, iglob
from pathlib import Path
from typing import Union

from ...core.errors import AissertError
from ...core.files import relative, write
from ...core.process import Children, Finished
from ...core.secrets import excerpt
from ...core.skill import Skill
from ...core.watchdog import scratch_folder
from ...runs import folder, ledger
from ...suites.skill_scope import Root

_TIMEOUT = 300


class Attachments:
    """The files that cases lay in their workspaces. They may be copies from anywhere."""

    def __init__(self, of_cases: Iterable[Mapping[str, bytes]]) -> None:
        files = [pair for given in of_cases for pair in given.items()]
        self._contents = {data for _, data in files}
        self._sizes = set(map(len, self._contents))
        self._folders = {part for name, _ in files for part in name.split("/")[:-1]}

    def has(self, file: Path) -> bool:
        """Whether it is one of them or, if it is gone, lay in a folder of theirs."""
        if not self._contents:
            return False
        if not file.is_file():
            return file.parent.name in self._folders
        return file.stat().st_size in self._sizes and file.read_bytes() in self._contents


Input = Union[Path, Skill, Attachments]


@dataclass(frozen=True)
class Changes:
    """`files` differ between `base`, where the branch left `ref`, and the working tree.

    `top` is the repository's folder, and patterns start at `project`.
    """

    ref: str
    base: str
    top: Path
    project: Path
    files: Collection[Path]
    _marks: dict[tuple[Path, str], set[str]] = field(default_factory=dict, init=False)

    def touching(self, inputs: Sequence[Input], patterns: Collection[str] = ()) -> Path | None:
        """A changed file that is an input, is in one, or holds one, as a submodule or link does."""
        named = (path for pattern in patterns for path in matching(pattern, self.project))
        places = self._reached((*(path for path in inputs if isinstance(path, Path)), *named))
        holders = {parent for place in places for parent in place.parents}
        skills = [skill for skill in inputs if isinstance(skill, Skill)]
        attached = [files for files in inputs if isinstance(files, Attachments)]
        for file, lineage in self._lineages.items():
            if file in holders or not places.isdisjoint(lineage):
                return file
            if any(fits(file, pattern, self.project) for pattern in patterns):
                return file
            if any(self._alters(file, s) for s in skills) or any(a.has(file) for a in attached):
                return file
        return None

    @cached_property
    def _lineages(self) -> dict[Path, tuple[Path, ...]]:
        return {file: (file, *file.parents) for file in self.files}

    def _alters(self, file: Path, skill: Skill) -> bool:
        """Of a manifest, or of a sibling that is only listed, not every line counts."""
        if not skill.inputs.touches(file):
            return False
        name = Path(os.path.relpath(file, skill.root)).as_posix()
        is_partial = name in skill.files and skill.files[name] != skill.contents.mounted.get(name)
        return not (is_partial and skill.files[name] in self._marks_at_base(file, name))

    def _marks_at_base(self, file: Path, name: str) -> set[str]:
        """The hashes that a skill may have had for the part of it that counts."""
        if (file, name) not in self._marks:
            done = _git(
                self.top, "cat-file", "--filters", f"{self.base}:{relative(file, self.top)}"
            )
            with scratch_folder() as scratch:
                write(scratch / name, done.stdout)
                root = Root(scratch)
                marks = {
                    root.listing_of(name),
                    *(root.counted_hash(name, o) for o in (True, False)),
                }
            self._marks[file, name] = set() if done.code else marks
        return self._marks[file, name]

    def _reached(self, inputs: Iterable[Path]) -> set[Path]:
        """The inputs, and wherever the links among and inside them lead."""
        places, left = set[Path](), list(inputs)
        while left:
            path = left.pop()
            real = Path(os.path.realpath(path))
            # With its folder resolved, a link has one name however it was reached.
            own = Path(os.path.normpath(Path(os.path.realpath(path.parent), path.name)))
            if own not in places and os.path.islink(own):
                left.append(own.parent / os.readlink(own))
            elif own not in places and real.is_relative_to(self.top):
                left += _links_in(real)
            places |= {Path(os.path.abspath(path)), own}
        return places

    def copy_run(self, run: Path, destination: Path) -> bool:
        """Write out the base's version of the run at that path, if it has one."""
        for name in (folder.SETTINGS, ledger.FILE):
            there = f"{self.base}:./{relative(run / name, self.project)}"
            if _git(self.project, "cat-file", "-e", there).code:
                return False
            write(destination / name, _output(self.project, "cat-file", "--filters", there))
        return True


def changes_since(ref: str, project: Path) -> Changes:
    top = Path(os.fsdecode(_output(project, "rev-parse", "--show-toplevel").rstrip(b"\r\n")))
    commit = _git(
        project, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
    )
    fork = (
        commit
        if commit.code
        else _git(project, "merge-base", commit.stdout.decode().strip(), "HEAD")
    )
    if fork.code:
        cause = "is not a commit here" if commit.code else "shares no history with HEAD here"
        raise AissertError(
            f'--changed-since: "{ref}" {cause}. Check the name, and fetch the whole history '
            "(on GitHub, check out with fetch-depth: 0)."
        )
    base = fork.stdout.decode().strip()
    every = ("--name-only", "--no-renames", "--ignore-submodules=none", "-z")
    listed = _output(top, "diff", *every, base, "--")
    new = ("--others", "--exclude-standard", f"--exclude={folder.RUNS}/", "-z")
    listed += _output(top, "ls-files", *new)
    files = sorted(top / os.fsdecode(name) for name in listed.split(b"\0") if name)
    return Changes(ref, base, top, project.resolve(), files)


def git_says(place: Path, *words: str) -> str:
    """Its output, or nothing where there is no git or no clone."""
    with suppress(AissertError):
        return os.fsdecode(_output(place, *words))
    return ""


def _links_in(place: Path) -> Iterator[Path]:
    for above, folders, files in os.walk(place):
        yield from filter(Path.is_symlink, (Path(above, name) for name in (*folders, *files)))
        folders[:] = (name for name in folders if name not in (".git", folder.RUNS))


def matching(pattern: str, project: Path) -> Iterator[Path]:
    """What a suite's path or glob names."""
    if (project / pattern).exists():
        yield project / pattern
    yield from map(Path, iglob(os.path.join(escape(str(project)), pattern), recursive=True))


def fits(file: Path, pattern: str, project: Path) -> bool:
    """Whether the file, or a folder above it, has that name. A `*` also crosses folders."""
    name = Path(os.path.relpath(file, project)).as_posix()
    wanted = posixpath.normpath(pattern).replace("**/", "*")
    return wanted in (".", name) or any(fnmatchcase(name, p) for p in (wanted, f"{wanted}/*"))


def _output(place: Path, *words: str) -> bytes:
    done = _git(place, *words)
    if done.code:
        raise AissertError(
            f"--changed-since: git failed ({excerpt(done.complaint)}). Run this in a git clone."
        )
    return done.stdout


def _git(place: Path, *words: str) -> Finished:
    try:
        return Children().run(
            ["git", "-C", str(place), *words], "", _TIMEOUT, max_output=sys.maxsize
        )
    except FileNotFoundError:
        raise AissertError(
            "--changed-since: needs git, which is not on PATH. Install it."
        ) from None
