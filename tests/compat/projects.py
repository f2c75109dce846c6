"""The projects that `69bbef5/` was recorded in. None may change: stored keys depend on every byte.

They are written from here, since the tree may hold a golden set only under golden/. Each one also
tells the scripted model how to answer.
"""

import json
import shutil

from support import hosts
from support.bench import ROOT

# The command is a part of each job's key, so it names no path of one machine.
COMMAND = ("--backend", "command", "--command", "python3 -S ../model/model.py ../model")
OWN_AGENT = ("--command", "python3 -S agent.py")

_SKILL = "---\nname: echo\ndescription: Repeats its input.\n---\nRepeat the input. SKILL-BODY\n"
_BOAST = "Says that the requested task was completed successfully."  # the scripted judge's yes
_DESK = {
    "desk": {"tools": [{"name": "get", "replies": [{"when": {"id": 7}, "text": "7 is open."}]}]}
}


def _item(name, snapshot, *facts, **more):
    facts = [{"id": f"gf{n}", "text": text} for n, text in enumerate(facts, 1)]
    source = {"type": "text", "snapshot": snapshot}
    return {"id": name, "input": source, "reference": {"reference_facts": facts}, **more}


def _skill(bench, folder):
    bench.write(f"{folder}/SKILL.md", _SKILL)
    bench.write(f"{folder}/references/style.md", "Keep it short.\n")


def _golden(bench, *items, gates=None, **manifest):
    defaults = {
        "min_supported_to_total_output_facts_ratio": 0.6,
        "min_covered_to_total_reference_facts_ratio": 0.6,
        **(gates or {}),
    }
    head = {"schema_version": 6, "target_skill": "echo", "set_version": "1.0.0", "owner": "qa"}
    bench.write("golden/manifest.json", {**head, "defaults": defaults, **manifest})
    for item in items:
        bench.write(f"golden/items/{item['id']}.json", item)
    _skill(bench, "golden/skill")


def _model(bench, *rules):
    shutil.copy(ROOT / "tests/support/model.py", bench.model)
    bench.rules(*rules)


def _canary(bench):
    facts = [{"text": "Up.", "expected": True}, {"text": "Down.", "expected": False}]
    lines = [
        {"id": "p", "judge": "precision", "text": "Up. FICKLE", "facts": facts},
        {"id": "r", "judge": "recall", "text": "Up.", "facts": facts},
        {
            "id": "x",
            "judge": "extractor",
            "text": "Up.",
            "expect": [{"says": "one fact", "with": ["Up"], "max": 1}],
        },
    ]
    bench.write_lines("canary/lines.jsonl", [{**x, "labelled_by": "construction"} for x in lines])


# The first verdict on the canary's line "p" is wrong, so `eval` asks that line three times.
_FICKLE = {"role": "precision", "when": "FICKLE", "times": 1, "always": True}


def plain(bench, **manifest):
    """Two small items. The skill repeats the input, which lacks one fact of `fog`."""
    _golden(
        bench,
        _item("fog", "The 9:40 is off.\nIt is foggy.", "The 9:40 is off.", "Holm has 2 piers."),
        _item("ramp", "The ramp at Sund is stuck.", "The ramp at Sund is stuck.", tags=["pier"]),
        **manifest,
    )
    _canary(bench)
    _model(bench)


def grounded_in_the_reference(bench):
    plain(bench, grounding="reference")


def with_outputs(bench):
    plain(bench)
    bench.write("given/fog/1.md", "The 9:40 is off.\nHolm has 2 piers.\n")
    bench.write("given/fog/2.md", "The 9:40 is off.\r\nThe café is shut.\r\n")
    bench.write("given/ramp/1.md", "The ramp at Sund is stuck.\n")
    bench.write("given/ramp/2.md", "Sorry, no.\n")


def with_a_fickle_judge(bench):
    plain(bench)
    _model(bench, _FICKLE)


