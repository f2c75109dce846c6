"""What a reader of a golden set's figures should know beside them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from ...core.report import Notice, about_input
from ...core.request import PRECISION
from ...grading.claims import pieces_of_grounding
from ...grading.conversation import ran_out
from ...grading.criteria import pieces_of_evidence
from ...grading.denials import what_was_denied
from ...grading.items import FINAL
from ...grading.metrics import CRITERIA
from ...grading.parts import MOST_EVIDENCE
from ...grading.replies import brief
from ...grading.scores import ScoredTrial
from ...grading.trial import Trial, messages_of
from ...report.numbers import counted
from ..canary.marks import CanaryResult
from ..canary.report import CANARY_OFF, unchecked_roles
from .spec import Spec

_SPLIT = f"too long for one call, so it was split into pieces of {MOST_EVIDENCE:,} characters"
_TEXTS = {
    "unverified": "{} stayed unverified, for want of a sound quote. "
    "The verdict must hold either way; the figures shown are the worse ones.",
    "denied": "{} What such a trial failed counts both ways.",
    "unread_files": "The criteria judge was not shown: {}",
    "files_not_kept": "Not kept in the run folder: {}",
    "earlier_messages": "Only the last message was judged, and an earlier one is much longer: {}. "
    'To judge them all, set "output": "all" (schema 7).',
    "out_of_replies": "The agent was still asking when the user had no reply left: {}. It is "
    'scored as it stands. If it needs more turns, raise "max_replies".',
    "no_claims": "Left out of precision and clean_rate, for want of a claim that counts: {}. "
    'Advice counts only if "grounding" has "skill".',
    "split_grounding": f"The grounding is {_SPLIT}, and each claim was held to every piece: {{}}. "
    "A claim that rests on two pieces together may be found unsupported.",
    "split_evidence": f"The evidence is {_SPLIT}, and each criterion held to every piece: {{}}. "
    'One that spans two pieces may be found unmet. "tool_sequence" checks an order.',
    "never_passes": "These criteria never pass, so either the skill lacks a rule for them, or they "
    "ask for what no output could show: {}",
    "passes_without_skill": "These criteria always pass with no skill, so they do not show that it "
    "helps. Ask for something that only the skill knows: {}",
    "unclear_absence": "Judged as an absence in some iterations, and not in others: {}. "
    "Split each into what must happen and what must not.",
}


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
        return brief([output.trial.name for output in outputs if is_so(output)])

    trials, unverified = [o.trial for o in outputs], sum(o.unverified for o in outputs)
    found = {
        "unverified": counted(unverified, "fact") if unverified else "",
        "denied": what_was_denied(trials),
        "unread_files": brief([line for trial in trials for line in _not_shown(trial)]),
        "files_not_kept": brief([line for trial in trials for line in _not_kept(trial)]),
        "earlier_messages": those(_said_more_earlier),
        "out_of_replies": those(lambda output: ran_out(output.trial)),
        "no_claims": those(lambda o: PRECISION in o.grades and PRECISION not in o.rates),
        "split_grounding": those(lambda output: pieces_of_grounding(output.trial) > 1),
        "split_evidence": those(lambda output: pieces_of_evidence(output.trial) > 1),
        "unclear_absence": brief(_unclear_absences(outputs)),
    }
    return (Notice(code, _TEXTS[code].format(what)) for code, what in found.items() if what)


def about_criteria(outputs: Sequence[ScoredTrial], bare: Sequence[ScoredTrial]) -> Iterator[Notice]:
    """Criteria that may say nothing about the skill. `bare` are the outputs made without it."""
    met, unaided = _outcomes(outputs), _outcomes(bare)
    found = {
        "never_passes": [text for text, seen in met.items() if seen[1:] and not any(seen)],
        "passes_without_skill": [text for text, seen in unaided.items() if all(seen)],
    }
    return (Notice(code, _TEXTS[code].format(brief(some))) for code, some in found.items() if some)


def _outcomes(outputs: Sequence[ScoredTrial]) -> dict[str, list[bool]]:
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for verdict in (v for output in outputs for v in output.verdicts(CRITERIA) if not v.flaw):
        outcomes[f'"{verdict.text}"'].append(verdict.yes)
    return outcomes


def _not_shown(trial: Trial) -> list[str]:
    files = trial.evidence.files if trial.evidence and pieces_of_evidence(trial) else {}
    return [f"{trial.name}, {name}: {f.problem}" for name, f in files.items() if f.problem]


def _not_kept(trial: Trial) -> list[str]:
    omitted = trial.evidence.omitted_files() if trial.evidence else {}
    return [f"{trial.name}, {name}: {why}" for name, why in omitted.items()]


def _said_more_earlier(output: ScoredTrial) -> bool:
    item, (*earlier, last) = output.trial.item, messages_of(output.trial.answer)
    is_read = item.output == FINAL and not item.output_patterns
    is_judged = bool(item.has_claims_judged or item.checks)
    return is_read and is_judged and any(len(message) > 2 * len(last) for message in earlier)


def _unclear_absences(outputs: Sequence[ScoredTrial]) -> list[str]:
    taken: dict[str, set[bool]] = defaultdict(set)
    for output in (output for output in outputs if pieces_of_evidence(output.trial)):
        for verdict in output.verdicts(CRITERIA):
            taken[f'{output.trial.item.id} {verdict.id}, "{verdict.text}"'].add(verdict.absence)
    return [criterion for criterion, ways in taken.items() if len(ways) > 1]
