"""The files that hold answers, which no agent under test is given or may read.

They are case files, golden sets, the files that a set was imported from, and run folders.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from ..core.errors import AissertError
from ..core.skill import Skill
from ..formats.jsonfile import read_json
from ..runs.folder import RUNS, written_in
from .cases.find import EVALS, EVALS_FILE, evals_folder
from .file_tree import PARTS_OF_A_SET, is_golden_set, is_passed_over, once_a_look, walk

_BY_NAME = (EVALS_FILE, "aissert.json")
_OF_A_CASE = ("eval_metadata.json",)  # skill-creator's copy of a case, beside its graded outputs
_ROOTS = ("SKILL.md", ".claude-plugin", ".codex-plugin")
_SHELVES = ("skills", "plugins")  # whose folders are each other's siblings
_USUAL_SETS = "golden"
_DATA = (".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv")
_HEAD = 1 << 16  # bytes
_LABELLED = re.compile(
    rb"""should[_ -]?trigger["']?\s*:\s*["']?(true|false|yes|no|[01])\b"""
    rb"""|expected[_ -]?skill["']?\s*:\s*[^\s{]""",
    re.IGNORECASE,
)
_LABEL_COLUMN = re.compile(
    rb'\b(should[_ -]?trigger|expected[_ -]?skill)\?? *([,;|\t"\r]|$)',
    re.IGNORECASE | re.MULTILINE,
)
# Skill-creator's cases under another name, and promptfoo's config, tests and table.
_CASE_KEYS = ((b"prompt", b"expected_output|expectations|assertions"), (b"vars", b"assert"))
_OF_PROMPTFOO = re.compile(r"promptfooconfig\b.*\.(ya?ml|json)", re.IGNORECASE)
_FOR_TESTS = ("test", "tests", "eval", "evals")
_LEVELS_UP = 3


class Survey:
    """One walk of a skill or a plugin: its `files` and `links`, and the answer keys among them."""

    def __init__(self, root: Path) -> None:
        self.root, met = root, list[Path]()
        self.files = sorted(walk(root, met.append))
        self.links = [path for path in met if path.is_symlink()]
        self._folders = [root, *(path for path in met if os.path.isdir(path))]
        self._holds_cases = cache(self._is_for_cases)

    def real(self, path: Path) -> Path:
        is_linked = self.links and not self._link_set.isdisjoint((path, *path.parents))
        return Path(os.path.realpath(path)) if is_linked else path

    @cached_property
    def _link_set(self) -> set[Path]:
        return set(self.links)

    @cached_property
    def keys(self) -> frozenset[Path]:
        """Files and folders, with their links resolved. Some may lie outside the root."""
        found = [place for folder in self._folders for place in _stored_in(self.real(folder))]
        found += filter(self._holds_cases, self._folders[1:])
        found += filter(_is_case_file, self.files)
        for link in self.links:
            found += self._around(self.real(link))
        keys = {self.real(place) for place in found}
        for folder in _near(self.root):
            keys |= imported_near(folder / _USUAL_SETS)
        return frozenset(keys.difference((self.root, *self.root.parents)))

    def is_named_as_key(self, path: Path) -> bool:
        """For a file that may be gone."""
        folders = (folder for folder in path.parents if self.root in folder.parents)
        return path.name in _BY_NAME or any(map(self._holds_cases, folders))

    def _around(self, target: Path) -> Iterator[Path]:
        """The keys that hold a link's target, or are it."""
        if os.path.isfile(target) and _is_case_file(target):
            yield target
        for folder in (target, *target.parents):
            if not self.root.is_relative_to(folder):
                yield from [folder] if self._holds_cases(folder) else _stored_in(folder)
        yield from _stored_in(target.parent)

    def _is_for_cases(self, folder: Path) -> bool:
        if _is_a_root(folder):
            return False
        if _is_a_case(folder) or (folder.name == EVALS and _has(folder, EVALS_FILE)):
            return True
        if folder.name == EVALS and _is_a_root(folder.parent):
            return not _is_the_skills_own(folder)
        return folder == self._named_evals

    @cached_property
    def _named_evals(self) -> Path | None:
        with suppress(AissertError):  # whoever reads the manifest reports its fault
            return evals_folder(self.root)
        return None


survey = once_a_look(Survey)


