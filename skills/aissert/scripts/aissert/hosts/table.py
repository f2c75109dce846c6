"""The table of hosts, and of what each can do. A new host is one module and one row here.

Callers ask for a capability, and never compare a host's name.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.digest import digest
from ..core.request import ModelRef

if TYPE_CHECKING:
    from .base import Host


@dataclass(frozen=True)
class Capabilities:
    """What a host can do, and what it needs."""

    # Answers any request that needs no tools, as a judge's does. These are `--backend`'s choices.
    judges: bool = False
    # Is an installed agent: it mounts the skill, takes MCP servers and shows its tool calls.
    agent: bool = False
    # Gives the target a folder to work in, so items may have files, tools and file oracles.
    workspace: bool = False
    # Can be pointed at a scripted model, and so can be the agent of a scenario.
    scripted: bool = False
    # Says what each call cost, so `--max-cost` needs no prices.
    reports_cost: bool = False
    # Stops an agent after "max_turns".
    turn_limit: bool = False
    # May list skills to the model without their descriptions.
    hides_descriptions: bool = False
    # Denies the shell unless "tools" grants it.
    tool_grants: bool = False
    # Its conversations can run the plugin's subagents, so `--fallback host` works in them.
    subagents: bool = False
    # Replies come later, through files in the run folder.
    relayed: bool = False
    # Is a chat API: it needs `--model`, and `--base-url` says where it is.
    has_url: bool = False
    # Runs the user's own program, which `--command` gives.
    needs_command: bool = False
    # Answers a pack's typed questions itself, with no prompt and no skill.
    native_decisions: bool = False
    # The programs that it puts first on its agent's PATH, where no fixture can replace them.
    own_programs: tuple[str, ...] = ()
    # The names by which oracles can know its agent's calls, beside MCP tools and granted ones.
    tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Service:
    """An HTTP API's public address, and the variables that hold its key and another address.

    `token_variable` holds a bearer token, which serves in place of the key.
    """

    default_url: str
    key_variable: str
    url_variable: str
    token_variable: str = ""

    @property
    def usual_url(self) -> str:
        """Where the API is when no flag says otherwise."""
        return (os.environ.get(self.url_variable) or self.default_url).rstrip("/")

    def variables_set(self) -> list[str]:
        names = (self.key_variable, self.token_variable, self.url_variable)
        return [name for name in names if name and os.environ.get(name)]


@dataclass(frozen=True)
class HostRow:
    """`adapter` is `module:Class`, under this folder.

    An agent sets `session_variable` for the commands that it runs, and for its hooks either that
    or `hook_variable`.
    """

    adapter: str
    capabilities: Capabilities
    service: Service | None = None
    session_variable: str = ""
    hook_variable: str = ""

    def load(self) -> type[Host]:
        module, _, name = self.adapter.partition(":")
        adapter: type[Host] = getattr(importlib.import_module(f".{module}", __package__), name)
        return adapter


HOSTS = {
    "claude": HostRow(
        "claude.host:ClaudeHost",
        Capabilities(
            judges=True,
            agent=True,
            workspace=True,
            scripted=True,
            reports_cost=True,
            turn_limit=True,
            tool_grants=True,
            subagents=True,
            tools=(
                *("read", "write", "run", "web", "search", "skill", "agent"),
                *("Bash", "Edit", "Glob", "Grep", "WebFetch", "WebSearch"),
            ),
        ),
        session_variable="CLAUDECODE",
    ),
    "codex": HostRow(
        "codex.host:CodexHost",
        Capabilities(
            judges=True,
            agent=True,
            workspace=True,
            scripted=True,
            hides_descriptions=True,
            own_programs=("rg",),
            tools=(
                *("read", "write", "run", "web", "Bash", "Edit", "WebSearch"),
                *("command_execution", "file_change", "web_search"),
            ),
        ),
        session_variable="CODEX_THREAD_ID",
        hook_variable="PLUGIN_ROOT",
    ),
    "openai": HostRow(
        "api.host:OpenAIHost",
        Capabilities(judges=True, has_url=True),
        Service("https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    ),
    "anthropic": HostRow(
        "api.host:AnthropicHost",
        Capabilities(judges=True, has_url=True),
        Service(
            "https://api.anthropic.com",
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_BASE_URL",
            "ANTHROPIC_AUTH_TOKEN",
        ),
    ),
    "command": HostRow(
        "command.host:CommandHost",
        Capabilities(judges=True, workspace=True, scripted=True, needs_command=True),
    ),
    "host": HostRow("relay.host:RelayHost", Capabilities(judges=True, relayed=True)),
    "typesafe": HostRow(
        "api.typesafe:TypesafeHost",
        Capabilities(native_decisions=True),
        Service("https://api.typesafe.ai", "TYPESAFE_API_KEY", "TYPESAFE_BASE_URL"),
    ),
}


def capabilities_of(name: str) -> Capabilities:
    """A name that is not in the table, such as that of supplied outputs, can do nothing."""
    return HOSTS[name].capabilities if name in HOSTS else Capabilities()


def tools_of(name: str, granted: Iterable[str]) -> list[str]:
    """The tools whose calls a host shows, for a case that grants these, as `Bash(make *)`."""
    can = capabilities_of(name)
    return [*can.tools, *(rule.partition("(")[0] for rule in granted if can.tool_grants)]


def names_with(capability: str) -> tuple[str, ...]:
    """The hosts that have a capability, in the table's order."""
    return tuple(name for name, row in HOSTS.items() if getattr(row.capabilities, capability))


def service_of(name: str) -> Service:
    """The API of a host that has one."""
    service = HOSTS[name].service
    assert service, f"the row of {name} names no service"
    return service


def is_usual_address(model: ModelRef) -> bool:
    """Whether this model is reached without `--base-url`. True of any host that is no API."""
    service = HOSTS[model.backend].service if model.backend in HOSTS else None
    return service is None or model.address == digest(service.usual_url)
