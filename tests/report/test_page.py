"""report.html and report.md: hostile text in every part, Markdown, long texts and large runs."""

import re
from fractions import Fraction
from types import SimpleNamespace

import pytest

from aissert.core.evidence import Evidence, ToolUse
from aissert.core.report import (
    CaseResult,
    Chart,
    Diff,
    Finding,
    Findings,
    Gate,
    Matrix,
    Metric,
    Note,
    Notice,
    Panel,
    Passage,
    Point,
    Report,
    Step,
    Table,
)
from aissert.grading.scores import output_path
from aissert.report import html, markdown, terminal
from aissert.report.files import write_outputs
from aissert.report.html import prose
from aissert.report.html.text import escaped
from support.bench import item
from support.pages import HOSTILE, Page
from support.scoring import scored

# Each way out of a text, an attribute, a title, an SVG and a code span. "evil" is never markup.
EVIL = f"</pre></title></svg><evil evil='1'>\" evil=\"1\" ' \u202e \ud800 ``` {HOSTILE}"
LAYOUTS = "# {0}\n- **{0}**\n> *{0}*\n|{0}|\n|-|\n|`{0}`|\n~~~{0}\n{0}\n~~~\n![p](http://x.test/p)"


def page_of(*passages):
    panel = Panel(CaseResult("a", "fail"), "", "", (), passages)
    return Page(html.render(Report("eval", panels=(panel,))))


def everywhere(text):
    """A report that has `text` in each place where a skill, a model or a set could put one."""
    notes = (
        Note("bad", "unmet", text, text, (text,)),
        Note("good", "met", text, text, (), (text,)),
    )
    files = {text: b"<evil>", f"{text}.png": b"<evil>", f"{text}.svg": b"<svg onload='x'/>"}
    steps = (Step(text, LAYOUTS.format(text)), Step(text, text, f"{'x ' * 3000}{text}"))
    passages = (
        Passage(text, LAYOUTS.format(text), notes, True, steps, files),
        Passage(text, "Red.", notes, False, steps),
    )
    points = (Point(1, 0.5, text, True, text), Point(2, 1, text, False, "<evil>"))
    return Report(
        "eval",
        text,
        lead=f"{text} `aissert {text}`",
        next_step=f"Run `aissert eval <evil>` or x`aissert {text}",
        notes=(text,),
        metrics={text: Metric(0.5, 0.1, 0.9, {"unit": text})},
        gates=(Gate(text, Fraction(1), Fraction(0), False, False),),
        warnings=(Notice("input", f"{text}!"),),
        findings=(Findings(text, (Finding(text, text, text), Finding(f"{text}/b", "", ""))),),
        tables=(Table(text, (text, text), ((text, text),)),),
        panels=(Panel(CaseResult(text, "fail"), text, text, (notes,), passages),),
        diffs=(Diff(text, f"--- a/{text}\n+{text}"),),
        charts=(Chart(text, text, text, text, points, points, x_is_share=False),),
        matrices=(Matrix(text, (text,), ((1,),)),),
        links={text: f"javascript:{text}", "far": "//x.test/a"},
    )


def test_hostile_text_adds_no_tag_attribute_or_address_to_any_part_of_the_page():
    text = html.render(everywhere(EVIL))
    page, harmless = Page(text), Page(html.render(everywhere("Some harmless words")))
    assert page.tags <= harmless.tags and not page.tags & {"evil", "script", "link", "iframe"}
    assert {name for name, _ in page.attributes} <= {name for name, _ in harmless.attributes}
    places = {value[:15] for name, value in page.attributes if name in ("href", "src")}
    pictures = {"data:image/png;", "data:image/svg+"}
    assert places == {"#case-1", "./javascript%3A", ".///x.test/a", *pictures}
    assert "<evil" not in text and not re.search("[\x07\x1b\u202e\ud800]", text)
    assert "default-src 'none'" in text


