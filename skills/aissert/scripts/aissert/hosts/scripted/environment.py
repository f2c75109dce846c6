"""The environment of an agent that talks to the scripted model: no key or home of the user's."""

from __future__ import annotations

import os
from pathlib import Path

DUMMY_KEY = "aissert-scripted-model"
_NEEDED = ("PATH", "SHELL", "LANG", "LC_ALL", "TMPDIR", "TEMP", "SYSTEMROOT", "COMSPEC", "PATHEXT")


def fresh_environment(home: Path) -> dict[str, str]:
    home.mkdir(parents=True, exist_ok=True)
    kept = {name: os.environ[name] for name in _NEEDED if name in os.environ}
    return kept | dict.fromkeys(("HOME", "USERPROFILE"), str(home))
