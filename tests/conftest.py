import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from aissert.hosts.scripted.server import ScriptedModel
from support.bench import Bench
from support.hosts import need, pinned, pipeline


@pytest.fixture
def bench(tmp_path):
    # The hosts' sandboxes put sockets in TMPDIR, whose paths must be short.
    tmp = Path(tempfile.mkdtemp(prefix="at-")).resolve()
    yield Bench(tmp_path, tmp)
    shutil.rmtree(tmp, ignore_errors=True)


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


@pytest.fixture
def codex(bench, serve):
    """The same for the pinned Codex."""
    program = pinned("AISSERT_TEST_CODEX", "node_modules/@openai/codex-*/vendor/*/bin/codex*")
    (bench.bin / program.name).symlink_to(program)
    server = serve(pipeline())
    bench.env["DUMMY_KEY"] = "dummy-key-for-tests"
    provider = f'name="m"\nbase_url="{server.url}/v1"\nenv_key="DUMMY_KEY"\nwire_api="responses"\n'
    retries = "request_max_retries=0\nstream_max_retries=0\n"
    head = 'model_provider="mock"\nanalytics.enabled=false\n[model_providers.mock]\n'
    bench.write(bench.home / ".codex/config.toml", head + provider + retries)
    return server


@pytest.fixture(params=["claude", "codex"])
def host(request, bench):
    server = request.getfixturevalue(request.param)
    server.name, bench.backend = request.param, ["--backend", request.param]
    return server


@pytest.fixture
def sandbox(bench):
    """What a host needs to run shell commands."""
    if sys.platform != "linux":
        pytest.skip("the sandboxes are tested on Linux")
    need(shutil.which("bwrap") and shutil.which("socat"), "needs bubblewrap and socat")
    bench.add_programs("bwrap", "socat")
