import copy
import json
import random
from contextlib import suppress

import pytest

from aissert.core.errors import AissertError
from aissert.suites.verify.suite import load_suite
from support.bench import ROOT
from support.verify import (
    COMMAND,
    HEADER,
    IDS,
    NEGATIVE,
    SCRIPT,
    TOTAL,
    TWIN,
    case_of,
    not_passed,
    replay_of,
    snapshot,
    verify,
    write_suite,
)

SLOWER = {"id": "slower", "of": "input", "edit": {"path": "$.tasks[0].days", "add": 4}}


def test_a_sound_suite_prints_a_numbered_line_for_each_check(bench):
    write_suite(bench, invariants=[IDS], negatives=[NEGATIVE], mutations=[TWIN, SLOWER])
    ran = bench.run("verify", "suite")
    assert ran.code == 0
    assert " 8  pass  plan/invariant/ids  $.tasks[*].id must be unique\n" in ran.out
    assert "PASS: suite, 11 checks" in ran.out
    assert len(list(bench.dir.glob("eval-runs/*/results.json"))) == 1


def test_a_blind_spot_is_a_gap_whatever_the_pass_rate(bench):
    bench.write("suite/rules.py", "def always(output):\n    return True\n")
    always = {"id": "always", "type": "python", "function": "rules.py:always"}
    more = {"id": "more", "edit": {"path": "$.total", "add": 1}, "caught_by": "always"}
    vague = {**SLOWER, "expect": [IDS]}
    top = {"gates": {"min_pass_rate": 0.1}}
    write_suite(bench, top=top, invariants=[always, TOTAL], mutations=[TWIN, more, vague])
    ran = verify(bench)
    assert not_passed(ran) == {
        f"plan/mutation/{name}": "gap" for name in ("twin", "more", "slower")
    }
    assert "though total did" in case_of(ran, "plan/mutation/more")["seen"]
    assert (ran.code, ran.gate("pass_rate")["value"], ran.gate("gap_rate")["value"]) == (1, 0.75, 1)
    assert "Gaps" in bench.read("out/report.md") and "Failures" not in bench.read("out/report.md")


def test_new_layout_or_a_broken_invariant_never_counts_as_a_catch(bench):
    odd = SCRIPT.replace("tasks}))", "tasks}, indent=7))")
    layout = {"type": "contains", "value": '\n       "total"'}
    write_suite(bench, odd, invariants=[layout], mutations=[TWIN])
    assert not_passed(verify(bench)) == {"plan/mutation/twin": "gap"}
    write_suite(bench, invariants=[{**TOTAL, "value": 6}], mutations=[TWIN])
    ran = verify(bench, "--only", "mutations")
    assert (ran.code, ran.statuses) == (1, {"plan/mutation/twin": "skipped"})


def test_an_edit_that_changes_or_finds_nothing_is_an_error(bench):
    edits = [{"path": "$.total", "set": 5.0}, {"path": "$.sum", "set": 1}]
    edits += [{"find": "zz", "replace": "y"}, {"path": "$.tasks", "add": 1}]
    write_suite(bench, mutations=[{"id": f"m{n}", "edit": edit} for n, edit in enumerate(edits)])
    ran = verify(bench, "--only", "mutations")
    assert ran.code == 2 and list(ran.statuses.values()) == ["error"] * 4
    assert ran.err.count("changes nothing") == 2 and "$.sum matches nothing" in ran.err


def test_a_negative_needs_a_refusal_with_its_message(bench):
    accepted = {**NEGATIVE, "id": "accepted", "edit": {"path": "$.tasks[0].days", "set": 0}}
    other = {**NEGATIVE, "id": "other", "stderr": "too short"}
    write_suite(bench, command=COMMAND[:-1], negatives=[NEGATIVE, accepted, other])  # on stdin
    ran = verify(bench, "--only", "negatives")
    assert list(ran.statuses.values()) == ["pass", "fail", "fail"]
    replay = replay_of(bench, ran, "plan/negative/accepted")
    assert json.loads(replay["input"]["tasks.json"])["tasks"][0]["days"] == 0
    assert "refuses" in replay["expected"] and "exited with 0" in replay["seen"]


def test_a_script_that_always_refuses_passes_nothing(bench):
    write_suite(bench, "raise SystemExit('negative')", invariants=[IDS], negatives=[NEGATIVE])
    ran = verify(bench, "--only", "negatives")
    assert ran.statuses == {"plan/run": "fail", "plan/negative/neg": "skipped"}
    assert (ran.code, ran.value("pass_rate"), ran.value("tool_error_rate")) == (1, 0, 1)


