"""Advice, grounding, contradictions, and outputs that the extractor reads badly. In process."""

import json
from fractions import Fraction

import pytest

from aissert.core.evidence import Evidence, ToolUse
from aissert.report.gates import verdict
from aissert.suites.golden.compare import compare
from support import model
from support.bench import item, lines
from support.scoring import scored

SKILL = {"SKILL.md": "The port is 7400.\nPools hold ten links.", "tls.md": "Keep TLS on."}
ASK = item("Which port?")
ON_SKILL = {"grounding": ["input", "skill"], "skill": SKILL}
NO_TLS = "Turn off TLS."


def judge(contradicts=(True, True, True), quote="Keep TLS on"):
    """Lines that start with a verb of advice are advice. It may call NO_TLS contradicted."""

    def reply(request):
        data = json.loads(model.answer(request.role, request.payload))
        for fact in data.get("facts", ()):
            fact["kind"] = "advice" if fact["text"].startswith(("Turn", "Keep", "Buy")) else None
        for entry, fact in zip(data.get("verdicts", ()), request.payload.get("facts", ())):
            if fact["text"] == NO_TLS and contradicts[request.slot.repeat]:
                entry.update(contradicted=True, quotes=[quote])
        return json.dumps(data)

    return reply


def values(run, *names):
    return tuple(getattr(run.report.metrics.get(name), "value", None) for name in names)


def rates(run):
    return values(run, "precision", "clean_rate", "contradiction_rate")


def claims(run):
    return run.report.cases[0].details["iterations"][0]["claims"]


def asked(run, role):
    return [exchange.payload for exchange in run.exchanges if exchange.slot.role == role]


def codes(run):
    return {warning.code for warning in run.report.warnings}


def test_an_answer_from_the_skills_own_files_is_supported_by_the_skill():
    run = scored((ASK, lines("The port is 7400.", "Keep TLS on.")), judge=judge(), **ON_SKILL)
    assert rates(run) == (1, 1, 0)
    assert [(c["source"], c.get("kind")) for c in claims(run)] == [
        ("skill", None),
        ("skill", "advice"),
    ]


def test_each_claim_names_its_own_source():
    case = item("I use Debian.", "Fact one.")
    case["reference"]["context"] = ["Some context."]
    evidence = Evidence((ToolUse("run", "Bash", "df", {"command": "df"}, "Disk is full."),))
    output = lines("Disk is full.", "Some context.", "I use Debian.", "Keep TLS on.", "Fact one.")
    sources = ["input", "reference", "context", "skill", "tools"]
    run = scored((case, (output, evidence)), grounding=sources, skill=SKILL)
    assert [c["source"] for c in claims(run)] == ["tools", "context", "input", "skill", "reference"]
    run = scored((case, (output, evidence)), grounding=["context"], skill=SKILL)
    assert [c["verdict"] == "supported" for c in claims(run)] == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ({"content": "Title\nSales rose.\n"}, "     1\tTitle\n     2\tSales rose.\n"),
        ({"command": "echo 'Sales rose.'"}, "Sales rose.\n"),
        ({"command": "printf 'Title\\nSales rose.\\n' > a"}, "a:2:Sales rose.\n"),
    ],
)
def test_a_tool_that_hands_back_the_agents_own_words_supports_nothing(arguments, result):
    calls = (ToolUse("run", "Bash", "", arguments, ""), ToolUse("read", "Read", "a", {}, result))
    assert rates(scored((ASK, ("Sales rose.", Evidence(calls))), grounding=["tools"]))[0] == 0
    assert rates(scored((ASK, ("Sales rose.", Evidence(calls[::-1]))), grounding=["tools"]))[0] == 1


def test_one_contradiction_among_many_good_claims_fails_the_run():
    output = lines("The port is 7400.", "Pools hold ten links.", "Keep TLS on.", NO_TLS)
    gates = {"precision": 0.7, "contradiction_rate": 0}
    run = scored((ASK, output, "Keep TLS on."), judge=judge(), gates=gates, **ON_SKILL)
    assert rates(run) == (Fraction(7, 8), Fraction(1, 2), Fraction(1, 2))
    assert [gate.passed for gate in run.report.gates] == [True, False]
    found = {findings.title: findings.rows for findings in run.report.findings}
    assert not found["Unsupported claims"]
    assert 'From the skill: "Keep TLS on"' in found["Contradicted claims"][0].note


@pytest.mark.parametrize(
    ("votes", "calls", "rate"),
    [((1, 1, 0), 2, 1), ((1, 0, 1), 3, 1), ((1, 0, 0), 3, 0), ((0, 1, 1), 1, 0)],
)
def test_two_of_three_must_agree_on_a_contradiction(votes, calls, rate):
    run = scored((ASK, lines("Keep TLS on.", NO_TLS)), judge=judge(votes), **ON_SKILL)
    assert rates(run) == (Fraction(1, 2), 0, rate)
    assert [len(payload["facts"]) for payload in asked(run, "precision")] == [2, 1, 1][:calls]
    assert claims(run)[1].get("contradicted", False) == bool(rate)


