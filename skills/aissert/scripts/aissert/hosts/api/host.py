"""The chat APIs: one request is one HTTP call."""

from __future__ import annotations

import os
import time
from typing import Any, ClassVar

from ...core.attempt import AttemptFailed
from ...core.errors import AissertError
from ...core.request import Reply, Request
from ..base import Host, HostSettings
from ..table import service_of
from .caching import CacheGate, shared_prefix
from .completion import accepted
from .dialects import Anthropic, Dialect, OpenAI, Quirks
from .endpoint import Endpoint
from .failures import Refused


def keys_of(settings: HostSettings) -> dict[str, str]:
    """The values of the variables that may hold the key. A token goes where the usual key does."""
    service, names = service_of(settings.name), [settings.key_variable]
    if service.token_variable and settings.key_variable == service.key_variable:
        names.append(service.token_variable)
    return {name: os.environ.get(name, "").strip() for name in names}


class ChatHost(Host):
    dialect: ClassVar[Dialect]

    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._endpoint = self._connect(settings)
        self._quirks, self._cache = Quirks(), CacheGate()

    @classmethod
    def check(cls, settings: HostSettings) -> None:
        problems = []
        if not settings.model:
            problems.append(
                f"The {settings.name} backend needs a model. Give --model, or --judge-model."
            )
        is_hosted = settings.url == service_of(settings.name).default_url
        if is_hosted and not any(keys_of(settings).values()):
            problems.append(f"{settings.key_variable}: is not set. Set it, or give --base-url.")
        if problems:
            raise AissertError(*problems)
        cls._connect(settings)

    @classmethod
    def _connect(cls, settings: HostSettings) -> Endpoint:
        """Refuses a URL or a key that cannot be sent. Opens no connection yet."""
        keys = keys_of(settings)
        headers = cls.dialect.headers(keys[settings.key_variable])
        if token := keys.get(service_of(settings.name).token_variable):
            headers["Authorization"] = f"Bearer {token}"
        return Endpoint(settings.url, headers, keys)

    def complete(self, request: Request, timeout: float) -> Reply:
        is_cached = self.dialect.caches_on_request and not self._quirks.no_cache
        with self._cache.passing(shared_prefix(request) if is_cached else ""):
            body = self._post(request, timeout)
        try:
            completion = self.dialect.read(body)
        except (LookupError, TypeError, AttributeError):
            said = self._endpoint.hide(str(body))
            raise AttemptFailed(f"the server's answer holds no reply: {said}") from None
        return accepted(completion, request, self.settings.max_tokens)

    def close(self) -> None:
        self._endpoint.close()

    def _post(self, request: Request, timeout: float) -> dict[str, Any]:
        """Asks in plainer ways until one is taken. The prompt gives the reply's shape too."""
        path, began = self.dialect.path(self.settings), time.monotonic()
        known = quirks = self._quirks
        while True:
            body = self.dialect.encode(request, self.settings, quirks)
            try:
                answer = self._endpoint.post(path, body, timeout, began)
            except Refused as refusal:
                quirks = quirks.after(str(refusal))
                if self.dialect.encode(request, self.settings, quirks) == body:
                    raise
                continue
            if quirks != known:
                self._quirks = quirks
            return answer


class OpenAIHost(ChatHost):
    dialect = OpenAI()


class AnthropicHost(ChatHost):
    dialect = Anthropic()