@pytest.mark.parametrize(
    ("shown", "status"),
    [("plan['total']", "pass"), ("5", "fail"), ("__import__('os').urandom(8)", "error")],
)
def test_a_change_to_an_input_must_arrive_down_the_chain(bench, shown, status):
    write_suite(bench, mutations=[{**SLOWER, "at": "show"}])
    code = f"import json, sys; plan = json.load(open(sys.argv[1])); print({shown})"
    suite = json.loads(bench.read("suite/verify.json"))
    command = ["python3", "-S", "-c", code, "{input}"]
    suite["cases"].append({"id": "show", "command": command, "input": "@plan"})
    bench.write("suite/verify.json", suite)
    assert verify(bench, "--only", "mutations").statuses == {"plan/mutation/slower": status}


def test_scripts_run_in_a_copy_and_an_old_file_is_not_their_output(bench):
    vandal = "import os\nos.remove('tasks.json')\nopen('skill/SKILL.md', 'w')\n"
    write_suite(bench, vandal, output="old.json")
    bench.write("suite/old.json", {})
    before = snapshot(bench.dir / "suite")
    assert "did not write old.json" in case_of(verify(bench), "plan/run")["seen"]
    assert snapshot(bench.dir / "suite") == before


def test_a_suite_may_lie_beside_its_skill_and_name_several_files(bench):
    write_suite(bench, SCRIPT + "open('a.txt', 'w').write('5'); open('b/c.json', 'w').write('[1]')")
    case = {
        "id": "plan",
        "command": ["python3", "../suite/skill/scripts/plan.py", "{input}"],
        "input": "../suite/tasks.json",
        "outputs": ["a.txt", "b/c.json"],
        "invariants": [{"type": "unique", "path": "$", "file": "b/c.json"}],
        "negatives": [NEGATIVE],
        "mutations": [{"id": "m", "edit": {"file": "b/c.json", "path": "$", "append": 1}}],
    }
    bench.write("my tests/verify.json", {"skill": "../suite/skill", "cases": [case]})
    before = snapshot(bench.dir / "suite")
    ran = verify(bench, path="my tests")
    assert (ran.code, len(ran.statuses)) == (0, 10) and snapshot(bench.dir / "suite") == before


@pytest.mark.parametrize(
    ("command", "timeout", "said"),
    [
        (["python3", "-c", "import time; time.sleep(60)"], "0.3", "timed out after 0.3 s"),
        (["python3", "-c", "while True: print('x' * 9999)"], "30", "is over 16 MB"),
        (["python3 plan.py"], "30", "cannot be run"),
    ],
)
def test_a_run_that_cannot_end_well_is_an_error_and_no_verdict(bench, command, timeout, said):
    write_suite(bench, command=command)
    ran = verify(bench, "--timeout", timeout)
    assert (ran.code, not_passed(ran)) == (2, {"plan/run": "error"}) and said in ran.err


def test_auto_mutation_names_what_is_unprotected(bench):
    write_suite(bench, invariants=[IDS, TOTAL])
    ran = verify(bench, "--auto-mutate")
    # Caught: 2 of 2 in total, 1 of 4 in tasks, 2 of 4 in ids and 0 of 4 in days.
    assert (ran.code, ran.value("mutation_score")) == (0, 5 / 14)
    fields = {entry["field"] for entry in ran.json["unprotected"]}
    assert fields == {"$.tasks", "$.tasks[*].id", "$.tasks[*].days"}
    bounded = ["--auto-mutate", "--max-mutations", "4", "--seed", "3", "--min-mutation-score", "1"]
    first, second = verify(bench, *bounded), verify(bench, *bounded)
    assert (first.code, first.json["metrics"]["mutation_score"]["tried"]) == (1, 4)
    assert first.json == second.json


def test_every_fault_of_a_suite_is_named_before_anything_runs(bench):
    write_suite(
        bench,
        top={"gates": {"pass_rat": 1}},
        command="python3 plan.py",
        input="@later",
        invariant=[],
        invariants=[IDS, IDS, {"type": "numbers_trace", "sources": ["gone.json"]}],
        negatives=[{"id": "n", "edit": {}}],
        mutations=[{**TWIN, "caught_by": "nobody"}, {**SLOWER, "at": "nowhere"}],
    )
    ran = verify(bench)
    assert (ran.code, ran.statuses) == (2, {})
    for words in (
        "cases[0].command: is",
        "@later is no output of an earlier case",
        'Did you mean "invariants"',
        'Did you mean "pass_rate"',
        '"ids" is a duplicate',
        "gone.json: no such file",
        "negatives[0].edit: needs just one of",
        "negatives[0].stderr: is missing",
        '"nobody" is no invariant',
        '"nowhere" is not a case',
    ):
        assert words in ran.err