def _has(folder: Path, *names: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def _is_a_root(folder: Path) -> bool:
    return _has(folder, *_ROOTS)


def _is_a_case(folder: Path) -> bool:
    """Of `claude plugin eval`, or of skill-creator."""
    if _has(folder, *_OF_A_CASE) or (_has(folder, "prompt.md") and _has(folder, "graders")):
        return True
    return _has(folder, "case.yaml") and b"graders" in _head(folder / "case.yaml")


def _is_the_skills_own(evals: Path) -> bool:
    """Whether SKILL.md sends the agent to an evals/ that holds no case."""
    if not (os.path.isdir(evals) and f"{EVALS}/".encode() in _head(evals.parent / "SKILL.md")):
        return False
    return not any(_is_case_file(file) or _is_a_case(file.parent) for file in walk(evals))


def _is_case_file(file: Path) -> bool:
    """By its name, by a trigger set's labels, or by the keys of another tool's cases."""
    if file.name in _BY_NAME or (suffix := file.suffix.lower()) not in _DATA:
        return file.name in _BY_NAME
    head, is_table = _head(file), suffix in (".csv", ".tsv")
    if (_LABEL_COLUMN if is_table else _LABELLED).search(head):
        return True
    if is_table:
        has_cases = b"__expected" in head.partition(b"\n")[0]
    else:
        has_cases = any(all(_has_key(head, key) for key in keys) for keys in _CASE_KEYS)
    return (has_cases or bool(_OF_PROMPTFOO.fullmatch(file.name))) and _lies_as_tests_do(file)


def _has_key(head: bytes, key: bytes) -> bool:
    return bool(re.search(rb"""(?:%s)["']?\s*:""" % key, head))


def _lies_as_tests_do(file: Path) -> bool:
    """A skill about testing may keep such a file as a template: further down, or by name."""
    top = file.parent.parent if file.parent.name.lower() in _FOR_TESTS else file.parent
    return _is_a_root(top) and os.fsencode(file.name) not in _head(top / "SKILL.md")


def _head(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(_HEAD).replace(b"\0", b"")
    return b""


def _stored_in(folder: Path) -> list[Path]:
    """If it is a run folder or a golden set: what of it holds answers, and the set's sources."""
    try:
        names, is_set = written_in(folder), is_golden_set(folder)
    except OSError:  # someone else's
        return []
    if is_set and not _is_a_root(folder):
        return [folder, *(folder / name for name in PARTS_OF_A_SET), *_imported_by(folder)]
    own = [folder / name for name in (*names, *(PARTS_OF_A_SET if is_set else ()))]
    return [*filter(os.path.exists, own), *(_imported_by(folder) if is_set else ())]


def _imported_by(folder: Path) -> list[Path]:
    with suppress(AissertError):
        manifest = read_json(folder / "manifest.json")
        names = manifest.get("imported_from") if isinstance(manifest, dict) else None
        if isinstance(names, list):
            return [Path(os.path.realpath(folder / str(name))) for name in names]
    return []


def _children(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(e.path) for e in entries if os.path.isdir(e) and not is_passed_over(e.name)]
    return []


def _near(root: Path) -> Iterator[Path]:
    """The folders above it, up to its repository's."""
    for folder in (root, *root.parents)[: None if _repository(root) else _LEVELS_UP + 1]:
        yield folder
        if _has(folder, ".git"):
            return


def _repository(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if _has(folder, ".git")), None)


@once_a_look
def imported_near(folder: Path) -> frozenset[Path]:
    """What the sets at and in this folder were imported from."""
    sets = filter(is_golden_set, (folder, *_children(folder)))
    return frozenset(source for place in sets for source in _imported_by(place))


def hidden_from_agents(
    project: Path, skills: Iterable[Skill | None], *answers: Path | None
) -> tuple[Path, ...]:
    """What to keep from the agent under test, where the originals lie.

    `answers` are this run's own. The keys of the skills and of their siblings join them, with the
    sets and runs near the project or an answer, and the repository's history, which has them all.
    """
    own = dict(map(_with_folder, (project / RUNS, *filter(None, answers))))
    hidden = [*own, *_stored_below(project.resolve())]
    for folder in set(own.values()):
        hidden += _stored_beside(folder)
    for root in {skill.root for skill in skills if skill}:
        hidden += _keys_around(root.parent if root.parent.name in _SHELVES else root)
    return tuple(hidden)


@once_a_look
def _with_folder(path: Path) -> tuple[Path, Path]:
    real = path.resolve()
    return real, real.parent


@once_a_look
def _stored_beside(folder: Path) -> Collection[Path]:
    return _fit_to_hide(place for child in _children(folder) for place in _stored_whole(child))


@once_a_look
def _stored_below(project: Path) -> Collection[Path]:
    return [place for child in _children(project) for place in _stored_beside(child)]


def _stored_whole(folder: Path) -> list[Path]:
    """A run folder is hidden whole, unless the user keeps other things in it."""
    places = _stored_in(folder)
    with suppress(OSError):
        if places and set(folder.iterdir()).issubset(places):
            return [folder, *places]
    return places


@once_a_look
def _keys_around(folder: Path) -> Collection[Path]:
    keys = list[Path]()
    with suppress(OSError):  # a sibling that cannot be listed cannot be read either
        keys += survey(folder).keys
    if folder.name in _SHELVES:
        keys.append(folder.parent / EVALS)
    if top := _repository(folder):
        keys.append(top / ".git")
    return _fit_to_hide(keys)


def _fit_to_hide(places: Iterable[Path]) -> list[Path]:
    """A set may have been imported from a whole project, which holds more than answers."""
    real = (Path(os.path.realpath(place)) for place in places if os.path.exists(place))
    return [place for place in real if not _has(place, *_ROOTS, ".git")]
