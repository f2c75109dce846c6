"""Each schedule starts one run several times in foul weather, and then once in fair.

AISSERT_FAULT_SCHEDULES sets how many are run, and AISSERT_FAULT_BACKENDS on which backends;
`-k "seed17-"` picks one of them.
"""

import json
import os
import random
import re
import shlex
import signal
import sys
import threading
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import pytest

from faults.stormy import KEY, StormyModel, job_of
from support.bench import LIMITED, SCRIPTS, SKILL, Ran, item, wait_for

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and file size limits")

BACKENDS = os.environ.get("AISSERT_FAULT_BACKENDS", "command,openai,anthropic").split(",")
SEEDS = range(int(os.environ.get("AISSERT_FAULT_SCHEDULES", "6")))
JOBS = 3 * 4 + 3
STARTS = 3
HASTY = Path(__file__).with_name("hasty.py")
CAUSES = re.compile(
    r"Interrupted|File too large|No usable temporary|timed out|connection failed|was cut off"
    r"|was empty|holds no reply|other than a JSON object|refused each time|command exited"
    r"|turned every call away|not a normal end|cut the prompt|over 16 MB"
)
CLEAN = {}


def outcome(results):
    """All of the results but what the faults themselves add to: calls, tokens and time."""

    def plain(value):
        if isinstance(value, dict):
            return {k: plain(v) for k, v in value.items() if not re.search("usage|seconds", k)}
        return list(map(plain, value)) if isinstance(value, list) else value

    return plain(results)


