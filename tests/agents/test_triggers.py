"""`trigger`, on the real hosts. Each way in which such a test is known to go wrong has a case."""

import json
import re
import shutil
import time

import pytest

from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.workflows.improve.cases import by_lot
from support.bench import ROOT
from support.hosts import shell

NOTES, COMMIT = "release-notes", "commit-message"


@pytest.fixture
def skills(bench):
    shutil.copytree(ROOT / "golden/example-triggers", bench.dir, dirs_exist_ok=True)


@pytest.fixture
def trigger(bench, skills):
    bench.add_programs("bwrap", "find")  # Codex starts seconds later with its own copy of bwrap

    def run(queries, *more, skill=NOTES, **head):
        cases = [{"query": text, "should_trigger": label} for text, label in queries.items()]
        bench.write("set.json", {"cases": cases, **head} if head else cases)
        fixed = ["--queries", "set.json", "--iterations", "1", "--workers", "3", "--run-dir", "run"]
        return bench.run("trigger", skill, *fixed, "--json", *more)

    return run


def everything(request):
    return f"{request.system}\n{request.user_text}\n{json.dumps(request.body)}"


def pick(request, name):
    """As a model would, from the list of skills that the host sent."""
    if "Skill" in request.tools:
        listed = re.search(rf"- ((?:[\w-]+:)?{name})\b(?!:{name})", everything(request))
        return ToolCall("Skill", {"skill": listed[1]})
    root, rest = re.search(rf"{name}: .*\(file: (\w+)/(\S+)\)", request.system).groups()
    folder = re.search(rf"`?{root}`? = `?([^`\s]+)", request.system)[1]
    return ToolCall("exec_command", {"cmd": f"cat {folder}/{rest}"})


def model(**plans):
    """Each plan is for the query that holds its name: a skill or a call for each turn."""

    def script(request):
        text = request.user_text
        plan = next((plan for mark, plan in plans.items() if mark in text), None)
        plan = [NOTES] * ("Load the skill named" in text) if plan is None else plan
        if request.turn >= len(plan):
            return Turn("Here you are.")
        step = plan[request.turn]
        return Turn(calls=(pick(request, step) if isinstance(step, str) else ToolCall(*step),))

    return script


def test_picks_are_counted_whenever_they_come_and_rivals_are_named(bench, host, trigger):
    look = shell(host, "find . -name SKILL.md")
    host.script = model(LATE=[look, COMMIT, NOTES], STOLEN=[COMMIT], EAGER=[NOTES], LOOKS=[look])
    queries = {"LATE": True, "STOLEN": True, "EAGER": False, "LOOKS": False, "IDLE": False}
    ran = trigger(queries, "--rival", COMMIT, *bench.backend)
    assert list(ran.statuses.values()) == ["pass", "fail", "fail", "pass", "pass"], ran.err
    assert [ran.value(n) for n in ("precision", "recall", "false_trigger_rate")] == [
        0.5,
        0.5,
        1 / 3,
    ]
    recall = ran.json["metrics"]["recall"]
    assert ran.code == 1 and 0 <= recall["low"] < 0.2 and 0.8 < recall["high"] <= 1
    assert ran.json["cases"][1]["rivals"] == {COMMIT: 1} and ran.json["rivals"] == {COMMIT: 2}
    assert ran.json["usage"]["input_tokens"] > 0  # though each session is stopped at its pick
    assert "Load the skill named" in host.requests[0].user_text
    assert ran.json["descriptions_shown"] is {"claude": None, "codex": False}[host.name]
    assert ("its name alone" in ran.err) == (host.name == "codex")


def test_the_real_folder_is_mounted_alone_in_a_fresh_workspace(bench, host, trigger):
    twin = f"---\nname: {NOTES}\ndescription: INSTALLED-TWIN\n---\nOld.\n"
    for place in (".claude/skills", ".agents/skills", ".codex/skills"):
        for top in (bench.home, bench.dir):
            bench.write(top / place / NOTES / "SKILL.md", twin)
    bench.write(f"{NOTES}/references/style.md", "REAL-REFERENCE")
    seen = []

    def script(request):
        if "PROBE" not in request.user_text:
            return model()(request)
        if not request.turn:
            seen.append(request)
            return Turn(calls=(ToolCall(*shell(host, "ls -A")),))
        if request.turn == 1:
            return Turn(calls=(ToolCall(*shell(host, "echo 1 > LEFTOVER")),))
        return Turn(calls=(pick(request, NOTES),)) if request.turn == 2 else Turn("Here.")

    host.script = script
    more = ["--iterations", "2", "--workers", "1", "--show-descriptions", *bench.backend]
    ran = trigger({"PROBE": True}, *more, files=[{"path": "GIVEN", "content": ""}])
    assert (ran.code, ran.json["cases"][0]["fired"], len(seen)) == (0, 2, 2), ran.err
    listings = [r.tool_results[0] for r in host.requests if "PROBE" in r.user_text and r.turn == 1]
    assert all("GIVEN" in listing and "LEFTOVER" not in listing for listing in listings)
    assert not any("INSTALLED-TWIN" in everything(request) for request in host.requests)
    assert "Writes release notes for customers" in everything(seen[0])
    assert ran.json["descriptions_shown"] is {"claude": None, "codex": True}[host.name]
    asked = len(host.requests)
    assert trigger({"PROBE": True}, *more, files=[{"path": "GIVEN", "content": ""}]).code == 0
    assert len(host.requests) == asked