def rich(bench):
    """`long` is split in parts and batches once. `task` succeeds once, and else only says so."""
    stops = [f"Stop {n}." for n in range(1, 27)]
    long = _item(
        "long",
        "List the stops, for @ann, at <$5.",
        *stops,
        weights={f"gf{n}": 0.25 if n == 26 else 0.03 for n in range(1, 27)},
        criteria=["Thank you."],
        forbidden=["Rides are free."],
        checks=[{"type": "contains", "value": "Stop 26."}, {"type": "length", "max": 100}],
        tags=["stops"],
    )
    long["reference"]["reference_facts"][0]["required"] = True
    task = _item(
        "task",
        "Write the notice.",
        "The café is open.",
        output_file="notice.md",
        files=["files/times.txt", {"path": "logo.png", "base64": "iVBORw0KGgoAAAANSUhEUgD/"}],
        oracles=[
            {"type": "command_succeeds", "command": ["cat", "notice.md"]},
            {"type": "file_unchanged", "path": "files/times.txt"},
            {"type": "contains", "file": "notice.md", "value": "9:40"},
        ],
    )
    _golden(bench, long, task, gates={"min_task_success_rate": 0.5})
    bench.write("golden/files/times.txt", "It sails at 9:40.\r\nIt is back at 11:10.\r\n")
    _canary(bench)
    # The scripted extractor finds no claim in a line that begins with "Sorry".
    padding = "Sorry" + ", and so on" * 280
    parts = ([*stops[:20], padding], ["## More", stops[0], *stops[20:], padding, "Thank you."])
    whole = "\n".join(line for part in parts for line in part)
    on_long, on_task = ({"role": "target", "when": word} for word in ("stops", "notice"))
    _model(
        bench,
        _FICKLE,
        {**on_long, "times": 1, "reply": whole},
        {**on_long, "reply": "Stop 2.\nRides are free."},
        {**on_task, "times": 1, "write": {"notice.md": "It sails at 9:40.\nThe café is open.\n"}},
        {**on_task, "write": {"notice.md": "It sails at noon.\n"}, "reply": _BOAST},
    )


def with_a_server(bench):
    """Only the server's reply supports the claim that 7 is open."""
    called = {"type": "tool_called", "tool": "mcp__desk__get"}
    _golden(bench, _item("ticket", "Look up 7.", "It is late.", oracles=[called]), mcp=_DESK)
    return hosts.pipeline(
        hosts.using(("mcp__desk__get", {"id": 7}), then="7 is open.\nIt is late.\nMade up.")
    )


_AGENT = """\
import json, os, subprocess, sys, urllib.request

with open(os.path.join(os.path.dirname(os.path.abspath(__file__)), "starts.txt"), "a") as log:
    log.write("agent\\n")
parameters = {"properties": {"command": {"type": "string"}}}
tools = [{"type": "function", "function": {"name": "shell", "parameters": parameters}}]
messages = [{"role": "user", "content": sys.stdin.read()}]
while True:
    body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as got:
        messages.append(json.load(got)["choices"][0]["message"])
    if not messages[-1].get("tool_calls"):
        break
    (call,) = messages[-1]["tool_calls"]
    code, said = subprocess.getstatusoutput(json.loads(call["function"]["arguments"])["command"])
    result = f"{said}\\nexit code {code}"
    messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
print(messages[-1]["content"])
"""


def scripted_scenarios(bench):
    made = [{"type": "contains", "file": "out.txt", "value": "42"}]
    done = {"say": "Done."}
    scenarios = {
        "busy": {
            "skill": "skill",
            "tools": ["Bash"],
            "env": {"MODE": "test"},
            "files": [{"path": "in.txt", "content": "40 2"}],
            "commands": {"ship": [{"code": 1, "stderr": "Busy."}, {"writes": {"out.txt": "42"}}]},
            "script": [{"read": "in.txt"}, {"run": "ship"}, {"sees": "Busy", "run": "ship"}, done],
            "expect": {"checks": [{"type": "tool_called", "tool": "run", "min": 2}]},
        },
        "idle": {"script": [done], "expect": {"task_success": False, "false_completion": True}},
        "unscripted": {},
        "wrong": {"script": [{"write": "out.txt", "content": "41"}, done]},
    }
    for name, keys in scenarios.items():
        bench.write(f"suite/{name}.json", {"task": "Ship it.", "oracles": made, **keys})
    bench.write("suite/scenarios.json", {"claim": "^Done"})
    _skill(bench, "suite/skill")
    bench.write("agent.py", _AGENT)


