"""Which files of a plugin count towards one of its skills."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from ..core.digest import digest
from ..core.errors import AissertError
from ..formats import frontmatter
from ..formats.jsonfile import read_json
from ..formats.text import read_text
from .answer_keys import imported_near, survey
from .file_tree import file_hash, is_golden_set, is_passed_over, once_a_look
from .marketplace import PLUGIN_MANIFESTS
from .named_files import SKILLS, is_about, is_script, named_in

_LOADED = (
    *PLUGIN_MANIFESTS,
    *("hooks/hooks.json", "hooks.json", "agents", "bin", "output-styles", "monitors"),
    *(".mcp.json", ".lsp.json", ".app.json", "settings.json"),
)
_LISTED = re.compile(r"skills/.+/SKILL\.md|commands/.+\.md")
# What a manifest says to people and to catalogues, and its lists of the other skills.
_NOT_LOADED = {
    *("$schema", "version", "description", "displayName", "author", "homepage", "repository"),
    *("license", "keywords", "category", "tags", "interface", "experimental"),
}
_OFFERS = ("skills", "commands")
_NAMES_NOTHING = (".csv", ".tsv", ".jsonl", ".xml", ".xsd", ".svg", ".lock", ".map")
_LONGEST_SCANNED = 1 << 20  # bytes


class Root:
    """The files of a plugin, or of a skill that has none, by their paths from its folder.

    Each is read at most once, and only when it is asked for.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.survey = folder, survey(folder)
        self.paths = {file.relative_to(folder).as_posix(): file for file in self.survey.files}
        self.below: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self.paths):
            for place in places_above(name):
                self.below[place].append(name)
        self.hash_of = cache(lambda name: file_hash(self.paths[name]))
        self.places_of = cache(self._places_of)
        self.named_in = cache(self._named_in)
        self.listing_of = cache(self._listing_of)

    @cached_property
    def listed(self) -> list[str]:
        """The skills and commands whose descriptions a host shows."""
        return list(filter(_LISTED.fullmatch, self.paths))

    def counted_hash(self, name: str, with_offers: bool) -> str:
        """A manifest's leaves out its version, and all else that no agent sees."""
        if name not in PLUGIN_MANIFESTS:
            return self.hash_of(name)
        return digest(self._manifest(name, with_offers))

    def offered(self) -> set[str]:
        """The folders of all its skills and commands."""
        texts = (
            json.dumps(self._manifest(name, True))
            for name in PLUGIN_MANIFESTS
            if name in self.paths
        )
        return {SKILLS, "commands", *(path for text in texts for path in named_in("a.json", text))}

    def text_of(self, name: str) -> str:
        path = self.paths[name]
        if not name.endswith(_NAMES_NOTHING) and path.stat().st_size <= _LONGEST_SCANNED:
            with suppress(AissertError):  # not text
                return read_text(path)
        return ""

    def _manifest(self, name: str, with_offers: bool) -> object:
        try:
            data = read_json(self.paths[name])
        except AissertError:  # the other host's
            return self.hash_of(name)
        if not isinstance(data, dict):
            return data
        apart = {*_NOT_LOADED, *(() if with_offers else _OFFERS)}
        loaded = {key: value for key, value in data.items() if key not in apart}
        if isinstance(trials := data.get("experimental"), dict):
            loaded |= {f"experimental.{k}": value for k, value in trials.items() if k != "evals"}
        return json.loads(json.dumps(loaded, default=str))

    def _named_in(self, name: str) -> set[str]:
        if name in PLUGIN_MANIFESTS:
            data = self._manifest(name, False)
            parts = {**data, "name": ""} if isinstance(data, dict) else {}
            return named_in("plugin.json", json.dumps(parts, ensure_ascii=False))
        return named_in(name, self.text_of(name))

    def _listing_of(self, name: str) -> str:
        text = self.text_of(name)
        return digest(frontmatter.split(text)[0] or text)

    def _places_of(self, name: str) -> frozenset[Path]:
        """The file and the folders that hold it, also where its links lead."""
        path = self.folder / name
        real = self.survey.real(path)
        return frozenset((path, real, *path.parents, *real.parents))


root_at = once_a_look(Root)


def places_above(name: str) -> Iterator[str]:
    """The path itself, and each folder above it, down to "."."""
    while name:
        yield name
        name = name.rpartition("/")[0]
    yield "."


