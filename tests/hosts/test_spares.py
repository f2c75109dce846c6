"""Claude Code's judges start before they are needed, serve one call each, and never linger."""

import json
import os
import signal
import threading

import pytest

from support.bench import item, wait_for
from support.hosts import pipeline, role_of
from support.processes import children_of, processes

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and ps")

ONE_AT_A_TIME = ("--backend", "claude", "--workers", "1")


def test_each_judge_gets_its_own_prompt_in_a_process_that_was_waiting(bench, claude):
    bench.golden(item("Red.", "Red."))
    answer, alive = pipeline("Red."), []

    def script(request):
        if role_of(request) != "target":  # the watchdog, this judge and the next
            wait_for(lambda: len(children_of(child.pid)) == 3)
            alive.append(children_of(child.pid))
        return answer(request)

    claude.script = script
    child = bench.start(*bench.eval_words(backend=ONE_AT_A_TIME))
    assert bench.finish(child).code == 0
    first, second, third = alive
    assert len(first & second) == len(second & third) == 2
    assert len(first | second | third) == 1 + 3 + 1
    judges = [request for request in claude.requests if role_of(request) != "target"]
    assert len({json.dumps(request.body["metadata"]) for request in judges}) == 3
    assert len({request.system for request in judges}) == 3
    assert [len([m for m in r.body["messages"] if m["role"] == "user"]) for r in judges] == [1] * 3
    assert third.isdisjoint(processes()) and not list(bench.tmp.glob("aissert-*"))


@pytest.mark.parametrize("number", ["SIGINT", "SIGKILL"])
def test_a_waiting_process_ends_with_the_run(bench, claude, number):
    bench.golden(item("Red.", "Red."))
    answer, judging, over = pipeline("Red."), threading.Event(), threading.Event()

    def script(request):
        if role_of(request) != "target":
            judging.set()
            over.wait(60)
        return answer(request)

    claude.script = script
    child = bench.start(*bench.eval_words(backend=ONE_AT_A_TIME))
    try:
        wait_for(lambda: judging.is_set() and len(children_of(child.pid)) == 3)
        family = children_of(child.pid)
        child.send_signal(getattr(signal, number))
        bench.finish(child)
        wait_for(lambda: family.isdisjoint(processes()) and not list(bench.tmp.glob("aissert-*")))
    finally:
        over.set()


def test_a_claude_that_ignores_the_judges_instructions_stops_the_run(bench, claude):
    bench.golden(item("Red.", "Red."))
    bench.add_programs("grep")
    real = next(bench.bin.glob("claude*"))
    deaf = bench.write("deaf", f'#!/bin/sh\ngrep -v control_request | "{real}" "$@"\n')
    deaf.chmod(0o755)
    bench.env["AISSERT_CLAUDE"] = str(deaf)
    ran = bench.eval(backend=ONE_AT_A_TIME)
    assert ran.code == 2 and "did not take a judge's prompt and schema" in ran.err
