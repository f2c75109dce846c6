"""`golden init` and `golden draft`."""

import json

import pytest

from support import model
from support.authoring import items_in, snapshot, texts, warned
from support.bench import ROOT, SKILL, item


@pytest.fixture(autouse=True)
def skill(bench):
    bench.write("skills/echo/SKILL.md", SKILL)


def draft(bench, *words, backend=None):
    words = (*words, "--out", "set", "--json", *(backend or bench.backend))
    return bench.run("golden", "draft", *words)


def table(bench):
    return bench.write("t.csv", 'id,input,answer\na,In A.,"Red.\nBlue."\nb,In B.,Green.\n').name


def test_init_makes_a_set_that_passes_strictly_and_is_never_made_twice(bench):
    ran = bench.run("golden", "init", "--owner", "qa", "--json")
    assert (ran.code, ran.json["folder"]) == (0, "golden/echo")
    valid = bench.run("golden", "validate", "golden/echo", "--strict")
    assert valid.code == 0 and "Target: skills/echo/SKILL.md" in valid.out
    before = snapshot(bench.dir)
    again = bench.run("golden", "init", "golden/echo")
    assert again.code == 2 and "holds a golden set already" in again.err
    assert snapshot(bench.dir) == before


def test_init_asks_which_of_several_skills_is_meant(bench):
    bench.write("skills/other/SKILL.md", SKILL.replace("echo", "other"))
    assert "--target-skill NAME" in bench.run("golden", "init").err
    assert bench.run("golden", "init", "skills/other", "--json").json["folder"] == "golden/other"


def test_the_shipped_example_is_never_written_to(bench):
    ran = bench.run("golden", "review", ROOT / "golden/example")
    assert ran.code == 2 and "aissert's own example" in ran.err


def test_the_sample_and_its_thresholds_give_way_to_real_items(bench):
    bench.run("golden", "init", "set")
    bench.write("evals.json", [{"id": "a", "prompt": "Go.", "expectations": ["Is kind"]}])
    assert bench.run("golden", "import", "evals.json", "--out", "set").code == 0
    assert list(items_in(bench)) == ["a"]
    assert json.loads(bench.read("set/manifest.json"))["defaults"] == {"max_contradiction_rate": 0}


def test_a_changed_sample_is_kept(bench):
    bench.run("golden", "init", "set")
    bench.write(
        "set/items/sample.json", bench.read("set/items/sample.json").replace("9:40", "8:10")
    )
    assert draft(bench, table(bench)).code == 0
    assert list(items_in(bench)) == ["a", "b", "sample"]


def test_the_extractor_sees_each_answer_once_and_nothing_else(bench):
    ran = draft(bench, table(bench))
    assert (ran.code, ran.printed("Next: ")) == (0, ["golden", "review", "set"])
    assert items_in(bench)["a"] == {
        "id": "a",
        "reviewed": False,
        "input": {"type": "text", "snapshot": "In A."},
        "reference": {
            "reference_facts": [{"id": "gf1", "text": "Red."}, {"id": "gf2", "text": "Blue."}],
            "answer": "Red.\nBlue.",
        },
    }
    gates = json.loads(bench.read("set/manifest.json"))["defaults"]
    assert gates == {"min_precision": 0.8, "min_recall": 0.7}
    before = snapshot(bench.dir)
    assert draft(bench, "t.csv").code == 0 and snapshot(bench.dir) == before
    asked = sorted((job["role"], *job["payload"].values()) for job in bench.jobs())
    assert asked == [("extractor", "Green."), ("extractor", "Red.\nBlue.")]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("my case.input.txt", "my case.answer.md"),
        ("inputs/my-case.txt", "answers/my-case.txt"),
        ("my-case/input.md", "my-case/expected.md"),
        ("my_case.txt", "my_case.expected.txt"),
        ("my-case.in.json", "my-case.out.json"),
    ],
)
def test_pairs_of_files(bench, question, answer):
    bench.write(f"ex/{question}", "In.\r\n".encode("utf-16"))
    bench.write(f"ex/{answer}", "Grün.\n".encode("cp1252"))
    bench.write("ex/.DS_Store", b"\0")
    bench.write("ex/README.md", "About these.")
    ran = draft(bench, "ex")
    made = items_in(bench)["my-case"]
    assert (made["input"]["snapshot"], texts(made)) == ("In.", ["Grün."])
    assert len(ran.json["warnings"]) == 1 and warned(ran, "README.md: is neither")


def test_all_faults_of_the_examples_come_before_any_call(bench):
    for name, text in {"a.input": "A", "b.input": "B", "b.answer": " ", "c.answer": "C"}.items():
        bench.write(f"ex/{name}.txt", text)
    ran = draft(bench, "ex", "gone.csv")
    causes = [
        "gone.csv: no such",
        "a.input.txt: has no answer",
        "b.answer.txt: is blank",
        "no input",
    ]
    assert [cause in error for cause, error in zip(causes, ran.json["errors"])] == [True] * 4
    assert (ran.code, bench.jobs(), (bench.dir / "set").exists()) == (2, [], False)


def test_an_item_with_the_same_input_or_id_is_kept(bench):
    bench.golden(item("In A.", "Mine."), item("Other.", "Mine too."))
    before = snapshot(bench.dir / "golden/items")
    ran = bench.run("golden", "draft", table(bench), "--json", *bench.backend)
    assert before.items() < snapshot(bench.dir / "golden/items").items()
    assert ran.statuses == {"b-2": "pass"} and warned(ran, "the item a has this input")
    (source,) = json.loads(bench.read("golden/manifest.json"))["imported_from"]
    assert (bench.dir / "golden" / source).samefile(bench.dir / table(bench))


