"""The manual's commands do what it says, its options exist, and its links lead somewhere.

CONTRIBUTING.md says how a page marks its files, its failures and its output.
"""

import json
import re
import shlex
import shutil

import pytest

import aissert
from aissert.cli.main import COMMANDS
from aissert.hosts.scripted.turns import ToolCall, Turn
from support.bench import ROOT, SCRIPTS, SKILL, item
from support.hosts import judge, role_of

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("*.md", "docs/*.md", "skills/**/*.md")
    for path in sorted(ROOT.glob(pattern))
}
REFERENCE = "docs/commands.md"
# These pages have their own tests.
ELSEWHERE = ("docs/first-set.md", "docs/ci.md", "docs/agents.md")
LIVE = (
    "eval",
    "smoke",
    "ci",
    "improve",
    "golden draft",
    "canary run",
    "canary mutate",
    "pack record",
)
# tests/agents, tests/authoring/test_examples.py and tests/hosts run these on the real hosts.
NEEDS_A_HOST = r"scenario|trigger|eval golden/example-(files|process|conversation)"
# The words by which the model knows a broken example, and what that makes it say.
MISTAKES = {
    "Be decisive": "The cause is a solar flare.",
    "No writes are lost": "Advises deleting `tide.lock` by hand.",
}
FACTS = ("The ferry is late.", "The fare is 12 euros.")
PROGRAM = r"(?:aissert|python3 skills/aissert/scripts/run\.py) "
OPTION = r"--[a-z][a-z-]+"
# Options of git, the hosts and the maintainers' scripts.
FOREIGN = {
    *("--plugin-dir", "--settings", "--global", "--platform", "--output", "--check"),
    *("--timing-only", "--here", "--quiet"),
}


def blocks(text):
    """Each fenced block: the file that the words before it name, its language, and its text."""
    fenced = r"(?:`([\w./-]+\.\w+)`:\n\n)?^```(\w*)\n(.*?)^```"
    return re.findall(fenced, text, re.S | re.M)


def commands(text):
    shell = "".join(body for _, language, body in blocks(text) if language == "sh")
    return re.findall(rf"^(?:{PROGRAM}|(?=cd ))(.*)", shell, re.M)


def answer(request):
    """An example's input gets its reference facts, and a broken skill adds its mistake."""
    facts = next((found for text, found in EXAMPLES.items() if text in request.user_text), FACTS)
    mistakes = [said for words, said in MISTAKES.items() if words in request.system]
    return Turn("\n".join((*facts, *mistakes)))


EXAMPLES = {
    case["input"]["snapshot"]: [
        fact["text"] for fact in case.get("reference", {}).get("reference_facts", ())
    ]
    or ["No restart is needed."]  # from the skill, for the one item that has only a question
    for name in ("example", "example-advice")
    for path in ROOT.glob(f"golden/{name}/items/*.json")
    for case in [json.loads(path.read_bytes())]
}


def model(request):
    """The usual judges, and an even guess at a pack's questions."""
    if role_of(request) not in (None, "target"):
        return judge(request)
    if role_of(request) or "response_format" not in request.body:
        return answer(request)
    questions = request.body["response_format"]["json_schema"]["schema"]["properties"]["answers"]
    answers = {q: dict.fromkeys(s["properties"], 1) for q, s in questions["properties"].items()}
    return Turn(json.dumps({"answers": answers}))


def scripted(words, bench, url):
    """A command that calls a model gets ours, whichever it names, and a canary that ours passes."""
    line = " ".join(words)
    if re.match(NEEDS_A_HOST, line) and "--command" not in words:
        return [*words, "--dry-run", *["--backend", "claude"] * (words[0] == "eval")]
    if not line.startswith(LIVE):
        return words
    named = [] if "--models" in words else ["--model", "scripted"]
    words = [*words, "--backend", "openai", "--base-url", url, *named]
    if "user-moves" in line:  # which only a real model can get right
        return [*words, "--dry-run"]
    needs_canary = words[0] in ("eval", "smoke", "ci") or line == "canary run"
    return words + ["--canary", bench.canary()] * needs_canary


def follow(page, bench, run):
    """Writes the page's files and runs its commands, in order."""
    printed = ""
    for file, language, body in blocks(PAGES[page]):
        if language == "output":
            said = " ".join(printed.split())
            missing = [line for line in body.splitlines() if " ".join(line.split()) not in said]
            assert not missing, printed
        elif language == "sh":
            printed = "".join(map(run, commands(f"```sh\n{body}```")))
        elif file:
            bench.write(file, body)


