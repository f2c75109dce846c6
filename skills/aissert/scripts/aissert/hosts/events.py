"""The event streams that headless hosts print, and the messages in them."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any


def json_lines(output: bytes) -> list[dict[str, Any]]:
    """The lines that are JSON objects. Hosts and their launchers print other lines too."""
    events = []
    for line in output.split(b"\n"):
        if line.startswith(b"{"):
            with suppress(ValueError):
                events.append(json.loads(line))
    return events


def text_of(content: Any, joint: str = "\n") -> str:
    """The text in a message's content, which is a string or a list of blocks."""
    if isinstance(content, list):
        return joint.join(block["text"] for block in content if "text" in block)
    return content if isinstance(content, str) else ""
