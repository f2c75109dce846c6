"""How each API spells a request and a reply."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Protocol
from urllib.parse import urlsplit

from ...core.request import Reply, Request, Usage, all_required
from ..base import HostSettings
from ..table import service_of

_THINKING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)
_MOST_TOKENS = 10**12  # a larger count is a server's fault, and could overflow a price
_ANTHROPIC_MAX_TOKENS = 16_000  # the API requires a limit
_ANTHROPIC_TOKENS_IN = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Dialect(Protocol):
    def headers(self, key: str) -> dict[str, str]: ...

    def encode(self, request: Request, settings: HostSettings) -> tuple[str, dict[str, Any]]:
        """The path and the body."""

    def schema_fields(self, request: Request) -> dict[str, Any]: ...

    def read(self, body: Mapping[str, Any]) -> tuple[Reply, str | None]:
        """The reply and, if the model did not end it by itself, why it stopped."""


class OpenAI:
    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def encode(self, request: Request, settings: HostSettings) -> tuple[str, dict[str, Any]]:
        system = [{"role": "system", "content": request.system}] if request.system else []
        messages = [*system, {"role": "user", "content": request.prompt}]
        body: dict[str, Any] = {"model": settings.model, "messages": messages}
        if settings.max_tokens:
            # OpenAI's newer models refuse the old name, and many other servers ignore the new one.
            hosted = settings.url.startswith(service_of(settings.name).default_url)
            body["max_completion_tokens" if hosted else "max_tokens"] = settings.max_tokens
        root = "" if urlsplit(settings.url).path.strip("/") else "/v1"
        return f"{root}/chat/completions", body

    def schema_fields(self, request: Request) -> dict[str, Any]:
        schema = all_required(request.exact_schema or request.schema)
        named = {"name": "reply", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def read(self, body: Mapping[str, Any]) -> tuple[Reply, str | None]:
        choice, used = body["choices"][0], body.get("usage") or {}
        content = choice["message"].get("content") or choice["message"].get("refusal") or ""
        text = content if isinstance(content, str) else _joined(content)
        usage = Usage(_count(used, "prompt_tokens"), _count(used, "completion_tokens"))
        reason = choice.get("finish_reason")
        unfinished = reason in ("length", "content_filter", "tool_calls", "error")
        return Reply(_THINKING.sub("", text), _model(body), usage), reason if unfinished else None


class Anthropic:
    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def encode(self, request: Request, settings: HostSettings) -> tuple[str, dict[str, Any]]:
        body = {
            "model": settings.model,
            "max_tokens": settings.max_tokens or _ANTHROPIC_MAX_TOKENS,
            **({"system": request.system} if request.system else {}),
            "messages": [{"role": "user", "content": request.prompt}],
        }
        versioned = urlsplit(settings.url).path.rstrip("/").endswith("/v1")
        return "/messages" if versioned else "/v1/messages", body

    def schema_fields(self, request: Request) -> dict[str, Any]:
        # Not the exact schema: this API takes no bounds on a list, and compiles each new schema.
        return {"output_config": {"format": {"type": "json_schema", "schema": request.schema}}}

    def read(self, body: Mapping[str, Any]) -> tuple[Reply, str | None]:
        used, reason = body.get("usage") or {}, body.get("stop_reason")
        counts = [n for name in _ANTHROPIC_TOKENS_IN if (n := _count(used, name)) is not None]
        usage = Usage(sum(counts) if counts else None, _count(used, "output_tokens"))
        finished = reason in ("end_turn", "stop_sequence", None)
        return Reply(_joined(body["content"]), _model(body), usage), None if finished else reason


def _joined(blocks: Any) -> str:
    return "".join(block["text"] for block in blocks if block.get("type") == "text")


def _model(body: Mapping[str, Any]) -> str | None:
    return str(body["model"]) if body.get("model") else None


def _count(used: Mapping[str, Any], name: str) -> int | None:
    value = used.get(name)
    return value if type(value) is int and 0 <= value < _MOST_TOKENS else None
