"""A program of its own: calls FILE's FUNCTION on stdin's JSON list, and prints its faults."""

from __future__ import annotations

import json
import os
import runpy
import sys
from collections.abc import Callable, Iterator
from typing import Any


def faults_of(function: Callable[..., Any], arguments: list[Any]) -> list[str]:
    try:
        answer = function(*arguments)
        if isinstance(answer, (list, tuple, Iterator)):
            return [str(fault) for fault in answer]
    except AssertionError as error:
        return [str(error) or "an assertion failed"]
    if answer is None or isinstance(answer, bool):
        return ["the function returned False"] if answer is False else []
    if isinstance(answer, str):
        return [answer] if answer else []
    sys.exit(f"it returned {answer!r}. Return True, False, None, a message or a list of messages.")


def main(file: str, name: str) -> None:
    arguments = json.loads(sys.stdin.buffer.read())
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as answer:
        os.dup2(2, 1)  # what the function prints is not its answer
        sys.path[0] = os.path.dirname(file)
        function = runpy.run_path(file).get(name)
        if not callable(function):
            sys.exit("the file has no such function")
        json.dump(faults_of(function, arguments), answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
