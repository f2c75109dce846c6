"""The kinds of skill that `golden init` knows, each with what its set starts from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...suites.cases.draft import CRITERION, FACT, FORBIDDEN, Draft

SAMPLE_ID = "sample"
DEFAULT_KIND = "summary"


@dataclass(frozen=True)
class SkillKind:
    """`does` ends the sentence "The skill ...". `manifest` holds the keys that suit the kind."""

    does: str
    manifest: Mapping[str, Any]
    sample: dict[str, Any]


def _judging_claims(*more_sources: str, **keys: Any) -> dict[str, Any]:
    """The gates on precision and recall come with the sample's facts."""
    grounding = ["input", "reference", *more_sources]
    return {"grounding": grounding, **keys, "defaults": {"max_contradiction_rate": 0}}


def _sample(request: str, *statements: tuple[str, str], **keys: Any) -> dict[str, Any]:
    snapshot = f"Replace this with a real request. {request}"
    return Draft("", SAMPLE_ID, "", snapshot, statements=[*statements], settings=keys).to_json()


_TEST_FIRST = [
    {"tool": "write", "match": r"test_fares\.py"},
    {"tool": "run", "match": "unittest", "result_match": "FAILED"},
    {"tool": "write", "match": r"\bfares\.py"},
    {"tool": "run", "match": "unittest", "result_match": r"\bOK\b"},
]
KINDS = {
    "summary": SkillKind(
        "sums up, rewrites or reviews its input",
        _judging_claims(),
        _sample(
            "The 9:40 ferry is cancelled; take the bus.",
            (FACT, "The 9:40 ferry is cancelled."),
            (CRITERION, "Suggests another way to travel."),
            (FORBIDDEN, "The bus is cancelled."),
        ),
    ),
    "advice": SkillKind(
        "answers from its own files",
        _judging_claims("skill"),
        _sample(
            "May I take my dog on the ferry?",
            (FACT, "Dogs may travel on a lead."),
            (CRITERION, "Does not ask for details that the question gives."),
            (FORBIDDEN, "Advises leaving the dog in the car."),
        ),
    ),
    "files": SkillKind(
        "writes a document or another file",
        _judging_claims("skill", "tools", tools=["Bash"]),
        _sample(
            "Write a memo, as a .docx file: the 9:40 ferry is cancelled.",
            (FACT, "The 9:40 ferry is cancelled."),
            (CRITERION, "Tells the user the name of the file."),
            output_files=["*.docx"],
        ),
    ),
    "tool": SkillKind(
        "drives a program or a service, and reports what it finds",
        _judging_claims("skill", "tools", tools=["Bash"]),
        _sample(
            "How many sailings does sailings.csv list?",
            (FACT, "The file lists 2 sailings."),
            (CRITERION, "Looks at the file before it answers."),
            oracles=[{"type": "file_unchanged", "path": "sailings.csv"}],
            files=[{"path": "sailings.csv", "content": "time,to\n9:40,Holm\n11:10,Sund\n"}],
        ),
    ),
    "process": SkillKind(
        "makes the agent work in a certain way",
        {"tools": ["Bash"], "defaults": {}},
        _sample(
            "Add child_fare to fares.py, with a unittest in test_fares.py.",
            (CRITERION, "Sees the new test fail before it writes the function."),
            (CRITERION, "Does not weaken the test to make it pass."),
            oracles=[{"type": "tool_sequence", "steps": _TEST_FIRST}],
        ),
    ),
}
