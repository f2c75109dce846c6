"""Another tool's file is read as that tool reads it, or a check is left out with the reason."""

import json

import pytest

from aissert.checks.subject import Subject
from aissert.checks.vocabulary import run_check
from aissert.core.caller import Caller
from aissert.core.errors import AissertError
from aissert.formats.fields import Diagnostics
from aissert.suites.golden.load import find_target, load_golden
from aissert.suites.triggers.queries import load_triggers
from aissert.workflows.golden_import import ImportOptions, import_cases
from aissert.workflows.golden_place import PlaceOptions
from support.bench import SKILL


@pytest.fixture(autouse=True)
def in_the_project(bench, monkeypatch):
    monkeypatch.chdir(bench.dir)
    for name in ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(bench.home))
    bench.write("echo/SKILL.md", SKILL)


def imported(bench, *names, out="set"):
    place = PlaceOptions(out and bench.dir / out)
    options = ImportOptions(tuple(bench.dir / name for name in names), place)
    report = import_cases(options, Caller(folder=bench.dir)).report
    diagnostics = Diagnostics()
    golden = load_golden(bench.dir / report.details["folder"], diagnostics)
    diagnostics.raise_errors()
    return golden, "\n".join(warning.text for warning in report.warnings)


def config(bench, text):
    bench.write("c.yaml", text)
    golden, warnings = imported(bench, "c.yaml")
    return golden.items, warnings


def passes(item, output):
    assert item.checks
    return all(run_check(check, Subject(output)).passed for check in item.checks)


@pytest.mark.parametrize(
    "tests", ["file://t/rows.csv", "t/rows.csv", "[file://t/*.csv]", "{path: t/rows.csv}"]
)
def test_tests_in_a_file_are_followed_and_recorded(bench, tests):
    bench.write("t/rows.csv", "name,want\nOda,Gate 7\n")
    head = "prompts: ['{{name}}']\ndefaultTest: file://usual.yaml\n"
    bench.write("usual.yaml", "assert: [{type: contains, value: '{{ want }}'}]")
    bench.write("c.yaml", f"{head}tests: {tests}\n")
    golden, warnings = imported(bench, "c.yaml")
    (item,) = golden.items
    assert (item.snapshot, warnings) == ("Oda", "")
    assert passes(item, "Gate 7.") and not passes(item, "Gate 8.")
    assert {path.name for path in golden.sources} == {"set", "c.yaml", "rows.csv", "usual.yaml"}


def test_refs_anchors_and_linked_values_are_followed(bench):
    bench.write("more.yaml", "late: {type: not-contains, value: late}")
    bench.write("list.yaml", "- {type: contains, value: file://word.txt}\n- file://list.yaml")
    bench.write("word.txt", "tour\n")
    bench.write("ask.txt", "Which tours?\n")
    items, warnings = config(
        bench,
        """
assertionTemplates:
  a/b: {type: icontains, value: harbour}
  loop: {$ref: '#/assertionTemplates/loop'}
tests:
  - vars: {q: file://ask.txt}
    assert: &usual
      - $ref: '#/assertionTemplates/a~1b'
      - $ref: more.yaml#/late
      - file://list.yaml
  - vars: {q: Which lights?}
    assert: [{type: assert-set, assert: *usual}, {$ref: '#/assertionTemplates/loop'}]
""",
    )
    assert [item.snapshot for item in items] == ["Which tours?", "Which lights?"]
    outputs = ["Harbour tour", "A tour", "Harbour tour, late", "Harbour"]
    for item in items:
        assert [passes(item, output) for output in outputs] == [True, False, False, False]
    assert "refers to nothing" in warnings and "leads back to itself" in warnings


@pytest.mark.parametrize(
    ("transform", "check", "right", "wrong"),
    [
        ("JSON.parse(output).team", "value: post", '{"team": "post"}', '{"team": "bills"}'),
        ("JSON.parse(output).n[0]", "value: '7'", '{"n": [7]}', '{"n": [8]}'),
        ("JSON.parse(output)", "value: 7, transform: output.n", '{"n": "7"}', '{"n": 8}'),
        ("output.trim()", "value: post", "post\n", "bills"),
    ],
)
def test_a_transform_that_picks_a_field_is_followed(bench, transform, check, right, wrong):
    head = f"defaultTest:\n  options:\n    transform: {transform}\n"
    (item,), _ = config(
        bench, f"{head}tests: [{{vars: {{q: Go.}}, assert: [{{type: equals, {check}}}]}}]"
    )
    assert passes(item, right) and not passes(item, wrong)


