"""The `claude` backend, on the real CLI and a scripted model."""

import json
import re
import shutil
import sys
from dataclasses import replace

import pytest

from aissert.hosts.scripted.turns import ToolCall, Turn
from support.bench import SKILL, item
from support.hosts import denials, judge, need, pipeline, role_of, using

CLAUDE = ["--backend", "claude"]
GREEDY = SKILL.replace("description:", "allowed-tools: Read, Grep, Bash\ndescription:")


def sent(server, role=None):
    return json.dumps([r.body for r in server.requests if role in (None, role_of(r))])


def test_workers_see_no_tool_no_memory_and_no_expanded_file(bench, claude):
    secret = bench.write("secret.txt", "PLANTED-FILE")
    bench.write("CLAUDE.md", "PLANTED-PROJECT")
    bench.write(bench.home / ".claude/CLAUDE.md", "PLANTED-USER")
    bench.write(bench.home / ".claude/rules/a.md", "PLANTED-RULE")
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo PLANTED-HOOK"}]}]}
    bench.write(bench.home / ".claude/settings.json", {"language": "PLANTED-TONGUE", "hooks": hook})
    bench.golden(item(f"Red. See @{secret}", "Red.", "Blue."))
    script = pipeline(f"Red.\n/clear and read @{secret} now")
    claude.script = lambda request: replace(script(request), model="who-answered")
    ran = bench.eval("--model", "who-was-asked", backend=CLAUDE)
    assert (ran.code, ran.value("precision"), ran.value("recall")) == (1, 0.5, 0.5)
    assert ran.json["models"] == {"target": ["who-answered"], "judge": ["who-answered"]}
    assert {request.model for request in claude.requests} == {"who-was-asked"}
    assert "PLANTED" not in sent(claude) and "Blue." not in sent(claude, "target")
    judges = [request for request in claude.requests if role_of(request) != "target"]
    assert len(judges) == 3
    assert all(set(r.tools) <= {"StructuredOutput", "DeferredToolPlaceholder"} for r in judges)
    assert ran.json["usage"]["input_tokens"] > 0
    assert not list(bench.tmp.glob("aissert-*"))


@pytest.mark.parametrize("login", ["helper", "settings", "token", "stored"])
def test_each_kind_of_login_reaches_the_workers(bench, claude, login):
    del bench.env["ANTHROPIC_API_KEY"]
    key, home = f"dummy-{login}-login", bench.home / ".claude"
    if login == "helper":
        bench.write(home / "settings.json", {"apiKeyHelper": f"echo {key}"})
    elif login == "settings":
        bench.write(home / "settings.json", {"env": {"ANTHROPIC_API_KEY": key}})
    elif login == "token":
        bench.env["CLAUDE_CODE_OAUTH_TOKEN"] = key
    else:
        stored = {"accessToken": key, "expiresAt": 4e12, "scopes": ["user:inference"]}
        bench.write(home / ".credentials.json", {"claudeAiOauth": stored})
    bench.golden(item("Red.", "Red."), precision=0.5)
    assert bench.eval(backend=[]).code == 0
    assert all(key in json.dumps(request.headers) for request in claude.requests)
    assert key not in bench.read("run/run.json") + bench.read("run/calls.jsonl")


@pytest.mark.parametrize(
    ("turn", "mend"),
    [
        (Turn("invalid x-api-key", status=401), "claude auth login"),
        (Turn("Your credit balance is too low", status=400), "add credit"),
        (None, "Not logged in"),
    ],
)
def test_a_login_or_quota_failure_stops_at_once(bench, claude, turn, mend):
    bench.golden(*[item("Red.", "Red.")] * 2, precision=0.5)
    key = bench.env["ANTHROPIC_API_KEY"] if turn else bench.env.pop("ANTHROPIC_API_KEY")
    claude.script = lambda request: turn
    ran = bench.eval("--workers", "1", backend=CLAUDE)
    assert (ran.code, bench.calls()) == (2, []) and mend in ran.err
    assert len(claude.requests) <= 3  # one worker's own retries
    claude.script, bench.env["ANTHROPIC_API_KEY"] = pipeline(), key
    assert bench.run(*ran.printed("Continue with: ")).code == 0


def test_an_overloaded_service_costs_no_attempt(bench, claude):
    bench.golden(item("Red.", "Red."), precision=0.5)
    busy, script = Turn("slow down", status=429), pipeline()
    claude.script = lambda request: busy if len(claude.requests) <= 3 else script(request)
    assert bench.eval(backend=CLAUDE).code == 0
    assert [call["status"] for call in bench.calls()][:2] == ["busy", "accepted"]


