"""A loopback model that answers like `support.model`, except when a seeded fault strikes."""

import json
import random
import re
import socket
import struct
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aissert.hosts.scripted import chat, messages
from aissert.hosts.scripted.turns import Turn
from support import model
from support.bench import wait_for
from support.hosts import payload_of, role_of

KEY = "dummy-key-of-the-fault-test"
FAULTS = ("429", "500", "hang", "drop", "cut", "malformed")
API_FAULTS = (*FAULTS, "ending", "cut prompt", "error in 200", "thoughts", "huge", "trickle")
_ENDINGS = ("abort", "model_length", "max_tokens", "content_filter", "refusal", "pause_turn", "new")
_APIS = {"/v1/chat/completions": chat, "/v1/messages": messages}


class StormyModel(ThreadingHTTPServer):
    """`asked` and `answered` list the jobs so far, as `job_of` names them."""

    request_queue_size = 128

    def __init__(self, seed):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.seed, self.rate = seed, 0
        self.asked, self.answered, self.struck = [], [], Counter()
        self.lines = set()
        self.on_request = lambda: None
        self.port = self.server_address[1]
        self._guard = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self.shutdown()
        for line in list(self.lines):  # frees whatever a failing test left behind
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def process_request(self, request, client_address):
        self.lines.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        super().shutdown_request(request)
        self.lines.discard(request)

    def wait_until_alone(self):
        """Lines are taken in turn, so once ours has been, `lines` has all that came before it."""
        with socket.create_connection(self.server_address, 60) as own:
            own.shutdown(socket.SHUT_WR)
            own.recv(1)
        wait_for(lambda: not self.lines)

    def decide(self, role, payload, faults):
        """The text, the fault and its dice. The n-th asking of a job meets the same on each run."""
        job = job_of(role, payload)
        with self._guard:
            self.asked.append(job)
            dice = random.Random(f"{self.seed} {job} {self.asked.count(job)}")
            fault = dice.choice(faults) if dice.random() < self.rate else None
            if fault:
                self.struck[fault] += 1
            else:
                self.answered.append(job)
        self.on_request()
        return model.answer(role, payload), fault, dice


def job_of(role, payload):
    """The role and the lines that it is about. A job that is split has halves with fewer."""
    return role, *sorted(set(re.findall(r"CASE-\w is \w+", json.dumps(payload))))


def wrong(role, text):
    """A well-formed reply that would change the score."""
    if role == "target":
        return text.splitlines()[1]
    if role == "extractor":
        return json.dumps({"facts": []})
    return text.replace('"unsupported"', '"supported"').replace('"covered"', '"missing"')


