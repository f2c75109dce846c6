import shutil
import sys

import pytest

from support.bench import ROOT, SCRIPTS, Ran, share_bytecode

_LITTER = shutil.ignore_patterns("__pycache__")
_PARTS = (
    *(".agents", ".claude-plugin", ".codex-plugin", "agents", "canary", "golden/example"),
    "golden/example-improve",
    *("hooks", "scripts", "skills", ".gitignore", "LICENSE", "README.md", "pyproject.toml"),
)


class Tree:
    """A copy of this repository beside the bench's project, for a test to change."""

    def __init__(self, bench):
        self.bench, self.dir = bench, bench.dir.with_name("my clone")
        self.dir.mkdir()
        for name in _PARTS:
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, self.dir / name, ignore=_LITTER)
            else:
                shutil.copy(ROOT / name, self.dir / name)
        share_bytecode(self.dir / SCRIPTS.relative_to(ROOT))
        bench.write(bench.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")

    def write(self, name, content):
        return self.bench.write(self.dir / name, content)

    def edit(self, name, old, new):
        text = self.bench.read(self.dir / name)
        assert old in text
        self.write(name, text.replace(old, new))

    def script(self, name, *words, stdin="") -> Ran:
        return self.bench.run(*words, script=self.dir / name, stdin=stdin)

    def git(self, *words):
        ran = self.bench.run("-C", self.dir, *words, program=[shutil.which("git")])
        assert ran.code == 0, ran.err
        return ran.out.strip()

    def commit(self, message):
        if not (self.dir / ".git").exists():
            self.git("init", "--initial-branch", "main")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)

    def program(self, name, source):
        """Puts a Python program on the bench's PATH."""
        self.bench.write(self.bench.bin / name, f"#!{sys.executable} -S\n{source}").chmod(0o755)


@pytest.fixture
def tree(bench):
    return Tree(bench)


@pytest.fixture
def posix():
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell, and git on the bench's PATH")
