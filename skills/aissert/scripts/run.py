#!/usr/bin/env python3
"""Starts aissert from a checkout or an installed plugin, with nothing else installed."""

import os
import sys


def launch(*words: str) -> int:
    """Run the command that `words` begin and this process's arguments complete."""
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.stderr.write("aissert needs Python 3.9 or later. Start it with a newer python3.\n")
        return 2
    # A file written inside an installed plugin makes Codex distrust it.
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    cache = cache or os.path.expanduser(os.path.join("~", ".cache"))
    sys.pycache_prefix = sys.pycache_prefix or os.path.join(cache, "aissert", "bytecode")
    sys.dont_write_bytecode = sys.dont_write_bytecode or not os.path.isabs(cache)
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    sys.argv[1:1] = words
    try:
        from aissert import main

        return main()
    except KeyboardInterrupt:
        sys.stderr.write("error: Interrupted.\n")
        return 2


if __name__ == "__main__":
    sys.exit(launch())
