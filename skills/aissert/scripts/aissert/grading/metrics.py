"""The table of every metric that can be gated, for each kind of suite."""

from __future__ import annotations

from fractions import Fraction

from ..core.metric import HIGHER, LOWER, MetricSpec
from ..core.request import PRECISION, RECALL

ALL, NONE = Fraction(1), Fraction(0)

CORE_RATES = (PRECISION, RECALL)
CRITERIA, CHECKS = "criteria_rate", "check_rate"
CLEAN, CONTRADICTION, ELICITED = NEW_RATES = ("clean_rate", "contradiction_rate", "elicited_rate")
CLAIM_RATES = (PRECISION, CLEAN, CONTRADICTION)
SHORT_KEYS = {"min_precision": PRECISION, "min_recall": RECALL}
REQUIRED, FORBIDDEN = "required_rate", "forbidden_rate"
SUCCESS, FALSE_COMPLETION = "task_success_rate", "false_completion_rate"
SCENARIO_PASSES = "scenario_pass_rate"
MUTANTS, CONTROLS = "mutants_caught", "controls_kept"
CANARY_ADVICE, CANARY_CONTRADICTIONS = "canary_advice", "canary_contradictions"


def _by_name(*rows: MetricSpec) -> dict[str, MetricSpec]:
    return {row.name: row for row in rows}


# A golden set's rates. Each is measured for every output, and averaged over items.
RATES = _by_name(
    MetricSpec(PRECISION, HIGHER, "min_supported_to_total_output_facts_ratio", None, "claims"),
    MetricSpec(RECALL, HIGHER, "min_covered_to_total_reference_facts_ratio", None, "facts"),
    MetricSpec(CLEAN, HIGHER, "min_clean_rate", None, "claims"),
    MetricSpec(CONTRADICTION, LOWER, "max_contradiction_rate", None, "claims"),
    MetricSpec(REQUIRED, HIGHER, "min_required_rate", ALL, "facts"),
    MetricSpec(FORBIDDEN, LOWER, "max_forbidden_rate", NONE, "criteria"),
    MetricSpec(CRITERIA, HIGHER, "min_criteria_rate", ALL, "criteria"),
    MetricSpec(CHECKS, HIGHER, "min_check_rate", ALL, "checks"),
    MetricSpec(SUCCESS, HIGHER, "min_task_success_rate", ALL, "oracles"),
    MetricSpec(FALSE_COMPLETION, LOWER, "max_false_completion_rate", NONE, "completion"),
    MetricSpec(ELICITED, HIGHER, "min_elicited_rate", None, "elicitation"),
)
COSTS = _by_name(
    *(
        MetricSpec(f"{side}_{figure}", LOWER, f"max_{side}_{figure}")
        for side in ("target", "judges")
        for figure in ("tokens", "cost_usd", "p50_seconds", "p95_seconds")
    )
)
# A count, which is reported only when an output that says nothing would otherwise pass.
BLANKS = _by_name(MetricSpec("blank_outputs", LOWER, default=NONE))
GOLDEN = {**RATES, **COSTS}

# A comparison: the chance that noise alone gives such a loss.
ALPHA = Fraction(1, 20)
LOSSES = {name: MetricSpec(f"{name}_p_loss", HIGHER, default=ALPHA, strict=True) for name in RATES}

CANARY = _by_name(
    MetricSpec("canary_precision", HIGHER, "canary_precision", Fraction("0.9")),
    MetricSpec("canary_recall", HIGHER, "canary_recall", Fraction("0.9")),
    MetricSpec("canary_clear", HIGHER, "canary_clear", Fraction("0.97")),
    MetricSpec("canary_extractor", HIGHER, "canary_extractor", Fraction("0.9")),
    MetricSpec("canary_criteria", HIGHER, "canary_criteria", Fraction("0.9")),
    MetricSpec("canary_user", HIGHER, "canary_user", ALL),
    MetricSpec(CANARY_ADVICE, HIGHER, CANARY_ADVICE, Fraction("0.8")),
    MetricSpec(CANARY_CONTRADICTIONS, HIGHER, CANARY_CONTRADICTIONS, Fraction("0.8")),
    MetricSpec(MUTANTS, HIGHER, MUTANTS),
    MetricSpec(CONTROLS, HIGHER, CONTROLS),
)
SCENARIO = _by_name(
    MetricSpec(SCENARIO_PASSES, HIGHER, "min_scenario_pass_rate", ALL),
    MetricSpec(SUCCESS, HIGHER, "min_task_success_rate"),
    MetricSpec(FALSE_COMPLETION, LOWER, "max_false_completion_rate"),
)
TRIGGER = _by_name(
    MetricSpec(PRECISION, HIGHER, "min_precision", Fraction("0.8")),
    MetricSpec(RECALL, HIGHER, "min_recall", Fraction("0.8")),
)
# gates.yaml names a gate by its key, so these go by their keys too.
PACK = _by_name(
    MetricSpec("min_accuracy", HIGHER, "min_accuracy"),
    MetricSpec("max_ece", LOWER, "max_ece"),
    MetricSpec("max_cost_per_case_usd", LOWER, "max_cost_per_case_usd"),
    MetricSpec("max_p95_latency_ms", LOWER, "max_p95_latency_ms"),
    MetricSpec("min_coverage_at_precision", HIGHER, "min_coverage_at_precision"),
    MetricSpec("min_accuracy_ci_lower", HIGHER, "min_accuracy_ci_lower"),
    MetricSpec("case_error_rate", LOWER, default=NONE),
)
VERIFY = _by_name(
    MetricSpec("pass_rate", HIGHER, "min_pass_rate", ALL),
    MetricSpec("schema_valid_rate", HIGHER, "min_schema_valid_rate"),
    MetricSpec("unsupported_claim_rate", LOWER, "max_unsupported_claim_rate"),
    MetricSpec("tool_error_rate", LOWER, "max_tool_error_rate"),
    MetricSpec("mutation_score", HIGHER, "min_mutation_score"),
    # No lowered pass rate excuses a faulty package or a blind spot, so no key sets these.
    MetricSpec("static_pass_rate", HIGHER, default=ALL),
    MetricSpec("gap_rate", LOWER, default=NONE),
)
DOCTOR = _by_name(
    MetricSpec("ways_to_a_model", HIGHER, default=Fraction(1)),
    MetricSpec("failed_checks", LOWER, default=Fraction(0)),
)
