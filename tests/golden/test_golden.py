"""Loading sets, finding their skill, and the hashes."""

import json

import pytest

from support.bench import RECALL, SCRIPTS, SKILL, item


def hashes(bench, *more):
    ran = bench.run("golden", "validate", "golden", "--json", *more)
    assert ran.code == 0, ran.err
    return ran.json["hashes"]


@pytest.mark.parametrize(
    ("version", "code"), [(3, 2), (4, 0), (5, 0), (6, 0), (7, 0), (8, 2), ("6", 2)]
)
def test_schema_versions(bench, version, code):
    bench.golden(item("A.", "A.", weights={}), schema_version=version)
    assert bench.run("golden", script=SCRIPTS / "validate_golden.py").code == code


def test_all_problems_come_at_once_and_before_any_call(bench):
    bench.golden(
        item("A.", "A.", "B.", weights={"gf1": 0.5, "gf2": 0.4}),
        item(" ", "A.", {"id": "gf1", "text": "B."}),
        item("A."),
        item("A.", "A.", weights={"other": 1}),
        {**item("A.", "A."), "id": "a"},
        {**item("A.", "A."), "id": "../up"},
        recall=70,
        target_skill="another",
    )
    bench.write("golden/items/x.json", '{\n"id": "x",\n}')
    bench.write("golden/items/y.json", "[]")
    ran = bench.eval()
    assert (ran.code, bench.jobs(), (bench.dir / "run").exists()) == (2, [], False)
    expected = [
        f"manifest.json: defaults.{RECALL}: is 70",
        "a.json: weights: add up to 0.9, not 1",
        "b.json: input.snapshot: is blank",
        'b.json: reference.reference_facts[1].id: "gf1" is a duplicate',
        "c.json: reference.reference_facts: is empty",
        "d.json: weights: lack gf1",
        "d.json: weights: name other",
        'e.json: id: "a" is a duplicate',
        'f.json: id: is "../up"',
        "x.json: line ",
        "y.json: is a list",
        'manifest.json: target_skill: is "another", but',
    ]
    assert len(ran.json["errors"]) == len(expected)
    for part in expected:
        assert any(part in error for error in ran.json["errors"]), part


def test_a_wrong_name_on_the_command_line(bench):
    bench.golden(item("A.", "A."))
    ran = bench.eval("target_skill=other")
    assert (ran.code, bench.jobs()) == (2, [])
    assert 'is "echo", but the run asks for "other"' in ran.err


def test_a_missing_skill_is_a_warning_to_validate_and_an_error_to_run(bench):
    bench.golden(item("A.", "A."), skill=None)
    assert 'no skill "echo"' in bench.run("golden", "validate", "golden").out
    assert bench.eval().code == 2


def test_the_target_is_found_in_the_documented_order(bench):
    def found(*more):
        bench.forget_jobs()
        assert bench.eval(*more).code == 0
        return bench.jobs("target")[0]["system"].split("FROM-")[1].split()[0]

    bench.golden(item("A.", "A."), skill=None)
    bench.write(bench.home / ".claude/skills/echo/SKILL.md", SKILL + "FROM-user")
    assert found() == "user"
    bench.write(".claude/skills/echo/SKILL.md", SKILL + "FROM-project")
    assert found() == "project"
    bench.write("golden/skill/SKILL.md", SKILL + "FROM-set")
    assert found() == "set"
    bench.write("mine/SKILL.md", SKILL + "FROM-path")
    bench.golden(skill=None, target_path="../mine")
    assert found() == "path"
    bench.write("v2/SKILL.md", SKILL + "FROM-flag")
    assert found("--target-skill-file", "v2/SKILL.md") == "flag"


def test_the_set_hash_follows_only_what_is_asked_and_scored(bench):
    bench.golden(item("A.", "A.", weights={}), item("B.", "B."))
    before = hashes(bench)
    bench.golden(recall=0.1, owner="other", set_version="9", skill=SKILL + "more")
    reordered = dict(reversed({"id": "a", **item("A.", "A.")}.items()))
    bench.write("golden/items/a.json", json.dumps(reordered).encode("utf-16"))
    for litter in (".DS_Store", "._a.json"):
        bench.write(f"golden/items/{litter}", b"\0\5")
    assert hashes(bench)["set"] == before["set"]
    bench.golden(item("A.", "A!"))
    after = hashes(bench)
    assert after["set"] != before["set"]
    assert [after["items"][name] == before["items"][name] for name in "ab"] == [False, True]
    bench.golden(grounding="reference")
    assert hashes(bench)["set"] != after["set"]


def test_the_skill_hash_ignores_line_ends_litter_sets_and_runs(bench):
    bench.golden(item("A.", "A."))
    before = hashes(bench)["skill"]
    bench.write("golden/skill/SKILL.md", "\ufeff" + SKILL.replace("\n", "\r\n"))
    for name in (".git/HEAD", "__pycache__/a.pyc", ".DS_Store", "set/items/a.json"):
        bench.write(f"golden/skill/{name}", "x")
    bench.write("golden/skill/set/manifest.json", {"target_skill": "echo"})
    bench.eval("--run-dir", "golden/skill/my-run")
    assert hashes(bench)["skill"] == before
    bench.write("golden/skill/scripts/a.py", "x")
    assert hashes(bench)["skill"] != before


def test_a_plugins_skill_is_hashed_with_what_loads_with_it(bench):
    bench.golden(item("A.", "A."), skill=None, target_path="../skills/echo")
    bench.write(".claude-plugin/plugin.json", {"name": "kit"})
    bench.write("skills/echo/SKILL.md", SKILL)
    before = hashes(bench)["skill"]
    bench.golden(item("B.", "B."), skill=None, target_path="../skills/echo")
    assert hashes(bench)["skill"] == before
    bench.write("skills/sibling/SKILL.md", "x")
    assert hashes(bench)["skill"] == before
    bench.write("hooks/hooks.json", {"hooks": {}})
    assert hashes(bench)["skill"] != before


def test_the_home_of_an_unknown_user_is_only_a_path_that_is_not_there(bench):
    bench.golden(item("A.", "A."), skill=None, target_path="~nobody-here/skill")
    for words in (("golden", "validate", "golden"), ("check", "~nobody-here/run")):
        ran = bench.run(*words)
        assert ran.code == 2 and "~nobody-here" in ran.err
