"""Whether a package's scripts and JSON parse, and whether it holds a secret."""

from __future__ import annotations

import platform
import re
import shutil
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....checks.secrets import find_secrets
from ....core.errors import AissertError, collecting
from ....core.files import shown
from ....core.process import Children, Finished
from ....core.secrets import excerpt
from ....formats.jsonfile import read_json
from ....formats.text import MAX_BYTES, read_text
from ..probes import Observation, faults_seen

_LANGUAGES = {
    ".py": "python",
    **dict.fromkeys((".sh", ".bash"), "bash"),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "node"),
}
_SHEBANG = re.compile(rb"[/ ](python|bash|sh|node)[\d.]*(?:\s|$)")
_PARSE_SECONDS = 60


def language_of(file: Path) -> str:
    """A script's language, or "" if it cannot be checked. A `.sh` file may be for another shell."""
    if file.suffix in ("", ".sh"):
        with file.open("rb") as stream:
            first = stream.readline(200)
        if first.startswith(b"#!"):
            name = match[1].decode() if (match := _SHEBANG.search(first)) else ""
            return "bash" if name == "sh" else name
    return _LANGUAGES.get(file.suffix, "")


def check_scripts(files: Sequence[Path]) -> Observation:
    faults: list[str] = []
    unchecked = []
    for file in files:
        if (name := language_of(file)) == "python":
            faults += _python_faults(file)
        elif program := shutil.which(name):
            done = _parse_bash(program, file) if name == "bash" else _parse_node(program, file)
            if done.timed_out:
                raise AissertError(f"{shown(file)}: {name} did not finish parsing it. Try by hand.")
            if done.code:
                said = done.complaint.replace(str(file), file.name).replace("[stdin]", file.name)
                said = excerpt(said.partition("\n    at ")[0])
                faults.append(f"{shown(file)}: does not parse: {said}")
        else:
            unchecked.append(f"{shown(file)}: was not parsed, since {name} is not installed.")
    return faults_seen(faults, unchecked)


def _parse_bash(bash: str, file: Path) -> Finished:
    """Check bash syntax, with extglob on, since the script's own `shopt` is not run."""
    return Children().run([bash, "-O", "extglob", "-n", str(file)], "", _PARSE_SECONDS)


def _parse_node(node: str, file: Path) -> Finished:
    """Check JavaScript syntax. The kind is given, since node skips what it takes for a module."""
    kinds = {".mjs": ["module"], ".cjs": ["commonjs"]}.get(file.suffix, ["commonjs", "module"])
    for kind in kinds:
        words = [node, f"--input-type={kind}", "--check"]
        if not (done := Children().run(words, file.read_bytes(), _PARSE_SECONDS)).code:
            break
    return done


def _python_faults(file: Path) -> Iterator[str]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(file.read_bytes(), file.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = f" line {error.lineno}:" if isinstance(error, SyntaxError) and error.lineno else ""
        cause = getattr(error, "msg", error)
        yield f"{shown(file)}:{line} does not parse in Python {platform.python_version()}: {cause}"


def is_json(file: Path) -> bool:
    """Whether a file must be strict JSON. TypeScript's and VS Code's may hold comments."""
    relaxed = file.name.startswith(("tsconfig", "jsconfig")) or file.parent.name == ".vscode"
    return file.suffix.lower() == ".json" and not relaxed


def check_json(files: Sequence[Path]) -> Observation:
    faults: list[str] = []
    for file in files:
        with collecting(faults):
            read_json(file)
    return faults_seen(faults)


def check_secrets(files: Sequence[Path]) -> Observation:
    faults, unchecked = [], []
    for file in files:
        if file.stat().st_size > MAX_BYTES:
            unchecked.append(f"{shown(file)}: is too large to search for secrets.")
            continue
        try:
            text = read_text(file)
        except AissertError:  # not text, but a key in it would still be ASCII
            text = file.read_bytes().decode("latin-1")
        faults += [
            f"{shown(file)}: line {secret.line}: looks like {secret.kind}. Remove and revoke it."
            for secret in find_secrets(text)
        ]
    return faults_seen(faults, unchecked)
