"""The manual's commands run, its options exist, and its links lead somewhere."""

import json
import re
import shlex
import shutil

import pytest

from aissert.cli.main import COMMANDS
from aissert.hosts.scripted.turns import Turn
from support.bench import ROOT, SKILL, item
from support.hosts import pipeline, role_of

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("*.md", "docs/*.md", "skills/**/*.md")
    for path in sorted(ROOT.glob(pattern))
}
# These pages bring their own files, and have their own tests.
ELSEWHERE = ("docs/first-set.md", "docs/ci.md")
LIVE = ("eval", "smoke", "golden draft", "canary run", "canary mutate", "pack record")
FACTS = ("The ferry is late.", "The fare is 12 euros.")
PROGRAM = r"(?:aissert|python3 skills/aissert/scripts/run\.py) "
# Options of git, the hosts and the maintainers' scripts.
FOREIGN = {
    *("--plugin-dir", "--settings", "--global", "--platform", "--output", "--check"),
    *("--timing-only", "--here"),
}


def commands(text):
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.S | re.M))
    return re.findall(rf"^(?:{PROGRAM}|(?=cd ))(.*)", blocks, re.M)


def model(request):
    """The usual script, and an even guess at a pack's questions."""
    if role_of(request) or "response_format" not in request.body:
        return pipeline("\n".join(FACTS))(request)
    questions = request.body["response_format"]["json_schema"]["schema"]["properties"]["answers"]
    answers = {q: dict.fromkeys(s["properties"], 1) for q, s in questions["properties"].items()}
    return Turn(json.dumps({"answers": answers}))


def scripted(words, bench, url):
    """A command that calls a model gets ours, whichever it names, and a canary that ours passes."""
    line = " ".join(words)
    if words[0] in ("scenario", "trigger") and "--command" not in words:
        return [*words, "--dry-run"]  # tests/agents runs these on the real hosts
    if not line.startswith(LIVE):
        return words
    words = [*words, "--backend", "openai", "--base-url", url, "--model", "scripted"]
    needs_canary = words[0] in ("eval", "smoke") or line == "canary run"
    return words + ["--canary", bench.canary()] * needs_canary


@pytest.mark.parametrize("page", [p for p in PAGES if commands(PAGES[p]) and p not in ELSEWHERE])
def test_a_pages_commands_run_in_order(bench, serve, posix, page):
    url = f"{serve(model).url}/v1"
    bench.env["OPENAI_BASE_URL"] = url
    shutil.copytree(ROOT / "golden", bench.dir / "golden")
    bench.golden(*[item("\n".join(FACTS), *FACTS)] * 2)
    bench.write("my-skill/SKILL.md", SKILL.replace("echo", "my-skill"))
    bench.write("tickets.csv", "Ticket,Good summary\nThe ferry is late today.,It is late.\n")
    if page == "docs/cases.md":
        bench.write("skills/depot/SKILL.md", SKILL.replace("echo", "depot"))
        bench.write("skills/depot/evals/evals.json", [{"prompt": "Late?", "expectations": FACTS}])
    for line in commands(PAGES[page]):
        words = shlex.split(line, comments=True)
        if words[0] == "cd":
            bench.dir /= words[1]
            continue
        ran = bench.run(*scripted(words, bench, url), stdin="y\n" * 20)
        assert ran.code == ("# fails" in line or "--regression" in words), (line, ran.out, ran.err)


def test_every_option_in_the_manual_exists(bench):
    helps = "".join(bench.run(*name.split(), "--help").out for name in COMMANDS)
    known = {*re.findall(r"--[a-z][a-z-]+", helps), "--version", *FOREIGN}
    named = {
        (p, o)
        for p, text in PAGES.items()
        for o in re.findall(r"(?<![\w-])--[a-z][a-z-]+\b(?!-)", text)
    }
    assert not {(page, option) for page, option in named if option not in known}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_in_the_manual(name):
    assert any(
        re.search(rf"(`|aissert ){name}\b", PAGES[p]) for p in PAGES if p.startswith("docs/")
    )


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
