"""One job as one request to a model API."""

from __future__ import annotations

from typing import Any

from ...core.attempt import AttemptFailed
from ...core.request import Reply, Request
from .dialects import ApiSettings, Dialect
from .endpoint import Endpoint, Refused

_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded")


class ApiBackend:
    def __init__(self, dialect: Dialect, settings: ApiSettings, key: str, key_name: str) -> None:
        self._dialect, self._settings = dialect, settings
        self._endpoint = Endpoint(settings.base_url, dialect.headers(key), key, key_name)
        self._takes_schemas = True

    def call(self, job: Request, timeout: float) -> Reply:
        body = self._post(job, timeout)
        try:
            reply, stopped = self._dialect.read(body)
        except (LookupError, TypeError, AttributeError):
            said = self._endpoint.hide(str(body))
            raise AttemptFailed(f"the server's answer holds no reply: {said}") from None
        if stopped in _CUT_OFF:
            mend = "Raise --max-tokens, or the server's context length."
            raise AttemptFailed(f"the reply was cut off. {mend}", usage=reply.usage)
        if stopped or not reply.text.strip():
            cause = f'ended with "{stopped}"' if stopped else "was empty"
            raise AttemptFailed(f"the reply {cause}.", usage=reply.usage)
        return reply

    def close(self) -> None:
        self._endpoint.close()

    def _post(self, job: Request, timeout: float) -> dict[str, Any]:
        """The prompt gives the reply's shape too, so a server may refuse or ignore the schema."""
        path, body = self._dialect.request(job, self._settings)
        if not (job.schema and self._takes_schemas):
            return self._endpoint.post(path, body, timeout)
        try:
            return self._endpoint.post(path, body | self._dialect.schema_fields(job), timeout)
        except Refused:
            answer = self._endpoint.post(path, body, timeout)
            self._takes_schemas = False
            return answer
