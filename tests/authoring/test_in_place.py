"""A skill's own cases, run where they lie."""

import json
from fractions import Fraction

import pytest

import aissert
from aissert.core.errors import AissertError
from aissert.formats.fields import Diagnostics
from aissert.suites.cases.find import case_source, has_eval_cases, has_trigger_cases
from aissert.suites.golden.load import find_target, load_golden
from aissert.suites.golden.selection import refuse_workspaces
from aissert.suites.triggers.queries import load_triggers
from support.authoring import snapshot, warned
from support.bench import SKILL
from support.hosts import pipeline, using

FIRED = '---\ntype: tool_used\ntool: Skill\ninput_match: \'"skill":"(?:\\w+:)?{}"\'\n{}---\n'


@pytest.fixture(autouse=True)
def in_the_project(bench, monkeypatch):
    monkeypatch.chdir(bench.dir)
    for name in ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(bench.home))


def skill_with(bench, *cases, folder="skills/echo", **head):
    bench.write(f"{folder}/SKILL.md", SKILL.replace("echo", folder.rpartition("/")[2]))
    if cases:
        bench.write(f"{folder}/evals/evals.json", {**head, "evals": list(cases)})
    return bench.dir / folder


def case(prompt, *expectations, **more):
    return {"prompt": prompt, "expectations": list(expectations), **more}


def folder_case(bench, folder, prompt="Go.", **graders):
    bench.write(f"{folder}/prompt.md", prompt)
    for name, text in {"kind": "---\ntype: llm\n---\nIs kind.", **graders}.items():
        bench.write(f"{folder}/graders/{name}.md", text)


def load(path):
    diagnostics = Diagnostics()
    golden = load_golden(path, diagnostics)
    diagnostics.raise_errors()
    return golden, "\n".join(diagnostics.warnings)


def criteria(golden):
    return {item.id: [fact.text for fact in item.criteria] for item in golden.items}


def labels(skill, file=None):
    triggers = load_triggers(str(skill), file, [])
    return {q.text: q.should_trigger for q in triggers.queries}, "\n".join(triggers.warnings)


def test_every_command_takes_the_skill_and_writes_nothing_there(bench):
    code = {"type": "python", "value": "len(output) < 9"}
    cases = [case("A.\nB.\nC.\nD.", "A.", "B.", "C.", "D.", "E.", code, id=1)]
    skill = skill_with(bench, *cases)
    before = snapshot(skill)

    def run(command, path, *more):
        bench.forget_jobs()
        return bench.run(command, path, *bench.backend, "--canary", "off", "--json", *more)

    ran = run("eval", "skills/echo", "--run-dir", "run")
    assert (ran.code, ran.value("criteria_rate"), ran.value("precision")) == (0, 0.8, None)
    assert ran.gate("criteria_rate")["threshold"] == 0.8
    assert {job["role"] for job in bench.jobs()} == {"target", "recall"}
    for report in ("report.md", "report.html", "results.json"):
        assert "runs code" in bench.read(f"run/{report}"), report
    assert "min_criteria_rate is 0.8, the default" in bench.read("run/report.md")
    checked = bench.run("check", "run")
    assert checked.code == 0 and "runs code" in checked.out and "the default" in checked.out
    stricter = bench.run("check", "run", "--gate", "min_criteria_rate=0.9")
    assert stricter.code == 1 and "the default" not in stricter.out
    advice = bench.run("baseline", "run", "--write")
    assert advice.code == 0 and '"skills/echo": {"defaults": {"min_criteria_rate": 0.' in advice.out
    assert bench.run("golden", "validate", "skills/echo").code == 0
    assert run("smoke", "skills/echo/SKILL.md", "--against", "run").code == 0
    assert snapshot(skill) == before and not (bench.dir / "aissert.json").exists()

    skill_with(bench, case("New.", "New."), *cases)
    assert "the golden set has changed" in bench.run("check", "run").err
    assert run("eval", "skills/echo/evals/evals.json", "--reuse", "run").code == 0
    assert {job["payload"]["input"] for job in bench.jobs("target")} == {"New."}
    skill_with(bench, case("A.\nB.\nC.\nD.", "Z.", id=1))
    ran = run("eval", "skills/echo", "--regrade", "run")
    assert (ran.code, ran.value("criteria_rate"), bench.jobs("target")) == (1, 0, [])
    assert not warned(ran, "runs code")


