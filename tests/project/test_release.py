"""Versions and releases, against a local remote and a stand-in for gh."""

import json
import zipfile
from pathlib import Path

import pytest

from aissert import __version__

GH = """
import json, os, sys
home, (_, verb, tag) = os.environ["HOME"], sys.argv[1:4]
release = os.path.join(home, tag)
if os.environ.get("GH_FAILS") == verb:
    sys.exit("HTTP 502")
if os.path.exists(release) == (verb == "create"):
    sys.exit("already exists" if verb == "create" else "release not found")
if verb == "delete":
    os.remove(release)
elif verb != "view":
    with open(release, "w") as file:
        json.dump(sys.argv[2:], file)
"""


def bump(tree, *words):
    return tree.script("scripts/bump_version.py", *words)


def release(tree, *words):
    return tree.script("scripts/release.py", *words)


def merge(tree, message):
    tree.commit(message)
    tree.git("push", "origin", "main")


def published(tree, tag):
    """What gh was last told about the release, with the zips by name."""
    words = json.loads((tree.bench.home / tag).read_bytes())
    return [Path(word).name if zipfile.is_zipfile(word) else word for word in words]


def remote_refs(tree):
    return dict(line.split()[::-1] for line in tree.git("ls-remote", "origin").splitlines())


@pytest.fixture
def repo(tree, posix):
    """The tree at 1.2.3, on a remote's main, with no tag yet."""
    tree.program("gh", GH)
    bump(tree, "1.2.3")
    tree.commit("feat: start")
    tree.git("clone", "--bare", ".", tree.bench.tmp / "origin.git")
    tree.git("remote", "add", "origin", tree.bench.tmp / "origin.git")
    return tree


def test_a_bump_changes_every_version_field_and_nothing_else(repo):
    assert bump(repo, "patch").out == "1.2.4\n" and bump(repo, "minor").out == "1.3.0\n"
    assert bump(repo, "major").out == bump(repo).out == "2.0.0\n"
    assert repo.git("diff", "--shortstat") == "4 files changed, 4 insertions(+), 4 deletions(-)"
    assert repo.script("skills/aissert/scripts/run.py", "--version").out == "aissert 2.0.0\n"


def test_a_bad_version_or_a_lost_field_changes_no_file(tree):
    ran = bump(tree, "v1.2")
    assert ran.code == 2 and '"v1.2" is not a version' in ran.err
    tree.edit("pyproject.toml", f'\nversion = "{__version__}"', "")
    ran = bump(tree, "99.0.0")
    assert ran.code == 2 and "pyproject.toml: has 0 version fields" in ran.err
    assert "99.0.0" not in tree.bench.read(tree.dir / ".claude-plugin/plugin.json")


def test_the_next_version_follows_the_commits(repo):
    repo.git("tag", "aissert--v1.2.3")
    for message, wanted in [
        ("docs: explain\n\nfeat: only in the body", "No release is due."),
        ("Fix things", "No release is due."),
        ("fix(cli): mend", "1.2.4"),
        ("feat: add", "1.3.0"),
        ("perf: hurry", "1.3.0"),
        ("refactor: rename\n\nBREAKING CHANGE: the flag is gone", "2.0.0"),
    ]:
        repo.commit(message)
        assert release(repo, "next").out.strip() == wanted, message
    bump(repo, "3.0.0")
    assert release(repo, "next").out == "3.0.0\n"


def test_before_1_0_a_breaking_change_raises_the_minor_number(repo):
    bump(repo, "0.10.0")
    for tag in ("aissert--v0.9.0", "aissert--v0.10.0", "aissert--v0.11.0-rc1", "snapshot-pr-1"):
        repo.git("tag", tag)
    repo.commit("fix(cli)!: drop a flag")
    assert release(repo, "next").out == "0.11.0\n"


def test_merges_are_tagged_and_published_once(repo):
    assert release(repo, "merge").out == "Published aissert--v1.2.3.\n"
    merge(repo, "feat: add")
    assert release(repo, "merge").code == 0
    refs, words = remote_refs(repo), published(repo, "aissert--v1.3.0")
    assert refs["refs/heads/main"] == refs["refs/tags/aissert--v1.3.0^{}"]
    assert repo.git("log", "-1", "--format=%s", "origin/main") == "chore: release 1.3.0"
    assert not repo.git("status", "--porcelain")
    assert words[2:4] == ["aissert-1.3.0.zip", "aissert-codex-1.3.0.zip"]
    assert words[-2:] == ["--notes-start-tag", "aissert--v1.2.3"]
    assert release(repo, "merge").out == "No release is due.\n"


def test_nothing_is_pushed_from_an_old_commit_or_a_dirty_or_broken_tree(repo):
    (repo.dir / "LICENSE").unlink()
    assert "uncommitted changes" in release(repo, "merge").err
    merge(repo, "fix: lose a file")
    before = remote_refs(repo)
    assert "LICENSE: is missing" in release(repo, "merge").err
    repo.git("checkout", "HEAD~")
    ran = release(repo, "merge")
    assert ran.code == 0 and "not the tip of main" in ran.out
    (repo.dir / ".git/shallow").write_text(repo.git("rev-parse", "HEAD") + "\n")
    assert "fetch-depth: 0" in release(repo, "merge").err
    assert remote_refs(repo) == before


def test_a_protected_main_leaves_no_tag_behind(repo):
    repo.git("tag", "aissert--v1.2.3")
    merge(repo, "fix: mend")
    hook = repo.bench.tmp / "origin.git/hooks/update"
    repo.write(hook, '#!/bin/sh\n[ "$1" != refs/heads/main ]\n').chmod(0o755)
    ran = release(repo, "merge")
    assert ran.code == 2 and "If main is protected" in ran.err
    assert "refs/tags/aissert--v1.2.4" not in remote_refs(repo)


def test_a_failed_upload_is_mended_by_releasing_the_tag(repo):
    tag, repo.bench.env["GH_FAILS"] = "aissert--v1.2.3", "create"
    ran = release(repo, "merge")
    assert ran.code == 2 and f'"Release a tag" on {tag}' in ran.err
    del repo.bench.env["GH_FAILS"]
    assert release(repo, "tag", tag).code == 0 and "--verify-tag" in published(repo, tag)
    assert release(repo, "tag", tag).code == 0 and "--clobber" in published(repo, tag)


def test_a_tag_must_match_the_manifests(repo):
    ran = release(repo, "tag", "aissert--v2.0.0")
    assert ran.code == 2 and "say 1.2.3" in ran.err and not list(repo.bench.home.glob("aissert*"))


def test_a_snapshot_follows_its_pull_request(repo):
    assert release(repo, "snapshot", 7).code == 0
    repo.commit("fix: after review")
    assert release(repo, "snapshot", 7).code == 0
    zips = ["aissert-1.2.3-pr7.zip", "aissert-codex-1.2.3-pr7.zip"]
    head = repo.git("rev-parse", "HEAD")
    assert published(repo, "snapshot-pr-7")[2:7] == [*zips, "--prerelease", "--target", head]
    assert [release(repo, "drop-snapshot", 7).code for _ in range(2)] == [0, 0]
    assert not (repo.bench.home / "snapshot-pr-7").exists()
    repo.bench.env["GH_FAILS"] = "view"
    assert "HTTP 502" in release(repo, "drop-snapshot", 7).err
