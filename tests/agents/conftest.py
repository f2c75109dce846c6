import shlex
import shutil
import sys

import pytest

from support.bench import ROOT


@pytest.fixture
def example(bench):
    """A copy of the example scenarios, as suite/."""
    return shutil.copytree(ROOT / "golden/example-scenarios", bench.dir / "suite")


@pytest.fixture
def agent():
    """The options that choose the example's own agent."""
    if sys.platform == "win32":
        pytest.skip("fixture commands are shell scripts")
    program = ROOT / "golden/example-scenarios/agent/agent.py"
    return ["--command", shlex.join([sys.executable, "-S", str(program)])]
