"""A program of its own: calls FILE's FUNCTION on stdin's JSON list, and prints its faults."""

from __future__ import annotations

import inspect
import json
import os
import runpy
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

UNUSABLE = 86  # the exit code that blames the rule, and not the output


def faults_of(function: Callable[..., Any], arguments: list[Any]) -> list[str]:
    try:
        answer = function(*arguments)
        if isinstance(answer, (list, tuple, Iterator)):
            return [str(fault) for fault in answer]
    except AssertionError as error:
        return [str(error) or "an assertion failed"]
    except ImportError as error:
        give_up(f"{type(error).__name__}: {error}")
    if answer is None or isinstance(answer, bool):
        return ["the function returned False"] if answer is False else []
    if isinstance(answer, str):
        return [answer] if answer else []
    return give_up(
        f"it returned {answer!r}. Return True, False, None, a message or a list of messages"
    )


def give_up(cause: str) -> NoReturn:
    print(f"\n{' '.join(cause.split())}", file=sys.stderr)
    sys.exit(UNUSABLE)


def loaded(file: str, name: str, arguments: list[Any]) -> Callable[..., Any]:
    try:
        function: Callable[..., Any] | None = runpy.run_path(file).get(name)
    except BaseException as error:
        give_up(f"{type(error).__name__}: {error}")
    if not callable(function):
        give_up("the file has no such function")
    try:
        inspect.signature(function, follow_wrapped=False).bind(*arguments)
    except TypeError as error:
        give_up(f"it must take the output, and then each source ({error})")
    return function


def main(file: str, name: str) -> None:
    arguments = json.loads(sys.stdin.buffer.read())
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as answer:
        os.dup2(2, 1)  # what the function prints is not its answer
        sys.path[0] = os.path.dirname(file)
        json.dump(faults_of(loaded(file, name, arguments), arguments), answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