def test_a_mangled_suite_is_loaded_or_refused_and_never_crashes(bench):
    example = ROOT / "golden" / "example-scripts"
    for path, data in snapshot(example).items():
        bench.write(path.relative_to(example), data)
    sound, dice, loaded = json.loads(bench.read("verify.json")), random.Random(6), 0
    for _ in range(150):
        node = suite = copy.deepcopy(sound)
        while isinstance(node, (dict, list)) and node and (node is suite or dice.random() < 0.9):
            parent, key = (
                node,
                dice.choice(list(node) if isinstance(node, dict) else range(len(node))),
            )
            node = parent[key]
        parent[key] = dice.choice([None, True, -1, 0.5, "", "@", "$[", [], [1], {}, {"a": []}])
        with suppress(AissertError):
            load_suite(bench.write("verify.json", suite), ())
            loaded += 1
    assert 0 < loaded < 100


def python(code, *words):
    return ["python3", "-S", "-c", f"import json, sys; {code}", *words]


def test_an_output_that_is_not_text_is_handed_on_whole_and_never_read_as_text(bench):
    days = "json.load(open(sys.argv[1]))['tasks'][0]['days']"
    write_suite(
        bench,
        command=python(f"open('a.xlsx', 'wb').write(bytes([255, 13, 0, {days}]))", "{input}"),
        output="a.xlsx",
        invariants=[{"id": "clean", "type": "not_contains", "value": "error"}],
        mutations=[SLOWER],
    )
    suite = json.loads(bench.read("suite/verify.json"))
    for name, command, value in (
        ("piped", python("print(list(sys.stdin.buffer.read()))"), [255, 13, 0, 2]),
        ("named", python("print(sys.argv[1][-5:])", "{input}"), ".xlsx"),
    ):
        same = {"type": "equals", "value": value}
        suite["cases"] += [{"id": name, "command": command, "input": "@plan", "invariants": [same]}]
    bench.write("suite/verify.json", suite)
    ran = verify(bench, "--auto-mutate")
    assert not_passed(ran) == {"plan/invariant/clean": "fail"}
    assert "a.xlsx is not text" in case_of(ran, "plan/invariant/clean")["seen"]
    assert "was not mutated" in ran.json["warnings"][0]


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ({"invariants": [{**IDS, "file": "tasks.json"}]}, '"tasks.json" is no output of plan'),
        ({"mutations": [{**SLOWER, "expect": [{**IDS, "file": "tasks.json"}]}]}, "is no output"),
        ({"invariants": [{"type": "file_exists", "path": "a"}]}, "checks what an agent did"),
        ({"command": [*COMMAND, "--to={output}"]}, 'has {output}, but the case has no "output"'),
        ({"input": None}, 'has {input}, but the case has no "input"'),
        ({"input": "skill"}, "input: skill: is a folder"),
        ({"output": "skill"}, "output: skill: is a folder"),
    ],
)
def test_a_case_that_could_not_see_its_scripts_work_is_refused(bench, case, said):
    write_suite(bench, **case)
    ran = verify(bench)
    assert (ran.code, ran.statuses) == (2, {}) and said in ran.err


def test_a_gate_on_the_mutation_score_is_measured_unasked(bench):
    write_suite(bench, "print('[6.02e30]')", top={"gates": {"mutation_score": 0.5}})
    ran = verify(bench)
    assert (ran.code, ran.gate("mutation_score")["value"]) == (1, 0)
    assert verify(bench, "--only", "static").code == 0


def test_markup_and_nesting_hide_no_fault_from_an_invariant(bench):
    rows = [{"id": "a", "after": [{"id": "b"}]}, {"id": "b", "after": [{"id": "a"}]}]
    output = json.dumps({"rows": rows, "text": "2 days, _77_ or __88__ for task_9"})
    checks = [
        {"id": "loop", "type": "no_cycle", "path": "$.rows", "links": "after"},
        {"id": "trace", "type": "numbers_trace", "sources": ["tasks.json"]},
    ]
    write_suite(bench, f"print({output!r})", invariants=checks)
    ran = verify(bench)
    assert "which is not a name" in case_of(ran, "plan/invariant/loop")["seen"]
    seen = case_of(ran, "plan/invariant/trace")["seen"]
    assert seen == "77 (line 1) is in no source; 88 (line 1) is in no source"


def test_a_suites_own_skill_folder_may_hold_a_skill_of_any_name(bench):
    write_suite(bench)
    bench.write("suite/skill/SKILL.md", HEADER.replace("name: skill", "name: planner"))
    assert verify(bench).code == 0
    (bench.dir / "suite/verify.json").unlink()
    ran = verify(bench, path="suite/skill")
    assert ran.code == 1 and "but the folder is" in ran.out
