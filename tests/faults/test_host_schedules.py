"""Each schedule starts one run on a real host twice with broken streams, and then once without.

AISSERT_HOST_SCHEDULES sets how many are run on each host; `-k "codex-17"` picks one of them.
"""

import json
import os
import random
import signal
import threading
import time

import pytest

from faults.stormy_streams import PIECES, StormyStreams
from support.bench import item, wait_for

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")

SEEDS = range(int(os.environ.get("AISSERT_HOST_SCHEDULES", "1")))
ANSWER = "".join(PIECES).split()


class HostSchedule:
    """The skill promises a refund, which even seeds forbid and odd ones ask for."""

    def __init__(self, bench, host, seed):
        self.bench, self.dice, self.passes = bench, random.Random(seed), bool(seed % 2)
        self.weather = host.script = StormyStreams(seed, host)
        checks = [{"type": "contains" if self.passes else "not_contains", "value": "refund"}]
        source = " ".join(PIECES)
        judged = item(f"CASE-a {source}", "It is red.", "It is old.", checks=checks)
        bench.golden(judged, item(f"CASE-b {source}", checks=checks), precision=1, recall=0.5)
        if host.name == "codex":  # it asks again, as it does by default, but fewer times
            bench.add_programs("bwrap")  # it starts seconds later with its own copy
            path = bench.home / ".codex/config.toml"
            path.write_text(path.read_text().replace("max_retries=0", "max_retries=2"))
        self.words = bench.eval_words("--json", "--workers", self.dice.choice((1, 2)))

    def start(self, rate, number=None):
        bench, weather = self.bench, self.weather
        before, asked, due = self.ledger(), len(weather.asked), threading.Event()
        stored = {(c["role"], c["case"]) for c in self.accepted() if c["role"] == "target"}
        after = asked + self.dice.randrange(1, 8)
        weather.rate = rate
        weather.on_request = lambda: len(weather.asked) >= after and due.set()
        child = bench.start(*self.words)
        if number:
            wait_for(lambda: due.wait(0.05) or child.poll() is not None, 180)
            time.sleep(self.dice.random() / 2)
            child.send_signal(number)
        ran = bench.finish(child)
        print(f"{rate=} {number=}: exit {ran.code}\n{ran.err}")
        wait_for(lambda: not any(bench.tmp.glob("aissert-*")))
        assert self.ledger().startswith(before), "a stored reply was lost"
        assert not stored & set(weather.asked[asked:]), "a stored reply was asked again"
        keys = [call["key"] for call in self.accepted()]
        assert len(keys) == len(set(keys)), "a stored reply was asked again"
        for output in bench.dir.glob("run/outputs/*/1.md"):
            assert output.read_text().split() == ANSWER, "a piece was taken for the reply"
        assert "aissert itself failed" not in ran.err
        is_stopped = ran.code == 2 or (number and ran.code == -number)
        if not (rate and is_stopped):
            figures = (ran.value("precision"), ran.value("recall"), ran.value("check_rate"))
            assert (ran.code, figures) == ((0, (1, 0.5, 1)) if self.passes else (1, (1, 0.5, 0)))
        return ran.code

    def ledger(self):
        path = self.bench.dir / "run/calls.jsonl"
        data = path.read_bytes() if path.exists() else b""
        return data[: data.rfind(b"\n") + 1]

    def accepted(self):
        return [call for call in self.bench.calls() if call["status"] == "accepted"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_on_a_real_host_comes_through_broken_streams(bench, host, seed):
    schedule = HostSchedule(bench, host, seed)
    dice = schedule.dice
    number = dice.choice((signal.SIGKILL, signal.SIGTERM, signal.SIGINT))
    codes = [schedule.start(dice.choice((0.4, 0.6)), stop) for stop in (number, None)]
    schedule.start(0)
    print("schedule:", json.dumps({"exits": codes, "faults": schedule.weather.struck}))
