"""The chat APIs: one request is one HTTP call."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from ...core.attempt import AttemptFailed
from ...core.errors import AissertError
from ...core.request import Reply, Request
from ..base import Host, HostSettings
from ..table import service_of
from .dialects import Anthropic, Dialect, OpenAI
from .endpoint import Endpoint, Refused

_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded")


def key_of(settings: HostSettings) -> str:
    return os.environ.get(settings.key_variable, "").strip()


class ChatHost(Host):
    dialect: ClassVar[Dialect]

    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._endpoint = self._connect(settings)
        self._takes_schemas = True

    @classmethod
    def check(cls, settings: HostSettings) -> None:
        problems = []
        if not settings.model:
            problems.append(
                f"The {settings.name} backend needs a model. Give --model, or --judge-model."
            )
        if not key_of(settings) and settings.url == service_of(settings.name).default_url:
            problems.append(f"{settings.key_variable}: is not set. Set it, or give --base-url.")
        if problems:
            raise AissertError(*problems)
        cls._connect(settings)

    @classmethod
    def _connect(cls, settings: HostSettings) -> Endpoint:
        """Refuses a URL or a key that cannot be sent. Opens no connection yet."""
        key = key_of(settings)
        return Endpoint(settings.url, cls.dialect.headers(key), key, settings.key_variable)

    def complete(self, request: Request, timeout: float) -> Reply:
        body = self._post(request, timeout)
        try:
            reply, stopped = self.dialect.read(body)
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

    def _post(self, request: Request, timeout: float) -> dict[str, Any]:
        """The prompt gives the reply's shape too, so a server may refuse or ignore the schema."""
        path, body = self.dialect.encode(request, self.settings)
        if not (request.schema and self._takes_schemas):
            return self._endpoint.post(path, body, timeout)
        try:
            return self._endpoint.post(path, body | self.dialect.schema_fields(request), timeout)
        except Refused:
            answer = self._endpoint.post(path, body, timeout)
            self._takes_schemas = False
            return answer


class OpenAIHost(ChatHost):
    dialect = OpenAI()


class AnthropicHost(ChatHost):
    dialect = Anthropic()
