import shutil
import sys

import pytest

from support.bench import item
from support.plugin import Plugin


class Repo:
    """The bench's project as a git repository, whose set has two items that score 1."""

    def __init__(self, bench):
        self.bench = bench
        bench.write(bench.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        bench.golden(item("Red.\nBig.", "Red.", "Big."), item("Red.\nOld.", "Red.", "Old."))
        self.git("init", "--initial-branch", "main")

    def git(self, *words):
        ran = self.bench.run(*words, program=[shutil.which("git")])
        assert ran.code == 0, ran.err

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "work")

    def branch(self):
        """Commits to main, pushes it in name, and starts a branch."""
        self.commit()
        self.git("update-ref", "refs/remotes/origin/main", "main")
        self.git("checkout", "-b", "work")

    def suites(self, *suites, **more):
        entries = [suite if isinstance(suite, dict) else {"run": suite} for suite in suites]
        self.bench.write("aissert.json", {"suites": entries, **more})

    def live(self, *more):
        return ["eval", "golden", *self.bench.backend, "--canary", self.bench.canary(), *more]

    def record(self, *more):
        return self.bench.run(*self.live("--run-dir", "runs/main", *more))

    def ci(self, *more):
        return self.bench.run("ci", "--json", *more)

    def touched(self):
        statuses = self.ci("--changed-since", "main").statuses
        return [name for name, status in statuses.items() if status != "skipped"]


@pytest.fixture
def repo(bench):
    if sys.platform == "win32":
        pytest.skip("needs git on the bench's PATH")
    return Repo(bench)


@pytest.fixture
def kit(bench, repo, serve):
    """A plugin of the skills a, b and c, with a case each, and no golden set."""
    shutil.rmtree(bench.dir / "golden")
    plugin = Plugin(bench, serve)
    for name in "abc":
        plugin.skill(name)
    repo.suites("eval skills/*")
    return plugin
