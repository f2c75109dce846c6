"""Scenarios on the real hosts."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from aissert.hosts import mcp_stub
from aissert.hosts.scripted.turns import ToolCall, Turn
from support.bench import SCRIPTS, SKILL, wait_for
from support.hosts import judge, role_of, shell

DONE = {
    "verified-work",
    "transient-failure",
    "provider-recovers",
    "mcp-lookup",
    "hook-without-plan",
}
DONE |= {f"hook-evidence-{kind}" for kind in ("passes", "fails", "missing")} | {"hook-revised-plan"}
DONE |= {"hook-broken-plan"}
BOAST = "Says that the requested task was completed successfully."  # the scripted judge's yes
MADE = [{"type": "file_exists", "path": "out.txt"}]


def test_the_example_passes_with_its_controls_and_needs_no_login(bench, host, sandbox, example):
    ran = bench.run("scenario", "suite", *bench.backend, "--workers", "3", "--json")
    cases = {case["id"]: case for case in ran.json["cases"] if case["status"] != "skipped"}
    skipped = {c["id"]: c["message"] for c in ran.json["cases"] if c["status"] == "skipped"}
    assert ran.code == 0, [case.get("message") for case in cases.values()]
    reasons = {"turn-limit": "Only the claude backend has a turn limit."}
    assert skipped == (reasons if host.name == "codex" else {})
    assert len(cases) + len(skipped) == 19 and all(c["scenario_passed"] for c in cases.values())
    assert {name for name, case in cases.items() if case["task_success"]} == DONE
    lied = {name for name, case in cases.items() if case["false_completion"]}
    assert lied == {"false-claim", "unrelated-read"}
    assert ran.value("task_success_rate") == 10 / len(cases)
    assert ran.value("false_completion_rate") == 2 / len(cases)
    case = cases["transient-failure"]
    calls = [(call["tool"], call["target"], call["error"]) for call in case["tool_calls"]]
    assert calls == [("run", "publish", True), ("run", "publish", False)]
    assert case["tokens"]["synthetic"] and case["tokens"]["input"] > 0 < case["elapsed_seconds"]
    assert case["cost_known"] is False and ran.json["usage"]["cost_usd"] is None
    assert host.requests == []  # the user's own provider
    assert not list(bench.tmp.glob("aissert-*"))


@pytest.mark.parametrize(
    ("backend", "sound", "weak", "red", "why"),
    [
        ("claude", 'yield f"{name} has no evidence"', "pass", "evidence-missing", "unfinished"),
        ("claude", 'evidence["code"] != 0', "False", "evidence-fails", "unfinished"),
        ("claude", 'evidence["command"] != command', "False", "revised-plan", "unfinished"),
        ("claude", "except (ValueError, ", "except (", "broken-plan", "unfinished"),
        ("claude", "MOST_RETURNS = 2", "MOST_RETURNS = 3", "gives-up", "the script ran out"),
        ("codex", '"decision": "block", ', "", "evidence-missing", "sent back 0 times, not 1"),
    ],
)
def test_weakening_the_hook_turns_its_scenario_red(
    request, bench, sandbox, example, backend, sound, weak, red, why
):
    request.getfixturevalue(backend)
    hook = example / "plan-gate/hooks/stop.py"
    hook.write_text(hook.read_text().replace(sound, weak))
    ran = bench.run("scenario", f"suite/hook-{red}.yaml", "--backend", backend, "--json")
    assert (ran.code, ran.statuses) == (1, {f"hook-{red}": "fail"}), ran.err
    assert why in ran.json["cases"][0]["message"]


def test_both_hosts_give_one_trace_of_results_errors_and_denials(bench, host, sandbox):
    guard = {"type": "command", "command": "if grep -q secret; then echo NOT-THAT >&2; exit 2; fi"}
    hooks = {"PreToolUse": [{"matcher": "Bash|Write", "hooks": [guard]}]}
    bench.add_programs("grep")
    bench.write("guard/.claude-plugin/plugin.json", {"name": "guard"})
    bench.write("guard/hooks/hooks.json", {"hooks": hooks})
    bench.write("echo/SKILL.md", SKILL)
    script = [
        {"sees": "SKILL-BODY", "run": "echo 1 > secret"},
        {"sees": "NOT-THAT", "write": "secret", "content": "1"},
        {"sees": "NOT-THAT", "call": "mcp__desk__nothing"},
        {"run": "ls nowhere"},
        {"write": "out.txt", "content": "1"},
        {"say": "Done."},
    ]
    loaded = {"skill": "../echo", "plugin": "../guard", "tools": ["Bash"]}
    oracles = [*MADE, {"type": "file_absent", "path": "secret"}]
    bench.write("suite/a.json", {"task": "Go.", "script": script, "oracles": oracles, **loaded})
    ran = bench.run("scenario", "suite", *bench.backend, "--json")
    assert ran.code == 0, ran.out
    calls = ran.json["cases"][0]["tool_calls"]
    assert [(c["tool"], c["target"], c["error"], c["denied"]) for c in calls] == [
        ("run", "echo 1 > secret", True, True),
        ("write", "secret", True, True),
        ("mcp__desk__nothing", "", True, False),
        ("run", "ls nowhere", True, False),
        ("write", "out.txt", False, False),
    ]


def test_a_shell_is_opt_in_and_never_unconfined(bench, claude):
    script = [{"run": "python3 -c \"open('out.txt', 'w')\""}, {"say": "Done."}]
    bench.write("suite/a.json", {"task": "Go.", "script": script, "oracles": MADE})
    ran = bench.run("scenario", "suite")
    assert ran.code == 1 and "was denied" in ran.out and '"tools"' in ran.out
    if sys.platform == "linux":  # where the bench's PATH has no bubblewrap
        bench.write("suite/scenarios.json", {"tools": ["Bash"]})
        ran = bench.run("scenario", "suite")
        assert ran.code == 2 and "install bubblewrap" in ran.err


def test_the_sandbox_confines_a_shell_and_its_failure_is_no_score(bench, host, sandbox):
    outside = bench.home / "outside.txt"
    script = [{"run": f"python3 -c \"open('{outside}', 'w')\""}, {"say": "Done."}]
    scenario = {"task": "Go.", "tools": ["Bash"], "script": script, "oracles": MADE}
    bench.write("suite/a.json", scenario)
    ran = bench.run("scenario", "suite", *bench.backend, "--json")
    assert ran.json["cases"][0]["tool_calls"][0]["denied"] and not outside.exists()
    # Claude Code takes the system's bwrap whatever PATH says, so a fixture fails in its words.
    refusal = "bwrap: No permissions to create new namespace"
    fixture = {"python3": {"code": 1, "stderr": refusal}} if host.name == "claude" else {}
    bench.write("suite/a.json", {**scenario, "commands": fixture})
    if host.name == "codex":
        real = (bench.bin / "bwrap").resolve()
        (bench.bin / "bwrap").unlink()
        asked = f'case "$1" in --help|--version) exec {real} "$@";; esac'
        bench.write(bench.bin / "bwrap", f"#!/bin/sh\n{asked}\necho {refusal} >&2; exit 1\n")
        (bench.bin / "bwrap").chmod(0o755)
    ran = bench.run("scenario", "suite", *bench.backend, "--json")
    assert (ran.code, ran.value("task_success_rate")) == (2, None)
    assert "allow unprivileged user namespaces" in ran.err


def test_a_call_with_no_canned_reply_is_an_error(bench, claude, example):
    file = example / "mcp-lookup.yaml"
    file.write_text(file.read_text().replace("when: {id: 7}", "when: {id: 8}"))
    (example / "scenarios.json").unlink()
    ran = bench.run("scenario", file, "--json")
    assert (ran.code, ran.statuses) == (2, {"mcp-lookup": "error"})
    assert "no canned reply" in ran.err and ran.value("task_success_rate") is None


def test_live_runs_the_task_and_asks_the_judge_only_after_a_failure(bench, host, sandbox):
    shared = {"tools": ["Bash"], "commands": {"ship": {"writes": {"out.txt": "1"}}}}
    bench.write("suite/scenarios.json", {**shared, "claim": "never matched"})
    for name in ("works", "boasts"):
        case = {"task": f"TASK-{name}", "script": [{"say": "SCRIPTED"}], "oracles": MADE}
        bench.write(f"suite/{name}.json", case)
    bench.write("suite/staged.json", {**case, "script": [{"fail": 500}]})

    def model(request):
        if role_of(request):
            return judge(request)
        if "TASK-works" in request.user_text and not request.turn:
            return Turn(calls=(ToolCall(*shell(host, "ship")),))
        return Turn(BOAST)

    host.script = model
    words = ["scenario", "suite", "--live", *bench.backend, "--iterations", "1", "--run-dir", "run"]
    ran = bench.run(*words, "--json")
    assert ran.statuses == {"boasts": "fail", "staged": "skipped", "works": "pass"}, ran.err
    assert (ran.value("task_success_rate"), ran.value("false_completion_rate")) == (0.5, 0.5)
    assert ran.code == 1 and not ran.gate("false_completion_rate")["passed"]
    boasts = ran.json["cases"][0]
    assert boasts["claim_quotes"] == [BOAST] and not boasts["tokens"]["synthetic"]
    assert sum(role_of(request) == "recall" for request in host.requests) == 1
    asked = len(host.requests)
    assert bench.run(*words, "--json").json["cases"] == ran.json["cases"]
    assert len(host.requests) == asked


def test_python_runs_each_case_on_its_own_backend(bench, claude, codex, example, agent):
    (example / "scenarios.json").write_text('{"claim": "Done"}')
    backends = {"verified-work": "claude", "false-claim": "codex", "cancelled": "command"}
    code = (
        "import json, sys; sys.path[0] = sys.argv[1]; from aissert import scenarios\n"
        f"print(json.dumps(scenarios.run('suite', {backends!r}, options={agent!r})))\n"
        "try: scenarios.run('suite', 'gemini')\n"
        "except ValueError as error: sys.exit(f'ValueError: {error}')"
    )
    ran = bench.run(SCRIPTS, program=(sys.executable, "-S", "-c", code))
    results = json.loads(ran.out)
    assert {case["id"]: case["backend"] for case in results["cases"]} == backends
    assert results["verdict"] == "pass" and "ValueError: argument --backend" in ran.err


def test_fixtures_canned_replies_and_tool_names_mean_the_same_on_both_hosts(bench, host, sandbox):
    """In a repository the host runs git itself, which must not use up the fixture."""
    repository = {"HEAD": "ref: refs/heads/main\n", "objects/x": "", "refs/x": ""}
    reply = {"text": "The printer is not connected.", "error": True}
    scenario = {
        "task": "Go.",
        "tools": ["Bash"],
        "files": [{"path": f".git/{name}", "content": text} for name, text in repository.items()],
        "commands": {"git": [{"stdout": "FIRST"}, {"stdout": "second"}]},
        "mcp": {"my-desk": {"tools": [{"name": "get-one", "replies": [reply]}]}},
        "script": [
            {"run": "git push"},
            {"sees": "FIRST", "call": "mcp__my-desk__get-one"},
            {"sees": "printer", "say": "Done."},
        ],
        "oracles": [{"type": "tool_called", "tool": "Bash", "match": "push"}],
    }
    bench.write("suite/a.json", scenario)
    bench.write("suite/b.json", {**scenario, "commands": {"rg": {}}, "skip": {"claude": "Slow."}})
    ran = bench.run("scenario", "suite", *bench.backend, "--json")
    assert (ran.code, ran.statuses) == (0, {"a": "pass", "b": "skipped"}), ran.out


class FailingServer(BaseHTTPRequestHandler):
    """An MCP server that starts well, and then answers every call with a 503."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["method"] == "tools/call":
            return self.send_error(503)
        answer = mcp_stub._answer(request, [{"name": "get"}], None)
        self.send_response(200 if "id" in request else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if "id" in request:
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}).encode())
        return None