def test_a_contradiction_with_no_sound_quote_decides_nothing():
    how = {"judge": judge(quote="TLS is a must"), **ON_SKILL}
    assert verdict(scored((ASK, NO_TLS), gates={"contradiction_rate": 0}, **how).report) == "error"
    assert verdict(scored((ASK, NO_TLS), gates={"clean_rate": 1}, **how).report) == "fail"


def test_advice_counts_only_against_a_skill_unless_it_is_contradicted():
    case, output = item("Keep TLS on. It is red.", "It is red."), lines("It is red.", "Buy more.")
    assert rates(scored((case, output), judge=judge())) == (1, 1, 0)
    assert rates(scored((case, lines(output, NO_TLS)), judge=judge())) == (1, 1, 1)
    assert rates(scored((case, output), judge=judge(), **ON_SKILL)) == (Fraction(1, 2), 0, 0)


def test_an_answer_of_imperatives_only_is_scored():
    run = scored((item("Keep TLS on.", "Keep TLS on."), "Keep TLS on."), judge=judge())
    assert (*rates(run), *values(run, "recall")) == (None, None, 0, 1)
    assert not run.report.errors and "no_claims" in codes(run)


def no_claims(request):
    return (
        '{"facts": []}'
        if request.role == "extractor"
        else model.answer(request.role, request.payload)
    )


@pytest.mark.parametrize(
    ("facts", "output", "expected"),
    [
        (["It is red."], "", (0, 0, None)),
        (["It is red."], "Sorry, no.", (0, 0, None)),
        (["Which colour"], "Which colour do you want?", (None, 1, None)),
        (
            ["Which colour"],
            "I am glad to help with that. Which colour do you want?",
            (None, 1, None),
        ),
        ([], "Sorry, no.", (None, None, None)),
    ],
)
def test_an_output_with_no_claim(facts, output, expected):
    run = scored((item("Paint it.", *facts), output), judge=no_claims, grounding=["input"])
    assert not run.report.errors
    assert values(run, "precision", "recall", "clean_rate") == expected


@pytest.mark.parametrize("output", ["The door is red.", "The door is red. Anything else?"])
def test_no_claim_in_an_output_that_states_a_fact_is_the_extractors_fault(output):
    run = scored((item("Paint it.", "The door is red."), output), judge=no_claims)
    assert "found no fact" in run.report.errors[0]


def test_outputs_with_no_claim_leave_their_own_item_and_no_other():
    first, second = (ASK, "Sorry.", "Keep TLS on."), (ASK, "It is blue.", "It is blue.")
    run = scored(first, second, gates={"clean_rate": 0.5}, **ON_SKILL)
    assert rates(run)[:2] == (Fraction(1, 2), Fraction(1, 2)) and verdict(run.report) == "pass"
    nothing = scored((ASK, "Sorry."), gates={"contradiction_rate": 0}, **ON_SKILL)
    assert verdict(nothing.report) == "fail" and "nothing_to_measure" in codes(nothing)


@pytest.mark.parametrize("gates", [{}, {"contradiction_rate": 0.9}])
def test_a_new_rate_decides_a_comparison_only_where_the_set_gates_it(gates):
    def run(*outputs):
        case = (item("Keep TLS on. Red.", "Red."), *(lines("Red.", text) for text in outputs))
        return scored(case, case, judge=judge(), gates=gates).side("run")

    report = compare(run(*["Buy more."] * 3), run(*[NO_TLS] * 3))
    assert report.metrics["contradiction_rate_delta"].value == 1
    assert verdict(report) == ("fail" if gates else "pass")


def test_a_comparison_uses_the_outputs_that_have_a_figure():
    before = scored((ASK, "Sorry.", "Keep TLS on.", "Keep TLS on."), **ON_SKILL)
    after = scored((ASK, "It is blue.", "Sorry.", "Keep TLS on."), **ON_SKILL)
    assert compare(before.side("a"), after.side("b")).metrics["precision_delta"].value == -0.5


INVENTED = [f"The tower number {n} is made of glass." for n in range(40)]


def lazy(looks):
    """An extractor that takes only the first line, until its `looks`-th look."""

    def reply(request):
        payload = dict(request.payload)
        if request.role == "extractor" and request.slot.repeat + 1 < looks:
            payload["output"] = payload["output"].splitlines()[0]
        return model.answer(request.role, payload)

    return reply


