"""The workflows that docs/ci.md gives to users, run on a scratch repository."""

import json
import re
import shlex
import shutil

import pytest

from aissert.formats.yamlfile import parse_yaml
from support.action import run_action
from support.bench import ROOT, SKILL
from support.hosts import pipeline

PAGE = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
TEXTS = {text.split()[1]: text for text in re.findall(r"```yaml\n(.*?)```", PAGE, re.S)}
CONFIG = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.S)[1])


def evaluated(text, values):
    """GitHub's expressions, as far as the page uses them: Python's `and` and `or` act alike."""

    def value(match):
        code = re.sub(r"[a-z]+\.\w+", lambda name: repr(values[name[0]]), match[1])
        return str(eval(code.replace("&&", "and").replace("||", "or")))

    return re.sub(r"\$\{\{(.*?)\}\}", value, text)


def run_job(bench, workflow, job, key="", backend="--backend claude", **more):
    """Runs the job's aissert step, where only that step's own `env` can give it a key."""
    job = parse_yaml(TEXTS[workflow], workflow)["jobs"][job]
    values = {"github.base_ref": "main", "secrets.ANTHROPIC_API_KEY": key}
    values |= {f"matrix.{name}": value for name, value in more.items()}
    values |= {f"env.{name}": evaluated(text, values) for name, text in job.get("env", {}).items()}
    (step,) = (step for step in job["steps"] if step.get("uses", "").startswith("OWNER/aissert@"))
    bench.env.pop("ANTHROPIC_API_KEY", None)
    bench.env |= {name: evaluated(text, values) for name, text in step.get("env", {}).items()}
    command = evaluated(step["with"]["command"], values)
    return run_action(bench, command=command.replace("--backend claude", backend))


@pytest.fixture
def project(bench, repo, claude):
    """The page's aissert.json. To save time: one item, a small canary, and judges on the API."""
    (bench.dir / "golden/items/b.json").unlink()
    shipped = f" --iterations 4 --canary {bench.canary()}"
    shipped += " --judge-backend anthropic --judge-model scripted"
    suites = [s | {"run": s["run"] + shipped * (s["name"] == "live")} for s in CONFIG["suites"]]
    repo.suites(*suites)
    claude.script = pipeline("Red.\nBig.")
    record = re.search(r"```sh\naissert (eval .*)", PAGE)[1] + shipped
    assert bench.run(*record.split()).code == 0
    repo.branch()
    bench.write("golden/skill/SKILL.md", SKILL + "Be brief.")
    claude.script = pipeline("Red.")
    return record


def test_the_keyless_workflow_wants_a_new_recording_and_then_sees_the_loss(bench, repo, project):
    key = bench.env["ANTHROPIC_API_KEY"]
    stale = run_job(bench, "keyless", "skills")
    assert stale.code == 2 and "Record again" in stale.summary
    bench.env["ANTHROPIC_API_KEY"] = key
    bench.run(*project.split())
    repo.commit()
    for workflow in ("keyless", "live"):  # the second as a fork's pull request
        ran = run_job(bench, workflow, "skills")
        assert ran.code == 1 and "recorded: Facts lost" in ran.summary
        assert "package: pass" in ran.summary and "live: skipped" in ran.summary
        assert ran.summary.count("## aissert ") == 1


def test_the_live_workflow_compares_with_the_bases_run(bench, repo, project):
    config = json.loads(bench.read("aissert.json"))
    repo.suites(*(suite for suite in config["suites"] if suite["name"] != "recorded"))
    ran = run_job(bench, "live", "skills", key="dummy-key-for-tests")
    assert ran.code == 1 and "live: Facts lost" in ran.summary
    assert "covered in 4 of 4, now in 0 of 4" in ran.summary


def test_the_matrix_merges_its_artifacts(bench, repo):
    """The `command` backend stands in for the host here, and the canary is a small one."""
    backend = shlex.join(["--canary", bench.canary(), *bench.backend])
    bench.rules({"role": "target", "when": "Old.", "reply": "Red."})
    kept = []
    for n in (1, 2):
        ran = run_job(bench, "shards", "shard", backend=backend, n=n)
        assert ran.code == 0
        kept.append(ran.outputs["reports"])
        shutil.rmtree(bench.dir / "shards")
    for artifact in kept:
        shutil.copytree(artifact, bench.dir, dirs_exist_ok=True)
    ran = run_job(bench, "shards", "merge")
    assert ran.code == 0 and "| recall | 0.75 |" in ran.summary


def test_they_pass_actionlint(bench):
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint on PATH; .ci/run installs it from conda-forge")
    files = [bench.write(f"{name}.yml", text) for name, text in TEXTS.items()]
    ran = bench.run(*files, program=[shutil.which("actionlint")])
    assert ran.code == 0, ran.out + ran.err
