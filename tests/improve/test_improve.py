"""`improve` and `golden grow`, through the command line."""

import json

import pytest

from support.bench import SKILL

RULE = "Keep every line.\n"
SEALED = ("quinces", "medlars", "damsons")


def case(name, split):
    facts = [f"Ship the {name} today.", f"Also weigh {name} twice."]
    return {"input": {"snapshot": "\n".join(facts)}, "criteria": facts, "split": split}


@pytest.fixture
def improve(bench):
    cases = [case(n, "train") for n in ("pears", "plums")] + [case(n, "test") for n in SEALED]
    bench.golden(*cases, schema_version=7, defaults={})
    bench.write("golden/manifest.json", {"schema_version": 7, "target_skill": "echo"})
    backend = [word.replace("model.py", "editable.py") for word in bench.backend]

    def run(*more, edits=(RULE,)):
        bench.write(bench.model / "edits.json", list(edits))
        fixed = ("--canary", "off", "--iterations", "2", "--run-dir", "run", "--json")
        return bench.run("improve", "golden", *backend, *fixed, *more)

    return run


def test_a_gain_gives_a_patch_which_only_apply_puts_in_place(bench, improve):
    windows = "\ufeff" + SKILL.replace("\n", "\r\n")
    skill = bench.write("golden/skill/SKILL.md", windows)
    stopped = improve("--max-calls", "11")
    assert stopped.code == 2 and not (bench.dir / "run/improved.patch").exists()
    ran = improve()
    assert (ran.code, ran.value("criteria_rate_delta")) == (0, 0.5), ran.err
    # Two trials of: 2 open, 2 aimed at, 2 x 2 to confirm and 2 x 3 sealed. None was run twice.
    assert (len(bench.jobs("target")), len(bench.jobs("editor"))) == (28, 1)
    assert ran.gate("criteria_rate_p_gain")["value"] == pytest.approx(1 / 6**3, abs=0.002)
    assert "+Keep every line." in bench.read("run/improved.patch")
    assert "on these 3 items" in bench.read("run/report.html")
    assert skill.read_bytes() == windows.encode()
    assert bench.run("check", "run", "--json").json["patch"] == ran.json["patch"]
    bench.forget_jobs()
    assert (improve("--apply").code, bench.jobs()) == (0, [])
    assert skill.read_bytes() == (windows + "Keep every line.\r\n").encode()


def test_no_sealed_text_reaches_the_editor_and_a_second_look_is_flagged(bench, improve):
    bench.write("golden/skill/SKILL.md", f"{SKILL}For example: Ship the quinces today.\n")
    bench.write("golden/skill/references/worked.md", "SHIP THE  MEDLARS TODAY.\nThey are ripe.\n")
    bench.write("golden/skill/copy.json", bench.read("golden/items/e.json"))
    bench.write("golden/skill/references/style.md", "Be brief.\n")
    bench.write("golden/skill/assets/stock.csv", "shed,crates\nnorth loft,40\n")
    sealed = json.loads(bench.read("golden/items/d.json"))
    sealed["files"] = [{"path": "in.csv", "content": "north loft,40\n"}]
    bench.write("golden/items/d.json", sealed)
    assert improve().code == 0
    (job,) = bench.jobs("editor")
    assert set(job["payload"]["files"]) == {"SKILL.md", "references/style.md"}
    shown = json.dumps(job).lower()
    assert "pears" in shown and not [word for word in (*SEALED, "ripe", "loft") if word in shown]
    again = improve("--run-dir", "again", edits=()).json["warnings"]
    assert any("run has opened these sealed items before" in warning for warning in again)


def test_a_useless_edit_and_a_copy_are_dropped_and_the_seal_stays(bench, improve):
    ran = improve("--apply", edits=("Be kind.", "Say: also weigh pears twice."))
    assert (ran.code, ran.json["opened"], ran.json["patch"]) == (1, False, None)
    useless, copied = (past["why"] for past in ran.json["rounds"])
    assert "little or nothing" in useless and "copies" in copied
    assert [past["why"] for past in bench.jobs("editor")[-1]["payload"]["refused"]] == [
        useless,
        copied,
    ]
    assert not [name for name in SEALED if name in json.dumps(bench.jobs())]
    assert bench.read("golden/skill/SKILL.md") == SKILL
    assert not (bench.dir / "run/improved.patch").exists()


def test_nothing_is_spent_on_a_dry_run_or_on_too_few_items(bench, improve):
    assert improve("--dry-run").code == 0
    (bench.dir / "golden/items/e.json").unlink()
    ran = improve()
    assert ran.code == 2 and "golden grow" in ran.err and bench.jobs() == []


def test_grow_sees_no_sealed_item_and_drops_near_duplicates(bench, improve):
    texts = {"copy": "Ship the quinces today!\nAlso weigh quinces twice", "new": "Nothing is due."}
    proposed = [
        {"aim": aim, "input": text, "facts": [], "criteria": ["Is brief."], "forbidden": []}
        for aim, text in texts.items()
    ]
    bench.rules({"reply": json.dumps({"items": proposed})})
    ran = bench.run("golden", "grow", "golden", *bench.backend, "--json")
    assert (ran.code, ran.statuses, ran.json["dropped"]) == (0, {"new": "pass"}, 1), ran.err
    assert json.loads(bench.read("golden/items/new.json"))["reviewed"] is False
    shown = json.dumps(bench.jobs())
    assert "pears" in shown and not [name for name in SEALED if name in shown]


def test_the_demo_shows_a_gain_on_sealed_items(bench):
    ran = bench.run("demo", "--improve")
    assert ran.code == 0 and "A gain was shown" in ran.out and "The patch" in ran.out
