import json
import shlex
import sys
import zipfile

import pytest

from support.bench import item
from support.verify import IDS, NEGATIVE, SCRIPT, TOTAL, case_of, not_passed, verify, write_suite

BUGGY = SCRIPT.replace("sum(", "max(")
RATES = ("pass_rate", "schema_valid_rate", "unsupported_claim_rate", "tool_error_rate")


def rates(ran):
    return [ran.value(name) for name in RATES]


def test_a_listing_runs_and_writes_nothing(bench):
    marker = bench.dir / "ran"
    write_suite(bench, f"open({str(marker)!r}, 'w')", invariants=[IDS], negatives=[NEGATIVE])
    ran = bench.run("verify", "suite", "--list", "--only", "negatives", "only=invariants")
    names = [line.split()[1] for line in ran.out.splitlines()]
    assert (ran.code, names) == (0, ["plan/run", "plan/invariant/ids", "plan/negative/neg"])
    assert not marker.exists() and not (bench.dir / "eval-runs").exists()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--only", "mutations"], "found nothing to check"),
        (["--skill", "other"], "Choose from skill"),
        (["--package", "a.zip", "--only", "static"], "needs all of the skill's checks"),
        (["--command", "x"], "is for --verifier command"),
        (["--replay", "suite/tasks.json"], "is not a replay file"),
    ],
)
def test_options_that_would_prove_nothing_are_refused(bench, words, said):
    write_suite(bench)
    ran = verify(bench, *words)
    assert ran.code == 2 and said in ran.err


def test_a_gate_with_nothing_to_measure_fails_a_whole_run(bench):
    write_suite(bench, top={"gates": {"unsupported_claim_rate": 0}})
    ran = verify(bench)
    assert (ran.code, rates(ran)) == (1, [1, 1, None, 0])
    assert verify(bench, "--only", "static").code == 0


def test_a_failure_replays_alone_until_it_is_mended(bench):
    write_suite(bench, BUGGY, invariants=[IDS, TOTAL])
    replay = [*verify(bench).printed("first failure with:"), "--json"]
    again = bench.run(*replay)
    assert (again.code, again.statuses) == (1, {"plan/invariant/total": "fail"})
    write_suite(bench, invariants=[IDS, TOTAL])
    bench.write("suite/tasks.json", {"tasks": [{"id": "a", "days": 5}]})
    mended = bench.run(*replay)
    assert mended.code == 0 and "input has changed" in mended.err
    assert verify(bench).code == 0 and not list(bench.dir.glob("out/replays/*"))


def test_the_zip_is_written_only_when_green_and_always_alike(bench):
    target = bench.dir / "suite/skill/a.zip"
    write_suite(bench, BUGGY, invariants=[TOTAL])
    assert verify(bench, "--package", target).code == 1 and not target.exists()
    write_suite(bench, invariants=[TOTAL])
    bench.write("suite/skill/.DS_Store", "")
    assert verify(bench, "--package", target).code == 0
    first = target.read_bytes()
    with zipfile.ZipFile(target) as archive:
        assert archive.namelist() == ["skill/SKILL.md", "skill/scripts/plan.py"]
        assert archive.read("skill/scripts/plan.py").decode() == SCRIPT
    write_suite(bench, invariants=[TOTAL])
    assert verify(bench, "--package", target).code == 0 and target.read_bytes() == first


def test_flaky_fails_the_same_checks_each_time_and_says_so(bench):
    write_suite(bench)
    ran = verify(bench, "--verifier", "flaky")
    assert ran.code == 1 and "rehearsal" in ran.json["warnings"][0]
    assert not_passed(verify(bench, "--verifier", "local-demo-flaky")) == not_passed(ran)
    assert verify(bench, "--verifier", "flaky", "--only", "invariants").code == 1
    assert verify(bench, "--verifier", "local-demo").code == 0


