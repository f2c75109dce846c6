"""The wire format of the Responses API, which Codex speaks, from the server's side."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..events import text_of
from .chat import error_response
from .turns import HttpResponse, ModelRequest, Turn, new_id, synthetic_tokens


def parse(path: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> ModelRequest:
    items = body.get("input", [])

    def said(*roles: str) -> str:
        return "\n".join(text_of(i.get("content")) for i in items if i.get("role") in roles)

    extra = [item for item in items if item.get("type") == "additional_tools"]
    results = [item for item in items if item.get("type", "").endswith("_call_output")]
    by_model = [
        item.get("role") == "assistant" or item.get("type", "").endswith("_call") for item in items
    ]
    return ModelRequest(
        path=path,
        headers=headers,
        body=body,
        model=body.get("model", ""),
        system="\n".join(filter(None, (body.get("instructions"), said("system", "developer")))),
        user_text=said("user"),
        tools=tuple(
            name for holder in (body, *extra) for name in _names(holder.get("tools") or [])
        ),
        tool_results=tuple(text_of(result["output"]) for result in results),
        turn=sum(now and not before for before, now in zip([False, *by_model], by_model)),
    )


def _names(tools: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for tool in tools:
        if "tools" in tool:  # a namespace
            yield from _names(tool["tools"])
        else:
            yield tool.get("name") or tool["type"]


def render(request: ModelRequest, turn: Turn) -> HttpResponse:
    if turn.status != 200:
        return error_response(turn)
    items: list[dict[str, Any]] = []
    if turn.text or not turn.calls:
        content = [{"type": "output_text", "text": turn.text}]
        items.append({"type": "message", "role": "assistant", "content": content})
    for call in turn.calls:
        head = {"call_id": new_id("call"), "name": call.name}
        if call.name.startswith("mcp__"):  # Codex offers each server as a namespace
            head["namespace"], _, head["name"] = call.name.rpartition("__")
        if call.text is None:
            items.append({"type": "function_call", **head, "arguments": json.dumps(call.arguments)})
        else:
            items.append({"type": "custom_tool_call", **head, "input": call.text})
    used = {
        "input_tokens": synthetic_tokens(request.body),
        "output_tokens": synthetic_tokens(items),
    }
    response: dict[str, Any] = {
        "id": new_id("resp"),
        "model": turn.model or request.model,
        "usage": {**used, "total_tokens": sum(used.values())},
    }
    if turn.cut_off:
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    end = "response.incomplete" if turn.cut_off else "response.completed"
    done = ({"type": "response.output_item.done", "item": item} for item in items)
    return HttpResponse(events=(*done, {"type": end, "response": response}))
