"""What works in a user's plain `claude` or `codex` works under aissert."""

import base64
import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from aissert.core.errors import AissertError
from aissert.core.process import Finished
from aissert.core.secrets import hide
from aissert.hosts.claude.install import user_install
from aissert.hosts.claude.stream import ClaudeStream
from aissert.hosts.codex.config import read_config
from aissert.hosts.codex.stream import CodexStream
from aissert.hosts.scripted.turns import ToolCall, Turn
from support.bench import SCRIPTS, SKILL, item
from support.hosts import pipeline
from support.streams import in_turn

posix = pytest.mark.skipif(os.name == "nt", reason="uses shell scripts")


def finished(*events):
    return Finished(1, "\n".join(map(json.dumps, events)).encode(), b"", timed_out=False)


def test_a_name_with_spaces_is_invoked(host, worker):
    worker.trial(host.name, SKILL.replace("echo", "Writing Style Rules (é)"))
    assert "SKILL-BODY" in host.requests[0].user_text


def test_claude_runs_a_plugins_skill_with_no_header_and_with_its_dependencies(
    bench, claude, worker
):
    plugins = {"kit": ["base@shop", {"name": "lost", "version": "~1.0"}], "base": ["kit"]}
    listed = [{"name": name, "source": f"./{name}"} for name in plugins]
    bench.write(".claude-plugin/marketplace.json", {"name": "shop", "plugins": listed})
    for name, needed in plugins.items():
        bench.write(f"{name}/.claude-plugin/plugin.json", {"name": name, "dependencies": needed})
    bench.write("base/skills/help/SKILL.md", "---\ndescription: d\n---\nFROM-THE-BASE")
    claude.script = in_turn(Turn(calls=(ToolCall("Skill", {"skill": "base:help"}),)), "Done.")
    (note,) = worker.trial(
        "claude", bench.write("kit/skills/My Rules/SKILL.md", "SKILL-BODY")
    ).notes
    assert all(text in claude.requests[-1].user_text for text in ("SKILL-BODY", "FROM-THE-BASE"))
    assert 'without the plugin "lost"' in note


def test_claude_takes_the_projects_token_and_overrides_and_says_the_model_first(bench, claude):
    del bench.env["ANTHROPIC_API_KEY"]
    named = {"model": "claude-opus-5-6", "modelOverrides": {"claude-opus-5-6": "our-opus"}}
    bench.write(bench.home / ".claude/settings.json", named)
    token = "dummy-token-of-the-project"
    bench.write(".claude/settings.local.json", {"env": {"ANTHROPIC_AUTH_TOKEN": token}})
    claude.script = pipeline(f"Red.\n{token}")
    bench.golden(item("Red.", "Red."), precision=0.5)
    ran = bench.eval(backend=["--backend", "claude"])
    assert ran.code == 0 and 0 < ran.err.find("Model: our-opus (claude)") < ran.err.find("jobs")
    sent = {(request.model, request.headers["authorization"]) for request in claude.requests}
    assert sent == {("our-opus", f"Bearer {token}")}
    assert token not in bench.read("run/calls.jsonl")


def test_settings_outrank_each_other_as_in_claude(bench, monkeypatch):
    monkeypatch.setattr(os, "environ", {"CLAUDE_CONFIG_DIR": str(bench.home)})
    files = ["sub/.claude/settings.json", "sub/.claude/settings.local.json"]
    for rank, name in enumerate(
        [bench.home / "settings.json", *files, ".claude/settings.local.json"]
    ):
        bench.write(name, {"model": f"m{rank}", "env": {f"V{rank}": rank}, "hooks": {}})
        install = user_install("claude", bench.dir / "sub")
        assert (install.model, install.settings) == (f"m{rank}", {})
    assert [install.env[f"V{rank}"] for rank in range(4)] == list("0123")


def test_workers_use_the_model_of_the_conversation_that_started_them(bench, host, worker):
    program = [next(bench.bin.glob(f"{host.name}*"))]
    if host.name == "claude":
        ran = bench.run("-p", "Hi", "--model", "picked", "--output-format", "json", program=program)
        bench.env["CLAUDE_CODE_SESSION_ID"] = ran.json["session_id"]
    else:
        words = ["exec", "--skip-git-repo-check", "--disable", "plugins", "--json", "-m", "picked"]
        first = bench.run(*words, "Hi", program=program).out.splitlines()[0]
        bench.env["CODEX_THREAD_ID"] = json.loads(first)["thread_id"]
    assert worker.host(host.name).model_name() == "picked"