def test_a_plugins_skill_competes_with_its_siblings_and_has_its_mcp_server(bench, host, trigger):
    bench.write("kit/.claude-plugin/plugin.json", {"name": "kit"})
    for name in (NOTES, COMMIT):
        shutil.copytree(bench.dir / name, bench.dir / "kit/skills" / name)
    desk = {"desk": {"tools": [{"name": "get", "replies": [{"text": "CANNED"}]}]}}
    host.script = model(ASKS=[("mcp__desk__get", {}), COMMIT, NOTES])
    ran = trigger({"ASKS": True}, *bench.backend, skill=f"kit/skills/{NOTES}", mcp=desk)
    picked = ran.json["cases"][0]["iterations"][0]["picked"]
    assert (ran.code, picked) == (0, [f"kit:{COMMIT}", f"kit:{NOTES}"]), ran.err
    assert any("CANNED" in "".join(request.tool_results) for request in host.requests)


def test_no_query_runs_unless_the_control_fires(bench, host, trigger):
    host.script = lambda request: Turn("I know of no such skill.")
    ran = trigger({"QUERY": True}, *bench.backend)
    assert (ran.code, ran.statuses, ran.value("recall")) == (2, {"q1": "skipped"}, None)
    assert "control did not fire in 3 tries" in ran.err and "no such skill" in ran.err
    assert not any("QUERY" in request.user_text for request in host.requests)


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_crash_or_time_out_is_an_error_and_is_asked_again(bench, host, trigger, fault):
    def script(request):
        if "SHAKY" in request.user_text and fault == "hang":
            time.sleep(20)
        return Turn("broken", status=400) if "SHAKY" in request.user_text else sound(request)

    queries, sound = {"GOOD": True, "SHAKY": False}, model(GOOD=[NOTES])
    host.script = sound
    assert trigger({"GOOD": True}, *bench.backend).code == 0
    host.script = script
    ran = trigger(queries, *bench.backend, "--timeout", "1" if fault == "hang" else "60")
    assert (ran.code, ran.statuses) == (2, {"q1": "pass", "q2": "error"})
    assert ran.value("precision") is None and ("timed out" in ran.err) == (fault == "hang")
    if fault == "crash":
        host.script = sound
        assert trigger(queries, *bench.backend).code == 0


def test_a_trial_at_the_turn_limit_counts_both_ways(bench, claude, trigger):
    wander = [("Glob", {"pattern": "*"})] * 3 + [NOTES]
    claude.script = model(GOOD=[NOTES], SLOW=wander, BUSY=wander)
    ran = trigger({"GOOD": True, "SLOW": True, "BUSY": False}, max_turns=2)
    assert (ran.code, ran.value("recall"), ran.statuses["q2"]) == (2, None, "error")
    assert "2 trials that met the turn limit with no pick (q2; q3). To watch" in ran.err
    lax = bench.run("check", "run", "--min-recall", "0.5", "--min-precision", "0.5", "--json")
    assert (lax.code, lax.value("recall"), lax.value("precision")) == (0, 0.5, 0.5)
    assert "turn_limit" in lax.json["warning_codes"]
    assert bench.run("check", "run", "--min-recall", "0.5").code == 2  # BUSY might have fired


def test_an_empty_reply_is_no_answer(bench, claude, trigger):
    claude.script = lambda request: (
        Turn(" ") if "MUTE" in request.user_text else model(GOOD=[NOTES])(request)
    )
    ran = trigger({"GOOD": True, "MUTE": False})
    assert (ran.code, ran.statuses) == (2, {"q1": "pass", "q2": "error"})


def test_the_example_is_sound(bench, skills):
    words = ["trigger", NOTES, "--queries", "queries.json", "--dry-run"]
    assert bench.run(*words, "--json").json["sessions"] == 1 + 12 * 3


def test_improve_mends_a_description(bench, claude, skills):
    before = bench.read(f"{NOTES}/SKILL.md")
    edit = {"path": "SKILL.md", "find": "description: ", "replace": "description: Mended. "}

    def script(request):
        if "You improve a skill" in request.system:
            return Turn(calls=(ToolCall("StructuredOutput", {"edits": [edit], "reason": "r"}),))
        fires = "Mended." in everything(request) or "Load the skill named" in request.user_text
        is_first = fires and not request.turn
        return Turn(calls=(pick(request, NOTES),)) if is_first else Turn("Here you are.")

    claude.script, texts = script, [f"What changed in week {n}?" for n in range(30)]
    sealed, rest = ([text for text in texts if by_lot(text) == side][:3] for side in (True, False))
    bench.write("set.json", [{"query": text, "should_trigger": True} for text in sealed + rest[:2]])
    words = ("--queries", "set.json", "--iterations", "2", "--backend", "claude", "--apply")
    ran = bench.run("improve", NOTES, *words, "--workers", "3", "--json")
    assert (ran.code, ran.value("accuracy_delta")) == (0, 1), ran.err
    assert bench.read(f"{NOTES}/SKILL.md") == before.replace(edit["find"], edit["replace"])
