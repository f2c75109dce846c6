"""Reads what a case gives its agent: tools, variables, files, MCP servers and setup."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..checks.subject import inner_path, read_file_name
from ..core.files import to_json, utf8
from ..core.secrets import remember
from ..core.workspace import AgentConfig
from ..formats.fields import Fields
from ..formats.text import is_litter
from .command_files import command_files, server_scripts

MAX_FILE_BYTES = 16 * 1024 * 1024
_NAME = re.compile(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*")
_THE_ANSWERS = ("manifest.json", "items", "")
_THE_HOSTS = (".agents", ".claude", ".codex", ".mcp.json")


def parse_agent_config(fields: Fields, defaults: AgentConfig, folder: Path | None) -> AgentConfig:
    """Read a case's tools, variables, files, servers and setup, on top of `defaults`.

    Files named by path are in `folder`. It is None for a run's copy of an item, which holds them
    inline.
    """
    env, servers = fields.object("env"), fields.object("mcp")
    for name, value in env.data.items():
        if not name or "=" in name or "\0" in f"{name}{value}":
            env.fail(name, 'cannot be a variable. Give a name with no "=", and no NUL in either.')
    remember(env.data)
    files = {**defaults.files, **dict(_files(fields, folder))}
    folders = {".", *(above.as_posix() for name in files for above in Path(name).parents)}
    for name in sorted(folders.intersection(files)):
        fields.fail("files", f'"{name}" is both a file and a folder. Give the file another path.')
    setup, suite = tuple(_setup(fields)), folder and folder.resolve()
    mcp = {name: _server(servers, name) for name in servers.data}
    return AgentConfig(
        tools=fields.texts("tools") if fields.has("tools") else defaults.tools,
        env={**defaults.env, **{name: env.text(name) for name in env.data}},
        max_turns=fields.integer("max_turns", 1) or defaults.max_turns,
        files=files,
        mcp={**defaults.mcp, **mcp},
        setup=(*defaults.setup, *setup),
        setup_files={**defaults.setup_files, **command_files(setup, suite)},
        server_files={**defaults.server_files, **server_scripts(mcp.values(), suite)},
    )


def _setup(fields: Fields) -> Iterator[tuple[str, ...]]:
    example = '[["git", "init"], ["python3", "${SUITE}/seed.py"]]'
    for index, words in enumerate(fields.get("setup", list, f"a list such as {example}") or []):
        is_words = isinstance(words, list) and all(isinstance(word, str) for word in words)
        if is_words and words and words[0].strip() and "\0" not in "".join(words):
            yield tuple(words)
        else:
            cause = "is not a list with a string for each word of a command"
            fields.fail(f"setup[{index}]", f'{cause}. Write "setup" as {example}.')


def _files(fields: Fields, folder: Path | None) -> Iterator[tuple[str, bytes]]:
    for index, value in enumerate(fields.get("files", list, "a list") or []):
        given = {"path": value} if isinstance(value, str) else value
        entry = Fields(given, fields.file, fields.diagnostics, f"files[{index}]")
        before = len(fields.diagnostics.errors)
        path = read_file_name(entry, "path", True)
        source = inner_path(entry, "from", entry.text("from")) or path
        if path.partition("/")[0] in _THE_HOSTS:
            entry.fail("path", "would change the host's own settings. Choose another path.")
        if len(fields.diagnostics.errors) > before:
            continue
        if entry.has("content"):
            yield path, utf8(entry.text("content"))
        elif entry.has("base64"):
            try:
                yield path, base64.b64decode(entry.text("base64"), validate=True)
            except ValueError:
                entry.fail("base64", "is not base64. Encode the file again.")
        else:
            yield from _copied(entry, path, source, folder)
        entry.warn_of_unknown_keys()


def _copied(
    entry: Fields, path: str, source: str, folder: Path | None
) -> Iterator[tuple[str, bytes]]:
    if folder is None or not (folder / source).exists():
        entry.fail("", f'"{source}" does not exist. Give a path from the suite\'s folder.')
        return
    start = folder / source
    if any(
        start.resolve() == (folder / name).resolve() for name in _THE_ANSWERS
    ) or source.startswith("items/"):
        entry.fail("", f'"{source}" would show the skill the answers. Keep its files apart.')
        return
    for file in [start] if start.is_file() else sorted(start.rglob("*")):
        if file.is_file() and not is_litter(file.name) and "__pycache__" not in file.parts:
            if file.stat().st_size > MAX_FILE_BYTES:
                entry.fail("", f"{file.name} is over {MAX_FILE_BYTES >> 20} MB. Use a smaller one.")
            else:
                yield Path(path, file.relative_to(start)).as_posix(), file.read_bytes()


def _server(servers: Fields, name: str) -> dict[str, Any]:
    server = servers.object(name, True)
    if not _NAME.fullmatch(name):
        servers.fail(name, "is not a plain name. Use letters, digits and single hyphens.")
    if sum(map(server.has, ("command", "url", "tools"))) != 1:
        server.fail("", 'needs exactly one of "command", "url" and "tools". Give one.')
    for key in ("command", "url", "type"):
        server.text(key)
    server.texts("args")
    for mapping in map(server.object, ("env", "headers")):
        remember(mapping.data)
        for key in mapping.data:
            mapping.text(key)
    for tool in server.objects("tools", server.has("tools")):
        _check_tool(tool)
    server.warn_of_unknown_keys()
    plain: dict[str, Any] = json.loads(to_json(server.data))
    return plain


def _check_tool(tool: Fields) -> None:
    if (name := tool.text("name", True)) and not _NAME.fullmatch(name):
        tool.fail("name", "is not a plain name. Use letters, digits and single underscores.")
    tool.text("description")
    tool.object("input_schema")
    for reply in tool.objects("replies", True):
        reply.object("when")
        reply.flag("error")
        reply.text("text")
        if reply.has("text") == reply.has("json"):
            reply.fail("", 'needs exactly one of "text" and "json". Give one.')
        reply.warn_of_unknown_keys()
    tool.warn_of_unknown_keys()
