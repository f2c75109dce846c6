"""The spellings of a trigger set."""

import pytest

from aissert.core.errors import AissertError
from aissert.suites.triggers.queries import load_triggers
from support.bench import SKILL

YES, NO = {"should_trigger": True}, {"should_trigger": False}


@pytest.fixture
def load(bench):
    skill = bench.write("echo/SKILL.md", SKILL).parent
    return lambda name, content, *rivals: load_triggers(
        str(skill), bench.write(name, content), rivals
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", [{"query": "A", **YES}, {"prompt": "B", **NO}]),
        ("a.json", {"skill_name": "echo", "evals": [{"task": "A", **YES}, {"task": "B", **NO}]}),
        ("a.json", {"queries": [{"query": "A", **YES}, {"query": "B", **NO}]}),
        ("a.json", [{"query": q, "expected_skill": s} for q, s in (("A", "echo"), ("B", None))]),
        ("a.json", [{"query": q, "expected_skill": s} for q, s in (("A", "echo"), ("B", "x"))]),
        ("a.jsonl", '{"query": "A", "should_trigger": 1}\n{"query": "B", "should_trigger": 0}'),
        ("a.yaml", "- query: A\n  should_trigger: yes\n- query: B\n  should_trigger: false"),
        ("a.csv", "Query;Should trigger\r\nA;TRUE\r\nB;FALSE\r\n"),
    ],
)
def test_each_spelling_gives_the_same_queries(load, name, content):
    read = load(name, content)
    assert [(q.text, q.should_trigger) for q in read.queries] == [("A", True), ("B", False)]
    assert read.warnings == ()


@pytest.mark.parametrize(
    ("cases", "error"),
    [
        ([{"query": "A"}], "case 1: should_trigger: is missing"),
        ([{"query": "A", "should_trigger": "maybe"}], 'is "maybe"'),
        ([YES], 'has no "query"'),
        ([{"query": "A", **YES}, {"query": "A", **NO}], "case 2: repeats a query"),
        ([{"query": "/echo this", **YES}], "invokes the skill"),
        ([{"query": "Use $echo.", **YES}], "invokes the skill"),
        ([{"query": "A", **NO}], "no query that should trigger"),
    ],
)
def test_an_unsound_set_is_refused(load, cases, error):
    with pytest.raises(AissertError, match=error):
        load("a.json", cases)


def test_the_whole_folder_is_mounted_but_not_the_labels_nor_a_namesake(bench, load):
    bench.write("echo/scripts/go.py", "")
    bench.write("echo/evals/in.txt", "given")
    cases = [{"query": "A", "files": ["evals/in.txt"], **YES}]
    read = load("echo/evals/triggers.json", cases)
    assert set(read.skill.files) == {"SKILL.md", "scripts/go.py"}
    assert read.queries[0].agent_config.files == {"evals/in.txt": b"given"}
    with pytest.raises(AissertError, match="could not be told apart"):
        load("a.json", [{"query": "A", **YES}], str(bench.write("old/SKILL.md", SKILL)))


def test_a_label_or_a_path_is_never_misread_in_silence(bench):
    bench.write("echo/SKILL.md", SKILL)
    bench.write("echo/data.txt", "")
    bench.dir /= "echo/evals"
    words = ("trigger", "..", "--queries", "evals.json", "--dry-run")
    cases = [{"query": "A", "expected_skill": "kit:echo"}]
    bench.write("evals.json", {"files": ["data.txt"], "cases": cases})
    assert bench.run(*words).code == 0
    bench.write("evals.json", [*cases, {"query": "B", "expected_skill": ["echo"]}])
    assert "expected_skill: is a list" in bench.run(*words).err
