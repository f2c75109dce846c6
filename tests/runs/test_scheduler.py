"""The scheduler by itself, on jobs that are answered in this process."""

import os
import threading

import pytest

from aissert.core.caller import Caller
from aissert.core.request import (
    EXTRACTOR,
    PRECISION,
    RECALL,
    TARGET,
    ModelRef,
    Reply,
    Request,
    Slot,
)
from aissert.runs import scheduler
from aissert.runs.backlog import Backlog
from aissert.runs.budget import Limits
from aissert.runs.lane import Job, Lane
from aissert.runs.ledger import Ledger
from aissert.runs.pool import Pool

FREES = {TARGET: (EXTRACTOR, RECALL), EXTRACTOR: (PRECISION,)}


def job(case, role=TARGET):
    return Request(Slot(str(case), 1, role), ModelRef("a"), {"input": ""}, key=f"{case}-{role}")


def freed_by(slot):
    return [job(slot.case, role) for role in FREES.get(slot.role, ())]


class Chains:
    """A suite of the fact pipeline's shape, and its backend."""

    def __init__(self, count, answer):
        self.count, self.answer, self.closed = count, answer, threading.Event()

    def ready(self, after):
        return freed_by(after) if after else map(job, range(self.count))

    def halted(self):
        return False

    def run_checks(self, exchange):
        return {}

    def is_shared(self, job):
        return False

    def review(self, job, text):
        return None

    def call(self, job, timeout):
        return Reply(self.answer(job))

    def close(self):
        self.closed.set()


def run(chains, ledger, workers):
    endings, limits = [], Limits(workers, 60)
    scheduler.run([Lane(chains, chains, ledger, limits, endings.append)], Pool(limits), Caller())
    return endings[0]


@pytest.mark.parametrize("workers", [2, 8, 16, 32])
def test_no_worker_idles_until_the_last_round(workers):
    for outputs in range(2 * workers, 8 * workers):
        backlog, rounds = Backlog(workers), 0
        for case in range(outputs):
            backlog.add(Job(None, job(case)), begun=False)
        while backlog:
            rounds += 1
            for taken in filter(None, [backlog.take(0) for _ in range(workers)]):
                for following in freed_by(taken.request.slot):
                    backlog.add(Job(None, following), begun=True)
        assert rounds == -(-4 * outputs // workers), outputs


def test_a_reply_is_on_disk_before_a_job_that_rests_on_it_starts(tmp_path, monkeypatch):
    ledger, synced, fsync = Ledger(tmp_path), [""], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: fsync(fd) or synced.append(ledger.path.read_text()))

    def answer(job):
        before = {EXTRACTOR: TARGET, RECALL: TARGET, PRECISION: EXTRACTOR}.get(job.role)
        assert not before or f'"{job.slot.case}-{before}"' in synced[-1]
        return "ok"

    chains = Chains(10, answer)
    assert not run(chains, ledger, 4).stopped
    assert len(Ledger(tmp_path).calls) == 40


def test_a_bug_in_one_call_loses_no_other_reply(tmp_path):
    def answer(job):
        if job.slot.case == "2":
            raise ZeroDivisionError
        return str(chains.closed.wait(60))

    chains = Chains(3, answer)
    assert isinstance(run(chains, Ledger(tmp_path), 3).fault, ZeroDivisionError)
    assert [call.text for call in Ledger(tmp_path).calls] == ["True", "True"]


def test_a_terminal_that_is_gone_does_not_stop_the_run(tmp_path, monkeypatch):
    class Gone:
        def isatty(self):
            return True

        def write(self, text):
            raise OSError(5, "Input/output error")

    monkeypatch.setattr("sys.stderr", Gone())
    chains = Chains(2, lambda job: "ok")
    run(chains, Ledger(tmp_path), 2)
    assert len(Ledger(tmp_path).calls) == 8