def test_the_python_api_takes_a_skill(bench):
    skill_with(bench, case("A.", "A.", "B."))
    options = {"backend": "command", "command": bench.command, "iterations": 1, "canary": "off"}
    result = aissert.evaluate("skills/echo", **options)
    assert (result.verdict, result.metrics["criteria_rate"].value) == ("fail", 0.5)


def test_an_expected_output_is_a_criterion_only_where_there_is_no_assertion(bench):
    golden, warnings = load(
        skill_with(
            bench,
            case("A?", "Does not re-book", id="prose", expected_output="Gate 7."),
            case("B?", {"type": "contains", "value": "7"}, id="typed", expected_output="Gate 7."),
            case("C?", id="none", expected_output="Gate 7."),
            case("D?", id="bare", expectatons=["Is kind"]),
        )
    )
    assert criteria(golden) == {"prose": ["Does not re-book"], "typed": [], "none": ["Gate 7."]}
    assert not any(item.has_claims_judged for item in golden.items)
    assert "bare: has nothing to score" in warnings and "expectatons" in warnings


def test_a_set_with_no_criterion_has_no_gate_on_them(bench):
    golden, warnings = load(skill_with(bench, case("A?", {"type": "contains", "value": "7"})))
    assert (golden.thresholds, warnings) == ({}, "")


def test_no_case_moves_another_ones_id_or_hash(bench):
    long = "When the night bus is late and the rider asks about the "
    cases = [
        case("Which gate is it at night?", "Seven"),
        case("Which gate is it by day?", "Two"),
        case("???", "Asks"),
        case("A.", "A", id=0),
        case("B.", "B", name=f"{long}gate"),
        case("C.", "C", name=f"{long}fare"),
    ]

    def hashes(some):
        golden, _ = load(skill_with(bench, *some))
        return {item.snapshot: (item.id, item.hash) for item in golden.items}

    whole = hashes(cases)
    assert len(whole) == 6 and hashes(cases[::-1]) == whole
    for one in cases:
        assert hashes([one]).items() < whole.items()
    edited = hashes([{**cases[0], "expectations": ["Eight"]}])
    assert [name for name, _ in edited.values()] == [whole[cases[0]["prompt"]][0]]


def test_twins_are_told_apart_whatever_their_order(bench):
    twins = [case("A.", "One", id=1), case("B.", "Two", id=1), case("A.", "One", id=1)]
    (one, warnings), (other, _) = (load(skill_with(bench, *c)) for c in (twins, twins[1:]))
    assert criteria(one) == criteria(other) and len(one.items) == 2
    assert "case 3: has another case's id, so it is left out as a repeat" in warnings


def test_attachments_come_from_the_skill_and_never_hold_the_cases(bench):
    bench.write("skills/echo/evals/files/times.csv", "21:15")
    skill = skill_with(bench, case("A?", "A", files=["evals", "evals/evals.json", "gone.txt"]))
    golden, warnings = load(skill)
    assert golden.items[0].agent_config.files == {"evals/files/times.csv": b"21:15"}
    assert "would show the skill the answers" in warnings and '"gone.txt" is not a' in warnings
    assert golden.sources == (skill.resolve() / "evals",)
    assert list(find_target(golden, None, None).files) == ["SKILL.md"]


ROUTED = [
    case("Which gate?", "Gate 7", id="own", expected_skill="echo"),
    case("Boil an egg?", "echo is not chosen", id="decoy", expected_skill=None),
    case("What fare?", "Four", id="rival", expected_skill="fares"),
    {"id": "query", "query": "Which bay?", "should_trigger": True},
]


def test_cases_on_whether_the_skill_fires_go_to_trigger(bench):
    skill = skill_with(
        bench, *ROUTED, case("Plain.", "A", id="plain"), case("/echo Go.", "A", id=7)
    )
    golden, warnings = load(skill)
    assert list(criteria(golden)) == ["own", "plain", "7"]
    assert "decoy, rival, query" in warnings and "aissert trigger skills/echo" in warnings
    wanted = {"Which gate?": True, "Boil an egg?": False, "What fare?": False, "Which bay?": True}
    file = skill / "evals/evals.json"
    assert labels(skill)[0] == labels(skill, file)[0] == labels(file)[0] == wanted
    assert "left to `eval`: plain." in labels(skill)[1]
    assert (has_eval_cases(skill), has_trigger_cases(skill)) == (True, True)
    ran = bench.run("trigger", "skills/echo", "--backend", "claude", "--dry-run", "--json")
    assert ran.code == 0, ran.err


