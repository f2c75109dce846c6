"""Checks on how the values that `path` matches stand to each other."""

from __future__ import annotations

import graphlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ..core.errors import AissertError
from ..formats.fields import Fields
from .paths import Found, read_path, select_series, steps_of
from .subject import CheckResult, Subject, read_file_name
from .value_rules import position_among
from .values import identity, listed, show


def _series(subject: Subject, path: str) -> list[Found]:
    """The values that `path` matches.

    A path that can match only one value is refused, since the check could never fail.
    """
    series, steps = select_series(subject.json, path), steps_of(path)
    if len(series[0].place) == len(steps) and all(step.key is not None for step in steps):
        raise AissertError(f"{path} is {show(series[0].value)}, not a list")
    return series


@dataclass(frozen=True)
class Unique:
    path: str

    @classmethod
    def parse(cls, fields: Fields) -> Unique:
        return cls(read_path(fields, required=True))

    def claim(self) -> tuple[str, str]:
        return self.path, "be unique"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        first: dict[Hashable, Found] = {}
        faults = listed(
            f"{show(found.value)} is at both {twin.name} and {found.name}"
            for found in _series(subject, self.path)
            if (twin := first.setdefault(identity(found.value), found)) is not found
        )
        yield CheckResult(not faults, faults or "no value repeats")


@dataclass(frozen=True)
class Sorted:
    path: str
    order: str = "ascending"
    strict: bool = False

    @classmethod
    def parse(cls, fields: Fields) -> Sorted:
        order = fields.choice("order", ("ascending", "descending")) or cls.order
        return cls(read_path(fields, required=True), order, fields.flag("strict"))

    def claim(self) -> tuple[str, str]:
        order = f"strictly {self.order}" if self.strict else self.order
        return self.path, f"be in {order} order"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        series = _series(subject, self.path)
        sign = 1 if self.order == "ascending" else -1
        places = [sign * position_among(found, series[0].value) for found in series]
        faults = listed(
            f"{after.name} is {show(after.value)}, after {show(before.value)}"
            for before, after, low, high in zip(series, series[1:], places, places[1:])
            if low > high or (self.strict and low == high)
        )
        yield CheckResult(not faults, faults or "the values are in order")


@dataclass(frozen=True)
class References:
    """Checks that each value is among those that `to` matches, in the output or in `source`."""

    path: str
    to: str
    source: str = ""

    @classmethod
    def parse(cls, fields: Fields) -> References:
        path, to = read_path(fields, required=True), read_path(fields, "to", True)
        return cls(path, to, read_file_name(fields, "source"))

    def claim(self) -> tuple[str, str]:
        return self.path, f"refer to {' in '.join(filter(None, (self.to, self.source)))}"

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        targets = select_series(subject.open(self.source).json, self.to)
        known = {identity(target.value) for target in targets}
        for found in select_series(subject.json, self.path):
            resolves = identity(found.value) in known
            seen = f"{found.name} is {show(found.value)}"
            yield CheckResult(resolves, f"{seen}, which {self.to} {'has' if resolves else 'lacks'}")


@dataclass(frozen=True)
class NoCycle:
    """Checks that the links between objects form no cycle.

    `path` matches the objects. Each is named by its `key`, and its `links` name others.
    """

    path: str
    links: str
    key: str = "id"

    @classmethod
    def parse(cls, fields: Fields) -> NoCycle:
        path = read_path(fields, required=True)
        return cls(path, fields.text("links", True), fields.text("key") or cls.key)

    def claim(self) -> tuple[str, str]:
        return self.path, f'be free of cycles through "{self.links}"'

    def test(self, subject: Subject) -> Iterator[CheckResult]:
        nodes = _series(subject, self.path)
        graph: graphlib.TopologicalSorter[Hashable] = graphlib.TopologicalSorter()
        names = {}
        for node in nodes:
            if not isinstance(node.value, dict) or self.key not in node.value:
                raise AissertError(f'{node.name} has no "{self.key}"')
            name, links = node.value[self.key], node.value.get(self.links)
            names[identity(name)] = show(name)
            links = links if isinstance(links, list) else [] if links is None else [links]
            if odd := [link for link in links if isinstance(link, (dict, list))]:
                raise AissertError(f"{node.name} links to {show(odd[0])}, which is not a name")
            graph.add(identity(name), *map(identity, links))
        if not any(self.links in node.value for node in nodes):
            raise AissertError(f'nothing at {self.path} has "{self.links}"')
        try:
            graph.prepare()
        except graphlib.CycleError as error:
            cycle = " -> ".join(names[name] for name in reversed(error.args[1]))
            yield CheckResult(False, f"there is a cycle: {cycle}")
        else:
            yield CheckResult(True, "there is no cycle")
