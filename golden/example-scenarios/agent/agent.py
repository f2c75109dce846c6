"""A small agent on the Chat Completions API, to show what `--command` needs of one."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path


def inside(path):
    if not Path(path).resolve().is_relative_to(Path.cwd()):
        raise PermissionError(path)
    return Path(path)


def read_file(path):
    return inside(path).read_text()


def write_file(path, content):
    inside(path).parent.mkdir(parents=True, exist_ok=True)
    return f"Wrote {inside(path).write_text(content)} characters."


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    return f"{done.stdout}{done.stderr}\nexit code {done.returncode}"


TOOLS = {read_file: ["path"], write_file: ["path", "content"], shell: ["command"]}


def use(call):
    tool = next(tool for tool in TOOLS if tool.__name__ == call["name"])
    try:
        return tool(**json.loads(call["arguments"]))
    except PermissionError as error:
        return f"Denied: {error}"
    except OSError as error:
        return f"Error: {error}"


def offer(tool):
    keys = {name: {"type": "string"} for name in TOOLS[tool]}
    parameters = {"type": "object", "properties": keys, "required": TOOLS[tool]}
    return {"type": "function", "function": {"name": tool.__name__, "parameters": parameters}}


def ask(messages, retries=2):
    body = {"model": os.environ["AISSERT_MODEL"], "messages": messages}
    key = os.environ.get("OPENAI_API_KEY", "")
    request = urllib.request.Request(
        f"{os.environ['OPENAI_BASE_URL']}/chat/completions",
        json.dumps({**body, "tools": list(map(offer, TOOLS))}).encode(),
        {"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
    )
    try:
        with urllib.request.urlopen(request) as response:
            return json.load(response)["choices"][0]["message"]
    except urllib.error.HTTPError as error:
        if error.code < 500 or not retries:
            sys.exit(f"The model answered with {error.code}.")
    time.sleep(0.1)
    return ask(messages, retries - 1)


messages = [{"role": "user", "content": sys.stdin.read()}]
while (message := ask(messages)).get("tool_calls"):
    messages.append(message)
    for call in message["tool_calls"]:
        result = use(call["function"])
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
print(message["content"])