@pytest.mark.parametrize(
    ("keys", "check", "reason"),
    [
        ({"options": {"transform": "output.split(':')[1]"}}, {}, "the transform"),
        ({"options": {"transform": "JSON.parse(output).tags"}}, {}, "a part of the output"),
        ({}, {"transform": "output.length"}, "the transform"),
        ({"options": {"transformVars": "{...vars}"}}, {}, "transformVars"),
        ({"vars": {"q": "file://make.py"}}, {}, "a variable runs code"),
        ({"vars": {"q": "file://../home/secret.txt"}}, {}, "outside the project"),
        ({}, {"weight": 0}, "the weight 0"),
        ({}, {"value": "{{ q | replace('a', 'b') }}"}, "has a template"),
        ({}, {"value": "{{ gone }}"}, 'needs the variable "gone"'),
        ({}, {"type": "assert-set", "threshold": 0.5, "assert": ["A"]}, "only some"),
        ({}, {"type": "contains-any", "value": '"a, b'}, "not closed"),
        ({"threshold": 0.5, "assert": ["A", "B"]}, {}, "a score of 0.5"),
    ],
)
def test_what_cannot_be_followed_is_left_out_with_the_reason(bench, keys, check, reason):
    bench.write(bench.home / "secret.txt", "PRIVATE")
    test = {"vars": {"q": "Go."}, "assert": [{"type": "contains", "value": "a", **check}], **keys}
    (item,), warnings = config(bench, json.dumps({"tests": [test]}))
    assert item.is_empty and reason in warnings and "PRIVATE" not in item.snapshot


@pytest.mark.parametrize(
    ("cell", "right", "wrong", "warning"),
    [
        ('contains-any: "1,000", "a ""b"" \\"c\\""', 'a "b" "c"', "1 and 000", ""),
        ("contains-all: 1,000", "000 and 1", "1,00", "is split at each comma"),
        ('contains: "7"', 'Gate "7"', "Gate 7", "the quotes too"),
        ("gate: 7", "gate: 7", "7", ""),
        ("is-open", "is-open", "{}", ""),
        ("contians: 7", "contians: 7", "7", 'Did you mean "contains"'),
        ("is-json: {type: array}", "[1]", "{}", ""),
        ("word-count: 2", "Gate 7", "7", ""),
        ("contains: {% raw %}{{ask}}{% endraw %}", "{{ask}}", "Go.", ""),
        ("contains: {{ '{{' }}{{ ask | upper }}", "{{GO.", "{{Go.", ""),
        (r"regex: \bAPI\b", "使用API调用", "APIs", ""),
    ],
)
def test_a_cell_is_read_as_promptfoo_reads_it(bench, cell, right, wrong, warning):
    bench.write("t.csv", 'ask,__expected\nGo.,"{}"\n'.format(cell.replace('"', '""')))
    golden, warnings = imported(bench, "t.csv")
    assert passes(golden.items[0], right) and not passes(golden.items[0], wrong)
    assert warning in warnings and bool(warning) == bool(warnings)


@pytest.mark.parametrize(
    ("head", "given"),
    [
        ("prompts: ['On {{route}}: {{q}}']", "q: Which gate?\nroute: Holm"),
        ("prompts: [file://ask.txt]", "Which gate?"),
        ("", "q: Which gate?\nroute: Holm"),
    ],
)
def test_a_value_that_only_the_checks_use_stays_out_of_the_input(bench, head, given):
    bench.write("ask.txt", "Answer {{ q }}")
    tests = """
tests:
  - vars: {q: Which gate?, route: Holm, want: KESTREL, expected_tone: calm}
    assert:
      - {type: contains, value: '{{want}}'}
      - {type: llm-rubric, value: 'Is {{expected_tone}} about {{route}}'}
"""
    (item,), _ = config(bench, head + tests)
    assert (item.snapshot, item.criteria[0].text) == (given, "Is calm about Holm")
    assert passes(item, "KESTREL")


def test_lists_scenarios_and_options_make_the_cases_that_promptfoo_runs(bench):
    items, warnings = config(
        bench,
        """
prompts: ['{{q}}']
defaultTest: {assert: [{type: contains, value: 1.50}]}
tests:
  - vars: {q: [One, Two]}
    options: {prefix: 'Say: '}
  - vars: {q: Egg}
    assert: [{type: not-skill-used, value: echo}]
scenarios:
  - config: [{vars: {to: Holm}}, {vars: {to: Sund}}]
    tests:
      - vars: {q: 'To {{to}}'}
        options: {disableDefaultAsserts: true}
        assert: [{type: contains, value: '{{to}}'}]
""",
    )
    assert {item.snapshot: [check.rule.value for check in item.checks] for item in items} == {
        "Say: One": ["1.5"],
        "Say: Two": ["1.5"],
        "To Holm": ["Holm"],
        "To Sund": ["Sund"],
    }
    assert "reads as 1.5" in warnings and "whether the skill fires" in warnings
    queries = load_triggers("echo", bench.dir / "c.yaml", []).queries
    assert [query.text for query in queries if not query.should_trigger] == ["Egg"]


