"""The Action's own step, run as a runner would run it."""

import re
import signal
import textwrap

from .bench import ROOT, wait_for

ACTION = (ROOT / "action.yml").read_text(encoding="utf-8")


def shell_steps(text):
    steps = re.finditer(
        r"^( *(?:- )?)run: (.*\n(?:\1 .*\n)*)", text.replace("- run", "  run"), re.M
    )
    return [textwrap.dedent(step[2].removeprefix("|\n")) for step in steps]


def run_action(bench, root=ROOT, cancel_when=None, **inputs):
    """The result also has the step's `summary` and `outputs`."""
    summary, outputs = bench.write(bench.tmp / "s", ""), bench.write(bench.tmp / "o", "")
    for variable, name in re.findall(r"(INPUT_\w+): \$\{\{ inputs\.(\w+) \}\}", ACTION):
        bench.env[variable] = inputs.get(name, "")
    bench.env.update(
        GITHUB_ACTION_PATH=str(root),
        GITHUB_JOB="skills",
        GITHUB_OUTPUT=str(outputs),
        GITHUB_STEP_SUMMARY=str(summary),
        RUNNER_TEMP=str(bench.tmp),
    )
    (step,) = shell_steps(ACTION)
    child = bench.start("-eo", "pipefail", "-c", step, program=["bash"])
    if cancel_when:
        wait_for(cancel_when)
        child.send_signal(signal.SIGINT)
    ran = bench.finish(child)
    ran.summary = bench.read(summary)
    ran.outputs = dict(line.split("=", 1) for line in bench.read(outputs).splitlines())
    return ran
