"""One question for a model, and its answer."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .evidence import Evidence
from .skill import Skill
from .workspace import Workspace

TARGET = "target"
EXTRACTOR = "extractor"
PRECISION = "precision"
RECALL = "recall"
CRITERIA_JUDGE = "criteria"  # a judge and a grader, whose jobs have the role `recall`
USER = "user"  # the simulated user of a conversation
EDITOR = "editor"  # proposes an edit, for `improve`
GROWER = "grower"  # proposes items, for `golden grow`
DECISION = "decision"
ORACLE = "oracle"  # runs commands in a trial's workspace, and calls no model

UNDER_TEST = (TARGET, DECISION)  # the roles whose replies are scored; the others judge

AGENTS = {
    TARGET: "skill-runner",
    DECISION: "skill-runner",
    EXTRACTOR: "fact-extractor",
    PRECISION: "judge-precision",
    RECALL: "judge-recall",
    CRITERIA_JUDGE: "judge-criteria",
    USER: "simulated-user",
    EDITOR: "skill-editor",
    GROWER: "item-writer",
}


@dataclass(frozen=True)
class ModelRef:
    """Who is asked. `address` is a hash of the command or URL, since either may hold a key."""

    backend: str
    address: str = ""
    model: str = ""


LOCAL = ModelRef("local")  # runs an oracle's commands
SUPPLIED = "outputs"  # in place of a backend, for outputs that were made elsewhere


@dataclass(frozen=True)
class Variant:
    """A model and a version of the skill, or no skill. The one under test has no name."""

    name: str
    model: ModelRef
    skill: Skill | None


@dataclass(frozen=True)
class Slot:
    """A request's place in a run. The canary's lines have iteration 0, and may be repeated.

    In a conversation, the `repeat` of a target's or a user's request counts the turns before it.
    """

    case: str
    iteration: int
    role: str
    repeat: int = 0
    variant: str = ""
    grader: str = ""

    @property
    def judge(self) -> str:
        """The role or, where two judges share one, which of them is asked."""
        return CRITERIA_JUDGE if self.grader == CRITERIA_JUDGE else self.role

    def __str__(self) -> str:
        if self.iteration == 0:
            return f"canary line {self.case}"
        if self.role in (EDITOR, GROWER):
            return f"{self.case}, {self.role}"
        turn = f", turn {self.repeat + 1}" if self.repeat and self.role in (TARGET, USER) else ""
        return f"{self.case} #{self.iteration}, {self.judge}{turn}"


@dataclass(frozen=True)
class TrialRef:
    """The turn that an oracle's request or a later turn follows: its key, and what it left."""

    key: str
    evidence: Evidence


@dataclass(frozen=True)
class Request:
    """`context` is whatever else decides the reply, such as a target's skill, tools and files.

    The fields up to `context` are stored with the reply, and `key` is their hash, so an equal
    request is never asked twice. The rest serve only to make the call: `exact_schema` is `schema`
    narrowed to this payload's ids, and `refusal` says what was wrong with the last reply. One that
    is `divisible` is not asked again when its reply is cut off, since its halves are.
    """

    slot: Slot
    model: ModelRef
    payload: Mapping[str, Any]
    system: str = ""
    instruction: str = ""
    schema: Mapping[str, Any] | None = None
    context: Mapping[str, Any] = field(default_factory=dict)
    key: str = ""
    workspace: Workspace | None = None
    trial: TrialRef | None = None
    exact_schema: Mapping[str, Any] | None = None
    refusal: str = ""
    divisible: bool = False
    halvings: int = 0

    @property
    def role(self) -> str:
        return self.slot.role

    @property
    def id(self) -> str:
        return f"{self.role}-{self.key[:12]}"

    @property
    def history(self) -> Sequence[Mapping[str, str]]:
        """The `role` and `text` of each earlier message of a conversation."""
        earlier: Sequence[Mapping[str, str]] = self.payload.get("history", ())
        return earlier

    @property
    def prompt(self) -> str:
        if self.role == TARGET:
            return _with_history(str(self.payload["input"]), self.history)
        data = self.payload["state"] if self.role == DECISION else self.payload
        prompt = framed(self.instruction, data) if self.payload else self.instruction
        if not self.refusal:
            return prompt
        reason = escape_json(self.refusal)
        return f"{prompt}\nYour last reply was refused: {reason}\nGive the whole reply again."

    @property
    def agent(self) -> str:
        """The plugin's subagent that answers it."""
        return AGENTS[self.slot.judge]

    def public(self) -> dict[str, Any]:
        """The job as the `command` and `host` backends hand it out."""
        return {
            "id": self.id,
            "role": self.role,
            **({} if self.slot.judge == self.role else {"judge": self.slot.judge}),
            "system": self.system,
            "prompt": self.prompt,
            "schema": self.schema,
            "payload": self.payload,
            **({"model": self.model.model} if self.model.model else {}),
        }


@dataclass(frozen=True)
class Usage:
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


@dataclass(frozen=True)
class Reply:
    """`model` is the one that really answered, where the backend can tell.

    `notes` become warnings of every result that rests on this reply. A reply that was made
    before the call, as a relayed one is, has no latency.
    """

    text: str
    model: str | None = None
    usage: Usage = Usage()
    notes: tuple[str, ...] = ()
    is_timed: bool = True
    evidence: Evidence | None = None


def _with_history(message: str, history: Sequence[Mapping[str, str]]) -> str:
    """For a backend that takes one prompt."""
    if not history:
        return message
    earlier = "".join(f"<{m['role']}>\n{m['text']}\n</{m['role']}>\n" for m in history)
    return f"The conversation so far:\n{earlier}\nAnswer the user's new message:\n{message}"


def all_required(schema: Any) -> Any:
    """The schema with no optional property, since OpenAI's strict mode refuses those."""
    if not isinstance(schema, Mapping):
        return schema
    strict = dict(schema)
    if "items" in schema:
        strict["items"] = all_required(schema["items"])
    if properties := schema.get("properties"):
        strict["properties"] = {name: all_required(inner) for name, inner in properties.items()}
        strict["required"] = list(properties)
    return strict


def framed(instruction: str, data: object) -> str:
    return f"{instruction}\n<data>\n{escape_json(data)}\n</data>"


def escape_json(value: object) -> str:
    """JSON with no "@" or "$", which a host would expand, and no "<", which could close a fence."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.replace("@", "\\u0040").replace("$", "\\u0024").replace("<", "\\u003c")
