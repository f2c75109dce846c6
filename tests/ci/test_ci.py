"""`aissert ci` on a scratch repository."""

import shutil

import pytest

from support.bench import SKILL, item
from support.packs import LINES, write_pack

OTHER = "---\nname: other\ndescription: Does something else.\n---\nDo it.\n"
SINCE = ("--changed-since", "main")


def test_all_suites_run_and_the_worst_result_is_the_exit_code(bench, repo):
    repo.record()
    bench.write("other/SKILL.md", OTHER)
    bench.write("broken/SKILL.md", "No header.")
    repo.suites("check runs/main", "aissert verify other")
    ran = repo.ci("--run-dir", "out")
    assert (ran.code, ran.statuses) == (0, {"check-runs-main": "pass", "verify-other": "pass"})
    assert ran.value("check-runs-main: recall") == 1
    for case in ran.json["cases"]:
        assert "PASS" in bench.read(f"out/{case['reports']}/report.md")

    repo.suites("verify broken", "check runs/main")
    ran = repo.ci("--run-dir", "out")
    assert (ran.code, list(ran.statuses.values())) == (1, ["fail", "pass"])
    assert not ran.gate("verify-broken: pass_rate")["passed"]
    assert "verify-broken: FAIL" in bench.read("out/report.md")

    repo.suites("check runs/lost", "verify broken", "verify other")
    ran = repo.ci()
    assert (ran.code, list(ran.statuses.values())) == (2, ["error", "fail", "pass"])
    assert "error: check-runs-lost: runs/lost" in ran.err


def test_a_pack_is_a_suite_that_reads_its_whole_folder(bench, repo):
    write_pack(bench)
    bench.write_lines("p.jsonl", LINES)
    check, compare = (
        "pack check pack/pack.yaml -p p.jsonl",
        "pack compare pack --a p.jsonl --b p.jsonl",
    )
    repo.suites({"name": "check", "run": check}, {"name": "compare", "run": compare})
    repo.commit()
    assert set(repo.ci(*SINCE).statuses.values()) == {"skipped"}
    bench.write("pack/gates.yaml", "min_accuracy: 0.9")
    ran = repo.ci(*SINCE, "--offline", "--run-dir", "out")
    assert (ran.code, ran.statuses) == (1, {"check": "fail", "compare": "pass"})
    assert "<svg" in bench.read("out/check/report.html")


def test_any_name_stays_inside_the_reports_folder(bench, repo):
    repo.suites({"name": "../Größe & Form", "run": "golden validate golden"})
    (case,) = repo.ci("--run-dir", "out").json["cases"]
    assert (case["id"], case["reports"]) == ("../Größe & Form", "Größe-Form")
    assert "OK: golden is a valid" in bench.read("out/Größe-Form/report.md")


def test_report_only_excuses_a_failed_gate_and_never_a_fault(bench, repo):
    bench.write("broken/SKILL.md", "No header.")
    repo.suites("verify broken --report-only")
    ran = repo.ci()
    assert (ran.code, ran.statuses) == (0, {"verify-broken": "fail"})
    repo.suites("verify lost --report-only")
    assert repo.ci().code == 2


@pytest.mark.parametrize(
    ("file", "wanted"),
    [
        ("README.md", []),
        ("golden-notes/a.md", []),
        ("golden/items/c.json", ["recorded"]),
        ("plugin/skills/echo/notes ü.md", ["recorded"]),
        ("plugin/skills/sibling/SKILL.md", []),
        ("plugin/hooks/hooks.json", ["recorded"]),
        ("runs/main/note.txt", ["recorded"]),
        ("other/SKILL.md", ["package"]),
        ("inputs/a.json", ["package"]),
        ("lib/deep/helper.py", ["package"]),
        ("lib/helper.py", ["package"]),
        ("lib/helper.txt", []),
        ("linked.md", ["recorded"]),
        ("aissert.json", ["recorded", "package"]),
    ],
)
def test_a_change_runs_the_suites_that_read_it(bench, repo, file, wanted):
    bench.write("plugin/.claude-plugin/plugin.json", {"name": "plugin"})
    bench.write("plugin/skills/echo/SKILL.md", SKILL)
    (bench.dir / "plugin/skills/echo/link.md").symlink_to(bench.write("linked.md", "A"))
    bench.golden(skill=None, target_path="../plugin/skills/echo")
    bench.write("other/SKILL.md", OTHER)
    bench.write("lib/old.py", "")
    bench.write("inputs/a.json", {})
    case = {"id": "a", "command": ["cat", "{input}"], "input": "../inputs/a.json"}
    bench.write("other/verify.json", {"skill": ".", "cases": [case]})
    assert repo.record("--iterations", "1").code == 0
    package = {"name": "package", "run": "verify other", "paths": ["./lib/**/*.py"]}
    repo.suites({"name": "recorded", "run": "check runs/main"}, package)
    repo.branch()
    bench.write(file, (bench.read(file) if (bench.dir / file).exists() else "") + "\n")
    assert repo.touched() == wanted


