"""The wire format of the Messages API, from the server's side."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ..events import text_of
from .turns import HttpResponse, ModelRequest, Turn, new_id, synthetic_tokens

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def parse(path: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> ModelRequest:
    messages = body.get("messages", [])
    contents = [message["content"] for message in messages if message["role"] == "user"]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return ModelRequest(
        path=path,
        headers=headers,
        body=body,
        model=body.get("model", ""),
        system=text_of(body.get("system")),
        user_text="\n".join(text_of(content) for content in contents),
        tools=tuple(tool["name"] for tool in body.get("tools", [])),
        tool_results=tuple(
            text_of(block.get("content")) for block in blocks if block["type"] == "tool_result"
        ),
        turn=sum(message["role"] == "assistant" for message in messages),
    )


def render(request: ModelRequest, turn: Turn) -> HttpResponse:
    if turn.status != 200:
        error = {"type": _ERROR_TYPES.get(turn.status, "api_error"), "message": turn.text}
        return HttpResponse({"type": "error", "error": error})
    blocks: list[dict[str, Any]] = [{"type": "text", "text": turn.text}] if turn.text else []
    blocks += [
        {"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": call.arguments}
        for call in turn.calls
    ]
    message = {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": turn.model or request.model,
        "content": blocks,
        "stop_reason": "max_tokens" if turn.cut_off else "tool_use" if turn.calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": synthetic_tokens(request.body),
            "output_tokens": synthetic_tokens(blocks),
        },
    }
    if request.body.get("stream"):
        return HttpResponse(events=tuple(_stream(message)))
    return HttpResponse(message)


def _stream(message: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {"output_tokens": message["usage"]["output_tokens"]},
    }
    yield {"type": "message_stop"}
