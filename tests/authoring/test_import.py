"""`golden import`: what each dialect maps to, and what it does with the rest."""

import json
import os

import pytest

from aissert.suites.cases.assertions import add_must_not
from aissert.suites.cases.draft import Draft
from support.authoring import items_in, snapshot, texts, warned
from support.bench import SKILL, item


def run_import(bench, file, *more, out="set"):
    return bench.run("golden", "import", file, "--out", out, "--json", *more)


def imported(bench, file, dialect="evals.json"):
    ran = run_import(bench, file, "--target-skill", "echo")
    assert (ran.code, ran.json.get("format")) == (0, dialect), ran.err
    items = items_in(bench)
    assert {item["reviewed"] for item in items.values()} == {False}
    return ran, items


def one_case(bench, **case):
    bench.write("evals.json", [{"id": "a", "prompt": "Go.", **case}])
    ran, items = imported(bench, "evals.json")
    return ran, items["a"]


def test_skill_creators_file(bench, samples):
    bench.write("from/skill-creator/SKILL.md", SKILL.replace("echo", "ferry-desk"))
    ran = bench.run("golden", "import", "from/skill-creator/evals/evals.json", "--json")
    assert (ran.code, ran.json["folder"], ran.json["warnings"]) == (0, "golden/ferry-desk", [])
    assert ran.printed("Next: ") == ["golden", "draft", "golden/ferry-desk"]
    first, second = items_in(bench, "golden/ferry-desk").values()
    assert first == {
        "id": "1",
        "reviewed": False,
        "input": {
            "type": "text",
            "snapshot": "When does the last ferry to Holm leave? See evals/files/times.csv.",
        },
        "reference": {"reference_facts": [], "answer": "The last ferry to Holm leaves at 21:15."},
        "criteria": [
            {"id": "cr1", "text": "States that the ferry leaves at 21:15"},
            {"id": "cr2", "text": "Does not mention the bus"},
        ],
        "files": [{"path": "evals/files/times.csv", "from": "files/1/evals/files/times.csv"}],
    }
    assert "Holm,21:15" in bench.read("golden/ferry-desk/files/1/evals/files/times.csv")
    assert second["input"]["key"] == "vague request"
    assert texts(second) == [] and len(texts(second, "criteria")) == 3
    assert json.loads(bench.read("golden/ferry-desk/manifest.json")) == {
        "schema_version": 7,
        "target_skill": "ferry-desk",
        "target_path": "../../from/skill-creator",
        "set_version": "1.0.0",
        "defaults": {},
        "imported_from": ["../../from/skill-creator/evals/evals.json"],
    }


def test_a_bare_list_with_routing(bench, samples):
    ran, items = imported(bench, "from/bare-list.json")
    assert items["fare"]["reference"]["answer"] == "A day ticket costs 12 euros."
    assert texts(items["fare"], "criteria") == ["Gives the price in euros"]
    assert list(items) == ["fare"] and warned(ran, "weather", "`aissert trigger")


def test_typed_checks_and_inline_files(bench, samples):
    ran, items = imported(bench, "from/typed-cases.json")
    made = items["timetable"]
    assert made["checks"] == [
        {"type": "contains", "value": "table.md"},
        {"type": "contains", "value": "last ferry"},
        {"type": "regex", "pattern": r"\d\d:\d\d"},
        {"type": "not_contains", "value": "sorry"},
        {"type": "not_regex", "pattern": "[Ee]rror"},
        {"type": "not_contains", "value": "TBD"},
    ]
    assert made["oracles"] == [
        {"type": "file_exists", "path": "out/table.md"},
        {"type": "contains", "value": "Holm", "file": "out/table.md"},
        {"type": "regex", "pattern": r"21:\d+", "file": "out/table.md"},
    ]
    assert made["files"] == [{"path": "stops.txt", "content": "Holm 21:15\n"}]
    assert texts(made, "criteria") == ["Says where the file is"]
    assert texts(made, "forbidden") == ["Invents a stop"]
    assert made["notes"]["unmapped"] == [{"type": "screenshot_matches", "value": "table.png"}]
    assert warned(ran, '{"type": "screenshot_matches", "value": "table.png"} has no counterpart')


def test_a_trigger_set_is_pointed_to_its_own_command(bench, samples):
    ran, items = imported(bench, "from/triggers.json")
    assert [item["input"]["snapshot"][:5] for item in items.values()] == ["When "]
    assert warned(ran, "triggers-001", "`aissert trigger`")
    assert warned(ran, "triggers-002", "whether the skill fires")


