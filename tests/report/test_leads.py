"""Whether a failing report alone says what went wrong, where, and what to run."""

import re

from aissert.report import html, terminal
from aissert.suites.golden.compare import compare
from support.bench import ROOT, SKILL, item
from support.pages import Page
from support.scoring import scored


def listed(report):
    return [found.title for found in report.findings if found.rows]


def editable(bench):
    bench.golden(item("Red.\nAlso blue.", "Red.", "Also blue."))
    return [word.replace("model.py", "editable.py") for word in bench.backend]


def test_the_findings_behind_the_failed_gate_come_first():
    case, gates = item("Red.\nBlue.", "Red.", "Blue."), {"precision": 0.8, "recall": 0.4}
    good, bad = (
        scored(*[(case, *[text] * 3)] * 2, gates=gates) for text in ("Red.\nBlue.", "Red.\nPink.")
    )
    assert listed(bad.report) == ["Unsupported claims", "Missing facts"]
    once = scored(*[(case, "Red.\nPink.", *["Red.\nBlue.\nPink."] * 2)] * 2)
    change = compare(good.side("old"), once.side("new"))
    assert listed(change) == ["New unsupported claims", "Facts lost"]
    # Of the 20 ways to deal an item's six outputs, one is as bad: 1 in 400 for both items.
    (row,) = [line for line in terminal.render(change).splitlines() if "precision_delta" in line]
    assert "p > 0.05  FAIL" in row and re.search(r"from noise alone: p = 0\.00\d$", row)


def test_an_old_claim_does_not_hide_a_new_one_that_is_worded_like_it():
    case, old = item("Red.", "Red."), "The app crashes on Android phones."
    new = old.replace("Android", "older")
    change = compare(scored((case, old, old)).side("a"), scored((case, old, new)).side("b"))
    assert [row["text"] for row in change.details["comparison"]["new_unsupported_claims"]] == [new]


def test_the_filter_hides_what_held_and_nothing_that_went_wrong():
    case = item("Red.\nBlue.", "Red.", "Blue.")
    run = scored((case, "Red.\nBlue.", "Red."), (case, "Red.\nBlue.", "Red.\nBlue."))
    text = html.render(run.report)
    rows = re.findall(r'<tr( data-sound)?><th scope="row">(Red|Blue)', text)
    assert [bool(sound) for sound, _ in rows] == [True, False, True, True]
    assert re.findall(r'"card case"( data-sound)?', text) == ["", " data-sound"]


def test_a_model_that_fails_has_its_cause_and_its_own_outputs(bench):
    ran = bench.run(*bench.eval_words("--models", "strong,weak", backend=editable(bench)))
    _, happened, step, *_ = ran.out.splitlines()
    assert happened.startswith("strong passes. weak fails because recall (") and "0.50" in happened
    assert step.startswith("Next: Use strong, or mend")
    texts = [text for _, text in Page(bench.read("run/report.html")).texts]
    assert {"strong: Output #1", "weak: Output #1", "weak: Also blue."} <= set(texts)


def test_history_names_the_step_at_which_it_began_to_fail(bench):
    backend = editable(bench)
    for name, skill in (("one", f"{SKILL}Keep every line.\n"), ("two", SKILL), ("three", SKILL)):
        bench.write("golden/skill/SKILL.md", skill)
        bench.eval("--run-dir", f"runs/{name}", backend=backend)
    _, happened, step, *_ = bench.run("history", "runs").out.splitlines()
    assert "in the run two, where the skill changed: recall went from 1.00 to 0.50." in happened
    assert step.endswith("`aissert compare runs/one runs/two`")


def test_a_pack_names_its_worst_question(bench):
    pack = ROOT / "golden/example-pack"
    ran = bench.run("pack", "check", pack, "-p", pack / "predictions-worse.jsonl")
    # By question, 48, 30 and 48 of 54 are right.
    assert '36 of its 162 decisions went wrong, 24 of them on the question "team"' in ran.out
    assert "Next: Add --failures" in ran.out


def test_the_demo_leads_from_a_made_up_claim_to_the_output_that_holds_it(bench):
    ran = bench.run("demo", "--run-dir", "demo")
    assert ran.code == 0 and "3 of 3 outputs" in "".join(ran.out.splitlines()[:10])
    page = bench.read("demo/report.html")
    anchor = re.search(r'class="finding"><span><a href="#(.*?)"', page)[1]
    assert '<mark class="bad">' in page.split(f'id="{anchor}"')[1].split('"card case"')[0]
