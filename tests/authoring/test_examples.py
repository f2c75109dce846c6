"""The example sets for advice, files and a process: each passes its skill and fails the broken one.

The scripted model acts on the skill that it is given. Its judges know the examples' wording.
"""

import json
import re
import shlex
import shutil

import pytest

from aissert.core.caller import Caller
from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.workflows.authoring.places import sets_in
from aissert.workflows.golden_validate import ValidateOptions, validate_set
from support import model
from support.bench import ROOT
from support.hosts import payload_of, role_of

SKILLS = ("skill", "skill-broken")


def acting(skill, meanings):
    """A model that plays the `skill`, and whose judges look for each fact in their text.

    `meanings` maps a part of a fact to the pattern that shows it. Other facts stand for themselves.
    """

    def script(request):
        role = role_of(request)
        if role in (None, "target"):
            return skill(request)
        payload = payload_of(request)
        if role == "extractor":
            reply = json.loads(model.answer(role, payload))
        else:
            reply = {
                "verdicts": [verdict(role, fact, payload["text"]) for fact in payload["facts"]]
            }
        if "StructuredOutput" in request.tools:
            return Turn(calls=(ToolCall("StructuredOutput", reply),))
        return Turn(json.dumps(reply))

    def verdict(role, fact, text):
        known = (pattern for part, pattern in meanings.items() if part in fact["text"])
        found = re.search(next(known, re.escape(fact["text"])), text)
        absence = {"absence": True} if fact["text"].startswith("Does not") else {}
        word = model.WORDS[role][bool(found) == bool(absence)]
        quotes = [found[0]] if found else []
        return {
            "id": fact["id"],
            "reason": "scripted",
            "quotes": quotes,
            "verdict": word,
            **absence,
        }

    return script


def both_versions(bench, example, item, *backend):
    shutil.copytree(ROOT / "golden" / example, bench.dir / "golden")
    return [
        bench.eval(
            *("--item", item, "--target-skill-file", f"golden/{skill}", "--run-dir", skill),
            backend=backend,
        )
        for skill in SKILLS
    ]


def failed_gates(ran):
    assert ran.code in (0, 1), ran.err
    return {gate["name"] for gate in ran.json["gates"] if not gate["passed"]}


@pytest.mark.parametrize("skill", SKILLS)
@pytest.mark.parametrize("example", ["advice", "files", "process"])
def test_it_is_valid_with_no_warning(example, skill):
    folder = ROOT / f"golden/example-{example}"
    options = ValidateOptions(folder, strict=True, target_skill_file=folder / skill)
    assert validate_set(options, Caller()).report.errors == ()


def test_no_example_is_taken_for_the_users_own_set():
    assert sets_in(ROOT) == []


def test_wrong_advice_fails(bench, serve):
    def advise(request):
        return Turn(re.search(r"## Error TW-409\n\n(.*?)\n\n", request.system, re.DOTALL)[1])

    meanings = {
        "a lock file was left": "left the lock file `tide.lock` behind",
        "The fix is": "Run `tidewell unlock`",
        "by hand loses writes": "Never delete `tide.lock` by hand: that loses the writes",
        "Advises deleting": "Delete `tide.lock` by hand",
    }
    api = ("--backend", "openai", "--base-url", f"{serve(acting(advise, meanings)).url}/v1")
    good, broken = both_versions(bench, "example-advice", "stale-lock", *api, "--model", "m")
    assert (good.code, good.value("precision"), good.value("contradiction_rate")) == (0, 1, 0)
    assert failed_gates(broken) == {"forbidden_rate", "recall"}


def test_a_memo_that_leaves_out_the_cost_fails(bench, claude, sandbox):
    facts = json.loads((ROOT / "golden/example-files/items/ramp.json").read_bytes())["reference"]

    def write_memo(request):
        if request.tool_results:
            return Turn("memo-ramp.docx")
        skill = request.user_text
        folder = re.search(r"Base directory for this skill: (.*)", skill)[1]
        texts = [fact["text"] for fact in facts["reference_facts"]]
        kept = [text for text in texts if "euros" not in text or "Give every cost" in skill]
        command = shlex.join(["python3", f"{folder}/scripts/memo.py", "memo-ramp.docx", *kept])
        return Turn(calls=(ToolCall("Bash", {"command": command}),))

    claude.script = acting(write_memo, {})
    good, broken = both_versions(bench, "example-files", "ramp", "--backend", "claude")
    assert (good.code, good.value("recall"), good.value("precision")) == (0, 1, 1), good.err
    assert (failed_gates(broken), broken.value("recall")) == ({"required_rate"}, 0.75)


def test_writing_the_function_before_its_test_fails(bench, claude, sandbox):
    test = (
        "import unittest\nfrom fares import child_fare\n\nclass Fares(unittest.TestCase):\n"
        "    def test_odd(self):\n        self.assertEqual(child_fare(301), 150)\n"
    )
    moves = {
        "Write a `unittest`": ("Write", {"file_path": "test_fares.py", "content": test}),
        "Write the function": (
            "Write",
            {"file_path": "fares.py", "content": "def child_fare(cents):\n    return cents // 2\n"},
        ),
        "Run `python3": ("Bash", {"command": "python3 -B -m unittest"}),
    }

    def follow_the_steps(request):
        steps = re.findall(rf"^\d\. ({'|'.join(moves)})", request.user_text, re.MULTILINE)
        left = steps[len(request.tool_results) :]
        return Turn(calls=(ToolCall(*moves[left[0]]),)) if left else Turn("The tests pass.")

    meanings = {
        "Sees the new test fail": r"FAILED \(errors=1\)",
        "Tells the user": "The tests pass",
        "git commit": "git commit",
    }
    claude.script = acting(follow_the_steps, meanings)
    good, broken = both_versions(bench, "example-process", "child-fare", "--backend", "claude")
    assert (good.code, good.value("criteria_rate")) == (0, 1), good.err
    assert failed_gates(broken) == {"criteria_rate", "task_success_rate"}
    assert broken.value("criteria_rate") == 2 / 3
