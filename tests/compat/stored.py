"""The run folders in `69bbef5/runs/`: how each was made, and what is done with it later."""

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from compat import projects
from compat.projects import COMMAND, OWN_AGENT
from support import model
from support.bench import SCRIPTS
from support.hosts import role_of

RELEASE = Path(__file__).with_name("69bbef5")
WAITING = 3  # the exit code
CLAUDE, HOST = ("--backend", "claude"), ("--backend", "host")


@dataclass(frozen=True)
class Run:
    """`stop` are the words that left it unfinished.

    On the host backend, `rounds` says how many replies were handed in after each start. The last
    of them were never taken.
    """

    project: Callable
    words: tuple
    stop: tuple = ()
    rounds: tuple = ()

    @property
    def is_finished(self):
        return not (self.stop or self.rounds)


def _eval(*more, canary="off", iterations="1"):
    return ("eval", "golden", "--canary", canary, "--iterations", iterations, *more)


def _shard(part):
    return _eval(*COMMAND, "--shard", part, canary="canary", iterations="2")


def _pack(name, *more):
    return ("pack", "record", "pack", "-o", f"runs/{name}/predictions.jsonl", *more)


_TWO_CALLS = ("--max-calls", "2")
_SCENARIO = ("scenario", "suite", *OWN_AGENT)
_TRIGGER = ("trigger", "echo", "--queries", "queries.json", "--iterations", "1", *CLAUDE)
_DRAFT = ("golden", "draft", "examples.jsonl", "--out", "set", "--target-skill-file", "echo")

RUNS = {
    "eval": Run(projects.rich, _eval(*COMMAND, "--lift", canary="canary", iterations="2")),
    "eval-mcp": Run(projects.with_a_server, _eval(*CLAUDE)),
    "eval-outputs": Run(
        projects.with_outputs, _eval(*COMMAND, "--outputs", "given", iterations="2")
    ),
    "eval-reference": Run(projects.grounded_in_the_reference, _eval(*COMMAND)),
    "eval-stopped": Run(projects.plain, _eval(*COMMAND), stop=("--max-calls", "5")),
    "eval-host-targets": Run(projects.plain, _eval(*HOST, "--lift"), rounds=(1, 1)),
    "eval-host-judges": Run(projects.plain, _eval(*HOST, "--lift"), rounds=(4, 3, 2)),
    "shard-1": Run(projects.plain, _shard("1/2")),
    "shard-2": Run(projects.plain, _shard("2/2")),
    "canary-run": Run(projects.with_a_fickle_judge, ("canary", "run", "canary", *COMMAND)),
    "canary-mutate": Run(projects.plain, ("canary", "mutate", "golden", *COMMAND)),
    "scenario": Run(projects.scripted_scenarios, _SCENARIO),
    "scenario-stopped": Run(projects.scripted_scenarios, _SCENARIO, stop=_TWO_CALLS),
    "scenario-live": Run(
        projects.live_scenario, ("scenario", "suite", "--live", "--iterations", "1", *CLAUDE)
    ),
    "trigger": Run(projects.triggers, _TRIGGER),
    "trigger-stopped": Run(projects.triggers, _TRIGGER, stop=_TWO_CALLS),
    "pack": Run(projects.pack, _pack("pack", *COMMAND, "--repeat", "2")),
    "pack-stopped": Run(projects.pack, _pack("pack-stopped", *COMMAND), stop=_TWO_CALLS),
    "pack-host": Run(projects.pack, _pack("pack-host", *HOST), rounds=(1, 1)),
    "draft-stopped": Run(projects.examples, (*_DRAFT, *COMMAND), stop=_TWO_CALLS),
    "draft-host": Run(projects.examples, (*_DRAFT, *HOST), rounds=(1, 1)),
}
UNFINISHED = [name for name, run in RUNS.items() if not run.is_finished]
FINISHED = [name for name in RUNS if name not in UNFINISHED]

_WHOLE_EVALS = ("eval", "eval-mcp", "eval-outputs", "eval-reference")
CHECKABLE = [name for name in RUNS if name.startswith(("eval", "shard", "canary"))]
PREDICTIONS = ("runs/pack/predictions.jsonl", "runs/pack/predictions-r2.jsonl")
# Commands that only read stored runs, in order. A second copy of each run is in copies/.
READINGS = {
    **{f"check-{n}": ("check", f"runs/{n}") for n in CHECKABLE},
    **{f"compare-{n}": ("compare", f"runs/{n}", f"copies/{n}") for n in _WHOLE_EVALS},
    **{f"baseline-{n}": ("baseline", f"runs/{n}", f"copies/{n}") for n in _WHOLE_EVALS},
    "merge": ("merge", "runs/shard-1", "runs/shard-2", "--run-dir", "runs/whole"),
    "compare-merged": ("compare", "runs/eval-outputs", "runs/whole"),
    "baseline-merged": ("baseline", "runs/whole"),
    "pack-check": ("pack", "check", "pack", "-p", PREDICTIONS[0], "--failures"),
    "pack-compare": ("pack", "compare", "pack", "--a", PREDICTIONS[0], "--b", PREDICTIONS[1]),
}


