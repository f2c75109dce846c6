"""A scripted stand-in for a model, and as a program, a `--command` backend.

The skill repeats its input. A fact is a line. A judge says yes when the text holds the fact.
The program takes a folder: it logs each job to `log/`, and obeys the first fitting rule in
`rules.json`, which may hold `role`, `when` (text in the payload), `times`, and an action.
"""

import _json
import os
import sys
import time


class json:
    """The C half of `json`: the rest is slow to load, and this starts thousands of times."""

    strict, parse_int, parse_float, parse_constant = True, int, float, float
    object_hook = object_pairs_hook = None

    @staticmethod
    def loads(text):
        return _json.make_scanner(json)(text.lstrip(), 0)[0]

    @staticmethod
    def dumps(value):
        escape = _json.encode_basestring_ascii
        encode = _json.make_encoder(None, None, escape, None, ": ", ", ", False, False, True)
        return "".join(encode(value, 0))


WORDS = {"precision": ("supported", "unsupported"), "recall": ("covered", "missing")}


def verdicts(role, payload, decide):
    entries = []
    for fact in payload["facts"]:
        quote = decide(fact["text"])
        entries.append(
            {
                "id": fact["id"],
                "reason": "scripted",
                "quotes": [quote] if quote else [],
                "verdict": WORDS[role][not quote],
            }
        )
    return json.dumps({"verdicts": entries})


def move(payload):
    """Tells a fact whose id is in a question, agrees to "Shall I", and stops at no question."""
    last = payload["text"].rpartition("=== The user says ===")[2].partition("=== The agent")[2]
    questions = [line for line in last.splitlines() if "?" in line]
    asked = {f["id"]: q for f in payload["knows"] for q in questions if f["id"] in q}
    if asked:
        return {"action": "tell", "ids": list(asked), "quote": next(iter(asked.values()))}
    action = "agree" if "Shall I" in last else "unknown" if questions else "stop"
    return {"action": action, "ids": [], "quote": ""}


def answer(role, payload):
    if role == "target":
        return payload["input"]
    if role == "user":
        return json.dumps(move(payload))
    if role == "extractor":
        lines = [line for line in payload["output"].splitlines() if line.strip()]
        claims = [line for line in lines if not line.startswith("Sorry")]
        return json.dumps({"facts": [{"text": line, "quotes": [line]} for line in claims]})
    return verdicts(role, payload, lambda fact: fact if fact in payload["text"] else None)


def claim(prefix, limit):
    """Atomically take the next of `limit` numbered files."""
    for number in range(limit):
        try:
            os.close(os.open(f"{prefix}-{number}", os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            continue
        return True
    return False


def fitting_rule(folder, job):
    with open(os.path.join(folder, "rules.json"), encoding="utf-8") as file:
        rules = json.loads(file.read())
    for index, rule in enumerate(rules):
        fits = rule.get("role", job["role"]) == job["role"]
        if fits and rule.get("when", "") in json.dumps(job["payload"]):
            counter = os.path.join(folder, "used", str(index))
            if "times" not in rule or claim(counter, rule["times"]):
                return rule
    return {}


def main(folder):
    job = json.loads(sys.stdin.read())
    name = f"{time.time_ns()}-{os.getpid()}"
    with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
        file.write(json.dumps(job))
    os.replace(os.path.join(folder, name), os.path.join(folder, "log", name))
    rule, role, payload = fitting_rule(folder, job), job["role"], job["payload"]
    if "spawn" in rule:
        import subprocess

        sleeper = [sys.executable, "-c", "import time; time.sleep(60)"]
        child = subprocess.Popen(sleeper, start_new_session=True)
        with open(rule["spawn"], "a", encoding="utf-8") as file:
            file.write(f"{child.pid}\n{os.getpid()}\n")
    for file, content in rule.get("write", {}).items():
        with open(os.path.join(os.environ["AISSERT_WORKSPACE"], file), "w") as produced:
            produced.write(content)
    time.sleep(rule.get("sleep", 0))
    deadline = time.time() + 30
    while "until" in rule and not os.path.exists(rule["until"]) and time.time() < deadline:
        time.sleep(0.02)
    if "exit" in rule:
        sys.stderr.write(rule.get("stderr", ""))
        sys.exit(rule["exit"])
    if "always" in rule:
        text = verdicts(role, payload, lambda _: payload["text"] if rule["always"] else None)
    else:
        text = rule["reply"] if "reply" in rule else answer(role, payload)
    sys.stdout.buffer.write(text.encode())


if __name__ == "__main__":
    main(sys.argv[1])
