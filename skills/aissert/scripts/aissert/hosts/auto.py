"""`--backend auto`: finds the host that this machine is set up for."""

from __future__ import annotations

import os
from contextlib import closing

from ..core.attempt import AttemptFailed, Busy
from ..core.caller import Caller
from ..core.errors import AissertError
from ..report.summary import one_line
from .base import PROBE, HostSettings, agent_adapter
from .options import ModelOptions
from .table import HOSTS, capabilities_of, names_with, service_of

NO_MODEL = (
    "No model is available. Install Claude Code or Codex and log in; or set ANTHROPIC_API_KEY or "
    "OPENAI_API_KEY and give --model; or give --base-url and --model for a local server such as "
    "Ollama; or give --command CMD. `aissert demo` needs no model."
)
# The host that each flag stands for, when --backend names none.
FOR_COMMAND, _FOR_BASE_URL = "command", "openai"
_PROBE_SECONDS = 60.0


def detect(options: ModelOptions, caller: Caller, model: str, earlier: str) -> str:
    """The host's name. `earlier` is the one that the run folder used before, if any."""

    def chosen(name: str, reason: str) -> str:
        caller.say(f"Backend: {name} ({reason})")
        return name

    judge, before = capabilities_of(options.judge_backend or ""), capabilities_of(earlier)
    if options.command and not (judge.needs_command and options.base_url):
        return FOR_COMMAND
    if before.judges and not before.needs_command:
        return chosen(earlier, "as before in this run folder")
    if options.base_url and not judge.has_url:
        return chosen(_FOR_BASE_URL, "since --base-url is given")
    parent, name = _parent_agent(), installed_agent()
    if options.fallback and not options.dry_run:
        name = parent or name or names_with("agent")[0]
        if fault := _probe(HostSettings(name, model, folder=caller.folder.absolute())):
            if parent and not capabilities_of(parent).subagents:
                title = agent_adapter(parent).title
                raise AissertError(f"{title} workers do not work here: {fault}")
            caller.say(f"Headless workers do not work here ({one_line(fault)})")
            return chosen(options.fallback, "this conversation's subagents answer, which is slower")
    if name:
        return chosen(name, str(agent_adapter(name).find_program()))
    return chosen(*_configured_api())


def _configured_api() -> tuple[str, str]:
    """An API that the environment names, and the reason."""
    for name in sorted(names_with("has_url")):
        if variables := service_of(name).variables_set():
            return name, f"since {variables[0]} is set"
    raise AissertError(NO_MODEL)


def installed_agent() -> str | None:
    """An agent that is installed. The one whose session this command runs in comes first."""
    names = filter(None, (_parent_agent(), *names_with("agent")))
    return next((name for name in names if agent_adapter(name).find_program()), None)


def _parent_agent() -> str | None:
    """The agent that started this command. If one runs inside another, the later row wins."""
    names = reversed(names_with("agent"))
    return next((name for name in names if os.environ.get(HOSTS[name].session_variable)), None)


def _probe(settings: HostSettings) -> str | None:
    """Why a worker cannot answer, if it cannot."""
    try:
        with closing(HOSTS[settings.name].load()(settings)) as host:
            host.complete(PROBE, _PROBE_SECONDS)
    except Busy:
        return None
    except (AissertError, AttemptFailed, OSError) as fault:
        return str(fault)
    return None