def test_plain_cases_should_fire_if_only_the_others_are_labelled(bench):
    skill = skill_with(bench, case("Plain.", "A"), case("Egg?", should_trigger=False))
    assert labels(skill)[0] == {"Plain.": True, "Egg?": False}
    assert "ones that should: q1." in labels(skill)[1]


def test_a_file_of_only_such_cases_is_pointed_to_trigger(bench):
    skill = skill_with(bench, *ROUTED[1:], skill_name="echo")
    with pytest.raises(AissertError, match=r"(?s)nothing for `eval`.*aissert trigger skills/echo"):
        load(skill)
    assert (has_eval_cases(skill), has_trigger_cases(skill)) == (False, True)


@pytest.mark.parametrize("head", [{"skill_name": "parrot"}, {}])
def test_a_stale_name_gives_way_to_the_skill_around_it(bench, head):
    cases = [{**ROUTED[0], "expected_skill": "parrot"}, ROUTED[1]]
    skill = skill_with(bench, *cases, **head)
    golden, warnings = load(skill)
    assert (list(criteria(golden)), find_target(golden, None, None).name) == (["own"], "echo")
    assert labels(skill)[0] == {"Which gate?": True, "Boil an egg?": False}
    assert '"parrot"' in warnings and '"parrot"' in labels(skill)[1]
    ran = bench.run("golden", "import", "skills/echo", "--json")
    assert (ran.json["folder"], warned(ran, '"parrot"')) == ("golden/echo", True)
    imported, _ = load(bench.dir / "golden/echo")
    assert list(find_target(imported, None, None).files) == ["SKILL.md"]
    assert imported.sources[1].samefile(skill / "evals/evals.json")


def test_a_sibling_that_is_expected_is_no_stale_name(bench):
    skill_with(bench, folder="skills/fares")
    assert not has_eval_cases(skill_with(bench, ROUTED[2]))


def test_a_file_beside_its_skill_is_run_on_that_skill(bench):
    skill = skill_with(bench, folder="desk/echo")
    golden, _ = load(bench.write("desk/evals.json", [case("A.", "A.")]))
    assert find_target(golden, None, None).entry.samefile(skill / "SKILL.md")
    golden, _ = load(bench.write("far/evals.json", [case("A.", "A.")]))
    assert find_target(golden, None, None) is None
    assert find_target(golden, None, skill).name == "echo"


def test_a_skill_without_cases_says_where_they_go(bench):
    skill = skill_with(bench)
    bench.write("skills/echo/evals/cases.csv", "prompt\nA.\n")
    bench.write("skills/echo/manifest.json", {"name": "an extension"})
    with pytest.raises(AissertError, match=r"has no evals/evals.json.*Did you mean .*cases.csv"):
        load(skill)
    assert (case_source(skill), has_eval_cases(skill), has_trigger_cases(skill)) == (None, 0, 0)
    bench.write("skills/echo/evals/evals.json", "{")
    assert has_eval_cases(skill)


def test_a_plugins_cases_go_to_the_skills_that_they_name(bench):
    bench.write(".claude-plugin/plugin.json", {"name": "bus", "experimental": {"evals": "qa"}})
    echo, fares = (skill_with(bench, folder=f"skills/{name}") for name in ("echo", "echo-fares"))
    folder_case(bench, "qa/echo/by-path", "Path.")
    folder_case(bench, "qa/by-tag", "---\ntags: [slow, echo]\n---\nTag.")
    folder_case(bench, "qa/by-prompt", "/bus:echo-fares Four?")
    folder_case(bench, "qa/echo-fares-by-name", "Name.")
    folder_case(bench, "qa/by-grader", "Grader.", fired=FIRED.format("echo", ""))
    folder_case(bench, "qa/decoy", "Egg?", idle=FIRED.format("echo", "min: 0\nmax: 0\narm: both\n"))
    folder_case(bench, "qa/nameless")
    folder_case(bench, "qa/results/old")
    golden, warnings = load(echo)
    assert sorted(criteria(golden)) == ["by-grader", "by-path", "by-tag"]
    assert "left out: nameless." in warnings and golden.sources == (bench.dir.resolve() / "qa",)
    assert sorted(criteria(load(fares)[0])) == ["by-prompt", "echo-fares-by-name"]
    assert labels(echo)[0] == {"Grader.": True, "Egg?": False}
    assert "left to `eval`: by-tag; by-path." in labels(echo)[1]
    assert case_source(echo).samefile("qa") and not has_trigger_cases(fares)
    folder_case(bench, "qa/nameless", "---\ntags: [echo]\n---\nNow named.")
    assert "nameless" in criteria(load(echo)[0])
    ran = bench.run("golden", "import", ".claude-plugin/..", "--json")
    assert sorted(ran.json["folders"]) == ["golden/echo", "golden/echo-fares"], ran.err


