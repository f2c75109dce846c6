"""Which files count towards a skill, and which an agent is given."""

import json
import os
import shutil
from types import SimpleNamespace

import pytest

from aissert.core.evidence import Evidence
from aissert.core.request import LOCAL, TARGET, Slot
from aissert.core.skill_reads import changed_reads, reads_of
from aissert.core.workspace import AgentConfig, Workspace
from aissert.hosts.mount import denied_paths, mount
from aissert.hosts.tool_uses import tool_use
from aissert.suites import skill_scope
from aissert.suites.answer_keys import hidden_from_agents
from aissert.suites.file_tree import one_look
from aissert.suites.golden.spec import Spec
from aissert.suites.golden.staleness import outdated_reads, with_reads
from aissert.suites.skill_files import load_plugin, load_skill
from aissert.suites.skill_texts import target_system, texts_of

MANIFEST = ".claude-plugin/plugin.json"
ENTRY = "skills/bus/SKILL.md"
HOOK = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}"/tools/start.sh'}
SERVER = {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server/main.js"]}
COUNTED = {
    MANIFEST: {"name": "town", "version": "1.0.0", "skills": ["./skills/bus", "./skills/tram"]},
    ENTRY: (
        "---\nname: bus\ndescription: Buses.\n---\nUpdate the user's README.md and docs/.\n"
        "See [style](../../shared/style.md#top), ${CLAUDE_PLUGIN_ROOT}/data/stops.csv, "
        "`skills/tram/fares.md`, [notes](../../shared/my%20notes.md), `../../shared/to do.md`, "
        "${CLAUDE_PLUGIN_ROOT}/rules/<town>.md and ..\\..\\shared\\win.md.\n"
    ),
    "skills/bus/README.md": "Back to the [index](../../README.md).",
    "skills/bus/plan.py": 'sys.path.append(Path(__file__).parents[2] / "lib" / "py")\nimport os',
    "skills/bus/write.py": 'open("README.md"); Path("docs")',
    "skills/tram/fares.md": "Fares. See zones.md.",
    "skills/tram/zones.md": "Zones.",
    "shared/style.md": "Be brief, as in tone.md.",
    "shared/tone.md": "Kind. See style.md.",
    "shared/my notes.md": "Notes.",
    "shared/to do.md": "Tasks.",
    "shared/win.md": "Windows.",
    "data/stops.csv": "stop\n",
    "rules/leeds.md": "Rules.",
    "lib/py/times.py": "",
    "hooks/hooks.json": {"description": "See README.md", "hooks": {"Stop": [{"hooks": [HOOK]}]}},
    "tools/start.sh": '. "$(dirname "$0")/common.sh"',
    "tools/common.sh": "",
    "agents/driver.md": "Drive by ${CLAUDE_PLUGIN_ROOT}/RULES.md.",
    "RULES.md": "Keep to the docs. Use the tools.",
    ".mcp.json": {"mcpServers": {"depot": SERVER}},
    "server/main.js": 'require("./routes")',
    "server/routes.js": "",
}
OTHERS = {
    "README.md": "[bus](skills/bus/SKILL.md), [tram](skills/tram/SKILL.md)",
    "CHANGELOG.md": "1.0.0",
    "docs/guide.md": "Guide.",
    "hooks/README.md": "About the hooks.",
    "shared/unused.md": "Unused.",
    "tools/release.py": "import version",
    "tools/version.py": "",
    "commands/ride.md": "---\ndescription: Ride.\n---\nRide.",
    "skills/tram/SKILL.md": "---\nname: tram\ndescription: Trams.\n---\nTrams.",
    "skills/evals/SKILL.md": "---\nname: evals\ndescription: A skill of that name.\n---\n",
}
KEYS = {
    "skills/bus/evals/evals.json": {"evals": [{"prompt": "?", "expected_output": "KESTREL"}]},
    "skills/bus/evals/files/x.csv": "KESTREL",
    "skills/bus/queries.json": [{"query": "KESTREL", "should_trigger": True}],
    "skills/bus/queries.csv": "My queries\r\nQuery;Should trigger\r\nKESTREL;yes".encode("utf-16"),
    "skills/bus/imported.yaml": "- KESTREL",
    "skills/bus/old/calls.jsonl": "KESTREL",
    "skills/bus/old/run.json": "KESTREL",
    "skills/tram/evals.json": "KESTREL",
    "skills/tram/cases.csv": "KESTREL",
    "skills/tram/checks/one/prompt.md": "KESTREL",
    "skills/tram/checks/one/graders/right.md": "KESTREL",
    "skills/tram-workspace/eval-1/eval_metadata.json": "KESTREL",
    "skills/tram-workspace/eval-1/outputs/answer.md": "KESTREL",
    "evals/late/case.yaml": "KESTREL",
    "sets/tram/manifest.json": {
        "target_skill": "tram",
        "imported_from": ["../../skills/tram/cases.csv"],
    },
    "sets/tram/items/a.json": "KESTREL",
    "../golden/bus/manifest.json": {
        "target_skill": "bus",
        "imported_from": ["../../town/skills/bus/imported.yaml", "../../town"],
    },
}


@pytest.fixture
def town(bench):
    for name, content in {**COUNTED, **OTHERS, **KEYS}.items():
        bench.write(os.path.normpath(f"town/{name}"), content)
    return bench.dir.resolve() / "town"


def bus(town, **how):
    return load_skill(town / "skills/bus", "", **how)


def test_a_skill_is_its_folder_what_loads_with_it_and_what_those_name(town):
    skill = bus(town)
    assert set(skill.files) == set(COUNTED)
    assert set(skill.contents.mounted) == {*COUNTED, *OTHERS}


@pytest.mark.parametrize("is_deleted", [False, True])
def test_its_inputs_are_those_files_also_once_they_are_gone(town, is_deleted):
    gone = ["shared/tone.md", "server/routes.js", "RULES.md", "skills/bus/write.py"]
    gone += ["README.md", "skills/tram/SKILL.md", "skills/bus/evals/evals.json"]
    for name in gone if is_deleted else ():
        (town / name).unlink()
    for name in ("lib", "skills/bus/evals") if is_deleted else ():
        shutil.rmtree(town / name)
    inputs = bus(town).inputs
    assert {n for n in (*COUNTED, *OTHERS, *KEYS) if inputs.touches(town / n)} == set(COUNTED)
    assert inputs.touches(town) and inputs.touches(town / "skills/bus/new.md")
    assert not inputs.touches(town / "skills/bus/__pycache__/plan.pyc")


def test_a_link_counts_where_it_leads(town, bench):
    outside = bench.write("elsewhere/x.md", "Far.").resolve()
    (town / "skills/bus/far.md").symlink_to(outside)
    before = bus(town).hash
    outside.write_text("Near.")
    assert bus(town).hash != before
    outside.unlink()
    assert bus(town).inputs.touches(outside)
    assert not bus(town).inputs.touches(outside.with_name("y.md"))


@pytest.mark.parametrize(
    ("change", "counts"),
    [
        ({"version": "1.0.1", "description": "See docs/guide.md", "author": {"name": "qa"}}, False),
        ({"skills": ["./skills/bus", "./skills/tram", "./skills/evals"]}, False),
        ({"name": "city"}, True),
        ({"mcpServers": {"other": {"command": "x"}}}, True),
    ],
)
def test_a_manifest_counts_for_what_it_loads(town, change, counts):
    before = bus(town).hash
    (town / MANIFEST).write_text(json.dumps(COUNTED[MANIFEST] | change))
    assert (bus(town).hash != before) == counts


@pytest.mark.parametrize(
    ("name", "old", "new", "changed"),
    [
        ("README.md", "bus", "coach", []),
        ("skills/tram/SKILL.md", "description: Trams", "description: Buses", ["listed", "plugin"]),
        ("commands/ride.md", "description: Ride", "description: Buses", ["listed", "plugin"]),
        ("skills/tram/SKILL.md", "\nTrams.", "\nRails.", ["plugin"]),
    ],
)
def test_triggers_and_scenarios_keep_what_they_are_shown(town, name, old, new, changed):
    def hashes():
        skills = (bus(town), bus(town, is_listed=True), load_plugin(town))
        return dict(zip(("invoked", "listed", "plugin"), (skill.hash for skill in skills)))

    before = hashes()
    (town / name).write_text(OTHERS[name].replace(old, new))
    assert [how for how, mark in hashes().items() if mark != before[how]] == changed


def test_no_answer_is_mounted_or_told_also_through_a_link(town, bench):
    bench.write("other/SKILL.md", "Other.")
    links = {
        "a.json": "evals/evals.json",
        "b": "../../evals",
        "c.json": bench.write("other/evals/more.json", "KESTREL"),
        "d.json": "old/run.json",
        "e": "../../sets/tram/items",
        "f.csv": "../tram/cases.csv",
        "g": bench.write("runs/one/run.json", "KESTREL").parent,
        "h.txt": bench.write("runs/one/calls.jsonl", "KESTREL"),
        "evals/files/given.md": "../../README.md",
        "../evals/evals.json": bench.write("town/data/kept-here.txt", "KESTREL"),
    }
    for name, target in links.items():
        (town / "skills/bus" / name).symlink_to(target)
    skill = bus(town)
    mount(skill, bench.dir / "copy")
    copied = [file for file in (bench.dir / "copy").rglob("*") if file.is_file()]
    assert {f.relative_to(bench.dir / "copy").as_posix() for f in copied} == {*COUNTED, *OTHERS}
    assert "KESTREL" not in target_system(skill) + "".join(texts_of(skill).values())


def test_an_evals_folder_with_no_case_is_the_skills_own_if_it_says_so(bench):
    skill = bench.write("grade/SKILL.md", "Run evals/score.py.").parent
    bench.write("grade/evals/score.py", "")
    assert set(load_skill(skill, "").files) == {"SKILL.md", "evals/score.py"}
    bench.write("grade/evals/evals.json", "{}")
    assert set(load_skill(skill, "").files) == {"SKILL.md"}


OTHER_TOOLS_CASES = {
    "promptfooconfig.yaml": "tests: file://rows.csv",
    "rows.csv": "ask,__expected\nWhich gate?,contains:7",
    "tests/gates.yaml": "- vars: {ask: Which gate?}\n  assert: [{type: contains, value: '7'}]",
    "evals-old.json": {"evals": [{"prompt": "Which gate?", "expected_output": "7"}]},
}


def test_other_tools_cases_are_not_mounted_unless_the_skill_uses_them(bench):
    bench.write(".claude-plugin/plugin.json", {"name": "town"})
    kept = {
        "SKILL.md": "Start from sample.yaml.",
        "sample.yaml": OTHER_TOOLS_CASES["tests/gates.yaml"],
        "assets/promptfooconfig.yaml": OTHER_TOOLS_CASES["promptfooconfig.yaml"],
        "fares.csv": "zone,expected\n1,2",
        "voice.json": {"prompt": "Be kind."},
    }
    for name, content in (OTHER_TOOLS_CASES | kept).items():
        for skill in ("bus", "tram"):
            bench.write(f"skills/{skill}/{name}", content)
    mounted = set(load_skill(bench.dir / "skills/bus", "").contents.mounted)
    wanted = {f"skills/{skill}/{name}" for skill in ("bus", "tram") for name in kept}
    assert mounted == {".claude-plugin/plugin.json", *wanted}


def denied(project, skill):
    return denied_paths(Workspace(skill, AgentConfig(), hidden_from_agents(project, [skill])))


def test_the_originals_are_hidden_and_nothing_else(town, bench):
    for name in ("runs/one/run.json", "runs/one/calls.jsonl"):
        bench.write(name, "")
    hidden = denied(bench.dir, bus(town))

    def is_hidden(name):
        return any((town / name).resolve().is_relative_to(place) for place in hidden)

    assert all(map(is_hidden, (*KEYS, "../runs/one/run.json", "../.git/HEAD")))
    assert not any(map(is_hidden, (*COUNTED, *OTHERS)))


def test_many_siblings_without_a_plugin_are_hidden_as_one_folder(bench):
    for number in range(70):
        bench.write(f"skills/s{number}/SKILL.md", "Help.")
        bench.write(f"skills/s{number}/evals/evals.json", "{}")
    skills = bench.dir.resolve() / "skills"
    hidden = denied(bench.dir, load_skill(skills / "s0", ""))
    assert skills in hidden and len(hidden) < 5
    (skills / "s0/node_modules").mkdir()  # the copy links to it
    hidden = denied(bench.dir, load_skill(skills / "s0", ""))
    assert skills not in hidden and skills / "s69/evals" in hidden


def test_one_look_hashes_each_file_once_and_then_forgets(town, monkeypatch):
    hashed, real = [], skill_scope.file_hash
    monkeypatch.setattr(skill_scope, "file_hash", lambda path: hashed.append(path) or real(path))
    with one_look():
        before = [load_skill(town / "skills" / name, "").hash for name in ("bus", "tram", "evals")]
    assert len(hashed) == len(set(hashed)) and town / "README.md" not in hashed
    (town / "agents/driver.md").write_text("Walk.")
    assert bus(town).hash != before[0]


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "read"),
    [
        ("Read", {"file_path": "/t/plugins/0/README.md"}, "", ["README.md"]),
        ("Read", {"file_path": "README.md"}, "", []),
        ("Read", {"file_path": "/t/plugins/0/shared/style.md"}, "", []),
        ("Read", {"file_path": "/t/plugins/0/docs/new.md"}, "", ["docs/new.md"]),
        ("Bash", {"command": "cat ../plugins/0/docs/*.md"}, "", ["docs/guide.md"]),
        ("Bash", {"command": "cat ../../CHANGELOG.md"}, "", ["CHANGELOG.md"]),
        (
            "Bash",
            {"command": "cd /t/plugins/0/tools && python3 'release.py'"},
            "",
            ["tools/release.py", "tools/version.py"],
        ),
        ("Grep", {"pattern": "G"}, "/t/plugins/0/docs/guide.md:1:Guide.", ["docs/guide.md"]),
        ("Glob", {"pattern": "**"}, "/t/plugins/0/docs/guide.md", []),
        ("Skill", {"skill": "town:tram"}, "", ["skills/tram/SKILL.md"]),
    ],
)
def test_what_a_call_shows_to_have_been_read(town, tmp_path, tool, arguments, result, read):
    call = tool_use(tool, arguments, result, tmp_path / "a/b/workspace", error=False, denied=False)
    assert list(reads_of([call], bus(town), "plugins/0")) == read


