"""`ci` as one run: its pool, its budget, its canary and its defaults."""

import re
import shlex
import shutil
import signal
import threading
import time
from pathlib import Path
from urllib.parse import unquote

import pytest

from aissert.hosts.scripted.turns import Turn
from aissert.workflows.ci.options import fitting
from support.action import run_action
from support.bench import item, wait_for
from support.plugin import CANARY

ALL = {"canary": CANARY, "a": 2, "b": 2, "c": 2}
PRICES = ("--input-price", "1000", "--output-price", "1000")


def test_the_suites_share_the_workers_and_one_canary_and_each_run_stands_alone(bench, kit):
    together = threading.Barrier(3)

    def wait_for_the_others(kind, request):
        if kind != "canary":
            together.wait(20)

    estimate = kit.ci("--dry-run").json
    assert (kit.calls, (bench.dir / "eval-runs").exists()) == ({}, False)
    kit.before = wait_for_the_others
    ran = kit.ci("--run-dir", "out", *PRICES)
    assert (ran.code, kit.calls) == (0, ALL)
    usage, own = ran.json["usage"], [case["usage"] for case in ran.json["cases"]]
    assert usage["calls"] == estimate["usage"]["calls"] == 8 and usage["reused_calls"] == 0
    assert usage["cost_usd"] == pytest.approx(usage["tokens"] / 1000)
    assert [suite["calls"] for suite in own] == [4, 4, 4]
    shutil.rmtree(bench.dir / "out/eval-skills-a")
    assert bench.run("check", "out/eval-skills-c", "--json").json["canary"]["status"] == "pass"


def test_suites_ask_only_the_lines_that_they_lack_and_another_judge_asks_all(bench, repo, kit):
    bench.golden(item("<g> Red.", "<g> Red."))
    lines = bench.read(f"{bench.canary()}/lines.jsonl") + kit.canary.read_text()
    bench.write(kit.canary, lines)
    bench.write("mixed/manifest.json", bench.read("golden/manifest.json"))
    shutil.copytree(bench.dir / "golden/skill", bench.dir / "mixed/skill")
    bench.write("mixed/items/a.json", item("<m> Red.", "<m> Red.", id="a", criteria=["Red."]))
    other = {"name": "other", "run": "eval skills/b --judge-model j"}
    repo.suites("eval skills/a", "eval golden", "eval mixed", other)
    estimate = kit.ci("--dry-run").json["usage"]["calls"]
    ran = kit.ci()
    assert (ran.code, kit.calls["canary"]) == (0, CANARY + 3 + CANARY)
    assert ran.json["usage"]["calls"] == sum(kit.calls.values()) == estimate


def test_a_failed_canary_is_asked_once_stops_every_judge_and_is_asked_afresh_next_time(kit):
    kit.before = lambda kind, request: Turn("What?") if kind == "canary" else None
    ran = kit.ci("--run-dir", "out")
    assert (ran.code, set(ran.statuses.values())) == (2, {"error"})
    assert kit.calls == {"canary": 3 * CANARY, "a": 1, "b": 1, "c": 1}
    kit.before = lambda kind, request: None
    assert (kit.ci("--run-dir", "out").code, kit.calls) == (
        0,
        {**dict.fromkeys("abc", 1), "canary": 2},
    )


def test_one_budget_stops_all_and_the_printed_command_repeats_no_call(bench, kit):
    for name in "defgh":
        kit.skill(name)
    ran = kit.ci("--max-calls", "7", "--workers", "1")
    assert (ran.code, sum(kit.calls.values())) == (2, 7) and ran.err.count("Stopped at") == 1
    assert "pass" in ran.statuses.values()
    assert bench.run(*ran.printed("Continue with:"), "--max-calls", "99").code == 0
    assert kit.calls == {"canary": CANARY, **dict.fromkeys("abcdefgh", 2)}


def test_the_cost_limit_counts_every_suite(kit):
    ran = kit.ci("--max-cost", "0.000001", "--workers", "1", *PRICES)
    assert (ran.code, sum(kit.calls.values())) == (2, 1) and "Stopped at --max-cost" in ran.err


def test_a_suites_own_limits_hold_for_it_alone_and_another_takes_over_its_canary(repo, kit):
    kit.skill("b", cases=4)
    repo.suites("eval skills/a --max-calls 1", "eval skills/b --workers 1")
    kit.before = lambda kind, request: time.sleep(0.02)
    ran = kit.ci()
    assert (ran.code, list(ran.statuses.values())) == (2, ["error", "pass"])
    assert kit.calls == {"canary": CANARY, "b": 8} and kit.most_in_flight <= 2


def test_ctrl_c_stops_every_suite_and_the_same_folder_resumes(bench, kit):
    released = threading.Event()

    def hold(kind, request):
        if kind == "a":
            released.wait(30)

    kit.skill("a", cases=5)
    kit.before = hold
    child = bench.start(*kit.words("--json", "--workers", "1", "--run-dir", "out"))
    wait_for(lambda: kit.calls["a"])
    child.send_signal(signal.SIGINT)
    ran = bench.finish(child)
    released.set()
    assert (ran.code, list(ran.statuses.values())) == (2, ["error", "skipped", "skipped"])
    assert "out" in ran.printed("Continue with:")
    assert (kit.ci("--run-dir", "out").code, kit.calls) == (0, {"a": 10, "b": 2, "c": 2})