def test_only_a_whole_command_is_code_in_a_comment_and_a_terminal_obeys_nothing():
    report = everywhere(EVIL)
    text = markdown.render(report)
    spans = re.findall(r"(?<= )`aissert [^`]*`", text)
    assert spans == ["`aissert eval <evil>`"]
    assert not re.search(r"<|(?<!\\)[`\[]|://", text.replace(spans[0], ""))
    assert not re.search("[\x07\x1b\u202e\ud800]", text + terminal.render(report))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Plan\n- **Go** to `a*b`", ["div Plan", "b Go", "to", "code a*b"]),
        ("| x | y |\n|---|:-:|\n| 2 * 3 | {} |", ["th x", "th y", "td 2 * 3", "td {}"]),
        ("| x |\n|---|\n| - |", ["th x", "td -"]),
        ("```\n# raw\n```\n# Title", ["pre # raw", "div Title"]),
        ("``` all is well\nx", ["small all is well", "x"]),
        ("```x``` ends\n# Title", ["div ``", "code x", "`` ends", "div Title"]),
        ("````\n```\n# raw\n````", ["pre ```\n# raw"]),
    ],
)
def test_markdown_gets_its_layout_and_loses_no_word(text, expected):
    page = Page(prose.render(text, lambda start, end: escaped(text[start:end])))
    assert [f"{at[0]} {words}" if at else words for at, words in page.texts if words] == expected


def test_an_empty_cell_keeps_its_column():
    text = "|a||c|"
    shown = prose.render(text, lambda start, end: text[start:end])
    assert re.findall("<td>(.*?)</td>", shown) == ["a", "", "c"]


def test_calls_are_numbered_across_turns_and_the_last_message_stands_once():
    turns = [
        (said, Evidence((ToolUse("run", "Bash", "ls", {}, ""),), messages=(said,)))
        for said in ("Which?", "Red.")
    ]
    (panel,) = scored((item("Go.", "Red.", turns=["Red."]), turns)).report.panels
    assert [step.title for step in panel.passages[0].steps] == [
        *("User, turn 1", "Call 1, turn 1: Bash ls", "Agent, turn 1"),
        *("User, turn 2", "Call 2, turn 2: Bash ls"),
    ]


def test_a_quote_far_down_a_long_result_is_still_marked():
    result = f"{'chaff ' * 2000}3 tests failed{' chaff' * 2000}"
    note = Note("bad", "unmet", "The tests pass.", "", ("3 tests failed",))
    notes = (note, Note("good", "met", "Runs them.", "", ("make test",)))
    texts = page_of(Passage("", "Done.", notes, steps=(Step("Call 1", "make test", result),))).texts
    assert {(("mark", "bad"), "3 tests failed"), (("mark", "quoted"), "make test")} <= set(texts)
    # Of 12,000 on each side: less the first 4,000, and less 200 next to the quote.
    assert [text[:7] for _, text in texts if "more characters" in text] == ["[7,800 ", "[11,800"]


def test_a_large_run_shows_its_worst_cases_in_full_and_every_output():
    steps = tuple(Step(f"Call {n}", "", "x" * 4000) for n in range(15))
    wrong = (Note("bad", "unmet", "Is polite.", ""),)
    panels = [
        Panel(CaseResult(f"i{n}", "pass"), "", "", (), (Passage("", f"Said {n}.", steps=steps),))
        for n in range(999)
    ]
    worst = Passage("", "Said 999.", wrong, steps=(Step("Call 1", "", "The clue."),))
    panels.append(Panel(CaseResult("last", "fail"), "", "", (), (worst,)))
    text = html.render(Report("eval", panels=tuple(panels)))
    assert len(text) < 6_000_000 and "The clue." in text  # in full, it would have 60 million
    assert len(set(re.findall(r"Said \d+", text))) == 1000


def test_the_outputs_of_any_variant_are_cleared_away_and_the_users_files_are_not(tmp_path):
    variants = ("", "without-skill", "gpt-4-1", "gpt-4-1-skill")
    trials = (
        SimpleNamespace(item=SimpleNamespace(id="a"), iteration=1, variant=v) for v in variants
    )
    stems = [output_path(trial).removesuffix(".md") for trial in trials]
    ours = {stem + end: "" for stem in stems for end in (".md", "-files/a/b.png")}
    write_outputs({**ours, "outputs/a/notes-1.md": "mine"}, tmp_path)
    assert len(ours) == 8
    write_outputs({}, tmp_path)
    assert [path.name for path in tmp_path.glob("outputs/a/*")] == ["notes-1.md"]
