"""What makes a valid golden set a poor one. Each finding is a warning."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import combinations
from pathlib import Path

from ...checks.quotes import QuoteSource
from ...checks.schema import FORMATS
from ...checks.secrets import find_secrets
from ...checks.wording import Vocabulary, gist, is_compound, says_the_same
from ...core.errors import AissertError
from ...core.files import shown
from ...core.request import RECALL
from ...core.skill import Skill
from ...formats.fields import Diagnostics, Fields, describe
from ...formats.jsonfile import read_json
from ...formats.text import files_in, read_text
from ...grading.grader import GRADERS, rates_of
from ...grading.items import SKILL, Item
from ...grading.metrics import CLAIM_RATES, RATES, SHORT_KEYS
from ...suites.golden.load import GoldenSet
from ...suites.skill_texts import target_system, texts_of

_SHORTEST_INPUT = 20  # bytes, since a script that needs more of them says more with each character
_SHORTEST_LEAK = 4  # words


def lint(golden: GoldenSet, skill: Skill | None, today: date) -> Iterator[str]:
    path, folder = golden.folder / "manifest.json", golden.folder / "items"
    with suppress(AissertError):  # the loader has reported it
        yield from () if golden.cases else _manifest(golden, path, today)
    is_source = SKILL in golden.grounding.sources
    # Where the skill is a source, its facts are there to be repeated.
    taught = QuoteSource(target_system(skill) if skill and not is_source else "")
    known = Vocabulary("\n".join(texts_of(skill).values()) if skill else "")
    for item in golden.items:
        strangers = _strangers(item, known) if skill or not is_source else ()
        findings = (*_input(item), *_wording(item), *strangers, *_leaks(item, taught))
        yield from (f"{golden.place_of(item)}: {finding}" for finding in findings)
    files = [path, *(files_in(folder, [".json"]) if folder.is_dir() else ())]
    if cases := golden.cases:
        files = [cases, *sorted(cases.rglob("*.md")), *sorted(cases.rglob("case.yaml"))]
    for file in files:
        with suppress(AissertError):
            # An escaped line break or quote would hide where a secret starts.
            for secret in find_secrets(read_text(file).replace("\\n", " ").replace('\\"', '"')):
                yield (
                    f"{shown(file)}: line {secret.line}: holds what looks like {secret.kind}, "
                    "which runs would store and send to a model. Replace it, and revoke it if real."
                )


def _manifest(golden: GoldenSet, path: Path, today: date) -> list[str]:
    manifest = Fields(read_json(path), shown(path), Diagnostics())
    if not manifest.text("owner").strip():
        manifest.warn("owner", "is missing. Name who keeps this set true.")
    due = manifest.text("review_by")
    if due and not FORMATS["date"](due):
        manifest.warn("review_by", f"is {describe(due)}. Write a date such as 2031-05-17.")
    elif due and date.fromisoformat(due) < today:
        manifest.warn("review_by", f"{due} has passed. Check the items, then set a new date.")
    defaults = manifest.object("defaults")
    short_keys = {name: key for key, name in SHORT_KEYS.items() if defaults.has(key)}
    for name in _idle_gates(golden):
        defaults.warn(
            short_keys.get(name, RATES[name].gate_key),
            f"cannot be met, since no item has anything for {name} to measure. Remove it, or add "
            "what it measures.",
        )
    return manifest.diagnostics.warnings


def _idle_gates(golden: GoldenSet) -> list[str]:
    """An answer counts as the facts that `golden draft` will take from it."""
    measured = {name for item in golden.items for name in rates_of(item, GRADERS)}
    if any(item.answer for item in golden.items):
        measured |= {RECALL, *CLAIM_RATES}
    idle = [name for name in RATES if name in golden.thresholds and name not in measured]
    return idle if golden.items else []


def _has_other_sources(item: Item) -> bool:
    given = item.agent_config
    return bool(given.tools or given.files or given.mcp or given.setup)


def _input(item: Item) -> Iterator[str]:
    size = len(item.snapshot.strip().encode("utf-8", "replace"))
    stands_alone = SKILL not in item.grounding.sources and not _has_other_sources(item)
    if 0 < size < _SHORTEST_INPUT and stands_alone:
        yield (
            f"input.snapshot: is very short ({describe(item.snapshot)}), and the skill sees "
            "nothing else. Paste in the whole input, not its name."
        )


def _wording(item: Item) -> Iterator[str]:
    for group in ((*item.facts, *item.criteria), item.forbidden):
        gists = [(fact.id, gist(fact.text)) for fact in group]
        for (first, one), (second, other) in combinations(gists, 2):
            if says_the_same(one, other):
                yield f"{second}: is a near-duplicate of {first}, so it counts twice. Keep one."
    for fact in item.facts:
        if is_compound(fact.text):
            yield (
                f"{fact.id}: {describe(fact.text)} looks compound, and half of it would count as "
                "missing. Split it into one claim each."
            )


def _strangers(item: Item, known: Vocabulary) -> Iterator[str]:
    if not item.facts or _has_other_sources(item):
        return
    given = Vocabulary("\n".join((item.snapshot, *item.context)))
    sources_lack = (
        "the input and the skill lack" if SKILL in item.grounding.sources else "the input lacks"
    )
    for fact in item.facts:
        if lacking := [word for word in given.lacks(fact.text) if word in known.lacks(fact.text)]:
            yield (
                f"{fact.id}: has {', '.join(map(describe, lacking))}, which {sources_lack}. "
                'Correct it; if it is worked out or known, say how in "reference.context".'
            )


def _leaks(item: Item, taught: QuoteSource) -> Iterator[str]:
    for fact in item.facts:
        if len(fact.text.split()) >= _SHORTEST_LEAK and taught.holds(fact.text.rstrip(".! ")):
            yield (
                f"{fact.id}: {describe(fact.text)} stands in the skill itself, a leak: the skill "
                "can pass by copying it. Use another example in one of them; or, if the skill is "
                'meant to be the source, add "skill" to "grounding" (schema 7).'
            )
