"""`pack record`, against a System One server on loopback and through the general backends."""

import json
import threading
import time

import pytest

from aissert.hosts.scripted.turns import ToolCall, Turn
from aissert.suites.packs.target import load_target
from support.bench import SKILL, wait_for
from support.packs import ANSWERS, LINES, answers, recorded, write_pack

KEY = "dummy-key-for-tests"
SPREADS = {
    "spam": {"true": 0.6, "false": 0.2},
    "team": {"red": 0.1, "blue": 0.3, "unknown": 0.1},
    "size": {"low": 0, "high": 1, "unknown": 0},
}
REPLY = json.dumps({"answers": SPREADS})
NORMALISED = answers(0.75, (0.2, 0.6, 0.2), (0, 1, 0), choice="blue")


def case_of(request):
    return request.body["state"]["text"]


def system_one(request):
    return Turn(json.dumps(ANSWERS[case_of(request)]))


def general(request):
    if "StructuredOutput" in request.tools:
        return Turn(calls=(ToolCall("StructuredOutput", json.loads(REPLY)),))
    return Turn(REPLY)


def answers_in(bench):
    return {case: entry["answers"] for case, entry in recorded(bench).items()}


@pytest.fixture
def server(bench, serve):
    server = serve(system_one)
    bench.env.update(TYPESAFE_BASE_URL=server.url, TYPESAFE_API_KEY=KEY)
    return server


@pytest.fixture
def record(bench, server):
    write_pack(bench)
    return lambda *words: bench.run("pack", "record", "pack", *words)


def test_what_is_sent_and_what_is_kept(bench, server, record):
    assert record().code == 0
    request = min(server.requests, key=case_of)
    assert (request.path, request.headers["authorization"]) == ("/v1/systemone", f"Bearer {KEY}")
    options = {"red": "The reds.", "blue": "The blues.", "unknown": "Unclear."}
    levels = ["Small.", "high", "unknown"]
    assert request.body == {
        "state": {"text": "a"},
        "model": "jev-1",
        "questions": {
            "spam": {"type": "noul", "instructions": "Is it spam?"},
            "team": {"type": "choice", "instructions": "Whose is it?", "criteria": options},
            "size": {"type": "score", "instructions": "How big?", "criteria": levels},
        },
    }
    assert list(answers_in(bench).items()) == list(ANSWERS.items())
    first = recorded(bench)["a"]
    assert list(first) == list(LINES[0])
    assert (first["model"], first["usage"]["input_tokens"], first["error"]) == ("jev-1", 4, None)
    assert bench.run("pack", "check", "pack", "--json").json["accuracy"] == 8 / 12


def test_a_429_is_waited_out_and_is_no_latency(bench, server, record):
    busy = [Turn("Slow down.", status=429, headers={"Retry-After": "1"})]
    server.script = lambda request: busy.pop() if busy else system_one(request)
    start = time.monotonic()
    assert record("--limit", "1").code == 0 and time.monotonic() - start > 1
    assert (len(server.requests), answers_in(bench)) == (2, {"a": ANSWERS["a"]})
    assert recorded(bench)["a"]["latency_ms"] < 1000


def test_a_401_stops_at_once_and_spares_the_old_recording(bench, server, record):
    bench.write_lines("predictions.jsonl", LINES)
    server.script = lambda request: Turn(f"Bad key {KEY}.", status=401)
    ran = record("--concurrency", "1")
    assert (ran.code, len(server.requests), list(recorded(bench).values())) == (2, 1, LINES)
    assert "Set TYPESAFE_API_KEY" in ran.err and KEY not in ran.out + ran.err


def test_a_kill_half_way_loses_no_answer(bench, server, record):
    killed = threading.Event()

    def hang_on_c(request):
        if case_of(request) == "c":
            killed.wait(30)
        return system_one(request)

    server.script = hang_on_c
    child = bench.start("pack", "record", "pack", "--concurrency", "1")
    wait_for(lambda: len(server.requests) == 3 and len(recorded(bench)) == 2)
    child.kill()
    bench.finish(child)
    killed.set()
    bench.write("predictions.jsonl", bench.read("predictions.jsonl") + '{"case_id": "c", "mo')
    assert record("--resume").code == 0
    assert (sorted(map(case_of, server.requests)), answers_in(bench)) == (list("abccd"), ANSWERS)


def test_a_failed_case_is_exit_1_and_resume_asks_only_that(bench, server, record):
    bad = Turn(json.dumps(answers(7, (1, 0, 0), (1, 0, 0))))
    server.script = lambda request: bad if case_of(request) == "b" else system_one(request)
    assert record().code == 1 and "spam.noul: is 7" in recorded(bench)["b"]["error"]
    server.script, server.requests = system_one, []
    assert record("--resume").code == 0
    assert (list(map(case_of, server.requests)), answers_in(bench)) == (["b"], ANSWERS)


def test_a_replaced_recording_is_kept(bench, record):
    old = bench.write_lines("predictions.jsonl", LINES).read_bytes()
    assert record("--limit", "1", "--run-dir", "run").code == 0 and list(recorded(bench)) == ["a"]
    assert [path.read_bytes() for path in bench.dir.glob("run/replaced/*")] == [old]


