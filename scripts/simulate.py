#!/usr/bin/env python3
"""Measures, by seeded simulation, the intervals' coverage and the tests' error rates.

Usage: scripts/simulate.py [RUNS]    (runs for each setting; the default is 2000)
"""

from __future__ import annotations

import random
import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "skills" / "aissert" / "scripts"))

from aissert.grading.metrics import RATES
from aissert.report.gates import Range
from aissert.stats.intervals import Cluster, interval
from aissert.stats.noise import floor
from aissert.stats.permutation import Vector, within_items
from aissert.workflows.improve.cases import Case, Miss, Sample, Samples
from aissert.workflows.improve.edits import Edit, Files, Proposal
from aissert.workflows.improve.loop import Goal, improve
from aissert.workflows.improve.report import sealed_figures

FACTS, ITERATIONS = 8, 3
MEANS = (0.5, 0.7, 0.85, 0.97)
CORRELATIONS = (0.0, 0.1, 0.3)
ROUNDS, CALLS_AN_OUTPUT = 4, 4  # the skill, the extractor and two judges
CASES = [Case(f"item-{n}", (), is_sealed=n % 3 == 0) for n in range(12)]


def around(mean: float, correlation: float, chance: random.Random) -> float:
    """A rate drawn so that two facts that share it have this correlation."""
    if correlation == 0 or not 1e-6 < mean < 1 - 1e-6:
        return mean
    weight = 1 / correlation - 1
    return chance.betavariate(mean * weight, (1 - mean) * weight)


def new_item(mean: float, correlation: float, chance: random.Random) -> list[float]:
    """Each fact's chance of being covered. A skill tends to drop the same facts each time."""
    rate = around(mean, correlation, chance)
    return [around(rate, 0.5, chance) for _ in range(FACTS)]


def run(facts: list[float], chance: random.Random) -> list[float]:
    return [sum(chance.random() < fact for fact in facts) / FACTS for _ in range(ITERATIONS)]


def coverage(items: int, mean: float, correlation: float, runs: int) -> tuple[float, float]:
    """How often the interval holds the true mean, and its mean width."""
    chance = random.Random(f"{items} {mean} {correlation}")
    pool = [
        Cluster(statistics.fmean(run(new_item(mean, correlation, chance), chance)), FACTS)
        for _ in range(20 * runs)
    ]
    truth = statistics.fmean(cluster.rate for cluster in pool)
    bounds = [interval(chance.choices(pool, k=items)) for _ in range(runs)]
    held = statistics.fmean(low <= truth <= high for low, high in bounds)
    return held, statistics.fmean(high - low for low, high in bounds)


def alarms(items: int, loss: float, runs: int, steady_skill: bool = False) -> float:
    """How often `compare` fails when each covered fact is lost with the chance `loss`."""
    chance = random.Random(f"{items} {loss} {steady_skill}")

    def facts() -> list[float]:
        if steady_skill:  # the output never varies, and the judge slips on 5% of its verdicts
            return [0.95 if chance.random() < 0.85 else 0.05 for _ in range(FACTS)]
        return new_item(0.85, 0.1, chance)

    def pair() -> tuple[list[Vector], list[Vector]]:
        precision, recall = facts(), facts()
        worse = [fact * (1 - loss) for fact in recall]
        before = zip(run(precision, chance), run(recall, chance))
        return list(before), list(zip(run(precision, chance), run(worse, chance)))

    trials = (within_items([pair() for _ in range(items)]) for _ in range(runs))
    return statistics.fmean(any(v.p_loss <= 0.05 for v in verdicts) for verdicts in trials)


def false_failures(items: int, runs: int) -> float:
    """How often a new run misses the threshold that `baseline` took from one run, at 5% risk."""
    chance, missed = random.Random(items), 0
    for _ in range(runs):
        skill = [new_item(0.85, 0.1, chance) for _ in range(items)]
        threshold = floor([run(facts, chance) for facts in skill], 1 / FACTS, ITERATIONS, 0.05)
        missed += statistics.fmean(r for facts in skill for r in run(facts, chance)) < threshold
    return missed / runs


