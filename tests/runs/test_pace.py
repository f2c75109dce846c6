"""Busy services, and the limits that a user sets on a run."""

import threading
import time
from itertools import count

import pytest

from aissert.hosts.scripted.server import ScriptedModel
from aissert.hosts.scripted.turns import Turn
from aissert.runs.budget import Limits
from aissert.runs.pace import Pace
from support.bench import item, wait_for
from support.hosts import pipeline, role_of

BUSY = Turn("slow down", status=429, headers={"Retry-After": "0"})
FAIR = pipeline("Red.")


@pytest.fixture
def api(bench, serve):
    bench.golden(item("Red.", "Red."))
    server = serve(FAIR)
    bench.backend = ["--backend", "openai", "--model", "m", "--base-url", server.url]
    return server


def statuses(bench):
    return [call["status"] for call in bench.calls()]


def test_calls_that_were_in_flight_together_slow_the_run_once():
    pace = Pace(Limits(16, 300))
    for _ in range(16):
        pace.turned_away(started=0, now=1, wait=None)
    assert pace.width == 8 and 1.375 <= pace.next_start <= 1.625
    pace.turned_away(started=0, now=1, wait=30)
    assert (pace.width, pace.next_start) == (8, 31)


@pytest.mark.parametrize("wait", [None, 0, 1, 20])
def test_a_storm_is_waited_out_for_longer_than_a_minute_and_without_hammering(wait):
    pace, now, rounds = Pace(Limits(16, 300)), 0, 1
    while not pace.turned_away(now, now, wait):
        now, rounds = pace.next_start, rounds + 1
    assert 90 <= now <= 110 and rounds < 100 and pace.width == 1


def test_an_answer_ends_a_storm_and_thirty_win_back_sixteen_workers():
    pace = Pace(Limits(16, 300))
    for now in range(0, 1000, 50):
        assert pace.turned_away(now, now, None) is None
        pace.answered()
    for _ in range(30):
        pace.answered()
    assert (pace.width, pace.slowed) == (16, False)


def test_a_run_slows_as_a_whole_and_then_recovers_its_full_pace(bench, api):
    numbers, flying, crowds = count(), set(), []
    together, guard = threading.Barrier(4), threading.Lock()

    def script(request):
        with guard:
            number = next(numbers)
            flying.add(number)
            crowds.append(len(flying))
        if number < 4 or 24 <= number < 28:
            together.wait(60)  # breaks, and fails the test, unless four calls are in flight
        time.sleep(0.02)
        flying.discard(number)
        return BUSY if number < 12 else FAIR(request)

    api.script = script
    assert bench.eval("--iterations", "10", "--workers", "4").code == 0
    assert crowds[8:13] == [1] * 5 and max(crowds[24:]) == 4


def test_a_long_storm_costs_no_attempt(bench, api):
    answers = [Turn(), Turn(), *[BUSY] * 12]
    api.script = lambda request: answers.pop() if answers else FAIR(request)
    assert bench.eval().code == 0
    assert statuses(bench) == ["busy"] * 12 + ["rejected"] * 2 + ["accepted"] * 4


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        (BUSY, "has turned every call away"),
        (Turn("slow down", status=429, headers={"Retry-After": "3600"}), "a wait of 3600 s"),
    ],
)
def test_a_storm_without_end_stops_resumably(bench, api, turn, cause):
    api.script = lambda request: FAIR(request) if role_of(request) == "target" else turn
    ran = bench.eval("--timeout", "2")
    assert (ran.code, ran.value("recall")) == (2, None) and "failed" not in statuses(bench)
    assert cause in ran.err and "HTTP 429: slow down" in ran.err
    api.script, api.requests = FAIR, []
    assert (bench.run(*ran.printed("Continue with: ")).code, len(api.requests)) == (0, 3)


def test_a_job_that_is_always_turned_away_holds_up_no_other(bench, api):
    bench.golden(item("Poison.", "Red."), *[item("Red.", "Red.")] * 3)
    broken = Turn("crashed", status=500, headers={"Retry-After": "0"})
    api.script = lambda request: broken if "Poison" in request.user_text else FAIR(request)
    ran = bench.eval("--timeout", "2", "--workers", "1")
    assert statuses(bench)[:14] == ["busy", *["accepted"] * 12, "busy"]
    assert ran.code == 2 and "a #1, target" in ran.err and "crashed" in ran.err


def test_a_server_that_restarts_is_waited_for(bench):
    bench.golden(item("Red.", "Red."))
    with ScriptedModel(FAIR) as server:

        def last_words(request):
            server.shutdown()
            server.socket.close()
            return Turn("Red.", headers={"Connection": "close"})

        server.script = last_words
        backend = ["--backend", "openai", "--model", "m", "--base-url", server.url]
        child = bench.start(*bench.eval_words("--workers", "1", backend=backend))
        wait_for(lambda: len(bench.calls()) > 1)

    class Restarted(ScriptedModel):
        def server_bind(self):
            self.server_address = server.server_address
            super().server_bind()

    with Restarted(FAIR):
        assert bench.finish(child).code == 0
    assert set(statuses(bench)) == {"accepted", "busy"}


def test_max_calls_is_exact_and_resumable(bench, api):
    ran = bench.eval("--iterations", "3", "--max-calls", "6")
    assert (ran.code, ran.value("recall"), len(api.requests)) == (2, None, 6)
    assert "Stopped at --max-calls 6" in ran.err
    assert (bench.run(*ran.printed("Continue with: ")).code, len(api.requests)) == (0, 12)


def test_max_cost_stops_at_the_call_that_reaches_it_and_is_resumable(bench, api):
    a_dollar_a_token = ("--input-price", "1000000", "--output-price", "0", "--workers", "1")
    assert bench.eval("--run-dir", "whole", *a_dollar_a_token).code == 0
    first, second, *_ = (call["usage"]["input_tokens"] for call in bench.calls("whole"))
    ran = bench.eval("--max-cost", first + 1, *a_dollar_a_token)
    assert (ran.code, len(bench.calls())) == (2, 2)
    assert f"Stopped at --max-cost, having spent {first + second}.0000 USD" in ran.err
    assert (bench.eval(*a_dollar_a_token).code, len(api.requests)) == (0, 8)


def test_max_cost_stops_a_backend_that_reports_no_usage(bench):
    bench.golden(item("Red.", "Red."))
    ran = bench.eval("--max-cost", "5", "--input-price", "1", "--output-price", "1")
    assert (ran.code, len(bench.jobs())) == (2, 1) and "--max-cost cannot be kept" in ran.err


def test_rpm_spaces_the_calls_of_all_workers(bench, api):
    arrivals = []
    api.script = lambda request: arrivals.append(time.monotonic()) or FAIR(request)
    began = time.monotonic()
    assert bench.eval("--iterations", "2", "--rpm", "150").code == 0
    assert len(arrivals) == 8
    assert all(at - began >= 0.4 * number for number, at in enumerate(arrivals))
