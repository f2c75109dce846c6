"""The run folders that commit 69bbef5 wrote still open with the same figures, and still resume.

If a test here fails, mend the product and not the folder.
"""

import math
import os
import re

import pytest

from compat import stored
from compat.stored import FINISHED, RELEASE, UNFINISHED, recorded

posix = pytest.mark.skipif(os.name == "nt", reason="the stored commands start with python3")
JUDGES = ("extractor", "precision", "recall")
JUDGED_AGAIN = ("prompts", "calls")
# A call that is made now takes its own time, and a host's prompt holds this machine's paths.
MEASURED_NOW = ("_seconds", "tokens", "cost_usd")
CRIED_WOLF = "is too close to call"  # it was given even where no rerun could change the verdict


def differences(old, new, where="", varying=()):
    """What `new` has lost or changed. It may add keys and warnings."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where}.{key} is gone"
            elif key == "warnings":
                lost = (text for text in value if text not in new[key] and CRIED_WOLF not in text)
                yield from (f"{where}.{key} lost {text!r}" for text in lost)
            elif key == "note":  # its counts stay, and the words around them may change
                yield from differences(*(re.findall(r"\d+", n) for n in (value, new[key])), where)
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


def _awaits_the_skill(name):
    return any(job["role"] not in JUDGES for job in stored.pending_jobs(RELEASE / "runs" / name))


def assert_resumed(old, new, varying=()):
    """The judges' prompts have changed, so they are rightly asked again. Nothing else is."""
    old, new = ({**o, "asked": [r for r in o["asked"] if r not in JUDGES]} for o in (old, new))
    assert_kept(old, new, (*MEASURED_NOW, *JUDGED_AGAIN, *varying))


@pytest.fixture
def server(request, bench, name):
    """Restores the run in its project. It is the scripted server, if the run needs one."""
    stored.restore(bench, name)
    return stored.set_up(request, name)


def test_commands_that_read_runs_give_the_same_figures(bench):
    old = {reading: recorded(f"read/{reading}") for reading in stored.READINGS}
    assert_kept(old, stored.read_all(bench))


@posix
@pytest.mark.parametrize("name", [name for name in FINISHED if name != "scenario"])
def test_a_finished_run_gives_the_same_figures_without_running_the_skill(bench, server, name):
    old = recorded(f"results/{name}")
    checks = [("check", f"runs/{name}")] if name in stored.CHECKABLE else []
    outcomes = stored.run_all(bench, [*checks, stored.words_of(name), *checks])
    if checks:
        assert_kept(old, outcomes.pop(0))
    if name == "eval":  # its extractor passed over prose, which is now asked for once more
        old = {"results": {"metrics": {"recall": old["results"]["metrics"]["recall"]}}}
    for outcome in outcomes:
        assert_resumed({**old, "asked": []}, {**outcome, "asked": stored.asked(bench, server)})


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
    assert_resumed(recorded(f"resumed/{name}"), stored.finish(bench, name, server))


@pytest.mark.parametrize("name", [name for name in UNFINISHED if _awaits_the_skill(name)])
def test_old_job_ids_can_be_answered_after_the_run_is_started_again(bench, server, name):
    assert stored.start(bench, name).code == stored.WAITING
    assert_resumed(recorded(f"resumed/{name}"), stored.finish(bench, name))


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