def test_a_case_folder_brings_its_fixtures_or_is_left_out_with_the_reason(bench):
    skill = skill_with(bench)
    for name, context in (("read", "add_dirs: [data]"), ("made", "scaffold_script: make.sh")):
        folder_case(bench, f"skills/echo/evals/{name}", "---\nallowed_tools: [Bash]\n---\nGo.")
        bench.write(f"skills/echo/evals/{name}/case.yaml", f"context:\n  {context}\n")
        bench.write(f"skills/echo/evals/{name}/data/gates.txt", "7")
    folder_case(bench, "skills/echo/evals/mocked")
    for folder in ("mocked/mocks", "mocks"):
        bench.write(f"skills/echo/evals/{folder}/fares/find.md", "Four.")
    golden, warnings = load(skill)
    assert "mocked: the case needs its own mocks" in warnings and "mocks: is not used" in warnings
    assert [item.agent_config.files for item in golden.items] == [{"data/gates.txt": b"7"}]
    assert "made: the case needs its scaffold_script" in warnings and "Is kind." in warnings
    assert '["Bash"] is not granted' in warnings
    bench.write("aissert.json", {"skills": {"skills/echo": {"tools": ["Bash(ls:*)"]}}})
    assert "not granted" not in load(skill)[1]
    skill_with(bench, case("A.", "A."))
    assert "skills/echo/evals: holds more cases" in load(skill)[1]


def test_every_entry_that_matches_applies_and_later_ones_are_on_top(bench):
    skill = skill_with(bench, case("A.", "A.", should_trigger=True))
    bench.write("fixtures/map.txt", "north")
    first = {"defaults": {"min_criteria_rate": 0.5, "max_target_tokens": 90}, "model": "small"}
    first |= {"tools": [" bash "], "env": {"A": "1", "B": "1"}, "files": ["fixtures/map.txt"]}
    second = {"defaults": {"min_criteria_rate": 0.9}, "env": {"B": "2"}, "judge_model": "big"}
    second |= {"max_turns": 4, "output": "all", "setup": [["sh", "${SUITE}/fixtures/map.txt"]]}
    entries = {"skills/*": first, ".\\skills\\echo\\": second, "skills/z*": {"model": "other"}}
    bench.write("aissert.json", {"suites": [], "skills": entries})
    golden, warnings = load(skill)
    (item,) = golden.items
    given = item.agent_config
    assert golden.thresholds == {"criteria_rate": Fraction(9, 10), "target_tokens": 90}
    assert (golden.model, golden.judge_model, item.output) == ("small", "big", "all")
    assert (given.tools, given.env, given.max_turns) == (("Bash",), {"A": "1", "B": "2"}, 4)
    assert given.files == {"fixtures/map.txt": b"north"}
    assert golden.suite.samefile(bench.dir) and given.setup == (
        ("sh", "${SUITE}/fixtures/map.txt"),
    )
    assert (golden.default_gates, item.has_claims_judged, warnings) == ((), False, "")
    triggers = load_triggers(str(skill), None, [])
    assert (triggers.queries[0].agent_config, triggers.model) == (given, "small")


def test_the_nearest_file_in_the_repository_holds_the_settings(bench):
    skill = skill_with(bench, case("A.", "A."))
    bench.write(bench.dir.parent / "aissert.json", {"skills": {"**": {"model": "outside"}}})
    assert load(skill)[0].model == ""
    bench.write("aissert.json", {"skills": {"**": {"model": "top", "judge_model": "top"}}})
    bench.write("skills/echo/aissert.json", {"skills": {".": {"model": "own"}, "ecco": {}}})
    golden, warnings = load(skill)
    assert (golden.model, golden.judge_model) == ("own", "") and "ecco: matches no" in warnings


@pytest.mark.parametrize(
    ("entry", "sources"),
    [
        ({"grounding": ["skill"]}, ("skill",)),
        ({"defaults": {"min_precision": 1}}, ("input", "reference", "context", "skill", "tools")),
    ],
)
def test_claims_are_judged_if_the_settings_ask(bench, entry, sources):
    bench.write("aissert.json", {"skills": {"skills/echo": entry}})
    (item,) = load(skill_with(bench, case("A.")))[0].items
    assert (item.has_claims_judged, item.grounding.sources) == (True, sources)


