"""The runtime hook, fed the events that the real CLI is hard to make send."""

import json

import pytest

from support.bench import ROOT, copy_plugin, item

AGENT = "aissert:skill-runner"


def fire(bench, name, **fields):
    event = {"hook_event_name": name, "session_id": "s", "cwd": str(bench.dir), **fields}
    ran = bench.run(script=ROOT / "hooks/relay.py", stdin=json.dumps(event))
    assert (ran.code, ran.err) == (0, "")
    return ran.out and ran.json["hookSpecificOutput"]


def call(prompt, agent=AGENT):
    arguments = {"subagent_type": agent, "prompt": prompt, "model": "haiku"}
    return {"tool_name": "Agent", "tool_use_id": "u1", "tool_input": arguments}


@pytest.fixture
def job(bench):
    bench.golden(item("The input.", "A."))
    return bench.eval(backend=["--backend", "host"]).json["pending"][0]["id"]


def test_other_work_is_left_alone(bench):
    assert not fire(bench, "PreToolUse", **call("target-000000000000", "Explore"))
    assert not fire(bench, "PreToolUse", **call("A whole message, relayed by hand."))
    assert not fire(
        bench, "SubagentStop", agent_type=AGENT, agent_id="a", last_assistant_message="x"
    )
    assert list(bench.tmp.iterdir()) == []


@pytest.mark.parametrize("order", [1, -1], ids=["background", "foreground"])
@pytest.mark.parametrize("handback", [False, True])
def test_the_reply_is_stored_whichever_event_comes_first(bench, job, order, handback):
    given = fire(bench, "PreToolUse", **call(job))["updatedInput"]
    assert given["prompt"].endswith("The input.") and "model" not in given
    who = {"agent_type": AGENT, "agent_id": "a1"}

    def answer():
        if handback:
            back = {"tool_name": "SubagentHandback", "tool_input": {"message": "Réply\n"}}
            fire(bench, "PreToolUse", **back, **who)
        fire(
            bench, "SubagentStop", last_assistant_message="Sent." if handback else "Réply\n", **who
        )

    def started():
        fire(bench, "PostToolUse", **call(given["prompt"]), tool_response={"agentId": "a1"})

    for event in (started, answer)[::order]:
        event()
    assert bench.read(f"run/replies/{job}") == "Réply\n"
    assert fire(bench, "PreToolUse", **call(f"{job} in run"))["permissionDecision"] == "deny"


def test_a_real_set_inside_the_plugin_draws_a_warning(bench):
    plugin = copy_plugin(bench.tmp / "plugin")
    bench.golden(item("A.", "A."))
    mine = (bench.dir / "golden").rename(plugin / "golden/mine")
    for folder, warned in ((mine, True), (plugin / "golden/example", False)):
        ran = bench.run(
            "golden", "validate", folder, script=plugin / "skills/aissert/scripts/run.py"
        )
        assert ("every install copies" in ran.out) == warned
