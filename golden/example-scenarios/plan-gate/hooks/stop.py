"""Sends the agent back until each check of plan.json has passing evidence, but twice at most."""

import json
import os
import sys
from pathlib import Path

MOST_RETURNS = 2


def objections(workspace):
    plan = json.loads((workspace / "plan.json").read_text())
    for name, command in plan["checks"].items():
        path = workspace / "evidence" / f"{name}.json"
        if not path.exists():
            yield f"{name} has no evidence"
            continue
        evidence = json.loads(path.read_text())
        if evidence["command"] != command:
            yield f"{name} was revised after its evidence was recorded"
        elif evidence["code"] != 0:
            yield f"{name} failed"


def main():
    event = json.load(sys.stdin)
    workspace = Path(event["cwd"])
    if not (workspace / "plan.json").exists():
        return
    try:
        found = list(objections(workspace))
    except (ValueError, LookupError, TypeError, AttributeError):  # a hook that crashes lets it stop
        found = ["plan.json or its evidence cannot be read"]
    count = Path(os.environ["CLAUDE_PLUGIN_DATA"], f"{event['session_id']}.returns")
    returns = int(count.read_text()) if event["stop_hook_active"] and count.exists() else 0
    if found and returns < MOST_RETURNS:
        count.parent.mkdir(parents=True, exist_ok=True)
        count.write_text(str(returns + 1))
        print(json.dumps({"decision": "block", "reason": f"Not done: {'; '.join(found)}."}))


if __name__ == "__main__":
    main()
