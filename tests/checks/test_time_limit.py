"""No pattern or schema outlasts --timeout or a signal."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import aissert
from aissert.checks import time_limit
from aissert.checks.patterns import search
from aissert.checks.subject import Subject
from aissert.checks.vocabulary import parse_check, run_check
from aissert.core.errors import NoAnswer
from aissert.core.evidence import Evidence, ToolUse
from aissert.core.process import Children
from aissert.formats.fields import Diagnostics, Fields
from support.bench import item, wait_for

SLOW = r"^(\w+\s?)+$"
SENTENCE = "The ferry to the northern islands leaves the harbour at seventeen every day!"
LEVELS = {f"n{n}": {"anyOf": [{"$ref": f"#/$defs/n{n + 1}"}] * 2} for n in range(30)}
DEEP = {"$ref": "#/$defs/n0", "$defs": {**LEVELS, "n30": {"type": "null"}}}


def check(**keys):
    return parse_check(Fields(keys, "", Diagnostics()), "slow")


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"type": "not_regex", "pattern": SLOW}, SENTENCE),
        ({"type": "regex", "pattern": "a.*a.*a.*a.*b"}, "a" * 3000),
        ({"type": "regex", "pattern": "a?" * 40 + "a" * 40}, "a" * 40),
        ({"type": "regex", "pattern": r"\s+$"}, " " * 500_000 + "x"),
        ({"type": "regex", "pattern": "(a+) + b", "flags": "x"}, "a" * 50),
        ({"type": "json_shape", "schema": {"pattern": SLOW}}, f'"{SENTENCE}"'),
        ({"type": "json_shape", "schema": DEEP}, "1"),
        ({"type": "tool_called", "tool": "run", "result_match": SLOW}, ""),
    ],
    ids=range(8),
)
def test_a_slow_check_gives_no_answer_in_time_and_the_next_one_runs(keys, text):
    evidence = Evidence((ToolUse("run", "Bash", "", {}, SENTENCE),))
    with time_limit.of_command(0.2) as limit:
        with pytest.raises(NoAnswer, match=r'"slow" .* did not end within 0\.2 s'):
            run_check(check(**keys), Subject(text, evidence=evidence))
        limit.timeout = 20
        assert search("(ab)+", "xabab") == "abab"


def test_the_child_finds_what_re_finds_and_only_one_is_started(monkeypatch):
    started, start = [], Children.started
    monkeypatch.setattr(Children, "started", lambda *a: started.append(a) or start(*a))
    with time_limit.of_command(None):
        assert search(r"\b(refund|credit)\b", "A credit. " * 9000) == "credit"
        assert search(r"\d+ passed", "3 passed" * 200) == "3 passed" and not started
        assert search("(é.)+", "\ud800😀É1é2", re.IGNORECASE) == "É1é2"
        assert [search(p, "abc" * 90_000) for p in ("(x)*", "(x)+")] == ["", None]
    assert len(started) == 1


def test_unclosed_markup_is_traced_in_linear_time():
    rule, began = check(type="numbers_trace", sources=["s"]), time.process_time()
    assert run_check(rule, Subject("<!-- <script " * 20_000 + "5", files={"s": "5"})).passed
    assert time.process_time() - began < 5


def test_a_run_keeps_its_reply_and_check_is_bounded_in_a_thread_too(bench):
    bench.golden(item(SENTENCE, checks=[{"id": "words", "type": "regex", "pattern": SLOW}]))
    ran = bench.eval("--timeout", "3")
    assert ran.code == 2 and '"words"' in ran.err and "within 3 s" in ran.err
    assert [call["status"] for call in bench.calls()] == ["accepted"]
    assert "within 0.2 s" in bench.run("check", "run", "--timeout", "0.2").err
    with ThreadPoolExecutor() as pool, pytest.raises(aissert.AissertError, match='"words"'):
        pool.submit(aissert.check, bench.dir / "run", timeout=0.2).result(20)


@pytest.mark.skipif(os.name == "nt", reason="needs SIGTERM")
def test_a_signal_ends_a_slow_oracle_within_the_scheduler(bench):
    bench.golden(item("Go.", oracles=[{"type": "regex", "file": "a", "pattern": SLOW}]))
    bench.rules({"role": "target", "write": {"a": SENTENCE}})
    child = bench.start(*bench.eval_words())
    wait_for(bench.calls)
    child.terminate()
    ran = bench.finish(child)
    assert ran.code == 2 and "Interrupted" in ran.err and "did not end" not in ran.err
