"""The wheel, the sdist and an install from git, each used far from the checkout."""

import shutil
import sys
import tarfile
from importlib.util import find_spec

import pytest

from aissert import __version__
from support.bench import item
from support.hosts import need


def module(bench, *words):
    ran = bench.run("-m", *words, program=[sys.executable])
    assert ran.code == 0, ran.out + ran.err


def pip(bench, command, *words):
    offline = ("--no-build-isolation", "--no-index", "--disable-pip-version-check")
    module(bench, "pip", command, *offline, *words)


def wheel(tree):
    pip(tree.bench, "wheel", "--wheel-dir", "out", tree.dir)
    return tree.bench.dir / "out" / f"aissert-{__version__}-py3-none-any.whl"


def sdist(tree):
    project, tree.bench.dir = tree.bench.dir, tree.dir
    module(tree.bench, "hatchling", "build", "--target", "sdist", "--directory", project)
    tree.bench.dir = project
    path = project / f"aissert-{__version__}.tar.gz"
    with tarfile.open(path) as archive:
        assert not [name for name in archive.getnames() if "private" in name]
    return path


def git_url(tree):
    tree.commit("feat: start")
    bare = tree.bench.tmp / "aissert.git"
    tree.git("clone", "--bare", ".", bare)
    return f"git+{bare.as_uri()}"


@pytest.mark.parametrize("source", [wheel, sdist, git_url])
def test_an_install_runs_the_demo_and_an_eval(tree, bench, posix, source):
    need(find_spec("hatchling"), "needs hatchling, which scripts/test installs")
    tree.write("golden/private/items/a.json", {})
    site = bench.dir.with_name("site")
    pip(bench, "install", "--no-compile", "--target", site, source(tree))
    shutil.rmtree(tree.dir)
    assert not list(site.rglob("private")) and (site / "aissert/py.typed").exists()
    assert (site / "aissert/_bundle/references/schemas/item.schema.json").exists()
    bench.env["PYTHONPATH"] = str(site)
    program = [site / "bin/aissert"]
    assert bench.run("--version", program=program).out == f"aissert {__version__}\n"
    demo = bench.run("demo", "--json", program=program)
    assert demo.code == 0 and demo.gate("canary_recall")["passed"]
    bench.golden(item("Red.", "Red.", "Blue."))
    ran = bench.run(*bench.eval_words("--json"), program=program)
    assert (ran.code, ran.value("precision"), ran.value("recall")) == (1, 1, 0.5)
