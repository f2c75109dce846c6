"""`--backend typesafe`: the System One API, which answers typed questions with probabilities."""

from __future__ import annotations

import json

from ...core.attempt import AttemptFailed
from ...core.errors import AissertError
from ...core.request import Reply, Request, Usage
from ..base import Host, HostSettings
from .endpoint import Endpoint
from .host import keys_of


class TypesafeHost(Host):
    """Sends a request's payload, `state` and `questions`. It has no use for the prompt."""

    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._endpoint = _connect(settings)

    @classmethod
    def check(cls, settings: HostSettings) -> None:
        if not any(keys_of(settings).values()):
            raise AissertError(
                f"{settings.key_variable}: is not set. Set it, or give another --backend."
            )
        _connect(settings)

    def complete(self, request: Request, timeout: float) -> Reply:
        asked = {**request.payload, "model": self.settings.model}
        body = self._endpoint.post("/v1/systemone", asked, timeout)
        used = body["usage"] if isinstance(body.get("usage"), dict) else {}
        usage = Usage(_count(used.get("input_tokens")), _count(used.get("output_tokens")))
        if not isinstance(body.get("answers"), dict):
            said = self._endpoint.hide(str(body))
            raise AttemptFailed(f"the server's answer holds no answers: {said}", usage=usage)
        model = str(body["model"]) if body.get("model") else None
        return Reply(json.dumps({"answers": body["answers"]}), model, usage)

    def close(self) -> None:
        self._endpoint.close()


def _connect(settings: HostSettings) -> Endpoint:
    """Refuses a URL or a key that cannot be sent. Opens no connection yet."""
    keys = keys_of(settings)
    return Endpoint(settings.url, {"Authorization": f"Bearer {keys[settings.key_variable]}"}, keys)


def _count(value: object) -> int | None:
    return int(value) if isinstance(value, (int, float)) and 0 <= value < 2**53 else None
