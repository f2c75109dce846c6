"""What `golden validate` warns of."""

import re

from aissert.core.caller import Caller
from aissert.workflows.golden_validate import ValidateOptions, validate_set
from support.authoring import warned
from support.bench import ROOT, SKILL, item

INPUT = "The Holm ferry leaves at 09:40 from pier three, on Android and iOS, for 1,200 riders."
SOUND = "The ferry leaves at 9:40."
KEY = "ghp_" + "a1B2c3D4e5" * 4


def validate(bench, *more, folder="golden"):
    return bench.run("golden", "validate", folder, "--json", *more)


def test_each_finding_warns_once_and_fails_strict(bench):
    findings = {
        "a.json: gf2: is a near-duplicate of gf1": item(INPUT, SOUND, "the ferry leaves at 9:40"),
        "looks compound": item(INPUT, "The ferry is late and the pier is shut."),
        'gf1: has "9:45", which the input lacks': item(INPUT, "The ferry leaves at 9:45."),
        'gf1: has "Bergen", which the input lacks': item(INPUT, "The ferry sails to Bergen."),
        "stands in the skill itself, a leak": item(INPUT, "The pier is open late."),
        "input.snapshot: is very short": item("BUG-12", "It broke."),
        'Did you mean "forbidden"?': item(INPUT, SOUND, forbiden=["X."]),
        "looks like a GitHub token": item(f"{INPUT}\n{KEY}", SOUND),
    }
    skill = f"{SKILL}Say: the pier is open late"
    bench.golden(*findings.values(), skill=skill, owner=None, review_by="2020-01-31")
    ran, strict = validate(bench), validate(bench, "--strict")
    warnings, expected = ran.json["warnings"], [*findings, "owner: is missing", "01-31 has passed"]
    assert [part for part in expected if not warned(ran, part)] == []
    assert len(warnings) == len(expected) and KEY not in ran.out + ran.err
    assert (ran.code, strict.code, strict.json["errors"]) == (0, 2, warnings)


def test_a_review_date_is_never_guessed_at(bench):
    bench.golden(item(INPUT, SOUND), review_by="01/02/2999")
    assert warned(validate(bench), 'review_by: is "01/02/2999". Write a date such as')


def test_sound_facts_that_look_alike_are_left_alone(bench):
    bench.golden(
        item(
            INPUT,
            *("The app runs on Android.", "The app runs on iOS.", "The app does not run on iOS."),
            *("It runs on Android and iOS.", "There are 1200 riders.", "It leaves from pier 3."),
        ),
        item(
            "Sum the table in the file.", "The sum is 42.", files=[{"path": "t", "content": "42"}]
        ),
        review_by="2999-01-01",
    )
    assert validate(bench, "--strict").json["errors"] == []


def test_the_example_passes_strictly(bench):
    ran = validate(bench, "--strict", folder=ROOT / "golden/example")
    assert (ran.code, ran.json["errors"]) == (0, [])


def test_the_set_is_found_or_pointed_to(bench):
    bench.write("skills/echo/SKILL.md", SKILL)
    bench.run("golden", "init")
    assert "golden/echo is a valid" in bench.run("golden", "validate").out
    for near in ("golden", "golden/echo/manifest.json", "golden/echo/items/sample.json"):
        assert "Did you mean golden/echo?" in bench.run("golden", "validate", near).err


def test_a_whole_number_may_have_a_point(bench):
    for most, code in ((80.0, 0), (80.5, 2)):
        bench.golden(item("A.", "A.", checks=[{"type": "length", "max": most}]))
        assert bench.run("golden", "validate", "golden").code == code


def linted(bench, *items, **manifest):
    bench.golden(*items, **{"schema_version": 7, **manifest})
    outcome = validate_set(ValidateOptions(bench.dir / "golden"), Caller(folder=bench.dir))
    assert outcome.report.errors == ()
    return [warning.text for warning in outcome.report.warnings]


def test_a_fact_from_the_skill_is_sound_only_where_the_skill_is_a_source(bench):
    bench.write("golden/skill/references/piers.md", "The Holm ferry leaves from pier 7.")
    bench.write("golden/skill/scripts/fares.py", "CHILD_FARE = 450")
    asked = item("Which pier?", "The Holm ferry leaves from pier 7.", "A child pays 450.")
    assert linted(bench, asked, grounding=["input", "skill"]) == []
    short, leak = linted(bench, asked, grounding=["input", "reference"])
    assert "is very short" in short and "a leak" in leak and 'add "skill" to "grounding"' in leak
    (stranger,) = linted(bench, item("Which pier?", "It is pier 8."), grounding=["skill"])
    assert 'has "8", which the input and the skill lack' in stranger


def test_no_fact_is_called_a_stranger_to_a_skill_that_was_not_found(bench, monkeypatch):
    monkeypatch.setattr("aissert.suites.golden.load.find_installed", lambda *_: None)
    (lost,) = linted(bench, item("Which pier?", "It is 8."), grounding=["skill"], skill=None)
    assert 'no skill "echo" is installed' in lost


def test_what_setup_makes_may_hold_the_facts(bench):
    assert linted(bench, item("Count them.", "There are 42."), setup=[["seed"]]) == []


def test_each_gate_with_nothing_to_measure_is_named_by_its_own_key(bench):
    keys = ["min_precision", "min_recall", "max_contradiction_rate", "min_check_rate"]
    gates = {"precision": None, "recall": None, "defaults": dict.fromkeys(keys, 0)}

    def idle(**more):
        warnings = linted(bench, item(INPUT, criteria=["Does not guess"]), **gates, **more)
        return [re.search(r"defaults\.(\w+): cannot be met", text)[1] for text in warnings]

    assert idle() == keys
    assert idle(grounding=["input"]) == ["min_recall", "min_check_rate"]
