"""A workflow with its options. Every fault ends here, so that none can pass for a failed gate."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..checks import time_limit
from ..core.attempt import AttemptFailed
from ..core.caller import Caller
from ..core.errors import INTERRUPTED, AissertError, explain
from ..core.outcome import Outcome
from ..core.report import Report

_KINDS = {"smoke": "eval", "check": "eval", "demo": "eval"}


@dataclass(frozen=True)
class Invocation:
    """`words` follow the command's `name` on its line. `options` are that workflow's own type."""

    name: str
    words: tuple[str, ...]
    options: Any
    workflow: Callable[[Any, Caller], Outcome]
    report_only: bool = False
    as_json: bool = False

    def attempt(self, caller: Caller) -> Outcome:
        try:
            with time_limit.of_command(getattr(self.options, "timeout", None)):
                return self.workflow(
                    self.options, replace(caller, words=(*self.name.split(), *self.words))
                )
        except (Exception, KeyboardInterrupt) as error:
            return failure(self.name, error, caller)


def failure(name: str, error: BaseException, caller: Caller) -> Outcome:
    """The outcome of a command that raised."""
    report = Report(_KINDS.get(name, name.split()[0]), errors=tuple(_problems(error, caller)))
    return Outcome(report, text="", interrupted=isinstance(error, KeyboardInterrupt))


def _problems(error: BaseException, caller: Caller) -> Sequence[str]:
    if isinstance(error, AissertError):
        return error.problems
    if isinstance(error, AttemptFailed):  # of a child that is no job of a run
        return [str(error)]
    if (
        isinstance(error, UnicodeEncodeError)
        and error.encoding == sys.getfilesystemencoding() != "utf-8"
    ):
        return [
            f"{error.object}: cannot be spelt in this locale's {error.encoding}. Set PYTHONUTF8=1."
        ]
    if isinstance(error, KeyboardInterrupt):
        return [INTERRUPTED]
    if isinstance(error, OSError):
        return [explain(error)]
    caller.say(
        "".join(traceback.format_exception(type(error), error, error.__traceback__)).rstrip()
    )
    return [f"aissert itself failed ({error!r}). Please report this, with the lines above."]
