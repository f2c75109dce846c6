"""The rules that DESIGN.md gives for the tree."""

import ast
import importlib.util
import sys

import pytest

from support.bench import ROOT, SCRIPTS

LAYERS = [
    "cli",
    "workflows",
    "suites",
    "grading",
    "runs",
    "hosts",
    "report",
    "checks",
    "stats",
    "formats",
    "core",
]


def imports(path):
    package = ".".join(path.relative_to(SCRIPTS).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield importlib.util.resolve_name("." * node.level + (node.module or ""), package)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down_and_use_the_standard_library_only(layer):
    allowed = set(LAYERS[LAYERS.index(layer) :])
    standard = getattr(sys, "stdlib_module_names", None)
    for path in (SCRIPTS / "aissert" / layer).rglob("*.py"):
        for name in imports(path):
            top, *below = name.split(".")
            if top == "aissert":
                assert not below or below[0] in allowed, f"{path} imports {name}"
                if layer in ("suites", "grading") and below[:1] == ["hosts"]:
                    assert below == ["hosts", "table"], f"{path} asks more than what a host can do"
            else:
                assert standard is None or top in {*standard, "_typeshed"}, f"{path} imports {name}"


def test_only_the_command_line_knows_argparse():
    package = SCRIPTS / "aissert"
    users = {path for path in package.rglob("*.py") if "argparse" in set(imports(path))}
    assert {path.parent for path in users} == {package / "cli"}


def test_every_agent_is_tool_less_and_free_of_memory():
    agents = list((ROOT / "agents").glob("*.md"))
    assert len(agents) == 8
    for path in agents:
        header = path.read_text(encoding="utf-8").split("---")[1].splitlines()
        assert {"tools: []", "omitClaudeMd: true", "model: inherit"} <= set(header)


def test_the_tree_holds_nothing_that_a_host_would_refuse_or_load_by_mistake():
    assert not (ROOT / "bin").exists() and not (ROOT / "CLAUDE.md").exists()
    assert not [path for path in (ROOT / "skills").rglob("*") if path.is_symlink()]
    assert set(ROOT.glob("skills/**/SKILL.md")) == set(ROOT.glob("skills/*/SKILL.md"))
