import pytest

from aissert.checks.globs import matches
from aissert.checks.oracles import capture_of, unreadable
from aissert.core.errors import AissertError
from aissert.core.evidence import Evidence, FileState
from aissert.core.workspace import CaptureSpec


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        ("*.md", "a.md docs/a.md", "a.mdx a.MD"),
        ("**/*.tmp", "a.tmp x/a.tmp x/y/a.tmp", "a.tmp.txt"),
        ("**/.env", ".env x/.env", "my.env"),
        ("src/**/test_?.py", "src/test_a.py src/x/y/test_b.py", "test_a.py src/test_ab.py"),
        ("out/**", "out/a out/x/a", "outer/a"),
        ("*.{md,txt}", "a.md a.txt", "a.csv"),
        ("{a,b{1,2}}.log", "a.log b1.log b2.log", "b.log"),
        ("a.md{,.bak}", "a.md a.md.bak", "a.bak"),
        ("{**/x,y}", "x a/x y", "a/y"),
        ("q[1-3].csv", "q1.csv q3.csv", "q4.csv"),
        ("q[^1].csv", "q2.csv", "q1.csv"),
        ("app/[id]/{page}.tsx", "app/[id]/{page}.tsx", "app/[id]/page.tsx"),
    ],
)
def test_a_glob_fits_what_it_is_meant_to(pattern, fitting, others):
    names = fitting.split() + others.split()
    assert [name for name in names if matches(name, pattern)] == fitting.split()


def test_braces_cannot_multiply_without_end():
    with pytest.raises(AissertError, match="too many choices"):
        matches("a", "{a,b}" * 40)


def test_plain_patterns_are_captured_as_they_always_were():
    assert capture_of((), "out/*.md", "", "a.md") == CaptureSpec(
        ("a.md", "out/*.md"), (), ("a.md", "out/*.md")
    )


def test_a_glob_needs_the_text_of_changed_files_only():
    files = {
        "given.png": FileState(True, False, None, "is binary."),
        "made.png": FileState(True, True, None, "is binary."),
        "made.md": FileState(True, True, "Text."),
        "gone.md": FileState(False, True),
    }
    evidence = Evidence(files=files)
    assert unreadable(evidence, ["*"]) == ["made.png: is binary."]
    assert unreadable(evidence, ["given.png", "*.md", "absent.md"]) == ["given.png: is binary."]
