"""A position in YAML text, and the scalars that can start there."""

from __future__ import annotations

import re
from typing import Any

from ..core.errors import AissertError
from .jsonfile import DECODER

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"[-+]?0(?:o?[0-9]+|x[0-9a-fA-F]+)")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")

PLAIN = re.compile(r"(?:[^ \t\n:]+|:(?=[^ \t\n])|[ \t]+(?=[^ \t\n#:]|:[^ \t\n]))+")
_PLAIN_IN_FLOW = re.compile(
    r"(?:[^][{}, \t\n:]+|:(?=[^][{}, \t\n])|[ \t]+(?=[^][{}, \t\n#:]|:[^][{}, \t\n]))+"
)
_WHOLE_LINE = re.compile(r"[^\n]*[^ \t\n]")
_NEXT_LINE = re.compile(r"[ \t]*\n(?:[ \t]*\n)*( *)[ \t]*(?=[^ \t\n#])")
QUOTED = re.compile(r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^']*(?:''[^']*)*'(?!')""", re.DOTALL)
_SPACE = re.compile(r"[ \t\n]+")
_ESCAPE = re.compile(r"[ \t\n]+|\\(\n[ \t\n]*|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029'))
_BLOCK_HEAD = re.compile(r"([|>])([1-9][+-]|[+-]?[1-9]?)(?:[ \t]+#.*|[ \t]*)(?:\n|\Z)")
_MARGINS = re.compile(r"[ \n]*")
_NO_BREAK = re.compile("^ *(?:-|[\\w-]+:)?\xa0", re.MULTILINE)
_LINE = re.compile(r"(?!\Z)(.*)(\n?)")


class Malformed(AissertError):
    """Text that is not YAML, though a lenient host may take the value as a string."""


class Unsupported(AissertError):
    """Valid YAML that is outside the subset which aissert reads."""


class Cursor:
    def __init__(self, text: str, where: str, first_line: int) -> None:
        self.text, self.at = text, 0
        self._where, self._first_line = where, first_line

    def fault(self, cause: str, kind: type[AissertError] = Malformed) -> AissertError:
        at, end = self.at, self.text.find("\n", self.at) % (len(self.text) + 1)
        if kind is Malformed and (space := _NO_BREAK.search(self.text, 0, end)):
            at, cause = space.start(), "has a no-break space, which YAML takes for text. Retype it."
        line = self._first_line + self.text.count("\n", 0, at)
        return kind(f"{self._where}: line {line}: {cause}")

    def unsupported(self, name: str, mend: str) -> AissertError:
        return self.fault(f"uses {name}, which aissert does not read. {mend}", Unsupported)

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.at)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := self.sees(pattern):
            self.at = match.end()
        return match


def typed(cursor: Cursor, text: str) -> Any:
    """A plain scalar by YAML 1.2, in which yes, no and dates are text."""
    if text in _WORDS:
        return _WORDS[text]
    if _OTHER_BASE.fullmatch(text):
        raise cursor.unsupported(f"an octal or hexadecimal number ({text[:20]})", "Quote it.")
    unusable = f"{text[:20]} is not a usable number. Write a finite one, or quote it."
    if _NOT_FINITE.fullmatch(text):
        raise cursor.fault(unusable, Unsupported)
    if not _NUMBER.fullmatch(text):
        return text
    try:
        return (DECODER.parse_int if text.lstrip("+-").isdigit() else DECODER.parse_float)(text)
    except ValueError:
        raise cursor.fault(unusable, Unsupported) from None


def plain(cursor: Cursor, indent: int, in_flow: bool = False) -> str:
    return _folded_lines(cursor, _PLAIN_IN_FLOW if in_flow else PLAIN, indent)


def verbatim(cursor: Cursor, indent: int) -> str:
    """The rest of the line and the lines indented under it, whatever they hold."""
    return _folded_lines(cursor, _WHOLE_LINE, indent)


def _folded_lines(cursor: Cursor, line: re.Pattern[str], indent: int) -> str:
    parts = []
    while match := cursor.take(line):
        parts.append(match[0])
        gap = cursor.sees(_NEXT_LINE)
        if not gap or len(gap[1]) <= indent or not line.match(cursor.text, gap.end()):
            break
        parts.append(_fold(gap))
        cursor.at = gap.end()
    return "".join(parts)


def _fold(space: re.Match[str]) -> str:
    breaks = space[0].count("\n")
    return ("\n" * (breaks - 1) or " ") if breaks else space[0]


def quoted(cursor: Cursor) -> str:
    match = cursor.sees(QUOTED)
    if not match:
        raise cursor.fault("a quote is never closed. Close it.", AissertError)
    inner = match[0][1:-1]
    if match[0][0] == "'":
        text = _SPACE.sub(_fold, inner).replace("''", "'")
    else:
        text = _ESCAPE.sub(lambda part: _unescape(cursor, part), inner)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    cursor.at = match.end()
    return text


def _unescape(cursor: Cursor, part: re.Match[str]) -> str:
    code = part[1]
    if code is None:
        return _fold(part)
    if code[0] == "\n":
        return "\n" * (code.count("\n") - 1)
    if code in _ESCAPES:
        return _ESCAPES[code]
    if len(code) > 1 and int(code[1:], 16) <= 0x10FFFF:
        return chr(int(code[1:], 16))
    raise cursor.fault(f"\\{code} is not an escape. Double the backslash, or use single quotes.")


def block(cursor: Cursor, indent: int) -> str:
    """A `|` or `>` scalar under a parent at `indent`."""
    head = cursor.take(_BLOCK_HEAD)
    if not head:
        raise cursor.fault(f'text follows "{cursor.peek()}". Move it down a line, or quote it all.')
    margin = max(indent + 1, 1)
    if given := head[2].strip("+-"):
        margin += int(given) - 1
    elif leading := cursor.sees(_MARGINS):
        margin = max(margin, *map(len, leading[0].split("\n")))
    parts: list[str] = []
    breaks, folds = "", False
    while (line := cursor.sees(_LINE)) and not line[1][:margin].strip(" "):
        cursor.at = line.end()
        if content := line[1][margin:]:
            follows, folds = folds, head[1] == ">" and content[0] not in " \t"
            parts += [(breaks[1:] or " ") if follows and folds else breaks, content]
            breaks = ""
        breaks += line[2]
    ending = breaks if "+" in head[2] else breaks[:1] if parts and "-" not in head[2] else ""
    return "".join(parts) + ending
