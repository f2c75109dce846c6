"""The paths of a plugin that one of its files may mean. Most of them name nothing."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

SKILLS = "skills"
_ROOT = "$ROOT/"
_PLUGIN_ROOT = re.compile(r"""[$%]\{?(?:CLAUDE_|CODEX_)?PLUGIN_ROOT[^\s/\\]*(?:\\")?[/\\]+""")
_WORD = re.compile(r"[\w.@+~%${}/\\-]+")
_WITH_SPACES = re.compile(r"""[`"'(<]([^`"'()<>\n ]* [^`"'()<>\n]{1,120}\.\w{1,5})(?=[`"')>#])""")
_LEAD = re.compile(r"(?:[${%][^/]*/|[@/])*")  # another variable, or what is left of `$(dirname $0)`
_PLACEHOLDER = re.compile(r"[^/]*[${].*")
_JOINED = re.compile(r"""["']\s*/\s*["']""")
_ARGUMENTS = re.compile(r"""["'],\s*["']""")
_STRING = re.compile(r"""["']([\w.@+/-]+)["'](?!\s*:)""")
_IMPORT = re.compile(r"(?:\bfrom\s+\.*|\s-m\s+)(\w+)|\bimport\s+(\w+(?:\s*,\s*\w+)*)")
_CLIMBS = re.compile(
    r"""parents\[|parent\.parent|["'/]\.\.["'/]|dirname.*dirname|from \.\.|PLUGIN_ROOT"""
)
_MODULES = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts"), (".js", ".mjs", ".cjs", ".ts", ".json")),
    **dict.fromkeys((".py", ".sh", ".bash", ".zsh", ".ps1", ".cmd"), (".py",)),
    ".rb": (".rb",),
}
_ABOUT = re.compile(
    r"(readme|changelog|changes|history|contributing|licen[sc]e)(\.[\w.-]+)?\Z", re.IGNORECASE
)


def is_about(name: str) -> bool:
    """Whether the file is written for people, as a README or a changelog is."""
    return bool(_ABOUT.match(posixpath.basename(name))) and not is_script(name, "")


def is_script(name: str, text: str) -> bool:
    return posixpath.splitext(name)[1] in _MODULES or text.startswith("#!")


def named_in(name: str, text: str) -> set[str]:
    """Files and folders, by their paths from the plugin's root, as `name` is."""
    parts = name.split("/")
    folder = posixpath.dirname(name)
    skill = "/".join(parts[:2]) if parts[0] == SKILLS and parts[2:] else ""
    marked = _PLUGIN_ROOT.sub(_ROOT, text) if "PLUGIN_ROOT" in text else text
    pieces = " ".join(filter(_is_path, set(marked.split()))).replace(_ROOT, f" {_ROOT}")
    paths, relative = set[str](), set[str]()
    for word in {*_WORD.findall(pieces), *_spaced(marked)}:
        if word.startswith(_ROOT):
            paths.add(_cleaned(word.removeprefix(_ROOT)))
        elif _is_path(word) and not word.startswith("//"):
            relative.add(_cleaned(word))
    # A bare README.md is more likely the user's.
    relative = {path for path in relative if path.strip("./") and not _ABOUT.match(path)}
    for path in relative:
        paths.update(f"./{start}/{path}" for start in {folder, skill or folder})
        if "/" in path.rstrip("/") and not path.startswith("."):
            paths.add(path)
    if is_script(name, text) or (name.endswith(".json") and not skill):
        top = 2 if skill and not _CLIMBS.search(text) else 0
        starts = ["/".join(parts[:end]) for end in range(top, len(parts))]
        for guess in {*relative, *_in_code(name, text)}:
            above = (start for start in starts if start != SKILLS or "/" in guess)
            paths.update(() if is_about(guess) else (posixpath.join(s, guess) for s in above))
    normal = map(posixpath.normpath, paths)
    return {path for path in normal if path not in (".", SKILLS) and not path.startswith("..")}


def _is_path(word: str) -> bool:
    return "/" in word or "\\" in word or "." in word.rstrip(".")


def _spaced(text: str) -> Iterator[str]:
    return (path for path in _WITH_SPACES.findall(text) if "/" in path or path.count(" ") < 4)


def _cleaned(word: str) -> str:
    """A path with a placeholder in it, as in rules/$LANG.md, stands for its folder."""
    path = unquote(word).replace("\\", "/")
    path = _PLACEHOLDER.sub("", _LEAD.sub("", path, 1)).rstrip("}")
    return path if path.endswith("..") else path.rstrip(".")


def _in_code(name: str, text: str) -> Iterator[str]:
    """Its imports and its strings, also those that it joins into a path."""
    joined = _JOINED.sub("/", text)
    strings = {*_STRING.findall(joined), *_STRING.findall(_ARGUMENTS.sub("/", joined))}
    modules = {word for match in _IMPORT.findall(text) for word in _WORD.findall(" ".join(match))}
    suffixes = _MODULES.get(posixpath.splitext(name)[1], (".py",))
    for word in (*strings, *modules):
        if stem := word.removesuffix(".js").lstrip("/"):
            yield from (word.lstrip("/"), *(stem + suffix for suffix in suffixes))
