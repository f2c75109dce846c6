"""What each figure is, in words for a reader who has not seen the manual."""

from __future__ import annotations

_WORDS = {
    "precision": "claims that are backed by the source",
    "recall": "expected facts that are stated",
    "clean_rate": "outputs with no bad claim",
    "contradiction_rate": "outputs that contradict the source",
    "required_rate": "required facts that are stated",
    "forbidden_rate": "forbidden claims that are made",
    "criteria_rate": "criteria that are met",
    "check_rate": "checks that pass",
    "task_success_rate": "tasks that are really done",
    "false_completion_rate": "tasks wrongly reported as done",
    "elicited_rate": "needed facts that the skill asks for",
    "accuracy": "answers that are right",
    "scenario_pass_rate": "scenarios that pass",
    "pass_rate": "cases that pass",
    "static_pass_rate": "package checks that pass",
    "gap_rate": "planted bugs that the checks miss",
    "mutation_score": "planted bugs that the checks catch",
    "schema_valid_rate": "outputs that fit their schema",
    "unsupported_claim_rate": "checks that find a forbidden or unsupported claim",
    "tool_error_rate": "runs of a script that fail",
    "case_error_rate": "cases with no answer",
    "mutants_caught": "planted errors that the judges catch",
    "controls_kept": "harmless changes that the judges accept",
}
_CANARIES = {
    "canary_precision": "the judge of claims gets right",
    "canary_recall": "the judge of facts gets right",
    "canary_criteria": "the judge of criteria gets right",
    "canary_extractor": "the extractor of claims gets right",
    "canary_clear": "the judges get right, less the borderline ones",
}
_OF_PACKS = {
    "ece": "how far the stated probabilities are from the truth; 0 is best",
    "max_ece": "how far the stated probabilities are from the truth; 0 is best",
    "min_accuracy": _WORDS["accuracy"],
    "min_accuracy_ci_lower": "the low end of accuracy's 95% interval",
    "min_coverage_at_precision": "answers that are sure enough to accept unchecked",
    "max_cost_per_case_usd": "dollars for one case",
    "max_p95_latency_ms": "milliseconds in which 95% of the calls end",
}
_OF_TRIGGERS = {
    "precision": "picks of the skill that were wanted",
    "recall": "requests for the skill that made the host pick it",
    "false_trigger_rate": "other requests that made the host pick the skill",
}


def words_for(name: str, kind: str = "") -> str:
    """Empty for a figure whose name or unit says it all."""
    name = name.rpartition(": ")[2]
    if words := _OF_PACKS.get(name.rpartition(".")[2]):
        return words
    if name.endswith("_delta") and (words := words_for(name.removesuffix("_delta"), kind)):
        return f"change in {words}"
    if name.startswith("canary_"):
        return f"known answers that {_CANARIES.get(name, 'the judges get right')}"
    return {**_WORDS, **(_OF_TRIGGERS if kind == "trigger" else {})}.get(name, "")


def named(name: str, kind: str = "") -> str:
    return f"{name} (the share of {words})" if (words := words_for(name, kind)) else name
