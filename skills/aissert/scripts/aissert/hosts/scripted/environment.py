"""The environment of an agent that talks to the scripted model: no key or home of the user's."""

from __future__ import annotations

import os
import site
from pathlib import Path

DUMMY_KEY = "aissert-scripted-model"
_NEEDED = ("PATH", "SHELL", "LANG", "LC_ALL", "TMPDIR", "TEMP", "SYSTEMROOT", "COMSPEC", "PATHEXT")
# Shims and user-installed packages look in the home, unless these say where they are.
_TOOL_FOLDERS = {
    "MISE_DATA_DIR": ("XDG_DATA_HOME", ".local/share", "mise"),
    "MISE_CONFIG_DIR": ("XDG_CONFIG_HOME", ".config", "mise"),
    "ASDF_DATA_DIR": ("", "", ".asdf"),
    "VOLTA_HOME": ("", "", ".volta"),
}


def fresh_environment(home: Path) -> dict[str, str]:
    home.mkdir(parents=True, exist_ok=True)
    kept = {name: os.environ[name] for name in _NEEDED if name in os.environ}
    return kept | _tool_folders() | dict.fromkeys(("HOME", "USERPROFILE"), str(home))


def _tool_folders() -> dict[str, str]:
    usual = {"PYTHONUSERBASE": site.getuserbase()}
    for name, (variable, parent, folder) in _TOOL_FOLDERS.items():
        above = os.environ.get(variable) or os.path.expanduser(f"~/{parent}")
        usual[name] = os.path.join(above, folder)
    found = {name: os.environ.get(name, folder) for name, folder in usual.items()}
    return {name: folder for name, folder in found.items() if os.path.isdir(folder)}
