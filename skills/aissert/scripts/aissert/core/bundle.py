"""Finds the files that ship beside the code: prompts, the canary and the example."""

from __future__ import annotations

from pathlib import Path

from .errors import AissertError

_PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries a copy; in a checkout or a plugin the package is skills/aissert/scripts/aissert.
_ROOT = (
    _PACKAGE / "_bundle"
    if (_PACKAGE / "_bundle").is_dir()
    else _PACKAGE.parent.parent.parent.parent
)


def is_bundled(path: Path) -> bool:
    """Whether `path` is part of a shipped example, which nothing may write to."""
    manifests = _ROOT.glob("golden/example*/manifest.json")
    return any(path.resolve().is_relative_to(manifest.parent) for manifest in manifests)


def is_in_plugin(path: Path) -> bool:
    """Whether installing this plugin would copy `path`, our own synthetic examples apart."""
    place = path.resolve()
    is_plugin = any(_ROOT.glob(".*-plugin/plugin.json")) and place.is_relative_to(_ROOT)
    return is_plugin and not place.relative_to(_ROOT).as_posix().startswith("golden/example")


def bundled(name: str) -> Path:
    """`name` in the wheel's copy, or else at the root of the checkout or plugin."""
    if (_ROOT / name).exists():
        return _ROOT / name
    raise AissertError(
        f"{name}: not part of this copy of aissert. "
        "Run this command from a clone of the repository, or install that with pip."
    )