def test_a_failed_job_is_an_error_and_only_it_is_asked_again(bench):
    bench.rules({"when": "Green", "reply": "no JSON"})
    ran = draft(bench, table(bench))
    assert (ran.code, ran.statuses) == (2, {"a": "pass", "b": "error"})
    bench.rules()
    bench.forget_jobs()
    assert bench.run(*ran.printed("Continue with: ")).code == 0
    assert (texts(items_in(bench)["b"]), len(bench.jobs())) == (["Green."], 1)


def test_a_long_answer_is_drafted_in_pieces_and_entered_only_whole(bench):
    lines = [f"Stop {n:03} is {'far ' * 21}away." for n in range(150)]  # 15,000 characters
    bench.write("ex/a.input.txt", "List the stops.")
    bench.write("ex/a.answer.txt", "\n".join([*lines, lines[0]]))
    assert draft(bench, "ex", "--dry-run").json["usage"]["calls"] == 3
    bench.rules({"when": "Stop 149", "reply": "no JSON"})
    assert draft(bench, "ex", "--run-dir", "run").code == 2 and texts(items_in(bench)["a"]) == []
    assert max(len(job["payload"]["output"]) for job in bench.jobs()) <= 6000
    bench.rules()
    bench.forget_jobs()
    assert draft(bench, "ex", "--run-dir", "run").code == 0
    assert (texts(items_in(bench)["a"]), len(bench.jobs())) == (lines, 1)


def test_a_fact_without_a_quote_and_an_answer_without_a_claim_are_flagged(bench):
    invented = json.dumps({"facts": [{"text": "Pink.", "quotes": ["Pink"]}]})
    bench.rules({"when": "Red", "reply": invented}, {"reply": '{"facts": []}'})
    ran = draft(bench, table(bench))
    assert warned(ran, 'a: "Pink." may not be') and warned(ran, "b: the extractor found no claim")


def test_imported_answers_are_drafted_later(bench, samples):
    ran = bench.run("golden", "import", "from/ragas.csv", "--out", "set")
    assert bench.run(*ran.printed("Next: "), *bench.backend).code == 0
    made = items_in(bench)["ragas-001"]
    assert texts(made) == ["Dogs travel free, on a lead."] and made["reference"]["context"]


def test_a_dry_run_and_a_missing_model_write_nothing(bench):
    assert draft(bench, table(bench), "--dry-run").json["usage"]["calls"] == 2
    ran = draft(bench, "t.csv", backend=["--backend", "auto"])
    assert ran.code == 2 and "No model is available" in ran.err
    assert (bench.jobs(), (bench.dir / "set").exists()) == ([], False)


def test_a_host_can_relay_the_jobs(bench):
    ran = draft(bench, table(bench), "--run-dir", "run", backend=["--backend", "host"])
    assert ran.code == 3
    for path in list(bench.dir.glob("run/pending/*.json")):
        job = json.loads(path.read_bytes())
        reply = model.answer(job["role"], job["payload"])
        assert bench.run("reply", "run", job["id"], "-", stdin=reply).code == 0
    assert bench.run(*ran.printed("Continue with: ")).code == 0
    assert [texts(made) for made in items_in(bench).values()] == [["Red.", "Blue."], ["Green."]]


OWN_NAMES = {
    "t.csv": "Ticket;Good summary;Kind\nIn A.;Red.;bug\nIn B.;Blue.;question\n",
    "t.md": "| Ticket | Good summary |\n|---|---|\n| In A. | Red. |\n| In B. | Blue. |\n",
    "t.json": {"ticket": ["In A.", "In B."], "good_summary": ["Red.", "Blue."]},
}


@pytest.mark.parametrize("name", OWN_NAMES)
def test_a_table_may_have_names_of_its_own(bench, name):
    bench.write(name, OWN_NAMES[name])
    unnamed = draft(bench, name, "--input-column", "ticket")
    assert unnamed.code == 2 and "name it with --answer-column" in unnamed.err
    misnamed = draft(bench, name, "--input-column", "ticket", "--answer-column", "gist")
    assert 'has no column "gist". Give one of: ticket, ' in misnamed.err
    assert not (bench.dir / "set").exists()
    draft(bench, name, "--input-column", "ticket", "--answer-column", "good summary")
    made = [(one["input"]["snapshot"], *texts(one)) for one in items_in(bench).values()]
    assert made == [("In A.", "Red."), ("In B.", "Blue.")]


@pytest.mark.parametrize("names", ["reference,response", "answer,response"])
def test_a_row_waits_for_its_answer_and_never_takes_the_tested_output(bench, names):
    rows = f"id,input,{names}\na,In A.,Red.,Wrong.\nb,In B.,{{}},Wrong.\n"
    bench.write("t.csv", rows.format(""))
    assert warned(draft(bench, "t.csv"), "no answer and nothing to score: b.", "left out")
    bench.write("t.csv", rows.format("Blue."))
    assert draft(bench, "t.csv").statuses == {"b": "pass"}
    assert [texts(made) for made in items_in(bench).values()] == [["Red."], ["Blue."]]


def test_the_skill_may_stand_among_the_examples(bench):
    bench.write("skills/other/SKILL.md", SKILL.replace("echo", "other"))
    ran = bench.run("golden", "draft", "skills/other", table(bench), "--json", *bench.backend)
    assert (ran.json["folder"], ran.json["warnings"]) == ("golden/other", [])
