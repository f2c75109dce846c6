"""`run.json`: all that a run needs, beside its ledger, to be scored alone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...core.errors import AissertError
from ...core.files import shown, to_json, write
from ...core.request import TARGET, ModelRef
from ...core.skill import Skill
from ...core.workspace import AgentConfig
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json
from ...grading.prompts import JUDGING_ROLES, Prompt, judging_prompts, prompts_hash, target_prompt
from ...runs.folder import SETTINGS, is_run
from ...runs.usage import Prices
from ..canary.lines import Canary, parse_canary
from .items import Item, parse_item
from .load import GROUNDINGS, GoldenSet

FORMAT = 1
EVAL, CANARY = "eval", "canary"
SUPPLIED = "outputs"  # in place of a backend, for outputs that were made elsewhere
GATE_ON = ("mean", "lower-bound")


@dataclass(frozen=True)
class Shard:
    number: int
    of: int

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"


@dataclass(frozen=True)
class Spec:
    """`paths` lead from the run folder to the golden set, the skill and a user's own canary.

    `votes` is how often a canary line that disagrees is asked. `skipped` items were not reviewed,
    and `filters` are the options that chose the items.
    """

    kind: str
    prompts: Mapping[str, Prompt]
    target: ModelRef
    judge: ModelRef
    canary: Canary | None
    hashes: Mapping[str, Any]
    paths: Mapping[str, str] = field(default_factory=dict)
    model_id: str = ""
    target_skill: str = ""
    skill_files: Mapping[str, str] = field(default_factory=dict)
    set_version: str = ""
    grounding: str = GROUNDINGS[0]
    items: tuple[Item, ...] = ()
    iterations: int = 1
    smoke: bool = False
    replay: bool = False
    lift: bool = False
    mutation: bool = False
    votes: int = 3
    gate_on: str = GATE_ON[0]
    prices: Prices | None = None
    skipped: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    shard: Shard | None = None
    thresholds: Mapping[str, Fraction] = field(default_factory=dict)

    @property
    def is_part(self) -> bool:
        """Whether items of the set were passed over: by `smoke`, a shard, `--item` or `--tag`."""
        return len(self.hashes.get("items", ())) > len(self.items) + len(self.skipped)

    def answerer(self, role: str) -> ModelRef:
        return self.target if role == TARGET else self.judge


def canary_spec(canary: Canary, judge: ModelRef) -> Spec:
    prompts = judging_prompts()
    hashes = {"prompts": prompts_hash(prompts), "canary": canary.hash}
    return Spec(CANARY, prompts, judge, judge, canary, hashes)


def eval_spec(
    golden: GoldenSet, skill: Skill | None, canary: Canary | None, target: ModelRef, judge: ModelRef
) -> Spec:
    prompts = judging_prompts()
    hashes = {
        "set": golden.hash,
        "skill": skill and skill.hash,
        "prompts": prompts_hash(prompts),
        "canary": canary and canary.hash,
        "items": golden.item_hashes,
    }
    return Spec(
        kind=EVAL,
        prompts={**prompts, TARGET: target_prompt(skill) if skill else Prompt("", "none")},
        target=target,
        judge=judge,
        canary=canary,
        hashes=hashes,
        target_skill=golden.target_skill,
        skill_files=skill.files if skill else {},
        set_version=golden.set_version,
        grounding=golden.grounding,
        items=golden.items,
        thresholds=golden.thresholds,
    )


def save_spec(spec: Spec, folder: Path) -> None:
    data = {
        "schema_version": FORMAT,
        **vars(spec),
        "prompts": {role: asdict(prompt) for role, prompt in spec.prompts.items()},
        "target": asdict(spec.target),
        "judge": asdict(spec.judge),
        "prices": spec.prices and asdict(spec.prices),
        "shard": spec.shard and asdict(spec.shard),
        "canary": spec.canary and spec.canary.to_json(),
        "items": [item.to_json() for item in spec.items],
    }
    write(folder / SETTINGS, to_json(data))


def load_spec(folder: Path) -> Spec:
    if not is_run(folder):
        raise AissertError(
            f"{shown(folder)}: is not a run folder: it needs run.json and calls.jsonl. "
            "Give the folder that `eval` printed."
        )
    path, diagnostics = folder / SETTINGS, Diagnostics()
    fields = Fields(read_json(path), shown(path), diagnostics)
    if (fields.integer("schema_version", 1, True) or FORMAT) > FORMAT:
        raise AissertError(f"{shown(path)}: was written by a newer aissert. Update aissert.")
    if (other := fields.data.get("kind")) in ("scenario", "trigger"):
        raise AissertError(
            f"{shown(folder)}: is a run of `aissert {other}`, not of `eval`. "
            "To score it again, give that command the same --run-dir."
        )
    kind = fields.choice("kind", (EVAL, CANARY), True)
    prompts, canary = fields.object("prompts", True), fields.object("canary")
    paths, thresholds = fields.object("paths"), fields.object("thresholds")
    roles = (*JUDGING_ROLES, TARGET) if kind == EVAL else JUDGING_ROLES
    spec = Spec(
        kind=kind,
        prompts={role: _prompt(prompts.object(role, True)) for role in roles},
        target=_answerer(fields.object("target", True)),
        judge=_answerer(fields.object("judge", True)),
        canary=parse_canary(canary, canary.objects("lines", True)) if canary.data else None,
        hashes=fields.object("hashes", True).data,
        paths={key: paths.text(key, True) for key in paths.data},
        model_id=fields.text("model_id"),
        target_skill=fields.text("target_skill"),
        skill_files=fields.object("skill_files").data,
        set_version=fields.text("set_version"),
        grounding=fields.choice("grounding", GROUNDINGS, True),
        items=tuple(
            parse_item(item, AgentConfig()) for item in fields.objects("items", kind == EVAL)
        ),
        iterations=fields.integer("iterations", 1, True) or 1,
        smoke=fields.flag("smoke"),
        replay=fields.flag("replay"),
        lift=fields.flag("lift"),
        mutation=fields.flag("mutation"),
        votes=fields.integer("votes", 1) or Spec.votes,
        gate_on=fields.choice("gate_on", GATE_ON) or GATE_ON[0],
        prices=_prices(fields.object("prices")),
        skipped=fields.texts("skipped"),
        filters=fields.texts("filters"),
        shard=_shard(fields.object("shard")),
        thresholds={key: thresholds.amount(key, True) or Fraction() for key in thresholds.data},
    )
    diagnostics.raise_errors()
    return spec


def _prices(fields: Fields) -> Prices | None:
    if not fields.data:
        return None
    return Prices(*(float(fields.amount(key, True) or 0) for key in ("input", "output")))


def _shard(fields: Fields) -> Shard | None:
    if not fields.data:
        return None
    return Shard(*(fields.integer(key, 1, True) or 1 for key in ("number", "of")))


def _prompt(fields: Fields) -> Prompt:
    return Prompt(fields.text("system"), fields.text("hash", True))


def _answerer(fields: Fields) -> ModelRef:
    return ModelRef(fields.text("backend", True), fields.text("address"), fields.text("model"))
