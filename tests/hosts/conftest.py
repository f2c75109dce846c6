import os
from contextlib import ExitStack, closing
from pathlib import Path
from unittest import mock

import pytest

from aissert.core.request import TARGET, ModelRef, Request, Slot
from aissert.core.workspace import AgentConfig, Workspace
from aissert.hosts.base import HostSettings, agent_adapter
from aissert.hosts.trials import TrialRunner
from aissert.suites.skill_files import load_skill
from support.bench import SKILL


class Worker:
    """A real host's adapter in this process, which sees only the bench's environment."""

    def __init__(self, bench, stack):
        self._bench, self._stack, self._hosts = bench, stack, {}

    def host(self, name):
        if name not in self._hosts:
            self._stack.enter_context(mock.patch.dict(os.environ, self._bench.env, clear=True))
            self._stack.enter_context(mock.patch("tempfile.tempdir", str(self._bench.tmp)))
            host = agent_adapter(name)(HostSettings(name, folder=self._bench.dir))
            self._hosts[name] = self._stack.enter_context(closing(host))
        return self._hosts[name]

    def trial(self, name, skill=SKILL, session=None, **config):
        """`skill` is the text of a SKILL.md, or its path."""
        path = skill if isinstance(skill, Path) else self._bench.write("echo/SKILL.md", skill)
        place = Workspace(load_skill(path, ""), AgentConfig(**config), (), session=session)
        request = Request(Slot("a", 1, TARGET), ModelRef(name), {"input": "Go."}, workspace=place)
        return TrialRunner().run(self.host(name), request, 120)


@pytest.fixture
def worker(bench):
    with ExitStack() as stack:
        yield Worker(bench, stack)
