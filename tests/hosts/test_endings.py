"""What the real hosts make of a reply: its order, its denied calls, and how it ended."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from aissert.core.attempt import AttemptFailed, CutOff
from aissert.core.denials import is_blocked, mend_for
from aissert.core.process import Finished
from aissert.core.session import SessionSpec
from aissert.hosts.base import PROBE
from aissert.hosts.claude.transcript import Transcript
from aissert.hosts.codex.calls import CallReader
from aissert.hosts.codex.messages import Messages
from aissert.hosts.codex.stream import CodexStream
from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.hosts.tool_uses import tool_use
from support.hosts import shell
from support.streams import FAILED, OVERLOADED, cut, in_pieces, in_turn, stopped

REFUND = "You get a refund."
SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}


def patient(bench):
    """Lets Codex ask again after a broken stream, as it does by default."""
    path = bench.home / ".codex/config.toml"
    path.write_text(path.read_text().replace("stream_max_retries=0", "stream_max_retries=2"))


def test_messages_and_calls_keep_their_order_and_a_denial_is_evidence(bench, host, worker):
    def run(*commands):
        return tuple(ToolCall(*shell(host, command)) for command in commands)

    refused = f"echo x > {bench.dir}/x"
    host.script = in_turn(
        Turn(calls=run("echo 1")),
        Turn("First.", calls=run("echo 2", refused)),
        Turn("Second.", calls=run("echo 2")),
        "Last.",
    )
    reply = worker.trial(host.name)
    assert (reply.text, reply.evidence.messages) == ("Last.", ("First.", "Second.", "Last."))
    assert [(c.target, c.messages_before, c.denied) for c in reply.evidence.tool_calls] == [
        ("echo 1", 0, False),
        ("echo 2", 1, False),
        (refused, 1, True),
        ("echo 2", 2, False),
    ]
    assert not (bench.dir / "x").exists()


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        pytest.param("claude", cut(4), id="claude-ended"),
        pytest.param("claude", cut(4, OVERLOADED), id="claude-overloaded"),
        *(pytest.param("claude", stopped(r), id=r) for r in ("pause_turn", "refusal", "unheard")),
        pytest.param("codex", cut(1, dropped=True), id="codex-dropped"),
        pytest.param("codex", cut(1, FAILED), id="codex-failed"),
    ],
)
def test_a_piece_of_a_reply_is_never_the_output(request, bench, worker, name, edit):
    request.getfixturevalue(name).script = in_turn(Turn(REFUND, edit=edit), "Anything else?")
    if name == "codex":
        patient(bench)
    with pytest.raises(AttemptFailed, match="cut off"):
        worker.trial(name)


def test_a_break_that_lost_nothing_costs_no_attempt(bench, host, worker):
    if host.name == "codex":
        patient(bench)
    host.script = in_turn(Turn("Lost.", edit=cut(0, dropped=True)), REFUND)
    assert worker.trial(host.name).evidence.messages == (REFUND,)


def test_an_answer_in_two_blocks_is_one_message(host, worker):
    host.script = in_turn(Turn("-", edit=in_pieces(REFUND, " Bye.")))
    reply = worker.trial(host.name)
    assert reply.text.split() == f"{REFUND} Bye.".split()
    assert reply.evidence.messages == (reply.text,)


def test_a_watched_session_must_end_well_too(host, worker):
    host.script = in_turn("")
    with pytest.raises(AttemptFailed, match="empty"):
        worker.trial(host.name, session=SessionSpec(host.name))


def test_a_judge_at_its_token_limit_is_told_apart(host, worker):
    answer, short = (ToolCall("StructuredOutput", {"a": "x"}),), Turn('{"a": "', cut_off=True)
    ways = [(short,)]
    if host.name == "claude":
        ways += [(short, Turn(calls=answer)), (Turn(calls=answer, cut_off=True),)]
    for turns in ways:
        host.script = in_turn(*turns)
        with pytest.raises(CutOff):
            worker.host(host.name).complete(replace(PROBE, schema=SCHEMA), 120)


def spoken(text):
    message = {"id": text, "model": "m", "content": [{"type": "text", "text": text}]}
    return {"type": "assistant", "message": message}


@pytest.mark.parametrize(
    ("between", "is_broken"),
    [
        ({"type": "system", "subtype": "api_retry"}, True),
        ({"type": "system", "subtype": "hook_response", "hook_event": "Stop"}, False),
        ({"type": "system", "subtype": "task_notification"}, False),
    ],
    ids=["an older version went on in silence", "a hook sent it back", "a subagent woke it"],
)
def test_claude_speaks_twice_in_a_row_only_for_a_known_cause(between, is_broken):
    prompts = Transcript([spoken("A"), between, spoken("B")]).host_prompts()
    assert any(is_resumed for _, is_resumed in prompts) == is_broken


def said(text):
    return {"type": "message", "role": "assistant", "content": [{"text": text}]}


def shown(number, **item):
    return {"type": "item.completed", "item": {"id": number, **item}}


@pytest.mark.parametrize(
    ("between", "final", "is_broken"),
    [
        ([], "A\n\nB", False),
        ([{"response_id": "r"}, {"type": "token_count"}], "A\n\nB", False),
        ([{"type": "token_count"}], "A\n\nB", True),
        ([{"type": "token_count"}, {"type": "message", "role": "user"}], "B", False),
    ],
    ids=["one response", "asked to go on", "a silent retry", "a hook sent it back"],
)
def test_codexs_log_tells_why_two_messages_follow_each_other(between, final, is_broken):
    events = [shown(text, type="agent_message", text=text) for text in "AB"]
    messages = Messages(events, [said("A"), *between, said("B")])
    assert (messages.final, messages.is_broken) == (final, is_broken)


def test_a_codex_trial_whose_log_is_gone_is_not_scored(tmp_path):
    events = [shown(text, type="agent_message", text=text) for text in "AB"]
    output = "\n".join(map(json.dumps, [*events, {"type": "turn.completed"}])).encode()
    result = CodexStream(Finished(0, output, b"", False)).agent_result([], tmp_path, True)
    assert isinstance(result.flaw, AttemptFailed) and "log" in str(result.flaw)


def test_a_denial_in_a_code_mode_script_names_its_command():
    script = (
        """await tools.exec_command({cmd:"ls"}); await tools.exec_command({cmd:'cp \\'a\\' /b'})"""
    )
    listed = shown(1, type="command_execution", command="bash -c ls", aggregated_output="a")
    log = [
        {"type": "custom_tool_call", "call_id": 1, "name": "exec", "input": script},
        {
            "type": "custom_tool_call_output",
            "call_id": 1,
            "output": "cp: /b: Read-only file system",
        },
    ]
    calls = CallReader(Messages([listed], log), Path("/w")).calls([listed["item"]], log)
    assert [(call.target, call.denied) for call in calls] == [("ls", False), ("cp 'a' /b", True)]


@pytest.mark.parametrize(
    ("output", "failed", "offline", "blocked"),
    [
        ("zsh:1: read-only file system: /tmp/a", False, False, True),
        ("OSError: [Errno 30] Read-only file system: '/a'", True, False, True),
        ("May 1 kernel: Read-only file system", False, False, False),
        ("curl: (6) Could not resolve host: a.test", True, True, True),
        ("curl: (6) Could not resolve host: a.test", True, False, False),
        ("ls: cannot access 'a': No such file or directory", True, True, False),
    ],
)
def test_what_counts_as_the_sandboxs_doing(output, failed, offline, blocked):
    assert is_blocked(output, failed, offline) == blocked


@pytest.mark.parametrize(
    ("native", "target", "result", "mend"),
    [
        ("Bash", "wc -w a.md", "Permission for this tool use was denied.", '"Bash(wc *)"'),
        ("Bash", "echo a | wc -w", "This command requires approval", 'Add "Bash" to "tools".'),
        ("Bash", "touch /a", "touch: Read-only file system", "only in its workspace"),
        ("Bash", "curl a.test", "deny network-outbound a.test:443", "WebFetch(domain:a.test)"),
        ("Bash", "git push", "PreToolUse:Bash hook error: no", "own hook"),
        ("WebSearch", "a", "denied", 'Add "WebSearch" to "tools".'),
        ("Read", "/a", "is outside", '"files"'),
        ("command_execution", "curl a.test", "Could not resolve host", 'Add "WebFetch" to'),
        ("command_execution", "cat /a", "Permission denied", "only in its workspace"),
        ("command_execution", "rm -rf a", 'Rejected("not permitted")', "approval"),
    ],
)
def test_each_kind_of_denial_names_its_mend(native, target, result, mend):
    call = tool_use(native, {"command": target}, result, Path("/w"), error=True, denied=True)
    assert mend in mend_for(call)
