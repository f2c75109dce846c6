"""The event streams that headless hosts print."""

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
