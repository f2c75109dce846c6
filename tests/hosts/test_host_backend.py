"""The `host` backend's protocol, with the test as the relaying agent."""

import json
import sys

import pytest

from support import model
from support.bench import LIMITED, SCRIPTS, item

HOST = ["--backend", "host"]


def pending(bench):
    return [json.loads(path.read_bytes()) for path in sorted(bench.dir.glob("run/pending/*"))]


def hand_in(bench, job, text=None):
    text = model.answer(job["role"], job["payload"]) if text is None else text
    assert bench.run("reply", "run", job["id"], "-", stdin=text).code == 0


def test_a_run_goes_round_by_round_with_every_target_first(bench):
    bench.golden(item("A.", "A.", "SECRET."), item("B.", "B."))
    ran, rounds = bench.eval("--canary", bench.canary(), backend=HOST), []
    hand_in(bench, pending(bench)[0])
    while (ran := bench.run(*ran.printed("Continue with: "))).code == 3:
        jobs = pending(bench)
        assert ran.json["verdict"] == "waiting"
        assert [job["id"] for job in ran.json["pending"]] == [job["id"] for job in jobs]
        rounds.append([job["role"] for job in jobs])
        for job in jobs:
            assert bench.read(f"run/messages/{job['id']}.txt").endswith(job["prompt"])
            hand_in(bench, job)
    assert rounds == [
        ["target"],
        ["extractor", "precision", "recall"],
        ["extractor", "extractor", "recall", "recall"],
        ["precision", "precision"],
    ]
    assert (ran.code, ran.value("recall"), pending(bench)) == (0, 0.75, [])


def test_of_parallel_replies_one_wins_whole(bench):
    bench.golden(item("A.", "A."))
    bench.eval(backend=HOST)
    (job,) = pending(bench)
    texts = [f"Reply {n}.\n" * 5000 for n in range(6)]
    files = [bench.write(f"{n}.txt", text) for n, text in enumerate(texts)]
    children = [bench.start("reply", "run", job["id"], file) for file in files]
    stored = ["Stored" in bench.finish(child).out for child in children]
    assert stored.count(True) == 1
    assert bench.read(f"run/replies/{job['id']}") == texts[stored.index(True)]
    assert bench.calls() == []


def test_bad_replies_run_out_across_rounds(bench):
    bench.golden(item("A.", "A."), item("B.", "B."))
    ran, refused = bench.eval(backend=HOST), 0
    while ran.code == 3:
        for job in pending(bench):
            empty = job["payload"] == {"input": "A."}
            refused += empty
            hand_in(bench, job, "" if empty else None)
        ran = bench.eval(backend=HOST)
    assert (ran.code, refused, ran.statuses) == (2, 3, {"a": "error", "b": "pass"})
    assert (bench.eval(backend=HOST).code, len(pending(bench))) == (3, 1)


def test_a_reply_to_no_job_is_refused(bench):
    bench.golden(item("A.", "A."))
    bench.eval(backend=HOST)
    for job in ("target-000000000000", "../run"):
        assert bench.run("reply", "run", job, "-", stdin="x").code == 2
    assert not (bench.dir / "run/replies").exists()


def test_an_item_that_needs_tools_is_refused(bench):
    bench.golden(item("A.", "A.", tools=["Bash"]))
    ran = bench.eval(backend=HOST)
    assert ran.code == 2 and "a.json: the item needs Bash" in ran.err


def test_with_no_host_auto_lists_the_ways_and_the_fallback_relays(bench):
    bench.golden(item("A.", "A."))
    ran = bench.eval(backend=[])
    assert ran.code == 2 and "No model is available" in ran.err
    ran = bench.eval(backend=["--fallback", "host"])
    assert ran.code == 3 and "workers do not work here" in ran.err


def test_jobs_that_only_wait_use_up_no_limit_on_calls(bench):
    bench.golden(item("A.", "A."))
    ran = bench.eval("--iterations", "3", "--max-calls", "1", backend=HOST)
    assert (ran.code, len(pending(bench))) == (3, 3)


def test_a_reply_outlasts_a_ledger_that_cannot_be_written(bench):
    pytest.importorskip("resource")
    bench.golden(item("A.", "A."))
    bench.eval(backend=HOST)
    hand_in(bench, pending(bench)[0], "A.\n" * 50_000)
    limited = (sys.executable, "-c", LIMITED, "100000", str(SCRIPTS / "run.py"))
    ran = bench.run(*bench.eval_words(backend=HOST), program=limited)
    assert ran.code == 2 and "calls.jsonl: cannot be written" in ran.err
    assert bench.eval(backend=HOST).code == 3
    assert [call["role"] for call in bench.calls()] == ["target"]


def test_an_empty_name_for_the_replys_file_is_the_callers_mistake(bench):
    ran = bench.run("reply", "run", "job", "")
    assert ran.code == 2 and "argument FILE: is empty" in ran.err and "Traceback" not in ran.err
