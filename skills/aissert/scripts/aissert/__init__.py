"""aissert, the test harness for agent skills.

The public API is what `__all__` lists, here and in `aissert.scenarios`. Every other submodule is
private and may change.
"""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from os import PathLike

    from .api import Result, check, compare, evaluate
    from .core.errors import AissertError
    from .suites.packs.pack import Pack

__all__ = [
    "AissertError",
    "Result",
    "__version__",
    "check",
    "compare",
    "evaluate",
    "load_pack",
    "main",
    "validate_pack",
]
__version__ = "0.1.0"


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports the API when it is first used, so that `--help` and the hooks start quickly."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import api

        return getattr(api, name)


def main(argv: list[str] | None = None) -> int:
    """Run a command as the `aissert` program would, and return its exit code."""
    from .cli.main import run

    return run(argv)


def load_pack(path: str | PathLike[str]) -> Pack:
    """Read a question pack, from its folder. A `ValueError` lists its problems, one to a line."""
    from pathlib import Path

    from .core.errors import AissertError
    from .formats.fields import Diagnostics
    from .suites.packs.load import load

    try:
        return load(Path(path), Diagnostics())[0]
    except AissertError as error:
        raise ValueError(str(error)) from error


def validate_pack(path: str | PathLike[str]) -> list[str]:
    """A question pack's problems, each with its file, line and mend. A sound pack has none."""
    try:
        load_pack(path)
    except ValueError as error:
        return str(error).split("\n")
    return []
