"""Release tags, and the version that the commits since the last one call for."""

from __future__ import annotations

import re

from .program import call
from .versions import NUMBER, Version, current_version, parse_version

TAG_PREFIX = "aissert--v"
_SUBJECT = re.compile(r"([a-zA-Z]+)(?:\([^)\n]*\))?(!)?: ")
_BREAKING = re.compile(r"^BREAKING[ -]CHANGE: ", re.MULTILINE)
_PARTS = {"feat": "minor", "fix": "patch", "perf": "patch", "revert": "patch"}


def tag_of(version: Version) -> str:
    return f"{TAG_PREFIX}{version}"


def released() -> list[Version]:
    """The versions tagged in the history of HEAD, lowest first."""
    tags = call("git", "tag", "--merged", "HEAD")
    numbers = re.findall(f"^{TAG_PREFIX}({NUMBER})$", tags, re.MULTILINE)
    return sorted(parse_version(number, "git tag") for number in numbers)


def next_version() -> Version | None:
    """None if no release is due. A version that was raised by hand is never lowered."""
    current, earlier = current_version(), released()
    if not earlier:
        return current
    last = earlier[-1]
    messages = call("git", "log", "-z", "--format=%B", f"{tag_of(last)}..HEAD").split("\0")
    parts = filter(None, (_part_to_raise(message, last) for message in messages))
    wanted = max([current, *map(last.raised, parts)])
    return wanted if wanted > last else None


def _part_to_raise(message: str, last: Version) -> str | None:
    subject = _SUBJECT.match(message)
    if subject is None:
        return None
    if subject[2] or _BREAKING.search(message):
        return "major" if last.major else "minor"  # 1.0.0 is a decision, not a side effect
    return _PARTS.get(subject[1].lower())
