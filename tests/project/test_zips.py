"""The two plugin zips, and the scripts that install the working tree."""

import json
import os
import re
import shutil
import zipfile

import pytest

from aissert import __version__
from support.bench import ROOT, item

HOSTS = ["claude", "codex"]
OWN_FILES = {
    "claude": {
        ".claude-plugin/plugin.json",
        "hooks/hooks.json",
        "hooks/start.ps1",
        "hooks/relay.py",
    },
    "codex": {".codex-plugin/plugin.json", ".agents/plugins/marketplace.json"},
}


def build(tree, host, *words):
    return tree.script(f"scripts/build_{host}_plugin_zip.py", *words)


def built(tree, host):
    ran = build(tree, host, "--output", f"out/{host}.zip")
    assert ran.code == 0, ran.err
    return tree.bench.dir / "out" / f"{host}.zip"


def unpacked(tree, host):
    folder = tree.bench.dir.with_name("unpacked")
    shutil.unpack_archive(built(tree, host), folder)
    shutil.rmtree(tree.dir)
    return folder


def cli(bench, host, *words):
    ran = bench.run(*words, program=[next(bench.bin.glob(f"{host}*"))])
    assert ran.code == 0, ran.out + ran.err
    return ran


def reinstall(tree, host):
    tree.bench.add_programs("dirname")
    return tree.bench.run(program=[tree.dir / "scripts" / host / "reinstall_plugin.sh"])


@pytest.mark.parametrize("host", HOSTS)
def test_a_zip_holds_the_whole_plugin_and_nothing_else(tree, host):
    folders = [tree.dir / name for name in ("agents", "canary", "skills")]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    wanted = {path.relative_to(tree.dir).as_posix() for path in files if path.name[0] != "."}
    for stray in (
        *("golden/real/items/a.json", "tests/test_a.py", ".env", "skills/eval/notes.md"),
        *("skills/aissert/scripts/.secret.py", "skills/aissert/scripts/__pycache__/run.pyc"),
        *("skills/aissert/scripts/.venv/site.py", "agents/._judge-recall.md"),
    ):
        tree.write(stray, "STRAY")
    with zipfile.ZipFile(built(tree, host)) as archive:
        assert set(archive.namelist()) == wanted | OWN_FILES[host] | {"LICENSE", "README.md"}


@pytest.mark.parametrize(("host", "stem"), [("claude", "aissert"), ("codex", "aissert-codex")])
def test_the_bytes_do_not_depend_on_times_modes_or_line_ends(tree, host, stem):
    first = built(tree, host).read_bytes()
    tree.edit("agents/judge-recall.md", "\n", "\r\n")
    os.utime(tree.dir / "README.md", (1e9, 1e9))
    (tree.dir / "LICENSE").chmod(0o700)
    assert build(tree, host).code == 0
    assert (tree.dir / "dist" / f"{stem}-{__version__}.zip").read_bytes() == first


@pytest.mark.parametrize("host", HOSTS)
def test_disagreeing_versions_stop_the_build(tree, host):
    tree.edit("pyproject.toml", f'version = "{__version__}"', 'version = "99.0.0"')
    ran = build(tree, host, "--output", "plugin.zip")
    assert ran.code == 2 and "pyproject.toml has 99.0.0" in ran.err
    assert not (tree.bench.dir / "plugin.zip").exists()


def test_every_problem_with_the_files_is_named(tree, posix):
    (tree.dir / "agents/judge-recall.md").unlink()
    (tree.dir / "skills/eval/references").symlink_to(tree.dir / "canary")
    tree.write("hooks/hooks.json", "{")
    shutil.copytree(ROOT / "golden/example", tree.dir / "skills/aissert/references/set")
    ran = build(tree, "claude", "--output", "plugin.zip")
    assert ran.code == 2 and not (tree.bench.dir / "plugin.zip").exists()
    for problem in (
        "agents/judge-recall.md: is missing",
        "skills/eval/references: is a symlink",
        "hooks.json: line 1: is not valid JSON",
        "set/manifest.json: belongs to a golden set",
    ):
        assert problem in ran.err


def test_an_output_that_cannot_be_written_is_a_short_error(tree):
    ran = build(tree, "codex", "--output", tree.dir)
    assert ran.code == 2 and f"error: {tree.dir}: " in ran.err


@pytest.mark.parametrize("host", HOSTS)
def test_an_unpacked_zip_runs_an_eval_and_stays_unchanged(tree, bench, host):
    folder = unpacked(tree, host)
    launcher, before = folder / "skills/aissert/scripts/run.py", set(folder.rglob("*"))
    bench.golden(item("Red.", "Red.", "Blue."))
    del bench.env["PYTHONPYCACHEPREFIX"]
    ran = bench.run(*bench.eval_words("--json", "--canary", bench.canary()), script=launcher)
    assert (ran.code, ran.value("precision"), ran.value("recall")) == (1, 1, 0.5)
    assert "not part of this copy" in bench.run("demo", script=launcher).err
    assert set(folder.rglob("*")) == before


def test_claude_code_loads_its_zip(tree, bench, claude):
    words = ("--plugin-dir", built(tree, "claude"), "--output-format", "stream-json", "--verbose")
    ran = cli(bench, "claude", "-p", "/aissert:smoke golden_set=MY-SET", *words)
    events = map(json.loads, ran.out.splitlines())
    start = next(event for event in events if event.get("subtype") == "init")
    assert {"aissert:eval", "aissert:smoke"} <= set(start["skills"])
    assert "aissert:judge-recall" in start["agents"] and not start.get("plugin_errors")
    assert re.search(r'run\.py" smoke .*golden_set=MY-SET', claude.requests[0].user_text)


def test_codex_installs_and_loads_its_zip(tree, bench, codex):
    cli(bench, "codex", "plugin", "marketplace", "add", unpacked(tree, "codex"))
    cli(bench, "codex", "plugin", "add", "aissert@aissert")
    cli(bench, "codex", "exec", "--skip-git-repo-check", "$aissert:smoke")
    assert "<name>aissert:smoke</name>" in codex.requests[0].user_text


@pytest.mark.parametrize("host", HOSTS)
def test_reinstalling_replaces_the_copy_unless_the_tree_is_broken(tree, bench, host, request):
    request.getfixturevalue(host)

    def installed():
        (copy,) = bench.home.glob(f".{host}/plugins/cache/aissert/aissert/*/skills/eval/SKILL.md")
        return bench.read(copy)

    assert reinstall(tree, host).code == 0
    tree.write("skills/eval/SKILL.md", installed() + "EDITED\n")
    assert reinstall(tree, host).code == 0 and "EDITED" in installed()
    (tree.dir / "agents/judge-recall.md").unlink()
    ran = reinstall(tree, host)
    assert ran.code == 2 and "judge-recall.md: is missing" in ran.err and "EDITED" in installed()


@pytest.mark.parametrize("host", HOSTS)
def test_reinstalling_needs_the_host_and_uses_the_chosen_python(tree, bench, host, posix):
    ran = reinstall(tree, host)
    assert ran.code == 2 and f"{host}: is not on PATH" in ran.err
    tree.program(host, "raise SystemExit('the host was reached')")
    tree.program("my python", "raise SystemExit(7)")
    bench.env["AISSERT_PYTHON"] = "my python"
    ran = reinstall(tree, host)
    assert (ran.code, ran.err) == (7, "")
