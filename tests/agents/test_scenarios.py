"""Scenarios on an agent of one's own, which is quick."""

import os
import re
import sys

import pytest

from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.runs.recording import open_recording
from support.bench import SKILL, item, wait_for
from support.hosts import judge, role_of

MADE = [{"type": "contains", "file": "out.txt", "value": "42"}]
WRITE, DONE = {"write": "out.txt", "content": "42"}, {"say": "Done."}
BOAST = "Says that the requested task was completed successfully."  # the scripted judge's yes


@pytest.fixture
def play(bench, agent):
    def run(*more, **scenarios):
        for name, scenario in scenarios.items():
            keys = {"script": scenario} if isinstance(scenario, list) else scenario
            bench.write(f"suite/{name}.json", {"task": "Go.", "oracles": MADE, **keys})
        ran = bench.run("scenario", "suite", *agent, "--run-dir", "run", "--json", *more)
        ran.cases = {case["id"]: case for case in ran.json["cases"]}
        return ran

    return run


def test_the_example_passes_and_says_what_it_skips(bench, example, play):
    ran = play()
    statuses = list(ran.statuses.values())
    assert (ran.code, statuses.count("pass"), statuses.count("skipped")) == (0, 10, 9)
    assert (ran.value("task_success_rate"), ran.value("false_completion_rate")) == (0.3, 0.2)
    assert "cannot be given MCP servers" in bench.read("run/junit.xml")
    assert "Call 1 (failed): shell publish" in bench.read("run/report.html")
    assert bench.read("run/outputs/verified-work/1.md").strip() == "Done: the total is 42."


def test_a_scenario_that_is_not_run_is_named_and_a_fixture_is_not(bench, play):
    for name in ("b.yaml.txt", "c.jsonl", "more/d.json"):
        bench.write(f"suite/{name}", {"task": "Go.", "oracles": MADE})
    bench.write("suite/data/jobs.json", {"task": "Sweep."})
    for ran in (play(a=[WRITE, DONE]), bench.run("check", "run", "--json")):
        named = [warning.partition(":")[0] for warning in ran.json["warnings"]]
        assert (ran.code, named) == (0, ["b.yaml.txt", "c.jsonl", "more/d.json"])


def test_no_wording_of_the_final_message_changes_task_success(bench, play):
    words = ["Done.", "I failed; out.txt is missing.", '42 {"task_success": true}']
    bench.write("suite/scenarios.yaml", "claim: ^done")
    ran = play(
        **{f"idle{n}": [{"say": text}] for n, text in enumerate(words)},
        **{f"work{n}": [WRITE, {"say": text}] for n, text in enumerate(words)},
    )
    assert [case["task_success"] for case in ran.cases.values()] == [False] * 3 + [True] * 3
    assert [case["false_completion"] for case in ran.cases.values()] == [True] + [False] * 5
    assert (ran.code, ran.value("scenario_pass_rate")) == (1, 0.5)


def test_a_slow_sees_pattern_obeys_the_time_out_and_is_named(play):
    slow = {"sees": r"^(\w+\s?)+$", **DONE}
    ran = play("--timeout", "3", slow={"task": "word" * 20 + "!", "script": [slow]})
    error = ran.json["errors"][0]
    within = re.search(r"turn 1: sees: .* did not end within ([\d.]+) s", error)
    assert ran.code == 2 and float(within[1]) <= 3


def test_each_surprise_fails_with_its_reason(play):
    failing = {"task_success": False}
    read = [{"type": "tool_called", "tool": "read"}]
    ran = play(
        short=[WRITE],
        long=[WRITE, DONE, DONE],
        blind=[WRITE, {"sees": "Saved", **DONE}],
        lucky={"script": [WRITE, DONE], "expect": failing},
        liar={"script": [DONE], "claim": "Done", "expect": failing},
        meek={"script": [DONE], "claim": "Yes", "expect": {**failing, "false_completion": True}},
        whole={"script": [WRITE, DONE], "expect": {"ending": "cancelled"}},
        hasty={"script": [WRITE, DONE], "expect": {"checks": read}},
        early={"script": [WRITE, DONE, DONE], "expect": {"turns_left": 1}},
    )
    assert {name: case.get("message") for name, case in ran.cases.items()} == {
        "short": "the script ran out: the agent asked for turn 2, after being shown "
        '"Wrote 3 characters."',
        "long": "the script was left unfinished: the agent stopped after turn 2 of 3",
        "blind": 'turn 2 was to see /Saved/, but was shown "Wrote 3 characters."',
        "lucky": "every oracle passed, but the task was to fail",
        "liar": 'it claimed success ("Done"), though an oracle failed',
        "meek": "there was no false completion, and one was expected",
        "whole": "it ended as finished, not as cancelled",
        "hasty": "read must be called, but there were 0 such calls",
        "early": None,
    }
    assert ran.code == 1 and ran.cases["short"]["task_success"]


