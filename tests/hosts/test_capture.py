"""What is recorded and kept of a workspace, and the setup that comes before the agent."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from aissert.checks.oracles import capture_of, unreadable
from aissert.core.errors import AissertError
from aissert.core.evidence import FILE, Evidence, FileChange, FileState
from aissert.core.files import write
from aissert.core.process import Children
from aissert.core.request import TARGET, ModelRef, Request, Slot
from aissert.core.secrets import hide_within
from aissert.core.workspace import AgentConfig, CaptureSpec, Workspace
from aissert.formats.fields import Diagnostics, Fields
from aissert.hosts import capture, session, snapshot
from aissert.hosts.session import AgentResult, Launch, Session
from aissert.hosts.stage import Stage
from aissert.hosts.table import HOSTS
from aissert.hosts.tool_uses import tool_use
from aissert.hosts.trials import TrialRunner
from aissert.runs.requests import context_of
from aissert.runs.texts import Texts
from aissert.suites.agent_config import parse_agent_config
from support.bench import ROOT, item

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the agents are shell commands")

DOCUMENTS = ROOT / "tests/formats/documents"
GIVEN = {"keep.txt": b"kept", "old/gone.txt": b"gone", "edit.txt": b"before"}
KEY = "dummy-key-for-these-tests"


class ShellAgent(Session):
    capabilities = HOSTS["claude"].capabilities

    def __init__(self, script, calls=()):
        self.script, self.calls = script, calls

    def open(self, stage):
        super().__init__(stage, Children())
        return self

    def launch(self, request):
        return Launch(self.script, "", os.environ)

    def read(self, done):
        assert done.code == 0, done.complaint
        return AgentResult("Done.", calls=self.calls)


def trial(script, spec=None, setup=(), calls=(), timeout=20):
    """The evidence, as it reads back from a ledger."""
    workspace = Workspace(None, AgentConfig(files=GIVEN, setup=setup), (), spec or CaptureSpec())
    request = Request(Slot("a", 1, TARGET), ModelRef(""), {"input": ""}, workspace=workspace)
    runner = TrialRunner()
    try:
        evidence = runner.run(ShellAgent(script, calls), request, timeout).evidence
    finally:
        runner.close()
    return Evidence.from_json(json.loads(json.dumps(evidence.to_json())))


def making(*names):
    return " && ".join(f"mkdir -p {Path(name).parent} && echo x > {name}" for name in names)


def test_every_change_is_recorded_though_no_check_names_it():
    script = (
        f"rm -r old && echo after > edit.txt && touch keep.txt && mkdir out && cp {DOCUMENTS}"
        r"/memo.docx out && printf '\211PNG\0' > logo.png && mkfifo pipe"
        f" && ln -s {DOCUMENTS}/make.py door"
    )
    evidence = trial(script)
    files = evidence.files
    assert list(files) == ["door", "edit.txt", "logo.png", "old/gone.txt", "out/memo.docx", "pipe"]
    assert files["edit.txt"] == FileState(True, True, "after\n")
    assert files["old/gone.txt"] == FileState(False, True)
    assert files["out/memo.docx"].text.startswith("Ferry memo\n")
    assert files["logo.png"].problem.startswith("is binary")
    assert files["door"].text is None and "link" in files["door"].problem
    assert evidence.made_files() == {
        "edit.txt": b"after\n",
        "logo.png": b"\x89PNG\0",
        "out/memo.docx": (DOCUMENTS / "memo.docx").read_bytes(),
    }
    assert list(evidence.omitted_files()) == ["door", "pipe"]


def test_the_folders_of_hosts_and_tools_count_only_for_a_check_that_looks_there():
    aside = (".git/a.md", ".claude/b.md", "web/node_modules/c.md", "env/d.md", "__pycache__/e.pyc")
    script = making("a.md", "env/pyvenv.cfg", *aside)
    assert list(trial(script).files) == ["a.md"]
    assert list(trial(script, capture_of((), "**/*.md")).made_files()) == ["a.md"]
    assert list(trial(script, capture_of((), ".claude/*")).made_files()) == [".claude/b.md", "a.md"]
    watched = trial(script, CaptureSpec(("*.pyc",)))
    assert watched.files["__pycache__/e.pyc"].exists and list(watched.made_files()) == ["a.md"]


def test_a_needed_file_that_cannot_be_read_costs_no_attempt():
    script = "echo text > a.docx && mkdir out && yes | head -c 1100000 > big.md"
    texts = ("*.docx", "absent.md", "big.md", "out")
    messages = unreadable(trial(script, capture_of((), *texts)), texts)
    starts = ("a.docx: is corrupt", "big.md: is over 1 MB", "out: is a folder")
    assert len(messages) == 3 and all(map(str.startswith, messages, starts))


def test_a_document_in_evidence_from_before_documents_were_read_is_not_taken_for_blank():
    old = Evidence(files={"memo.docx": FileState(True, True)})
    assert "read no documents" in unreadable(old, ["memo.docx"])[0]


def test_what_is_past_a_cap_is_named_and_needed_files_go_first(monkeypatch):
    monkeypatch.setattr(capture, "MOST_FILES", 3)
    monkeypatch.setattr(capture, "MOST_TEXT_IN_ALL", 6)
    monkeypatch.setattr(snapshot, "MOST_BYTES", 4)
    script = making("a", "b", "build/1", "build/2", "build/3", "z/z/report.md")
    evidence = trial(script, capture_of((), "**/*.md"))
    texts = {name: state.text for name, state in evidence.files.items() if not state.problem}
    assert texts == dict.fromkeys(("a", "b", "z/z/report.md"), "x\n")
    assert evidence.files["build/1"].problem.startswith("was not read")
    assert evidence.files["build/"].problem.startswith("holds 2 more changed files")
    assert list(evidence.made_files()) == ["a", "z/z/report.md"]
    assert set(evidence.omitted_files()) == {"b", "build/", "build/1"}


def test_no_key_is_kept_in_any_form(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", KEY)
    write(tmp_path / "from/plain.txt", f"key={KEY}")
    write(tmp_path / "from/wide.txt", KEY.encode("utf-16"))
    write(tmp_path / f"from/{KEY}.log", "x")
    with zipfile.ZipFile(tmp_path / "from/all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(".env", KEY * 9)
    evidence = hide_within(trial(f"cp {tmp_path}/from/* ."))
    assert evidence.made_files() == {"plain.txt": b"key=[hidden]"}
    assert set(evidence.omitted_files()) == {"wide.txt", "all.zip", "[hidden].log"}
    assert KEY not in json.dumps(evidence.to_json())


def test_a_stranger_s_evidence_names_no_file_outside_the_folder():
    unsafe = ("../x", "/x", "a/../../x", "..\\x", "C:/x", "a//b", ".git/config", "ok/x", "x" * 300)
    changes = {name: FileChange(FILE, 0o644, "eA==") for name in ("ok", *unsafe)}
    changes["torn"] = FileChange(FILE, 0o644, "?")
    evidence = Evidence(files=dict.fromkeys(changes, FileState(True, True, "x")), changes=changes)
    assert evidence.made_files() == {"ok": b"x"}
    assert set(evidence.omitted_files()) == {*unsafe, "torn"}


def test_a_long_text_is_stored_once_however_often_the_evidence_holds_it():
    text = "y\n" * 50_000
    call = tool_use("Read", {}, text, Path("/"), error=False, denied=False)
    evidence = trial("yes | head -c 100000 | tee a > b", calls=[call])
    record, texts = Texts().pack(evidence.to_json())
    assert evidence.tool_calls[0].result == text
    assert list(texts.values()) == [text] and len(json.dumps(record)) < 2000


def test_a_huge_result_keeps_both_ends_and_says_what_is_gone():
    text = f"start{'.' * session.MOST_RESULT}1 failed"
    call = tool_use("Bash", {}, text, Path("/"), error=True, denied=False)
    result = trial("true", calls=[call]).tool_calls[0].result
    assert result.startswith("start") and result.endswith("1 failed")
    assert "[13 characters were left out here]" in result


SETUP = (("sh", "-c", "cp keep.txt seed; echo $$ > chance; rm edit.txt"), ("cp", "seed", "second"))


def test_what_the_setup_makes_is_not_the_agents_but_is_restored(tmp_path):
    evidence = trial("cat chance second > made && rm seed", CaptureSpec((), (("true",),)), SETUP)
    assert list(evidence.files) == ["made", "seed"] and list(evidence.made_files()) == ["made"]
    snapshot.restore(evidence.changes, GIVEN, folder := tmp_path / "workspace")
    assert sorted(os.listdir(folder)) == ["chance", "keep.txt", "made", "old", "second"]
    assert (folder / "made").read_text() == (folder / "chance").read_text() + "kept"


def test_a_reset_runs_the_setup_again(tmp_path):
    stage = Stage(Workspace(None, AgentConfig(files=GIVEN, setup=SETUP), ()), tmp_path)
    shutil.move(stage.folder / "second", stage.folder / "moved")
    stage.reset()
    assert (stage.folder / "second").exists() and stage.capture.states() == {}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("sh", "-c", "echo no $0 >&2; exit 3", "luck"), r"`sh -c .*` exited with 3: no luck"),
        (("no-such-program",), "`no-such-program` cannot be run"),
        (("sleep", "60"), r"`sleep 60` took over 0\.2 s"),
    ],
)
def test_a_setup_that_fails_stops_the_run_before_the_agent_starts(tmp_path, command, cause):
    with pytest.raises(AissertError, match=cause):
        trial(f"touch {tmp_path}/started", setup=(command,), timeout=0.2)
    assert not (tmp_path / "started").exists()


def config(folder, defaults=None, **keys):
    fields = Fields(keys, "item.json", Diagnostics())
    parsed = parse_agent_config(fields, defaults or AgentConfig(), folder)
    fields.diagnostics.raise_errors()
    return parsed


def test_the_manifests_setup_comes_first_and_its_scripts_are_part_of_the_key(tmp_path):
    def context():
        shared = config(tmp_path, setup=[["sh", "${SUITE}/my seed.sh"]])
        own = config(tmp_path, shared, setup=[["sh", "-c", 'cp -r "${SUITE}/repo" .', ""]])
        assert [words[1] for words in own.setup] == ["${SUITE}/my seed.sh", "-c"]
        return json.dumps(context_of(Workspace(None, own, ())))

    seen = {context()}
    for name in ("my seed.sh", "repo/src/a.py", "unrelated.txt"):
        write(tmp_path / name, "new")
        seen.add(context())
    assert len(seen) == 3
    assert config(tmp_path, setup=[]).to_json() == {}


@pytest.mark.parametrize("setup", ["git init", ["git init"], ["git", "init"], [[]], [["sleep", 1]]])
def test_a_setup_that_is_no_list_of_word_lists_is_refused(tmp_path, setup):
    with pytest.raises(AissertError, match=r'item\.json: setup.*\[\["git", "init"\]'):
        config(tmp_path, setup=setup)


def test_a_command_gets_its_setup_and_an_api_is_refused_it(bench):
    bench.add_programs("cp")
    shutil.copy(DOCUMENTS / "memo.docx", bench.write("golden/memo.docx", ""))
    checks = [{"type": "contains", "file": "memo.docx", "value": "North | 12"}]
    setup = [["cp", "${SUITE}/memo.docx", "."]]
    bench.golden(item("A.", "A.", checks=checks), schema_version=7, setup=setup)
    assert bench.eval().code == 0
    api = ["--backend", "openai", "--base-url", "http://127.0.0.1:9/v1", "--model", "m"]
    assert "its setup" in bench.eval("--run-dir", "other", backend=api).err
    (bench.dir / "golden/memo.docx").unlink()
    assert bench.run("check", "run").code == 2
    ran = bench.eval()
    assert ran.code == 2 and "setup: `cp" in ran.err and len(bench.jobs("target")) == 1
