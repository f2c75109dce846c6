import shutil

import pytest

from support.bench import ROOT
from support.verify import not_passed, snapshot, verify

EXAMPLE = ROOT / "golden" / "example-scripts"


def test_the_example_is_green_and_is_left_as_it_was(bench):
    before = snapshot(EXAMPLE)
    ran = verify(bench, path=EXAMPLE)
    assert (ran.code, not_passed(ran), ran.json["warnings"]) == (0, {}, [])
    assert len(ran.statuses) >= 40 and "does not run it" in ran.err
    assert snapshot(EXAMPLE) == before and not list(bench.tmp.iterdir())


@pytest.mark.parametrize(
    ("script", "right", "wrong", "catcher"),
    [
        ("scheduler/scripts/schedule.py", "= min(latest", "= max(latest", "plan/invariant/slack"),
        ("forecast/scripts/forecast.py", "() < 5", "() < 6", "forecast/invariant/skips-weekends"),
        (
            "dashboard/scripts/render.py",
            "['cost']:",
            "['cost'] + 50:",
            "dashboard/invariant/traced",
        ),
    ],
)
def test_a_planted_bug_is_caught(bench, script, right, wrong, catcher):
    shutil.copytree(EXAMPLE, bench.dir / "suite")
    bench.write(f"suite/{script}", bench.read(f"suite/{script}").replace(right, wrong))
    ran = verify(bench, "--skill", script.split("/")[0], "--only", "invariants")
    assert (ran.code, ran.statuses[catcher], ran.value("tool_error_rate")) == (1, "fail", 0)


def test_aisserts_own_plugin_passes(bench):
    ran = verify(bench, path=ROOT)
    assert (ran.code, not_passed(ran)) == (0, {})
    skills = {case["skill"] for case in ran.json["cases"]}
    assert skills >= {"aissert", "eval", "new", "smoke", "verify", f"plugin:{ROOT.name}"}
