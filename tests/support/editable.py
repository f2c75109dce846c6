"""A `--command` backend whose skill obeys its text: it drops "Also" lines unless told not to.

It takes the folder of `model.py`, logs each job there, and reads the editor's replies from
`edits.json`, one for each edit that was refused so far.
"""

import os
import sys
import time

from model import answer, json

RULE = "Keep every line."


def reply(job, folder):
    role, payload = job["role"], job["payload"]
    if role == "target":
        lines = payload["input"].splitlines()
        is_able = RULE in job["system"] or job.get("model") == "strong"
        said = [line for line in lines if is_able or not line.startswith("Also")]
        return "\n".join(said[1:] if "Skip the first." in job["system"] else said)
    if role == "editor":
        with open(os.path.join(folder, "edits.json"), encoding="utf-8") as file:
            added = json.loads(file.read())[len(payload["refused"]) :][:1]
        edits = [{"path": "SKILL.md", "find": "", "replace": text} for text in added]
        return json.dumps({"edits": edits, "reason": "scripted"})
    return answer(role, payload)


if __name__ == "__main__":
    text = sys.stdin.read()
    with open(os.path.join(sys.argv[1], "log", f"{time.time_ns()}-{os.getpid()}"), "w") as log:
        log.write(text)
    print(reply(json.loads(text), sys.argv[1]))