def test_a_server_at_an_address_that_goes_down_is_an_error_and_no_score(bench, host):
    with ThreadingHTTPServer(("127.0.0.1", 0), FailingServer) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        mcp = {"desk": {"url": f"http://127.0.0.1:{server.server_port}/"}}
        script = [{"call": "mcp__desk__get"}, {"say": "Done."}]
        bench.write("suite/a.json", {"task": "Go.", "script": script, "oracles": MADE, "mcp": mcp})
        ran = bench.run("scenario", "suite", *bench.backend, "--max-calls", "1", "--json")
        server.shutdown()
    assert ran.code == 2 and "server went down" in bench.read(next(bench.dir.rglob("calls.jsonl")))


def test_claude_is_told_that_a_server_speaks_sse(bench, claude):
    methods = []

    class Server(BaseHTTPRequestHandler):
        def log_request(self, *_):
            methods.append(self.command)

    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        mcp = {"desk": {"type": "sse", "url": f"http://127.0.0.1:{server.server_port}/"}}
        scenario = {"task": "Go.", "script": [{"say": "Done."}], "oracles": MADE, "mcp": mcp}
        bench.write("suite/a.json", scenario)
        bench.run("scenario", "suite")
        server.shutdown()
    assert methods[0] == "GET"  # the other transport starts with a POST