def test_commits_renames_and_deletions_count_and_the_bases_own_do_not(bench, repo):
    for name in ("one", "two", "three"):
        bench.write(f"{name}/SKILL.md", OTHER.replace("other", name))
    bench.write("one/notes.md", "Notes that are long enough to be seen as renamed.")
    repo.suites("verify one", "verify two", "verify three")
    repo.branch()
    repo.git("checkout", "main")
    bench.write("two/new.md", "")
    repo.commit()
    repo.git("checkout", "work")
    assert repo.touched() == []
    repo.git("mv", "one/notes.md", "notes.md")
    repo.git("rm", "-r", "three")
    repo.commit()
    ran = repo.ci(*SINCE)
    assert ran.statuses == {"verify-one": "pass", "verify-two": "skipped", "verify-three": "error"}
    assert ran.json["cases"][0]["message"] == "one/notes.md changed"


def test_a_path_that_names_nothing_cannot_hide_a_suite(bench, repo):
    bench.write("other/SKILL.md", OTHER)
    repo.suites({"run": "verify other", "paths": ["lbi"]})
    repo.branch()
    assert '"lbi" in its paths names no file' in repo.ci(*SINCE).json["cases"][0]["message"]


def test_the_file_is_found_from_below_and_its_paths_start_at_its_folder(bench, repo):
    bench.write("team/other/SKILL.md", OTHER)
    bench.write("team/aissert.json", {"suites": [{"run": "verify other"}]})
    repo.branch()
    bench.write("team/other/new.md", "")
    assert repo.ci("team", *SINCE).statuses == {"verify-other": "pass"}
    assert "Write one" in repo.ci().err
    bench.dir /= "team/other"
    assert repo.ci(*SINCE).statuses == {"verify-other": "pass"}


def test_a_canary_that_was_off_is_refused_unless_the_file_allows_it(bench, repo):
    bench.eval()
    repo.record()
    bench.forget_jobs()
    read = "verify golden/skill --verifier eval --eval-run run"
    against = {"run": "check runs/main", "against": "run"}
    suites = ("check run", "compare run runs/main", read, against, bench.eval_words())
    repo.suites(*suites)
    ran = repo.ci()
    assert (ran.code, set(ran.statuses.values()), bench.jobs()) == (2, {"error"}, [])
    assert ran.err.count('add "allow_canary_off": true') == len(suites)
    repo.suites(*suites, allow_canary_off=True)
    ran = repo.ci()
    assert ran.code == 0 and "CANARY WAS OFF" in ran.json["warnings"][0]
    repo.suites({"run": "check run", "allow_canary_off": False}, allow_canary_off=True)
    assert repo.ci().code == 2


def test_a_branch_is_compared_with_the_bases_run_and_not_with_its_own(bench, repo):
    repo.record()
    repo.suites({"name": "s", "run": "check runs/main --min-recall 0.5", "against": "runs/main"})
    repo.branch()
    bench.write("golden/skill/SKILL.md", SKILL + "Be brief.")
    assert "Record again" in repo.ci(*SINCE).err
    bench.rules({"role": "target", "reply": "Red."})
    repo.record()
    repo.commit()
    assert repo.ci().code == 0
    ran = repo.ci(*SINCE)
    assert ran.code == 1 and ran.gate("s: recall")["passed"]
    assert not ran.gate("s: recall_p_loss")["passed"]


def test_a_run_that_the_base_lacks_is_a_warning_and_one_that_nobody_has_an_error(bench, repo):
    repo.suites({"run": repo.live(), "against": "runs/main"})
    repo.branch()
    bench.write("golden/skill/more.md", "")
    ran = repo.ci(*SINCE)
    assert (ran.code, bench.jobs()) == (2, []) and "runs/main is not a run" in ran.err
    repo.record()
    ran = repo.ci(*SINCE)
    assert ran.code == 0 and "main has no run at runs/main" in ran.json["warnings"][0]


def test_offline_calls_no_model_and_says_what_went_untested(bench, repo):
    repo.suites(repo.live(), "golden validate golden")
    ran = repo.ci("--offline")
    assert (ran.code, list(ran.statuses.values()), bench.jobs()) == (0, ["skipped", "pass"], [])
    assert "eval-golden: was not tested" in ran.json["warnings"][0]