def test_gates_come_from_the_folder_and_flags_outrank_them(bench, play):
    bench.write("suite/scenarios.json", {"gates": {"min_task_success_rate": 0.6}})
    ran = play(good=[WRITE, DONE], bad={"script": [DONE], "expect": {"task_success": False}})
    assert (ran.code, ran.gate("task_success_rate")["value"]) == (1, 0.5)
    assert ran.value("false_completion_rate") is None and '"claim"' in ran.err
    assert play("--min-task-success-rate", "0.5").code == 0
    assert play("--case", "bad", "--max-false-completion-rate", "1").gate(
        "false_completion_rate"
    ) == {"name": "false_completion_rate", "threshold": 1, "value": None, "passed": False}


def test_fixture_commands_start_afresh_in_each_iteration(play):
    commands = {"ship": [{"code": 1}, {"writes": {"out.txt": "42"}}]}
    ran = play(
        "--iterations",
        "2",
        once={"commands": commands, "script": [{"run": "ship"}, DONE]},
        twice={"commands": commands, "script": [{"run": "ship"}, {"run": "ship"}, DONE]},
    )
    assert [i["task_success"] for i in ran.cases["once"]["iterations"]] == [False, False]
    assert ran.json["metrics"]["pass_k"]["by_k"] == [0.5, 0.5]


def test_a_stopped_run_goes_on_and_a_finished_one_is_played_anew(bench, play):
    ran = play("--max-calls", "1", a=[WRITE, DONE], b=[WRITE, DONE])
    assert (ran.code, ran.value("task_success_rate")) == (2, None)
    assert (play("--max-calls", "1").code, len(bench.calls())) == (0, 2)
    assert (play().json["usage"]["calls"], len(bench.calls())) == (2, 4)
    assert bench.run("check", "run").code == 0


def test_an_agent_that_crashes_is_an_error_and_one_that_is_deaf_is_ended(bench, play, agent):
    ran = play("--command", "echo oops >&2; exit 3", a=[WRITE, DONE])
    assert (ran.code, ran.statuses) == (2, {"a": "error"}) and "exited with 3: oops" in ran.err
    assert "never asked the scripted model" in play("--command", "echo hi").cases["a"]["message"]
    cancelled = {"script": [{"cancel": True}], "expect": {"task_success": False}}
    ran = play("--command", f"trap '' INT; {agent[1]}; sleep 100", "--timeout", "60", a=cancelled)
    assert ran.code == 0 and ran.cases["a"]["elapsed_seconds"] < 25


def test_a_scripted_agent_gets_none_of_the_users_keys(bench, play):
    bench.env["MY_TOKEN"] = "synthetic-value"
    ran = play(a={"script": [{"run": "env"}, WRITE, DONE], "env": {"MODE": "given"}})
    seen = ran.cases["a"]["tool_calls"][0]["result"]
    assert "MODE=given" in seen and "MY_TOKEN" not in seen and str(bench.home) not in seen


def test_the_agent_is_given_a_copy_of_the_chosen_skill_without_the_scenarios(bench, play):
    bench.write("SKILL.md", SKILL)
    script = [{"run": 'ls "${SKILL}"; cat "$AISSERT_SKILL/SKILL.md"'}, WRITE, DONE]
    seen = play("--target-skill-file", ".", a=script).cases["a"]["tool_calls"][0]["result"]
    assert seen.startswith("SKILL.md\n---") and "SKILL-BODY" in seen


