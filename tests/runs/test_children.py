"""Child processes and their scratch folders, when aissert is killed or the disk is full."""

import os
import signal
import sys
import threading
import tracemalloc

import pytest

from aissert.core.attempt import AttemptFailed
from aissert.core.process import Children
from support.bench import SCRIPTS, item, wait_for
from support.hosts import pipeline
from support.processes import children_of, processes
from support.verify import write_suite

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and ps")

HEAD = """
import os, resource, subprocess, sys
from aissert.core.process import Children
from aissert.core.watchdog import scratch_folder
"""


def python(bench, code):
    bench.env["PYTHONPATH"] = str(SCRIPTS)
    return bench.start("-c", HEAD + code, program=[sys.executable, "-S"])


def test_kill_9_ends_the_workers_what_they_started_and_the_watchdog(bench):
    bench.golden(item("Red.", "Red."), item("Blue.", "Blue."))
    pids = bench.write("pids", "")
    bench.rules({"spawn": str(pids), "sleep": 60})
    child = bench.start(*bench.eval_words())
    wait_for(lambda: len(pids.read_text().split()) == 4)
    direct = children_of(child.pid)
    family = direct | set(map(int, pids.read_text().split()))
    assert len(direct) == 2 + 1
    child.kill()
    bench.finish(child)
    wait_for(lambda: family.isdisjoint(processes()))


def test_kill_9_of_verify_ends_its_script_and_removes_its_copy(bench):
    pid = bench.write("pid", "")
    write_suite(bench, command=["sh", "-c", 'echo $$ > "$0"; sleep 60', str(pid)])
    child = bench.start("verify", "suite")
    wait_for(pid.read_text)
    assert any(bench.tmp.glob("*/tasks.json"))
    child.kill()
    bench.finish(child)
    wait_for(lambda: int(pid.read_text()) not in processes() and not any(bench.tmp.iterdir()))


def test_a_kill_at_the_moment_of_a_start_leaves_no_child(bench):
    code = """
start = subprocess.Popen
def start_and_die(command, **how):
    child = start(command, **how)
    if command[0] == "sleep":
        print(child.pid, flush=True)
        os.kill(os.getpid(), 9)
    return child
subprocess.Popen = start_and_die
Children().run(["sleep", "60"], "", 60)
"""
    pid = int(bench.finish(python(bench, code)).out)
    wait_for(lambda: pid not in processes())


def test_a_kill_of_the_whole_group_removes_scratch_folders_and_nothing_they_link_to(bench):
    kept = bench.write("kept/file", "mine")
    code = """
os.setsid()
with scratch_folder() as folder:
    (folder / "link").symlink_to(os.path.abspath("kept"))
    (folder / "a\\nb").mkdir()
    Children().run("echo > started; sleep 60", "", 60, folder)
"""
    child = python(bench, code)
    wait_for(lambda: any(bench.tmp.glob("*/started")))
    os.killpg(child.pid, signal.SIGKILL)
    bench.finish(child)
    wait_for(lambda: not any(bench.tmp.iterdir()))
    assert kept.read_text() == "mine"


def test_a_watchdog_that_was_killed_is_replaced(bench):
    code = """
print(Children().run("exit 3", "", 60).code, flush=True)
input()
Children().run("echo $$ > pid; sleep 60", "", 60)
"""
    child, pid = python(bench, code), bench.write("pid", "")
    assert child.stdout.readline() == "3\n"
    (watchdog,) = children_of(child.pid)
    os.kill(watchdog, signal.SIGKILL)
    wait_for(lambda: watchdog not in processes())
    print(file=child.stdin, flush=True)
    wait_for(pid.read_text)
    child.kill()
    bench.finish(child)
    wait_for(lambda: int(pid.read_text()) not in processes())


def test_a_run_that_starts_no_child_starts_no_watchdog(bench, serve):
    bench.golden(item("Red.", "Red."))
    seen = []

    def script(request):
        seen.append(children_of(child.pid))
        return pipeline("Red.")(request)

    backend = ["--backend", "openai", "--model", "m", "--base-url", serve(script).url]
    child = bench.start(*bench.eval_words(backend=backend))
    assert (bench.finish(child).code, seen) == (0, [set()] * 4)


def test_a_child_that_the_stop_killed_has_no_exit_code(tmp_path):
    """Or an oracle's command, killed by Ctrl-C, would be stored as one that the skill failed."""
    children = Children()

    def stop():
        wait_for((tmp_path / "started").exists)
        children.end_all()

    threading.Thread(target=stop).start()
    with pytest.raises(AttemptFailed, match="stopped"):
        children.run("echo > started; sleep 60", "", 60, tmp_path)


def test_output_that_a_full_disk_cut_short_is_not_taken_for_the_answer(bench):
    code = """
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
sys.dont_write_bytecode = True
try:
    print(Children().run([sys.executable, "-BSc", "import os; os.write(1, bytes(200))"], "", 60))
except Exception as error:
    print(error)
"""
    said = bench.finish(python(bench, code)).out
    assert said.startswith(f"{bench.tmp}: cannot be written (File too large). Free some space")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_scratch_folder_ends_what_we_left_in_it_and_nobody_elses(bench):
    code = """
with scratch_folder() as folder:
    detach = "import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True).pid)"
    ours = int(Children().run([sys.executable, "-c", detach], "", 60, folder).stdout)
    editor = subprocess.Popen(["sleep", "60"], cwd=folder, start_new_session=True)
try:
    editor.wait(0.5)
except subprocess.TimeoutExpired:
    print(ours)
editor.kill()
"""
    ours = int(bench.finish(python(bench, "import sys" + code)).out)
    wait_for(lambda: ours not in processes())


@pytest.mark.parametrize("stream", [1, 2])
@pytest.mark.parametrize("end", ["", "time.sleep(60)"])
def test_a_childs_flood_ends_it_and_is_never_read(stream, end):
    flood = f"import os, time; os.ftruncate({stream}, 120 * 2**20); {end}"
    tracemalloc.start()
    try:
        with pytest.raises(AttemptFailed, match=r"the output of python\S* is over 64 MB"):
            Children().run([sys.executable, "-S", "-c", flood], "", 50)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10_000_000


def test_a_commands_huge_reply_is_exit_2(bench):
    bench.golden(item("Red.", "Red."))
    flood = "python3 -S -c 'import os; os.ftruncate(1, 17 * 2**20)'"
    ran = bench.eval("--max-calls", "1", backend=["--command", flood])
    assert ran.code == 2 and "the command's output is over 16 MB" in bench.calls()[0]["problem"]