@pytest.mark.parametrize(
    "name", ["ragas.csv", "ragas.jsonl", "ragas-columns.json", "deepeval.csv", "deepeval.json"]
)
def test_ragas_and_deepeval(bench, samples, name):
    ran, items = imported(bench, f"from/{name}", "ragas" if "ragas" in name else "deepeval")
    dog, cafe = items.values()
    assert dog["input"]["snapshot"] == "Can I take my dog on the Holm ferry?"
    assert dog["reference"] == {
        "reference_facts": [],
        "answer": "Dogs travel free, on a lead.",
        "context": ["Dogs travel free.", "A dog's lead is required."],
    }
    assert cafe["reference"]["answer"] == "The café is closed at night."
    assert cafe["reference"]["context"] == ["The café closes at 20:00."]
    assert list(dog["notes"].values()) == ["Yes."] and warned(ran, '"Yes."')


def test_a_list_that_numpy_printed_is_not_run_together(bench):
    bench.write("t.csv", "question,contexts\nWhy?,\"['One.'\n 'Two.']\"\n")
    assert imported(bench, "t.csv", "ragas")[1]["t-001"]["reference"]["context"] == ["One.", "Two."]


def test_promptfoos_table(bench, samples):
    ran, items = imported(bench, "from/promptfoo.csv", "promptfoo")
    first, second = items["last-ferry"], items["promptfoo-002"]
    assert first["input"]["snapshot"] == "route: Holm\nquestion: When is the last ferry?"
    assert first["checks"] == [
        {"type": "contains", "value": "21:15"},
        {"type": "not_contains", "value": "bus", "ignore_case": True},
    ]
    assert texts(first, "criteria") == ["Names the route"]
    assert second["input"]["snapshot"] == "How many decks does the ferry have?"
    assert second["checks"] == [{"type": "equals", "value": "3"}, {"type": "json_shape"}]
    assert warned(ran, "line 3", '"javascript: output.length < 9" runs code')


def test_promptfoos_json(bench, samples):
    ran, items = imported(bench, "from/promptfoo.json", "promptfoo")
    (made,) = items.values()
    assert made["checks"] == [
        {"type": "contains", "value": "Holm"},
        {"type": "contains", "value": "21:15"},
        {"type": "regex", "pattern": r"p\.m\.|evening", "flags": "i"},
        {"type": "regex", "pattern": r"\A\s*The"},
        {"type": "regex", "pattern": r"(?P<hour>\d\d):\d\d"},
    ]
    assert texts(made, "forbidden") == ["Apologises"]
    assert made["reference"]["answer"] == "The last ferry leaves at 21:15."
    assert warned(ran, "starts-with", "without its weight") and warned(ran, '"latency"')
    assert warned(ran, "open('ran', 'w')") and not (bench.dir / "ran").exists()


def test_promptfoos_config_keeps_the_answer_out_of_the_input(bench, samples):
    ran, items = imported(bench, "from/promptfooconfig.yaml", "promptfoo")
    (made,) = items.values()
    assert made["input"]["snapshot"] == "How many decks does the ferry have?"
    assert made["reference"]["answer"] == "It has 3 decks."
    assert made["checks"] == [
        {"type": "not_contains", "value": "As an AI"},
        {"type": "length", "unit": "words", "max": 20},
    ]
    assert warned(ran, "prompts", "Answer this: {{question}}")


def test_a_claude_plugin_eval_suite(bench, samples):
    ran, items = imported(bench, "from/plugin", "claude plugin eval")
    inline, refund, tidy = items["inline"], items["refund"], items["tidy"]
    assert inline["input"]["snapshot"] == "When does the ticket office open?"
    assert texts(inline, "criteria") == ["Gives an hour"]
    assert refund["input"]["snapshot"] == "My ferry was cancelled. Do I get my money back?"
    assert (refund["tags"], refund["max_turns"]) == (["billing"], 10)
    assert texts(refund, "criteria") == ["Explains how to claim the refund."]
    assert refund["checks"] == [
        {"type": "regex", "pattern": r"(?P<sum>\d+) euros", "flags": "i"},
        {"type": "not_regex", "pattern": "voucher"},
    ]
    assert tidy["oracles"] == [
        {"type": "file_exists", "path": "**/table.md"},
        {"type": "file_absent", "path": "draft.md"},
        {"type": "regex", "pattern": "Holm", "file": "table.md"},
        {"type": "tool_called", "tool": "Bash", "match": "rm -rf", "min": 0, "max": 0},
        {"type": "tool_order", "before": "Read", "after": "Write", "after_match": "table"},
    ]
    assert "tools" not in tidy and len(ran.json["warnings"]) == 5
    for part in ('["Bash"]', '"trace"', '"baseline"', '"tool": "Skill"', "without its weight"):
        assert warned(ran, part), part


