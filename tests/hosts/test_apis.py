"""The `openai` and `anthropic` backends, against the scripted model."""

import json
import socket
import threading
import time
import tracemalloc
from dataclasses import replace

import pytest

from aissert.core.request import Usage
from aissert.hosts.api.dialects import OpenAI
from aissert.hosts.api.endpoint import Endpoint
from aissert.hosts.scripted.turns import ToolCall, Turn
from support.bench import item
from support.hosts import pipeline, role_of
from support.packs import write_pack

KEYS = {"OPENAI_API_KEY": "openai-dummy-key", "ANTHROPIC_API_KEY": "anthropic-dummy-key"}


@pytest.fixture(params=["openai", "anthropic"])
def api(request, bench, serve):
    server = serve(pipeline())
    bench.env.update(KEYS)
    bench.golden(item("Red.", "Red.", "Blue."))
    server.name = request.param
    bench.backend = ["--backend", server.name, "--model", "m", "--base-url", f"{server.url}/v1"]
    return server


def has_schema(request):
    return "response_format" in request.body or "output_config" in request.body


def first(turn, times=1):
    script, left = pipeline(), [turn] * times
    return lambda request: left.pop() if left else script(request)


def test_a_run_uses_one_connection_its_own_key_and_a_schema(bench, api):
    peers, accept = [], api.get_request
    api.get_request = lambda: peers.append(1) or accept()
    ran = bench.eval("--workers", "1")
    assert (ran.code, ran.value("precision"), ran.value("recall"), len(peers)) == (1, 0.5, 0.5, 1)
    assert [has_schema(request) for request in api.requests] == [False, True, True, True]
    headers = json.dumps([request.headers for request in api.requests])
    assert [key for key in KEYS.values() if key in headers] == [f"{api.name}-dummy-key"]
    sizes = [len(str(request.body)) // 4 + 1 for request in api.requests]
    assert ran.json["usage"]["input_tokens"] == sum(sizes) and ran.json["model_id"] == "m"


def test_an_openai_server_is_held_to_the_ids_that_were_asked(bench, api):
    bench.eval()
    (sent,) = [json.dumps(request.body) for request in api.requests if role_of(request) == "recall"]
    pinned = '"enum": ["gf1", "gf2"]' in sent and '"minItems": 2, "maxItems": 2' in sent
    assert pinned == (api.name == "openai")


def test_a_server_that_refuses_schemas_is_asked_without(bench, api):
    script, refusal = pipeline(), Turn("unknown field", status=400)
    api.script = lambda request: refusal if has_schema(request) else script(request)
    assert bench.eval("--workers", "1").value("recall") == 0.5
    assert sum(map(has_schema, api.requests)) == 1


def test_retry_after_holds_every_worker(bench, api):
    api.script = first(Turn("slow down", status=429, headers={"Retry-After": "2"}))
    assert bench.eval("--iterations", "2", "--workers", "1").code == 1
    busy, *rest = bench.calls()
    assert busy["status"] == "busy" and min(call["at"] for call in rest) - busy["at"] >= 1.99


@pytest.mark.parametrize(
    ("turn", "cause"), [(Turn("Red.", cut_off=True), "cut off"), (Turn(), "empty")]
)
def test_an_unfinished_reply_is_no_output(bench, api, turn, cause):
    api.script = first(turn, 3)
    ran = bench.eval()
    assert (ran.code, ran.value("recall")) == (2, None) and cause in ran.err


@pytest.mark.parametrize(
    ("status", "message", "mend"),
    [
        (401, "wrong: openai-dummy-key anthropic-dummy-key", "_API_KEY to a key"),
        (429, "insufficient_quota: check your plan and billing details", "Add credit"),
        (404, "no such model", "model's name"),
    ],
)
def test_a_hopeless_answer_stops_at_once_and_shows_no_key(bench, api, status, message, mend):
    api.script = lambda request: Turn(message, status=status)
    ran = bench.eval("--iterations", "3", "--workers", "1")
    assert (ran.code, len(api.requests)) == (2, 1) and mend in ran.err
    stored = "".join(path.read_text() for path in (bench.dir / "run").glob("*.*"))
    assert "dummy-key" not in ran.out + ran.err + stored


def test_a_redirect_is_not_followed(bench, api, serve):
    other = serve(pipeline())
    api.script = lambda r: Turn(status=307, headers={"Location": other.url + r.path})
    ran = bench.eval()
    assert (ran.code, other.requests) == (2, []) and "redirect" in ran.err


def test_a_hanging_server_times_out(bench, api):
    script, waits = pipeline(), [3]
    api.script = lambda request: time.sleep(waits.pop() if waits else 0) or script(request)
    assert bench.eval("--timeout", "0.5").code == 1
    assert "timed out" in bench.calls()[0]["problem"] and bench.calls()[0]["seconds"] < 2


def test_a_call_takes_no_more_memory_than_its_reply_needs(serve):
    endpoint = Endpoint(serve(lambda request: Turn("long " * 40_000)).url, {}, {})
    tracemalloc.start()
    try:
        body = endpoint.post("/v1/chat/completions", {}, 60)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        endpoint.close()
    assert len(body["choices"][0]["message"]["content"]) == 200_000 and peak < 10_000_000


@pytest.mark.parametrize("count", [-1, True, pytest.param(10**400, id="huge"), "12"])
def test_a_senseless_token_count_is_unknown(count):
    choices = [{"message": {"content": "Red."}}]
    used = {"prompt_tokens": count, "completion_tokens": 2}
    assert OpenAI().read({"choices": choices, "usage": used}).usage == Usage(None, 2)


def test_a_plain_proxy_gets_the_request_and_its_own_login(bench, api, serve):
    proxy = serve(pipeline())
    bench.env["http_proxy"] = proxy.url.replace("//", "//me:pw@")
    assert (bench.eval().code, api.requests, len(proxy.requests)) == (1, [], 4)
    assert proxy.requests[0].headers["proxy-authorization"] == "Basic bWU6cHc="
    bench.env["no_proxy"] = "127.0.0.1"
    assert (bench.eval("--run-dir", "direct").code, len(api.requests)) == (1, 4)


def test_a_tunnel_is_opened_without_the_key(bench, api):
    seen = []

    def refuse(listener):
        for _ in range(3):
            with listener.accept()[0] as line, line.makefile("rb") as reader:
                seen.append(b"".join(iter(reader.readline, b"\r\n")).decode())
                line.sendall(b"HTTP/1.1 502 No\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=(listener,), daemon=True).start()
        bench.env["https_proxy"] = f"127.0.0.1:{listener.getsockname()[1]}"
        assert bench.eval("--base-url", api.url.replace("http", "https")).code == 2
    assert seen[0].startswith(f"CONNECT {api.url[7:]} ") and "dummy-key" not in "".join(seen)


def test_an_item_that_needs_a_workspace_is_refused(bench, api):
    bench.golden(item("Red.", "Red.", tools=["Bash"]))
    ran = bench.eval()
    assert (ran.code, api.requests) == (2, []) and "has no workspace" in ran.err


def test_judges_may_run_elsewhere_and_each_key_stays_at_its_url(bench, api, serve):
    script = pipeline()
    far = serve(lambda request: replace(script(request), model="strong"))
    bench.env[f"{api.name.upper()}_BASE_URL"] = far.url
    ran = bench.eval("--judge-base-url", far.url, "--judge-model", "j")
    assert ran.json["models"] == {"target": ["m"], "judge": ["strong"]}
    assert [role_of(request) for request in api.requests] == ["target"]
    assert "dummy-key" not in str(api.requests[0].headers)
    assert "dummy-key" in str(far.requests[0].headers)
    bench.eval("--judge-backend", "command", "--command", bench.command)
    assert sorted(job["role"] for job in bench.jobs()) == ["extractor", "precision", "recall"]


def test_auto_takes_an_api_that_has_a_key_and_says_so(bench, serve):
    bench.golden(item("Red.", "Red.", "Blue."))
    bench.env.update(OPENAI_API_KEY="dummy", OPENAI_BASE_URL=serve(pipeline()).url)
    assert "Give --model" in bench.eval(backend=[]).err
    ran = bench.eval("--model", "m", backend=[])
    assert ran.code == 1 and "Backend: openai (since OPENAI_API_KEY is set)" in ran.err


@pytest.mark.parametrize("address", ["127.0.0.1:x", "http://[", "socks5://127.0.0.1:1", "a..b"])
def test_a_proxy_that_cannot_be_used_is_named(bench, serve, address):
    bench.golden(item("Red.", "Red."))
    bench.env["all_proxy"] = address
    ran = bench.eval(backend=["--base-url", serve(pipeline()).url, "--model", "m"])
    assert ran.code == 2 and "ALL_PROXY: is not of the form" in ran.err


def test_a_command_that_only_judges_needs_only_the_judges_key(bench, api):
    bench.env.update(dict.fromkeys(KEYS, "n\u00f6 key"), AISSERT_JUDGE_API_KEY="judges-dummy-key")
    assert bench.run("canary", "run", bench.canary(), *bench.backend).code == 0
    assert "judges-dummy-key" in str(api.requests[0].headers)


@pytest.mark.parametrize("target", ["api", "command", "command alone"])
def test_a_command_that_only_judges_takes_no_option_of_another_backend(bench, serve, target):
    skills, judges = serve(pipeline()), serve(pipeline())
    bench.env.update(KEYS, ANTHROPIC_BASE_URL=judges.url)
    words = {
        "api": ["--backend", "openai", "--base-url", skills.url],
        "command": ["--backend", "command", "--command", bench.command],
        "command alone": ["--command", bench.command],
    }[target]
    words += ["--model", "m", "--judge-backend", "anthropic"]
    ran = bench.run("canary", "run", bench.canary(), *words, "--judge-model", "j")
    assert (ran.code, skills.requests) == (0, [])
    assert {request.model for request in judges.requests} == {"j"}


def test_a_command_that_only_judges_keeps_the_usual_key_from_a_second_address(bench, api, serve):
    judges = serve(pipeline())
    words = [*bench.backend, "--judge-base-url", judges.url]
    assert bench.run("canary", "run", bench.canary(), *words).code == 0
    assert not api.requests and "dummy-key" not in str(judges.requests[0].headers)


def test_packs_and_drafts_take_no_unfinished_reply_either(bench, api):
    api.script = lambda request: Turn('{"facts": [], "answers": {}}', calls=(ToolCall("x", {}),))
    write_pack(bench)
    bench.write_lines("examples.jsonl", [{"input": "Say it.", "answer": "Green."}])
    for words in ("pack record pack --limit 1", "golden draft examples.jsonl --out golden"):
        ran = bench.run(*words.split(), *bench.backend, "--max-calls", "1", "--run-dir", words[:4])
        assert ran.code == 2 and "not a normal end" in bench.calls(words[:4])[0]["problem"]
