"""What was said and done in a trial, in order, for the HTML report."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ..core.evidence import ToolUse
from ..core.report import Step
from ..grading.trial import Trial, messages_of

_AGENT = "Agent"


def steps_of(trial: Trial) -> tuple[Step, ...]:
    """Calls have the numbers that checks and judges give them. The output itself is left out."""
    steps, number = list[Step](), 0
    for count, turn in enumerate(trial.turns, 1):
        when = f", turn {count}" if trial.item.conversation else ""
        steps += [Step(f"User{when}", turn.payload["input"])] if when else []
        messages, said = messages_of(turn), 0
        for call in turn.evidence.tool_calls if turn.evidence else ():
            steps += (Step(_AGENT + when, text) for text in messages[said : call.messages_before])
            said, number = max(said, call.messages_before), number + 1
            steps.append(_call(number, when, call))
        steps += (Step(_AGENT + when, text) for text in messages[said:])
    is_repeated = steps and steps[-1].title.startswith(_AGENT) and steps[-1].text == trial.output
    return tuple(steps[:-1] if is_repeated else steps)


def _call(number: int, when: str, call: ToolUse) -> Step:
    def arguments() -> Iterator[str]:
        for name, value in call.arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{name}: {text}"

    ending = " (denied)" if call.denied else " (failed)" if call.error else ""
    title = f"Call {number}{when}{ending}: {call.native or call.tool} {call.target[:120]}"
    return Step(title.rstrip(), "\n".join(arguments()), call.result)
