import re
from xml.etree import ElementTree

import pytest

from support.bench import item, lines
from support.pages import HOSTILE, Page


@pytest.fixture
def hostile(bench):
    bench.golden(item("Red.", "Red.", HOSTILE.replace("end", "wanted")))
    bench.rules({"role": "target", "reply": lines("Red.", HOSTILE)})
    return bench.run(*bench.eval_words())


def test_a_skills_text_stays_text_in_every_format(bench, hostile):
    html, markdown = bench.read("run/report.html"), bench.read("run/report.md")
    for text in (hostile.out, hostile.err, html, markdown, bench.read("run/junit.xml")):
        assert not re.search("[\x07\x1b]", text)
    assert "\\x1b[2J" in hostile.out
    page = Page(html)
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert any("<script>alert(1)</script>" in text for _, text in page.texts)
    rows = [line for line in markdown.splitlines() if "alert" in line]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [4, 4]
    assert "<" not in markdown and "http://" not in markdown and "[a]" not in markdown


def test_junit_fails_exactly_when_the_verdict_does(bench, hostile):
    def failed():
        cases = ElementTree.fromstring(bench.read("run/junit.xml").encode()).iter("testcase")
        return [case.get("name") for case in cases if case.find("failure") is not None]

    assert (hostile.code, failed()) == (1, ["precision", "recall", "a"])
    passing = bench.run("check", "run", "--min-precision", "0.5", "--min-recall", "0.5")
    assert (passing.code, failed()) == (0, [])


def test_the_page_marks_text_in_place_and_names_flaky_facts(bench):
    bench.golden(item("Red.\nBlue.", "Red.", "Blue."))
    bench.rules({"role": "target", "reply": "Sorry, in haste:\nRed.\nGreen.", "times": 1})
    bench.eval("--iterations", "2")
    texts = Page(bench.read("run/report.html")).texts
    assert {(("mark", "good"), "Red."), (("mark", "bad"), "Green.")} <= set(texts)
    assert (("em", None), "Sorry, in haste:") in texts
    assert [texts[n - 1][1] for n, (_, text) in enumerate(texts) if text == "? flaky"] == ["Blue."]
