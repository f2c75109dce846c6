#!/usr/bin/env python3
"""Publishes both zips on GitHub. The workflows run it; it needs git, gh and a token."""

from __future__ import annotations

import argparse

from shipping.contents import CLAUDE, CODEX
from shipping.history import next_version, released, tag_of
from shipping.program import call, exit_with
from shipping.versions import FIELDS, Version, current_version, set_version
from shipping.zips import DIST, build, file_name

from aissert.core.errors import AissertError

_MAIN = "refs/heads/main"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_subparsers(dest="step", required=True).add_parser
    add("next", help="print the version that a merge would release; change nothing")
    add("merge", help="raise the version, commit, tag, push to main and publish")
    add("tag", help="publish a pushed tag").add_argument("tag")
    add("snapshot", help="replace a pull request's pre-release").add_argument("number", type=int)
    add("drop-snapshot", help="delete that pre-release").add_argument("number", type=int)
    args = parser.parse_args()
    if args.step == "next":
        print(next_version() or "No release is due.")
    elif args.step == "merge":
        release_merge()
    elif args.step == "tag":
        release_tag(args.tag)
    elif args.step == "snapshot":
        publish_snapshot(args.number)
    else:
        _delete(_snapshot_tag(args.number))


def release_merge() -> None:
    if call("git", "status", "--porcelain"):
        raise AissertError("The tree has uncommitted changes. Release from a clean checkout.")
    if call("git", "rev-parse", "--is-shallow-repository") == "true":
        raise AissertError("The clone is shallow, so it hides tags. Check out with fetch-depth: 0.")
    if call("git", "ls-remote", "origin", _MAIN).split()[:1] != [_head()]:
        print("This commit is not the tip of main. The run for the tip releases it.")
        return
    version = next_version()
    if version is None:
        print("No release is due.")
        return
    tag = tag_of(version)
    set_version(version)
    zips = _build_zips()  # before the push, so that a broken tree is never tagged
    if call("git", "status", "--porcelain", *FIELDS):
        call("git", "commit", "--message", f"chore: release {version}", *FIELDS)
    call("git", "tag", "--annotate", "--message", f"aissert {version}", tag)
    mend = "If main is protected, let this workflow push to it, or release from a tag."
    call("git", "push", "--atomic", "origin", f"HEAD:{_MAIN}", f"refs/tags/{tag}", mend=mend)
    _publish(version, zips)


def release_tag(tag: str) -> None:
    version = current_version()
    if tag != tag_of(version):
        raise AissertError(
            f"{tag}: the manifests at this commit say {version}, whose tag is {tag_of(version)}. "
            "Run scripts/bump_version.py, commit, and tag that commit."
        )
    _publish(version, _build_zips())


def publish_snapshot(number: int) -> None:
    tag, zips, commit = _snapshot_tag(number), _build_zips(f"-pr{number}"), _head()
    _delete(tag)  # so that the tag moves to the new commit
    title, notes = f"Snapshot of pull request {number}", f"Built from {commit}. Not reviewed."
    flags = ("--prerelease", "--target", commit, "--title", title, "--notes", notes)
    print(call("gh", "release", "create", tag, *zips, *flags))


def _publish(version: Version, zips: list[str]) -> None:
    tag = tag_of(version)
    if _exists(tag):
        call("gh", "release", "upload", tag, *zips, "--clobber")
    else:
        flags = ["--verify-tag", "--title", f"aissert {version}", "--generate-notes"]
        if earlier := [other for other in released() if other < version]:
            flags += ["--notes-start-tag", tag_of(earlier[-1])]
        mend = f'To try again, run the workflow "Release a tag" on {tag}.'
        call("gh", "release", "create", tag, *zips, *flags, mend=mend)
    print(f"Published {tag}.")


def _delete(tag: str) -> None:
    if _exists(tag):
        call("gh", "release", "delete", tag, "--cleanup-tag", "--yes")


def _exists(tag: str) -> bool:
    try:
        call("gh", "release", "view", tag)
    except AissertError as error:
        if "release not found" not in str(error):
            raise
        return False
    return True


def _build_zips(label: str = "") -> list[str]:
    return [str(build(host, DIST / file_name(host, label))) for host in (CLAUDE, CODEX)]


def _snapshot_tag(number: int) -> str:
    return f"snapshot-pr-{number}"


def _head() -> str:
    return call("git", "rev-parse", "HEAD")


if __name__ == "__main__":
    exit_with(main)
