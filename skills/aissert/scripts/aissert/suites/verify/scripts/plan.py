"""The checks of one case: it runs, its invariants hold, it refuses, and mutations are noticed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

from ....checks.vocabulary import Check, run_check
from ....core.errors import AissertError
from ....core.secrets import excerpt
from ..probes import (
    CLAIM_RATE,
    INVARIANTS,
    MUTATIONS,
    NEGATIVES,
    SCHEMA_RATE,
    TOOL_RATE,
    Observation,
    Probe,
    ProbeLabel,
    faults_seen,
)
from .cases import InputMutation, Negative, OutputMutation, ScriptCase
from .chain import Blocked, Chain, NotText
from .edits import apply_edit
from .mutants import GoodOutput
from .tracebacks import without_source

_RATE_OF = {"json_shape": SCHEMA_RATE, "numbers_trace": CLAIM_RATE}


def run_id(case: ScriptCase) -> str:
    return f"{case.id}/run"


def plan_case(chain: Chain, case: ScriptCase) -> Iterator[Probe]:
    def probe(
        name: str, group: str, expected: str, look: Callable[[], Observation], rate: str = ""
    ) -> Probe:
        return Probe(
            ProbeLabel(name, case.skill, group, expected, rate), partial(_unless_blocked, look)
        )

    expected = f"{' '.join(case.command)} succeeds"
    yield probe(run_id(case), INVARIANTS, expected, partial(_runs, chain, case), TOOL_RATE)
    for check in case.invariants:
        name, look = f"{case.id}/invariant/{check.id}", partial(_holds, chain, case, check)
        yield probe(name, INVARIANTS, check.description, look, _RATE_OF.get(check.type, ""))
    for negative in case.negatives:
        expected = f'with {negative.edit.description}, it refuses with "{negative.stderr}"'
        look = partial(_refuses, chain, case, negative)
        yield probe(f"{case.id}/negative/{negative.id}", NEGATIVES, expected, look)
    good = cache(partial(GoodOutput, chain, case))
    for mutation in case.mutations:
        if isinstance(mutation, InputMutation):
            expected = f"with {mutation.edit.description} in {mutation.source}, "
            expected += f"the change arrives in {mutation.at}"
            look = partial(_arrives, chain, mutation)
        else:
            expected = f"with {mutation.edit.description} in the output, "
            expected += f"{mutation.caught_by or 'an invariant'} fails"
            look = partial(_is_caught, good, mutation)
        yield probe(f"{case.id}/mutation/{mutation.id}", MUTATIONS, expected, look)


def _unless_blocked(look: Callable[[], Observation]) -> Observation:
    try:
        return look()
    except Blocked as reason:
        return Observation("skipped", str(reason))


def _runs(chain: Chain, case: ScriptCase) -> Observation:
    run = chain.run(case)
    status = "error" if run.fault else "fail" if run.flaw else "pass"
    return Observation(status, run.fault or run.flaw, evidence=run.evidence)


def _holds(chain: Chain, case: ScriptCase, check: Check) -> Observation:
    run = chain.good_run(case)
    try:
        outcome = run_check(check, chain.subject(run, [check]))
    except NotText as cause:
        return Observation("fail", str(cause), evidence=run.evidence)
    return Observation("pass" if outcome.passed else "fail", outcome.detail, evidence=run.evidence)


def _edited(chain: Chain, change: Negative | InputMutation) -> Chain:
    text = apply_edit(change.edit, chain.editable_text(change.source), change.source)
    return chain.with_source(change.source, text)


def _refuses(chain: Chain, case: ScriptCase, negative: Negative) -> Observation:
    chain.good_run(case)  # a script that refuses everything proves nothing
    run = _edited(chain, negative).run(case)
    if run.fault:
        return Observation("error", run.fault, evidence=run.evidence)
    if not run.code:
        return Observation(
            "fail", "it accepted the input, and exited with 0", evidence=run.evidence
        )
    if negative.stderr not in (message := without_source(run.stderr)):
        said = excerpt(message) or "nothing"
        return Observation(
            "fail", f"it exited with {run.code}, but said: {said}", evidence=run.evidence
        )
    return Observation("pass")


def _is_caught(good_output: Callable[[str], GoodOutput], mutation: OutputMutation) -> Observation:
    good, edit = good_output(mutation.edit.file), mutation.edit
    mutant = apply_edit(edit, good.text, good.name or "the output")
    checks = good.json_invariants if edit.is_on_json else good.invariants
    wanted = [check for check in checks if mutation.caught_by in ("", check.id)]
    if catcher := good.first_to_fail(mutant, wanted):
        return Observation("pass", f"caught by {catcher}")
    detail = "no invariant noticed. Add one that would."
    if mutation.caught_by and (other := good.first_to_fail(mutant, checks)):
        detail = f"{mutation.caught_by} did not notice, though {other} did"
    return Observation("gap", detail, evidence={**good.run.evidence, "output": mutant})


def _arrives(chain: Chain, mutation: InputMutation) -> Observation:
    target, expect = chain.case(mutation.at), mutation.expect
    before, edited = chain.good_run(target), _edited(chain, mutation)
    try:
        after = edited.good_run(target)
    except Blocked as reason:
        return Observation("fail", str(reason), evidence=list(edited.runs.values())[-1].evidence)
    if after.data == before.data:
        return Observation(
            "fail", f"the output of {target.id} did not change", evidence=after.evidence
        )
    if not expect:
        again = replace(chain, runs={}).good_run(target)
        if again.data != before.data:
            cause = f"The output of {target.id} differs between runs, so a change shows nothing."
            raise AissertError(f'{cause} Say what to "expect".')
        return Observation("pass")
    subject = edited.subject(after, expect)
    outcomes = [run_check(check, subject) for check in expect]
    if faults := [outcome.detail for outcome in outcomes if not outcome.passed]:
        return replace(faults_seen(faults), evidence=after.evidence)
    if all(run_check(check, edited.subject(before, expect)).passed for check in expect):
        detail = "what it expects holds of the old output too. Expect the new value."
        return Observation("gap", detail, evidence=after.evidence)
    return Observation("pass")