class SimulatedLab:
    """A skill that always drops two facts in eight. Only the edit of round `cure` mends that."""

    def __init__(self, cure: int, chance: random.Random) -> None:
        self.cure, self.chance, self.calls = cure, chance, 0
        self.items = {case.id: new_item(0.85, 0.1, chance) for case in CASES}

    def trial(self, case: str, is_cured: bool) -> Sample:
        self.calls += CALLS_AN_OUTPUT
        facts = [
            fact if is_cured or n >= FACTS // 4 else 0 for n, fact in enumerate(self.items[case])
        ]
        covered = [(self.chance.random() < fact) != (self.chance.random() < 0.05) for fact in facts]
        rate = Fraction(sum(covered), FACTS)
        misses = [Miss(str(n), ("recall",), "", "") for n, yes in enumerate(covered) if not yes]
        return Sample({"recall": Range(rate, rate)}, misses)

    def measure(self, versions: Mapping[str, Files], cases: Sequence[str]) -> list[Samples]:
        cured = [f"Rule {self.cure}." in files["SKILL.md"] for files in versions.values()]
        return [
            {c: [self.trial(c, yes) for _ in range(ITERATIONS)] for c in cases} for yes in cured
        ]

    def propose(self, number: int, payload: object) -> Proposal:
        self.calls += 1
        return Proposal((Edit("SKILL.md", "", f"Rule {number}."),), "")


def by_improve(lab: SimulatedLab) -> bool:
    goal = Goal({"SKILL.md": "Sum up."}, CASES, RATES["recall"], (), ROUNDS)
    return sealed_figures(goal, improve(goal, lab).sealed)[1].passed


def by_best_try(lab: SimulatedLab) -> bool:
    """Scores the original and every edit on all items, and calls a higher score a gain."""
    versions = {str(n): {"SKILL.md": f"Rule {n}." if n else ""} for n in range(ROUNDS + 1)}
    lab.calls += ROUNDS
    original, *tries = (
        sum(trial.rates["recall"].low for group in samples.values() for trial in group)
        for samples in lab.measure(versions, [case.id for case in CASES])
    )
    return max(tries) > original


def gains(method: Callable[[SimulatedLab], bool], is_real: bool, runs: int) -> tuple[float, float]:
    """How often it reports a gain, and the calls that it takes."""
    chance = random.Random(f"gains {is_real}")
    labs = [SimulatedLab(chance.randint(1, ROUNDS) if is_real else 0, chance) for _ in range(runs)]
    return statistics.fmean(map(method, labs)), statistics.fmean(lab.calls for lab in labs)


def main(runs: int) -> None:
    print("| Items | Lowest coverage | Mean width |\n|---|---|---|")
    for items in (3, 5, 10, 30, 200):
        cells = [coverage(items, *setting, runs) for setting in product(MEANS, CORRELATIONS)]
        width = statistics.fmean(width for _, width in cells)
        print(f"| {items} | {min(held for held, _ in cells):.1%} | {width:.2f} |")
    print("\n| Items | 25% lost | 10% lost | None lost | Steady skill | `baseline` misses |")
    print("|---|---|---|---|---|---|")
    for items in (2, 4, 10):
        rates = [alarms(items, loss, runs) for loss in (0.25, 0.1, 0)]
        rates += [alarms(items, 0, runs, steady_skill=True), false_failures(items, runs)]
        print(f"| {items} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")
    print("\n| Method | Useless edits | Calls | One real edit | Calls |\n|---|---|---|---|---|")
    for name, method in (("`improve`", by_improve), ("Keep the best try", by_best_try)):
        found = [gains(method, is_real, max(runs // 5, 1)) for is_real in (False, True)]
        print(f"| {name} | {' | '.join(f'{rate:.1%} | {calls:.0f}' for rate, calls in found)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
