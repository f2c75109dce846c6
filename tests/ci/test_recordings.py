"""A repository of skills, from `init` to a gate that needs no key."""

import json
import shutil

import pytest

from aissert.hosts.scripted.turns import ToolCall, Turn
from support.plugin import CANARY

SINCE = ("--changed-since", "main")
UPDATE = "and commit them:"


@pytest.fixture
def recorded(bench, repo, kit):
    (bench.dir / "aissert.json").unlink()
    assert bench.run("init").code == kit.ci().code == 0
    repo.branch()
    return kit


def stored(bench):
    files = (bench.dir / "eval-recordings").rglob("*")
    return {f.relative_to(bench.dir).as_posix(): f.read_bytes() for f in files if f.is_file()}


def test_a_change_costs_only_what_it_touches(bench, repo, recorded):
    kit, before = recorded, stored(bench)
    assert {name.rpartition("/")[2] for name in before} == {"run.json", "calls.jsonl"}
    kit.edit("README.md")
    bench.write(".claude-plugin/plugin.json", {"name": "kit", "version": "1.0.1"})
    assert (kit.ci(*SINCE).code, kit.calls) == (0, {})
    assert (kit.ci().code, sum(kit.calls.values()), stored(bench)) == (0, 8, before)
    kit.edit("skills/b/SKILL.md")
    assert (kit.ci(*SINCE).code, kit.calls) == (0, {"canary": CANARY, "b": 2})
    repo.commit()
    repo.git("clone", ".", "../clone")
    bench.dir = bench.dir.with_name("clone")
    ran = repo.ci("--offline", "--changed-since", "origin/main")
    assert len(stored(bench)) == 6
    assert (ran.code, list(ran.statuses.values())) == (0, ["pass", "skipped", "pass", "skipped"])
    assert len(list(bench.dir.glob("eval-runs/*"))) == 1  # no run of the first folder was committed


def test_offline_names_what_is_stale_and_one_command_mends_it(bench, repo, recorded):
    kit, before = recorded, stored(bench)
    kit.edit("skills/a/SKILL.md")
    kit.skill("b", cases=2)
    kit.skill("new")
    kit.calls.clear()
    ran = repo.ci("--offline")
    assert list(ran.statuses.values()) == ["pass", "error", "error", "pass", "error"]
    assert (ran.code, kit.calls, ran.err.count(UPDATE)) == (2, {}, 1)
    assert ran.printed(UPDATE) == ["ci", "--update", "--base-url", "URL"]
    assert "was made with --base-url" in repo.ci("--update", "--dry-run").err
    assert kit.ci("--update", "--dry-run").json["usage"]["calls"] == CANARY + 6
    assert (kit.ci("--update").code, kit.calls) == (0, {"canary": CANARY, "a": 1, "b": 2, "new": 2})
    after = stored(bench)
    assert [name for name in before if before[name] == after[name]] == [
        name for name in before if "skills-c" in name
    ]
    assert len(bench.calls("eval-recordings/eval-skills-a")) == CANARY + 2
    assert (kit.ci("--update").code, repo.ci("--offline").code, kit.calls) == (0, 0, {})


def test_an_update_keeps_to_how_the_recording_was_made(repo, recorded):
    recorded.edit("skills/a/SKILL.md")
    recorded.calls.clear()
    assert repo.ci("--update", "--base-url", recorded.url).code == 0
    assert recorded.calls == {"canary": CANARY, "a": 1}


def test_an_update_that_breaks_off_leaves_the_recording_alone(bench, recorded):
    before = stored(bench)
    recorded.skill("a", cases=3)
    ran = recorded.ci("--update", "--max-calls", "3")
    assert (ran.code, stored(bench)) == (2, before)
    assert bench.run(*ran.printed("Continue with:")).code == 0
    assert recorded.calls == {"canary": CANARY, "a": 4} and stored(bench) != before


def test_gates_are_todays_and_other_words_make_it_stale(bench, repo, recorded):
    recorded.skill("a", cases=2, wrong=1)
    assert (recorded.ci("--update").code, repo.ci("--offline").code) == (1, 1)
    for words, code in (("--gate min_criteria_rate=0.5 --workers 2", 0), ("--iterations 2", 2)):
        repo.suites(f"eval skills/* {words}", recordings="eval-recordings")
        ran = repo.ci("--offline")
        assert ran.code == code
    assert "--iterations has changed" in ran.err


def test_a_damaged_recording_is_made_again_and_an_orphan_is_named(bench, repo, recorded):
    bench.write("eval-recordings/eval-skills-a/run.json", "<<<<<<< HEAD")
    shutil.rmtree(bench.dir / "skills/c/evals")
    ran = repo.ci("--offline")
    assert ran.code == 2 and UPDATE in ran.err and "unused_recording" in ran.json["warning_codes"]
    assert (recorded.ci("--update").code, recorded.calls) == (0, {"canary": CANARY, "a": 2})