class Hashes(Mapping[str, str]):
    """The files of a root that are `kept`. It costs nothing until it is used."""

    def __init__(self, root: Root, kept: Callable[[str], bool]) -> None:
        self._root, self._kept = root, cache(kept)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._root.paths and self._kept(name)

    def __getitem__(self, name: str) -> str:
        if name not in self:
            raise KeyError(name)
        with suppress(FileNotFoundError):
            return self._root.hash_of(name)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return filter(self._kept, self._root.below["."])

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Scope:
    """What counts for the skill, or the whole plugin, at `entry`. `without` hold answers.

    With `is_listed`, the agent is also shown the descriptions of the plugin's other skills.
    """

    def __init__(
        self, root: Root, entry: Path, is_plugin: bool, without: Collection[Path], is_listed: bool
    ) -> None:
        self._root, self._entry, self._is_listed = root, entry, is_listed and is_plugin
        self._holders = {entry, *entry.parents}
        self._given = {path.resolve() for path in without}
        beside = (imported_near(path.parent) for path in self._given if is_golden_set(path))
        self._keys = (self._given, root.survey.keys, *beside)
        self.mounted = Hashes(root, lambda name: not self._is_among(name, *self._keys))
        self.whole = Hashes(root, lambda name: not self._is_among(name, self._given))
        self._is_whole = entry.suffix == ".json"
        own = entry.parent.relative_to(root.folder).as_posix()
        self._starts = root.offered() if self._is_whole else {own}
        self._paths = self._reached({*self._starts, *_LOADED}) if is_plugin else self._starts

    def files(self) -> dict[str, str]:
        root, with_offers = self._root, self._is_listed or self._is_whole
        listed = filter(self.mounted.__contains__, root.listed if self._is_listed else ())
        hashes = {name: root.listing_of(name) for name in listed}
        for name in self._files_at(self._paths):
            is_own = "." in self._paths  # a skill without a plugin
            hashes[name] = root.hash_of(name) if is_own else root.counted_hash(name, with_offers)
        return dict(sorted(hashes.items()))

    def covers(self, name: str) -> bool:
        """Whether a file at this path counts, or would if it were there."""
        is_listed = self._is_listed and _LISTED.fullmatch(name)
        holds_one = any(path.startswith(f"{name}/") for path in self._starts)
        if not (is_listed or holds_one or not self._paths.isdisjoint(places_above(name))):
            return False
        if name in self._root.paths:
            return name in self.mounted
        path = self._root.folder / name
        if any(map(is_passed_over, name.split("/"))) or self._is_among(name, *self._keys):
            return False
        return not self._root.survey.is_named_as_key(path)

    def linked(self) -> Iterator[Path]:
        """Each step of the links that count."""
        for link in self._root.survey.links:
            name = link.relative_to(self._root.folder).as_posix()
            if self.covers(name):
                steps = [link]
                while os.path.islink(step := steps[-1]) and step not in steps[:-1]:
                    steps.append(Path(os.path.normpath(step.parent.resolve() / os.readlink(step))))
                yield from (*steps, Path(os.path.realpath(link)))
            elif any(path.startswith(f"{name}/") for path in self._paths):
                reached = (path for path in self._paths if path.startswith(f"{name}/"))
                yield from (link, *(self._root.survey.real(self._root.folder / p) for p in reached))

    def needs(self, name: str) -> Iterable[str]:
        """The files that a script names. What a document names counts only once it is read."""
        is_run = name in self.mounted and is_script(name, self._root.text_of(name))
        return self._files_at(self._reached({name})) if is_run else ()

    def _reached(self, starts: set[str]) -> set[str]:
        """With all that their files name, directly or not. A README is read only if it is named."""
        paths, new, scanned = set(starts), starts, set[str]()
        while new:
            files = {n for n in self._files_at(new) if n in new or not is_about(n)} - scanned
            scanned |= files
            new = {path for name in files for path in self._root.named_in(name)} - paths
            paths |= new
        return paths

    def _files_at(self, paths: Iterable[str]) -> set[str]:
        below = self._root.below
        return {name for path in paths for name in below.get(path, ()) if name in self.mounted}

    def _is_among(self, name: str, *groups: Collection[Path]) -> bool:
        if self._root.folder / name == self._entry:
            return False
        places = self._root.places_of(name) - self._holders
        return any(place in group for group in groups for place in places)
