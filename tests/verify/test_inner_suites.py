"""No suite file is passed over in silence."""

import pytest

from aissert.core.errors import AissertError
from aissert.suites.verify.scripts.scratch import inputs_of
from aissert.suites.verify.suite import load_suite
from support.verify import HEADER, NEGATIVE, SCRIPT, TASKS, TOTAL, case_of, not_passed, verify

CASE = {"id": "plan", "command": ["python3", "-S", "plan.py"], "input": "tasks.json"}


def skill(bench, name, script=SCRIPT, file="verify.json", top=None, **case):
    bench.write("suite/.claude-plugin/plugin.json", {"name": "suite"})
    files = {"SKILL.md": HEADER.replace("skill", name), "plan.py": script, "tasks.json": TASKS}
    files[file] = {"cases": [{**CASE, **case}], **(top or {})}
    for path, content in files.items():
        bench.write(f"suite/skills/{name}/{path}", content)


def test_a_plugin_fails_with_the_suites_of_its_skills(bench):
    crash = SCRIPT.replace('"negative days"', '"negative days" + 1')
    skill(bench, "good", invariants=[TOTAL], negatives=[NEGATIVE])
    skill(bench, "bad", crash, top={"static": {"files": ["LICENSE"]}}, negatives=[NEGATIVE])
    skill(bench, "weak", top={"gates": {"mutation_score": 0.9}}, invariants=[TOTAL])
    bench.write("suite/tests/verify.json", {})
    ran = verify(bench)
    assert ran.code == 1 and not_passed(ran) == {
        "bad:bad/static/files": "fail",
        "bad:plan/negative/neg": "fail",
        "weak:mutation_score": "gap",
    }
    assert ran.statuses["good:plan/negative/neg"] == "pass"
    assert [w for w in ran.json["warnings"] if "verify.json: is not run" in w and "tests" in w]
    replay = f"out/{case_of(ran, 'bad:plan/negative/neg')['replay']}"
    again = bench.run("verify", "--replay", replay, "--run-dir", "again", "--json")
    assert again.statuses == {"bad:plan/negative/neg": "fail"}


def test_what_a_skills_own_suite_reads_is_an_input_of_the_plugins(bench):
    skill(bench, "one", input="../../../outside.json")
    outside = bench.write("outside.json", TASKS)
    assert outside.resolve() in inputs_of(load_suite(bench.dir / "suite", ()))


@pytest.mark.parametrize("file", ["Verify.json", "verify.yaml", "verify.json.txt"])
@pytest.mark.parametrize("path", ["suite", "suite/skills/one"])
def test_a_suite_under_nearly_the_right_name_is_refused(bench, file, path):
    skill(bench, "one", file=file)
    if (bench.dir / "suite/skills/one/verify.json").exists():
        pytest.skip("this file system takes it for verify.json")
    with pytest.raises(AissertError, match=f"{file}: would not be run"):
        load_suite(bench.dir / path, ())
