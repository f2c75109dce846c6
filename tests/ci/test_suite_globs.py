"""Suites that are globs."""

import pytest

from aissert.cli.execute import parse
from aissert.core.errors import AissertError
from aissert.workflows.ci.config import load_config
from aissert.workflows.ci.suites import read_suites


@pytest.fixture
def names(bench, kit):
    kit.skill("bare", cases=0)
    kit.skill("picky", cases=0)
    bench.write("skills/picky/evals/evals.json", [{"query": "Go.", "should_trigger": True}])
    bench.write("skills/index.json", {})

    def read(*suites):
        entries = [suite if isinstance(suite, dict) else {"run": suite} for suite in suites]
        config = load_config(bench.write("aissert.json", {"suites": entries}))
        return {suite.entry.name: suite for suite in read_suites(config, {}, parse)}

    return read


@pytest.mark.parametrize(
    "run",
    [
        "eval skills/*",
        "eval ./skills/*/",
        "aissert eval 'skills/*' --iterations 1",
        "eval skills/*/SKILL.md",
        "eval **/SKILL.md",
        "eval skills/**",
        "eval skills/{a,b,c,bare}",
        "eval skills/[a-c]",
        ["eval", "skills\\*"],
    ],
)
def test_a_glob_takes_the_skills_that_have_such_cases(bench, names, run):
    found = names({"run": run})
    assert list(found) == ["eval-skills-a", "eval-skills-b", "eval-skills-c"]
    assert found["eval-skills-b"].options.golden_set == bench.dir / "skills/b"


def test_each_command_takes_its_own_kind(names):
    assert list(names("trigger skills/*")) == ["trigger-skills-picky"]
    assert len(names("verify skills/*")) == 5
    assert list(names({"name": "quick", "run": "smoke golden_set=skills/[ab]"})) == [
        "quick-skills-a",
        "quick-skills-b",
    ]
    assert len(names("eval --golden-set skills/*", "golden validate skills/*")) == 6


def test_a_suite_that_is_written_out_takes_the_place_of_a_match(names):
    found = names("eval skills/*", "eval skills/b --iterations 9", "eval skills/[ab]")
    assert {name: suite.options.iterations for name, suite in found.items()} == {
        "eval-skills-a": None,
        "eval-skills-c": None,
        "eval-skills-b": 9,
    }


def test_every_match_has_a_folder_of_its_own_and_a_link_is_no_second_skill(bench, kit, names):
    for name in ("x.y", "x-y", "l" * 70 + "1", "l" * 70 + "2"):
        kit.skill(name)
    (bench.dir / "skills/0").symlink_to("a")
    found = names("eval skills/*")
    assert len({suite.entry.folder for suite in found.values()}) == len(found) == 7
    assert "eval-skills-a" in found


def test_a_folder_with_such_signs_in_its_name_is_no_glob(bench, kit, names):
    kit.skill("[ab]")
    (suite,) = names("eval skills/[ab]").values()
    assert suite.options.golden_set == bench.dir / "skills/[ab]"


@pytest.mark.parametrize(
    ("suites", "message"),
    [
        (["eval skils/*"], 'suites[0]: run: "skils/*" matches no golden set'),
        (["eval skills/ba*"], "matches no"),
        (["eval skills/* --run-dir runs"], "--run-dir would be the same"),
        (["eval skills/* --model a", "eval skills/* --model b"], 'Give it a "name"'),
    ],
)
def test_a_glob_that_cannot_be_meant_is_refused(names, suites, message):
    with pytest.raises(AissertError) as error:
        names(*suites)
    assert message in str(error.value)
