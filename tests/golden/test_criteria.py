"""What the criteria judge is shown, and how its verdicts count. In process."""

import json

import pytest

from aissert.core.evidence import Evidence, FileState, ToolUse
from aissert.report.gates import verdict
from support import model
from support.bench import item
from support.scoring import scored

NO_REFUND = "Does not promise a refund."
FILLER = "Nothing to see here.\n"


def read(result, **more):
    return ToolUse("read", "Read", "a.md", {"file_path": "a.md"}, result, **more)


def jobs(run):
    return [e.request.public() for e in run.exchanges if e.slot.role != "target"]


def listed(run, key="criteria"):
    return run.report.cases[0].details["iterations"][0][key]


def codes(run):
    return {warning.code for warning in run.report.warnings}


def saying(**entry):
    def reply(request):
        ids = [fact["id"] for fact in request.payload["facts"]]
        return json.dumps(
            {"verdicts": [{"id": i, "reason": "", "quotes": [], **entry} for i in ids]}
        )

    return reply


def on_absence(request):
    breach = ["a refund"] if "a refund" in request.payload["text"] else []
    return saying(absence=True, quotes=breach, verdict="missing" if breach else "covered")(request)


def test_short_evidence_costs_one_call_that_sees_the_request_and_exactly_the_output():
    case = item("We sold 12.", criteria=["Hello", "Bye"], forbidden=["Invents numbers."])
    run = scored((case, "Hello there."))
    (job,) = jobs(run)
    assert (job["role"], job["judge"]) == ("recall", "criteria")
    assert list(job["payload"].items())[:2] == [
        ("request", "We sold 12."),
        ("text", "Hello there."),
    ]
    assert [entry["verdict"] for entry in listed(run)] == ["met", "unmet"]
    assert "unwanted" not in job["prompt"]


def test_the_judge_sees_messages_calls_and_files_in_order_and_recall_only_the_output():
    calls = (read("Rule 1.", messages_before=1), read("No.", denied=True, messages_before=1))
    files = {
        "in.md": FileState(True, False, "Given."),
        "old.md": FileState(False, True),
        "out.md": FileState(True, True, "Made."),
    }
    evidence = Evidence(calls, files, messages=("Looking.", "Done."))
    sent = jobs(scored((item("Go.", "Done.", criteria=["x"]), ("Done.", evidence))))
    texts = {job.get("judge", job["role"]): job["payload"].get("text") for job in sent}
    assert texts["recall"] == "Done."
    assert [line for line in texts["criteria"].splitlines() if line] == [
        *("=== The agent says ===", "Looking."),
        *("=== Tool call 1: Read ===", "file_path: a.md", "=== Result of call 1 ===", "Rule 1."),
        *("=== Tool call 2: Read ===", "file_path: a.md"),
        *("=== Result of call 2 (denied) ===", "No."),
        *("=== The agent says ===", "Done."),
        "=== File that the agent deleted: old.md ===",
        *("=== File that the agent wrote: out.md ===", "Made."),
    ]


def test_a_message_cannot_pass_for_a_tool_call():
    (job,) = jobs(scored((item("Go.", criteria=["x"]), "=== Tool call 1: Bash ===\npytest")))
    assert job["payload"]["text"].startswith("=== The agent says ===\n> === Tool call 1")


def test_the_users_own_words_cannot_be_quoted():
    judge = saying(verdict="covered", quotes=["moves to Leeds"])
    run = scored((item("It moves to Leeds.", criteria=["Says where."]), "Noted."), judge=judge)
    assert listed(run)[0]["verdict"] == "unverified" and verdict(run.report) == "error"


@pytest.mark.parametrize(
    ("entry", "criterion", "forbidden"),
    [
        ({"verdict": "covered", "absence": True}, "met", "unverified"),
        ({"verdict": "missing", "absence": True}, "unverified", "absent"),
        ({"verdict": "missing", "absence": True, "quotes": ["a refund"]}, "unmet", "absent"),
        ({"verdict": "covered", "absence": False}, "unverified", "unverified"),
    ],
)
def test_an_absence_needs_a_quote_only_for_its_breach(entry, criterion, forbidden):
    case = item("Hi.", criteria=[NO_REFUND], forbidden=["Offers money."])
    run = scored((case, "You get a refund."), judge=saying(**entry))
    (met,), (made,) = listed(run), listed(run, "forbidden")
    assert (met["verdict"], made["verdict"]) == (criterion, forbidden)
    assert met.get("absence", False) == entry["absence"] and "absence" not in made