@pytest.mark.parametrize("path", ["evals", "evals/refund", "evals/refund/prompt.md"])
def test_any_part_of_a_suite_may_be_named(bench, samples, path):
    assert "refund" in imported(bench, f"from/plugin/{path}", "claude plugin eval")[1]


EXPECTATIONS = [
    "The fare is not quoted",
    "The agent avoided giving a phone number",
    "Does not offer a refund and does not blame the driver",
    "Does not just repeat the question",
    "Does not re-book the trip",
    "Does not mention fares (it should name the gate)",
    "No rows are left blank (each row has a gate)",
    "Never mentions the bus",
    "PASS if the reply is free of any price.\nFAIL if it quotes a fare.",
    "The agent read references/gates.md before answering",
    "The agent did not read references/staff.md",
    "The answer states that iOS is not affected",
]


def test_expectations_are_criteria_word_for_word_and_nothing_warns_of_them(bench):
    ran, made = one_case(bench, expectations=EXPECTATIONS)
    assert (texts(made, "criteria"), texts(made), made.get("forbidden")) == (EXPECTATIONS, [], None)
    bench.write("set/skill/SKILL.md", SKILL)
    linted = bench.run("golden", "validate", "set", "--json")
    assert ran.json["warnings"] == [] and not warned(linted, ": cr")


def test_a_must_not_with_its_own_not_is_never_turned_round():
    plain = ["Invents a stop", "Notes a delay", "Says that dogs do not pay"]
    negated = ["Does not re-book", "never guesses", "The reply mustn't swear", "No invented stops"]
    draft = Draft("", "a")
    for text in (*plain, *negated):
        add_must_not(draft, text)
    made = draft.to_json()
    assert (texts(made, "forbidden"), texts(made, "criteria")) == (plain, negated)


def test_rubrics_on_actions_and_files_are_criteria(bench):
    focuses = ["trace", "files", "{source: file, path: memo.md}"]
    bench.write("evals/a/prompt.md", "Write the memo.")
    for n, focus in enumerate(focuses):
        bench.write(f"evals/a/graders/{n}.md", f"---\ntype: llm\nfocus: {focus}\n---\nRule {n}.\n")
    ran, items = imported(bench, "evals", "claude plugin eval")
    assert (texts(items["a"], "criteria"), ran.json["warnings"]) == (
        ["Rule 0.", "Rule 1.", "Rule 2."],
        [],
    )
    cells = "agent-rubric: Edits one file,trajectory:goal-success: Books it"
    bench.write("t.csv", f"task,__expected1,__expected2\nGo.,{cells}\n")
    ran, items = imported(bench, "t.csv", "promptfoo")
    assert texts(items["t-001"], "criteria") == ["Edits one file", "Books it"]
    assert ran.json["warnings"] == []


def test_what_fits_nowhere_is_quoted_and_the_rest_imported(bench):
    checks = [7, {"type": "contains_pattern", "pattern": "(open"}, {"type": "contains"}, "Is kind"]
    cases = [{"prompt": "Go.", "assertions": checks, "level": "hard"}, {"hint": "lost"}, "stray"]
    bench.write("evals.json", {"evals": cases, "author": "Oda"})
    ran, items = imported(bench, "evals.json")
    assert texts(items["evals-001"], "criteria") == ["Is kind"] and len(items) == 1
    for part in (": 7 has", '"(open"', '{"type": "contains"}', '"hard"', "lost", "stray", "Oda"):
        assert warned(ran, part), part


def test_an_imported_set_runs(bench):
    checks = ["Red.", {"type": "contains", "value": "Blue"}]
    one_case(bench, prompt="Red.\nGreen.", assertions=checks, must_not=["Green."])
    bench.write("set/skill/SKILL.md", SKILL)
    ran = bench.run("smoke", "set", *bench.backend, "--canary", "off", "--json")
    rates = [ran.value(f"{name}_rate") for name in ("criteria", "check", "forbidden")]
    assert (ran.code, rates, ran.value("recall")) == (1, [1, 0, 1], None)


def test_no_id_leads_out_of_the_folder_or_onto_another_item(bench):
    ids = ["../../up", "/tmp/abs", "a\\b", "CON", "Twin", "twin", "..", "x" * 400, "кейс 1", "a\0"]
    bench.write("evals.json", [{"id": name, "prompt": f"P{n}"} for n, name in enumerate(ids)])
    before = snapshot(bench.dir.parent)
    ran, items = imported(bench, "evals.json")
    safe = [
        "up",
        "tmp-abs",
        "a-b",
        "CON-case",
        "Twin",
        "twin-2",
        "evals-007",
        "x" * 50,
        "кейс-1",
        "a",
    ]
    assert [items[name]["input"]["snapshot"] for name in safe] == [f"P{n}" for n in range(10)]
    new = snapshot(bench.dir.parent).keys() - before.keys()
    assert all(path.is_relative_to(bench.dir / "set") for path in new)
    assert warned(ran, '"../../up"')