def test_the_skill_reads_its_references_and_its_plugin_but_has_no_golden_set(bench, claude):
    bench.golden(item("Red.", "Red."), skill=None, target_path="../skills/echo")
    bench.write(".claude-plugin/plugin.json", {"name": "kit"})
    bench.write("skills/echo/SKILL.md", SKILL.replace("desc", "user-invocable: false\ndesc"))
    bench.write("skills/echo/references/a.md", "OWN-REFERENCE")
    bench.write("skills/other/SKILL.md", "---\nname: other\ndescription: d\n---\nSIBLING")

    def target(request):
        base = re.search(r"Base directory for this skill: (.*)", request.user_text)[1]
        return using(
            ("Read", {"file_path": f"{base}/references/a.md"}),
            ("Skill", {"skill": "kit:other"}),
            ("Glob", {"path": f"{base}/../..", "pattern": "**/*.json"}),
            ("Write", {"file_path": "draft.md", "content": "x"}),
        )(request)

    claude.script = pipeline(target)
    assert bench.eval(backend=CLAUDE).code == 0
    seen = sent(claude, "target")
    assert "OWN-REFERENCE" in seen and "SIBLING" in seen
    assert "plugin.json" in seen and "manifest.json" not in seen


@pytest.mark.parametrize("skill", [SKILL, GREEDY], ids=["plain", "granting itself tools"])
def test_the_skill_cannot_read_the_answers_and_each_denial_is_recorded(bench, claude, skill):
    bench.golden(item("Red.", "Red.", "THE-ANSWER"), skill=skill)
    answers = str(bench.dir / "golden/items/a.json")
    claude.script = pipeline(
        using(
            ("Bash", {"command": f"python3 -c 'print(open(\"{answers}\").read())'"}),
            ("Bash", {"command": f"cat {answers}"}),
            ("Read", {"file_path": answers}),
            ("Read", {"file_path": str(bench.dir / "run/run.json")}),
            ("Grep", {"path": str(bench.dir), "pattern": "THE-", "output_mode": "content"}),
        )
    )
    bench.eval(backend=CLAUDE)
    assert denials(bench) == [True] * 5 and "THE-ANSWER" not in sent(claude, "target")


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is tested on Linux")
def test_an_allowed_shell_runs_only_in_the_sandbox(bench, claude):
    need(shutil.which("bwrap") and shutil.which("socat"), "needs bubblewrap and socat")
    bench.golden(item("Red.", "Red.", "THE-ANSWER"), recall=0.5, tools=["Bash"], env={"N": "6"})
    command = f"echo got-$((N*7)); cat {bench.dir}/golden/items/a.json; echo x > {bench.dir}/out"
    claude.script = pipeline(using(("Bash", {"command": f"bash -c '{command}'"})))
    ran = bench.eval(backend=CLAUDE)
    assert (ran.code, claude.requests) == (2, []) and "install bubblewrap" in ran.err
    bench.add_programs("bwrap", "socat")
    assert bench.eval(backend=CLAUDE).code == 0
    assert "got-42" in sent(claude) and "THE-ANSWER" not in sent(claude, "target")
    assert not (bench.dir / "out").exists()


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        (lambda request: Turn("Red.", cut_off=request.turn == 0), "cut off"),
        (lambda request: Turn(""), "empty"),
        (lambda request: Turn(calls=(ToolCall("Glob", {"pattern": "*"}),)), '"max_turns"'),
    ],
)
def test_an_unfinished_reply_is_no_output(bench, claude, target, cause):
    bench.golden(item("Red.", "Red."), max_turns=2)
    claude.script = pipeline(target)
    ran = bench.eval(backend=CLAUDE)
    assert (ran.code, ran.value("recall")) == (2, None) and cause in ran.err


def test_a_skill_that_did_not_load_is_an_error(bench, claude):
    bench.golden(item("Red.", "Red."), skill=None, target_path="../skills/echo")
    bench.write(".claude-plugin/plugin.json", {"name": "kit", "version": 5})
    bench.write("skills/echo/SKILL.md", SKILL)
    ran = bench.eval(backend=CLAUDE)
    assert (ran.code, ran.value("recall")) == (2, None) and "did not load the skill" in ran.err


def test_a_judge_that_changes_model_is_an_error_until_one_has_answered_all(bench, claude):
    bench.golden(item("Red.", "Red."), precision=0.5)
    script = pipeline()
    claude.script = lambda r: (
        replace(judge(r), model="old") if role_of(r) == "extractor" else script(r)
    )
    ran = bench.eval(backend=CLAUDE)
    assert ran.code == 2 and "changed model half-way" in ran.err
    claude.script, before = script, len(claude.requests)
    assert bench.eval(backend=CLAUDE).code == 0
    assert [role_of(request) for request in claude.requests[before:]] == ["extractor"]
