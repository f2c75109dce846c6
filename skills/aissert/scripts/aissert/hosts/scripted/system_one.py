"""The System One API. A script reads `body`, and gives the answers as JSON in its turn's text."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .turns import HttpResponse, ModelRequest, Turn, synthetic_tokens


def parse(path: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> ModelRequest:
    return ModelRequest(
        path, headers, body, body["model"], "", json.dumps(body["state"]), (), (), 0
    )


def render(request: ModelRequest, turn: Turn) -> HttpResponse:
    if turn.status != 200:
        return HttpResponse({"error": {"message": turn.text}})
    usage = {
        "input_tokens": synthetic_tokens(request.user_text),
        "output_tokens": synthetic_tokens(turn.text),
    }
    model = turn.model or request.model
    return HttpResponse({"model": model, "usage": usage, "answers": json.loads(turn.text)})