def test_the_template_verifier_reads_that_frameworks_report(bench):
    write_suite(bench)
    words = ["--verifier", "verification-template"]
    assert "no checkout" in verify(bench, *words).err
    checkout = "../agent-skill-verification-template"
    bench.write(f"{checkout}/README.md", "")
    assert "has no report yet" in verify(bench, *words).err
    metrics = {"passRate": 0.75, "schemaValidRate": 0.9, "unsupportedClaimRate": 0.2}
    cases = [{"id": "a", "result": "PASSED"}, {"id": "b", "result": "FAILED"}]
    bench.write(f"{checkout}/reports/latest/summary.json", {"metrics": metrics, "perCase": cases})
    ran = verify(bench, *words)
    assert (ran.code, ran.statuses) == (1, {"a": "pass", "b": "fail"})
    assert rates(ran) == [0.75, 0.9, 0.2, None]
    words += ["--min-pass-rate", "0.75", "--package", "a.zip"]
    bench.write("suite/skill/broken.json", "{")
    assert verify(bench, *words).code == 1 and not (bench.dir / "a.zip").exists()
    bench.write("suite/skill/broken.json", "{}")
    assert verify(bench, *words).code == 0 and (bench.dir / "a.zip").exists()


def test_the_eval_verifier_reads_a_run_of_the_skill_as_it_is_now(bench):
    bench.golden(item("Up.", "Up."), item("Left.", "Right."), recall=0.5)
    assert bench.eval().code == 0
    words = ["--verifier", "eval", "--eval-run", "run"]
    ran = verify(bench, *words, path="golden/skill")
    assert (ran.code, ran.statuses) == (1, {"a": "pass", "b": "fail"})
    assert rates(ran) == [0.5, None, 0, None] and ran.gate("recall")["value"] == 0.5
    assert "recorded run, whose" in verify(bench, "--run-dir", "run", path="golden/skill").err
    bench.write("golden/skill/new.md", "")
    stale = verify(bench, *words, path="golden/skill")
    assert stale.code == 2 and "stale" in stale.err


PASSED, FAILED = {"id": "a", "status": "pass"}, {"id": "b", "status": "fail", "seen": "no"}


def own_verifier(bench, result, *words):
    write_suite(bench)
    code = f"import sys; open('asked', 'w').write(sys.stdin.read()); print({json.dumps(result)!r})"
    command = shlex.join([sys.executable, "-S", str(bench.write("own.py", code))])
    return verify(bench, "--verifier", "command", "--command", command, *words)


def test_the_command_verifier_gets_the_package_and_goes_through_the_gate(bench):
    bench.write("need.md", "Add up days.")
    result = {"static": [FAILED], "cases": [PASSED], "metrics": {"pass_rate": 1}}
    ran = own_verifier(bench, result, "--requirement", "need.md")
    assert (ran.code, rates(ran), case_of(ran, "b")["seen"]) == (1, [1, None, None, None], "no")
    asked = json.loads(bench.read("asked"))
    assert (asked["requirement"], asked["spec"]) == ("Add up days.", None)
    assert asked["skills"][0]["files"] == ["SKILL.md", "scripts/plan.py"]


@pytest.mark.parametrize(
    ("cases", "rate", "said"),
    [
        ([PASSED], 1.5, "pass_rate: is 1.5"),
        ([PASSED, FAILED], 1, 'though "b" did not pass'),
        ([PASSED, PASSED], 1, "two results"),
        ([{"id": "a", "status": "ok"}], 1, 'status: is "ok"'),
        ([], 1, "nothing to check"),
    ],
)
def test_an_unsound_result_is_refused_at_the_boundary(bench, cases, rate, said):
    ran = own_verifier(bench, {"cases": cases, "metrics": {"pass_rate": rate}})
    assert ran.code == 2 and said in ran.err


def test_the_printed_replay_of_another_verifiers_failure_runs(bench):
    ran = own_verifier(bench, {"cases": [PASSED, FAILED], "metrics": {"pass_rate": 0.5}})
    again = bench.run(*ran.printed("first failure with:"), "--json")
    assert (again.code, again.statuses) == (1, {"b": "fail"})


@pytest.mark.parametrize("name", ["report.md", "results.json"])
def test_reports_never_replace_a_file_of_the_users_own(bench, name):
    write_suite(bench)
    bench.write(f"out/{name}", "[1]")
    ran = verify(bench)
    assert (ran.code, bench.read(f"out/{name}")) == (2, "[1]") and "overwritten" in ran.err
