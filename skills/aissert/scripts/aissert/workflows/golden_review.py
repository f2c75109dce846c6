"""Takes a reviewer through a golden set's items, and saves after each of their answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from ..core.caller import Caller
from ..core.errors import AissertError
from ..core.files import shown
from ..core.outcome import Outcome
from ..core.report import CaseResult, Report
from ..grading.items import Item
from ..report.numbers import counted
from .authoring.review import Review
from .authoring.store import Store
from .golden_place import find_set, next_step


@dataclass(frozen=True)
class ReviewOptions:
    """What to review: the `items` with these ids, or else all that are not yet reviewed."""

    golden_set: Path | None = None
    items: tuple[str, ...] = ()


class NextMove(Enum):
    """What the reviewer wants after an answer."""

    GO_ON = auto()
    SKIP_ITEM = auto()
    DELETE_ITEM = auto()
    QUIT = auto()


@dataclass(frozen=True)
class OpenItem:
    """The item under review, which is `number` of `total`. A set's last one cannot be deleted."""

    item: Item
    review: Review
    number: int
    total: int
    may_delete: bool


# Changes the item's `review`, and yields after each change. If it ends, the item is accepted.
Reviewer = Callable[[OpenItem], Iterator[NextMove]]


def review_set(options: ReviewOptions, caller: Caller, reviewer: Reviewer) -> Outcome:
    store = Store(find_set(options.golden_set, caller.folder))
    items, ids = store.load().items, options.items
    if unknown := sorted(set(ids) - {item.id for item in items}):
        raise AissertError(f'--item: no item has the id "{unknown[0]}". Check the items\' files.')
    chosen = [item for item in items if (item.id in ids if ids else not item.reviewed)]
    try:
        for number, item in enumerate(chosen, 1):
            review = Review(store.read(item.id), item.grounding.every_item)
            opened = OpenItem(item, review, number, len(chosen), len(store.paths()) > 1)
            if _review_item(opened, reviewer, store) is NextMove.QUIT:
                break
    except KeyboardInterrupt:  # the set's first facts may have been saved
        store.add_thresholds(items)
        raise
    store.add_thresholds(items)
    golden = store.load()
    left = sum(not item.reviewed for item in golden.items)
    report = Report(
        "golden",
        f"{shown(store.folder)}: {counted(len(golden.items), 'item')}, {left} to review",
        notes=tuple(store.notes),
        cases=tuple(CaseResult(i.id, "pass" if i.reviewed else "skipped") for i in golden.items),
    )
    return Outcome(report, [next_step(golden)])


def _review_item(opened: OpenItem, reviewer: Reviewer, store: Store) -> NextMove:
    for move in reviewer(opened):
        if move is NextMove.DELETE_ITEM:
            store.path(opened.item.id).unlink()
        if move is not NextMove.GO_ON:
            return move
        store.save(opened.review.data)
    opened.review.finish()
    store.save(opened.review.data)
    return NextMove.GO_ON
