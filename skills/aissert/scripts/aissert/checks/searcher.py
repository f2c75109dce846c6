"""A program of its own: searches texts for patterns, where a search that never ends can be killed.

It reads `(pattern, flags, text)` in `marshal`'s form, and answers with the span of the match.
"""

from __future__ import annotations

import marshal
import re
import struct
import sys
from contextlib import suppress

SPAN = struct.Struct("qq")
NO_MATCH = (-1, -1)


def main() -> None:
    with suppress(EOFError):
        while True:
            pattern, flags, text = marshal.load(sys.stdin.buffer)
            found = re.search(pattern, text, flags)
            sys.stdout.buffer.write(SPAN.pack(*(found.span() if found else NO_MATCH)))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
