"""Which of a set's items a run takes, and whether its backend can run them."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import dataclass

from ...checks.oracles import is_on_calls
from ...checks.tool_names import lacking_tools
from ...core.errors import AissertError
from ...core.files import shown
from ...core.request import SUPPLIED
from ...grading.items import Item
from ...hosts.table import capabilities_of, names_with, tools_of
from .load import GoldenSet


@dataclass(frozen=True)
class Selection:
    """`skipped` are the ids of those that are left out as not reviewed."""

    items: tuple[Item, ...]
    skipped: tuple[str, ...]


def select(golden: GoldenSet, ids: Sequence[str], tags: Sequence[str], drafts: bool) -> Selection:
    """The items with one of `ids` and of `tags`, where given. `drafts` admits unreviewed ones."""
    named = _known("--item", ids, {item.id for item in golden.items})
    tagged = _known("--tag", tags, {tag for item in golden.items for tag in item.tags})
    chosen = [item for item in golden.items if not named or item.id in named]
    chosen = [item for item in chosen if not tagged or tagged.intersection(item.tags)]
    if not chosen:
        raise AissertError("No item fits both --item and --tag. Give one of them.")
    items = tuple(item for item in chosen if (item.reviewed or drafts) and not item.is_empty)
    if not items:
        raise AissertError(
            f"{shown(golden.folder)}: no item is ready to gate on. Run `golden draft` for those "
            "without facts; then `golden review`, or give --allow-unreviewed."
        )
    running = {item.id for item in items}
    return Selection(items, tuple(item.id for item in chosen if item.id not in running))


def _known(flag: str, given: Sequence[str], known: set[str]) -> set[str]:
    names = {name for word in given for name in ([word] if word in known else word.split(","))}
    for name in sorted(names - known):
        close = difflib.get_close_matches(name, sorted(known), 1)
        mend = f'Did you mean "{close[0]}"?' if close else "Check the items' files."
        raise AissertError(f'{flag}: no item has "{name}". {mend}')
    return names


def refuse_workspaces(golden: GoldenSet, items: Sequence[Item], backend: str) -> None:
    agents = " or ".join(names_with("agent"))
    problems = [
        f"{golden.place_of(item)}: the item needs {', '.join(needs)}, and "
        f"the {backend} backend has no workspace for that. Run it with --backend {agents}."
        for item in items
        if not capabilities_of(backend).agent and (needs := _needs(item, backend))
    ]
    for item in items if capabilities_of(backend).agent else ():
        tools = tools_of(backend, item.agent_config.tools)
        problems += [
            f"{golden.place_of(item)}: {message}"
            for message in lacking_tools(item.oracles, backend, tools, item.agent_config)
        ]
    if problems:
        raise AissertError(*problems)


def refuse_conversations(golden: GoldenSet, items: Sequence[Item], target: str, judge: str) -> None:
    """An agent's session ends with this process, and a relayed user replies only after that."""
    cannot_wait = capabilities_of(target).agent and capabilities_of(judge).relayed
    for item in items:
        if item.conversation and target == SUPPLIED:
            cause, mend = "--outputs gives no turns", "Leave it out with --item"
        elif item.user and cannot_wait:
            cause = f"{target} cannot wait for a user on the {judge} backend"
            mend = "Choose another --judge-backend"
        else:
            continue
        raise AissertError(
            f"{shown(golden.folder)}: {item.id} is a conversation, and {cause}. {mend}."
        )


def _needs(item: Item, backend: str) -> list[str]:
    """A command is given a folder and brings its own tools, but its calls cannot be seen."""
    agent_config = item.agent_config
    needs: dict[str, object] = {"MCP servers": agent_config.mcp}
    needs["tool oracles"] = any(map(is_on_calls, item.oracles))
    if not capabilities_of(backend).workspace:
        needs["a produced file or an oracle"] = item.capture.files or item.oracles
    if not capabilities_of(backend).workspace and backend != SUPPLIED:
        needs |= {", ".join(agent_config.tools): agent_config.tools, "files": agent_config.files}
        needs["its setup"] = agent_config.setup
    return [name for name, needed in needs.items() if needed]
