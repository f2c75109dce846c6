"""Finds the git commands in a shell line. It catches slips; branch protection is the lock."""

from __future__ import annotations

import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

_SEPARATORS = ";&|()\n"
_HEREDOC = re.compile(r"""<<-?\s*(['"]?)(\w+)\1([^\n]*\n).*?^\s*\2$""", re.DOTALL | re.MULTILINE)
_REDIRECTION = re.compile(r"(?<=\s)\d?>>?(?:&\d|\s*[\w./-]+)")
_PREFIX = re.compile(r"\w+=.*|env|command|exec|time|sudo|if|then|else|do|!|\{")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_PUSH_OPTIONS_WITH_VALUE = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")


def git(folder: Path, *words: str) -> str:
    """What git prints, or nothing if it fails."""
    command = ["git", "-C", str(folder), *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    return "" if done.returncode else done.stdout.strip()


@dataclass(frozen=True)
class GitCommand:
    """`branch` is the one that an earlier command of the same line switched to, if any."""

    folder: Path
    verb: str
    words: list[str]
    branch: str

    @property
    def pushes_to_main(self) -> bool:
        if self.verb != "push":
            return False
        if {"--all", "--branches", "--mirror"} & set(self.words):
            return True
        refspecs = [
            word
            for before, word in zip(["", *self.words], self.words)
            if not word.startswith("-") and before not in _PUSH_OPTIONS_WITH_VALUE
        ][1:]
        if not refspecs and "--tags" in self.words:
            return False
        branch = self.branch or git(self.folder, "branch", "--show-current")
        if not refspecs:  # git's settings may send the branch to one of another name
            pushed = git(self.folder, "rev-parse", "--abbrev-ref", f"{branch}@{{push}}")
            return "main" in (branch, pushed.partition("/")[2])
        targets = (re.sub(r"^\+?(.*:)?(refs/)?(heads/)?", "", refspec) for refspec in refspecs)
        return any(
            fnmatchcase("main", branch if target in ("HEAD", "@") else target or "*")
            for target in targets
        )


def find(line: str, folder: Path) -> Iterator[GitCommand]:
    branch = ""
    for program, *words in _simple_commands(line):
        name = Path(program).name
        if name == "cd" and words:
            folder = folder / words[-1]
        elif name in ("sh", "bash", "zsh") and words[1:] and re.fullmatch(r"-\w*c", words[0]):
            yield from find(words[1], folder)
        elif name == "git":
            place = folder
            while words[1:] and words[0].startswith("-"):
                option = words.pop(0)
                value = words.pop(0) if option in _GIT_OPTIONS_WITH_VALUE else ""
                place = place / value if option == "-C" else place
            if words:
                yield GitCommand(place, words[0], words[1:], branch)
                branch = _switches_to(words, place) or branch


def _switches_to(words: list[str], folder: Path) -> str:
    names = [word for word in words[1:] if not word.startswith("-")]
    if words[0] not in ("switch", "checkout") or not names or "--" in words:
        return ""
    return "" if (folder / names[0]).exists() and words[0] == "checkout" else names[0]


def _simple_commands(line: str) -> Iterator[list[str]]:
    line = _REDIRECTION.sub("", _HEREDOC.sub(r"\3", line)).replace("\\\n", " ")
    lexer = shlex.shlex(re.sub(r"(?m)^\s*#.*", "", line), posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # quoting that shlex cannot follow
        tokens = re.findall(r"[;&|()\n]|[^\s;&|()]+", line)
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token and not token.strip(_SEPARATORS):
            if words:
                yield words
            words = []
        elif words or not _PREFIX.fullmatch(token):
            words.append(token)
