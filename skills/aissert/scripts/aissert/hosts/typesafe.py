"""`--backend typesafe`: the System One API, which answers typed questions with probabilities."""

from __future__ import annotations

import json

from ..core.attempt import AttemptFailed
from ..core.request import Reply, Request, Usage
from .api.endpoint import Endpoint

KEY_VARIABLE = "TYPESAFE_API_KEY"
URL_VARIABLE = "TYPESAFE_BASE_URL"
DEFAULT_URL = "https://api.typesafe.ai"


class TypesafeBackend:
    """Sends a job's payload, `state` and `questions`. It has no use for the prompt."""

    def __init__(self, base_url: str, model: str, key: str) -> None:
        self._model = model
        self._endpoint = Endpoint(base_url, {"Authorization": f"Bearer {key}"}, key, KEY_VARIABLE)

    def call(self, job: Request, timeout: float) -> Reply:
        body = self._endpoint.post("/v1/systemone", {**job.payload, "model": self._model}, timeout)
        used = body["usage"] if isinstance(body.get("usage"), dict) else {}
        usage = Usage(_count(used.get("input_tokens")), _count(used.get("output_tokens")))
        if not isinstance(body.get("answers"), dict):
            said = self._endpoint.hide(str(body))
            raise AttemptFailed(f"the server's answer holds no answers: {said}", usage=usage)
        model = str(body["model"]) if body.get("model") else None
        return Reply(json.dumps({"answers": body["answers"]}), model, usage)

    def close(self) -> None:
        self._endpoint.close()


def _count(value: object) -> int | None:
    return int(value) if isinstance(value, (int, float)) and 0 <= value < 2**53 else None
