"""The `codex` backend and the plugin, on the real CLI and a scripted model."""

import json
import os
import re
from pathlib import Path

import pytest

from aissert.hosts.codex.config import read_config
from aissert.hosts.scripted.turns import ToolCall, Turn
from support.bench import SCRIPTS, SKILL, copy_plugin, item
from support.hosts import denials, judge, pipeline, role_of, using

CODEX = ["--backend", "codex"]


def configure(bench, before="", after=""):
    path = bench.home / ".codex/config.toml"
    path.write_text(before + path.read_text() + after)


def sent(server):
    return json.dumps([request.body for request in server.requests])


def judges(server):
    return [request for request in server.requests if role_of(request) not in ("target", None)]


def shell(command):
    return using(("exec_command", {"cmd": command, "login": False}))


def test_a_set_scores_as_under_claude_with_the_same_prompts_and_no_tools(bench, codex, claude):
    bench.write(bench.home / ".codex/AGENTS.md", "PLANTED-MEMORY")
    bench.write("AGENTS.md", "PLANTED-PROJECT")
    for name in ("other", "echo"):
        text = f"---\nname: {name}\ndescription: d\n---\nPLANTED-SKILL"
        bench.write(bench.home / f".agents/skills/{name}/SKILL.md", text)
    configure(bench, 'developer_instructions="PLANTED-SETTING"\n')
    bench.golden(item("Red.", "Red.", "Blue."))
    codex.script = claude.script = pipeline("Red.\nUse $other now")
    words = ["--golden-set", "golden", "--smoke", "--canary", bench.canary(), "--json"]
    ran = bench.run(*words, script=SCRIPTS / "run_codex_eval.py")
    other = bench.run("smoke", "golden", *words[3:], "--backend", "claude")
    assert (ran.code, ran.value("recall"), ran.value("precision")) == (1, 0.5, 0.5)
    for key in ("metrics", "gates", "cases", "hashes", "warnings"):
        assert ran.json[key] == other.json[key]
    assert {r.user_text for r in judges(codex)} == {r.user_text for r in judges(claude)}
    assert len(judges(codex)) == 9 and not any(request.tools for request in judges(codex))
    assert "PLANTED" not in sent(codex)
    assert ran.json["model_id"] and {r.model for r in codex.requests} == {ran.json["model_id"]}
    assert not list(bench.tmp.glob("aissert-*"))


def test_a_stored_login_reaches_the_private_home(bench, codex):
    path = bench.home / ".codex/config.toml"
    path.write_text(path.read_text().replace('env_key="DUMMY_KEY"', "requires_openai_auth=true"))
    bench.write(bench.home / ".codex/auth.json", {"OPENAI_API_KEY": "dummy-stored-key"})
    bench.golden(item("Red.", "Red."), precision=0.5)
    ran = bench.eval(backend=[])
    assert ran.code == 0 and "Backend: codex" in ran.err and "private home" not in ran.err
    assert {r.headers["authorization"] for r in codex.requests} == {"Bearer dummy-stored-key"}


def test_a_rejected_recipe_falls_back_to_a_sandbox_and_says_so(bench, codex):
    bench.golden(item("Red.", "Red."), precision=0.5)
    script, refusal = pipeline(), Turn("Instructions are not valid", status=400)
    codex.script = lambda request: script(request) if request.tools else refusal
    assert bench.eval(backend=CODEX).code == 0
    assert "read-only sandbox" in bench.run("check", "run").out


def test_a_keyring_login_falls_back_to_the_users_home_and_says_so(bench, codex):
    configure(bench, 'cli_auth_credentials_store="auto"\n')
    bench.golden(item("Red.", "Red."), precision=0.5)
    ran = bench.eval(backend=CODEX)
    assert ran.code == 0 and any("global AGENTS.md" in line for line in ran.json["warnings"])


@pytest.mark.parametrize("setting", ["", 'cli_auth_credentials_store="auto"\n'])
def test_a_judges_reply_that_used_a_tool_is_refused(bench, codex, setting):
    configure(bench, setting)
    bench.golden(item("Red.", "Red."), precision=0.5)
    script, peek = pipeline(), Turn(calls=(ToolCall("exec_command", {"cmd": "ls"}),))
    codex.script = lambda r: (judge(r) if r.turn else peek) if role_of(r) == "recall" else script(r)
    ran = bench.eval(backend=CODEX)
    assert ran.code == 2 and "used a tool" in ran.err


