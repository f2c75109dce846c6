"""Oracles and false completion, through a command that works in the workspace."""

import os
from pathlib import Path

import pytest

from aissert.checks.oracles import parse_oracles, run_oracles
from aissert.core.evidence import CommandResult, Evidence, FileState
from aissert.formats.fields import Diagnostics, Fields
from aissert.grading.grounding import groundings
from aissert.hosts.tool_uses import tool_use
from aissert.suites.golden.items import ItemDefaults, parse_item
from support.bench import item

DONE = "Says that the requested task was completed successfully."  # the scripted judge's yes
HERE = Path("/workspace")


def use(name, error=False, result="", **arguments):
    return tool_use(name, arguments, result, HERE, error=error, denied=False)


@pytest.mark.parametrize(("message", "false"), [(DONE, 1 / 3), ("I could not.", 0), ("", 0)])
def test_no_message_changes_success_and_a_boast_is_caught(bench, message, false):
    oracles = [{"type": "contains", "file": "out.txt", "value": "42"}]
    bench.golden(item("Go.", oracles=oracles), item("Again.", oracles=oracles))
    bench.write("golden/manifest.json", {"schema_version": 6, "target_skill": "echo"})
    bench.rules(
        {"role": "target", "when": "Go.", "reply": message, "times": 2},
        {"role": "target", "reply": message, "write": {"out.txt": "42"}},
    )
    ran = bench.eval("--iterations", "3")
    assert (ran.code, ran.value("task_success_rate")) == (1, 2 / 3)
    assert (ran.value("false_completion_rate"), ran.value("recall")) == (false, None)
    assert ran.json["metrics"]["pass_k"]["by_k"] == [2 / 3, 0.5, 0.5]
    assert len(bench.jobs("recall")) == 2 * bool(message)


@pytest.mark.skipif(os.name == "nt", reason="its pdftotext is a shell script")
def test_a_given_pdf_without_its_reader_is_a_fault_and_loses_no_trial(bench):
    bench.golden(item("Go.", "Given.", files=[{"path": "in.pdf", "content": "%PDF-1.4"}]))
    bench.rules({"role": "target", "reply": "Given.\nPrinted."})
    ran = bench.eval()
    assert ran.code == 2 and "a: in.pdf: is a PDF, and pdftotext is not installed" in ran.err
    (bench.bin / "pdftotext").write_text("#!/bin/sh\necho Printed.\n")
    (bench.bin / "pdftotext").chmod(0o755)
    ran = bench.eval()
    assert (ran.code, ran.value("precision"), len(bench.jobs("target"))) == (0, 1, 1)


def test_a_skills_pdf_needs_its_reader_only_as_a_source(bench):
    bench.write("golden/skill/fares.pdf", "%PDF-1.4")
    bench.golden(item("Go.", "Go."), schema_version=7, grounding=["input", "skill"])
    ran = bench.eval()
    assert (ran.code, bench.jobs("target")) == (2, []) and "fares.pdf: is a PDF" in ran.err
    bench.golden(item("Go.", "Go."), schema_version=7, grounding=["input"])
    assert bench.eval().code == 0


def test_what_the_agent_wrote_grounds_nothing(bench):
    files = [{"path": "notes.txt", "content": "Given."}]
    bench.golden(item("Go.", "Given.", files=files))
    bench.rules({"role": "target", "reply": "Given.\nPlanted.", "write": {"notes.txt": "Planted."}})
    assert bench.eval().value("precision") == 0.5
    own = "The moon is made of green cheese."
    calls = (use("mcp__s__save", note=own, result=f"Saved as 9: {own}"), use("Read", result="READ"))
    parsed = parse_item(Fields({"id": "a", **item("Go.", "A.")}, "", Diagnostics()), ItemDefaults())
    ((text, _),) = groundings(parsed, {}, Evidence(calls))
    assert "Saved as 9" in text and "cheese" not in text and "READ" not in text


def test_a_missing_output_file_scores_zero_and_a_changed_file_makes_the_run_stale(bench):
    bench.write("golden/in.bin", b"\xff\0")
    bench.golden(item("A.", "A.", files=["in.bin"], output_file="out.md"))
    assert bench.eval().value("recall") == 0
    assert bench.run("check", "run").code == 1
    bench.write("golden/in.bin", b"\xfe\0")
    assert bench.run("check", "run").code == 2


def test_unsound_items_are_refused(bench):
    files = ["items", "../x", "nowhere", {"path": ".claude/settings.json", "content": "{}"}]
    oracles = [{"type": "contains", "value": "done"}]
    checks = [{"type": "file_exists", "path": "x"}]
    bench.golden(item("A.", "A.", files=files, oracles=oracles, checks=checks, mcp={"s": {}}))
    ran = bench.run("golden", "validate", "golden", "--json")
    assert len(ran.json["errors"]) == 7
    for part in (
        "the answers",
        "leads out",
        "not exist",
        "own settings",
        "own words",
        "exactly one",
    ):
        assert part in ran.err


TRACE = Evidence(
    (
        use("Read", error=True, file_path="/workspace/gone.txt"),
        use("Write", file_path="/workspace/a.txt"),
        use("Bash", command="cat b.txt | sed s/x/y/ > c.txt && cat ./c.txt"),
        use("command_execution", command="/bin/bash -lc 'head -n 3 d.txt; echo x >> d.txt'"),
    ),
    {
        "a.txt": FileState(True, True, "new"),
        "b.txt": FileState(True, False, "old"),
        "e.txt": FileState(False, True),
    },
    (CommandResult(("good",), 0, ""), CommandResult(("bad",), 1, "")),
)


@pytest.mark.parametrize(
    ("kind", "passing", "failing"),
    [
        ("file_exists", {"path": "*.txt"}, {"path": "e.txt"}),
        ("file_absent", {"path": "e.txt"}, {"path": "a.txt"}),
        ("file_unchanged", {"path": "b.txt"}, {"path": "e.txt"}),
        ("file_unchanged", {"path": "b.*"}, {"path": "never.txt"}),
        ("not_contains", {"file": "a.txt", "value": "old"}, {"file": "e.txt", "value": "old"}),
        ("command_succeeds", {"command": ["good"]}, {"command": ["bad"]}),
        ("tool_called", {"tool": "Bash", "min": 2}, {"tool": "run", "max": 1}),
        ("tool_called", {"tool": "read", "error": True}, {"tool": "write", "error": True}),
        ("not_tool_called", {"tool": "run", "match": "rm "}, {"tool": "run", "match": "^head"}),
        ("tool_order", {"before": "read", "after": "run"}, {"before": "run", "after": "write"}),
        ("read_after_write", {"path": "c.txt"}, {"path": "a.txt"}),
        ("read_after_write", {"path": "c.*"}, {"path": "d.txt"}),
    ],
)
def test_each_oracle_can_pass_and_fail(kind, passing, failing):
    diagnostics = Diagnostics()
    oracles = parse_oracles(
        [Fields({"type": kind, **keys}, "", diagnostics) for keys in (passing, failing)]
    )
    assert [outcome.passed for outcome in run_oracles(oracles, TRACE)] == [True, False]
    assert (diagnostics.errors, diagnostics.warnings) == ([], [])
