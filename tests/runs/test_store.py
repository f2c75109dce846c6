"""What a run folder holds, and that scoring needs nothing else."""

import json
import os
import shutil

import pytest

from aissert.runs.texts import Joined, Texts, Whole
from compat.version_1 import RUN as VERSION_1
from support.bench import ROOT, SCRIPTS, copy_plugin, item, lines, wait_for

GOOD = item(lines("Red.", "Made up."), "Red.", "Blue.")


def edited_copy(tmp_path, edits):
    """A copy of aissert with text replaced in its files. Returns its launcher."""
    plugin = copy_plugin(tmp_path / "plugin")
    for name, old, new in edits:
        path = plugin / name if name.startswith("agents") else package_in(plugin) / name
        text = path.read_text(encoding="utf-8")
        assert text.count(old) == 1, f"{name}: {old}"
        path.write_text(text.replace(old, new), encoding="utf-8")
    return package_in(plugin).with_name("run.py")


def package_in(plugin):
    return plugin / SCRIPTS.relative_to(ROOT) / "aissert"


def test_texts_come_back_as_they_were_and_a_shared_part_is_kept_once():
    big, texts = "\ud800" + "x" * 300, Texts()
    record = {
        "a": [Joined(("head", big)), {"hash": "x"}],
        "b": big,
        "c": Whole([big]),
        "d": Whole([1]),
    }
    packed, new = texts.pack(record)
    assert sorted(map(len, new.values())) == [301, 310] and "xxx" not in json.dumps(packed)
    back = Texts(json.loads(json.dumps(new))).unpack(json.loads(json.dumps(packed)))
    assert back == {"a": ["head" + big, {"hash": "x"}], "b": big, "c": [big], "d": [1]}
    assert Texts(new).pack(record)[1] == {}


def test_each_reply_is_stored_with_the_request_that_it_answers(bench):
    bench.golden(GOOD)
    bench.eval()
    stored = [json.loads(line) for line in bench.read("run/calls.jsonl").splitlines()]
    texts = Texts({line["hash"]: line["text"] for line in stored if "hash" in line})
    requests = {call["role"]: texts.unpack(call["request"]) for call in bench.calls()}
    assert len(requests) == 4
    for job in bench.jobs():
        sent = {name: job[name] for name in ("system", "schema", "payload")}
        assert {name: requests[job["role"]].get(name) for name in sent} == sent


def test_forty_items_that_share_a_large_file_store_it_once(bench):
    bench.write("golden/big.txt", "NEEDLE\n" + "A line of the handbook.\n" * 9_000)
    bench.golden(files=["big.txt"])
    for number in range(40):
        bench.write(f"golden/items/i{number}.json", {"id": f"i{number}", **item("Red.", "Red.")})
    assert bench.eval().code == 0
    stored = bench.read("run/run.json") + bench.read("run/calls.jsonl")
    assert stored.count("NEEDLE") == 1 and len(stored) < 500_000
    shutil.rmtree(bench.dir / "golden")
    assert bench.run("check", "run", "--json").value("precision") == 1


def test_runs_still_score_after_a_judge_gets_another_prompt_payload_and_schema(bench, tmp_path):
    later = edited_copy(
        tmp_path,
        [
            ("agents/judge-precision.md", "\n---\n", "\n---\nBe brief.\n"),
            ("grading/prompts.py", "Say whether the text supports", "Decide if the text supports"),
            ("grading/grounding.py", '"\\n\\n" if always', '"\\n----\\n" if always'),
            ("grading/claims.py", "some}, layout", 'some, "request": "?"}, layout'),
            ("grading/parts.py", "MOST_FACTS = 25", "MOST_FACTS = 1"),
            (
                "grading/schemas.py",
                "return closed_object(verdicts=",
                "return closed_object(sure=_STRING, verdicts=",
            ),
        ],
    )
    bench.golden(GOOD)
    before = bench.eval("--run-dir", "before")
    model = bench.write("model.py", (ROOT / "tests/support/model.py").read_text("utf-8"))
    model.write_text(model.read_text().replace('{"verdicts"', '{"sure": "yes", "verdicts"'))
    command = bench.command.replace(str(ROOT / "tests" / "support" / "model.py"), str(model))
    words = bench.eval_words("--json", "--run-dir", "after", "--command", command)
    after = bench.run(*words, script=later)
    last = bench.jobs("precision")[-1]
    assert last["system"].startswith("Be brief.") and last["prompt"].startswith("Decide if")
    assert "sure" in last["schema"]["required"] and "----" in last["payload"]["text"]
    assert [(ran.value("precision"), ran.value("recall")) for ran in (before, after)] == [
        (1, 0.5)
    ] * 2
    shutil.copytree(VERSION_1, bench.dir / "far/first")
    for script in (SCRIPTS / "run.py", later):
        for name, ran in (("before", before), ("after", after)):
            checked = bench.run("check", name, "--json", script=script)
            assert (checked.code, checked.json["cases"]) == (1, ran.json["cases"])
        assert bench.run("check", "far/first", "--json", script=script).value("recall") == 0.825


