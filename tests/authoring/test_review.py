"""`golden review`."""

import pytest

from support.authoring import items_in, snapshot, texts
from support.bench import item, lines


def review(bench, *keys, more=()):
    ran = bench.run("golden", "review", "--json", *more, stdin=lines(*keys, ""))
    assert ran.code == 0, ran.err
    return ran, items_in(bench, "golden")


def drafted(*facts, **more):
    return item("The input.", *facts, reviewed=False, **more)


def test_each_key_does_what_it_says(bench):
    checks = [{"type": "contains", "value": word} for word in ("kept", "dropped")]
    more = {"criteria": ["F.", "Avoids G."], "forbidden": ["H."], "checks": checks, "notes": "mine"}
    bench.golden(drafted("A.", "B.", "C.", "D.", "E.", **more))
    keys = ("?", "a", "e", "B, édité.", "d", "n", "New.", "r", "c", "f", "b", "G.", "a", "a", "d")
    ran, items = review(bench, *keys)
    made = items["a"]
    assert texts(made) == ["A.", "B, édité.", "D.", "New.", "F."]
    assert made["reference"]["reference_facts"][2] == {"id": "gf4", "text": "D.", "required": True}
    assert (texts(made, "criteria"), texts(made, "forbidden")) == (["E."], ["H.", "G."])
    assert (made["checks"], made["notes"], made["reviewed"]) == (checks[:1], "mine", True)
    assert ran.printed("Next: ") == ["eval", "golden"]


@pytest.mark.parametrize("leave", [["q"], []], ids=["quit", "end of input"])
def test_it_resumes_at_the_first_open_fact(bench, leave):
    bench.golden(drafted("First."), drafted("Second.", "Third."))
    ran, _ = review(bench, "a", "a", *leave)
    assert ran.statuses == {"a": "pass", "b": "skipped"}
    ran, items = review(bench, "d")
    assert "Third." in ran.err and "Second." not in ran.err and "First." not in ran.err
    assert (texts(items["b"]), items["b"]["reviewed"]) == (["Second."], True)


def test_nothing_is_accepted_without_an_answer(bench):
    bench.golden(drafted("A."), drafted("B.", "C."))
    before = snapshot(bench.dir)
    review(bench)
    assert snapshot(bench.dir) == before
    assert review(bench, "s", "w")[0].statuses == {"a": "skipped", "b": "pass"}


def test_weights_keep_their_proportions(bench):
    bench.golden(drafted("A.", "B.", "C.", weights={"gf1": 0.2, "gf2": 0.6, "gf3": 0.2}))
    assert review(bench, "d", "w")[1]["a"]["weights"] == {"gf2": 0.75, "gf3": 0.25}


def test_an_emptied_item_is_never_reviewed_and_may_be_deleted(bench):
    bench.golden(item("In.", "A."), item("In.", "B."))
    assert review(bench, "d", "q", more=["--item", "a"])[1]["a"]["reviewed"] is False
    assert list(review(bench, "x")[1]) == ["b"]


def test_a_second_look_that_is_left_keeps_the_item_in_the_gate(bench):
    bench.golden(item("In.", "A.", "B."))
    assert review(bench, "a", "q", more=["--item", "a"])[0].statuses == {"a": "pass"}


def test_control_codes_in_an_item_do_not_reach_the_terminal(bench):
    bench.golden(item("In \x1b[2J.", "A \x1b[2J.", reviewed=False))
    ran, _ = review(bench)
    assert "\x1b" not in ran.err and ran.err.count("\\x1b[2J") == 2


def test_a_sentence_typed_at_the_menu_is_not_taken_for_its_first_letter(bench):
    bench.golden(drafted("A.", "B."))
    _, items = review(bench, "Dogs travel free.", "exit", "Accept", "drop")
    assert (texts(items["a"]), items["a"]["reviewed"]) == (["A."], True)
