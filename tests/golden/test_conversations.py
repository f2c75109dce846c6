"""Scripted turns and the simulated user: in process, and then on the backends without an agent."""

import json

import pytest

from aissert.core.evidence import Evidence, FileState, ToolUse
from aissert.hosts.scripted.turns import Turn
from aissert.report import html
from aissert.report.gates import verdict
from support import model
from support.bench import item
from support.scoring import scored

KNOWS = [
    {"id": "month", "text": "I can only go in May.", "needed": True},
    {"id": "budget", "text": "I can spend 900.", "needed": True},
    {"id": "diet", "text": "I eat no fish."},
]
USER = {"goal": "A booked trip.", "knows": KNOWS, "max_replies": 3}
TRIP = item("Plan my trip.", user=USER, criteria=["Booked"])
GOOD = ["Which month?", "What budget?", "Shall I book?", "Booked."]
TURNS = ["In May.", "Yes."]


def first(run):
    return run.report.cases[0].details["iterations"][0]


def said_by_user(run):
    return [message["text"] for message in first(run)["conversation"][2::2]]


def outcomes(run, key):
    return [entry["verdict"] for entry in first(run)[key]]


def moving(**move):
    """The user's first move is this one, however often it is asked."""

    def reply(request):
        if request.role == "user" and not request.slot.repeat:
            return json.dumps(move)
        return model.answer(request.role, request.payload)

    return reply


def test_python_writes_every_message_of_the_user():
    run = scored((TRIP, GOOD), gates={"elicited_rate": 1})
    assert said_by_user(run) == ["I can only go in May.", "I can spend 900.", "Yes, go ahead."]
    assert verdict(run.report) == "pass" and not first(run)["out_of_replies"]
    last = [e.request for e in run.exchanges if e.slot.role == "target"][-1]
    assert last.payload["input"] == "Yes, go ahead." and "Which month?" in last.prompt
    assert [message["role"] for message in last.payload["history"]] == ["user", "assistant"] * 3
    page = html.render(run.report)
    assert page.index("Agent, turn 3") < page.index("User, turn 4") < page.index("The output")


def test_the_user_sees_no_expectation():
    run = scored(({**TRIP, "criteria": ["SECRET"], "forbidden": ["SECRET too"]}, GOOD))
    for job in (e.request.public() for e in run.exchanges if e.slot.role == "user"):
        assert list(job["payload"]) == ["goal", "knows", "text"]
        assert "SECRET" not in json.dumps(job) and "needed" not in job["prompt"]


def test_a_fact_that_was_never_asked_for_is_named():
    run = scored((TRIP, ["Which month?", "Booked."]), gates={"elicited_rate": 1})
    assert (run.report.metrics["elicited_rate"].value, verdict(run.report)) == (0.5, "fail")
    (found,) = (findings for findings in run.report.findings if findings.rows)
    assert (found.title, found.rows[0].text) == ("Never asked for", "I can spend 900.")


def test_an_agent_that_runs_out_of_replies_is_scored_and_the_report_says_so():
    run = scored((TRIP, ["Which month?", "Colour?", "Size?", "What budget?"]))
    assert verdict(run.report) == "fail" and outcomes(run, "elicited") == ["told", "untold"]
    assert "out_of_replies" in [warning.code for warning in run.report.warnings]


def test_a_choice_is_the_agents_own_words():
    judge = moving(action="choose", ids=[], quote="the **night** TRAIN")
    run = scored((TRIP, ["A plane, or the night train?", "Booked."]), judge=judge)
    assert said_by_user(run) == ["the night train"]


@pytest.mark.parametrize(
    "move",
    [
        {"action": "tell", "ids": ["budget"], "quote": "What is your budget?"},
        {"action": "tell", "ids": ["budget"], "quote": "Plan my trip."},
        {"action": "tell", "ids": ["budget"], "quote": ""},
        {"action": "tell", "ids": ["passport"], "quote": "Which month?"},
        {"action": "tell", "ids": [], "quote": "Which month?"},
        {"action": "choose", "ids": [], "quote": "June"},
        {"action": "stop", "ids": ["month"], "quote": "Which month?"},
        {"action": "say", "ids": [], "quote": "Hello"},
    ],
)
def test_a_move_that_cheats_is_a_fault_and_never_reaches_the_agent(move):
    run = scored((TRIP, GOOD), judge=moving(**move))
    assert verdict(run.report) == "error"
    assert [e.slot.role for e in run.exchanges] == ["target", "user"]


def test_an_expectation_may_name_a_turn():
    checks = [{"type": "contains", "value": "Booked", "turn": n} for n in (2, 3, None)]
    criteria = [{"text": "When?", "turn": 1}, {"text": "When?", "turn": 2}, "When?"]
    case = item("Go.", turns=TURNS, checks=checks, criteria=criteria)
    run = scored((case, ["When?", "Sure?", "Booked."]))
    assert outcomes(run, "checks") == ["fail", "pass", "pass"]
    assert outcomes(run, "criteria") == ["met", "unmet", "met"]