def test_repeats_count_the_flipped_decisions(bench, server, record):
    flipped = [Turn(json.dumps({**ANSWERS["a"], "spam": {"type": "noul", "noul": 0.1}}))]
    server.script = lambda r: flipped.pop() if case_of(r) == "a" and flipped else system_one(r)
    assert (
        "1 of 12 decisions flipped across 3 rounds" in record("--repeat", "3", "-o", "p.jsonl").out
    )
    assert [len(recorded(bench, f"p{tail}.jsonl")) for tail in ("", "-r2", "-r3")] == [4, 4, 4]


def test_shuffling_moves_options_and_not_levels(server, record):
    record("--shuffle-options", "1", "--limit", "1", "--model", "jev-2")
    (request,) = server.requests
    team, size = (list(request.body["questions"][name]["criteria"]) for name in ("team", "size"))
    assert (team, size) == (["blue", "unknown", "red"], ["Small.", "high", "unknown"])
    assert request.model == "jev-2"


def test_rpm_spaces_the_calls(server, record):
    times = []
    server.script = lambda request: times.append(time.monotonic()) or system_one(request)
    assert record("--rpm", "180").code == 0 and times[-1] - times[0] > 0.7


def test_a_dry_run_needs_no_key_and_writes_nothing(bench, server, record):
    del bench.env["TYPESAFE_API_KEY"]
    assert record("--dry-run", "--repeat", "2", "--json").json["usage"]["calls"] == 8
    assert "TYPESAFE_API_KEY: is not set" in record().err
    assert (server.requests, [path.name for path in bench.dir.glob("[!.]*")]) == ([], ["pack"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "pack/cases.jsonl"], "would overwrite"),
        (["-o", "pack"], "is a folder"),
        (["--target-skill-file", "skill"], "cannot load a skill"),
    ],
)
def test_a_hopeless_run_costs_no_call(server, record, words, cause):
    ran = record(*words)
    assert (ran.code, server.requests) == (2, []) and cause in ran.err


@pytest.mark.parametrize(("api", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_a_general_model_is_normalised_and_sees_no_label(bench, server, record, api, path):
    server.script = general
    ran = record("--backend", api, "--base-url", server.url + path, "--model", "m", "--limit", "1")
    assert (ran.code, answers_in(bench)) == (0, {"a": NORMALISED})
    (request,) = server.requests
    assert request.user_text.endswith('<data>\n{"text":"a"}\n</data>')
    assert "expect" not in json.dumps(request.body) and KEY not in str(request.headers)


@pytest.mark.parametrize(
    ("spoilt", "times", "code", "reason"),
    [
        ({"team": {"red": 0.4}}, 2, 0, "leaves out blue, unknown"),
        ({"team": {"green": 1}}, 1, 0, "is not a label"),
        ({"spam": {"true": 0, "false": 0}}, 1, 0, "gives every label 0"),
        ({"spam": {"true": 60, "false": 40}}, 3, 1, "is 60"),
    ],
)
def test_a_bad_reply_is_corrected_twice_at_most(bench, record, spoilt, times, code, reason):
    bad = json.dumps({"answers": {**SPREADS, **spoilt}})
    bench.rules({"times": times, "reply": bad}, {"reply": f"Here:\n```json\n{REPLY}\n```"})
    assert record("--command", bench.command, "--limit", "1").code == code
    assert answers_in(bench) == {"a": None if code else NORMALISED}
    assert [reason in job["prompt"] for job in bench.jobs()] == [False] + [True] * min(times, 2)


def test_a_skill_is_under_test_without_the_pack_inside_it(bench, record):
    bench.write("SKILL.md", SKILL)
    bench.write("references/notes.md", "NOTES")
    bench.rules({"reply": REPLY})
    ran = record(*bench.backend, "--target-skill-file", "SKILL.md", "--limit", "1")
    (job,) = bench.jobs("decision")
    assert ran.code == 0 and "SKILL-BODY" in job["system"] and "NOTES" in job["system"]
    assert "pack.yaml" not in job["system"]
    mounted = load_target(bench.dir, [bench.dir / "predictions.jsonl"]).files
    assert list(mounted) == ["SKILL.md", "references/notes.md"]


def test_the_host_backend_waits_for_replies(bench, record):
    ran = record("--backend", "host", "--limit", "2", "--model-id", "mine")
    assert (ran.code, recorded(bench)) == (3, {})
    for path in bench.dir.glob("eval-runs/*/pending/*.json"):
        assert "Is it spam?" in bench.read(path.parents[1] / "messages" / f"{path.stem}.txt")
        assert bench.run("reply", path.parents[1], path.stem, "-", stdin=REPLY).code == 0
    assert bench.run(*ran.printed("Continue with: ")).code == 0
    assert answers_in(bench) == {"a": NORMALISED, "b": NORMALISED}
    assert (recorded(bench)["a"]["model"], recorded(bench)["a"]["latency_ms"]) == ("mine", None)


@pytest.mark.parametrize("with_skill", [False, True])
@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_real_host_answers(request, bench, record, host, with_skill):
    model = request.getfixturevalue(host)
    model.script = general
    bench.write("echo/SKILL.md", SKILL)
    ran = record("--backend", host, "--limit", "1", *["--target-skill-file", "echo"] * with_skill)
    assert (ran.code, answers_in(bench)) == (0, {"a": NORMALISED}), ran.out + ran.err
    assert ("SKILL-BODY" in json.dumps(model.requests[-1].body)) == with_skill