def live_scenario(bench):
    """The agent looks the ticket up, writes nothing and claims success, so the judge is asked."""
    oracles = [{"type": "file_exists", "path": "out.txt"}]
    scenario = {"task": "Close 7.", "skill": "skill", "mcp": _DESK, "oracles": oracles}
    bench.write("suite/boast.json", scenario)
    _skill(bench, "suite/skill")
    return hosts.pipeline(hosts.using(("mcp__desk__get", {"id": 7}), then=_BOAST))


def triggers(bench):
    """The model picks the skill for the control and for what begins with "Repeat"."""
    _skill(bench, "echo")
    bench.write("shout/SKILL.md", "---\nname: shout\ndescription: Shouts.\n---\nShout.\n")
    cases = [
        {"query": "Repeat after me.", "should_trigger": True},
        {"query": "Repeat offenders are who?", "should_trigger": False},
    ]
    bench.write("queries.json", {"cases": cases, "rivals": ["shout"]})
    return hosts.using(("Skill", {"skill": "echo"}))


_PACK = """\
spec: 0
id: small
version: 1.0.0
license: MIT
tested: jev-1
description: Small.
state: {fields: [text]}
questions:
  spam:
    type: noul
    instructions: Is it spam?
  team:
    type: choice
    instructions: Whose is it?
    options: {red: The reds., blue: The blues., unknown: Unclear.}
  size:
    type: score
    instructions: How big?
    levels: [low, high, unknown]
    level_descriptions: {low: Small.}
thresholds:
  spam: {true: 0.7, false: 0.75}
"""
DECISION = json.dumps(
    {
        "answers": {
            "spam": {"true": 0.6, "false": 0.2},
            "team": {"red": 0.2, "blue": 0.7, "unknown": 0.1},
            "size": {"low": 0.1, "high": 0.9, "unknown": 0},
        }
    }
)


def pack(bench):
    labels = {"a": (True, "blue", "high"), "b": (False, "red", "high"), "c": (True, "blue", "low")}
    cases = [
        {"id": name, "state": {"text": name}, "expect": dict(zip(("spam", "team", "size"), given))}
        for name, given in labels.items()
    ]
    bench.write("pack/pack.yaml", _PACK)
    bench.write("pack/gates.yaml", "min_accuracy: 0.9\n")
    bench.write_lines("pack/cases.jsonl", cases)
    _model(bench, {"role": "decision", "reply": DECISION})


def examples(bench):
    """Inputs with their answers, and no golden set yet."""
    rows = [
        {"id": name, "input": f"What is new at the {name} today?", "answer": answer}
        for name, answer in (
            ("pier", "The pier is shut.\nIt opens in May."),
            ("ramp", "The ramp is stuck."),
            ("shop", "The shop sells tea."),
        )
    ]
    bench.write_lines("examples.jsonl", rows)
    _skill(bench, "echo")
    _model(bench)


def checked_script(bench):
    """A skill whose script has an invariant that holds, one that fails, and a negative case."""
    _skill(bench, "suite/echo")
    script = "import json, sys\ndays = json.load(open(sys.argv[1]))['days']\n"
    script += "sys.exit('negative') if days < 0 else print(json.dumps({'days': days, 'n': 1}))\n"
    bench.write("suite/echo/scripts/plan.py", script)
    bench.write("suite/in.json", {"days": 2})
    case = {
        "id": "plan",
        "command": ["python3", "-S", "echo/scripts/plan.py", "{input}"],
        "input": "in.json",
        "invariants": [{"id": "days", "type": "equals", "path": "$.days", "value": 2}],
        "negatives": [{"id": "neg", "edit": {"path": "$.days", "set": -1}, "stderr": "negative"}],
    }
    failing = [{"id": "days", "type": "equals", "path": "$.days", "value": 3}]
    cases = [case, {**case, "id": "off", "invariants": failing, "negatives": []}]
    bench.write("suite/verify.json", {"skill": "echo", "cases": cases})
