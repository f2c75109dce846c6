"""How each API spells a request and a reply."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol
from urllib.parse import urlsplit

from ...core.request import Request, Usage, all_required
from ..base import HostSettings
from ..table import service_of
from .caching import shared_prefix
from .completion import Completion

_MOST_TOKENS = 10**12  # a larger count is a server's fault, and could overflow a price
_ANTHROPIC_MAX_TOKENS = 16_000  # the API requires a limit
_CACHED = ("cache_read_input_tokens", "cache_creation_input_tokens")


@dataclass(frozen=True)
class Quirks:
    """Where a server is known to differ from the API that it offers."""

    no_schema: bool = False
    no_cache: bool = False
    other_limit_name: bool = False

    def after(self, refusal: str) -> Quirks:
        """What to try when the server has refused a request with these words."""
        if "max_completion_tokens" in refusal and not self.other_limit_name:
            return replace(self, other_limit_name=True)
        if "cache_control" in refusal or self.no_schema:
            return replace(self, no_cache=True)
        return replace(self, no_schema=True)


class Dialect(Protocol):
    caches_on_request: bool

    def headers(self, key: str) -> dict[str, str]: ...

    def path(self, settings: HostSettings) -> str: ...

    def encode(
        self, request: Request, settings: HostSettings, quirks: Quirks
    ) -> dict[str, Any]: ...

    def read(self, body: Mapping[str, Any]) -> Completion: ...


class OpenAI:
    caches_on_request = False

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def path(self, settings: HostSettings) -> str:
        root = "" if urlsplit(settings.url).path.strip("/") else "/v1"
        return f"{root}/chat/completions"

    def encode(self, request: Request, settings: HostSettings, quirks: Quirks) -> dict[str, Any]:
        system = [{"role": "system", "content": request.system}] if request.system else []
        messages = [*system, *_messages(request, request.prompt)]
        body: dict[str, Any] = {"model": settings.model, "messages": messages}
        if settings.max_tokens:
            # OpenAI's newer models refuse the old name, and many other servers ignore the new one.
            hosted = settings.url.startswith(service_of(settings.name).default_url)
            is_new = hosted != quirks.other_limit_name
            body["max_completion_tokens" if is_new else "max_tokens"] = settings.max_tokens
        if request.schema and not quirks.no_schema:
            schema = all_required(request.exact_schema or request.schema)
            named = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body

    def read(self, body: Mapping[str, Any]) -> Completion:
        choice, used = body["choices"][0], body.get("usage") or {}
        message = choice["message"]
        content = message.get("content") or message.get("refusal") or ""
        reasoning = message.get("reasoning_content") or message.get("reasoning")
        ending = "tool_calls" if message.get("tool_calls") else choice.get("finish_reason")
        # Servers differ on where they give the cached tokens, and on whether the total has them.
        cached = (
            _count(used.get("prompt_tokens_details"), "cached_tokens"),
            _count(used, "prompt_cache_hit_tokens"),
            _count(body.get("timings"), "cache_n"),
            _count(used, *_CACHED),
        )
        return Completion(
            text=content if isinstance(content, str) else _joined(content, "text"),
            reasoning=reasoning if isinstance(reasoning, str) else "",
            ending=str(ending or ""),
            model=_model(body),
            usage=Usage(_count(used, "prompt_tokens"), _count(used, "completion_tokens")),
            cached_tokens=max(count or 0 for count in cached),
        )


class Anthropic:
    caches_on_request = True

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def path(self, settings: HostSettings) -> str:
        versioned = urlsplit(settings.url).path.rstrip("/").endswith("/v1")
        return "/messages" if versioned else "/v1/messages"

    def encode(self, request: Request, settings: HostSettings, quirks: Quirks) -> dict[str, Any]:
        content: str | list[dict[str, Any]] = request.prompt
        if not quirks.no_cache and (prefix := shared_prefix(request)):
            content = [
                {"type": "text", "text": prefix, "cache_control": {"type": "ephemeral"}},
                {"type": "text", "text": request.prompt[len(prefix) :]},
            ]
        body: dict[str, Any] = {
            "model": settings.model,
            "max_tokens": settings.max_tokens or _ANTHROPIC_MAX_TOKENS,
            **({"system": request.system} if request.system else {}),
            "messages": _messages(request, content),
        }
        if request.schema and not quirks.no_schema:
            # Not the exact schema: this API takes no bounds on a list, and a new schema is
            # compiled afresh and misses the cache.
            body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        return body

    def read(self, body: Mapping[str, Any]) -> Completion:
        used, ending = body.get("usage"), body.get("stop_reason", "")
        return Completion(
            text=_joined(body["content"], "text"),
            reasoning=_joined(body["content"], "thinking"),
            ending="null" if ending is None else str(ending),  # null until a message is finished
            model=_model(body),
            usage=Usage(_count(used, "input_tokens", *_CACHED), _count(used, "output_tokens")),
        )


def _messages(request: Request, prompt: object) -> list[dict[str, Any]]:
    """A conversation goes as its messages, and not as the one prompt that holds them all."""
    earlier = [{"role": said["role"], "content": said["text"]} for said in request.history]
    return [*earlier, {"role": "user", "content": request.payload["input"] if earlier else prompt}]


def _joined(blocks: Any, kind: str) -> str:
    return "".join(block.get(kind) or "" for block in blocks if block.get("type") == kind)


def _model(body: Mapping[str, Any]) -> str | None:
    return str(body["model"]) if body.get("model") else None


def _count(used: object, *names: str) -> int | None:
    """The sum of those of the counts that make sense, if any does."""
    given = map(used.get, names) if isinstance(used, dict) else ()
    counts = [value for value in given if type(value) is int and 0 <= value < _MOST_TOKENS]
    return sum(counts) if counts else None