def test_one_suites_bad_input_or_refusal_does_not_stop_the_others(bench, kit):
    bench.write("skills/a/evals/evals.json", "{")
    kit.before = lambda kind, request: Turn(status=401) if kind == "b" else None
    ran = kit.ci()
    assert (ran.code, list(ran.statuses.values())) == (2, ["error", "error", "pass"])
    assert "eval-skills-a: skills/a/evals/evals.json" in ran.err
    assert kit.ci("--dry-run").code == 2


def test_a_suite_that_reads_anothers_run_waits_for_it(repo, kit):
    second = {"name": "again", "run": "eval skills/a --reuse runs/a"}
    repo.suites("eval skills/a --run-dir runs/a", second, "check runs/a", "eval skills/b")
    assert (kit.ci().code, kit.calls) == (0, {"canary": CANARY, "a": 2, "b": 2})


def test_reuse_pays_only_for_what_changed(kit):
    kit.ci("--run-dir", "first")
    kit.edit("skills/b/SKILL.md")
    kit.skill("c", cases=2)
    estimate = kit.ci("--reuse", "first", "--dry-run").json["usage"]["calls"]
    ran = kit.ci("--reuse", "first")
    # The output of b is as it was, so the verdict on it stands.
    assert (ran.code, kit.calls) == (0, {"canary": CANARY, "b": 1, "c": 2})
    assert (estimate, ran.json["usage"]["calls"], ran.json["usage"]["reused_calls"]) == (6, 10, 5)
    assert "of a whole `ci`" in kit.ci("--reuse", "first/eval-skills-a").err
    assert "holds no runs" in kit.ci("--reuse", "skills").err


def test_the_summary_has_a_row_for_each_skill_worst_first(bench, repo, kit):
    kit.skill("a", cases=5, wrong=1)
    kit.skill("c", cases=2, wrong=1)
    kit.skill("d", cases=1, wrong=1)
    bench.write("skills/e/SKILL.md", bench.read("skills/a/SKILL.md").replace(": a", ": e"))
    bench.write("skills/e/evals/evals.json", "[")
    repo.suites("eval skills/*", "verify skills/{a,b}")
    ran = kit.ci("--run-dir", "out")
    assert list(ran.statuses)[:5] == [f"eval-skills-{name}" for name in "abcde"]
    order = [f"skills/{name}" for name in "edcab"]
    assert [row["id"] for row in ran.json["rows"]] == order
    lines = [
        line for line in bench.read("out/report.md").splitlines() if line.startswith("skills/")
    ]
    assert [line.partition(":")[0] for line in lines] == order
    assert "FAIL; criteria_rate 0.5" in lines[2] and "verify pass" in lines[3]


def test_the_summary_names_what_failed_and_the_command_that_follows(bench, repo, kit):
    repo.suites("eval skills/*", recordings="kept")
    assert "Every suite that ran passes.\n" in bench.run(*kit.words()).out
    repo.branch()
    assert "No suite ran. The change touches none" in bench.run("ci", "--changed-since", "main").out
    kit.skill("b", cases=2, wrong=1)
    kit.skill("c", wrong=1)
    assert "or a stale recording" in bench.run("ci", "--offline").out
    said = bench.run(*kit.words("--update")).out
    assert "It fails in skills/c, skills/b.\n" in said
    assert "in eval-skills-c/report.html. Mend them, and run `aissert ci --update`." in said
    repo.suites("eval skills/* --report-only")
    assert "passes, but for skills/c, skills/b, under" in bench.run(*kit.words()).out
    assert "No suite ran. 3 suites went untested" in bench.run("ci", "--offline").out


@pytest.mark.parametrize("folder", ["out", "../outside"])
def test_the_artifacts_report_leads_to_each_suites(bench, repo, kit, folder):
    kit.skill("c", wrong=1)
    own = ["eval skills/b --run-dir runs/b"] if folder == "out" else []
    repo.suites("eval skills/*", {"name": "é #1", "run": "verify skills/a"}, "check lost", *own)
    ran = run_action(bench, command=shlex.join(map(str, kit.words("--run-dir", folder))))
    page = Path(ran.outputs["reports"], Path(folder).name, "report.html")
    links = re.findall(r'<a href="\./([^"]+)">([^<]+)', bench.read(page))
    assert len(links) == 5 and [name for _, name in links[:2]] == ["check-lost", "eval-skills-c"]
    verdicts = [
        re.search(r"<title>(\w+)", bench.read(page.parent / unquote(to)))[1] for to, _ in links
    ]
    assert verdicts == ["ERROR", "FAIL", "PASS", "PASS", "PASS"]


API = {"backend": "openai", "base_url": "u", "model": "m", "judge_model": "j", "workers": 2}


@pytest.mark.parametrize(
    ("own", "defaults", "taken"),
    [
        ({}, API, set(API)),
        ({"model": "x", "workers": 8}, API, {"backend", "base_url", "judge_model"}),
        ({"backend": "claude"}, API, {"workers"}),
        ({"command": "./m"}, API, {"workers"}),
        ({"backend": "claude"}, {"model": "m"}, {"model"}),
        ({"backend": "claude"}, {"command": "./m"}, set()),
        ({"backend": "command"}, {"command": "./m"}, {"command"}),
        ({"backend": "anthropic"}, {"base_url": "u"}, {"base_url"}),
        ({"judge_backend": "claude"}, API, set(API) - {"judge_model"}),
        (
            {"backend": "claude"},
            {**API, "judge_backend": "openai"},
            {"judge_backend", "judge_model", "workers"},
        ),
    ],
)
def test_a_suite_takes_the_defaults_that_fit_its_backend(own, defaults, taken):
    assert set(fitting(own, defaults)) == taken
