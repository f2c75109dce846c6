"""Scripts and pinned models are a part of what a recording speaks for."""

import pytest

from aissert.suites.command_files import command_files
from support.bench import SCRIPTS, item

FILES = {
    "check.py": "import helper\nopen('data/want.json')",
    "helper.py": "",
    "data/want.json": "{}",
    "data/other.json": "{}",
    "my tests/test_a.py": "",
    "README.md": "",
}
WITH_CHECK = ["check.py", "data/want.json", "helper.py"]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (["python3", "${SUITE}/check.py"], WITH_CHECK),
        (["sh", "-c", 'python3 "${SUITE}/check.py" && true'], WITH_CHECK),
        (["sh", "-c", "cd ${SUITE} && python3 check.py"], WITH_CHECK),
        (["pytest", "${SUITE}/my tests"], ["my tests/test_a.py"]),
        (["diff", "--to=${SUITE}/data/other.json", "a"], ["data/other.json"]),
        (["python3", "check.py"], []),
    ],
)
def test_the_files_that_a_command_runs(bench, command, files):
    for name, text in FILES.items():
        bench.write(f"suite/{name}", text)
    assert list(command_files([command], bench.dir / "suite")) == files


def test_an_edited_oracle_makes_a_recording_stale_and_runs_again_for_free(bench):
    oracle = {"type": "command_succeeds", "command": ["python3", "${SUITE}/check.py"]}
    bench.golden(item("Go.", oracles=[oracle]), precision=None, recall=None)
    bench.write("golden/check.py", "import helper")
    bench.write("golden/helper.py", "")
    assert bench.eval().code == 0
    bench.write("golden/helper.py", "raise SystemExit(1)")
    ran = bench.run("check", "run")
    assert ran.code == 2 and "(helper.py changed), so the recording is stale" in ran.err
    assert bench.eval().value("task_success_rate") == 0 and len(bench.jobs("target")) == 1


def test_an_edited_server_makes_a_recording_stale_and_its_data_does_not(bench, claude):
    stub = (SCRIPTS / "aissert/hosts/mcp_stub.py").read_text(encoding="utf-8")
    server = {"command": "python3", "args": ["${SUITE}/desk.py", "${SUITE}/tools.json"]}
    case = item("Go.", checks=[{"type": "contains", "value": "Red."}])
    bench.golden(case, precision=None, recall=None, mcp={"desk": server})
    bench.write("golden/desk.py", stub)
    bench.write("golden/tools.json", [{"name": "get", "replies": []}])
    bench.backend = ["--backend", "claude"]
    assert bench.eval().code == 0
    bench.write("golden/tools.json", [{"name": "put", "replies": []}])
    assert bench.run("check", "run").code == 0
    bench.write("golden/desk.py", f"{stub}# more\n")
    ran = bench.run("check", "run")
    assert ran.code == 2 and "(desk.py changed), so the recording is stale" in ran.err
    assert "other tools or files" in bench.eval("--regrade", "run", "--run-dir", "again").err
    assert bench.eval("--dry-run").json["usage"]["calls"] == 1


def test_another_pinned_model_makes_a_recording_stale(bench):
    case = item("Red.", "Red.")
    bench.golden(case, model="one")
    assert bench.eval("--judge-model", "big").code == 0
    assert bench.run("check", "run").code == 0
    bench.golden(case, model="one", judge_model="big")
    assert bench.run("check", "run").code == 0
    bench.golden(case, model="two", judge_model="big")
    ran = bench.run("check", "run")
    assert ran.code == 2 and '"model" was one, and is two' in ran.err and "--model two" in ran.err