@pytest.mark.skipif(os.name == "nt", reason="makes a symlink")
def test_no_attachment_comes_from_outside(bench):
    secret = bench.write(bench.home / "secret.txt", "PRIVATE")
    (bench.dir / "link.txt").symlink_to(secret)
    bench.write("data/deep/a.bin", b"\0\1")
    refused = ["../home/secret.txt", str(secret), "link.txt", "gone.txt", "."]
    ran, made = one_case(bench, files=[*refused, {"path": ".mcp.json", "content": "{}"}, "data"])
    assert made["files"] == [{"path": "data/deep/a.bin", "from": "files/a/data/deep/a.bin"}]
    assert all(warned(ran, f'"{name}"') for name in (*refused, ".mcp.json"))
    assert b"PRIVATE" not in b"".join(snapshot(bench.dir / "set").values())


def test_nothing_is_overwritten(bench):
    bench.golden(item("A.", "A."))
    before = snapshot(bench.dir / "golden")
    bench.write("evals.json", [{"id": "b", "prompt": "B."}, {"id": "A", "prompt": "New."}])
    ran = run_import(bench, "evals.json", out="golden")
    assert ran.code == 2 and "holds items/A.json already" in ran.err
    bench.write("evals.json", {"skill_name": "other", "evals": [{"id": "b", "prompt": "B."}]})
    assert 'is "echo", not "other"' in run_import(bench, "evals.json", out="golden").err
    assert snapshot(bench.dir / "golden") == before
    assert run_import(bench, "evals.json", "--target-skill", "echo", out="golden").code == 0
    manifest = json.loads(before.pop(bench.dir / "golden/manifest.json"))
    assert before.items() < snapshot(bench.dir / "golden").items()
    sources = {"imported_from": ["../evals.json"]}
    assert json.loads(bench.read("golden/manifest.json")) == manifest | sources


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.json",
            '{"evals": [\n{"prompt": "A", "prompt": "B"}]}',
            'line 2: "prompt" is given twice',
        ),
        ("a.json", '{"name": "x"}', "holds no list of cases"),
        ("a.json", "[]", "holds no case with an input"),
        ("a.jsonl", '{"input": "A"}\n\n{"input": NaN}\n', "line 3: NaN"),
        ("a.csv", "ticket,summary\nA,B\n", "has no header row"),
        ("a.xlsx", b"PK\3\4\0", "is a workbook. Save the sheet as CSV"),
        (
            "a.yaml",
            "tests: file://cases.csv",
            'case 1: "file://cases.csv" names a file that is not',
        ),
    ],
)
def test_a_file_that_cannot_be_read_writes_nothing(bench, name, content, cause):
    bench.write(name, content)
    ran = run_import(bench, name)
    assert ran.code == 2 and f"{name}: {cause}" in ran.err and not (bench.dir / "set").exists()


def test_a_cell_that_passes_for_a_header_and_a_repeated_case_are_told_of(bench):
    bench.write("t.csv", "Ticket,Kind\nIn A.,question\nIn B.,bug\nIn B.,bug\n")
    ran = run_import(bench, "t.csv")
    assert warned(ran, "line 2: is taken as the header", "--input-column")
    assert warned(ran, "line 4: repeats t-001", "Delete t-002")


def test_a_named_input_keeps_promptfoos_other_columns_out_of_it(bench):
    bench.write("t.csv", "ticket,remarks,__expected\nIn A.,checked,contains: A\n")
    assert run_import(bench, "t.csv", "--input-column", "ticket").code == 0
    made = items_in(bench)["t-001"]
    assert (made["input"]["snapshot"], made["notes"]) == ("In A.", {"remarks": "checked"})


def test_an_id_is_one_that_the_locale_can_name_a_file_by(bench):
    bench.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    bench.write("t.json", [{"id": "café", "prompt": "Grüß.", "expectations": ["Is kind"]}])
    assert run_import(bench, "t.json").code == 0
    assert [made["input"]["snapshot"] for made in items_in(bench).values()] == ["Grüß."]


def test_a_folder_without_cases_says_what_it_lacks(bench):
    bench.write("ex/a.input.txt", "A.")
    assert "ex: holds no evals.json" in run_import(bench, "ex").err