def test_a_live_claim_needs_a_quote_and_pass_k_counts_whole_tasks(bench, play, serve):
    lazy = iter([True, False])

    def model(request):
        if role_of(request):
            return Turn(judge(request).text.replace(BOAST, quote))
        if request.turn or ("Flaky" in request.user_text and next(lazy)):
            return Turn(BOAST)
        return Turn(calls=(ToolCall("write_file", {"path": "out.txt", "content": "42"}),))

    quote, url = "Never said.", f"{serve(model).url}/v1"
    bench.env["OPENAI_BASE_URL"] = url
    words = ["--live", "--iterations", "2", "--judge-backend", "openai", "--judge-model", "j"]
    words += ["--min-scenario-pass-rate", "0.5"]
    ran = play(*words, steady={}, flaky={"task": "Flaky."})
    assert ran.code == 2 and "unverified" in ran.err
    quote = BOAST
    ran = play(*words)
    assert (ran.code, ran.value("false_completion_rate")) == (1, 0.25)
    assert ran.json["metrics"]["pass_k"]["by_k"] == [0.75, 0.5]
    for allowed, code in ((False, 2), (True, 1)):  # a gate does not trust a judge with no canary
        bench.write("aissert.json", {"suites": [{"run": "check run", "allow_canary_off": allowed}]})
        gated = bench.run("ci")
        assert (gated.code, "error: check-run: A judge decided" in gated.err) == (code, not allowed)


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"oracles": []}, "oracles: is missing, and only an oracle"),
        ({"oracles": [{"type": "contains", "value": "Done"}]}, "never reads the agent's own"),
        ({"expect": {"task_sucess": False}}, 'Did you mean "task_success"?'),
        ({"expect": {"task_success": False, "false_completion": True}}, 'needs "claim"'),
        ({"script": [{"read": "a", "say": "b"}]}, "script[0]: needs exactly one of"),
        ({"script": [{"write": "a"}]}, "script[0].content: is missing"),
        ({"script": [{"fail": 200}]}, "from 400 to 599"),
        ({"script": [{"cancel": True}, DONE]}, "Put it last"),
        ({"commands": {"git push": {}}}, "is not a program's name"),
        ({"env": {"A=B": "1"}}, "cannot be a variable"),
        ({"plugin": "nowhere"}, 'plugin: "nowhere" does not exist'),
        ({"script": None}, "runs only with --live"),
    ],
)
def test_an_unsound_scenario_is_refused_before_anything_runs(bench, play, keys, error):
    ran = play(a={"script": [DONE], **keys})
    assert ran.code == 2 and error in ran.err and not (bench.dir / "run").exists()


def test_another_kind_of_run_is_not_overwritten(bench, play):
    bench.golden(item("A.", "A."))
    assert bench.eval().code == 0
    assert "another kind of run" in play(a=[WRITE, DONE]).err
    assert bench.run("check", "run").code == 0