@pytest.mark.parametrize(("key", "gates"), [("skills/*", []), ("skills/echo", ["check_rate"])])
def test_a_globs_gate_is_for_the_skills_that_can_measure_it(bench, key, gates):
    bench.write("aissert.json", {"skills": {key: {"defaults": {"min_check_rate": 0.5}}}})
    golden, warnings = load(skill_with(bench, case("A.", "A.")))
    assert list(golden.thresholds) == ["criteria_rate", *gates]
    assert ("is not gated here" in warnings) == (not gates)


@pytest.mark.parametrize(
    ("config", "fault"),
    [
        (
            {"skills": {"skills/echo": {"tool": []}}},
            'tool: is not a known key. Did you mean "tools"',
        ),
        ({"skills": {"other/*": {"defaults": {"min_criteria": 1}}}}, "min_criteria: is not a"),
        ({"skills": {"*": {"target_skill": "echo"}}}, "target_skill: is not a known key"),
        ({"skills": {"*": {"files": [{"path": "a", "contents": ""}]}}}, "contents: is not a"),
        ({"skill": {}}, 'Did you mean "skills"'),
        ({"skills": ["skills/echo"]}, "skills: is a list"),
    ],
)
def test_an_unknown_setting_is_refused(bench, config, fault):
    bench.write("aissert.json", json.dumps(config))
    with pytest.raises(AissertError, match=f"aissert.json: .*{fault}"):
        load(skill_with(bench, case("A.", "A.")))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_give_the_same_set_however_they_were_saved_or_typed(bench, encoding):
    check = '"expectations": ["A"]'

    def loaded(number, zero, kind, save):
        grader = f"---\ntype: {kind}\ntool: Bash\nmax: {zero}\n---\n"
        texts = {
            "aissert.json": '{"skills":\n{"skills/*": {"env": {"CITY": "Malmö"}}}}',
            "skills/echo/evals/evals.json": f'[{{"id": {number},\n"prompt": "Café?", {check}}}]',
            "skills/fares/evals/a/prompt.md": "Café?\nBe brief.\n",
            "skills/fares/evals/a/graders/a.md": grader,
        }
        for name, text in texts.items():
            bench.write(name, save(text))
        sets = [load(skill_with(bench, folder=f"skills/{name}")) for name in ("echo", "fares")]
        return [(golden.item_hashes, warnings) for golden, warnings in sets]

    plain = loaded("1", "0", "tool_used", str)
    assert [(list(hashes), warnings) for hashes, warnings in plain] == [(["1"], ""), (["a"], "")]
    other = loaded("1.0", "'0'", "Tool_Used", lambda t: t.replace("\n", "\r\n").encode(encoding))
    assert other == plain


def test_on_a_real_host_the_skill_reads_its_fixture_and_not_its_cases(bench, claude):
    bench.write("skills/echo/evals/files/gates.txt", "FIXTURE")
    checks = ["Red.", {"type": "not_contains", "value": "KESTREL"}]
    skill = skill_with(bench, case("Which gate?", *checks, files=["evals/files/gates.txt"]))
    paths = ("evals/files/gates.txt", str(skill / "evals/evals.json"))
    claude.script = pipeline(using(*(("Read", {"file_path": path}) for path in paths)))
    ran = bench.run(
        "smoke", "skills/echo", "--backend", "claude", "--canary", "off", "--iterations", 1
    )
    results = "".join(result for request in claude.requests for result in request.tool_results)
    assert (ran.code, "FIXTURE" in results, "KESTREL" in results) == (0, True, False), ran.err


def test_a_tool_that_the_host_lacks_is_reported_at_its_case(bench):
    skill = skill_with(bench)
    folder_case(bench, "skills/echo/evals/fly", flew="---\ntype: tool_used\ntool: Teleport\n---\n")
    golden, _ = load(skill)
    with pytest.raises(AissertError, match=r"^skills.echo.evals: fly: The oracle .*Teleport"):
        refuse_workspaces(golden, golden.items, "claude")


def test_a_conversation_among_the_cases_does_not_stop_trigger(bench):
    talk = {"turns": [{"role": "user", "content": "Hi."}], "expectations": ["Is kind."]}
    queries, warnings = labels(skill_with(bench, case("Gate?", should_trigger=True), talk))
    assert queries == {"Gate?": True} and "case 2: is a conversation" in warnings
