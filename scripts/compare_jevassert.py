#!/usr/bin/env python3
"""Compares `aissert pack` with jevassert: figures, recordings and speed.

It installs jevassert from PyPI in a scratch folder, so run it on a Python that jevassert supports.
Both tools then run offline, or against a scripted server on loopback. Exits 1 on any difference,
or if `pack check` is less than three times as fast.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shipping import ROOT, SCRIPTS
from shipping.program import call, exit_with

from aissert.backends.scripted.server import ScriptedModel
from aissert.backends.scripted.turns import Request, Turn
from aissert.core.errors import AissertError
from aissert.core.files import write
from synthetic_packs import answer, write_pack

RELEASE = "jevassert==0.2.1"
LEAST_RATIO = 3
_AISSERT = (sys.executable, str(ROOT / SCRIPTS / "run.py"), "pack")
_NOT_POINT_FIGURES = ("accuracy_ci", "ece_ci", "detail")
_Words = Sequence[object]


@dataclass(frozen=True)
class Timing:
    """Median seconds for one `check` of 800 cases x 3 questions, with the default intervals."""

    aissert: float
    jevassert: float
    aissert_cpu: float
    jevassert_cpu: float

    @property
    def ratio(self) -> float:
        return self.jevassert / self.aissert


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timing-only", action="store_true", help="print just the timing, as JSON")
    parser.add_argument("--seeds", type=int, default=20, help="generated packs (default: 20)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="aissert-jevassert-") as name:
        scratch = Path(name)
        theirs = install(scratch)
        timing = time_both(theirs, scratch)
        if args.timing_only:
            print(json.dumps({**vars(timing), "ratio": timing.ratio}))
            return int(timing.ratio < LEAST_RATIO)
        parts = {
            "its example packs": _on_examples(theirs, scratch),
            f"{args.seeds} generated packs": _on_generated(theirs, scratch, args.seeds),
            "each other's recordings": _on_recordings(theirs, scratch),
        }
        agreed = [_tell(title, list(results)) for title, results in parts.items()]
    print(
        f"check, 800 cases x 3 questions: aissert {timing.aissert:.2f} s, jevassert "
        f"{timing.jevassert:.2f} s, {timing.ratio:.1f} times as fast "
        f"(CPU {timing.aissert_cpu:.2f} s and {timing.jevassert_cpu:.2f} s)"
    )
    return int(not all(agreed) or timing.ratio < LEAST_RATIO)


def install(scratch: Path) -> Path:
    """jevassert's program, in a new virtual environment under `scratch`."""
    call(sys.executable, "-m", "venv", str(scratch / "venv"))
    programs = scratch / "venv" / ("Scripts" if os.name == "nt" else "bin")
    mend = "Check that PyPI can be reached, and use a Python that jevassert supports."
    call(str(programs / "pip"), "install", "--quiet", RELEASE, mend=mend)
    return programs / "jevassert"


def time_both(theirs: Path, scratch: Path, rounds: int = 5) -> Timing:
    """The tools take turns, so that a busy machine slows both. A first round warms the caches."""
    pack = write_pack(Path(tempfile.mkdtemp(dir=scratch)), 0, 800, 3)
    words = ["check", pack, "-p", pack / "a.jsonl", "--json"]
    runs = [(*_timed([*_AISSERT, *words]), *_timed([theirs, *words])) for _ in range(rounds + 1)]
    our_wall, our_cpu, their_wall, their_cpu = map(statistics.median, zip(*runs[1:]))
    return Timing(our_wall, their_wall, our_cpu, their_cpu)


def _timed(words: _Words) -> tuple[float, float]:
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    _run(words)
    return time.perf_counter() - start, sum(os.times()[2:4]) - cpu


def _run(words: _Words) -> subprocess.CompletedProcess[str]:
    """With a dummy key, and with no proxy that could take a request off this machine."""
    env = {name: value for name, value in os.environ.items() if "PROXY" not in name.upper()}
    env |= {"TYPESAFE_API_KEY": "dummy-key", "NO_PROXY": "127.0.0.1"}
    command = list(map(str, words))
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=env)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise AissertError(f"{' '.join(command)}: failed: {done.stderr.strip()}")
    return done


def _tell(title: str, results: Sequence[list[str]]) -> bool:
    differences = [difference for result in results for difference in result]
    print(f"{title}: {len(results)} comparisons, {len(differences)} differences")
    for difference in differences[:20]:
        print(f"  {difference}")
    return bool(results) and not differences


def _on_examples(theirs: Path, scratch: Path) -> Iterator[list[str]]:
    source = ("download", "--quiet", "--no-deps", "--no-binary", "jevassert", RELEASE)
    call(str(theirs.with_name("pip")), *source, "--dest", str(scratch))
    with tarfile.open(next(scratch.glob("jevassert-*.tar.gz"))) as archive:
        for member in archive:
            wanted = re.fullmatch(r"[^/]+/(examples/[\w-]+/[\w-]+\.\w+)", member.name)
            if wanted and (content := archive.extractfile(member)):
                write(scratch / wanted[1], content.read())
    for path in sorted(scratch.glob("examples/*/predictions*.jsonl")):
        yield from _checks(theirs, path.parent, path, 0)
        yield _compared(theirs, path.parent, path.with_name("predictions.jsonl"), path)


