"""The wire format of the Chat Completions API, from the server's side."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..events import text_of
from .turns import HttpResponse, ModelRequest, Turn, new_id, synthetic_tokens


def parse(path: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> ModelRequest:
    def said(*roles: str) -> list[str]:
        return [text_of(m.get("content")) for m in body.get("messages", []) if m["role"] in roles]

    return ModelRequest(
        path=path,
        headers=headers,
        body=body,
        model=body.get("model", ""),
        system="\n".join(said("system", "developer")),
        user_text="\n".join(said("user")),
        tools=tuple(tool["function"]["name"] for tool in body.get("tools") or []),
        tool_results=tuple(said("tool")),
        turn=len(said("assistant")),
    )


def error_response(turn: Turn) -> HttpResponse:
    return HttpResponse({"error": {"message": turn.text, "type": "scripted_error", "code": None}})


def render(request: ModelRequest, turn: Turn) -> HttpResponse:
    if turn.status != 200:
        return error_response(turn)
    message: dict[str, Any] = {"role": "assistant", "content": turn.text}
    if turn.calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": new_id("call"),
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for index, call in enumerate(turn.calls)
        ]
    finish = "length" if turn.cut_off else "tool_calls" if turn.calls else "stop"
    choice = {"index": 0, "finish_reason": finish}
    used = {
        "prompt_tokens": synthetic_tokens(request.body),
        "completion_tokens": synthetic_tokens(message),
    }
    head = {
        "id": new_id("chatcmpl"),
        "created": 0,
        "model": turn.model or request.model,
        "usage": {**used, "total_tokens": sum(used.values())},
    }
    if request.body.get("stream"):
        chunk = {"object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}
        return HttpResponse(events=({**head, **chunk},), last_data="[DONE]")
    return HttpResponse(
        {**head, "object": "chat.completion", "choices": [{**choice, "message": message}]}
    )