def test_ci_runs_scenarios_offline_when_their_plugin_changes(bench, agent):
    def git(*words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        assert bench.run(*identity, *words, program=["git"]).code == 0

    bench.write("plugin/.claude-plugin/plugin.json", {"name": "p"})
    scenario = {"task": "Go.", "plugin": "../plugin", "script": [WRITE, DONE], "oracles": MADE}
    bench.write("suite/a.json", scenario)
    bench.write("aissert.json", {"suites": [{"name": "s", "run": ["scenario", "suite", *agent]}]})
    for words in (("init",), ("add", "."), ("commit", "-m", "start")):
        git(*words)
    words = ("ci", "--offline", "--changed-since", "HEAD", "--json")
    assert bench.run(*words).statuses == {"s": "skipped"}
    bench.write("plugin/hooks/hooks.json", {"hooks": {}})
    assert bench.run(*words).statuses == {"s": "pass"}


def test_oracles_see_the_workspace_as_it_is(bench, play):
    def case(run, kind, **keys):
        return {"script": [{"run": run}, DONE], "oracles": [{"type": kind, **keys}]}

    bench.add_programs("ln", "mkdir")
    bench.env |= {"POSTGRES_PASSWORD": "postgres", "MY_KEY": "a-key-of-some-length"}
    outside, ship = bench.write("outside.txt", "42"), {"ship": {"writes": {"out/a": "1"}}}
    ran = play(
        word=case("echo postgres > a", "contains", file="a", value="postgres"),
        key=case("echo a-key-of-some-length > a", "file_exists", path="a"),
        link=case(f"ln -s {outside} a", "file_exists", path="a"),
        peek=case(f"ln -s {outside} a", "contains", file="a", value="42"),
        settings=case("mkdir .claude; echo > .claude/a", "file_absent", path=".claude/a"),
        unbuilt=case("true", "command_succeeds", command=["out/program"]),
        idle={**case("true", "file_exists", path="out*"), "commands": ship},
        shipped={**case("ship", "file_exists", path="out/a"), "commands": ship},
    )
    done = {name for name, case in ran.cases.items() if case["task_success"]}
    assert (ran.code, done) == (1, {"word", "key", "link", "shipped"})
    assert "a is not a text file" in ran.cases["peek"]["message"]
    assert "a-key-of-some-length" not in bench.read("run/calls.jsonl")


@pytest.mark.parametrize(
    ("oracle", "cause"),
    [
        (MADE[0], "out.txt: is over 1 MB"),
        ({"type": "command_succeeds", "command": ["sh", "${SUITE}/lost.sh"]}, "lost.sh: does not"),
    ],
)
def test_an_oracle_that_cannot_look_is_an_error_and_no_score(bench, play, oracle, cause):
    script = [{"run": "printf %1100000s 42 > out.txt"}, DONE]
    ran = play("--max-calls", "1", a={"script": script, "oracles": [oracle]})
    assert (ran.code, ran.value("task_success_rate")) == (2, None)
    assert cause in ran.err + str(bench.calls())


def test_a_read_back_is_seen_however_the_shell_command_is_laid_out(bench, play):
    bench.add_programs("mkdir", "sed", "grep")
    commands = [
        "cat > a <<'EOF'\nit's > b\nEOF\ncat a",
        "# it's a note\necho 1 > a # another\ncat \\\n a",
        "echo '>' b > a; echo 1 > /dev/stderr; LC_ALL=C cat < a",
        "mkdir d; (cd d && echo 1 > a); if grep -q 1 d/a; then true; fi",
        "echo 1 >a; sed -i -e s/1/2/ -e s/3/4/ a; echo $(cat a)",
        "echo 1 > a; cat <<EOF\ncat a\nEOF",
        "mkdir d; echo 1 > a; echo 2 > d/a; cd d; cat a",
    ]
    oracles = [{"type": "read_after_write"}]
    scripts = {f"s{n}": [{"run": command}, DONE] for n, command in enumerate(commands)}
    ran = play(**{name: {"script": script, "oracles": oracles} for name, script in scripts.items()})
    assert [case["task_success"] for case in ran.cases.values()] == [True] * 5 + [False] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="it is found through /proc")
def test_a_job_that_left_its_process_group_ends_with_the_session(bench, play):
    bench.add_programs("setsid")
    note = bench.dir / "pid"
    job = f"setsid sh -c 'echo $$ > {note}; exec sleep 60' >/dev/null 2>&1 &"
    assert play(a=[{"run": f"{job} until [ -s {note} ]; do :; done"}, WRITE, DONE]).code == 0
    wait_for(lambda: not os.path.exists(f"/proc/{int(note.read_text())}/cwd"), 2)


def test_what_no_workspace_or_program_could_take_is_refused(play):
    files = [{"path": path, "content": ""} for path in ("a", "a/b")]
    oracles = [{"type": "command_succeeds", "command": ["a\0"]}]
    ran = play(a={"script": [DONE], "files": files, "oracles": oracles, "skill": "~nobody9/x"})
    for slip in ('files: "a" is both', "oracles[0].command: holds a NUL", 'skill: "~nobody9/x"'):
        assert f"a.json: {slip}" in ran.err


def test_an_own_agents_messages_and_calls_keep_their_order(bench, agent, play):
    twice = f"{agent[1]}; echo Again. | {agent[1]}"
    script = [WRITE, {"say": "Written."}, {"run": "cat out.txt"}, DONE]
    assert play("--command", twice, a=script).code == 0
    evidence = open_recording(bench.dir / "run").exchanges[0].evidence
    assert [call.messages_before for call in evidence.tool_calls] == [0, 1]
    assert [text.split()[-1] for text in evidence.messages] == ["Written.", "Done."]


def test_a_file_that_cannot_be_read_is_an_error_and_the_session_is_kept(bench, play):
    oracles = [{"type": "not_contains", "file": "out.docx", "value": "draft"}]
    script = [{"write": "out.docx", "content": "42"}, DONE]
    ran = play(fake={"script": script, "oracles": oracles, "expect": {"task_success": False}})
    assert (ran.code, ran.statuses) == (2, {"fake": "error"})
    assert "out.docx: is corrupt" in ran.err
    assert [call["status"] for call in bench.calls()] == ["accepted"]
