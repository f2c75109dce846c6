"""The benchmarks beside other tools, which are installed outside the tree."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from shipping import ROOT
from shipping.program import call

from aissert.core.errors import AissertError
from aissert.core.files import write
from aissert.hosts.scripted.server import ScriptedModel

from .alone import evaluate, scored
from .lab import AISSERT, Lab, Row, Timing
from .material import SKILL, Model, facts, output, write_set

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "aissert-bench")
_RAGAS = ("ragas==0.4.3", "langchain-community<0.4.2")
_OUTPUTS, _ITEMS = 160, 10
_WITH_RAGAS = """
import asyncio, json, sys
from openai import AsyncOpenAI
from ragas.llms import llm_factory
from ragas.metrics.collections import FactualCorrectness

async def main():
    client = AsyncOpenAI(base_url=sys.argv[1], api_key="dummy")
    metric = FactualCorrectness(llm=llm_factory("scripted", client=client))
    slots = asyncio.Semaphore(16)

    async def score(response, reference):
        async with slots:
            return (await metric.ascore(response=response, reference=reference)).value

    print(json.dumps(await asyncio.gather(*(score(*pair) for pair in json.load(sys.stdin)))))

asyncio.run(main())
"""


def ragas_python() -> Path:
    return python_with(*_RAGAS)


def python_with(*packages: str) -> Path:
    """The Python of an environment of its own, which is named after the first package."""
    folder = _CACHE / packages[0].replace("==", "-")
    if not (folder / "installed").exists():
        call(sys.executable, "-m", "venv", str(folder))
        call(str(folder / "bin" / "python"), "-m", "pip", "install", "--quiet", *packages)
        (folder / "installed").touch()
    return folder / "bin" / "python"


def claude_program() -> Path:
    """The version that scripts/test pins; never the one on PATH."""
    version = re.findall(r"CLAUDE_VERSION=(\S+)", (ROOT / "scripts" / "test").read_text("utf-8"))[0]
    folder = _CACHE / f"claude-{version}"
    if not (folder / "installed").exists():
        package = f"@anthropic-ai/claude-code@{version}"
        call("npm", "install", "--prefix", str(folder), "--ignore-scripts", package)
        (folder / "installed").touch()
    programs = folder.glob("node_modules/@anthropic-ai/claude-code-*/claude")
    return min(programs, key=lambda path: len(str(path)))


def ragas(lab: Lab) -> Iterator[Row]:
    numbers, theirs, ours = range(1, _OUTPUTS + 1), Model(0.5), Model(0.5)
    write_set(lab.folder / "set", _OUTPUTS)
    for n in numbers:
        write(lab.folder / "outputs" / f"t{n}.md", output(n))
    pairs = json.dumps([(output(n), " ".join(facts(n))) for n in numbers])
    with ScriptedModel(theirs) as server:
        command = [str(ragas_python()), "-c", _WITH_RAGAS, f"{server.url}/v1"]
        lab.run(command, {"RAGAS_DO_NOT_TRACK": "true"}, "[]")  # both sides start warm
        peer = lab.run(command, {"RAGAS_DO_NOT_TRACK": "true"}, pairs)
    if set(json.loads(peer.output)) != {0.88}:
        raise AissertError(f"ragas gave other figures than 7/8: {peer.output}")
    lab.run([*AISSERT, "demo"])
    own = evaluate(lab, ours, "set", "--outputs", "outputs", "--canary", "off")
    sides = [
        f"{timing.seconds:.1f} s, {model.calls / _OUTPUTS:g} calls and "
        f"{model.bytes / _OUTPUTS / 1000:.1f} KB an output, {timing.megabytes:.0f} MB"
        for timing, model in ((own, ours), (peer, theirs))
    ]
    ratio = peer.seconds / own.seconds
    small = ours.calls <= 3 * _OUTPUTS and ours.bytes <= 12_000 * _OUTPUTS and own.megabytes <= 50
    yield Row(
        f"Judge {_OUTPUTS} outputs of 8 facts; 0.5 s a call, 16 in flight",
        f"{sides[0]}. ragas: {sides[1]}. {ratio:.2f}x as fast",
        "1.4x; 3 calls; 12 KB; 50 MB",
        ratio >= 1.4 and small,
    )


def claude(lab: Lab) -> Iterator[Row]:
    skill = lab.folder / "notes"
    write_set(lab.folder / "set", _ITEMS)
    write(skill / "SKILL.md", SKILL)
    for n in range(1, _ITEMS + 1):
        write(skill / f"evals/t{n}/prompt.md", f"---\nname: t{n}\n---\nTicket {n}: {facts(n)}\n")
        for k, fact in enumerate(facts(n), 1):
            write(skill / f"evals/t{n}/graders/f{k}.md", f"---\ntype: llm\n---\nIt says: {fact}\n")
    (peer, their_calls), (own, our_calls) = _beside_claude(lab, skill, "set", 1.0)
    ratio = peer.seconds / scored(own).seconds
    yield Row(
        f"{_ITEMS} items x 3 iterations x 8 facts in Claude Code; 1 s a call, 8 in flight",
        f"{own.seconds:.1f} s, {our_calls} calls, canary included. `claude plugin eval`: "
        f"{peer.seconds:.0f} s, {their_calls} calls. {ratio:.1f}x as fast",
        "4x",
        ratio >= 4,
    )
    over = own.seconds / (our_calls / 8)
    yield Row("The same run of aissert", f"{over:.2f}x the floor", "1.25x", over <= 1.25)


def calls(lab: Lab) -> Iterator[Row]:
    """Both run the very same folder of cases."""
    skill = lab.folder / "notes"
    write(skill / "SKILL.md", SKILL)
    for n in range(1, _ITEMS + 1):
        write(skill / f"evals/t{n}/prompt.md", f"---\nname: t{n}\n---\nTicket {n}: sum it up.\n")
        for k, fact in enumerate(facts(n)[:6], 1):
            write(skill / f"evals/t{n}/graders/f{k}.md", f"---\ntype: llm\n---\n{fact}\n")
    (_, theirs), (own, ours) = _beside_claude(lab, skill, "notes", 0)
    results = json.loads(own.output)
    if (results["metrics"]["criteria_rate"]["value"], len(results["cases"])) != (1, _ITEMS):
        raise AissertError(f"The benchmark's run gave wrong figures: {results['metrics']}")
    yield Row(
        f"{_ITEMS} cases x 3 iterations x 6 criteria in Claude Code, with short answers",
        f"{ours} calls, canary included. `claude plugin eval`: {theirs}. "
        f"{ours / theirs:.2f}x as many",
        "0.2x",
        5 * ours <= theirs,
    )


def _beside_claude(lab: Lab, skill: Path, golden: str, delay: float) -> list[tuple[Timing, int]]:
    """One run of `claude plugin eval` and then one of aissert, each with its calls."""
    program, sides = claude_program(), []
    rival = [str(program), "plugin", "eval", str(skill), "--trust-plugin", "--no-publish"]
    rival += ["--ablation", "none", "--runs", "3", "--concurrency", "8"]
    for command in (rival, [*AISSERT, "eval", golden, "--backend", "claude", "--json"]):
        with ScriptedModel(model := Model(delay)) as server:
            env = {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "dummy"}
            env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "AISSERT_CLAUDE": str(program)}
            sides.append((lab.run(command, env), model.calls))
    return sides
