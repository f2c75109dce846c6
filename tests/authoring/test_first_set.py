"""The pages' own files and commands, and `/aissert:new` in the real hosts."""

import json
import re
import shlex

from aissert.hosts.scripted.turns import ToolCall, Turn
from support.authoring import items_in
from support.bench import ROOT, SKILL, copy_plugin, item
from support.hosts import pipeline


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_walk_through_ends_in_a_reviewed_set_and_a_report(bench):
    page = "docs/first-set.md"
    bench.write("skills/delay-notice/SKILL.md", *blocks(page, "markdown"))
    bench.write("examples.csv", *blocks(page, "csv"))
    draft, review, run = (shlex.split(block)[1:] for block in blocks(page, "sh"))
    drafted = bench.run(*draft, *bench.backend)
    assert (drafted.code, drafted.printed("Next: ")) == (0, review)
    reviewed = bench.run(*review, stdin="a\n" * 3)
    assert (reviewed.code, reviewed.printed("Next: ")) == (0, run)
    assert [made["reviewed"] for made in items_in(bench, run[1]).values()] == [True] * 3
    assert bench.run("golden", "validate", run[1]).code == 0
    # The scripted skill gives one of the three answers, and repeats the other two inputs.
    bench.rules(
        {"role": "target", "when": "18:20", "reply": blocks(page, "csv")[0].split('",')[-1]}
    )
    ran = bench.run(*run, *bench.backend, "--canary", bench.canary(), "--json")
    assert (ran.code, ran.value("precision"), ran.value("recall")) == (1, 1, 1 / 3)
    (report,) = bench.dir.glob("eval-runs/*/report.html")
    assert "Foot passengers can travel as usual." in report.read_text(encoding="utf-8")


def test_the_references_examples_pass_strictly(bench):
    manifest, example = blocks("skills/aissert/references/golden-set.md", "json")
    bench.write("skills/ferry-desk/SKILL.md", SKILL.replace("echo", "ferry-desk"))
    bench.write("golden/ferry-desk/manifest.json", manifest)
    bench.write("golden/ferry-desk/items/cancelled.json", example)
    ran = bench.run("golden", "validate", "golden/ferry-desk", "--strict")
    assert ran.code == 0, ran.err


def host(bench, name, *words):
    ran = bench.run(*words, program=[next(bench.bin.glob(f"{name}*"))])
    assert ran.code == 0, ran.out + ran.err
    return ran


def test_claude_code_loads_the_skill_and_permits_its_steps(bench, claude):
    bench.write("skills/echo/SKILL.md", SKILL)
    written = json.dumps({"id": "a", "reviewed": False, **item("Red.", "Red.", "Blue.")})
    others, seen = pipeline(), []

    def author(request):
        if "golden set: skills/echo" not in request.user_text:
            return others(request)
        skill, seen[:] = request.user_text, request.tool_results
        program = re.search(r"```\n(python3 .*)\n```", skill)[1]
        start, smoke = (
            re.search(rf"`aissert ({name} .*?)`", skill)[1] for name in ("golden init", "smoke")
        )
        start = start.replace("PATH", "skills/echo").replace("KIND", "summary")
        smoke = smoke.replace("SET", "golden/echo --canary off --iterations 1")
        steps = [
            ("Read", {"file_path": re.search(r"`(\S+/golden-set.md)`", skill)[1]}),
            ("Bash", {"command": f"{program} {start}"}),
            (
                "Write",
                {"file_path": str(bench.dir / "golden/echo/items/a.json"), "content": written},
            ),
            ("Bash", {"command": f"{program} {smoke} --item a"}),
        ][len(seen) :]
        return Turn(calls=(ToolCall(*steps[0]),)) if steps else Turn("Done.")

    claude.script = author
    plugin = ("--plugin-dir", copy_plugin(bench.tmp / "aissert"))
    words = ("--permission-mode", "manual", "--output-format", "json")
    ran = host(bench, "claude", "-p", "/aissert:new skills/echo", *plugin, *words)
    assert ran.json["permission_denials"] == []
    assert "# The golden set format" in seen[0]
    assert "FAIL: echo" in seen[3] and "Blue." in seen[3] and "not reviewed" in seen[3]


def test_codex_loads_the_skill(bench, codex):
    host(bench, "codex", "plugin", "marketplace", "add", copy_plugin(bench.tmp / "aissert"))
    host(bench, "codex", "plugin", "add", "aissert@aissert")
    host(bench, "codex", "exec", "--skip-git-repo-check", "$aissert:new")
    assert "<name>aissert:new</name>" in codex.requests[0].user_text
    assert "Propose inputs" in codex.requests[0].user_text
