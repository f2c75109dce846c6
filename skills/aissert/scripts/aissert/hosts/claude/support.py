"""Asks Claude Code which flags it takes and which model it would use. No model is called."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace

from ...core.attempt import timed_out
from ...core.process import Children
from ...core.watchdog import scratch_folder
from ..events import json_lines
from . import recipe
from .install import Install

SETUP_SECONDS = 60.0
_QUESTION = {"type": "control_request", "request_id": "a", "request": {"subtype": "get_settings"}}
_REFUSAL = re.compile(r"(?:unknown option|cannot use) '?(--[\w-]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Support:
    refused: frozenset[str]
    model: str


def ask_support(install: Install, children: Children) -> Support:
    """Starts it with every flag that a worker can do without, and drops those that it refuses.

    Any other trouble is left for the first call to report.
    """
    flags = [*recipe.JUDGE_FLAGS, *recipe.SESSION_FLAGS]
    env = {**install.env, **recipe.ENV}
    with scratch_folder() as scratch:
        while True:
            command = recipe.command(install, flags, {})
            done = children.run(command, json.dumps(_QUESTION) + "\n", SETUP_SECONDS, scratch, env)
            if done.timed_out:
                raise timed_out(SETUP_SECONDS)
            named = set(_REFUSAL.findall(done.complaint)) if done.code else set()
            if not (more := (named & set(recipe.OPTIONAL)) - install.refused):
                break
            install = replace(install, refused=install.refused | more)
    answers = (event.get("response", {}).get("response") or {} for event in json_lines(done.stdout))
    applied = (answer["applied"].get("model") for answer in answers if "applied" in answer)
    model = next(applied, None) or install.model or ""
    return Support(install.refused, install.settings.get("modelOverrides", {}).get(model, model))
