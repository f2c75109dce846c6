"""The opt-in hooks for people who work on aissert with an agent."""

import json
import shutil

import pytest

from aissert.hosts.scripted.turns import ToolCall, Turn
from support.bench import ROOT

ITEM = "golden/example/items/gs-001.json"
TO_MAIN = [
    "git push origin main",
    "git push -f origin +HEAD:refs/heads/main",
    "ls && A=1 git -c a=b push -o ci.skip origin 'topic:main' 2>&1 | cat",
    "bash -lc 'git push origin --delete main'",
    "git switch main\ngit push",
    "git push --mirror",
]
ELSEWHERE = [
    "git push",
    "git push -u origin HEAD",
    "git push origin main:maintenance",
    "git pull origin main && git commit -m 'never; git push origin main'",
    "cat <<'EOF'\nit's\ngit push origin main\nEOF",
]


@pytest.fixture
def hook(tree, posix):
    tree.commit("feat: start")

    def send(event, **fields):
        payload = {"hook_event_name": event, "cwd": str(tree.dir), **fields}
        return tree.script("hooks/contributor/guard.py", stdin=json.dumps(payload))

    return send


def before(hook, command, **fields):
    return hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)


def after_patching(hook, name):
    patch = {"command": f"*** Begin Patch\n*** Update File: {name}\n*** End Patch"}
    return hook("PostToolUse", tool_name="apply_patch", tool_input=patch)


def test_only_a_push_to_main_is_refused(tree, hook):
    assert before(hook, "git push origin >log 2>&1").code == 2
    assert before(hook, "cd 'my clone'; git push origin HEAD", cwd=str(tree.dir.parent)).code == 2
    assert before(hook, "git switch -c topic && git push -u origin HEAD").code == 0
    tree.git("switch", "--create", "topic")
    assert [line for line in TO_MAIN + ELSEWHERE if before(hook, line).code == 2] == TO_MAIN


@pytest.mark.parametrize("place", ["golden/customers", "eval-runs/ignored"])
def test_real_golden_data_is_reported_and_bars_a_commit(tree, hook, place):
    shutil.copytree(tree.dir / "golden/example", tree.dir / "golden/example-two")
    assert after_patching(hook, "README.md").code == 0
    (tree.dir / "eval-runs").mkdir()
    (tree.dir / "golden/example-two").rename(tree.dir / place)
    for ran in (after_patching(hook, "README.md"), before(hook, "git commit -am x")):
        assert ran.code == 2 and f"{place}: looks like real golden data" in ran.err
    assert before(hook, f"mv {place} ..").code == 0


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tools: []\n", "", "may have tools"),
        ("tools: []", "tools: Read", "may have tools"),
        ("description: ", "description: note: ", "line 3: may not parse"),
    ],
)
def test_an_edit_that_could_give_an_agent_tools_is_reported(tree, hook, old, new, cause):
    tree.edit("agents/judge-recall.md", old, new)
    ran = after_patching(hook, "agents/judge-recall.md")
    assert ran.code == 2 and f"agents/judge-recall.md: {cause}" in ran.err


def test_a_changed_item_draws_a_reminder_until_set_version_changes(tree, hook):
    assert after_patching(hook, ITEM).out == ""
    tree.edit(ITEM, '"snapshot": "', '"snapshot": "More. ')
    written = hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(tree.dir / ITEM)})
    for ran in (written, after_patching(hook, ITEM)):
        assert "set_version" in ran.json["hookSpecificOutput"]["additionalContext"]
    assert after_patching(hook, "README.md").out == ""
    tree.edit("golden/example/manifest.json", '"set_version": "', '"set_version": "9')
    assert after_patching(hook, ITEM).out == ""


def test_failed_quick_checks_hold_the_agent_back_once(tree, hook):
    ran = hook("Stop")
    assert (ran.code, ran.out, ran.err) == (0, "", "")
    tree.write(ITEM, "{")
    tree.edit("pyproject.toml", '\nversion = "', '\nversion = "9')
    ran = hook("Stop")
    assert ran.code == 2 and "gs-001.json" in ran.err and "versions disagree" in ran.err
    assert hook("Stop", stop_hook_active=True).code == 0


def test_claude_code_obeys_the_hooks_when_given_them(tree, bench, hook, claude):
    push = ToolCall("Bash", {"command": "git push origin main"})
    claude.script = lambda request: Turn("Done.") if request.turn else Turn(calls=(push,))
    bench.dir, program = tree.dir, [next(bench.bin.glob("claude*"))]
    words = ("--settings", "hooks/contributor/hooks.json", "--permission-mode", "manual")
    assert bench.run("-p", "Go.", *words, program=program).code == 0
    assert "would change main" in claude.requests[1].tool_results[-1]


def test_no_committed_host_setting_switches_them_on(bench):
    settings = (".claude/settings.json", ".claude/settings.local.json", ".codex")
    tracked = bench.run("-C", ROOT, "ls-files", *settings, program=[shutil.which("git")])
    assert tracked.out == "" and "contributor" not in bench.read(ROOT / "hooks/hooks.json")