def test_every_slip_in_the_commands_is_named_before_any_suite_runs(bench, repo):
    slips = {
        "chekc runs/main": "suites[1]: run: is no suite",
        "verify a --bogus": "suites[2]: unrecognized arguments: --bogus",
        "eval b --dry-run": "suites[3]: run: --dry-run gives no verdict",
        "eval c --backend host": "suites[4]: run: the host backend needs a conversation",
    }
    repo.suites(repo.live(), *slips, {"run": "verify d", "against": "run"})
    ran = repo.ci()
    assert (ran.code, bench.jobs()) == (2, []) and "suites[5]: against: is for" in ran.err
    assert all(f"aissert.json: {message}" in ran.err for message in slips.values())


@pytest.mark.parametrize(
    ("suites", "message"),
    [
        ([], "suites: is empty"),
        ([{"run": "check a", "path": ["b"]}], 'Did you mean "paths"?'),
        ([{"run": "check a"}, {"run": "check A --json"}], "too like another"),
        ([{"run": "check 'a"}], "No closing quotation"),
        ([{"name": "a"}], "run: is missing"),
    ],
)
def test_a_faulty_file_is_refused(repo, suites, message):
    repo.suites(*suites)
    ran = repo.ci()
    assert ran.code == 2 and message in ran.err


@pytest.mark.parametrize("ref", ["nowhere", "", "--output=made"])
def test_a_base_that_git_lacks_is_an_error_and_never_an_empty_change(bench, repo, ref):
    repo.suites("golden validate golden")
    repo.branch()
    ran = repo.ci(f"--changed-since={ref}")
    assert ran.code == 2 and "fetch-depth: 0" in ran.err and not (bench.dir / "made").exists()


def test_no_indirect_input_hides_a_suite(bench, repo):
    """Each suite is named after the one file that it reads, and the others do not."""
    oracle = {"type": "command_succeeds", "command": ["sh", "${SUITE}/../oracle.sh"]}
    scenario = {"task": "Go.", "oracles": [{"type": "file_exists", "path": "a"}]}
    server = {"desk": {"command": "python3", "args": ["${SUITE}/server.py"]}}
    bench.write("one/a.json", {**scenario, "files": ["data"]})
    bench.write("two/a.json", {**scenario, "oracles": [oracle]})
    bench.write("three/a.json", scenario)
    bench.write("picks/set.json", {"mcp": server, "cases": [{"query": "A", "should_trigger": 1}]})
    bench.write("other/SKILL.md", OTHER)
    bench.write("kit/skills/other/SKILL.md", OTHER)
    bench.write("skills/echo/SKILL.md", SKILL)
    shutil.rmtree(bench.dir / "golden/skill")
    suites = {
        "shared/fares.csv": "scenario one --live",
        "oracle.sh": "scenario two --live",
        "my agent.py": "scenario three --live --command \"python3 'my agent.py'\"",
        "picks/server.py": "trigger other --queries picks/set.json",
        "kit/.claude-plugin/plugin.json": "trigger kit/skills/other --queries set.json",
        "skills/echo/SKILL.md": "eval golden",
        "eval-runs/lines.jsonl": "canary run eval-runs/lines.jsonl",
    }
    bench.write("set.json", [{"query": "A", "should_trigger": True}])
    for file in set(suites) - {"skills/echo/SKILL.md"}:
        bench.write(file, {"name": "kit"})
    (bench.dir / "link").symlink_to("shared")
    (bench.dir / "one/data").symlink_to("../link")
    repo.suites(*({"name": name, "run": run} for name, run in suites.items()))
    repo.branch()
    for file in suites:
        (bench.dir / file).unlink()
        warnings = repo.ci(*SINCE, "--offline").json["warnings"]
        assert [warning.partition(":")[0] for warning in warnings] == [file]
        repo.git("checkout", "--", file)


def test_a_recording_whose_set_has_moved_cannot_pass(bench, repo):
    repo.record("--iterations", "1")
    repo.suites("check runs/main")
    repo.branch()
    repo.git("mv", "golden", "moved")
    ran = repo.ci(*SINCE)
    assert ran.code == 2 and "Give --golden-set" in ran.json["errors"][0]


def test_every_suites_unknown_keys_are_in_every_report(bench, repo):
    repo.record()
    bench.golden(item("Red.\nBig.", "Red.", "Big."), defaults={f"slip{n}": 1 for n in range(40)})
    bench.write("canary/manifest.json", {"defaults": {"min_agrement": 1}})
    canary = ["canary", "run", "canary", *bench.backend]
    repo.suites("check runs/main", repo.live("--iterations", "1"), canary)
    ran = repo.ci("--run-dir", "out")
    check, live, judges = (case["reports"] for case in ran.json["cases"])
    wanted = {"slip0": ("", check, live), "agrement": ("", judges)}
    for name in ("results.json", "report.md", "report.html", "junit.xml"):
        for key, folders in wanted.items():
            assert all(key in bench.read(f"out/{folder}/{name}") for folder in folders), (name, key)
    assert "agrement" in bench.read(f"out/{live}/results.json")
    assert ran.code == 0 and "slip0" in ran.err and "agrement" in ran.err
