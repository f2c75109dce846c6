"""A check that could never fail works as it was meant, or is refused."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aissert.checks.oracles import run_oracles
from aissert.checks.subject import Subject
from aissert.checks.tool_names import lacking_tools
from aissert.checks.vocabulary import parse_check, run_check
from aissert.core.attempt import AttemptFailed
from aissert.core.errors import NoAnswer
from aissert.core.evidence import Evidence
from aissert.core.process import Children
from aissert.core.workspace import AgentConfig, Workspace
from aissert.formats.fields import Diagnostics, Fields
from aissert.hosts.oracle_commands import run_command
from aissert.hosts.table import tools_of
from aissert.hosts.tool_uses import tool_use
from aissert.suites.verify.scripts.tracebacks import without_source
from support.bench import item

posix = pytest.mark.skipif(os.name == "nt", reason="needs a shell and signals")


def parsed(kind, is_stored=False, **keys):
    fields = Fields({"type": kind, **keys}, "", Diagnostics(is_stored=is_stored))
    return parse_check(fields, "c"), fields.diagnostics.errors


def check(kind, **keys):
    rule, errors = parsed(kind, **keys)
    assert not errors
    return rule


@pytest.mark.parametrize(
    ("kind", "keys", "said"),
    [
        *(
            ("regex", {"pattern": pattern}, "matches every text")
            for pattern in ("a|", "|a", "a||b", "(a|)", r"\d*", ".*", "x?$", "^x*", r"\ba\b|")
        ),
        *(
            ("not_regex", {"pattern": pattern}, "between slashes")
            for pattern in ("/x/i", "/a b/gi", "/^Done/", r"/\bx\b/", "/a|b/", "/x/g")
        ),
        ("regex", {"pattern": "a | ", "flags": "x", "file": "f"}, "stray |"),
        ("not_contains", {"value": "\brefund\b"}, "backspace"),
        ("length", {"min": 0}, "cannot fail"),
        ("not_tool_called", {"tool": "Bash(git push:*)"}, 'Write "Bash", and'),
        ("not_tool_called", {"tool": "run", "match": "/push/i"}, "match: is between"),
        ("tool_called", {"tool": "run", "result_match": "ok|"}, "result_match: has a choice"),
        ("tool_sequence", {"steps": [{"tool": "run", "match": "a|"}]}, "steps[0].match: has"),
        ("tool_order", {"before": "run", "after": "Write(a)"}, "after: is a permission rule"),
        *(
            ("file_absent", {"path": path}, "is not expanded")
            for path in ("~/.ssh", "$HOME/x", "!(a.md)", "*.(a|b)", "f{1..3}", "${OUT}")
        ),
        ("file_absent", {"path": "{a,b}" * 12}, "too many choices"),
    ],
)
def test_it_is_refused_but_a_recorded_run_that_has_it_opens(kind, keys, said):
    assert said in "".join(parsed(kind, **keys)[1])
    assert parsed(kind, is_stored=True, **keys)[1] == []


@pytest.mark.parametrize(
    ("pattern", "having", "lacking"),
    [
        ("\brefund\b", "A refund.", "Nonrefundable."),
        ("^$", "", "a"),
        (r"^\d*$", "12", "a"),
        ("^(?!.*sorry)", "Yes.", "sorry"),
        ("^(a|)$", "a", "b"),
        (r"[|^]|a\|", "a|", "a"),
        (r"\B|x", "ab", "a"),
        ("/api/", "GET /api/x", "api"),
        ("/static/img", "/static/img", "static"),
        ("/etc/|/var/", "/var/", "etc"),
    ],
)
def test_a_pattern_that_can_go_either_way_does(pattern, having, lacking):
    rule = check("regex", pattern=pattern)
    assert [run_check(rule, Subject(text)).passed for text in (having, lacking)] == [True, False]


def test_a_grant_of_a_whole_tool_stands_for_the_tool():
    call = tool_use("Write", {"file_path": "a"}, "", Path("/"), error=False, denied=False)
    rules = [check("not_tool_called", tool=tool) for tool in ("Write(*)", "Bash(*)")]
    assert [r.passed for r in run_oracles(rules, Evidence((call,)))] == [False, True]


SERVERS = {"desk": {"tools": [{"name": "get"}]}, "wiki": {"command": "x"}}


@pytest.mark.parametrize(
    ("tool", "hosts"),
    [
        *((name, ["claude", "codex"]) for name in ("Write(*)", "bash", "mcp__desk__get")),
        ("mcp__wiki__any", ["claude", "codex"]),
        *((name, ["claude"]) for name in ("Grep", "skill", "WebFetch", "TodoWrite")),
        *((name, []) for name in ("Bsah", "Write|Edit", "mcp__desk__gte", "mcp__mail__send")),
        *((name, []) for name in ("mcp__wiki", "mcp__wiki__*")),
    ],
)
def test_a_tool_must_be_one_that_the_host_records(tool, hosts):
    config = AgentConfig(tools=("TodoWrite",), mcp=SERVERS)
    rules = [check("not_tool_sequence", steps=[{"tool": "run"}, {"tool": tool}])]
    having = [
        host
        for host in ("claude", "codex")
        if not lacking_tools(rules, host, tools_of(host, config.tools), config)
    ]
    assert having == hosts


def test_an_unknown_tool_is_refused_before_any_call(bench, claude):
    oracles = [{"type": "not_tool_called", "tool": "Bahs"}]
    bench.golden(item("Go.", oracles=oracles))
    bench.write("suite/a.json", {"task": "Go.", "script": [{"say": "No."}], "oracles": oracles})
    for words in (("eval", "golden", "--canary", "off"), ("scenario", "suite")):
        ran = bench.run(*words, "--backend", "claude")
        assert ran.code == 2 and 'names "Bahs"' in ran.err and 'Write "Bash"' in ran.err
    assert not claude.requests


def negated(command, folder):
    workspace = Workspace(None, AgentConfig(), ())
    result = run_command(command, workspace, folder, Children(), 20)
    rule = check("not_command_succeeds", command=list(command))
    return run_oracles([rule], Evidence(commands=(result,)))[0].passed


@posix
@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ((sys.executable, "gone.py"), False),
        ((sys.executable, "-m", "gone"), False),
        (("./gone.sh",), False),
        (("sh", "gone.sh"), False),
        (("bash", "gone.sh"), False),
        (("sh", "-c", "gone --now"), False),
        (("node", "gone.js"), False),
        (("grep", "secret", "gone.txt"), False),
        ((sys.executable, "-c", "import gone"), True),
        (("ls", "gone.txt"), True),
        (("sh", "-c", "kill -ABRT $$"), True),
    ],
)
def test_a_command_that_had_nothing_to_run_has_not_failed(tmp_path, command, passes):
    if command[0] == "node" and not shutil.which("node"):
        pytest.skip("needs node")
    assert negated(command, tmp_path) == passes


@posix
@pytest.mark.parametrize("script", ["kill -9 $$", "kill $$", "sh -c 'kill -9 $$'; exit $?"])
def test_a_killed_oracle_decides_nothing(tmp_path, script):
    with pytest.raises(AttemptFailed, match="was killed"):
        negated(("sh", "-c", script), tmp_path)


@posix
def test_the_reply_outlasts_a_killed_oracle(bench):
    once = f"[ -e {bench.dir}/tried ] || {{ : > {bench.dir}/tried; kill -9 $$; }}"
    bench.golden(
        item("A.", "A.", oracles=[{"type": "command_succeeds", "command": ["sh", "-c", once]}])
    )
    ran = bench.eval()
    assert ran.code == 2 and "was killed" in ran.err
    assert bench.eval().code == 0 and len(bench.jobs("target")) == 1


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import gone", "No module named 'gone'"),
        ("def rule(:", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
        ("other = 1", "no such function"),
        ("def rule(output):\n    import gone", "No module named 'gone'"),
        ("def rule(output, prices): pass", "must take the output"),
        ("def rule(output): return 0", "returned 0"),
    ],
)
def test_a_rule_that_cannot_be_used_gives_no_verdict(tmp_path, source, said):
    (tmp_path / "rules.py").write_text(source)
    with pytest.raises(NoAnswer, match=f"rules.py:rule cannot be used: .*{said}"):
        run_check(check("python", function="rules.py:rule"), Subject("1", tmp_path))


@pytest.mark.parametrize(
    ("name", "source", "counts"),
    [
        ("a.py", "import sys\nsys.exit('bad days: ' + 1)", False),
        ("a.py", "def f():\n  raise ValueError(f'bad days {x}')\nf()", False),
        ("a.py", "import warnings\nwarnings.warn('old') and 'bad days'\nexit(1)", False),
        ("a.py", "raise ValueError('bad days')", True),
        ("a.py", "raise ValueError('errors:\\n    bad days')", True),
        ("a.js", "throw new Error('bad days' + x)", False),
        ("a.js", "throw new Error('bad days')", True),
    ],
)
def test_a_message_counts_and_its_line_of_source_does_not(tmp_path, name, source, counts):
    program = sys.executable if name.endswith(".py") else shutil.which("node")
    if not program:
        pytest.skip("needs node")
    (tmp_path / name).write_text(source)
    stderr = subprocess.run([program, tmp_path / name], capture_output=True, text=True).stderr
    assert "bad days" in stderr and ("bad days" in without_source(stderr)) == counts


@pytest.mark.parametrize(
    ("text", "name", "source", "passes"),
    [
        ("100,200", "out.csv", "[100, 200]", True),
        ("100,200", "out.csv", "[100200]", False),
        ("route,low,high\nNorth,100,200", "the output", "[100, 200]", True),
        ("See:\n```csv\nlow,high\n100,200\n```\nIn all 1,000.", "a.md", "[100, 200, 1000]", True),
        ('low,high\n"100,200",5', "out.csv", "[100200, 5]", True),
        ("low;high\n100,200;5", "out.csv", "[100200, 5]", True),
        ("Dear Ola, hello\nIt is 100,200", "the output", "[100200]", True),
        ("Sum 100,200\nNet 100,200", "the output", "[100200]", True),
        ("From 100 to 200.", "the output", "low,high\n100,200", True),
        ("In all 100,200.", "the output", "low,high\n100,200", False),
        ("[Slide 7]\nUp 5[^3]", "a.pptx", "[5]", True),
    ],
)
def test_a_comma_between_cells_parts_two_numbers(text, name, source, passes):
    rule = check("numbers_trace", sources=["source"])
    assert run_check(rule, Subject(text, files={"source": source}, name=name)).passed == passes
    named_elsewhere = Subject(text, files={"source": source, name: text})
    assert run_check(rule, named_elsewhere).passed == passes


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("1e5", "[100000]", "[1, 5]"),
        ("1.2E+5", "[123000]", "[126000]"),
        ("2.5e-3", "[0.00254]", "[0.0026]"),
        ("100000", "It is 1e5.", "It is 1e6."),
        ("Commit 3e8f and 2em", "[3, 2]", "[300000000, 2]"),
        ("合計は１，２３４．５円", "[1234.5]", "[1, 234, 5]"),
        ("１．４６％です", "[0.0146]", "[1, 46]"),
        ("２．合計は100，200", "[100, 200]", "[100200, 2]"),
        ("1200", "１２００円", "１２０円"),
        ("٤٦٫٥", "[46.5]", "[46, 5]"),
    ],
)
def test_a_number_is_traced_however_it_is_written(text, right, wrong):
    rule = check("numbers_trace", sources=["s"])
    results = [run_check(rule, Subject(text, files={"s": source})) for source in (right, wrong)]
    assert [result.passed for result in results] == [True, False]