def test_a_linked_file_that_the_skill_uses_stays_with_the_skill(bench):
    bench.write("echo/SKILL.md", f"{SKILL}Follow shape.json.")
    bench.write("echo/shape.json", {"type": "array"})
    test = {"vars": {"q": "Go."}, "assert": [{"type": "is-json", "value": "file://shape.json"}]}
    bench.write("echo/c.json", {"tests": [test]})
    golden, _ = imported(bench, "echo/c.json")
    assert passes(golden.items[0], "[]") and not passes(golden.items[0], "{}")
    assert list(find_target(golden, None, None).files) == ["SKILL.md", "shape.json"]


def test_evals_json_has_no_templates_and_no_prohibition_is_turned_round(bench):
    checks = [{"type": "not_contains", "value": "{{name}}"}]
    checks += [{"type": "not_present", "text": "Does not guess"}]
    must_not = [{"text": "Never swears"}, {"text": "Invents a stop"}]
    bench.write("evals.json", [{"prompt": "Go.", "assertions": checks, "must_not": must_not}])
    (item,) = imported(bench, "evals.json")[0].items
    assert passes(item, "Dear Oda") and not passes(item, "Dear {{name}}")
    assert [fact.text for fact in item.criteria] == ["Does not guess", "Never swears"]
    assert [fact.text for fact in item.forbidden] == ["Invents a stop"]


def test_ragas_cells_keep_their_pipes_and_escapes(bench):
    rows = ["question,contexts,ground_truths", "A?,a | b,\"['It\\'s 7.']\"", 'B?,"[""1\\/2""]",Two']
    bench.write("t.csv", "\n".join(rows))
    items = imported(bench, "t.csv")[0].items
    assert [(i.context, i.answer) for i in items] == [(("a | b",), "It's 7."), (("1/2",), "Two")]


def test_graders_are_read_as_claude_plugin_eval_reads_them(bench):
    bench.write("evals/a/data/gates.txt", "7")
    graders = [
        {"type": "file_exists", "path": "**/*.txt", "exists": False},
        {"type": "llm", "criteria": "Names the plugin", "arm": "with-only"},
        {
            "type": "tool_used",
            "tool": "Bash",
            "input_match": '"command":"ls","x":[^,"]',
            "arm": "both",
        },
    ]
    case = {"context": {"add_dirs": ["data"]}, "execution": {"prompt": "Go.", "env": {"EVAL_N": 1}}}
    bench.write("evals/a/case.yaml", {**case, "graders": graders})
    golden, warnings = imported(bench, "evals")
    (item,) = golden.items
    assert (item.agent_config.files, item.agent_config.env) == (
        {"data/gates.txt": b"7"},
        {"EVAL_N": "1"},
    )
    assert [o.rule.match for o in item.oracles] == [r'"command":\s*"ls",\s*"x":\s*[^,"]']
    assert item.criteria == () and "with-only" in warnings and "own files" in warnings
    assert len(warnings.splitlines()) == 2 and golden.thresholds == {}


def test_a_folder_and_several_files_give_each_case_once(bench):
    bench.write("t/promptfooconfig.yaml", "tests: file://rows.csv")
    bench.write("t/rows.csv", "ask,__expected\nOne,1\n")
    bench.write("t/deep/more.jsonl", '{"id": 1, "input": "Two", "expected_output": "2"}')
    bench.write("t/package.json", {"name": "x"})
    bench.write("other.json", [{"id": 1, "prompt": "Three", "expectations": ["3"]}])
    golden, warnings = imported(bench, "t", "other.json", "t/rows.csv")
    assert sorted(item.snapshot for item in golden.items) == ["One", "Three", "Two"]
    assert "package.json: holds no list of cases" in warnings


def test_a_repository_gives_a_set_for_each_skill_or_nothing(bench):
    for name in ("one", "two"):
        bench.write(f"skills/{name}/SKILL.md", SKILL.replace("echo", name))
        bench.write(f"skills/{name}/evals/evals.json", [{"prompt": name, "expectations": ["A"]}])
    with pytest.raises(AissertError, match=r"several skills \(one, two\)"):
        imported(bench, "skills")
    imported(bench, "skills/two", out=None)
    with pytest.raises(AissertError, match="nothing is overwritten"):
        imported(bench, "skills", out=None)
    assert not (bench.dir / "golden/one").exists()
    (bench.dir / "golden/two").rename(bench.home / "two")
    imported(bench, ".", out=None)
    sets = [load_golden(folder, Diagnostics()) for folder in sorted(bench.dir.glob("golden/*"))]
    assert [(s.target_skill, s.items[0].snapshot) for s in sets] == [("one", "one"), ("two", "two")]
