"""The settings of a run of `eval` or of a canary: all that scoring needs beside the exchanges."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from ...core.errors import AissertError
from ...core.files import shown
from ...core.request import CRITERIA_JUDGE, EXTRACTOR, PRECISION, RECALL, USER, ModelRef
from ...core.skill import Skill
from ...formats.fields import Fields
from ...grading import criteria, facts
from ...grading.grader import GRADERS, rates_of
from ...grading.items import Grounding, Item
from ...grading.prompts import Judges, prompts_hash
from ...runs.recording import Recording
from ...runs.settings import read_model, read_prices, read_thresholds
from ...runs.usage import Prices
from ..canary.lines import Canary, parse_canary
from .items import ItemDefaults, parse_grounding, parse_item
from .load import GoldenSet

EVAL, CANARY = "eval", "canary"
GATE_ON = ("mean", "lower-bound")
# The variants beside the one under test: of `--lift`, and of `--against` under other judges.
WITHOUT_SKILL, EARLIER = "without-skill", "earlier"


@dataclass(frozen=True)
class Shard:
    number: int
    of: int

    @classmethod
    def parse(cls, value: object) -> Shard:
        numbers = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", str(value))
        if not (numbers and 1 <= int(numbers[1]) <= int(numbers[2])):
            raise ValueError(f'"{value}" is not I/N with I from 1 to N, such as 2/4')
        return cls(int(numbers[1]), int(numbers[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"


@dataclass(frozen=True)
class Spec:
    """`votes` is how often a canary line that disagrees is asked.

    `skipped` items were not reviewed, and `filters` are the options that chose the items.
    `skill_texts` are kept if claims are grounded on the skill, so that they can be judged again.
    `warnings` are those about the set's files. `scripts` and `pins` are as `GoldenSet` has them;
    a run of version 1 has neither. `default_gates` are thresholds that nobody chose.
    `former_skills` are other hashes under which the folder holds trials of this same skill, each
    with the `files` and the `system` prompt of its day. `models` are by variant.
    """

    kind: str
    target: ModelRef
    judge: ModelRef
    canary: Canary | None
    hashes: Mapping[str, Any]
    model_id: str = ""
    target_skill: str = ""
    skill_files: Mapping[str, str] = field(default_factory=dict)
    set_version: str = ""
    grounding: Grounding = field(default_factory=Grounding)
    skill_texts: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    scripts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    pins: Mapping[str, str] = field(default_factory=dict)
    items: tuple[Item, ...] = ()
    iterations: int = 1
    variants: tuple[str, ...] = ("",)
    graders: tuple[str, ...] = GRADERS
    smoke: bool = False
    replay: bool = False
    mutation: bool = False
    votes: int = 3
    gate_on: str = GATE_ON[0]
    prices: Prices | None = None
    skipped: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    shard: Shard | None = None
    thresholds: Mapping[str, Fraction] = field(default_factory=dict)
    default_gates: tuple[str, ...] = ()
    former_skills: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)

    def model_of(self, variant: str) -> ModelRef:
        return replace(self.target, model=self.models.get(variant, self.target.model))

    @property
    def is_part(self) -> bool:
        """Whether items of the set were passed over: by `smoke`, a shard, `--item` or `--tag`."""
        return len(self.hashes.get("items", ())) > len(self.items) + len(self.skipped)

    @property
    def item_hashes(self) -> dict[str, str]:
        """Of the items that ran."""
        return {item.id: self.hashes["items"][item.id] for item in self.items}

    @cached_property
    def measured(self) -> set[str]:
        """The rates that some item has something to say about."""
        return {name for item in self.items for name in rates_of(item, self.graders)}

    @cached_property
    def judges_used(self) -> set[str]:
        """Those that some item may need."""
        needs = {
            EXTRACTOR: PRECISION in self.measured,
            PRECISION: PRECISION in self.measured,
            RECALL: any(item.facts or item.oracles for item in self.items),
            CRITERIA_JUDGE: any(criteria.rates(item) for item in self.items),
            USER: any(item.user for item in self.items),
        }
        return {judge for judge, is_needed in needs.items() if is_needed}

    @property
    def is_unchecked(self) -> bool:
        """Whether it has judges, and no canary for them."""
        return self.canary is None and bool(self.judges_used)

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in self.__dataclass_fields__},
            "grounding": self.grounding.to_json(),
            "target": vars(self.target),
            "judge": vars(self.judge),
            "prices": self.prices and vars(self.prices),
            "shard": self.shard and vars(self.shard),
            "canary": self.canary and self.canary.to_json(),
            "items": [item.to_json() for item in self.items],
        }


def canary_spec(canary: Canary, judges: Judges) -> Spec:
    hashes = {"prompts": prompts_hash(judges.systems), "canary": canary.hash}
    return Spec(CANARY, judges.model, judges.model, canary, hashes)


def eval_spec(
    golden: GoldenSet, skill: Skill | None, canary: Canary | None, target: ModelRef, judges: Judges
) -> Spec:
    hashes = {
        "set": golden.hash,
        "skill": skill and skill.hash,
        "prompts": prompts_hash(judges.systems),
        "canary": canary and canary.hash,
        "items": golden.item_hashes,
    }
    return Spec(
        kind=EVAL,
        target=target,
        judge=judges.model,
        canary=canary,
        hashes=hashes,
        target_skill=golden.target_skill,
        skill_files=skill.files if skill else {},
        set_version=golden.set_version,
        grounding=golden.grounding,
        skill_texts=judges.skill,
        scripts=golden.script_hashes,
        pins=golden.pins,
        items=golden.items,
        thresholds=golden.thresholds,
        default_gates=golden.default_gates,
    )


def read_spec(recording: Recording, kinds: tuple[str, ...] = (EVAL,)) -> Spec:
    if (kind := recording.kind) not in kinds:
        raise AissertError(f"{shown(recording.folder)}: is a run of `{kind}`. Give one of `eval`.")
    fields = recording.fields()
    canary, graders = fields.object("canary"), fields.texts("graders")
    for name in set(graders).difference(GRADERS):
        fields.fail("graders", f'"{name}" is not a grader of this aissert. Update aissert.')
    if facts.NAME in graders and criteria.NAME not in graders:  # one grader, in version 1
        graders = (*graders, criteria.NAME)
    items, grounding = fields.objects("items", kind == EVAL), parse_grounding(fields)
    spec = Spec(
        kind=kind,
        target=read_model(fields.object("target", True)),
        judge=read_model(fields.object("judge", True)),
        canary=parse_canary(canary, canary.objects("lines", True)) if canary.data else None,
        hashes=fields.object("hashes", True).data,
        model_id=fields.text("model_id"),
        target_skill=fields.text("target_skill"),
        skill_files=fields.object("skill_files").data,
        set_version=fields.text("set_version"),
        grounding=grounding,
        skill_texts=fields.object("skill_texts").data,
        warnings=fields.texts("warnings"),
        scripts=fields.object("scripts").data,
        pins=fields.object("pins").data,
        items=tuple(parse_item(item, ItemDefaults(grounding=grounding)) for item in items),
        iterations=fields.integer("iterations", 1, True) or 1,
        variants=tuple(map(str, fields.get("variants", list, "a list", True) or ())),
        graders=graders,
        smoke=fields.flag("smoke"),
        replay=fields.flag("replay"),
        mutation=fields.flag("mutation"),
        votes=fields.integer("votes", 1) or Spec.votes,
        gate_on=fields.choice("gate_on", GATE_ON) or GATE_ON[0],
        prices=read_prices(fields),
        skipped=fields.texts("skipped"),
        filters=fields.texts("filters"),
        shard=_shard(fields.object("shard")),
        thresholds=read_thresholds(fields),
        default_gates=fields.texts("default_gates"),
        former_skills=fields.object("former_skills").data,
        models=fields.object("models").data,
    )
    fields.diagnostics.raise_errors()
    return spec


def _shard(fields: Fields) -> Shard | None:
    if not fields.data:
        return None
    return Shard(*(fields.integer(key, 1, True) or 1 for key in ("number", "of")))
