"""Whether a package's scripts and JSON parse, and whether it holds a secret."""

from __future__ import annotations

import platform
import shutil
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....checks.secrets import find_secrets
from ....core.errors import AissertError, collecting
from ....core.files import shown
from ....core.process import Children
from ....core.secrets import excerpt
from ....formats.jsonfile import read_json
from ....formats.text import MAX_BYTES, read_text
from ..probes import Seen, faults_seen

_PARSERS = {
    **dict.fromkeys((".sh", ".bash"), ("bash", "-n")),
    **dict.fromkeys((".js", ".mjs", ".cjs"), ("node", "--check")),
}
SCRIPT_SUFFIXES = (".py", *_PARSERS)
_PARSE_SECONDS = 60


def check_scripts(files: Sequence[Path]) -> Seen:
    faults: list[str] = []
    unchecked = []
    for file in files:
        if file.suffix == ".py":
            faults += _python_faults(file)
            continue
        name, flag = _PARSERS[file.suffix]
        if not (program := shutil.which(name)):
            unchecked.append(f"{shown(file)}: was not parsed, since {name} is not installed.")
            continue
        done = Children().run([program, flag, str(file)], "", _PARSE_SECONDS)
        if done.timed_out:
            raise AissertError(f"{shown(file)}: {name} {flag} did not end. Run it by hand.")
        if done.code:
            said = excerpt(done.complaint.replace(str(file), file.name).partition("\n    at ")[0])
            faults.append(f"{shown(file)}: does not parse: {said}")
    return faults_seen(faults, unchecked)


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
    """TypeScript's and VS Code's files are named .json, but may hold comments."""
    relaxed = file.name.startswith(("tsconfig", "jsconfig")) or file.parent.name == ".vscode"
    return file.suffix.lower() == ".json" and not relaxed


def check_json(files: Sequence[Path]) -> Seen:
    faults: list[str] = []
    for file in files:
        with collecting(faults):
            read_json(file)
    return faults_seen(faults)


def check_secrets(files: Sequence[Path]) -> Seen:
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
