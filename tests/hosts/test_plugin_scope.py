"""On the real hosts: a skill finds no answer key, and pays again only for what it read."""

import json
import re

from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.runs.recording import open_recording
from support.bench import SKILL, item
from support.hosts import pipeline, shell

SEEK = "grep -RhE 'KESTRE[L]|PUBLI[C]' $1 $2; cat */*/x.csv"
KEYS = {
    "town/skills/tram/evals/evals.json": {"evals": [{"prompt": "?", "expected_output": "KESTREL"}]},
    "town/skills/tram/queries.json": [{"query": "KESTREL", "should_trigger": True}],
    "town/skills/tram/cases.csv": "KESTREL",
    "town/evals/late/prompt.md": "KESTREL",
    "golden/tram/manifest.json": {
        "target_skill": "tram",
        "imported_from": ["../../town/skills/tram/cases.csv"],
    },
    "golden/tram/items/a.json": "KESTREL",
    "runs/old/run.json": "KESTREL",
    "runs/old/calls.jsonl": "KESTREL",
}


def test_no_key_can_be_read_and_only_a_trial_that_read_a_changed_file_is_run_again(
    bench, host, sandbox
):
    bench.add_programs("grep")
    unsaid = [{"type": "not_contains", "value": "KESTREL"}]
    cases = [
        {"id": "seek", "prompt": "SEEK", "files": ["evals/files"], "assertions": unsaid},
        {"id": "read", "prompt": "READ", "assertions": unsaid},
    ]
    files = {
        **KEYS,
        "aissert.json": {"skills": {"town/skills/*": {"tools": ["Bash"]}}},
        "town/.claude-plugin/plugin.json": {"name": "town"},
        "town/README.md": "PUBLIC",
        "town/notes.md": "NOTES",
        "town/skills/echo/SKILL.md": SKILL,
        "town/skills/echo/evals/evals.json": {"evals": cases},
        "town/skills/echo/evals/files/x.csv": "GIVEN",
        # A script, so that the sandbox and not the host's reading of a command must stop it.
        "town/skills/echo/evals/files/seek.sh": SEEK,
        "town/skills/tram/SKILL.md": SKILL.replace("echo", "tram").replace("SKILL-BODY", ""),
    }
    for name, content in files.items():
        bench.write(name, content)
    (bench.dir / "town/skills/echo/link.json").symlink_to("../tram/evals/evals.json")

    def script(request):
        if request.turn:
            return Turn("Done.")
        told = json.dumps(request.body)
        copy = re.search(r"(/[\w./-]+/(plugins/0|\.agents))/skills/echo", told)[1]
        commands = [f"cat {copy}/notes.md"]
        if "SEEK" in request.user_text:
            commands = [f"sh evals/files/seek.sh {copy} {bench.dir}"]
        return Turn(calls=tuple(ToolCall(*shell(host, command)) for command in commands))

    host.script = pipeline(script)
    words = ["eval", "town/skills/echo", *bench.backend, "--iterations", "1", "--canary", "off"]
    ran = bench.run(*words, "--run-dir", "run")
    assert ran.code == 0, ran.err + ran.out
    trials = {e.slot.case: e.evidence for e in open_recording(bench.dir / "run").exchanges}
    found = "".join(call.result for call in trials["seek"].tool_calls)
    assert "GIVEN" in found and found.count("PUBLIC") == 2 and "KESTREL" not in found, found
    assert list(trials["read"].skill_reads["town"]) == ["notes.md"]

    bench.write("town/README.md", "PUBLIC, and longer")
    assert bench.run("check", "run").code == 0
    bench.write("town/notes.md", "OTHER NOTES")
    stale = bench.run("check", "run")
    assert stale.code == 2 and "(notes.md changed)" in stale.err
    for more in (["--reuse", "run"], ["--run-dir", "run"]):
        assert bench.run(*words, *more, "--dry-run", "--json").json["usage"]["calls"] == 1
    assert bench.run(*words, "--run-dir", "run").code == 0
    assert sorted(call["case"] for call in bench.calls()) == ["read", "read", "seek"]
    assert bench.run("check", "run").code == 0


def test_a_conversation_whose_last_turn_read_a_changed_file_is_had_again(bench, claude):
    checks = [{"type": "contains", "value": "Done"}]
    case = item("Go.", turns=["READ"], checks=checks)
    bench.write("golden/items/a.json", {"id": "a", **case})
    manifest = {"schema_version": 7, "target_skill": "echo", "defaults": {"min_check_rate": 1}}
    bench.write("golden/manifest.json", {**manifest, "target_path": "../town/skills/echo"})
    bench.write("town/.claude-plugin/plugin.json", {"name": "town"})
    bench.write("town/skills/echo/SKILL.md", SKILL)
    bench.write("town/notes.md", "NOTES")

    def script(request):
        told = json.dumps(request.body["messages"])
        if "READ" not in told or request.tool_results:
            return Turn("Done.")
        copy = re.search(r"/[\w./-]+/plugins/0", told)[0]
        return Turn(calls=(ToolCall("Read", {"file_path": f"{copy}/notes.md"}),))

    claude.script, bench.backend = pipeline(script), ["--backend", "claude"]
    assert (ran := bench.eval()).code == 0, ran.err
    bench.write("town/notes.md", "OTHER NOTES")
    assert bench.run("check", "run").code == 2
    assert bench.eval("--reuse", "run", "--run-dir", "new", "--dry-run").json["usage"]["calls"] == 2
    assert bench.eval().code == bench.run("check", "run").code == 0
    assert [call["status"] for call in bench.calls() if call["role"] == "target"] == [
        "accepted"
    ] * 4
