"""The run folders that commit 69bbef5 wrote still open with the same figures, and still resume.

If a test here fails, mend the product and not the folder.
"""

import json
import math
import os

import pytest

from compat import stored
from compat.stored import FINISHED, RELEASE, RUNS, UNFINISHED, recorded
from support.bench import ROOT, SCRIPTS, copy_plugin

posix = pytest.mark.skipif(os.name == "nt", reason="the stored commands start with python3")
JUDGES = {"extractor": "fact-extractor", "precision": "judge-precision", "recall": "judge-recall"}
# A call that is made now takes its own time, and a host's prompt holds this machine's paths.
MEASURED_NOW = ("_seconds", "tokens", "cost_usd")


def differences(old, new, where="", varying=()):
    """What `new` has lost or changed. It may add keys and warnings."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where}.{key} is gone"
            elif key == "warnings":
                yield from (
                    f"{where}.{key} lost {text!r}" for text in value if text not in new[key]
                )
            elif not key.endswith(varying):
                yield from differences(value, new[key], f"{where}.{key}", varying)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from differences(*pair, f"{where}[{index}]", varying)
    elif not is_same(old, new):
        yield f"{where} was {old!r}, and is {new!r}"


def is_same(old, new):
    if {type(old), type(new)} <= {int, float}:
        return math.isclose(old, new, abs_tol=1e-9)
    return type(old) is type(new) and old == new


def assert_kept(old, new, varying=()):
    found = list(differences(old, new, varying=varying))
    assert not found, "\n".join(found)


@pytest.fixture(scope="module")
def code_with_the_old_prompts(tmp_path_factory):
    """Under newer prompts the judges are rightly asked again, so a resumed run gets its own."""
    prompts = json.loads((RELEASE / "runs/eval/run.json").read_bytes())["prompts"]
    plugin = copy_plugin(tmp_path_factory.mktemp("compat") / "plugin")
    for role, agent in JUDGES.items():
        text = f"---\nname: {agent}\ntools: []\n---\n{prompts[role]['system']}"
        (plugin / f"agents/{agent}.md").write_bytes(text.encode())
    return plugin / SCRIPTS.relative_to(ROOT)


@pytest.fixture
def server(request, bench, name, code_with_the_old_prompts):
    """Restores the run in its project. It is the scripted server, if the run needs one."""
    stored.use_code(bench, code_with_the_old_prompts)
    stored.restore(bench, name)
    return stored.set_up(request, name)


def test_commands_that_read_runs_give_the_same_figures(bench):
    old = {reading: recorded(f"read/{reading}") for reading in stored.READINGS}
    assert_kept(old, stored.read_all(bench))


@posix
@pytest.mark.parametrize("name", [name for name in FINISHED if name != "scenario"])
def test_a_finished_run_gives_the_same_figures_without_a_call(bench, server, name):
    checks = [("check", f"runs/{name}")] if name in stored.CHECKABLE else []
    for outcome in stored.run_all(bench, [*checks, stored.words_of(name), *checks]):
        assert_kept(recorded(f"results/{name}"), outcome)
    assert stored.asked(bench, server) == []


@posix
@pytest.mark.parametrize("name", ["scenario"])
def test_a_finished_scripted_scenario_is_played_anew_to_the_same_figures(bench, server, name):
    ran = stored.start(bench, name)
    assert_kept(recorded(f"results/{name}"), stored.outcome(ran), varying=("_seconds",))
    assert stored.asked(bench, server) == ["agent"] * 3


@posix
@pytest.mark.parametrize("name", ["pack-stopped"])
def test_a_pack_resumes_from_its_predictions_alone(bench, server, name):
    assert stored.start(bench, name, "--resume", "--run-dir", "runs/new").code == 0
    assert stored.asked(bench, server) == recorded(f"resumed/{name}")["asked"]


@posix
@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_run_asks_only_for_what_it_lacks(bench, server, name):
    assert_kept(recorded(f"resumed/{name}"), stored.finish(bench, name, server), MEASURED_NOW)


@pytest.mark.parametrize("name", [name for name in UNFINISHED if RUNS[name].rounds])
def test_old_job_ids_can_be_answered_after_the_run_is_started_again(bench, server, name):
    assert stored.start(bench, name).code == stored.WAITING
    # A draft lists only the items that lacked facts when it was last started.
    varying = ("cases",) if name.startswith("draft") else ()
    assert_kept(recorded(f"resumed/{name}"), stored.finish(bench, name), varying)


@pytest.mark.parametrize(
    "new",
    [
        {},
        {"a": [{"b": 1}, 2], "warnings": ["w"]},
        {"a": [{"b": 0.99}], "warnings": ["w"]},
        {"a": [{"b": True}], "warnings": ["w"]},
        {"a": [{"b": None}], "warnings": ["w"]},
        {"a": [{"b": 1}], "warnings": []},
    ],
)
def test_the_comparison_allows_additions_and_nothing_else(new):
    old = {"a": [{"b": 1}], "warnings": ["w"]}
    assert_kept(old, {"a": [{"b": 1.0, "c": 2}], "warnings": ["v", "w"], "d": 3})
    assert list(differences(old, new))
