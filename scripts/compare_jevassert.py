#!/usr/bin/env python3
"""Compares `aissert pack` with jevassert: figures, recordings and speed.

It installs jevassert from PyPI outside the tree, so run it on a Python that jevassert supports.
Both tools then run offline, or against a scripted server on loopback. Exits 1 on any difference,
or if `pack check` is less than three times as fast.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import re
import statistics
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from shipping.program import call, exit_with

from aissert.core.errors import AissertError
from aissert.core.files import write
from aissert.hosts.scripted.server import ScriptedModel
from aissert.hosts.scripted.turns import ModelRequest, Turn
from benchmarks.lab import AISSERT, Lab, Row, Timing
from benchmarks.peers import python_with
from synthetic_packs import answer, write_pack

_RELEASE = "jevassert==0.2.1"
_LEAST_RATIO = 3
_ROUNDS = 5
_AISSERT = (*AISSERT, "pack")
_NOT_POINT_FIGURES = ("accuracy_ci", "ece_ci", "detail")
_Words = Sequence[object]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timing-only", action="store_true", help="compare no figures")
    parser.add_argument("--seeds", type=int, default=20, help="generated packs (default: 20)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="aissert-jevassert-") as name:
        lab = Lab(Path(name).resolve())
        parts = {
            "its example packs": _on_examples(lab),
            f"{args.seeds} generated packs": _on_generated(lab, args.seeds),
            "each other's recordings": _on_recordings(lab),
        }
        agreed = [_tell(title, list(part)) for title, part in parts.items() if not args.timing_only]
        (row,) = timing(lab)
    print(f"{row.work}: {row.measured}")
    return int(not (all(agreed) and row.met))


def jevassert() -> Path:
    return python_with(_RELEASE).with_name("jevassert")


def timing(lab: Lab) -> Iterator[Row]:
    """The tools take turns, so that a busy machine slows both. A first round warms the caches."""
    pack = write_pack(Path(tempfile.mkdtemp(dir=lab.folder)), 0, 800, 3)
    words, tools = ["check", pack, "-p", pack / "a.jsonl", "--json"], (_AISSERT, [jevassert()])
    rounds = [[_run(lab, *tool, *words).seconds for tool in tools] for _ in range(_ROUNDS + 1)]
    ours, theirs = map(statistics.median, zip(*rounds[1:]))
    yield Row(
        "`pack check`, 800 cases x 3 questions",
        f"{ours:.2f} s; jevassert {theirs:.2f} s; {theirs / ours:.1f} times as fast",
        f"{_LEAST_RATIO} times as fast",
        theirs >= _LEAST_RATIO * ours,
    )


def _run(lab: Lab, *words: object) -> Timing:
    """Exit 1 may be a failed gate. It may also be a crash, which prints no result."""
    done = lab.run(list(map(str, words)), {"TYPESAFE_API_KEY": "dummy-key"}, codes=(0, 1))
    if not done.output.strip():
        raise AissertError(f"{' '.join(map(str, words))}: printed nothing. Run it to see why.")
    return done


def _tell(title: str, results: Sequence[list[str]]) -> bool:
    differences = [difference for result in results for difference in result]
    print(f"{title}: {len(results)} comparisons, {len(differences)} differences")
    for difference in differences[:20]:
        print(f"  {difference}")
    return bool(results) and not differences


def _on_examples(lab: Lab) -> Iterator[list[str]]:
    source = ("download", "--quiet", "--no-deps", "--no-binary", "jevassert", _RELEASE)
    call(str(jevassert().with_name("pip")), *source, "--dest", str(lab.folder))
    with tarfile.open(next(lab.folder.glob("jevassert-*.tar.gz"))) as archive:
        for member in archive:
            wanted = re.fullmatch(r"[^/]+/(examples/[\w-]+/[\w-]+\.\w+)", member.name)
            if wanted and (content := archive.extractfile(member)):
                write(lab.folder / wanted[1], content.read())
    for path in sorted(lab.folder.glob("examples/*/predictions*.jsonl")):
        yield from _checks(lab, path.parent, path, 0)
        yield _compared(lab, path.parent, path.with_name("predictions.jsonl"), path)


def _on_generated(lab: Lab, seeds: int) -> Iterator[list[str]]:
    for seed in range(1, seeds + 1):
        chance, gaps = random.Random(seed), 0.2 * (seed % 4 == 0)
        pack = write_pack(lab.folder, seed, chance.choice((23, 64, 157, 400)), 1 + seed % 5, gaps)
        flags = ["--allow-missing"] if gaps else []
        yield from _checks(lab, pack, pack / "a.jsonl", seed, flags)
        yield _compared(lab, pack, pack / "a.jsonl", pack / "b.jsonl", flags)


def _on_recordings(lab: Lab) -> Iterator[list[str]]:
    """Both record from one server, and must send the same. Both check, and resume, each file."""
    pack = write_pack(Path(tempfile.mkdtemp(dir=lab.folder)), 0, 40, 3)
    files, sent = [lab.folder / "theirs.jsonl", lab.folder / "ours.jsonl"], []
    with ScriptedModel(_system_one) as server:
        common = ["record", pack, "--base-url", server.url, "--shuffle-options", 7]
        tools = [[jevassert(), *common], [*_AISSERT, *common, "--run-dir", lab.folder / "run"]]
        for tool, file in zip(tools, files):
            _run(lab, *tool, "-o", file, "--limit", 25)
        for tool, file in zip(tools, reversed(files)):
            server.requests.clear()
            _run(lab, *tool, "-o", file, "--resume")
            parts = ("state", "model", "questions")
            sent.append(sorted(json.dumps([r.body[key] for key in parts]) for r in server.requests))
        yield list(_differences(sent[0], sent[1], "requests"))
        yield list(_differences(40 - 25, len(sent[1]), "resumed cases"))
        general = ["--backend", "openai", "--model", "general", "--base-url", server.url]
        files.append(lab.folder / "general.jsonl")
        server.script = _general_model
        _run(
            lab,
            *_AISSERT,
            "record",
            pack,
            *general,
            "-o",
            files[-1],
            "--run-dir",
            lab.folder / "run",
        )
    for file in files:
        yield from _checks(lab, pack, file, 0)


def _system_one(request: ModelRequest) -> Turn:
    chance, answers = random.Random(request.user_text), {}
    for name, question in request.body["questions"].items():
        labels = list(question.get("criteria", ("true", "false")))
        answers[name] = answer(question["type"], labels, chance.choice(labels), chance)
    return Turn(json.dumps(answers))


def _general_model(request: ModelRequest) -> Turn:
    chance = random.Random(request.user_text)
    schema = request.body["response_format"]["json_schema"]["schema"]["properties"]["answers"]
    answers = {
        name: {label: chance.random() for label in question["properties"]}
        for name, question in schema["properties"].items()
    }
    return Turn(json.dumps({"answers": answers}))


def _checks(
    lab: Lab, pack: Path, recording: Path, seed: int, ours_only: _Words = ()
) -> Iterator[list[str]]:
    split = ["--partition-seed", seed, "--partition-ratio", 0.5 + seed % 3 / 10]
    for options in (
        ["--target-precision", 0.9],
        ["--partition", "dev", *split, "--target-precision", 0.8],
        ["--partition", "test", *split, "--input-price", 3, "--output-price", 15, "--no-gates"],
    ):
        words = ["check", pack, "-p", recording, "--json", "--bootstrap", 0, *options]
        runs = _run(lab, jevassert(), *words), _run(lab, *_AISSERT, *words, *ours_only)
        expected, got = ({**json.loads(r.output), "exit": r.code} for r in runs)
        if ours_only:  # with gaps, the cost gate differs on purpose
            for results in (expected, got):
                results["gates"] = [g for g in results["gates"] if "cost" not in g["gate"]]
                del results["exit"]
        yield list(_differences(expected, got, f"{pack.name} {recording.name} {options[:2]}"))


def _compared(lab: Lab, pack: Path, a: Path, b: Path, ours_only: _Words = ()) -> list[str]:
    """jevassert gives these figures only as text."""
    words = ["compare", pack, "--a", a, "--b", b]
    text = _run(lab, jevassert(), *words).output
    ours = json.loads(_run(lab, *_AISSERT, *words, "--json", *ours_only).output)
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