def _on_generated(theirs: Path, scratch: Path, seeds: int) -> Iterator[list[str]]:
    for seed in range(1, seeds + 1):
        chance, gaps = random.Random(seed), 0.2 * (seed % 4 == 0)
        pack = write_pack(scratch, seed, chance.choice((23, 64, 157, 400)), 1 + seed % 5, gaps)
        allowance = ["--allow-missing"] * bool(gaps)
        yield from _checks(theirs, pack, pack / "a.jsonl", seed, allowance)
        yield _compared(theirs, pack, pack / "a.jsonl", pack / "b.jsonl", allowance)


def _on_recordings(theirs: Path, scratch: Path) -> Iterator[list[str]]:
    """Both record from one server, and must send the same. Both check, and resume, each file."""
    pack = write_pack(Path(tempfile.mkdtemp(dir=scratch)), 0, 40, 3)
    files, sent = [scratch / "theirs.jsonl", scratch / "ours.jsonl"], []
    with ScriptedModel(_system_one) as server:
        common = ["record", pack, "--base-url", server.url, "--shuffle-options", 7]
        tools = [[theirs, *common], [*_AISSERT, *common, "--run-dir", scratch / "run"]]
        for tool, file in zip(tools, files):
            _run([*tool, "-o", file, "--limit", 25])
        for tool, file in zip(tools, reversed(files)):
            server.requests.clear()
            _run([*tool, "-o", file, "--resume"])
            parts = ("state", "model", "questions")
            sent.append(sorted(json.dumps([r.body[key] for key in parts]) for r in server.requests))
        yield list(_differences(sent[0], sent[1], "requests"))
        yield list(_differences(40 - 25, len(sent[1]), "resumed cases"))
        general = ["--backend", "openai", "--model", "general", "--base-url", server.url]
        files.append(scratch / "general.jsonl")
        server.script = _general_model
        _run([*_AISSERT, "record", pack, *general, "-o", files[-1], "--run-dir", scratch / "run"])
    for file in files:
        yield from _checks(theirs, pack, file, 0)


def _system_one(request: Request) -> Turn:
    chance, answers = random.Random(request.user_text), {}
    for name, question in request.body["questions"].items():
        labels = list(question.get("criteria", ("true", "false")))
        answers[name] = answer(question["type"], labels, chance.choice(labels), chance)
    return Turn(json.dumps(answers))


def _general_model(request: Request) -> Turn:
    chance = random.Random(request.user_text)
    schema = request.body["response_format"]["json_schema"]["schema"]["properties"]["answers"]
    answers = {
        name: {label: chance.random() for label in question["properties"]}
        for name, question in schema["properties"].items()
    }
    return Turn(json.dumps({"answers": answers}))


def _checks(
    theirs: Path, pack: Path, recording: Path, seed: int, ours_only: _Words = ()
) -> Iterator[list[str]]:
    split = ["--partition-seed", seed, "--partition-ratio", 0.5 + seed % 3 / 10]
    for options in (
        ["--target-precision", 0.9],
        ["--partition", "dev", *split, "--target-precision", 0.8],
        ["--partition", "test", *split, "--input-price", 3, "--output-price", 15, "--no-gates"],
    ):
        words = ["check", pack, "-p", recording, "--json", "--bootstrap", 0, *options]
        runs = _run([theirs, *words]), _run([*_AISSERT, *words, *ours_only])
        expected, got = ({**json.loads(r.stdout), "exit": r.returncode} for r in runs)
        if ours_only:  # with gaps, the cost gate differs on purpose
            for results in (expected, got):
                results["gates"] = [g for g in results["gates"] if "cost" not in g["gate"]]
                del results["exit"]
        yield list(_differences(expected, got, f"{pack.name} {recording.name} {options[:2]}"))


def _compared(theirs: Path, pack: Path, a: Path, b: Path, ours_only: _Words = ()) -> list[str]:
    """jevassert gives these figures only as text."""
    words = ["compare", pack, "--a", a, "--b", b]
    text = _run([theirs, *words]).stdout
    ours = json.loads(_run([*_AISSERT, *words, "--json", *ours_only]).stdout)
    test = next(line for line in text.splitlines() if "McNemar" in line)
    expected = [re.findall(r"\d[\d.]*", test)]
    expected += [line.split()[:4] for line in text.splitlines()[-len(ours["per_question"]) :]]
    got = [[str(ours["only_a"]), str(ours["only_b"]), f"{ours['p_value']:.4f}"]]
    for name, q in ours["per_question"].items():
        got.append([name, str(q["n"]), f"{q['accuracy_a']:.3f}", f"{q['accuracy_b']:.3f}"])
    return list(_differences(expected, got, f"{pack.name} compare"))


def _differences(expected: Any, got: Any, place: str) -> Iterator[str]:
    """We may give more keys than jevassert, but never fewer."""
    if isinstance(expected, dict) and isinstance(got, dict):
        for key, value in expected.items():
            if key not in got:
                yield f"{place}.{key}: aissert lacks it"
            elif key not in _NOT_POINT_FIGURES:
                yield from _differences(value, got[key], f"{place}.{key}")
    elif isinstance(expected, list) and isinstance(got, list) and len(expected) == len(got):
        for index, pair in enumerate(zip(expected, got)):
            yield from _differences(pair[0], pair[1], f"{place}[{index}]")
    elif expected != got:
        floats = isinstance(expected, float) and isinstance(got, float)
        if not (floats and math.isclose(expected, got, rel_tol=1e-9, abs_tol=1e-12)):
            yield f"{place}: jevassert {expected}, aissert {got}"


if __name__ == "__main__":
    exit_with(main)