@pytest.mark.parametrize("copy", ["/tmp/aissert-1/plugin", ".agents"])
def test_a_trial_of_the_first_release_has_its_reads_found_in_its_calls(town, tmp_path, copy):
    paths = ("docs/guide.md", "shared/unused.md", "skills/bus/evals/evals.json")
    command = {"command": "cat " + " ".join(f"{copy}/{path}" for path in paths)}
    call = tool_use("Bash", command, "", tmp_path, error=False, denied=False)
    spec = Spec("eval", LOCAL, LOCAL, None, {}, skill_files=dict(bus(town).contents.whole))
    for name in ("docs/guide.md", "skills/bus/evals/evals.json", "README.md"):
        (town / name).write_text("New.")
    evidence = with_reads(Evidence((call,)), spec, bus(town))
    assert changed_reads(evidence, [bus(town)]) == ["docs/guide.md changed"]


@pytest.mark.parametrize(("variant", "counts"), [("", True), ("small", True), ("earlier", False)])
def test_what_any_of_a_runs_models_read_makes_it_stale(town, variant, counts):
    spec = Spec("eval", LOCAL, LOCAL, None, {}, models={"": "large", "small": "small"})
    evidence = Evidence((), skill_reads={"town": {"docs/guide.md": "an older hash"}})
    trial = SimpleNamespace(slot=Slot("a", 1, TARGET, 0, variant), evidence=evidence)
    assert outdated_reads(trial, spec, bus(town)) == (["docs/guide.md changed"] if counts else [])


@pytest.mark.parametrize("source", ["./plugins/base", "base"])
def test_a_dependency_is_found_as_verify_reads_the_marketplace(bench, monkeypatch, source):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(bench.home))
    listing = {"metadata": {"pluginRoot": "./plugins"}}
    entries = ["a stray text", {"name": "base", "source": source}]
    bench.write(".claude-plugin/marketplace.json", {**listing, "plugins": entries})
    bench.write(f"plugins/base/{MANIFEST}", {"name": "base"})
    bench.write(f"plugins/kit/{MANIFEST}", {"name": "kit", "dependencies": ["base"]})
    found = load_plugin(bench.dir / "plugins/kit").dependencies["base"]
    assert found.root.samefile(bench.dir / "plugins/base")
