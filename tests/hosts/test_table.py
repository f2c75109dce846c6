"""A host is one module and one row, and is imported only when it is used."""

import json
import subprocess
import sys

from aissert.hosts.base import AgentHost, Host
from aissert.hosts.table import HOSTS
from support.bench import SCRIPTS, copy_plugin, item

TOY = """
from ..core.request import Reply
from .base import Host


class ToyHost(Host):
    def complete(self, request, timeout):
        return Reply("Up.", self.settings.model)
"""
ROW = 'HOSTS = {\n    "toy": HostRow("toy:ToyHost", Capabilities(judges=True)),\n'


def test_a_new_host_is_one_module_and_one_row(bench, tmp_path):
    scripts = copy_plugin(tmp_path / "plugin") / "skills" / "aissert" / "scripts"
    hosts = scripts / "aissert" / "hosts"
    (hosts / "toy.py").write_text(TOY)
    (hosts / "table.py").write_text((hosts / "table.py").read_text().replace("HOSTS = {\n", ROW))
    bench.golden(item("Go.", checks=[{"type": "contains", "value": "Up."}]))
    manifest = json.loads(bench.read("golden/manifest.json"))
    bench.write("golden/manifest.json", {**manifest, "defaults": {"min_check_pass_rate": 1}})
    words = bench.eval_words("--json", "--model", "toy-1", backend=["--backend", "toy"])

    ran = bench.run(*words, script=scripts / "run.py")

    assert ran.code == 0, ran.err
    assert ran.json["backends"] == {"target": "toy", "judge": "toy"}
    assert {call["model"] for call in bench.calls()} == {"toy-1"}
    assert "invalid choice: 'toy'" in bench.run(*words).err


def test_every_row_claims_only_what_its_adapter_has():
    for name, row in HOSTS.items():
        adapter, can = row.load(), row.capabilities
        assert issubclass(adapter, AgentHost) == can.agent == bool(row.session_variable), name
        assert (adapter.open is not Host.open) == can.workspace, name
        assert bool(row.service) == (can.has_url or can.native_decisions), name


def test_no_adapter_is_imported_before_it_is_chosen():
    program = (
        f"import sys; sys.path.insert(0, {str(SCRIPTS)!r});"
        "import aissert.hosts.choose, aissert.hosts.dispatch; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-IS", "-B", "-c", program], capture_output=True)
    modules = set(loaded.stdout.decode().split())
    assert "aissert.hosts.table" in modules
    assert not modules & {row.load().__module__ for row in HOSTS.values()}
    assert not modules & {"http.client", "http.server"}
