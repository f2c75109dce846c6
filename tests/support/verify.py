"""A small skill with a script, for tests of `verify`."""

import json

HEADER = "---\nname: skill\ndescription: Adds up days.\n---\n"
SCRIPT = """import json, sys
tasks = json.load(open(sys.argv[1]) if sys.argv[1:] else sys.stdin)["tasks"]
if any(task["days"] < 0 for task in tasks):
    sys.exit("negative days")
print(json.dumps({"total": sum(task["days"] for task in tasks), "tasks": tasks}))
"""
TASKS = {"tasks": [{"id": "a", "days": 2}, {"id": "b", "days": 3}]}
IDS = {"id": "ids", "type": "unique", "path": "$.tasks[*].id"}
TOTAL = {"id": "total", "type": "equals", "path": "$.total", "value": 5}
NEGATIVE = {"id": "neg", "edit": {"path": "$.tasks[0].days", "set": -1}, "stderr": "negative"}
TWIN = {"id": "twin", "of": "output", "edit": {"path": "$.tasks[1].id", "set": "a"}}
COMMAND = ["python3", "-S", "skill/scripts/plan.py", "{input}"]


def write_suite(bench, script=SCRIPT, top=None, **case):
    bench.write("suite/skill/SKILL.md", HEADER + "Run `scripts/plan.py`.\n")
    bench.write("suite/skill/scripts/plan.py", script)
    bench.write("suite/tasks.json", TASKS)
    case = {"id": "plan", "command": COMMAND, "input": "tasks.json", **case}
    bench.write("suite/verify.json", {"skill": "skill", "cases": [case], **(top or {})})


def verify(bench, *words, path="suite"):
    return bench.run("verify", path, "--run-dir", "out", "--json", *words)


def not_passed(ran):
    return {name: status for name, status in ran.statuses.items() if status != "pass"}


def case_of(ran, name):
    return next(case for case in ran.json["cases"] if case["id"] == name)


def replay_of(bench, ran, name):
    return json.loads(bench.read(f"out/{case_of(ran, name)['replay']}"))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
