"""The HTTP side of the scripted model: routes a request to a script and logs it."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import urlsplit

from . import chat, messages, responses, system_one
from .turns import HttpResponse, ModelRequest, Turn

_APIS = {
    "/v1/messages": (messages.parse, messages.render),
    "/v1/responses": (responses.parse, responses.render),
    "/v1/chat/completions": (chat.parse, chat.render),
    "/v1/systemone": (system_one.parse, system_one.render),
}


class ScriptedModel(ThreadingHTTPServer):
    """Serves `script` on a free loopback port for the length of a `with` block.

    An exception in the script becomes an HTTP 400 and is raised when the block ends.
    """

    request_queue_size = 128

    def __init__(self, script: Callable[[ModelRequest], Turn]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests: list[ModelRequest] = []
        self.faults: list[Exception] = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def server_bind(self) -> None:
        """`HTTPServer`'s also looks up the host's name, which can take 35 s on macOS."""
        TCPServer.server_bind(self)

    def __enter__(self) -> ScriptedModel:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *raised: object) -> None:
        self.shutdown()
        self.server_close()
        if self.faults:
            raise self.faults[0]

    def answer(self, request: ModelRequest) -> Turn:
        self.requests.append(request)
        try:
            return self.script(request)
        except Exception as fault:
            self.faults.append(fault)
            return Turn(f"the script failed: {fault!r}", status=400)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # the client was stopped, or gave up

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        if path not in _APIS:
            self._send(Turn(status=404), HttpResponse({"error": {"message": f"no route {path}"}}))
            return
        parse, render = _APIS[path]
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            request = parse(path, headers, json.loads(raw))
        except (ValueError, LookupError, TypeError, AttributeError) as fault:
            self._send(
                Turn(status=400), HttpResponse({"error": {"message": f"bad body: {fault!r}"}})
            )
            return
        turn = self.server.answer(request)
        response = render(request, turn)
        self._send(turn, turn.edit(response) if turn.edit else response)

    def _send(self, turn: Turn, response: HttpResponse) -> None:
        if response.body is not None:
            kind, text = "application/json", json.dumps(response.body)
        else:
            kind = "text/event-stream"
            text = "".join(map(_frame, response.events))
            text += f"data: {response.last_data}\n\n" if response.last_data else ""
        data = text.encode()
        self.send_response(turn.status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data) + 1 if response.dropped else len(data)))
        for name, value in turn.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
        if response.dropped:
            self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        """`ScriptedModel.requests` is the log."""


def _frame(event: Mapping[str, Any]) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
