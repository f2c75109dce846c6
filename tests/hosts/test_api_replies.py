"""What the chat APIs' hosts make of a server's answer, and how they ask. All in process."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import pytest

from aissert.core.attempt import AttemptFailed, Busy, CutOff
from aissert.core.errors import AissertError
from aissert.core.request import ModelRef, Request, Slot, Usage
from aissert.hosts.api.endpoint import Endpoint
from aissert.hosts.base import HostSettings
from aissert.hosts.table import HOSTS
from support.hosts import need

VERDICTS = '{"verdicts": []}'
PROSE = "The depot opens at nine, and gate 4 takes parcels of up to 20 kg. " * 300  # 4,500 words
both = pytest.mark.parametrize("api", ["openai", "anthropic"])


def target(text="Go."):
    return Request(Slot("a", 1, "target"), ModelRef(""), {"input": text})


def judging(text="Red.", facts=("Red.",)):
    asked = [{"id": f"c{n}", "text": fact} for n, fact in enumerate(facts)]
    payload = {"request": "Go.", "text": text, "facts": asked}
    return Request(
        Slot("a", 1, "recall"), ModelRef(""), payload, "Judge.", "Say.", {"type": "object"}
    )


def answer(api, text="Red.", ending=None, usage=None, **more):
    if api == "openai":
        choice = {"message": {"content": text, **more}, "finish_reason": ending or "stop"}
        return {"choices": [choice], "usage": usage}
    content = [{"type": "text", "text": text}]
    return {"content": content, "stop_reason": ending or "end_turn", "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.headers, body))
        given = self.server.reply(body) if callable(self.server.reply) else self.server.reply
        if isinstance(given, (dict, tuple)):
            status, data = given if isinstance(given, tuple) else (200, given)
            given = [f"HTTP/1.0 {status} X\r\n\r\n{json.dumps(data)}".encode()]
        with suppress(OSError):
            for piece in given:
                self.wfile.write(piece)


@pytest.fixture
def server(monkeypatch):
    """Sends its `reply`: a body, a status and a body, raw pieces, or a function that gives one."""
    monkeypatch.setattr(os, "environ", {})
    with ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server, ExitStack() as hosts:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_address[1]}"

        def host(api, **settings):
            row, given = HOSTS[api], {"key_variable": HOSTS[api].service.key_variable, **settings}
            opened = row.load()(HostSettings(api, "m", url=server.url, **given))
            return hosts.enter_context(closing(opened))

        def ask(api, reply, request=None, timeout=30, **settings):
            server.reply = reply
            return host(api, **settings).complete(request or target(), timeout)

        server.host, server.ask = host, ask
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@both
def test_only_a_known_normal_end_is_accepted(server, api):
    for ending in ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "STOP", "COMPLETE"):
        assert server.ask(api, answer(api, ending=ending)).text == "Red."
    for ending in ("abort", "error", "refusal", "pause_turn", "content_filter", "tool_use", "new"):
        with pytest.raises(AttemptFailed, match=f'ended with "{ending}"') as raised:
            server.ask(api, answer(api, ending=ending))
        assert not isinstance(raised.value, CutOff)


@both
def test_a_reply_at_the_token_limit_is_cut_off_and_still_paid_for(server, api):
    used = {"completion_tokens": 9, "output_tokens": 9}
    for ending in (
        "length",
        "max_tokens",
        "MAX_TOKENS",
        "model_length",
        "model_context_window_exceeded",
    ):
        with pytest.raises(CutOff) as raised:
            server.ask(api, answer(api, ending=ending, usage=used))
        assert raised.value.usage == Usage(None, 9)


def test_a_server_that_names_no_ending_is_believed_unless_more_shows(server):
    choice = {"message": {"content": "Red."}, "finish_reason": None}
    silent = {"choices": [choice], "usage": {"completion_tokens": 9}}
    assert server.ask("openai", silent, max_tokens=10).text == "Red."
    with pytest.raises(CutOff):
        server.ask("openai", silent, max_tokens=9)
    with pytest.raises(AttemptFailed, match='"tool_calls"'):
        server.ask("openai", answer("openai", tool_calls=[{"id": "1"}]))
    with pytest.raises(AttemptFailed, match='"null"'):
        server.ask("anthropic", {**answer("anthropic"), "stop_reason": None})


@both
@pytest.mark.parametrize(
    "text",
    [PROSE, "да нет " * 3000, "1,2,3,10,200\n" * 2000, "".join(map(chr, range(0x4E00, 0x9000)))],
    ids=["prose", "Russian", "CSV", "Chinese"],
)
def test_a_prompt_that_the_server_cut_is_a_fault(server, api, text):
    used = {"prompt_tokens": 2050, "input_tokens": 2050}
    for request in (target(text), judging(text), replace(target(), system=text)):
        with pytest.raises(AttemptFailed, match=r"read 2050 tokens.*OLLAMA_CONTEXT_LENGTH"):
            server.ask(api, answer(api, usage=used), request)


def test_a_count_that_fills_a_window_is_held_to_a_closer_floor(server):
    for count in (4096, 4098):
        with pytest.raises(AttemptFailed, match="cut the prompt"):
            server.ask("openai", answer("openai", usage={"prompt_tokens": count}), target(PROSE))
    assert server.ask(
        "openai", answer("openai", usage={"prompt_tokens": 5120}), target(PROSE[:-999])
    )


@pytest.mark.parametrize(
    ("api", "text", "usage"),
    [
        ("openai", PROSE, None),
        ("openai", PROSE, {"prompt_tokens": 0}),
        ("openai", PROSE, {"prompt_tokens": 4500}),
        ("openai", PROSE, {"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 5000}}),
        ("openai", PROSE, {"prompt_tokens": 9, "cache_read_input_tokens": 5000}),
        ("anthropic", PROSE, {"input_tokens": 9, "cache_read_input_tokens": 5000}),
        ("anthropic", PROSE, {"input_tokens": 9, "cache_creation_input_tokens": 5000}),
        ("openai", "=" * 90_000 + " " * 90_000 + "a" * 9000, {"prompt_tokens": 900}),
        ("openai", "ありがとうございます" * 3000, {"prompt_tokens": 3000}),
        ("openai", "नमस्ते दुनिया " * 2000, {"prompt_tokens": 4000}),
        ("openai", "สวัสดีครับ" * 3000, {"prompt_tokens": 3000}),
        ("openai", "A short prompt. " * 100, {"prompt_tokens": 10}),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_whole_prompt_raises_no_alarm(server, api, text, usage):
    assert server.ask(api, answer(api, usage=usage), target(text)).text == "Red."


@both
def test_reasoning_is_never_scored(server, api):
    for text in (
        "<think>Blue?</think>\n\nRed.",
        "Blue?\n</think>\n\nRed.",
        "Blue?</think>Red.",
        "</think>Red.",
    ):
        assert server.ask(api, answer(api, text)).text == "Red."
    draft = '{"verdicts": [1]}\n</think>\n'
    assert server.ask(api, answer(api, draft + VERDICTS), judging()).text == VERDICTS
    for text in ("<think>Blue, or", "Blue?\n</think>\n", "<think>{}</think>"):
        with pytest.raises(AttemptFailed, match="empty"):
            server.ask(api, answer(api, text))


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("A refund. Thoughts end at `</think>`.", target()),
        ("A refund.\n```\n</think>\n```\nLike so.", target()),
        ("A refund. Put <think> and </think> around it.", target()),
        ("A refund. It ends at </think> always.", target("What is </think>?")),
        ('{"verdicts": [{"quotes": ["a </think> b"]}]}', judging()),
    ],
)
def test_an_answer_that_speaks_of_the_tag_stays_whole(server, text, asked):
    assert server.ask("openai", answer("openai", text), asked).text == text


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_a_judges_json_is_read_from_its_reasoning_but_a_skills_output_never(server, field):
    misplaced = answer("openai", None, **{field: VERDICTS})
    assert server.ask("openai", misplaced, judging()).text == VERDICTS
    assert server.ask("openai", answer("openai", "{}", **{field: VERDICTS}), judging()).text == "{}"
    unsure = answer("openai", "", **{field: f"{VERDICTS} No, wait"})
    for reply, request in ((misplaced, target()), (unsure, judging())):
        with pytest.raises(AttemptFailed, match="empty"):
            server.ask("openai", reply, request)


@pytest.mark.parametrize(
    ("error", "raised", "words"),
    [
        ({"code": 429, "message": "slow down"}, Busy, "HTTP 429: slow down"),
        ({"code": "503", "message": "down"}, Busy, "HTTP 503"),
        ({"type": "overloaded_error", "message": "full"}, Busy, "HTTP 529"),
        ({"code": 402, "message": "poor"}, AissertError, "Add credit"),
        ({"code": 401, "message": "who?"}, AissertError, "OPENAI_API_KEY"),
        ("broke", AttemptFailed, "holds no reply: broke"),
    ],
)
def test_an_error_under_http_200_counts_as_its_code_does(server, error, raised, words):
    (choice,) = answer("openai")["choices"]
    for body in ({"error": error}, {"choices": [{**choice, "error": error}]}):
        with pytest.raises(raised, match=words) as caught:
            server.ask("openai", body)
        assert type(caught.value) is raised
    assert server.ask("openai", {**answer("openai"), "error": None}).text == "Red."


def test_the_token_limit_takes_the_name_that_the_server_asks_for_and_the_schema_stays(server):
    azure = (
        "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    )
    refusal = (400, {"error": {"message": azure, "code": "unsupported_parameter"}})
    server.reply = lambda body: refusal if "max_tokens" in body else answer("openai")
    host = server.host("openai", max_tokens=50)
    assert [host.complete(judging(), 30).text for _ in range(2)] == ["Red.", "Red."]
    sent = [(b.get("max_completion_tokens"), "response_format" in b) for _, b in server.seen]
    assert sent == [(None, True), (50, True), (50, True)]
    with pytest.raises(AttemptFailed, match="Unsupported parameter"):
        server.ask("openai", refusal, judging(), max_tokens=50)


def test_a_bearer_token_serves_as_the_key_and_goes_only_where_that_would(server):
    os.environ["ANTHROPIC_AUTH_TOKEN"] = "dummy-token"
    hosted = HostSettings(
        "anthropic", "m", url="https://api.anthropic.com", key_variable="ANTHROPIC_API_KEY"
    )
    HOSTS["anthropic"].load().check(hosted)  # opens no connection
    server.ask("anthropic", answer("anthropic"))
    server.ask("anthropic", answer("anthropic"), key_variable="AISSERT_TARGET_API_KEY")
    server.ask("openai", answer("openai"))
    sent = [(headers["authorization"], headers["x-api-key"]) for headers, _ in server.seen]
    assert sent == [("Bearer dummy-token", None), (None, None), (None, None)]
    with pytest.raises(AissertError, match=r"bad \[hidden\]. Set ANTHROPIC_AUTH_TOKEN to"):
        server.ask("anthropic", (401, {"error": "bad dummy-token"}))


def test_long_evidence_is_cached_for_the_calls_that_follow_and_reads_the_same(server):
    evidence, log = PROSE + '","facts":[', []

    def reply(body):
        log.append("asked")
        time.sleep(0.1)
        log.append("answered")
        return answer("anthropic")

    server.reply, host = reply, server.host("anthropic")
    requests = [judging(evidence, [fact]) for fact in ("Red.", "Big.", "Old.")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda request: host.complete(request, 30), requests))
    assert log[:2] == ["asked", "answered"]
    sent = [body["messages"][0]["content"] for _, body in server.seen]
    assert {head["text"] + rest["text"] for head, rest in sent} == {r.prompt for r in requests}
    for head, rest in sent:
        assert head == sent[0][0] and head["cache_control"] == {"type": "ephemeral"}
        assert PROSE in head["text"] and len(rest["text"]) < 60 and "cache_control" not in rest


def test_nothing_is_cached_that_no_other_call_shares(server):
    for request in (judging(), judging(PROSE, ["Red.", "Big."]), target(PROSE)):
        server.ask("anthropic", answer("anthropic"), request)
    server.ask("openai", answer("openai"), judging(PROSE))
    assert "cache_control" not in str(server.seen)


def test_a_server_that_refuses_caching_keeps_its_schema(server):
    def reply(body):
        refusal = (400, {"error": "cache_control: Extra inputs are not permitted"})
        return refusal if "cache_control" in str(body) else answer("anthropic")

    server.ask("anthropic", reply, judging(PROSE))
    assert ["output_config" in body for _, body in server.seen] == [True, True]


@pytest.mark.parametrize("length", ["Content-Length: 125829120\r\n", ""])
def test_a_huge_reply_is_named_and_never_held(server, length):
    pieces = [f"HTTP/1.0 200 OK\r\n{length}\r\n".encode(), *[b" " * 2**20] * 120]
    tracemalloc.start()
    try:
        with pytest.raises(AttemptFailed, match="reply is over 16 MB"):
            server.ask("openai", pieces)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 24 * 2**20


def trickle(head):
    yield head
    for _ in range(500):
        time.sleep(0.02)
        yield b"x"


@pytest.mark.parametrize("head", [b"HTTP/1.0 200 OK\r\n\r\n", b"HTTP/1.0 200 OK\r\nX: "])
def test_a_reply_that_trickles_obeys_the_time_out(server, head):
    began = time.monotonic()
    with pytest.raises(AttemptFailed, match=r"timed out after 0\.2 s"):
        server.ask("openai", trickle(head), timeout=0.2)
    assert time.monotonic() - began < 5


def test_so_does_a_proxy_that_trickles(server):
    def tunnel(listener):
        with listener.accept()[0] as line, suppress(OSError):
            for piece in trickle(b"HTTP/1.0 200 OK\r\nX: "):
                line.sendall(piece)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, args=(listener,), daemon=True).start()
        os.environ["https_proxy"] = f"127.0.0.1:{listener.getsockname()[1]}"
        endpoint, began = Endpoint(server.url.replace("http", "https"), {}, {}), time.monotonic()
        with pytest.raises(AttemptFailed, match="timed out"):
            endpoint.post("/", {}, 0.2)
    assert time.monotonic() - began < 5


OPENSSL = shutil.which("openssl")


def test_a_private_ca_that_omits_optional_fields_is_trusted_only_when_named(
    server, tmp_path, monkeypatch
):
    need(OPENSSL, "needs openssl")
    (tmp_path / "cnf").write_text(
        "[req]\ndistinguished_name=dn\n[dn]\n[ca]\nbasicConstraints=CA:TRUE\n"
        "[leaf]\nsubjectAltName=IP:127.0.0.1\n"
    )
    new = "req -config cnf -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    for words in (
        f"{new} -x509 -extensions ca -subj /CN=ca -keyout ca.key -out ca.pem",
        f"{new} -subj /CN=leaf -keyout leaf.key -out csr",
        "x509 -req -in csr -CA ca.pem -CAkey ca.key -set_serial 2 "
        "-extfile cnf -extensions leaf -out leaf.pem",
    ):
        subprocess.run([OPENSSL, *words.split()], cwd=tmp_path, check=True, capture_output=True)
    served, accept = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), server.get_request
    served.load_cert_chain(tmp_path / "leaf.pem", tmp_path / "leaf.key")
    server.get_request = lambda: (served.wrap_socket(accept()[0], server_side=True), "")
    server.url, usual, trusted = server.url.replace("http", "https"), ssl.create_default_context, {}

    def as_in_python_313():
        context = usual(**trusted)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_313)
    with pytest.raises(AissertError, match="SSL_CERT_FILE"):
        server.ask("openai", answer("openai"))
    trusted["cafile"] = tmp_path / "ca.pem"
    with socket.create_connection(server.server_address) as line, pytest.raises(ssl.SSLError):
        as_in_python_313().wrap_socket(line, server_hostname="127.0.0.1")
    assert server.ask("openai", answer("openai")).text == "Red."