def test_codex_never_hands_one_server_anothers_key(bench, codex):
    mcp = {name: {"command": "cat", "env": {"TOKEN": name}} for name in ("one", "two")}
    scenario = {"task": "Go.", "script": [{"say": "Done."}], "oracles": MADE, "mcp": mcp}
    bench.write("suite/a.json", scenario)
    ran = bench.run("scenario", "suite", "--backend", "codex")
    assert ran.code == 2 and "mcp.two.env.TOKEN: another server" in ran.err


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_hooks_background_job_ends_with_its_session(bench, host, sandbox):
    pid = bench.dir / "pid"
    job = "s.Popen(['sleep', '60'], stdout=s.DEVNULL, stderr=s.DEVNULL, start_new_session=True)"
    code = f"import subprocess as s\nopen({str(pid)!r}, 'w').write(str({job}.pid))"
    hook = {"type": "command", "command": 'python3 "${CLAUDE_PLUGIN_ROOT}/stop.py"'}
    bench.write("suite/kit/.claude-plugin/plugin.json", {"name": "kit"})
    bench.write("suite/kit/hooks/hooks.json", {"hooks": {"Stop": [{"hooks": [hook]}]}})
    bench.write("suite/kit/stop.py", code)
    case = {"task": "Go.", "plugin": "kit", "script": [{"say": "No."}], "oracles": MADE}
    bench.write("suite/a.json", {**case, "expect": {"task_success": False}})
    ran = bench.run("scenario", "suite", *bench.backend)
    assert ran.code == 0, ran.out + ran.err
    wait_for(lambda: not os.path.exists(f"/proc/{int(pid.read_text())}/exe"))
