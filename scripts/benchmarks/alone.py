"""The benchmarks that need no peer."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator

from shipping import ROOT

from aissert.core.errors import AissertError
from aissert.core.files import write
from aissert.hosts.scripted.server import ScriptedModel

from .lab import AISSERT, Lab, Row, Timing
from .material import Model, facts, write_long_item, write_set


def evaluate(lab: Lab, model: Model, golden: str, *more: str) -> Timing:
    return scored(_through_the_api(lab, model, golden, *more))


def _through_the_api(lab: Lab, model: Model, golden: str, *more: str) -> Timing:
    """Through the openai backend, with 16 calls in flight, into `<golden>-run`."""
    with ScriptedModel(model) as server:
        api = ("--backend", "openai", "--base-url", f"{server.url}/v1", "--model", "scripted")
        words = ("eval", golden, "--run-dir", f"{golden}-run", "--workers", "16", "--json")
        return lab.run([*AISSERT, *words, *api, *more])


def scored(timing: Timing) -> Timing:
    """A fast wrong answer is no result."""
    metrics = json.loads(timing.output)["metrics"]
    if {metrics[name]["value"] for name in ("precision", "recall")} != {7 / 8}:
        raise AissertError(f"The benchmark's run gave wrong figures: {metrics}")
    return timing


def floor(lab: Lab) -> Iterator[Row]:
    lab.run([*AISSERT, "demo"])  # fills the bytecode cache
    for items in (24, 100):
        write_set(lab.folder / f"set{items}", items)
        model = Model(0.5)
        ratio = evaluate(lab, model, f"set{items}").seconds / (model.calls * 0.5 / 16)
        work = f"An API run of {model.calls:,} calls, canary included; 0.5 s a call, 16 in flight"
        yield Row(work, f"{ratio:.2f}x the floor", "1.1x", ratio <= 1.1)


def check(lab: Lab) -> Iterator[Row]:
    timings = {}
    for items in (100, 1000):
        write_set(lab.folder / f"set{items}", items)
        evaluate(lab, Model(0), f"set{items}")
        words = [*AISSERT, "check", f"set{items}-run", "--json"]
        runs = [_from_the_recording_alone(lab, f"set{items}-run", words) for _ in range(3)]
        timings[items] = sorted(runs, key=lambda timing: timing.seconds)[1]
    large, growth = timings[1000], timings[1000].seconds / timings[100].seconds
    yield Row(
        "`check` of 1,000 items x 3 iterations, reports included",
        f"{large.seconds:.1f} s, {large.megabytes:.0f} MB; {growth:.1f}x the time of 100 items",
        "5 s, 300 MB; 12x",
        large.seconds <= 5 and large.megabytes <= 300 and growth <= 12,
    )


def claims(lab: Lab) -> Iterator[Row]:
    """One output, whose every sentence is a claim."""
    seconds = {}
    for count in (330, 1650, 3300):
        sentences = [fact for number in range(1, count) for fact in facts(number)][:count]
        write_long_item(lab.folder / f"long{count}", sentences)
        write(lab.folder / f"outputs{count}" / "long.md", "\n".join(sentences))
        given = ("--outputs", f"outputs{count}", "--canary", "off")
        timing = _through_the_api(lab, Model(0), f"long{count}", *given)
        judged = json.loads(timing.output)["cases"][0]["iterations"][0]["claims"]
        if [claim["verdict"] for claim in judged] != ["supported"] * count:
            raise AissertError(f"The run on {count} claims gave wrong verdicts.")
        seconds[count] = timing.cpu_seconds
    growth = seconds[3300] / seconds[330]
    measured = f"{', '.join(f'{s:.1f}' for s in seconds.values())} s; {growth:.1f}x for 10x"
    yield Row(
        "CPU time for one output of 330, 1,650 and 3,300 claims", measured, "12x", growth <= 12
    )


def _from_the_recording_alone(lab: Lab, run: str, words: list[str]) -> Timing:
    for path in list((lab.folder / run).rglob("*")):
        if path.is_file() and path.name not in ("run.json", "calls.jsonl"):
            path.unlink()
    return scored(lab.run(words))


def start(lab: Lab) -> Iterator[Row]:
    bare = lab.median(40, [sys.executable, "-c", "pass"])
    event = json.dumps({"hook_event_name": "PreToolUse", "tool_input": {"subagent_type": "x"}})
    for work, command, most in (
        ("`--help`", [*AISSERT, "--help"], 5),
        ("An idle runtime hook", ["sh", str(ROOT / "hooks" / "start.ps1")], 2.5),
    ):
        ratio = lab.median(40, command, event) / bare
        measured = f"{ratio:.1f}x `python3 -c pass` ({bare * 1000:.0f} ms)"
        yield Row(work, measured, f"{most}x", ratio <= most)


def verify(lab: Lab) -> Iterator[Row]:
    command = [*AISSERT, "verify", str(ROOT / "golden" / "example-scripts"), "--json"]
    checks, seconds = len(json.loads(lab.run(command).output)["cases"]), lab.median(5, command)
    yield Row(f"`verify` of the example's {checks} checks", f"{seconds:.1f} s", "5 s", seconds <= 5)
