"""The files that a shell command reads and writes, as far as its text shows them."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.evidence import READ, WRITE

_READERS = {"cat", "head", "tail", "nl", "less", "more", "sed", "grep", "rg", "jq"}
_TAKES_A_SCRIPT = {"sed", "grep", "rg", "jq"}
_WITH_A_VALUE = {
    **dict.fromkeys(("head", "tail"), ("-n", "-c")),
    **dict.fromkeys(("grep", "rg"), ("-A", "-B", "-C", "-m")),
}
_BEFORE_THE_PROGRAM = re.compile(r"(if|then|elif|else|while|until|do|time|[!{])\Z|\w+=")
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?[ \t]*(['"]?)\\?([\w.-]+)\1(?P<rest>.*)\n(?:.*\n)*?\t*\2$""", re.MULTILINE
)
_TOKEN = re.compile(
    r"#.*|\\\n|(?P<arrow>[\d&]?[<>]+[&|]?)|(?P<end>[;&|()`\n])|"
    r"""(?P<word>(?:'[^']*'|"(?:\\[\s\S]|[^"\\])*"|\\.|[^\s'"\\;&|()`<>])+)"""
)
Redirection = tuple[str, str]  # its arrow and its file


def touched(command: str) -> Iterator[tuple[str, str]]:
    """READ or WRITE with each path, in order. A script's own doings cannot be seen."""
    folders = [""]  # one for each subshell
    for words, redirected, end in _simple_commands(command):
        for how, path in _touched_by(words, redirected):
            if not path.startswith("/dev/"):
                yield how, os.path.join(folders[-1], path)
        if words[:1] == ["cd"] and words[1:]:
            folders[-1] = os.path.join(folders[-1], words[-1])
        if end == "(":
            folders.append(folders[-1])
        elif end == ")" and folders[1:]:
            folders.pop()


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[Redirection], str]]:
    """Each with the mark that ends it."""
    words, redirected, arrow = list[str](), list[Redirection](), ""
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\g<rest>", command) + "\n"):
        if token["word"]:
            word = "".join(shlex.split(token["word"]))
            if arrow:
                redirected.append((arrow, word))
            elif words or not _BEFORE_THE_PROGRAM.match(word):
                words.append(word)
        elif token["end"]:
            yield words, redirected, token["end"]
            words, redirected = [], []
        arrow = token["arrow"] or ""


def _touched_by(
    words: Sequence[str], redirected: Sequence[Redirection]
) -> Iterator[tuple[str, str]]:
    program = Path(words[0]).name if words else ""
    has_e = program in ("sed", "grep", "rg") and "-e" in words
    valued = (*_WITH_A_VALUE.get(program, ()), *(["-e"] if has_e else []))
    pairs = zip(words, words[1:])
    operands = [word for before, word in pairs if word and word[0] != "-" and before not in valued]
    in_place = program == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", w) for w in words)
    if program == "tee" or program in _READERS:
        how = WRITE if program == "tee" or in_place else READ
        yield from ((how, path) for path in operands[program in _TAKES_A_SCRIPT and not has_e :])
    yield from ((READ, path) for arrow, path in redirected if arrow == "<" and program in _READERS)
    yield from ((WRITE, path) for arrow, path in redirected if arrow.endswith((">", ">|")))