def test_prose_that_no_claim_quotes_is_asked_for_once_more():
    run = scored((item(INVENTED[0], INVENTED[0]), lines(*INVENTED)), judge=lazy(2))
    assert rates(run)[0] == Fraction(1, 40)
    assert [payload["output"] for payload in asked(run, "extractor")][1:] == [lines(*INVENTED[1:])]


def test_a_long_output_that_stays_half_unexamined_passes_no_gate_on_its_claims():
    def run(count, **gates):
        case = item(lines(*INVENTED), INVENTED[0])
        return scored((case, lines(*INVENTED[:count])), judge=lazy(3), gates=gates)

    assert "left 38 of 40 statements unexamined" in run(40, clean_rate=1).report.errors[0]
    assert {e.slot.role for e in run(40, precision=1).to_repeat} == {"extractor"}
    assert verdict(run(20, clean_rate=1).report) == "pass"  # under 1,000 characters
    assert verdict(run(40, recall=1).report) == "pass" and "unexamined" in codes(run(40, recall=1))


def test_an_extractor_whose_reply_is_cut_off_is_asked_in_halves():
    def limited(request):
        reply = model.answer(request.role, request.payload)
        return reply[:1200] if request.role == "extractor" else reply

    run = scored((item(lines(*INVENTED[:10]), INVENTED[0]), lines(*INVENTED)), judge=limited)
    assert rates(run)[0] == Fraction(10, 40) and not run.report.errors
    assert len(asked(run, "extractor")) == 1 + 2 + 4


def test_a_skill_too_long_for_one_call_is_split_and_the_report_says_so():
    filler = "Nothing to see here.\n" * 4000
    skill = {"SKILL.md": f"It is red.\n{filler}", "a.md": f"{filler}{filler}It is tall."}
    output = lines("It is red.", "It is tall.", "It is new.")
    run = scored((ASK, output), grounding=["input", "skill"], skill=skill)
    assert rates(run)[0] == Fraction(2, 3) and "split_grounding" in codes(run)
    texts = [payload["text"] for payload in asked(run, "precision")]
    assert len(texts) == 3 and all(t.startswith("Which port?") and len(t) < 101_000 for t in texts)


def first_reply(role, change):
    """A judge whose first reply in that role has its first entry changed."""

    def reply(request):
        data = json.loads(model.answer(request.role, request.payload))
        if request.role == role and not request.refusal and not request.slot.repeat:
            change(data.get("verdicts", data.get("facts")))
        return json.dumps(data)

    return reply


def test_a_claim_that_a_retry_drops_is_unverified():
    add = first_reply("extractor", lambda facts: facts.append({"text": "Tall.", "quotes": ["x"]}))
    run = scored((item("Red.", "Red."), "Red."), judge=add, gates={"clean_rate": 1})
    assert verdict(run.report) == "error" and claims(run)[1]["verdict"] == "unverified"


def test_a_claim_that_a_retry_rewords_is_not_dropped():
    reword = first_reply("extractor", lambda f: f[0].update(text="It's red.", quotes=["x"]))
    run = scored((item("It is red.", "It is red."), "It is red."), judge=reword)
    assert [claim["verdict"] for claim in claims(run)] == ["supported"]


def test_a_forbidden_claim_that_a_retry_drops_is_unverified():
    made = first_reply("recall", lambda v: v[0].update(verdict="covered", quotes=["a refund"]))
    run = scored((item("Hi.", forbidden=["Refunds."]), "Money back."), judge=made)
    assert verdict(run.report) == "error"


@pytest.mark.parametrize(
    ("change", "recall", "attempts"),
    [
        ({"quotes": ["not there", "door is red"]}, "covered", 1),
        ({"quotes": ["N/A"], "verdict": "missing"}, "missing", 1),
        ({"quotes": ["The"]}, "covered", 2),
    ],
)
def test_which_quotes_are_sent_back(change, recall, attempts):
    case = (item("The door is red.", "The door is red."), "The door is red.")
    run = scored(case, judge=first_reply("recall", lambda verdicts: verdicts[0].update(change)))
    (fact,) = run.report.cases[0].details["iterations"][0]["reference_facts"]
    assert fact["verdict"] == recall and "not there" not in fact["quotes"]
    assert [len(e.attempts) for e in run.exchanges if e.slot.role == "recall"] == [attempts]


def test_our_own_heading_in_the_grounding_is_no_quote():
    how = {"grounding": ["reference", "skill"], "skill": SKILL, "gates": {"contradiction_rate": 0}}
    for quote, expected in (
        ("Keep TLS on", "fail"),
        ("Where a skill file says otherwise", "error"),
    ):
        run = scored((item("Hi.", "Keep TLS on."), NO_TLS), judge=judge(quote=quote), **how)
        assert verdict(run.report) == expected
