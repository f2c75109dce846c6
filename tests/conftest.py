from contextlib import ExitStack

import pytest

from aissert.backends.scripted.server import ScriptedModel
from support.bench import Bench
from support.hosts import pinned, pipeline


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def serve():
    """Starts scripted models, which last until the test ends."""
    with ExitStack() as stack:
        yield lambda script: stack.enter_context(ScriptedModel(script))


@pytest.fixture
def claude(bench, serve):
    """Puts the pinned Claude Code on the bench's PATH, and returns the model that it talks to."""
    program = pinned("AISSERT_TEST_CLAUDE", "node_modules/@anthropic-ai/claude-code-*/claude*")
    (bench.bin / program.name).symlink_to(program)
    server = serve(pipeline())
    bench.env.update(
        ANTHROPIC_BASE_URL=server.url,
        ANTHROPIC_API_KEY="dummy-key-for-tests",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )
    return server
