"""An MCP server on stdio that serves canned replies. A host starts it as `mcp_stub.py FILE`.

A call with no canned reply is noted in FILE.missed, so that the run can call it an error.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any


def _call(tools: list[dict[str, Any]], params: dict[str, Any], missed: Path) -> dict[str, Any]:
    name, arguments = params.get("name"), params.get("arguments") or {}
    for reply in (reply for tool in tools if tool["name"] == name for reply in tool["replies"]):
        if all(arguments.get(key) == value for key, value in (reply.get("when") or {}).items()):
            text = reply.get("text")
            text = json.dumps(reply["json"], ensure_ascii=False) if text is None else text
            return {
                "content": [{"type": "text", "text": text}],
                "isError": bool(reply.get("error")),
            }
    with missed.open("a", encoding="utf-8") as file:
        file.write(f"{name} {json.dumps(arguments)}\n")
    return {"content": [{"type": "text", "text": "No reply for these arguments."}], "isError": True}


def _answer(request: dict[str, Any], tools: list[dict[str, Any]], missed: Path) -> dict[str, Any]:
    method, params = request.get("method"), request.get("params") or {}
    if method == "initialize":
        server = {"capabilities": {"tools": {}}, "serverInfo": {"name": "aissert", "version": "1"}}
        return {"result": {"protocolVersion": params.get("protocolVersion"), **server}}
    if method == "tools/list":
        listed = [
            {
                "name": tool["name"],
                "description": tool.get("description") or tool["name"],
                "inputSchema": tool.get("input_schema") or {"type": "object"},
            }
            for tool in tools
        ]
        return {"result": {"tools": listed}}
    if method == "tools/call":
        return {"result": _call(tools, params, missed)}
    return (
        {"result": {}}
        if method == "ping"
        else {"error": {"code": -32601, "message": "no such method"}}
    )


def serve(canned: Path) -> None:
    tools = json.loads(canned.read_bytes())
    for line in filter(bytes.strip, sys.stdin.buffer):
        request = json.loads(line)
        if "id" in request:
            answer = _answer(request, tools, canned.with_suffix(".missed"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