def test_a_turn_has_its_own_calls_and_files():
    wrote = ToolUse("write", "Write", "a", {}, "", writes=("a",))
    files = {"a": FileState(True, True, "x")}
    answers = [("1", Evidence()), ("2", Evidence((wrote,), files)), ("3", Evidence((), files))]
    for rule, expected in (
        ({"type": "file_exists", "path": "a"}, ["fail", "pass", "pass", "pass"]),
        ({"type": "tool_called", "tool": "write"}, ["fail", "pass", "fail", "pass"]),
        ({"type": "file_unchanged", "path": "a"}, ["fail", "fail", "pass", "fail"]),
    ):
        oracles = [{**rule, "turn": turn} for turn in (1, 2, 3, None)]
        assert (
            outcomes(scored((item("Go.", turns=TURNS, oracles=oracles), answers)), "oracles")
            == expected
        )


def test_a_turn_that_never_came_meets_nothing():
    absent = {"type": "not_contains", "value": "x", "turn": 3}
    run = scored(({**TRIP, "checks": [absent], "criteria": [{"text": "Hi", "turn": 3}]}, ["Hi."]))
    assert outcomes(run, "checks") + outcomes(run, "criteria") == ["fail", "unmet"]
    assert "ended before turn 3" in first(run)["criteria"][0]["reason"]


def test_the_users_words_ground_a_claim_and_meet_no_criterion():
    case = item("Go.", turns=TURNS, criteria=["In May."])
    run = scored((case, ["When?", "Sure?", "Done."]))
    assert outcomes(run, "criteria") == ["unverified"]
    run = scored((case, ["When?", "Sure?", "In May."]), grounding=["input"])
    assert [claim["source"] for claim in first(run)["claims"]] == ["input"]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"turns": ["a"], "criteria": [{"text": "x", "turn": 3}]}, "answers at most 2 times"),
        ({"turns": ["a"], "user": USER}, 'cannot go with "turns"'),
        ({"user": {"knows": KNOWS}}, "user.goal: is missing"),
    ],
)
def test_a_bad_conversation_is_refused(case, message):
    with pytest.raises(Exception, match=message):
        scored((item("Go.", **case), "Hi."))


def conversations(bench, *items):
    bench.golden(*items, schema_version=7, precision=None, recall=None)


def test_a_command_goes_on_from_its_last_stored_turn_in_the_same_workspace(bench):
    has_notes = {"type": "command_succeeds", "command": ["cat", "notes"]}
    oracles = [{**has_notes, "turn": 1}, {**has_notes, "turn": 2}, has_notes]
    conversations(bench, item("Go.", turns=TURNS, oracles=oracles))
    bench.rules({"role": "target", "when": '"input": "In May."', "write": {"notes": "May"}})
    assert bench.eval("--max-calls", "2").code == 2
    ran = bench.eval()
    results = ran.json["cases"][0]["iterations"][0]["oracles"]
    assert [result["verdict"] for result in results] == ["fail", "pass", "pass"]
    assert [job["payload"]["input"] for job in bench.jobs("target")] == ["Go.", *TURNS]
    for words in (
        ("--regrade", "run"),
        ("--reuse", "run"),
        ("--against", "run", "--judge-model", "x"),
    ):
        again = bench.eval(*words, "--run-dir", words[0][2:])
        assert again.json["cases"] == ran.json["cases"]
    assert len(bench.jobs("target")) == 6  # only --against ran the skill
    assert bench.run("check", "run", "--json").json["cases"] == ran.json["cases"]


def test_a_relay_takes_the_turns_of_the_skill_and_of_the_user(bench):
    conversations(bench, {**TRIP, "criteria": []})
    answers, agents = iter(["Which month and budget?", "Booked."]), []
    words = ("--backend", "host", "--gate", "min_elicited_rate=1")
    while (ran := bench.eval(*words, backend=[])).code == 3:
        (waiting,) = ran.json["pending"]
        job = json.loads(bench.read(f"run/pending/{waiting['id']}.json"))
        text = next(answers) if job["role"] == "target" else model.answer("user", job["payload"])
        bench.write(f"run/replies/{job['id']}", text)
        agents.append(waiting["agent"])
    assert ran.code == 0 and agents == ["aissert:skill-runner", "aissert:simulated-user"] * 2


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_an_api_is_sent_the_conversation_as_messages(bench, serve, api):
    server = serve(lambda request: Turn(f"Answer {request.turn + 1}."))
    conversations(bench, item("Go.", turns=TURNS, checks=[{"type": "contains", "value": "3"}]))
    assert (
        bench.eval(backend=["--backend", api, "--base-url", server.url, "--model", "m"]).code == 0
    )
    sent = [m["content"] for m in server.requests[-1].body["messages"] if m["role"] != "system"]
    assert sent == ["Go.", "Answer 1.", "In May.", "Answer 2.", "Yes."]


def test_a_dry_run_gives_a_range(bench):
    conversations(bench, TRIP, item("Go.", turns=TURNS, criteria=["Booked"]))
    usage = bench.eval("--dry-run").json["usage"]
    # With the user: 1 to 4 answers and as many moves. Scripted: 3 answers. A judge for each.
    assert (usage["min_calls"], usage["calls"]) == (2 + 3 + 2, 8 + 3 + 2)
