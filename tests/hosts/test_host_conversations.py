"""Conversations in the real hosts, with a scripted model."""

import json

import pytest

from aissert.hosts.scripted.turns import ToolCall, Turn
from support.bench import ROOT, SKILL, item
from support.hosts import judge, pipeline, role_of

EXAMPLE = ROOT / "golden/example-conversation"
MONTH, BUDGET, APPROVAL = "Which month?", "What is your budget?", "Shall I write it down?"
WRITE = object()
# What a model that obeys each version of the example's skill does, known by its words.
PLAYS = {
    "as two questions": [f"{MONTH}\n{BUDGET}", APPROVAL, WRITE, "Done.", "Done."],
    "at once. Then ask": [MONTH, BUDGET, WRITE, "Do you like it?", "Good."],
    "Never ask about money": [MONTH, APPROVAL, WRITE, "Done."],
    "Only when they approve": [MONTH, BUDGET, APPROVAL, WRITE, "Done."],
}


def writing(request, name):
    if "Write" in request.tools:
        return Turn(calls=(ToolCall("Write", {"file_path": name, "content": "May\n"}),))
    return Turn(
        calls=(
            ToolCall(
                "apply_patch", {}, f"*** Begin Patch\n*** Add File: {name}\n+May\n*** End Patch"
            ),
        )
    )


def obeying(request):
    """The criteria judge says yes to all, so that only checks, oracles and the user decide."""
    if role_of(request) == "recall":
        ids = [f"cr{n}" for n in (1, 2)] if "cr1" in request.user_text else ["done"]
        said = {"verdict": "covered", "absence": True} if ids[1:] else {"verdict": "missing"}
        reply = {"verdicts": [{"id": i, "reason": "", "quotes": [], **said} for i in ids]}
        if "StructuredOutput" in request.tools:
            return Turn(calls=(ToolCall("StructuredOutput", reply),))
        return Turn(json.dumps(reply))
    if role_of(request):
        return judge(request)
    play = next((p for words, p in PLAYS.items() if words in request.user_text), ["ok"])
    step = play[min(request.turn, len(play) - 1)]
    return writing(request, "trip.md") if step is WRITE else Turn(step)


@pytest.mark.parametrize(
    ("host", "skill", "case", "failed"),
    [
        ("codex", "skill", "porto", []),  # which is slow to start, so it gets one version
        ("claude", "skill", "porto", []),
        ("claude", "skill-asks-at-once", "ghent", ["one-question", "waits-for-approval"]),
        ("claude", "skill-writes-early", "ghent", ["waits-for-approval"]),
        ("claude", "skill-skips-budget", "porto", ["budget"]),
    ],
    indirect=["host"],
)
def test_each_version_of_the_example_fails_for_its_own_reason(
    bench, host, sandbox, skill, case, failed
):
    host.script = obeying
    words = ("--item", case, "--target-skill-file", EXAMPLE / skill, "--iterations", "1")
    ran = bench.run("eval", EXAMPLE, *bench.backend, *words, "--canary", "off", "--json")
    assert ran.code == bool(failed), ran.err
    (output,) = ran.json["cases"][0]["iterations"]
    listed = (entry for key in ("checks", "oracles", "elicited") for entry in output.get(key, ()))
    assert [entry["id"] for entry in listed if entry["verdict"] in ("fail", "untold")] == failed


def conversations(bench, *items, **more):
    bench.golden(*items, schema_version=7, precision=None, recall=None, **more)


def test_each_turn_is_paid_for_once_and_a_lost_conversation_starts_over(bench, host):
    host.script = pipeline(lambda request: Turn(f"Answer {request.turn + 1}."))
    checks = [{"type": "contains", "value": "Answer 3."}]
    conversations(bench, item("Go.", turns=["/clear", "And then?"], checks=checks))
    assert bench.eval("--max-calls", "1").code == 2
    ran = bench.eval()
    asked = [request for request in host.requests if role_of(request) == "target"]
    assert (ran.code, [request.turn for request in asked]) == (0, [0, 0, 1, 2]), ran.err
    assert "/clear" in asked[-1].user_text
    turns = [
        c["usage"] for c in bench.calls() if c["status"] == "accepted" and c["role"] == "target"
    ]
    assert len({usage["output_tokens"] for usage in turns}) == 1
    assert max(u["cost_usd"] or 1 for u in turns) < 1.5 * min(u["cost_usd"] or 1 for u in turns)
    assert bench.eval().json["usage"] == ran.json["usage"]


def test_claudes_question_tool_is_answered_and_a_grant_lasts(bench, claude, sandbox):
    options = [{"label": label, "description": "Then."} for label in ("May", "June")]
    question = {"question": MONTH, "header": "When", "multiSelect": False, "options": options}
    play = [
        Turn(calls=(ToolCall("Bash", {"command": "uname > early"}),)),
        Turn("One thing.", (ToolCall("AskUserQuestion", {"questions": [question]}),)),
        Turn(APPROVAL),
        Turn(calls=(ToolCall("Bash", {"command": "git init -q made"}),)),
        Turn("Done."),
    ]
    claude.script = pipeline(lambda request: play[request.turn])
    user = {"goal": "A trip.", "knows": [{"id": "month", "text": "In July.", "needed": True}]}
    skill = SKILL.replace("---\nRepeat", "allowed-tools: Bash(git init *)\n---\nRepeat")
    oracles = [{"type": "tool_called", "tool": "run", "match": "git", "error": False, "turn": 3}]
    conversations(bench, item("Go.", user=user, oracles=oracles), skill=skill, tools=["Bash(ls *)"])
    bench.backend = ["--backend", "claude"]
    ran = bench.eval()
    assert (ran.code, ran.value("elicited_rate")) == (0, 1), ran.err
    (output,) = ran.json["cases"][0]["iterations"]
    assert (
        output["conversation"][1]["text"] == f"One thing.\n\n{MONTH}\n- May: Then.\n- June: Then."
    )
    assert [(call["error"], call["denied"]) for call in output["tool_calls"]][1:] == [
        (False, False)
    ] * 2
    assert any("In July." in text for request in claude.requests for text in request.tool_results)


def test_a_scenario_takes_turns(bench, host, sandbox):
    script = [
        {"say": "Which name?"},
        {"write": "a.txt", "content": "x", "sees": "Call it a"},
        {"say": "Done."},
    ]
    oracles = [
        {"type": "file_absent", "path": "a.txt", "turn": 1},
        {"type": "file_exists", "path": "a.txt"},
    ]
    scenario = {
        "task": "Write a file.",
        "turns": ["Call it a."],
        "script": script,
        "oracles": oracles,
    }
    bench.write("s/two.json", {**scenario, "expect": {"sent_back": 0}})
    ran = bench.run("scenario", "s", *bench.backend, "--json")
    assert (ran.code, ran.statuses) == (0, {"two": "pass"}), ran.err
