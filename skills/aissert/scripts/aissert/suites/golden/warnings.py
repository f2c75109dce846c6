"""What a reader of a golden set's figures should know beside them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from ...core.report import Notice, about_input
from ...core.request import PRECISION
from ...grading.claims import pieces_of_grounding
from ...grading.criteria import pieces_of_evidence
from ...grading.items import FINAL
from ...grading.metrics import CRITERIA
from ...grading.parts import MOST_EVIDENCE
from ...grading.replies import brief
from ...grading.scores import ScoredTrial
from ...report.numbers import counted
from ..canary.marks import CanaryResult
from ..canary.report import CANARY_OFF, unchecked_roles
from .spec import Spec


def about_the_run(spec: Spec, canary: CanaryResult | None) -> list[Notice]:
    warnings = [CANARY_OFF] if spec.is_unchecked else []
    warnings += unchecked_roles(canary, spec.judges_used) if canary else ()
    warnings += about_input(spec.warnings)
    if drafts := [item.id for item in spec.items if not item.reviewed]:
        warnings.append(
            Notice(
                "unreviewed", f"These items are not reviewed, and may be wrong: {brief(drafts)}."
            )
        )
    if spec.skipped:
        warnings.append(
            Notice(
                "unreviewed",
                f"Left out, as not reviewed: {brief(spec.skipped)}. Run `golden review`, "
                "or give --allow-unreviewed.",
            )
        )
    if spec.shard:
        warnings.append(
            Notice(
                "part", f"This is shard {spec.shard}. The whole run's verdict comes from `merge`."
            )
        )
    elif spec.is_part and not spec.smoke:
        total = len(spec.hashes["items"])
        warnings.append(Notice("part", f"Only {len(spec.items)} of the set's {total} items ran."))
    return warnings


def about_outputs(outputs: Sequence[ScoredTrial]) -> Iterator[Notice]:
    def those(is_so: Callable[[ScoredTrial], bool]) -> str:
        return brief([f"{o.trial.item.id} #{o.trial.iteration}" for o in outputs if is_so(o)])

    if unverified := sum(output.unverified for output in outputs):
        yield Notice(
            "unverified",
            f"{counted(unverified, 'fact')} stayed unverified, for want of a sound quote. "
            "The verdict must hold either way; the figures shown are the worse ones.",
        )
    if names := those(_said_more_earlier):
        yield Notice(
            "earlier_messages",
            f"Only the last message was judged, and an earlier one is much longer: {names}. "
            'To judge them all, set "output": "all" (schema 7).',
        )
    if names := those(lambda o: PRECISION in o.grades and PRECISION not in o.rates):
        yield Notice(
            "no_claims",
            f"Left out of precision and clean_rate, for want of a claim that counts: {names}. "
            'Advice counts only if "grounding" has "skill".',
        )
    if names := those(lambda output: pieces_of_grounding(output.trial) > 1):
        yield Notice(
            "split_grounding",
            f"The grounding is too long for one call, so it was split into pieces of at most "
            f"{MOST_EVIDENCE:,} characters, and each claim was held to every piece: {names}. "
            "A claim that rests on two pieces together may be found unsupported.",
        )
    if names := those(lambda output: pieces_of_evidence(output.trial) > 1):
        yield Notice(
            "split_evidence",
            f"The evidence is too long for one call, so it was split into pieces of at most "
            f"{MOST_EVIDENCE:,} characters, and each criterion was held to every piece: {names}. "
            'One that spans two pieces may be found unmet. "tool_sequence" checks an order.',
        )
    if unclear := _unclear_absences(outputs):
        yield Notice(
            "unclear_absence",
            f"Judged as an absence in some iterations, and not in others: {brief(unclear)}. "
            "Split each into what must happen and what must not.",
        )


def _said_more_earlier(output: ScoredTrial) -> bool:
    item, (*earlier, last) = output.trial.item, output.trial.messages
    is_read = item.output == FINAL and not item.output_patterns
    is_judged = bool(item.has_claims_judged or item.checks)
    return is_read and is_judged and any(len(message) > 2 * len(last) for message in earlier)


def _unclear_absences(outputs: Sequence[ScoredTrial]) -> list[str]:
    taken: dict[str, set[bool]] = defaultdict(set)
    for output in (output for output in outputs if pieces_of_evidence(output.trial)):
        for verdict in output.verdicts(CRITERIA):
            taken[f'{output.trial.item.id} {verdict.id}, "{verdict.text}"'].add(verdict.absence)
    return [criterion for criterion, ways in taken.items() if len(ways) > 1]