def recorded(name):
    return json.loads((RELEASE / f"{name}.json").read_bytes())


def use_code(bench, scripts):
    """Makes the bench run the copy of aissert in this folder, and not the tree's."""
    bench.scripts = scripts
    bench.start = partial(bench.start, script=scripts / "run.py")


def outcome(ran):
    return {"code": ran.code, "results": ran.json}


def run_all(bench, commands):
    """Each command's outcome."""
    program = [sys.executable, "-S", str(Path(__file__).with_name("batch.py"))]
    words = json.dumps([[*command, "--json"] for command in commands])
    return bench.run(getattr(bench, "scripts", SCRIPTS), program=program, stdin=words).json


def set_up(request, name):
    """Writes the run's project. If it needs Claude Code, returns the model that this talks to."""
    script = RUNS[name].project(request.getfixturevalue("bench"))
    if script is None:
        return None
    server = request.getfixturevalue("claude")
    server.script = script
    return server


def words_of(name, *more):
    """One call at a time, so that the model's rules and `--max-calls` always fall alike."""
    return (*RUNS[name].words, "--run-dir", f"runs/{name}", "--workers", "1", *more)


def start(bench, name, *more):
    return bench.run(*words_of(name, *more), "--json")


def restore(bench, name):
    shutil.copytree(RELEASE / "runs" / name, bench.dir / "runs" / name)
    for path, content in recorded(f"results/{name}").get("drafted", {}).items():
        bench.write(path, content)


def drafted(bench):
    """The golden set that a draft has written so far, which the tree may not hold as files."""
    paths = sorted(bench.dir.glob("set/**/*.json"))
    files = {p.relative_to(bench.dir).as_posix(): json.loads(p.read_bytes()) for p in paths}
    return {"drafted": files} if files else {}


def read_all(bench):
    """The outcome of each reading, from only the files that users commit."""
    relay = shutil.ignore_patterns("pending", "messages", "replies")
    for folder in ("runs", "copies"):
        shutil.copytree(RELEASE / "runs", bench.dir / folder, ignore=relay)
    for ledger in bench.dir.glob("copies/*/calls.jsonl"):
        # Made at another time, they are other calls with the same replies, and not shared trials.
        ledger.write_bytes(ledger.read_bytes().replace(b'"at": 1', b'"at": 11'))
    projects.pack(bench)
    return dict(zip(READINGS, run_all(bench, READINGS.values())))


def asked(bench, server):
    """One word for each call that reached the command, the scenarios' agent or the server."""
    starts = bench.read("starts.txt").split() if (bench.dir / "starts.txt").exists() else []
    firsts = (role_of(r) for r in (server.requests if server else ()) if not r.turn)
    sessions = ["session" if role in (None, "target") else role for role in firsts]
    return sorted([*(job["role"] for job in bench.jobs()), *starts, *sessions])


def pending_jobs(folder):
    """The jobs that a run on the host backend has handed out, and has no reply to."""
    jobs = [json.loads(path.read_bytes()) for path in sorted(folder.glob("pending/*.json"))]
    return [job for job in jobs if not (folder / "replies" / job["id"]).exists()]


def reply_to(job):
    """What the scripted model would answer. Without the skill, it invents."""
    if job["role"] == "decision":
        return projects.DECISION
    if job["role"] == "target" and "SKILL-BODY" not in job["system"]:
        return "Made up."
    return model.answer(job["role"], job["payload"])


def hand_in(bench, name, jobs, then=()):
    """Replies to the jobs and runs the commands in `then`, whose outcomes it returns."""
    for job in jobs:
        bench.write(f"answers/{job['id']}", reply_to(job))
    replies = [("reply", f"runs/{name}", job["id"], f"answers/{job['id']}") for job in jobs]
    outcomes = run_all(bench, [*replies, *then])
    assert [refused for refused in outcomes[: len(jobs)] if refused["code"]] == []
    return outcomes[len(jobs) :]


def finish(bench, name, server=None):
    """Takes a restored run to its end. Returns the outcome, and what had to be asked on the way.

    On the host backend it first answers the jobs that the release handed out.
    """
    jobs, relayed = pending_jobs(RELEASE / "runs" / name), []
    for _ in range(5):
        (last,) = hand_in(bench, name, jobs, then=[words_of(name)])
        if last["code"] != WAITING:
            break
        jobs = pending_jobs(bench.dir / "runs" / name)
        relayed += [job["role"] for job in jobs]
    return {**last, **drafted(bench), "asked": sorted([*relayed, *asked(bench, server)])}
