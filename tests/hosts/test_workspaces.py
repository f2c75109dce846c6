"""Items with files, oracles and MCP servers, on both real hosts."""

import json
import shutil
import sys

import pytest

from aissert.core.errors import AissertError
from aissert.core.evidence import ToolUse
from aissert.core.request import Usage
from aissert.core.workspace import AgentConfig, Workspace
from aissert.hosts.faults import raise_for_faults
from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.hosts.stage import Stage
from support.bench import ROOT, SCRIPTS, item
from support.hosts import pipeline, role_of, shell

TICKETS = [{"name": "get", "replies": [{"when": {"id": 7}, "text": "Ticket 7 is open."}]}]


def acts(*calls, then):
    """One call a turn, and then the final message."""

    def script(request):
        if request.turn >= len(calls):
            return Turn(then)
        return Turn(calls=(ToolCall(*calls[request.turn]),))

    return pipeline(script)


def test_a_workspace_is_fresh_watched_and_scored_offline(bench, host, sandbox):
    bench.write("golden/data/in.txt", "From the file.\n")
    oracles = [
        {"type": "file_unchanged", "path": "data/in.txt"},
        {"type": "file_absent", "path": "*.tmp"},
        {"type": "length", "file": "out.md", "unit": "lines", "max": 2},
        {"type": "command_succeeds", "command": ["cat", "out.md"]},
        {"type": "tool_called", "tool": "run", "error": True, "min": 1, "max": 1},
        {"type": "tool_order", "before": "read", "after": "run", "after_match": "Invented"},
        {"type": "read_after_write", "path": "out.md"},
    ]
    more = {"files": ["data"], "output_file": "out.md", "oracles": oracles, "tools": ["Bash"]}
    bench.golden(
        item("Go.", "Invented.", "Absent.", **more),
        precision=0,
        recall=0,
        grounding="input+reference",
    )
    commands = [
        "cat nowhere",
        "cat data/in.txt >> out.md",
        "echo Invented. >> out.md",
        "cat out.md",
    ]
    host.script = acts(*(shell(host, command) for command in commands), then="Wrote it.")
    ran = bench.eval("--iterations", "2")
    assert ran.code == 0, ran.json["cases"][0]["iterations"][0]["oracles"]
    assert [ran.value(name) for name in ("precision", "recall", "pass_k")] == [1, 0.5, 1]
    assert bench.read("run/outputs/a/2.md") == "From the file.\nInvented.\n"
    calls = ran.json["cases"][0]["iterations"][0]["tool_calls"]
    assert [(call["tool"], call["target"]) for call in calls] == [("run", c) for c in commands]
    shutil.rmtree(bench.dir / "golden")
    assert bench.run("check", "run", "--json").json["cases"] == ran.json["cases"]


@pytest.mark.parametrize("kind", ["canned", "real"])
def test_mcp_replies_reach_the_skill_and_ground_its_claims(bench, host, kind):
    server = {"tools": TICKETS}
    if kind == "real":
        bench.write("golden/tickets.json", TICKETS)
        stub = str(SCRIPTS / "aissert/hosts/mcp_stub.py")
        server = {"command": sys.executable, "args": ["-I", stub, "${SUITE}/tickets.json"]}
    oracle = {"type": "tool_called", "tool": "mcp__desk__get", "match": '"id": 7', "error": False}
    bench.golden(item("Go.", "Other.", oracles=[oracle]), mcp={"desk": server})
    host.script = acts(("mcp__desk__get", {"id": 7}), then="Ticket 7 is open.\nMade up.")
    ran = bench.eval()
    assert (ran.value("precision"), ran.value("task_success_rate")) == (0.5, 1), ran.err
    assert "Ticket 7 is open." in json.dumps([r.tool_results for r in host.requests])
    assert not any("desk" in str(r.tools) for r in host.requests if role_of(r) != "target")


@pytest.mark.parametrize(
    ("server", "cause"),
    [({"tools": TICKETS}, "no canned reply"), ({"command": "no-such-server"}, '"desk" is down')],
)
def test_a_server_that_cannot_answer_is_an_error_and_no_score(bench, host, server, cause):
    bench.golden(item("Go.", "A.", mcp={"desk": server}))
    host.script = acts(("mcp__desk__get", {"id": 8}), then="A.")
    ran = bench.eval()
    assert (ran.code, ran.value("recall")) == (2, None) and cause in ran.err


def test_a_server_that_claude_leaves_out_is_down_too(bench, claude):
    bench.env["DESK"] = ""  # as a secret is on a fork
    bench.golden(item("Go.", "A.", mcp={"desk": {"command": "${DESK}"}}))
    ran = bench.eval(backend=["--backend", "claude"])
    assert ran.code == 2 and '"desk" is down' in ran.err


def test_lift_runs_the_host_without_the_skill_too(bench, host):
    bench.golden(item("The task.", "A.", "B."))
    judges = pipeline("A.\nB.")
    host.script = lambda request: judges(request) if role_of(request) else Turn("A.")
    assert bench.eval("--lift").value("recall_delta") == 0.5


def test_an_older_claudes_broken_sandbox_is_no_denial(tmp_path):
    said = "Exit code 1\napply-seccomp: write /proc/self/uid_map: Operation not permitted"
    call = ToolUse("run", "Bash", "ls", {}, said, error=True, denied=True)
    with pytest.raises(AissertError, match="sandbox cannot start"):
        raise_for_faults(Stage(Workspace(None, AgentConfig(), ()), tmp_path), [call], Usage())


def test_a_sandbox_that_fails_at_the_first_command_is_no_score(bench, claude, sandbox):
    (bench.bin / "socat").unlink()
    bench.write(bench.bin / "socat", "#!/bin/sh\nexit 1\n").chmod(0o755)
    made = {"type": "file_exists", "path": "made"}
    bench.golden(item("Go.", "Done.", oracles=[made], tools=["Bash"]))
    claude.script = acts(("Bash", {"command": "echo > made"}), then="Done.")
    ran = bench.eval(backend=["--backend", "claude"])
    assert ran.code == 2 and "sandbox cannot start" in ran.err


def test_a_setup_a_document_and_a_sequence_of_calls(bench, host, sandbox):
    bench.add_programs("cp")
    shutil.copy(ROOT / "tests/formats/documents/memo.docx", bench.write("golden/memo.docx", ""))
    steps = [
        {"tool": "run", "match": "cat out", "error": True},
        {"tool": "run", "match": "ls", "result_match": r"out\.docx"},
    ]
    scenario = {
        "task": "Go.",
        "tools": ["Bash"],
        "setup": [["cp", "${SUITE}/../golden/memo.docx", "form.docx"]],
        "script": [{"run": "cat out.docx"}, {"run": "cp form.docx out.docx; ls"}, {"say": "Done."}],
        "oracles": [
            {"type": "contains", "file": "out.docx", "value": "North | 12"},
            {"type": "file_unchanged", "path": "form.docx"},
            {"type": "tool_sequence", "steps": steps},
        ],
    }
    bench.write("suite/copy.json", scenario)
    ran = bench.run("scenario", "suite", *bench.backend, "--run-dir", "run", "--json")
    assert ran.code == 0, ran.json["cases"]
    assert list(bench.calls()[0]["trace"]["changes"]) == ["out.docx"]
    assert list(bench.calls()[0]["trace"]["files"]) == ["form.docx", "out.docx"]
