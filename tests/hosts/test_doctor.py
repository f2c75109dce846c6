"""`doctor`, on the real hosts and a scripted model."""

import os

import pytest

from aissert.hosts.scripted.turns import Turn


def test_doctor_runs_a_skill_once_on_each_host(bench, codex, claude, sandbox):
    ran = bench.run("doctor", "--json")
    assert [name for name, status in ran.statuses.items() if status != "pass"] == ["openai key"]
    assert ran.code == 0
    for (request,) in (codex.requests, claude.requests):
        assert "Use no tool. Reply: ok" in request.user_text


def test_doctor_fails_in_the_hosts_words_where_eval_would(bench, claude):
    claude.script = lambda request: Turn("Your credit balance is too low", status=400)
    ran = bench.run("doctor", "--backend", "claude", "--json")
    assert (ran.code, ran.statuses["claude login"], ran.statuses["claude call"]) == (
        1,
        "pass",
        "fail",
    )
    assert "redit balance is too low" in ran.out


def test_doctor_calls_no_host_that_has_no_login(bench, codex, claude):
    for name in ("ANTHROPIC_API_KEY", "DUMMY_KEY"):
        del bench.env[name]
    ran = bench.run("doctor")
    assert ran.code == 1 and "claude auth login" in ran.out and "needs DUMMY_KEY" in ran.out
    assert ran.out.count("not tried: no login") == 2


def test_doctor_tries_an_api_that_is_named(bench, serve):
    server = serve(lambda request: Turn("ok") if request.model == "m" else Turn("no", status=404))
    words = ["doctor", "--backend", "openai", "--base-url", f"{server.url}/v1", "--model"]
    assert [bench.run(*words, model).code for model in ("m", "other")] == [0, 1]


@pytest.mark.skipif(os.name == "nt", reason="uses a shell script")
def test_doctor_notices_a_claude_that_stops_isolating(bench, claude):
    drifted = bench.write("drifted", '#!/bin/sh\nexec claude "$@" --tools Read\n')
    drifted.chmod(0o755)
    bench.env["AISSERT_CLAUDE"] = str(drifted)
    ran = bench.run("doctor", "--offline", "--json")
    assert claude.requests == []
    assert (ran.code, ran.statuses["claude isolation"]) == (1, "fail") and "Read" in ran.out


def test_doctor_names_a_program_that_is_not_where_it_was_said_to_be(bench):
    bench.env |= {"AISSERT_CODEX": "lost/codex", "OPENAI_API_KEY": "dummy"}
    ran = bench.run("doctor")
    assert ran.code == 1 and "AISSERT_CODEX is lost/codex" in ran.out
