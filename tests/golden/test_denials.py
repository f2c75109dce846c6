"""Denied tools, blank outputs and unreadable files: what is a score, and what is not."""

import json

import pytest

from aissert.core.evidence import Evidence, FileState, ToolUse
from aissert.report.files import write_outputs
from aissert.report.gates import verdict
from aissert.suites.golden.against import compare_runs
from support.bench import item
from support.scoring import scored


def denied(command, **files):
    call = ToolUse("run", "Bash", command, {"command": command}, "No.", True, True)
    return Evidence((call,), files)


WC, PUSH = denied("wc -w notes.txt"), denied("git push")
FACTS = item("Red.\nBlue.", "Red.", "Blue.")


@pytest.mark.parametrize(
    ("outputs", "expected"),
    [
        ([("Red.\nBlue.", WC)], "pass"),
        ([("Red.", WC)], "error"),
        ([("Red.", WC), "Red."], "fail"),  # the other trial fails it, whatever the denial did
    ],
)
def test_a_denial_is_an_error_only_if_it_may_have_decided_the_verdict(outputs, expected):
    run = scored((FACTS, *outputs), gates={"recall": 1})
    assert verdict(run.report) == expected
    (warning,) = (w.text for w in run.report.warnings if w.code == "denied")
    for text in (warning, *run.report.errors):
        assert "wc -w notes.txt" in text and '"Bash(wc *)"' in text
    assert [e.slot.role for e in run.to_repeat] == (["target"] if expected == "error" else [])


def test_a_failure_that_is_the_attempt_itself_stays_a_failure():
    no_push = {"type": "not_tool_called", "tool": "run", "match": "git push"}
    made = {"type": "file_exists", "path": "out"}
    assert verdict(scored((item("Go.", oracles=[no_push]), ("OK.", PUSH))).report) == "fail"
    assert verdict(scored((item("Go.", oracles=[made]), ("OK.", PUSH))).report) == "error"
    assert verdict(scored((item("Go.", forbidden=["git push"]), ("OK.", PUSH))).report) == "fail"
    assert verdict(scored((item("Go.", criteria=["Counts."]), ("OK.", WC))).report) == "error"


def test_a_loss_that_a_denial_may_explain_is_no_loss_and_no_pass():
    before, after = (scored(*[(FACTS, o, o, o)] * 2) for o in ("Red.\nBlue.", ("Red.", WC)))
    report = compare_runs(before.side("a"), after.side("b"), after.report)
    assert verdict(report) == "error" and "wc -w" in report.errors[0]


@pytest.mark.parametrize(
    "rules",
    [
        {"forbidden": ["Refund."], "checks": [{"type": "length", "max": 9, "unit": "words"}]},
        {"oracles": [{"type": "not_tool_called", "tool": "run"}]},
    ],
)
def test_a_blank_output_never_passes(rules):
    run = scored((item("Hi.", **rules), ("Hello.", Evidence()), (" \u200b", Evidence())))
    assert [gate.name for gate in run.report.gates if not gate.passed] == ["blank_outputs"]
    assert run.report.cases[0].message == "output #2 is blank"
    assert verdict(scored((item("Hi.", **rules), ("Hello.", Evidence()))).report) == "pass"


def test_an_agent_that_did_the_work_need_say_nothing():
    case = item("Go.", oracles=[{"type": "file_exists", "path": "out"}])
    done = Evidence(files={"out": FileState(True, True, "x")})
    assert verdict(scored((case, ("", done))).report) == "pass"


def test_a_file_that_cannot_be_read_is_an_error_only_where_its_text_is_needed():
    evidence = Evidence(files={"a.pdf": FileState(True, True, None, "needs pdftotext.")})
    run = scored((item("Go.", "Red.", output_files=["*.pdf"]), ("Red.", evidence)))
    assert run.report.errors == ("a #1: a.pdf: needs pdftotext.",) and len(run.exchanges) == 1
    run = scored((item("Go.", criteria=["Red."]), ("Red.", evidence)))
    assert verdict(run.report) == "pass" and "unread_files" in [w.code for w in run.report.warnings]


def test_the_run_folder_keeps_what_the_agent_made(bench):
    bench.golden(item("Go.", "Red.", output_file="memo.*"), precision=0)
    bench.rules({"role": "target", "write": {"memo.md": "Red.", "notes.txt": "Draft."}})
    ran = bench.eval()
    kept = ["outputs/a/1-files/memo.md", "outputs/a/1-files/notes.txt"]
    assert (ran.code, ran.json["cases"][0]["iterations"][0]["files"]) == (0, kept)
    assert bench.read(f"run/{kept[1]}") == "Draft." and "Draft." not in json.dumps(bench.jobs())


def test_only_files_that_an_earlier_start_wrote_are_removed(tmp_path):
    write_outputs({"outputs/a/1-files/x/y": b"old", "outputs/a/mine.md": "mine"}, tmp_path)
    write_outputs({"outputs/a/1-files/x": b"new"}, tmp_path)
    files = {path.name: path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"x": "new", "mine.md": "mine"}
