"""The workflow file that gates a pull request on the committed recordings."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from ... import __version__
from ...core.bundle import bundled
from ...core.errors import AissertError
from ...core.files import relative
from ..ci.changes import git_says

FILE = ".github/workflows/aissert.yml"
OWNER = "OWNER"
_ON_GITHUB = re.compile(r"github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")
_TEXT = """\
name: aissert
on: pull_request
permissions:
  contents: read
jobs:
  skills:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: {action}
        with:
          command: ci --offline --changed-since origin/${{{{ github.base_ref }}}}
"""


def top_of(root: Path) -> Path:
    """GitHub reads workflows only at the top of a repository."""
    return next((above for above in (root, *root.parents) if (above / ".git").exists()), root)


def workflow_text(root: Path, action: str) -> str:
    below = relative(root, top_of(root))
    where = "" if below == "." else f"          working-directory: {json.dumps(below)}\n"
    return _TEXT.format(action=action) + where


def own_action() -> str:
    """This release, in the repository that this copy was cloned from, if that is on GitHub."""
    origin = ""
    with suppress(AissertError):
        origin = git_says(bundled(".git").parent, "config", "--get", "remote.origin.url")
    found = _ON_GITHUB.search(origin.strip())
    return f"{found[1] if found else f'{OWNER}/aissert'}@aissert--v{__version__}"
