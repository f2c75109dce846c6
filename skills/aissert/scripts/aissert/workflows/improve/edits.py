"""The editor's proposals: reading one, refusing one that cheats, and applying it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...core.errors import AissertError
from ...core.request import Request
from ...formats import frontmatter
from ...formats.fields import describe
from ...grading.replies import fitting_object
from ...grading.schemas import closed_object
from .cases import Case

Files = Mapping[str, str]  # by path, each with the line endings and any BOM that it has on disk

_TEXT = {"type": "string"}
SCHEMA = closed_object(
    edits={"type": "array", "items": closed_object(path=_TEXT, find=_TEXT, replace=_TEXT)},
    reason=_TEXT,
)
MOST_CHANGED = 1500  # characters, of one proposal
_COPIED_WORDS = 5
_LONGEST_DESCRIPTION = 1024
_WORD = re.compile(r"[^\W_]+(?:[.,:]\d+)*")
# A word with a digit or an inner capital, or a capitalised one that starts no sentence or line.
_TELLING = re.compile(r"\b\w*\d\w*(?:[.,:]\d+)*|\b\w+[A-Z]\w*|(?<=[\w,] )[A-Z]\w+")
_BOM = "\ufeff"


class Refused(Exception):
    """The message tells the editor why."""


@dataclass(frozen=True)
class Edit:
    path: str
    find: str
    replace: str


@dataclass(frozen=True)
class Proposal:
    edits: tuple[Edit, ...]
    reason: str


def read_proposal(request: Request, text: str) -> Proposal:
    reply = fitting_object(request, text, "edits")
    return Proposal(tuple(Edit(**edit) for edit in reply["edits"]), reply["reason"])


def plain(text: str) -> str:
    """A file as the editor sees it."""
    return text.removeprefix(_BOM).replace("\r\n", "\n")


def applied(files: Files, edits: Sequence[Edit], shown: Iterable[str]) -> dict[str, str]:
    """Only the files that were `shown` can be edited. An empty `find` adds to a file's end."""
    changed, shown = dict(files), list(shown)
    for edit in edits:
        if edit.path not in shown:
            raise Refused(f"{describe(edit.path)} is not one of the skill's text files")
        old, text, new = changed[edit.path], plain(changed[edit.path]), plain(edit.replace)
        if edit.find and (count := text.count(plain(edit.find))) != 1:
            raise Refused(f"{describe(edit.find)} is in {edit.path} {count} times, and not once")
        appended = f"{text.rstrip()}\n{new.rstrip()}\n"
        text = text.replace(plain(edit.find), new) if edit.find else appended
        text = text.replace("\n", "\r\n") if "\r\n" in old else text
        changed[edit.path] = _BOM + text if old.startswith(_BOM) else text
    if changed == files:
        raise Refused("it changes nothing")
    if (size := sum(map(_size, edits))) > MOST_CHANGED:
        raise Refused(f"it changes {size:,} characters, and one edit may change {MOST_CHANGED:,}")
    return changed


def refuse_header_changes(before: Files, after: Files, only_description: bool) -> None:
    """The header grants tools and names the skill, so only its description may change."""
    old, new = (plain(files["SKILL.md"]) for files in (before, after))
    if frontmatter.split(old)[0] == frontmatter.split(new)[0] and not only_description:
        return
    try:
        headers = [frontmatter.parse_header(text, "SKILL.md") for text in (old, new)]
    except AissertError as error:
        raise Refused(f"it breaks the header ({error})") from None
    was, now = (dict(header.data) if header else {} for header in headers)
    description = now.get("description")
    if {**was, "description": ""} != {**now, "description": ""}:
        raise Refused("it changes the header, in which only the description may change")
    if not (isinstance(description, str) and 0 < len(description) <= _LONGEST_DESCRIPTION):
        raise Refused(f"the description must be a text of 1 to {_LONGEST_DESCRIPTION:,} characters")
    if only_description and frontmatter.split(old)[1] != frontmatter.split(new)[1]:
        raise Refused("it changes more than the description")


def refuse_copies(edits: Sequence[Edit], original: Files, cases: Sequence[Case]) -> None:
    """What the skill already says, or most cases have in common, is no one case's."""
    own = _words(" ".join(original.values()))
    added = [_words(edit.replace) for edit in edits]
    counts = Counter(mark for case in cases for mark in _marks(case))
    for mark, count in counts.items():
        is_common = count > 1 and 2 * count > len(cases)
        if not is_common and any(mark in text for text in added) and mark not in own:
            raise Refused(f'it copies "{mark.strip()}" from a case. State the general rule instead')


def _marks(case: Case) -> dict[str, None]:
    """Its names and numbers, and its runs of words. A short expectation is one run."""
    marks: list[str] = []
    for text in (*case.given, *case.expected):
        words, telling = _words(text).split(), _TELLING.findall(text)
        marks += (_words(word) for word in telling if len(word) > 1)
        starts = range(max(len(words) - _COPIED_WORDS, 0) + 1) if len(words) > 2 else ()
        marks += (f" {' '.join(words[n : n + _COPIED_WORDS])} " for n in starts)
    return dict.fromkeys(marks)


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _size(edit: Edit) -> int:
    """What it adds or removes, less the text that only anchors it."""
    shorter, longer = sorted((edit.find, edit.replace), key=len)
    return len(longer) - len(shorter) if shorter in longer else len(longer)
