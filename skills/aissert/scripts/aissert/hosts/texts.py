"""Fills variables in, in every string of a JSON value."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import AissertError

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def filled(value: Any, suite: Path | None) -> Any:
    """With `${SUITE}` and `${VARIABLE}` replaced, so that no key need be in a suite's files."""
    known = {**os.environ, "SUITE": str(suite or "")}

    def look_up(variable: re.Match[str]) -> str:
        if variable[1] not in known:
            raise AissertError(
                f"{variable[1]}: is not set, and an MCP server, setup or oracle needs it. Set it."
            )
        return known[variable[1]]

    return _each_text(value, lambda text: _VARIABLE.sub(look_up, text))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _each_text(member, change) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [_each_text(member, change) for member in value]
    return change(value) if isinstance(value, str) else value