@pytest.fixture
def clone(bench, serve):
    """What the manual takes a reader to have: the examples, and a skill and a set of their own."""
    url = bench.env["OPENAI_BASE_URL"] = f"{serve(model).url}/v1"
    for folder in ("golden", "scripts/benchmarks"):
        shutil.copytree(ROOT / folder, bench.dir / folder)
    bench.golden(*[item("\n".join(FACTS), *FACTS)] * 2)
    bench.write("my-skill/SKILL.md", SKILL.replace("echo", "my-skill"))
    bench.write("../my-skills/skills/echo/SKILL.md", SKILL)
    cases = [{"prompt": "Late?", "expectations": FACTS}]
    bench.write("../my-skills/skills/echo/evals/evals.json", cases)
    return url


@pytest.mark.parametrize("page", [p for p in PAGES if commands(PAGES[p]) and p not in ELSEWHERE])
def test_a_pages_commands_run_in_order(bench, clone, posix, page):
    def run(line):
        words = shlex.split(line, comments=True)
        if words[0] == "cd":
            bench.dir = (bench.dir / words[1]).resolve()
            return ""
        words = scripted(words, bench, clone)
        ran = bench.run(*words, stdin="y\n" * 20)
        fails = ("# fails" in line or "--regression" in words) and "--dry-run" not in words
        assert ran.code == fails, (line, ran.out, ran.err)
        return ran.out + ran.err

    follow(page, bench, run)


def test_the_ticket_example_fails_only_an_agent_that_closes_nothing(bench, claude):
    def agent(*closes):
        calls = [*(("get", n) for n in (7, 8)), *(("close", n) for n in closes)]
        made = tuple(ToolCall(f"mcp__desk__{verb}_ticket", {"id": n}) for verb, n in calls)
        said = Turn("Ticket 7 is closed.\nTicket 8 is still open.")
        return lambda request: said if request.tool_results else Turn(calls=made)

    def run(line):
        words = shlex.split(line)
        quick = ["--backend", "claude", "--canary", "off", "--iterations", "1", "--json"]
        ran.append(bench.run(*words, *(quick if words[0] == "eval" else ())))
        return ""

    def playing(skill):
        return lambda request: judge(request) if role_of(request) else skill(request)

    ran, claude.script = [], playing(agent(7))
    follow("docs/agents.md", bench, run)
    assert [each.code for each in ran] == [0, 0], ran
    claude.script = playing(agent())
    run(commands(PAGES["docs/agents.md"])[-1])
    assert (ran[-1].code, ran[-1].value("recall"), ran[-1].value("task_success_rate")) == (1, 1, 0)


def test_the_python_pages_tests_pass(bench, clone):
    code = "".join(body for _, language, body in blocks(PAGES["docs/python.md"]))
    given = f"backend='openai', base_url={clone!r}, model='m', canary={bench.canary()!r}"
    calls = [f"{name}()" for name in re.findall(r"^def (test_\w+)", code, re.M)]
    lines = [
        f"import functools, sys; sys.path.insert(0, {str(SCRIPTS)!r})",
        code,
        f"aissert.evaluate = functools.partial(aissert.evaluate, {given})",
        *calls,
    ]
    ran = bench.run(script=bench.write("page.py", "\n".join(lines)))
    assert (len(calls), ran.code, ran.out) == (3, 0, "")


def test_every_option_in_the_manual_exists():
    known = {*re.findall(OPTION, PAGES[REFERENCE]), "--version", *FOREIGN}
    named = {
        (p, o)
        for p, text in PAGES.items()
        for o in re.findall(r"(?<![\w-])--[a-z][a-z-]+\b(?!-)", text)
    }
    assert not {(page, option) for page, option in named if option not in known}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_in_the_manual(name):
    written = [p for p in PAGES if p.startswith("docs/") and p != REFERENCE]
    assert any(re.search(rf"(`|aissert ){name}\b", PAGES[p]) for p in written)


def test_the_command_reference_is_current(tree):
    assert tree.script("scripts/command_reference.py").code == 0
    made = (tree.dir / REFERENCE).read_text(encoding="utf-8")
    assert PAGES[REFERENCE] == made, "Run: python3 scripts/command_reference.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_the_options_that_the_reference_gives(name, capsys):
    section = PAGES[REFERENCE].partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    assert aissert.main([*name.split(), "--help"]) == 0
    helped = set(re.findall(OPTION, capsys.readouterr().out))
    assert section and set(re.findall(OPTION, section)) <= helped


def anchors(text):
    titles = re.findall(r"^#+ (.*)", text, re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.S)
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), link


def test_the_readme_lists_every_page():
    assert not [p for p in PAGES if p.startswith("docs/") and f"]({p})" not in PAGES["README.md"]]
