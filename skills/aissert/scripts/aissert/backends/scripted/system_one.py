"""The System One API. A script reads `body`, and gives the answers as JSON in its turn's text."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .turns import Request, Response, Turn, synthetic_tokens


def parse(path: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> Request:
    return Request(path, headers, body, body["model"], "", json.dumps(body["state"]), (), (), 0)


def render(request: Request, turn: Turn) -> Response:
    if turn.status != 200:
        return Response({"error": {"message": turn.text}})
    usage = {
        "input_tokens": synthetic_tokens(request.user_text),
        "output_tokens": synthetic_tokens(turn.text),
    }
    model = turn.model or request.model
    return Response({"model": model, "usage": usage, "answers": json.loads(turn.text)})
