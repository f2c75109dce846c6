"""Posts JSON to one base URL, over kept-alive connections and through the user's proxy."""

from __future__ import annotations

import base64
import errno
import http.client
import json
import socket
import ssl
import threading
import time
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlsplit

from ... import __version__
from ...core.attempt import MOST_REPLY, AttemptFailed, Busy, timed_out, too_large
from ...core.errors import AissertError
from ...core.secrets import excerpt
from .failures import error_within, failure, message_in, status_of

_PIECE = 64 * 1024
_CONNECT_SECONDS = 20.0


@dataclass(frozen=True)
class _Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def _split(address: str) -> SplitResult | None:
    """None unless a connection could be opened to its host and port."""
    with suppress(ValueError):
        url = urlsplit(address.strip().rstrip("/"))
        if (url.hostname or "").encode("idna") and url.port != 0 and " " not in url.netloc:
            return url
    return None


def parse_url(base_url: str) -> SplitResult:
    url = _split(base_url)
    if not url or url.scheme not in ("http", "https") or url.username or url.password:
        raise AissertError(
            "--base-url: is not of the form http(s)://host[:port][/path]. "
            "Write it so, and give any key in its environment variable."
        )
    return url


class Endpoint:
    """`headers` go to this URL alone: a redirect is an error, and is not followed.

    `keys` are the values in them that are secret, by the names of their variables.
    """

    def __init__(self, base_url: str, headers: Mapping[str, str], keys: Mapping[str, str]) -> None:
        self._url, self._keys = parse_url(base_url), keys
        for name, key in keys.items():
            if not (key.isascii() and key.isprintable()):
                raise AissertError(f"{name}: holds characters that no key has. Set it again.")
        self._name = f"{self._url.scheme}://{self._url.netloc}{self._url.path}"
        agent = {"Content-Type": "application/json", "User-Agent": f"aissert/{__version__}"}
        self._headers = {**agent, **headers}
        self._proxy = _proxy_for(self._url)
        self._tls = _tls_context() if self._url.scheme == "https" else None
        self._guard = threading.Lock()
        self._idle: list[http.client.HTTPConnection] = []
        self._busy: set[socket.socket] = set()
        self._closed = self._has_answered = False

    def post(
        self, path: str, body: Mapping[str, Any], timeout: float, began: float | None = None
    ) -> dict[str, Any]:
        """`timeout` counts from `began`, on the monotonic clock, or else from now."""
        deadline = (time.monotonic() if began is None else began) + timeout
        try:
            answer = self._exchange(path, json.dumps(body).encode("ascii"), deadline)
        except (OSError, http.client.HTTPException) as error:
            if time.monotonic() >= deadline:
                raise timed_out(timeout) from None
            raise self._breakdown(error) from None
        self._has_answered = True
        if answer.status != 200:
            raise self._failure(answer, answer.status, answer.body.decode("utf-8", "replace"))
        with suppress(ValueError, RecursionError):
            if isinstance(reply := json.loads(answer.body), dict):
                if inner := error_within(reply):
                    raise self._failure(answer, status_of(inner), json.dumps({"error": inner}))
                return reply
        raise AttemptFailed(f"{self._name}: answered with something other than a JSON object.")

    def hide(self, message: str) -> str:
        return excerpt(message, self._keys.values())

    def close(self) -> None:
        with self._guard:
            self._closed = True
            for connection in self._idle:
                connection.close()
            self._idle.clear()
            for line in self._busy:
                _hang_up(line)

    def _exchange(self, path: str, data: bytes, deadline: float) -> _Answer:
        with self._guard:
            kept = self._idle.pop() if self._idle else None
        if kept:
            with suppress(ConnectionError, ssl.SSLEOFError):  # the server closed it while idle
                return self._send(kept, path, data, deadline)
        if self._closed or time.monotonic() >= deadline:
            raise ConnectionAbortedError("stopped")
        return self._send(self._connect(deadline), path, data, deadline)

    def _connect(self, deadline: float) -> http.client.HTTPConnection:
        url, first = self._url, self._proxy or self._url
        host, patience = first.hostname or "", min(deadline - time.monotonic(), _CONNECT_SECONDS)
        port = first.port or (443 if first.scheme == "https" else 80)
        connection = http.client.HTTPConnection(host, port, timeout=patience)
        if self._tls:
            connection = http.client.HTTPSConnection(
                host, port, timeout=patience, context=self._tls
            )
            if self._proxy:
                connection.set_tunnel(url.hostname or "", url.port or 443, _login(self._proxy))
        # A proxy that trickles its answer would never meet the time-out on each read.
        timer = threading.Timer(patience, lambda: _hang_up(connection.sock))
        timer.start()
        try:
            connection.connect()
        finally:
            timer.cancel()
        connection.sock.settimeout(None)  # a timer bounds the whole exchange instead
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _send(
        self, connection: http.client.HTTPConnection, path: str, data: bytes, deadline: float
    ) -> _Answer:
        url, headers, line = self._url, self._headers, connection.sock
        target = quote(url.path + path + (f"?{url.query}" if url.query else ""), "/%?&=:+,@")
        if self._proxy and not self._tls:
            target, headers = f"http://{url.netloc}{target}", {**headers, **_login(self._proxy)}
        with self._guard:
            self._busy.add(line)
            left = 0 if self._closed else deadline - time.monotonic()
        timer = threading.Timer(left, _hang_up, [line])
        timer.start()
        reusable = False
        try:
            connection.request("POST", target, data, headers)
            response = connection.getresponse()
            body = _read(response)
            if response.length or time.monotonic() >= deadline:
                raise http.client.IncompleteRead(b"")
            reusable = response.isclosed() and not response.will_close
            return _Answer(response.status, response.headers, body)
        finally:
            timer.cancel()
            with self._guard:
                self._busy.discard(line)
                if reusable and not self._closed:
                    self._idle.append(connection)
                else:
                    connection.close()

    def _breakdown(self, error: Exception) -> Exception:
        """A server that answered and is now out of reach is waited for, as a busy one is."""
        said = self.hide(str(error))
        if self._has_answered and _is_out_of_reach(error):
            return Busy(f"{self._name}: can no longer be reached ({said}).")
        if isinstance(error, (ssl.SSLCertVerificationError, socket.gaierror)):
            mend = "Check --base-url, your proxy settings, and for a private CA, SSL_CERT_FILE."
            return AissertError(f"{self._name}: cannot be reached ({said}). {mend}")
        mend = "Check that the server is running, and --base-url."
        return AttemptFailed(f"{self._name}: the connection failed ({said}). {mend}")

    def _failure(self, answer: _Answer, status: int | None, text: str) -> Exception:
        message = self.hide(message_in(text)).rstrip(".")
        if status is None:
            return AttemptFailed(f"{self._name}: its answer holds no reply: {message}.")
        if 300 <= status < 400:
            return AissertError(
                f"{self._name}: answers with a redirect, which a key must not follow. "
                "Give the final address as --base-url."
            )
        in_use = [name for name, key in self._keys.items() if key] or self._keys
        said = f"{self._name}: HTTP {status}: {message}."
        return failure(status, said, text, answer.headers, " or ".join(in_use))


