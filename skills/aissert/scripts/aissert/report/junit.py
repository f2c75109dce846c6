"""junit.xml. It fails exactly when the verdict does, since CI servers gate on it."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..core.report import Report
from .gates import verdict
from .summary import figures, one_line

_TAGS = {"fail": "failure", "gap": "failure", "error": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    outcome, suite = verdict(report), Element("testsuite")

    def add(group: str, name: str, tag: str | None, message: str) -> None:
        case = SubElement(
            suite, "testcase", classname=f"{report.kind}.{group}", name=one_line(name)
        )
        if tag:
            SubElement(case, tag, message=one_line(message)).text = one_line(message)
        elif message:
            SubElement(case, "system-out").text = one_line(message)

    faults = report.errors
    if report.waiting and not faults:
        faults = ("Waiting for replies.",)
    for error in faults:
        add("harness", "the run can be trusted", "error", error)
    for row in figures(report):
        if row.gate:
            tag = None if row.gate.passed else "failure" if outcome == "fail" else "skipped"
            value = f"{row.value} ({row.chance})" if row.chance else row.value
            add("gates", row.name, tag, f"{row.name} is {value}, and needs {row.bound}")
    for case in report.cases:
        # Gates are on means, so a weak case in a passing run is a remark and not a failure.
        tag = _TAGS.get(case.status) if outcome != "pass" or case.status == "skipped" else None
        add("cases", case.id, tag, case.message)
    SubElement(suite, "system-err").text = "\n".join(one_line(w.text) for w in report.warnings)
    counts = {
        "tests": "testcase",
        "failures": "*/failure",
        "errors": "*/error",
        "skipped": "*/skipped",
    }
    suite.attrib = {key: str(len(suite.findall(path))) for key, path in counts.items()}
    root = Element("testsuites", suite.attrib)
    suite.set("name", one_line(f"aissert {report.subject or report.kind}"))
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