POLITE = """
from .grader import Listing, share
from .verdicts import verdicts_in

LISTINGS = {"polite_rate": Listing("manners", ("polite", "rude"), "Rude outputs", 80)}


def rates(item):
    return ["polite_rate"]


def requests(trial, done, judges):
    payload = {"text": trial.output, "facts": [{"id": "p", "text": "Please."}]}
    return [] if done else [judges.request(trial.slot("recall", "polite"), payload)]


def score(trial, done):
    return {"polite_rate": share(verdicts_in(done))}
"""


def test_a_new_grader_is_one_module_and_one_row(bench, tmp_path):
    row = '    MetricSpec("polite_rate", HIGHER, "min_polite_rate", ALL, "polite"),\n'
    table = "RATES = _by_name(\n"
    later = edited_copy(tmp_path, [("grading/metrics.py", table, table + row)])
    bench.write(later.with_name("aissert") / "grading/polite.py", POLITE)
    bench.golden(item(lines("Red.", "Please."), "Red."), item("Red.", "Red."))
    assert bench.eval("--run-dir", "old").code == 0
    ran = bench.run(*bench.eval_words("--json", "--against", "old"), script=later)
    assert (ran.code, ran.value("polite_rate")) == (1, 0.5)
    assert ran.json["cases"][1]["iterations"][0]["manners"][0]["verdict"] == "rude"
    assert "Rude outputs" in bench.read("run/report.md")
    assert bench.run("check", "run", "--gate", "min_polite_rate=0.5", script=later).code == 0
    assert bench.run("check", "old", script=later).code == 0
    unknown = bench.run("check", "run")
    assert unknown.code == 2 and '"polite" is not a grader' in unknown.err


@pytest.mark.skipif(os.name == "nt", reason="the oracle is a shell command")
def test_a_trial_is_stored_before_its_oracle_runs_and_survives_a_kill(bench):
    waits = f"echo >{bench.dir}/started; while ! test -e {bench.dir}/go; do sleep 0.05; done; cat n"
    bench.golden(
        item("Done.", oracles=[{"type": "command_succeeds", "command": ["sh", "-c", waits]}]),
        precision=None,
        recall=None,
    )
    bench.rules({"role": "target", "write": {"n": "42"}})
    child = bench.start(*bench.eval_words())
    wait_for((bench.dir / "started").exists)
    assert [call["role"] for call in bench.calls()] == ["target"]
    child.kill()
    child.communicate()
    unfinished = bench.run("check", "run")
    assert unfinished.code == 2 and "unfinished" in unfinished.err
    bench.write("go", "")
    ran = bench.eval()
    assert (ran.code, ran.value("task_success_rate"), ran.json["usage"]["calls"]) == (0, 1, 1)
    assert len(bench.jobs()) == 1


@pytest.mark.skipif(os.name == "nt", reason="the oracle is a shell command")
def test_an_edited_oracle_script_runs_again_on_the_same_trial(bench):
    oracle = {"type": "command_succeeds", "command": ["sh", "${SUITE}/judge.sh"]}
    bench.golden(item("Done.", oracles=[oracle]))
    bench.write("golden/judge.sh", "exit 0")
    assert bench.eval("--max-calls", "1").value("task_success_rate") == 1
    bench.write("golden/judge.sh", "exit 1")
    assert (bench.eval().value("task_success_rate"), len(bench.jobs("target"))) == (0, 1)


def test_a_lost_text_is_no_score_and_costs_no_call(bench):
    bench.golden(GOOD)
    first = bench.eval()
    kept = [line for line in bench.read("run/calls.jsonl").splitlines() if '"status"' in line]
    bench.write("run/calls.jsonl", "\n".join(kept) + "\n")
    ran = bench.run("check", "run")
    assert ran.code == 2 and "unfinished" in ran.err
    assert (bench.eval().json["cases"], len(bench.jobs())) == (first.json["cases"], 4)
    assert bench.run("check", "run", "--json").json["cases"] == first.json["cases"]


@pytest.mark.parametrize("index", [[], None, [["a"]], "x"])
def test_a_damaged_index_is_never_a_pass(bench, index):
    bench.golden(item("Red.", "Red."))
    assert bench.eval().code == 0
    bench.write("run/run.json", {**json.loads(bench.read("run/run.json")), "index": index})
    ran = bench.run("check", "run")
    assert ran.code == 2 and "run.json: is damaged" in ran.err
    assert (bench.eval().code, len(bench.jobs())) == (0, 4)