def _tls_context() -> ssl.SSLContext:
    """Python 3.13 also demands optional fields of a certificate, which many private CAs omit.

    The chain and the host's name are still verified, as in earlier Pythons, curl and Node.
    """
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _read(response: http.client.HTTPResponse) -> bytes:
    """In pieces, since Python 3.9 fills as much memory as a read may return."""
    body = bytearray()
    while piece := response.read(_PIECE):
        body += piece
        if len(body) + (response.length or 0) > MOST_REPLY:
            raise too_large("the server's reply", MOST_REPLY)
    return bytes(body)


def _is_out_of_reach(error: Exception) -> bool:
    no_route = getattr(error, "errno", None) in (errno.ENETUNREACH, errno.EHOSTUNREACH)
    return no_route or isinstance(error, (ConnectionRefusedError, socket.gaierror))


def _hang_up(line: socket.socket | None) -> None:
    if line:
        with suppress(OSError):  # below TLS, whose state another thread uses
            socket.socket.shutdown(line, socket.SHUT_RDWR)


def _proxy_for(url: SplitResult) -> SplitResult | None:
    proxies = urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or urllib.request.proxy_bypass(url.netloc):
        return None
    proxy = _split(address if "://" in address else f"http://{address}")
    if proxy and proxy.scheme == "http":
        return proxy
    variable = f"{url.scheme.upper() if proxies.get(url.scheme) else 'ALL'}_PROXY"
    raise AissertError(
        f"{variable}: is not of the form http://host[:port], the only kind of proxy that is "
        f"supported. Change it, or add {url.hostname} to NO_PROXY."
    )


def _login(proxy: SplitResult) -> dict[str, str]:
    if not proxy.username:
        return {}
    pair = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return {"Proxy-Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
