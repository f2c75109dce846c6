"""`aissert.evaluate`, `check` and `compare`, in this process."""

import inspect
import os
import signal
import threading
from pathlib import Path

import pytest

import aissert
from aissert.cli import check, compare, evaluate
from aissert.cli.options import Parser
from support.bench import item, lines, wait_for


@pytest.fixture
def run(bench, monkeypatch):
    """Evaluates a skill that covers one of two facts."""
    monkeypatch.chdir(bench.dir)
    bench.golden(item(lines("Red.", "Pink."), "Red.", "Blue is missing."))
    usual = {"backend": "command", "command": bench.command, "iterations": 1, "canary": "off"}
    return lambda golden="golden", **more: aissert.evaluate(golden, **{**usual, **more})


def test_a_result_is_what_the_command_line_gives(bench, run, capfd):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    result = run(run_dir="runs/a")
    assert capfd.readouterr() == ("", "") and Path.cwd() == bench.dir
    assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == handlers
    recall = result.metrics["recall"]
    assert (result.verdict, recall.value, type(recall.value)) == ("fail", 0.5, float)
    assert recall.low < 0.5 < recall.high and isinstance(result, aissert.Result)
    assert result.to_dict() == bench.eval("--run-dir", "runs/a").json
    with pytest.raises(AssertionError, match=r"(?s)Missing facts.*Blue is missing"):
        result.assert_passed()


def test_check_and_compare_return_the_same_type(run):
    run(run_dir=Path("a"), min_recall=0.5).assert_passed()
    run(run_dir="b", item="a", min_covered_to_total_reference_facts_ratio=0.5).assert_passed()
    assert aissert.check("a").verdict == "fail"
    aissert.check("a", gate={"min_covered_to_total_reference_facts_ratio": 0.5}).assert_passed()
    compared = aissert.compare("a", "b", run_dir="both")
    assert (compared.verdict, compared.metrics["recall_delta"].value) == ("pass", 0)
    assert Path("both/report.html").is_file()


def test_a_threshold_counts_as_it_is_written(bench, run):
    """As a float, 0.1 is a little more than a tenth."""
    bench.golden(item("F0.", *(f"F{n}." for n in range(10))))
    assert run(min_recall=0.1).verdict == "pass"


def test_a_fault_and_a_wait_are_verdicts(bench, run):
    bench.rules({"role": "recall", "reply": "nonsense"})
    failed = run()
    with pytest.raises(AssertionError, match="the reply was refused"):
        failed.assert_passed()
    waiting = run(backend="host", command=None)
    assert (failed.verdict, failed.metrics["recall"].value) == ("error", None)
    assert (waiting.verdict, len(waiting.to_dict()["pending"])) == ("waiting", 1)


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"golden": "nowhere"}, "nowhere: is not a folder"),
        ({"golden": None}, "golden_set: None is not a path"),
        ({"iterations": 0}, "iterations: .* 1 or more"),
        ({"iterations": True}, "iterations: "),
        ({"workers": 2.5}, "workers: "),
        ({"min_recall": 80}, "min_recall: .* from 0 to 1"),
        ({"timeout": float("nan")}, "timeout: "),
        ({"backend": "gpt"}, "backend: 'gpt' is not one of"),
        ({"command": ["./model"]}, "command: .* not a string"),
        ({"gate": {"recall": 1}}, "gate: .* is not one of"),
        ({"shard": "3/2"}, "shard: "),
        ({"lift": "no"}, "lift: .* True or False"),
        ({"item": ["a", "z"]}, 'no item has "z"'),
        ({"input_price": 1}, "go together"),
        ({"run_dir": "golden/manifest.json/run"}, "manifest.json"),
    ],
)
def test_bad_input_raises_before_any_call(bench, run, keywords, message):
    with pytest.raises(aissert.AissertError, match=message):
        run(**keywords)
    assert bench.jobs() == []


def test_it_runs_outside_the_main_thread(run):
    found = []
    thread = threading.Thread(target=lambda: found.append(run().verdict))
    thread.start()
    thread.join()
    assert found == ["fail"]


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_ctrl_c_saves_the_run_and_reaches_the_caller(bench):
    bench.golden(item("Red.", "Red."))
    bench.rules({"role": "recall", "sleep": 30})
    call = f"aissert.evaluate('golden', command={bench.command!r}, canary='off', run_dir='run')"
    code = f"import aissert\ntry: {call}\nexcept KeyboardInterrupt: print('mine')"
    bench.env["PYTHONPATH"] = str(Path(aissert.__file__).parents[1])
    child = bench.start(code, program=["python3", "-c"])
    wait_for(lambda: bench.jobs("recall"))
    child.send_signal(signal.SIGINT)
    assert bench.finish(child).out == "mine\n" and bench.calls()


@pytest.mark.parametrize(
    "module, function",
    [(evaluate, aissert.evaluate), (check, aissert.check), (compare, aissert.compare)],
)
def test_every_option_is_a_keyword(module, function):
    parser = Parser(add_help=False)
    module.configure(parser)
    flags = {flag[2:].replace("-", "_") for flag in parser._option_string_actions}
    other_names = {check: {"run_dir"}, compare: {"out"}}.get(module, set())
    assert flags - other_names <= set(inspect.signature(function).parameters)