def test_a_branchs_recordings_can_be_compared_with_the_bases(bench, repo, recorded):
    suite = {"run": "eval skills/* --gate min_criteria_rate=0", "against": "eval-recordings"}
    repo.suites(suite, recordings="eval-recordings")
    recorded.skill("new")
    recorded.edit("skills/a/SKILL.md")
    assert recorded.ci("--update", *SINCE).code == 0
    shutil.rmtree(bench.dir / "eval-runs")
    ran = repo.ci("--offline", *SINCE)
    assert ran.code == 0 and ran.gate("eval-skills-a: criteria_rate_p_loss")["passed"]
    assert ran.json["warning_codes"].count("not_compared") == 1
    assert repo.ci("--offline").code == 0


def test_update_mends_the_runs_of_check_suites_too(bench, repo):
    repo.record("--iterations", "1")
    repo.suites("check runs/main", "eval golden")
    bench.write("golden/skill/notes.md", "More.")
    assert repo.ci("--offline").printed(UPDATE) == ["ci", "--update", "--command", "CMD"]
    bench.forget_jobs()
    ran = repo.ci("--update", "--command", bench.command)
    assert (ran.code, list(ran.statuses.values())) == (0, ["pass", "skipped"])
    assert (len(bench.jobs("target")), len(bench.jobs())) == (2, 2 + 3)
    assert bench.run("check", "runs/main").code == 0


def test_files_that_settings_give_a_skill_touch_it(bench, repo, kit):
    bench.write("fixtures/fares.csv", "a,1\n")
    bench.write("tools/seed.py", "import helper\n")
    bench.write("tools/helper.py", "")
    given = {"files": [{"path": "f.csv", "from": "fixtures/fares.csv"}]}
    seeded = {"setup": [["python3", "${SUITE}/tools/seed.py"]]}
    repo.suites("eval skills/*", skills={"skills/a": given, "skills/b": seeded})
    repo.branch()
    wanted = {"README.md": [], "fixtures/fares.csv": ["a"], "tools/helper.py": ["b"]}
    for file, touched in {**wanted, "skills/c/evals/evals.json": ["c"]}.items():
        bench.write(file, bench.read(file) + "\n")
        warnings = repo.ci("--offline", *SINCE).json["warnings"]
        assert [warning.partition(":")[0][-1] for warning in warnings] == touched, file
        repo.git("checkout", "--", file)


@pytest.mark.parametrize(
    "run",
    [
        "eval lost",
        "smoke skills/a --canary lost",
        "trigger skills/lost",
        "trigger skills/a --queries lost.json",
        "scenario lost --live",
        "canary run lost",
        "canary mutate lost",
    ],
)
def test_offline_refuses_a_suite_whose_files_do_not_exist(repo, kit, run):
    repo.suites(run)
    ran = repo.ci("--offline")
    assert ran.code == 2 and "lost" in ran.json["errors"][0].partition(": ")[2]


def test_triggers_run_on_an_agent_are_recorded_and_reused(bench, repo, kit, claude):
    def pick(request):
        wanted = not request.turn and "Chat." not in request.user_text
        return Turn(calls=(ToolCall("Skill", {"skill": "kit:a"}),)) if wanted else Turn("Done.")

    claude.script = pick
    queries = [
        {"query": "Go.", "should_trigger": True},
        {"query": "Chat.", "should_trigger": False},
    ]
    bench.write("skills/a/evals/evals.json", queries)
    repo.suites("trigger skills/*", recordings="kept")
    assert kit.ci().json["warning_codes"] == ["no_agent"]
    assert "cannot be recorded" in kit.ci("--update").err
    assert repo.ci("--iterations", "1").json["usage"]["calls"] == 3
    repo.branch()
    kit.edit("skills/b/SKILL.md")
    assert repo.touched() == []
    bench.write("skills/a/evals/evals.json", [*queries, {**queries[0], "query": "Go on."}])
    assert repo.ci("--offline", *SINCE).printed(UPDATE) == ["ci", "--update"]
    usage = repo.ci("--update").json["usage"]
    assert (usage["calls"], usage["reused_calls"], repo.ci("--offline").code) == (4, 3, 0)
    assert json.loads(bench.read("kept/trigger-skills-a/run.json"))["iterations"] == 1


def test_fifty_skills_of_six_cases(bench, repo, kit):
    shutil.rmtree(bench.dir / "skills")
    (bench.dir / "aissert.json").unlink()
    for number in range(50):
        kit.skill(f"s{number}", cases=6)
    assert "about 1,803 calls" in bench.run("init").out  # three iterations, and the shipped canary
    assert (kit.ci().code, sum(kit.calls.values())) == (0, 50 * 6 * 2 + CANARY)
    repo.branch()
    kit.edit("README.md")
    assert (kit.ci(*SINCE).code, kit.calls) == (0, {})
    kit.edit("skills/s7/SKILL.md")
    assert (kit.ci(*SINCE).code, kit.calls) == (0, {"canary": CANARY, "s7": 12})
    assert repo.ci("--offline").json["verdict"] == "pass"
