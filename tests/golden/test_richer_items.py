"""Tags, required facts, forbidden claims, criteria, checks and unreviewed items."""

import pytest

from support.authoring import warned
from support.bench import PRECISION, RECALL, item, lines

NO_FACTS = {"defaults": {PRECISION: None, RECALL: None}}


def failed(ran):
    return [gate["name"] for gate in ran.json["gates"] if not gate["passed"]]


def tagged(bench):
    """Recall is 1, 1/2 and 0."""
    bench.golden(
        item("A.", "A.", tags=["easy", "short"]),
        item("B.", "B.", "X.", tags=["hard", "short"]),
        item("C.", "X.", tags=["hard"]),
    )


def test_each_tag_has_its_figures(bench):
    tagged(bench)
    ran = bench.eval()
    figures = {tag: (f["items"], f["recall"]["value"]) for tag, f in ran.json["tags"].items()}
    assert figures == {"easy": (1, 1), "hard": (2, 0.25), "short": (2, 0.75)}
    assert ran.value("recall") == 0.5


@pytest.mark.parametrize(
    ("words", "ids", "recall"),
    [
        ("--tag short", "ab", 0.75),
        ("--item a --item c", "ac", 0.5),
        ("--tag hard --item a,b", "b", 0.5),
    ],
)
def test_filters_choose_the_items(bench, words, ids, recall):
    tagged(bench)
    ran = bench.eval(*words.split())
    assert ("".join(ran.statuses), ran.value("recall")) == (ids, recall)
    assert len(bench.jobs("target")) == len(ids) and warned(ran, f"Only {len(ids)} of the set's 3")


def test_a_filter_that_fits_nothing_is_an_error(bench):
    tagged(bench)
    assert 'Did you mean "hard"?' in bench.eval("--tag", "hrad").err
    assert (bench.eval("--tag", "easy", "--item", "c").code, bench.jobs()) == (2, [])


def test_a_required_fact_lost_once_fails_a_good_mean(bench):
    bench.golden(item(lines("A.", "B."), {"text": "A.", "required": True}, "B."))
    bench.rules({"role": "target", "times": 1, "reply": "B."})
    ran = bench.eval("--iterations", "2")
    assert (ran.code, failed(ran)) == (1, ["required_rate"])
    assert (ran.value("recall"), ran.value("required_rate")) == (0.75, 0.5)


def test_a_forbidden_claim_fails_the_run_and_grounds_nothing(bench):
    bench.golden(item("A.", "A.", forbidden=["Bad.", {"id": "w", "text": "Worse."}]), precision=0.5)
    bench.rules({"role": "target", "reply": lines("A.", "Bad.")})
    ran = bench.eval()
    assert (ran.code, failed(ran)) == (1, ["forbidden_rate"])
    assert [ran.value(name) for name in ("forbidden_rate", "precision", "recall")] == [0.5, 0.5, 1]
    rulings = ran.json["cases"][0]["iterations"][0]["forbidden"]
    assert [(r["id"], r["verdict"], r["quotes"]) for r in rulings] == [
        ("fb1", "made", ["Bad."]),
        ("w", "absent", []),
    ]


def test_criteria_and_checks_count_apart_from_recall_and_have_their_own_gates(bench):
    checks = [
        {"type": "contains", "value": "asks", "ignore_case": True},
        {"type": "not_regex", "pattern": r"\d"},
        {"type": "length", "max": 2, "unit": "lines"},
        {"type": "json_shape"},
    ]
    bench.golden(item(lines("A.", "Asks."), "A.", criteria=["Asks.", "Thanks."], checks=checks))
    ran = bench.eval()
    assert [ran.value(name) for name in ("recall", "criteria_rate", "check_rate")] == [1, 0.5, 0.75]
    assert (ran.code, failed(ran)) == (1, ["criteria_rate", "check_rate"])
    bench.golden(defaults={"min_criteria_rate": 0.5, "min_check_rate": 0.75})
    assert bench.eval().code == 0


@pytest.mark.parametrize(
    ("only", "roles"),
    [
        ({"criteria": ["Asks."]}, ["target", "recall"]),
        ({"checks": [{"type": "contains", "value": "Asks"}]}, ["target"]),
    ],
    ids=["criteria", "checks"],
)
def test_without_facts_recall_is_null_and_no_gate_on_it_passes(bench, only, roles):
    bench.golden(item("Asks.", **only), **NO_FACTS)
    ran = bench.eval()
    assert (ran.code, ran.value("precision"), ran.value("recall")) == (0, None, None)
    assert [job["role"] for job in bench.jobs()] == roles
    gated = bench.eval("--min-recall", "0")
    assert (gated.code, failed(gated), gated.gate("recall")["value"]) == (1, ["recall"], None)


def test_an_item_without_facts_is_not_in_the_mean_of_recall(bench):
    bench.golden(item("A.", "A.", "X."), item("Asks.", criteria=["Asks."]))
    ran = bench.eval()
    assert (ran.value("recall"), ran.value("criteria_rate")) == (0.5, 1)


def test_an_unreviewed_item_counts_only_in_smoke_or_when_allowed(bench):
    bench.golden(item("A.", "A."), item("B.", "X.", reviewed=False))
    ran = bench.eval()
    assert (ran.code, ran.statuses, ran.value("recall")) == (0, {"a": "pass", "b": "skipped"}, 1)
    assert warned(ran, "Left out, as not reviewed: b") and len(bench.jobs("target")) == 1
    smoke = bench.run("smoke", *bench.eval_words("--json")[1:])
    for ran in (smoke, bench.eval("--allow-unreviewed")):
        assert (ran.code, ran.value("recall")) == (1, 0.5) and warned(ran, "may be wrong: b")


def test_a_set_of_drafts_alone_gives_eval_no_verdict(bench):
    bench.golden(item("A.", "A.", reviewed=False))
    ran = bench.eval()
    assert (ran.code, bench.jobs()) == (2, []) and "--allow-unreviewed" in ran.err


def test_tags_and_the_review_mark_move_no_hash_and_what_is_scored_does(bench):
    def hashed(*facts, **more):
        bench.golden(item("A.", *facts, **more))
        return bench.run("golden", "validate", "golden", "--json").json["hashes"]["set"]

    plain = hashed("A.")
    assert hashed("A.", tags=["t"], reviewed=False, notes="n") == plain
    assert (
        len({plain, hashed({"text": "A.", "required": True}), hashed("A.", forbidden=["B."])}) == 3
    )


@pytest.mark.parametrize(("pattern", "code"), [("[[:digit:]]+", 2), ("[[a]", 0), ("(", 2)])
def test_a_pattern_that_python_would_misread_is_refused(bench, pattern, code):
    bench.golden(item("a 1", "a 1", checks=[{"type": "regex", "pattern": pattern}]))
    ran = bench.eval()
    assert (ran.code, "not a regular expression" in ran.err) == (code, bool(code))
    assert "FutureWarning" not in ran.err