def spoiled(text, dice):
    """A judge's reply that must be refused, though a part of it would change the score."""
    flipped = wrong("judge", text)
    ((name, entries),) = json.loads(flipped).items()
    ways = [flipped[: len(flipped) // 2], f"{flipped}\n{json.dumps({name: []})}", f"No. {KEY}"]
    if name == "verdicts":
        ways += [json.dumps({name: entries[1:]}), json.dumps({name: [*entries, entries[0]]})]
    return dice.choice(ways)


def _ended(body, ending):
    if "choices" in body:
        body["choices"][0]["finish_reason"] = ending
    else:
        body["stop_reason"] = ending
    return body


def _flawed(render, role, text, fault, dice):
    """A wrong reply, with one sign of the fault."""
    body = render(wrong(role, text))
    if fault == "ending":
        return _ended(body, dice.choice(_ENDINGS))
    if fault == "cut prompt":
        return {**body, "usage": {"prompt_tokens": 1026, "input_tokens": 1026}}
    if fault == "thoughts":
        return render(dice.choice(("<think>{}, or", "{}, or\n</think>")).format(wrong(role, text)))
    error = {"error": {"code": dice.choice((429, "429", 502, None)), "message": f"no {KEY}"}}
    dice.choice((body, *body.get("choices", ()))).update(error)
    return body


def _sound(render, role, text, dice):
    """The right reply, often in one of the other forms that servers send."""
    thoughts = wrong(role, text)
    cached = {"prompt_tokens": 1, "input_tokens": 1, "cache_read_input_tokens": 9000}
    bodies = [render(text), render(f"{thoughts}\n</think>\n\n{text}")]
    bodies += [render(f"<think>{thoughts}</think>{text}"), _ended(render(text), "eos")]
    bodies += [{**render(text), "usage": usage} for usage in (None, cached)]
    if role != "target" and "choices" in (misplaced := render(None)):
        misplaced["choices"][0]["message"]["reasoning_content"] = text
        bodies.append(misplaced)
    return dice.choice(bodies)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_POST(self):
        try:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        except (ValueError, TypeError):  # the client was killed while it wrote
            self.close_connection = True
        else:
            (self._order if self.path == "/command" else self._answer)(body)

    def _order(self, job):
        text, fault, dice = self.server.decide(job["role"], job["payload"], FAULTS)
        if fault in ("cut", "malformed"):
            # A command's only way to disown a target's text is its exit code.
            text, fault = (text, "drop") if job["role"] == "target" else (spoiled(text, dice), None)
        self.wfile.write(json.dumps({"text": text, "fault": fault}).encode() + b"\n")
        self._wait_for_the_end()

    def _answer(self, body):
        api = _APIS[self.path]
        request = api.parse(self.path, {}, body)
        role = role_of(request)
        given = re.search(r"CASE-\w is red.\nCASE-\w is big.", request.user_text)
        payload = {"input": given[0]} if role == "target" else payload_of(request)
        # Only the skill's prompt is long enough for a cut to show.
        faults = [fault for fault in API_FAULTS if fault != "cut prompt" or role == "target"]
        text, fault, dice = self.server.decide(role, payload, faults)

        def rendered(said):
            return api.render(request, Turn(said)).body

        def encoded(turn):
            return json.dumps(api.render(request, turn).body).encode()

        half = text[: len(text) // 2]
        if fault in ("429", "500"):
            status = 429 if fault == "429" else dice.choice((500, 502, 503, 529))
            wait = dice.choice(("0", "0.05", "soon", None))
            self._send(encoded(Turn(f"refused {KEY}", status=status)), status, wait)
        elif fault in ("hang", "drop"):
            self._break_off(encoded(Turn(text)), fault, dice)
        elif fault == "cut":
            self._send(encoded(Turn(half, cut_off=True)))
        elif fault == "malformed":
            bodies = [b"", b"<html>\xff", b"[" * 9999, json.dumps({"error": KEY}).encode()]
            bodies += [encoded(Turn(half))[:-2], encoded(Turn(" "))]
            bodies += [encoded(Turn(spoiled(text, dice))) for _ in range(6) if role != "target"]
            self._send(dice.choice(bodies))
        elif fault in ("huge", "trickle"):
            self._drag_on(encoded(Turn(wrong(role, text))), fault)
        else:
            body = (
                _flawed(rendered, role, text, fault, dice)
                if fault
                else _sound(rendered, role, text, dice)
            )
            self._send(json.dumps(body).encode())

    def _drag_on(self, data, fault):
        self.close_connection = True
        size = 120 * 2**20 if fault == "huge" else 60_000
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (size, data))
        for _ in range(size):  # until the client hangs up
            self.wfile.write(b" " * (2**16 if fault == "huge" else 1))
            time.sleep(0.01)

    def _send(self, data, status=200, wait=None):
        head = f"HTTP/1.1 {status} X\r\nContent-Length: {len(data)}\r\n"
        head += f"Retry-After: {wait}\r\n" if wait else ""
        self.wfile.write(f"{head}\r\n".encode() + data)

    def _break_off(self, data, fault, dice):
        """Stop at any byte of a good answer, in any of HTTP's three framings."""
        framed = dice.choice(
            (
                b"Content-Length: %d\r\n\r\n%s" % (len(data), data),
                b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s" % (len(data), data),
                b"Connection: close\r\n\r\n%s" % data,
            )
        )
        whole = b"HTTP/1.1 200 OK\r\n" + framed
        self.wfile.write(whole[: dice.choice((0, dice.randrange(len(whole))))])
        self.close_connection = True
        if fault == "hang":
            self._wait_for_the_end()
        elif dice.random() < 0.5:  # a reset, and not an orderly end
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()

    def _wait_for_the_end(self):
        self.close_connection = True
        self.rfile.read()

    def log_message(self, *words):
        """`StormyModel.asked` is the log."""
