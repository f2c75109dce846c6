"""Workers, faults, locks and resuming, with real processes."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter

import pytest

from support.bench import SCRIPTS, SKILL, item, wait_for

posix = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and ps")


def items(count):
    return [item(f"Item {n}.", f"Item {n}.", "Other.") for n in range(count)]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def test_a_slow_target_holds_up_no_other_output(bench):
    bench.golden(*items(3))
    bench.rules({"role": "target", "when": "Item 0", "until": str(bench.dir / "go")})
    child = bench.start(*bench.eval_words("--workers", "2"))
    wait_for(lambda: len(bench.calls()) == 8)
    assert {call["case"] for call in bench.calls()} == {"b", "c"}
    bench.write("go", "")
    ran = bench.finish(child)
    assert ran.code == 1 and "12 jobs done" in ran.err


def test_a_busy_folder_is_refused_and_workers_are_capped(bench):
    bench.golden(*items(5))
    bench.rules({"until": str(bench.dir / "go")})
    child = bench.start(*bench.eval_words("--workers", "3"))
    wait_for(lambda: len(bench.jobs()) == 3)
    second = bench.eval()
    assert (second.code, len(bench.jobs())) == (2, 3) and "is busy" in second.err
    bench.write("go", "")
    assert bench.finish(child).code == 1


@posix
def test_a_time_out_kills_the_whole_tree_and_is_no_score(bench):
    bench.golden(*items(1))
    # A shell starts in time on a loaded machine. With -m its job gets a process group of its own.
    ran = bench.eval("--timeout", "0.5", "--command", "bash -mc 'sleep 60 & echo $! >>pids; wait'")
    assert (ran.code, ran.value("recall"), len(bench.calls())) == (2, None, 3)
    assert "timed out after 0.5 s" in ran.err
    wait_for(lambda: not any(map(is_alive, bench.read("pids").split())))


def test_a_failed_attempt_is_retried_after_a_growing_wait(bench):
    bench.golden(*items(1))
    bench.rules({"role": "target", "exit": 1, "times": 2})
    assert bench.eval().value("recall") == 0.5
    first, second, third = (call["at"] for call in bench.calls()[:3])
    assert second - first >= 0.375 and third - second >= 0.75


def test_no_key_reaches_a_file_or_a_message(bench):
    bench.golden(*items(1))
    bench.env["MY_API_KEY"] = "key-from-the-environment"
    bench.rules({"exit": 1, "stderr": "refused key-from-the-environment"})
    bench.backend[-1] += " key-in-the-command"
    ran = bench.eval()
    stored = "".join(path.read_text() for path in (bench.dir / "run").glob("*.*"))
    assert "refused [hidden]" in ran.err and "key-from-the" not in ran.err
    assert "key-from-the" not in stored and "key-in-the" not in stored


def test_a_key_in_a_reply_is_hidden_with_a_warning_but_plain_words_stay(bench):
    given = "a-value-that-the-input-holds"
    bench.golden(item(f"Red. {given}", "Red."))
    bench.env.update(MY_API_KEY="key-from-the-environment", DB_PASSWORD="postgres", A_TOKEN=given)
    bench.rules({"role": "target", "reply": f"Red. key-from-the-environment postgres {given}"})
    ran = bench.eval()
    assert bench.read("run/outputs/a/1.md") == f"Red. [hidden] postgres {given}"
    assert "key-from-the" not in bench.read("run/calls.jsonl")
    assert any("held a key" in warning for warning in ran.json["warnings"])


def test_half_written_files_of_a_killed_run_are_cleared_away(bench):
    bench.golden(*items(1))
    bench.eval()
    for name in (".0123456789ab.tmp", "outputs/a/.0123456789ab.tmp", "mine.tmp"):
        bench.write(f"run/{name}", "half")
    bench.eval()
    assert [path.name for path in bench.dir.rglob("*.tmp")] == ["mine.tmp"]


@posix
def test_a_command_that_does_not_exist_stops_the_run(bench):
    bench.golden(*items(4))
    ran = bench.eval("--command", "no-such-program")
    assert (ran.code, bench.calls()) == (2, []) and "cannot be run" in ran.err


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_every_finished_reply_and_prints_how_to_resume(bench, number):
    bench.golden(*items(3))
    bench.rules({"when": "Item 2", "spawn": str(bench.dir / "pids"), "sleep": 60})
    child = bench.start("eval", "golden", *bench.backend, "--canary=off", "--iterations=1")
    wait_for(lambda: len(bench.jobs()) == 9 and (bench.dir / "pids").exists())
    (run,) = bench.dir.glob("eval-runs/*")
    wait_for(lambda: len(bench.calls(run)) == 8)
    child.send_signal(number)
    ran = bench.finish(child)
    assert ran.code == 2 and "Interrupted" in ran.err
    wait_for(lambda: not any(map(is_alive, bench.read("pids").split())))
    bench.rules()
    assert (bench.run(*ran.printed("Continue with: ")).code, len(bench.jobs())) == (1, 9 + 4)


def test_after_kill_9_only_the_calls_in_flight_are_repeated(bench):
    bench.golden(*items(4))
    words = bench.eval_words("--workers", "2", "--canary", bench.canary(), "--json")
    kills = (2, 7, 13)
    stored = {}
    for calls in kills:
        child = bench.start(*words)
        wait_for(lambda: len(bench.jobs()) >= calls or child.poll() is not None)  # noqa: B023
        child.kill()
        bench.finish(child)
        asked = Counter(job["id"] for job in bench.jobs())
        for call in bench.calls():
            job = f"{call['role']}-{call['key'][:12]}"
            stored.setdefault(job, asked[job])
    ran = bench.run(*words)
    asked = Counter(job["id"] for job in bench.jobs())
    assert (ran.code, ran.value("recall"), ran.value("precision")) == (1, 0.5, 1)
    assert {job: asked[job] for job in stored} == stored
    assert len(asked) == len(bench.calls()) == 19 and sum(asked.values()) <= 19 + 2 * len(kills)


@pytest.mark.parametrize(("cut", "repeated"), [(1, 0), (25, 1)])
def test_a_torn_last_line_costs_at_most_its_own_call(bench, cut, repeated):
    bench.golden(*items(1))
    bench.eval()
    bench.write("run/calls.jsonl", bench.read("run/calls.jsonl")[:-cut])
    assert bench.eval("--iterations", "2").code == 1
    assert (len(bench.jobs()), len(bench.calls())) == (8 + repeated, 8)


def test_a_damaged_line_in_the_middle_is_named_and_nothing_is_lost(bench):
    bench.golden(*items(1))
    bench.eval()
    damaged = "oops" + bench.read("run/calls.jsonl")
    bench.write("run/calls.jsonl", damaged)
    ran = bench.eval()
    assert ran.code == 2 and "calls.jsonl: line 1: is damaged" in ran.err
    assert bench.read("run/calls.jsonl") == damaged


def test_running_again_asks_only_what_changed(bench):
    def asked(*more):
        bench.forget_jobs()
        ran = bench.eval(*more)
        assert (
            bench.run("check", "run", "--json").json["cases"][0]["iterations"]
            == ran.json["cases"][0]["iterations"]
        )
        return sorted(job["role"] for job in bench.jobs())

    bench.golden(*items(2))
    assert len(asked()) == 8
    assert asked("--min-recall", "0.1") == []
    bench.golden(item("Item 0.", "Item 0."))
    assert asked() == ["precision", "recall"]
    assert "target" not in asked("--judge-model", "another")
    bench.write("golden/skill/SKILL.md", SKILL + "edited")
    bench.rules({"role": "target", "reply": "Other."})
    assert len(asked()) == 8
    bench.write("golden/skill/SKILL.md", SKILL)
    assert asked() == []
    assert bench.read("run/outputs/a/1.md") == "Item 0."


def test_a_run_finishes_in_slices(bench):
    bench.golden(*items(1))
    bench.rules({"sleep": 0.1})
    ran = bench.eval("--pause-after", "0.05", "--workers", "1")
    for _ in range(3):
        assert ran.code == 2 and "Paused" in ran.err
        assert "stopped early" in bench.read("run/report.md")
        ran = bench.run(*ran.printed("Continue with: "))
    assert (ran.code, ran.value("recall"), len(bench.jobs())) == (1, 0.5, 4)


def test_a_folder_of_other_files_is_not_overwritten(bench):
    bench.golden(*items(1))
    bench.write("run/report.md", "mine")
    assert (bench.eval().code, bench.read("run/report.md")) == (2, "mine")


def test_a_newer_run_folder_is_left_alone(bench):
    bench.golden(*items(1))
    bench.eval()
    bench.write("run/run.json", {**json.loads(bench.read("run/run.json")), "schema_version": 99})
    assert "newer aissert" in bench.eval().err and "99" in bench.read("run/run.json")


def test_the_python_api_returns_the_exit_code(bench):
    bench.env["PYTHONPATH"] = str(SCRIPTS)
    code = "import aissert; print(*aissert.__all__, aissert.main(['check', 'nowhere']))"
    ran = bench.run("-c", code, program=[sys.executable])
    names = "AissertError Result __version__ check compare evaluate load_pack main validate_pack"
    assert ran.out == f"{names} 2\n"
