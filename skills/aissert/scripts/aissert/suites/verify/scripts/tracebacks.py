"""What a script said on stderr, less the source code that its interpreter quoted there."""

from __future__ import annotations

import re

_QUOTED_SOURCE = re.compile(
    # Python: a traceback's frames, also within an exception group, and a warning's line.
    r'^(?P<margin>(?: *\| )?)  File ".*", line \d+.*\n(?:(?P=margin)    .*\n)*'
    # Node: the line that threw, over its carets, and the stack.
    r"|^\S.*:\d+\n.*\n[ \t]*\^+[ \t]*\n"
    r"|^ {4}at .*(?::\d+:\d+\)?|\(<anonymous>\))(?: \{)?\n",
    re.MULTILINE,
)
_PYTHON_WARNING = re.compile(r"^(\S.*:\d+: \w*Warning: .*\n)  \S.*\n", re.MULTILINE)


def without_source(stderr: str) -> str:
    """A crash on the line that would have refused an input quotes that line, and its message."""
    text = stderr.replace("\r\n", "\n").removesuffix("\n") + "\n"
    return _PYTHON_WARNING.sub(r"\1", _QUOTED_SOURCE.sub("", text))