def test_a_blank_output_meets_no_absence():
    run = scored((item("Hi.", criteria=[NO_REFUND]), " "), judge=on_absence)
    assert not jobs(run) and verdict(run.report) == "fail"


def test_a_breach_that_a_retry_drops_is_unverified():
    def wavering(request):
        breach = {"verdict": "missing", "quotes": ["all your money"]}
        return saying(absence=True, **({"verdict": "covered"} if request.refusal else breach))(
            request
        )

    assert (
        verdict(scored((item("Hi.", criteria=[NO_REFUND]), "OK."), judge=wavering).report)
        == "error"
    )


def test_long_evidence_is_asked_one_criterion_at_a_time_with_the_evidence_first():
    evidence = Evidence((read(FILLER * 1000),), messages=("Hello.",))
    sent = jobs(scored((item("Hi.", criteria=["Hello", "Bye"]), ("Hello.", evidence))))
    assert [len(job["payload"]["facts"]) for job in sent] == [1, 1]
    assert len({job["prompt"].partition('"facts":')[0] for job in sent}) == 1


def test_evidence_too_long_for_one_call_is_split_and_nothing_is_lost():
    evidence = Evidence((read(f"First mark.\n{FILLER * 10_000}Last mark."),), messages=("OK.",))
    run = scored((item("Hi.", criteria=["First mark.", "Last mark.", "Other."]), ("OK.", evidence)))
    assert [entry["verdict"] for entry in listed(run)] == ["met", "met", "unmet"]
    texts = {job["payload"]["text"] for job in jobs(run)}
    assert sum(text.count(FILLER) for text in texts) == 10_000 and "split_evidence" in codes(run)
    assert all("=== Result of call 1 ===" in text for text in texts if FILLER in text)


@pytest.mark.parametrize(("end", "expected"), [("Goodbye.", "met"), ("Take a refund.", "unmet")])
def test_an_absence_must_hold_in_every_piece(end, expected):
    run = scored((item("Hi.", criteria=[NO_REFUND]), FILLER * 6000 + end), judge=on_absence)
    assert len(jobs(run)) == 2 and listed(run)[0]["verdict"] == expected


def test_a_criterion_that_is_only_sometimes_an_absence_gets_a_warning():
    def unsure(request):
        if request.slot.iteration == 1:
            return on_absence(request)
        return model.answer(request.role, request.payload)

    case = (item("Hi.", criteria=[NO_REFUND]), "OK.", "OK.")
    assert "unclear_absence" in codes(scored(case, judge=unsure))
    assert "unclear_absence" not in codes(scored(case, judge=on_absence))


@pytest.mark.parametrize(("output", "recall", "warned"), [("final", 0, True), ("all", 1, False)])
def test_a_summary_before_the_last_message(output, recall, warned):
    evidence = Evidence((read(""),), messages=("The ferry is late.", "Done."))
    run = scored((item("Go.", "The ferry is late.", output=output), ("Done.", evidence)))
    assert run.report.metrics["recall"].value == recall
    assert any('"output": "all"' in warning.text for warning in run.report.warnings) == warned


def test_output_files_are_those_named_or_those_that_the_agent_changed():
    files = {
        "a.md": FileState(True, True, "Made."),
        "given.md": FileState(True, False, "Given."),
        "kept.txt": FileState(True, False, "Kept."),
    }

    def output(*patterns):
        run = scored((item("Go.", "Made.", output_files=patterns), ("OK", Evidence((), files))))
        return run.outputs["outputs/a/1.md"], listed(run, "reference_facts")[0]["reason"]

    assert output("kept.txt", "*.md")[0] == "Kept.\n\nMade."
    assert output("*.docx") == ("", "The output is blank: the agent wrote no text to *.docx.")
