"""Which edits the loop keeps, with a lab whose trials follow from the skill's text."""

from fractions import Fraction

import pytest

from aissert.grading.metrics import RATES
from aissert.report.gates import Range
from aissert.workflows.improve.cases import Case, Miss, Sample, by_lot
from aissert.workflows.improve.edits import Edit, Proposal
from aissert.workflows.improve.loop import Goal, improve
from aissert.workflows.improve.report import sealed_figures
from support.bench import SKILL

INPUTS = ("Invoice 4471 is for Marguerite.", "The van left without the second crate.", "Hi.")
CASES = [
    Case(f"{side}{n}", (text,), (), side == "sealed")
    for side in ("open", "sealed")
    for n, text in enumerate(INPUTS)
]


class Lab:
    def __init__(self, edit):
        self.edit = edit

    def propose(self, number, payload):
        return Proposal((self.edit,), "")

    def measure(self, versions, cases):
        texts = [files["SKILL.md"] for files in versions.values()]
        return [{case: [self.trial(text, case)] * 3 for case in cases} for text in texts]

    def trial(self, text, case):
        helps = "cure" in text or ("narrow" in text and case.startswith("open"))
        rates = {"recall": Fraction(helps), "precision": Fraction("invent" not in text)}
        misses = [] if helps else [Miss("f", ("recall",), "Missing: f", "")]
        misses += [Miss("r", (), "Missing: the date", "", True)] if "forget" in text else []
        return Sample({name: Range(x, x) for name, x in rates.items()}, misses)


def tried(replace, find="", path="SKILL.md", **more):
    goal = Goal({"SKILL.md": SKILL}, CASES, RATES["recall"], [RATES["precision"]], 1, **more)
    history = improve(goal, Lab(Edit(path, find, replace)))
    return history.rounds[0], sealed_figures(goal, history.sealed)[1].passed


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (("cure, and invent",), "precision got worse"),
        (("cure, and forget",), "the date"),
        (("cure 4471",), 'copies "4471"'),
        (("cure for MARGUERITE",), 'copies "marguerite"'),
        (("cure: van left without the second",), "copies"),
        (("cure" * 400,), "may change 1,500"),
        (("cure", "not there"), "0 times"),
        (("cure", "", "../manifest.json"), "not one of the skill's text files"),
        (("name: echo\nallowed-tools: cure", "name: echo"), "only the description may change"),
    ],
)
def test_an_edit_is_dropped_for_its_reason(edit, why):
    past, has_gain = tried(*edit)
    assert (past.is_kept, has_gain) == (False, False) and why in past.why


def test_an_edit_that_helps_only_the_open_cases_is_no_gain():
    assert [(past.is_kept, gain) for past, gain in map(tried, ("cure", "narrow"))] == [
        (True, True),
        (True, False),
    ]


def test_against_triggers_only_the_description_may_change():
    assert tried("A cure.", "Repeats its input.", only_description=True)[1]
    assert "more than the description" in tried("cure", only_description=True)[0].why


def test_about_a_third_is_sealed():
    assert 270 < sum(by_lot(f"item-{n}") for n in range(900)) < 330