class Schedule:
    def __init__(self, bench, server, backend):
        self.bench, self.server, self.dice = bench, server, random.Random(server.seed)
        self.workers = self.dice.choice((1, 2, 4, 8))
        self.ledger = bench.dir / "run" / "calls.jsonl"
        # Recall is 0.5, so half the schedules pass and half fail.
        fails = server.seed // len(BACKENDS) % 2
        self.gate = ("0.5", "0.6")[fails]
        cases = [(f"CASE-{c} is red.", f"CASE-{c} is big.", f"CASE-{c} is old.") for c in "abc"]
        # Files make the command backend work in scratch folders.
        more = {"files": [{"path": "a.txt", "content": "a"}]} if backend == "command" else {}
        items = (item(f"{red}\n{big}", red, old, **more) for red, big, old in cases)
        bench.golden(*items, precision=0.5, grounding="reference", skill=SKILL + "Be exact. " * 900)
        bench.env.update(OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=KEY)
        worker = [sys.executable, "-S", str(Path(__file__).with_name("worker.py"))]
        bench.backend = ["--backend", backend] + (
            ["--command", shlex.join([*worker, str(server.port)])]
            if backend == "command"
            else ["--model", "m", "--base-url", f"http://127.0.0.1:{server.port}/v1"]
        )
        self.words = bench.eval_words("--json", "--canary", bench.canary())
        self.words += ["--workers", self.workers, "--min-recall", self.gate]
        if (backend, self.gate) not in CLEAN:
            ran = bench.run(*self.words, "--run-dir", "clean")
            assert (ran.code, ran.value("recall"), len(server.asked)) == (
                fails,
                0.5,
                JOBS,
            )
            sizes = [path.stat().st_size for path in bench.dir.glob("clean/*.*")]
            CLEAN[backend, self.gate] = (ran.code, outcome(ran.json), sizes)
            server.asked.clear()
        self.code, self.clean, self.sizes = CLEAN[backend, self.gate]

    def foul_start(self):
        dice, server = self.dice, self.server
        server.rate = dice.choice((0.1, 0.25, 0.5))
        number = dice.choice((None, signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT))
        limit = dice.randrange(dice.choice(self.sizes) * 5 // 4) if dice.random() < 0.4 else None
        if limit and self.ledger.exists() and dice.random() < 0.7:  # tear one of the next replies
            limit = self.ledger.stat().st_size + dice.randrange(1, 2000)
        # A kill follows a request, by a little, or else the start, by as long as a start takes.
        after, delay = dice.choice((0, *range(JOBS // 2))), dice.random() ** 3
        self.start(["--timeout", "0.3"], limit, number, after, delay * (0.1 if after else 0.6))

    def fair_start(self):
        self.server.rate = 0
        ran = self.start([])
        assert (ran.code, outcome(ran.json)) == (self.code, self.clean)
        assert len(self.stored()) == JOBS + len(self.stored("split"))  # each has two halves
        assert not [*self.bench.dir.rglob("*.tmp")], "half-written files are left"

    def start(self, more, limit=None, number=None, after=0, delay=0):
        bench, server = self.bench, self.server
        stored, lines, failures = self.stored(), self.whole_lines(), self.time_outs()
        split = self.stored("split")
        asked, answered = len(server.asked), len(server.answered)
        print(f"start: {server.rate=} {limit=} {number=} {after=} {delay=:.3f}")
        due = threading.Event()
        server.on_request = lambda: len(server.asked) - asked >= after and due.set()
        # Only the launcher itself can show what a signal does to its start.
        script = SCRIPTS / "run.py" if number and not after else HASTY
        limited = [] if limit is None else ["-c", LIMITED, str(limit)]
        child = bench.start(*self.words, *more, program=[sys.executable, "-S", *limited, script])
        if number:
            wait_for(lambda: not after or due.wait(0.05) or child.poll() is not None, 120)
            time.sleep(delay)
            child.send_signal(number)
        ran = self.finish(child, number)

        server.wait_until_alone()  # or a child process is left
        wait_for(lambda: not any(bench.tmp.glob("aissert-*")))  # or a scratch folder
        assert self.whole_lines().startswith(lines), "a stored reply was lost"
        assert not stored & set(server.asked[asked:]), "a stored reply was asked again"
        assert not split & set(server.asked[asked:]), "a job that was split was asked again"
        unstored = len(server.answered) - answered - len(self.stored() - stored)
        in_flight = self.workers if number or limit is not None else 0
        assert unstored <= in_flight + self.time_outs() - failures, "a reply was not stored"
        self.check_files(ran)
        self.check_verdict(ran, number)
        return ran

    def finish(self, child, number):
        """Not `Bench.finish`: Ctrl-C while Python is starting gives a traceback of its own."""
        try:
            out, err = child.communicate(timeout=180)
        finally:
            child.kill()
        print(f"exit {child.returncode}\n{err}")
        assert "Traceback" not in err or (number == signal.SIGINT and "KeyboardInterrupt" in err)
        return Ran(child.returncode, out, err)

    def check_verdict(self, ran, number):
        with suppress(FileNotFoundError):
            saved = json.loads(self.bench.read("run/results.json"))
            assert saved["verdict"] == "error" or outcome(saved) == self.clean
        if number and (ran.code == -number or "KeyboardInterrupt" in ran.err):
            return
        if ran.code == 2:
            assert CAUSES.search(ran.err), "exit 2 without its cause"
        else:
            assert (ran.code, outcome(ran.json)) == (self.code, self.clean)

    def check_files(self, ran):
        assert KEY not in ran.out + ran.err
        for folder in (self.bench.dir, self.bench.home, self.bench.tmp):
            for path in filter(Path.is_file, folder.rglob("*")):
                assert KEY.encode() not in path.read_bytes(), f"{path} holds the key"

    def whole_lines(self):
        data = self.ledger.read_bytes() if self.ledger.exists() else b""
        return data[: data.rfind(b"\n") + 1]

    def stored(self, status="accepted"):
        calls = (call for call in self.bench.calls() if call["status"] == status)
        return {job_of(call["role"], call["request"]["payload"]) for call in calls}

    def time_outs(self):
        """On a loaded machine a good reply, too, can come late."""
        return self.whole_lines().count(b"timed out")


@pytest.mark.parametrize(
    ("seed", "backend"),
    [pytest.param(n, name, id=f"seed{n}-{name}") for n, name in zip(SEEDS, cycle(BACKENDS))],
)
def test_a_run_comes_through_faults_with_the_clean_result(bench, seed, backend):
    with StormyModel(seed) as server:
        schedule = Schedule(bench, server, backend)
        for _ in range(STARTS):
            schedule.foul_start()
        schedule.fair_start()
        print(f"faults: {dict(server.struck)}")