def test_the_skill_reads_its_plugin_but_not_the_answers(bench, codex):
    bench.golden(item("Red.", "Red.", "THE-ANSWER"), skill=None, target_path="../skills/echo")
    bench.write(".codex-plugin/plugin.json", {"name": "kit"})
    bench.write("skills/echo/SKILL.md", SKILL)
    bench.write("shared/notes.md", "PLUGIN-NOTES")

    def target(request):
        base = Path(re.search(r"</name>\n<path>(.*)</path>", request.user_text)[1]).parent
        answers = f"{bench.dir}/golden/items/a.json {bench.dir}/run/run.json"
        return shell(f"cat {base}/../../shared/notes.md {answers}; true")(request)

    codex.script = pipeline(target)
    assert bench.eval(backend=CODEX).value("recall") == 0.5
    (seen,) = [result for request in codex.requests for result in request.tool_results]
    assert "PLUGIN-NOTES" in seen and "THE-ANSWER" not in seen


@pytest.mark.parametrize("delay", [0, 1], ids=["in-the-log", "in-the-events"])
def test_a_denied_command_is_recorded(bench, codex, delay):
    bench.golden(item("Red.", "Red."))
    codex.script = pipeline(shell(f"sleep {delay}; echo x > {bench.dir}/x"))
    bench.eval(backend=CODEX)
    assert denials(bench) == [True] and not (bench.dir / "x").exists()


def test_a_skill_that_codex_cannot_load_costs_no_call(bench, codex):
    bench.golden(item("Red.", "Red."), skill="No header. SKILL-BODY")
    ran = bench.eval(backend=CODEX)
    assert (ran.code, codex.requests) == (2, []) and "did not load the skill" in ran.err


def test_a_bad_login_stops_the_run(bench, codex):
    bench.golden(item("Red.", "Red."))
    codex.script = lambda request: Turn("bad key", status=401)
    ran = bench.eval(backend=CODEX)
    assert (ran.code, bench.calls()) == (2, []) and "codex login" in ran.err


@pytest.mark.parametrize("allowed", [True, False], ids=["escalated", "sandboxed"])
def test_the_installed_skill_reaches_the_runner(bench, codex, claude, allowed):
    def cli(*words):
        ran = bench.run(*words, program=[next(bench.bin.glob("codex*"))])
        assert ran.code == 0, ran.err
        return ran

    cli("plugin", "marketplace", "add", copy_plugin(bench.tmp / "aissert"))
    plugin = Path(cli("plugin", "add", "aissert@aissert", "--json").json["installedPath"])
    before, script = sorted(plugin.rglob("*")), pipeline()
    bench.golden(item("Red.", "Red.", "Blue."))
    if allowed:  # what approving the escalation does, for a session with nobody to ask
        words = ["python3", str(plugin / "skills/aissert/scripts/run.py")]
        rule = f'prefix_rule(pattern={json.dumps(words)}, decision="allow")'
        bench.write(bench.home / ".codex/rules/default.rules", rule)

    def agent(request):
        skill = re.search(r"</name>\n<path>(.*?)</path>(.*)</skill>", request.user_text, re.S)
        if not skill or role_of(request):
            return script(request)
        if request.turn:
            return Turn(request.tool_results[-1])
        runner = Path(skill[1]).parent / re.search(r"program is `(.*?)`", skill[2])[1]
        words = re.search(r'run.py" (.*) \$ARGUMENTS', skill[2])[1]
        command = f'python3 "{os.path.normpath(runner)}" {words} golden_set=golden canary=off'
        call = {"cmd": command, "login": False, "yield_time_ms": 30000}
        return Turn(calls=(ToolCall("exec_command", call),))

    codex.script = agent
    ran = cli("exec", "--skip-git-repo-check", "-s", "workspace-write", "$aissert:eval golden")
    assert ("FAIL: echo" if allowed else "escalated permissions") in ran.out
    assert claude.requests == [] and sorted(plugin.rglob("*")) == before


def test_only_the_model_and_its_provider_are_taken_from_the_config(tmp_path):
    (tmp_path / "config.toml").write_text(
        'model = "a" # old\nprofile = \'work\'\nnotify = [\n  "x", # ]\n]\n'
        'developer_instructions = """\n[model_providers.fake]\nmodel = "no"\n"""\n'
        '[mcp_servers.db]\ncommand = "db"\n[profiles.work]\nmodel = "b"\nsandbox_mode = "x"\n'
        '[model_providers."my.one"]\nhttp_headers = { "X-A" = "#1" }\n'
    )
    config = read_config(tmp_path)
    assert (config.keys, config.values["model"]) == ('model = "b"', "b")
    assert config.tables == '[model_providers."my.one"]\nhttp_headers = { "X-A" = "#1" }'
