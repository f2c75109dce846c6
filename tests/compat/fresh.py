"""A fresh run of every command, for the keys that it prints.

Each tour takes pytest's `request`, and yields a label and a JSON value for each thing that it saw.
"""

import json

from compat import projects
from compat.projects import COMMAND
from compat.stored import PREDICTIONS, pending_jobs, reply_to, set_up, start

_PRICES = ("--input-price", "1", "--output-price", "2")


def _printed(bench, *words, **how):
    return bench.run(*words, "--json", **how).json


def _jobs(bench):
    """What a `command` was given. The reply's schema is a part of the prompt, and may change."""
    for role in sorted({job["role"] for job in bench.jobs()}):
        yield f"job: {role}", [{**job, "schema": None} for job in bench.jobs(role)]


def rich_eval(request, bench):
    set_up(request, "eval")
    yield "eval --dry-run", start(bench, "eval", "--dry-run", *_PRICES).json
    yield "eval --lift", start(bench, "eval", "--workers", "4").json
    yield from _jobs(bench)
    yield "check", _printed(bench, "check", "runs/eval")
    yield "baseline", _printed(bench, "baseline", "runs/eval")
    yield "canary draft", _printed(bench, "canary", "draft", "runs/eval")
    yield "golden validate", _printed(bench, "golden", "validate", "golden")


def plain_evals(request, bench):
    set_up(request, "eval-outputs")
    smoke = ("smoke", "golden", *COMMAND, "--canary", "off", "--run-dir", "runs/smoke")
    yield "smoke --dry-run", _printed(bench, *smoke, "--dry-run")
    yield "smoke", _printed(bench, *smoke)
    yield "eval --shard", start(bench, "shard-1", "--workers", "4").json
    start(bench, "shard-2", "--workers", "4")
    yield "merge", _printed(bench, "merge", "runs/shard-1", "runs/shard-2", "--run-dir", "whole")
    yield "eval --outputs --against", start(bench, "eval-outputs", "--against", "whole").json
    yield "compare", _printed(bench, "compare", "runs/eval-outputs", "whole")
    yield "check --against", _printed(bench, "check", "whole", "--against", "runs/eval-outputs")
    suites = [{"run": "check whole"}, {"run": "verify golden/skill"}, {"run": "eval golden"}]
    bench.write("aissert.json", {"suites": suites})
    yield "ci", _printed(bench, "ci", "--offline")


def waiting_eval(request, bench):
    name = "eval-host-targets"
    set_up(request, name)
    yield "eval, waiting", start(bench, name).json
    job = pending_jobs(bench.dir / "runs" / name)[0]
    yield "pending job", job
    yield "reply", _printed(bench, "reply", f"runs/{name}", job["id"], "-", stdin=reply_to(job))
    yield "eval, stopped", start(bench, "eval-stopped", "--max-calls", "1").json


def eval_with_tool_calls(request, bench):
    set_up(request, "eval-mcp")
    yield "eval", start(bench, "eval-mcp", "--workers", "2").json


def canaries(request, bench):
    set_up(request, "canary-run")
    for name in ("canary-run", "canary-mutate"):
        yield f"{name} --dry-run", start(bench, name, "--dry-run").json
        yield name, start(bench, name).json


def authoring(request, bench):
    set_up(request, "draft-stopped")
    skill = ("--target-skill-file", "echo")
    yield "golden init", _printed(bench, "golden", "init", "--out", "new", *skill)
    cases = ("examples.jsonl", "--out", "imported", *skill)
    yield "golden import", _printed(bench, "golden", "import", *cases)
    yield "golden draft --dry-run", start(bench, "draft-stopped", "--dry-run").json
    yield "golden draft, waiting", start(bench, "draft-host").json
    yield "golden draft", start(bench, "draft-stopped").json
    yield "golden review", _printed(bench, "golden", "review", "set", stdin="w\n" * 3)


def verify(request, bench):
    projects.checked_script(bench)
    yield "verify --list", _printed(bench, "verify", "suite", "--list")
    yield "verify", _printed(bench, "verify", "suite")
    yield "verify --auto-mutate", _printed(bench, "verify", "suite", "--auto-mutate")


def scripted_scenarios(request, bench):
    set_up(request, "scenario")
    yield "scenario --dry-run", start(bench, "scenario", "--dry-run").json
    yield "scenario", start(bench, "scenario", "--iterations", "2", "--workers", "2").json


def live_scenario(request, bench):
    set_up(request, "scenario-live")
    yield "scenario --live", start(bench, "scenario-live").json


def triggers(request, bench):
    set_up(request, "trigger")
    yield "trigger --dry-run", start(bench, "trigger", "--dry-run").json
    yield "trigger", start(bench, "trigger", "--workers", "2").json


def packs(request, bench):
    set_up(request, "pack")
    first, second = PREDICTIONS
    yield "pack record --dry-run", start(bench, "pack", "--dry-run").json
    yield "pack record, waiting", start(bench, "pack-host").json
    yield "pack record", start(bench, "pack").json
    yield from _jobs(bench)
    yield "recording", [json.loads(line) for line in bench.read(first).splitlines()]
    asked = ("--failures", "--target-precision", "0.6")
    yield "pack check", _printed(bench, "pack", "check", "pack", "-p", first, *asked)
    yield "pack compare", _printed(bench, "pack", "compare", "pack", "--a", first, "--b", second)


def demos(request, bench):
    yield "demo", _printed(bench, "demo")
    yield "demo --regression", _printed(bench, "demo", "--regression")


def others(request, bench):
    yield "doctor", _printed(bench, "doctor")
    yield "an error", _printed(bench, "eval", "nowhere")
    yield "an unknown option", _printed(bench, "check", "--nonsense")
    yield "an unknown command", _printed(bench, "nonsense")


TOURS = {
    tour.__name__: tour
    for tour in (
        *(rich_eval, plain_evals, waiting_eval, eval_with_tool_calls, canaries, authoring, verify),
        *(scripted_scenarios, live_scenario, triggers, packs, demos, others),
    )
}


def key_paths(value, above=""):
    """Each key's path, as in `cases[].id`. A list's members are taken together."""
    if isinstance(value, list):
        return set().union(*(key_paths(member, f"{above}[]") for member in value))
    paths = set()
    for key, member in value.items() if isinstance(value, dict) else ():
        path = f"{above}.{key}" if above else key
        paths |= {path, *key_paths(member, path)}
    return paths
