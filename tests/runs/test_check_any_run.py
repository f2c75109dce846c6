"""`check` scores scenario, trigger and pack runs, from their two files alone."""

import os
import shutil

import pytest

from compat import projects, stored

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the projects' commands start with python3")
FIGURES = ("verdict", "metrics", "gates", "cases", "usage", "hashes")


def figures(ran):
    return ran.code, {name: ran.json[name] for name in FIGURES}


def alone(bench, name):
    """A copy of the two files, from which no path leads anywhere."""
    for file in ("run.json", "calls.jsonl"):
        bench.write(f"far/away/{name}/{file}", bench.read(f"runs/{name}/{file}"))
    return bench.run("check", f"far/away/{name}", "--json")


@pytest.mark.parametrize(
    "name, source",
    [("scenario", "suite/skill"), ("scenario-live", "suite/skill"), ("trigger", "shout")],
)
def test_sessions_score_as_they_ran_until_their_skill_changes(request, bench, name, source):
    stored.set_up(request, name)
    ran = stored.start(bench, name)
    checked = bench.run("check", f"runs/{name}", "--json")
    assert figures(checked) == figures(ran) and "not_found" not in checked.json["warning_codes"]
    apart = alone(bench, name)
    assert figures(apart) == figures(ran) and "not_found" in apart.json["warning_codes"]
    bench.write(f"{source}/SKILL.md", bench.read(f"{source}/SKILL.md") + "More.")
    stale = bench.run("check", f"runs/{name}")
    assert stale.code == 2 and "stale" in stale.err


def test_a_gate_of_its_own_kind_applies_and_any_other_is_refused(request, bench):
    stored.set_up(request, "trigger")
    assert stored.start(bench, "trigger").code == 1
    assert bench.run("check", "runs/trigger", "--min-precision", "0.5").code == 0
    ran = bench.run("check", "runs/trigger", "--gate", "min_check_rate=1")
    assert ran.code == 2 and "check_rate means nothing" in ran.err


def test_a_pack_run_scores_as_its_predictions_do(bench):
    projects.pack(bench)
    assert stored.start(bench, "pack-stopped", "--max-calls", "2").code == 2
    assert bench.run("check", "runs/pack-stopped").code == 2
    shutil.copy(bench.dir / "runs/pack-stopped/predictions.jsonl", bench.dir / "out.jsonl")
    assert (
        stored.start(
            bench, "pack-stopped", "--resume", "-o", "out.jsonl", "--run-dir", "runs/rest"
        ).code
        == 0
    )
    expected = bench.run("pack", "check", "pack", "-p", "out.jsonl", "--json")
    for ran in (bench.run("check", "runs/rest", "--json"), alone(bench, "rest")):
        assert ran.code == expected.code and ran.json.keys() == expected.json.keys()
        differing = {key for key, value in ran.json.items() if value != expected.json[key]}
        assert differing <= {"warnings", "warning_codes"}
    bench.write("pack/pack.yaml", bench.read("pack/pack.yaml").replace("Is it spam?", "Junk?"))
    assert "stale" in bench.run("check", "runs/rest").err


def test_a_run_with_no_score_or_no_stored_cases_says_what_to_do(bench):
    projects.examples(bench)
    assert stored.start(bench, "draft-stopped").code == 0
    ran = bench.run("check", "runs/draft-stopped")
    assert ran.code == 2 and "has no score" in ran.err
    projects.scripted_scenarios(bench)
    stored.restore(bench, "scenario-stopped")
    ran = bench.run("check", "runs/scenario-stopped")
    assert ran.code == 2 and "same --run-dir" in ran.err
    code = stored.start(bench, "scenario-stopped").code
    assert bench.run("check", "runs/scenario-stopped").code == code == 1
