"""Finds what looks like a real credential in a file that is about to be shared."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Each pattern starts with a literal where it can, which keeps a search of a large file fast.
_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+([A-Za-z0-9+/]{20,})",
    "an AWS access key": r"A(?<!\wA)[KS]IA([A-Z0-9]{16})\b",
    "a GitHub token": r"g(?<!\wg)(?:h[pousr]_|ithub_pat_)(\w{30,})",
    "a GitLab token": r"glpat-([\w-]{20,})",
    "a Slack token": r"xox[abeprs]-([A-Za-z0-9-]{20,})",
    "a Google API key": r"AIza([\w-]{35})",
    "a Stripe key": r"k_live_(?<=[sr]k_live_)(\w{20,})",
    "an API key": r"sk-(?<![\w-]sk-)((?=[\w-]*[0-9A-Z])[\w-]{20,})",
    "a signed web token": r"eyJ(?<![\w-]eyJ)[\w-]{10,}\.eyJ[\w-]{10,}\.([\w-]{20,})",
    "a password in an address": r"://[^\s:/@]{1,80}:((?=[^\s/@]*\d)[^\s/@$<{]{8,200})@",
    "a credential": (
        r"(?i)(?:api[_-]?key|secret(?:[_-](?!name|path|file)\w{1,30})?|token|password)"
        r"[\"']?[ \t]*[:=][ \t]*[\"']?"
        r"((?=[\w+/-]*\d)(?=[\w+/-]*[a-z])[\w+/-]{20,})(?![\w+/.(\[-])"
    ),
}
_PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|fake|your|placeholder|redacted|xxxx|changeme"
    r"|^(?:my)?(?:pass(?:word)?|secret)\d*$"
)
_FEWEST_DISTINCT = 6


@dataclass(frozen=True)
class Secret:
    """Where a credential was found. It holds none of the secret, so a report may show it."""

    line: int
    kind: str


def find_secrets(text: str) -> Iterator[Secret]:
    """The likely credentials in a text, at most one for each line."""
    lines = set()
    for kind, shape in _SHAPES.items():
        for match in re.finditer(shape, text):
            if len(set(match[1])) >= _FEWEST_DISTINCT and not _PLACEHOLDER.search(match[1]):
                line = text.count("\n", 0, match.start()) + 1
                if line not in lines:
                    lines.add(line)
                    yield Secret(line, kind)
