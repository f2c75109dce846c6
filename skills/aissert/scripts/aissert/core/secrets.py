"""Which values are secrets, and how they are kept out of all that is stored or shown."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")

HIDDEN = "[hidden]"
# As in API_KEY, PGPASSWORD or TOKEN_2, but not KEYCLOAK_URL or TOKENIZER.
_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|AUTHORIZATION)S?(?![A-Z])", re.I
)
_NAMES_A_PLACE = re.compile(r"[_-](URL|URI|ENDPOINT|HOST|FILE|PATH|DIR|NAME)$", re.I)
_PLAIN_PLACE = re.compile(r"[~.]/.*|/.*\.\w+|[A-Za-z]:\\.*|\w+://[^/@?]*/?")
_CORE = re.compile(r"(?:(?:Bearer|Basic) )?[\W_]*(.*[^\W_])", re.DOTALL)
_KEY_SHAPE = re.compile(r"\bsk-[\w-]{12,}|(?<=Bearer )[\w.~+/=-]{8,}")
_MARK = re.compile(r"[^A-Za-z0-9]")
_ESCAPES = r"\\[nrt]|\\u[0-9a-fA-F]{4}|&#?\w{2,6};|%[0-9A-Fa-f]{2}(?:%[89ABab][0-9A-Fa-f])*"
_SHORTEST = 8
_SURELY_A_KEY = 16  # a shorter value may be a plain word, as in POSTGRES_PASSWORD=postgres
_TELLING_START = 20
_EXCERPT = 400
_from_suites: set[str] = set()


def remember(variables: Mapping[str, Any]) -> None:
    """Treat a suite's own variables or headers as the environment's are."""
    _from_suites.update(_secrets_among({n: v for n, v in variables.items() if isinstance(v, str)}))


def hide(text: str, *, unless_in: str = "") -> str:
    """`text` without any secret, also where JSON, HTML or Markdown has escaped it.

    What the user wrote in `unless_in`, an item's input, is no secret.
    """
    return _without(text, _keys(unless_in))


def hide_within(value: T, *, unless_in: str = "") -> T:
    """The same for every string in a JSON value or a dataclass."""
    keys = _keys(unless_in)

    def walk(part: Any) -> Any:
        if isinstance(part, Mapping):
            return {walk(name): walk(member) for name, member in part.items()}
        if isinstance(part, (list, tuple)):
            return type(part)(map(walk, part))
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{f.name: walk(getattr(part, f.name)) for f in fields(part)})
        return _without(part, keys) if isinstance(part, str) else part

    hidden: T = walk(value) if keys else value
    return hidden


def excerpt(message: str, keys: Iterable[str] = ()) -> str:
    """The end of another program's message, on one line, with all that may be a key hidden."""
    given = {core for key in keys if len(core := _core(key)) >= _SHORTEST}
    line = " ".join(_KEY_SHAPE.sub(HIDDEN, _without(message, given | _secrets())).split())
    return line if len(line) <= _EXCERPT else "..." + line[-_EXCERPT:]


def _keys(unless_in: str) -> list[str]:
    """A judge must be able to read the text, so a password that is a plain word stays."""
    sure = (key for key in _secrets() if len(key) >= _SURELY_A_KEY or re.search(r"\d", key))
    return [key for key in sure if key not in unless_in]


def _secrets() -> set[str]:
    return _from_suites | _secrets_among(os.environ)


def _secrets_among(variables: Mapping[str, str]) -> set[str]:
    named = {name: variables[name].strip() for name in variables if _SECRET_NAME.search(name)}
    values = (_core(value) for name, value in named.items() if not _is_a_place(name, value))
    return {value for value in values if len(value) >= _SHORTEST and not value.isdigit()}


def _is_a_place(name: str, value: str) -> bool:
    """Whether it says only where a secret is: a file, an address, or another variable."""
    if _NAMES_A_PLACE.search(name) and not re.search(r"[@?]", value):
        return True
    is_a_path = os.path.isabs(value) and os.path.exists(value)
    return is_a_path or "${" in value or bool(_PLAIN_PLACE.fullmatch(value))


def _core(value: str) -> str:
    """Without marks at its ends, so that hiding it cannot eat a quote or half an escape."""
    found = _CORE.match(value)
    return found[1] if found else ""


def _without(text: str, keys: Iterable[str]) -> str:
    for key in sorted(keys, key=len, reverse=True):
        text = _pattern(key).sub(HIDDEN, text)
    return text


@lru_cache(maxsize=256)
def _pattern(key: str) -> re.Pattern[str]:
    """The key in any spelling, or its start where a message cuts it short."""

    def spelled(part: str) -> str:
        return _MARK.sub(lambda mark: rf"(?:\\{{0,4}}(?:{re.escape(mark[0])}|{_ESCAPES}))", part)

    start, rest = key[:_TELLING_START], key[_TELLING_START:]
    cut = rf"|[\w+/=\\-]{{0,{2 * len(rest)}}}(?=\.\.\.|\u2026)" if rest else ""
    return re.compile(f"{spelled(start)}(?:{spelled(rest)}{cut})")
