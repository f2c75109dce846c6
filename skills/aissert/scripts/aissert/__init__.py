"""aissert, the test harness for agent skills.

The public API is `main` and `__version__`. Every submodule is private and may change.
"""

from __future__ import annotations

__all__ = ["__version__", "main"]
__version__ = "0.1.0"


def main(argv: list[str] | None = None) -> int:
    """Run a command as the `aissert` program would, and return its exit code."""
    from .cli.main import run

    return run(argv)