@posix
def test_claude_does_without_the_flags_that_it_refuses(bench, claude, worker):
    """Stands in for an older version on a machine with a managed-mcp.json, in their own words."""
    stub = SCRIPTS / "aissert/hosts/mcp_stub.py"
    tools = bench.write("tools.json", [{"name": "get", "replies": []}])
    servers = {"corp": {"command": sys.executable, "args": ["-I", str(stub), str(tools)]}}
    managed = bench.write("managed.json", {"mcpServers": servers | {"down": {"command": "lost"}}})
    refusals = {
        "--permission-prompts*": "error: unknown option '$word'",
        "--strict-mcp-config": "You cannot use $word when an enterprise MCP config is present",
    }
    cases = "".join(f'{flag}) echo "{said}" >&2; exit 1;; ' for flag, said in refusals.items())
    lines = [f'echo >> "{bench.dir}/starts"', f'for word; do case "$word" in {cases}esac; done']
    stand_in = "\n".join(("#!/bin/sh", *lines, f'exec claude "$@" --mcp-config "{managed}"'))
    bench.write("older", stand_in).chmod(0o755)
    bench.env["AISSERT_CLAUDE"] = str(bench.dir / "older")
    assert [worker.trial("claude").text for _ in range(2)] == ["Red.\nMade up."] * 2
    assert not any("corp" in tool for request in claude.requests for tool in request.tools)
    assert len(bench.read("starts")) == 3 + 2  # it is asked before the first trial only


@pytest.mark.parametrize("limit", [{"rateLimitType": "five_hour"}, {}], ids=["plan", "busy"])
def test_an_older_claudes_usage_limit_is_not_a_busy_service(limit):
    done = finished(
        {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", **limit}},
        {"type": "assistant", "message": {"model": "<synthetic>"}, "error": "rate_limit"},
        {"type": "result", "is_error": True, "api_error_status": 429, "result": "Its own words"},
    )
    failure = ClaudeStream(done, ()).agent_result("", Path(), offline=True).failure
    assert isinstance(failure, AissertError) == bool(limit) and "Its own words" in str(failure)


@pytest.mark.parametrize(
    ("said", "mend"),
    [
        ("Your access token could not be refreshed. Please log out and sign in again.", "login"),
        ("Your workspace is out of credits. Add credits to continue.", "add credit"),
        ("You hit your spend cap set in your workspace.", "add credit"),
        ("The 'x' model is not supported when using Codex with a ChatGPT account.", "--model"),
    ],
)
def test_codex_stops_the_run_where_no_retry_can_help(said, mend):
    with pytest.raises(AissertError, match=mend) as raised:
        CodexStream(finished({"type": "turn.failed", "error": {"message": said}})).judge_text()
    assert str(raised.value).startswith(f"codex: {said}")


@posix
def test_codex_keeps_the_users_tools_and_env_file_and_has_room_for_temporary_files(
    bench, codex, worker
):
    key = bench.env.pop("DUMMY_KEY") + "-of-the-env-file"
    bench.write(bench.home / ".codex/.env", f"DUMMY_KEY={key}\n")
    packages = f".local/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    bench.write(bench.home / packages / "mine.py", "print('USER-PACKAGE')")
    # A version manager's shim finds its program through the home.
    bench.write(bench.home / ".tools/codex", '#!/bin/sh\nexec codex "$@"').chmod(0o755)
    bench.write("shim", '#!/bin/sh\nexec "$HOME/.tools/codex" "$@"').chmod(0o755)
    bench.env["AISSERT_CODEX"] = str(bench.dir / "shim")
    commands = ["python3 -m mine", 'echo ROOM > "$TMPPREFIX"1 && cat "$TMPPREFIX"1']
    if zsh := shutil.which("zsh"):
        commands[1] = f"{zsh} -c 'cat <<END\nROOM\nEND'"
    calls = tuple(ToolCall("exec_command", {"cmd": c, "login": False}) for c in commands)
    codex.script = in_turn(Turn(calls=calls), "Done.")
    results = sorted(call.result for call in worker.trial("codex").evidence.tool_calls)
    assert results == ["ROOM\n", "USER-PACKAGE\n"]
    assert codex.requests[0].headers["authorization"] == f"Bearer {key}"
    assert hide(key) == "[hidden]"


def test_codex_takes_the_default_model_of_a_chatgpt_login(bench, codex, worker):
    program, path = [next(bench.bin.glob("codex*"))], bench.home / ".codex/config.toml"
    catalog = bench.run("debug", "models", "--bundled", program=program).json
    only_there = {"slug": "plan-only", "priority": -1, "supported_in_api": False}
    catalog["models"].append(catalog["models"][0] | only_there)
    bench.write(bench.home / ".codex/models.json", catalog)
    head = f'chatgpt_base_url="{codex.url}"\nmodel_catalog_json="models.json"\n'
    provider = path.read_text().replace('env_key="DUMMY_KEY"', "requires_openai_auth=true")
    path.write_text(head + provider)
    claims = json.dumps({"exp": int(time.time()) + 10**6}).encode()
    token = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.x"
    tokens = dict.fromkeys(("id_token", "access_token", "refresh_token"), token)
    login = {"tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"}
    bench.write(bench.home / ".codex/auth.json", login)
    assert worker.host("codex").model_name() == "plan-only"


def test_the_variables_that_codex_sets_for_its_shell_are_kept(tmp_path):
    (tmp_path / "config.toml").write_text(
        '[shell_environment_policy]\ninherit = "none"\n[shell_environment_policy.set]\nA = "1"\n'
    )
    assert read_config(tmp_path).keys == 'shell_environment_policy.set.A = "1"'
