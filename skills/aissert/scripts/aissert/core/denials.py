"""How a denied tool call shows in a command's output, and which setting would allow it."""

from __future__ import annotations

import re

from .evidence import READ, RUN, WRITE, ToolUse

# The hosts list what their permissions deny, but not what their sandboxes stop.
_NO_WRITE = r"read-only file system|operation not permitted"
_NO_NETWORK = re.compile(
    r"could(n't| not) (resolve host|connect to server)|failure in name resolution|"
    r"network is unreachable|nodename nor servname|EAI_AGAIN|blocked by network allowlist|"
    r"deny network-outbound",
    re.IGNORECASE,
)
_WHATEVER_THE_CODE = re.compile(
    rf"^(\S*/)?(ba|z)?sh:.*({_NO_WRITE})|^<sandbox_violations>", re.IGNORECASE | re.MULTILINE
)
_BY_A_HOOK = re.compile(r"PreToolUse(:\S+)? hook")
_BY_CODEX = re.compile(r"Rejected\(|approval policy is")
_PROGRAM = re.compile(r"\s*([\w.-]+)(\s[^;&|<>`$\n]*)?")
_ALLOW = 'Add "{}" to "tools".'
_CONFINED = (
    'Whatever "tools" allows, a skill may write only in its workspace, and may not read the '
    'suite. Have it work there, and give it what it needs in "files".'
)


def is_blocked(output: str, failed: bool, offline: bool) -> bool:
    """Whether a sandbox stopped a command, or a part of it. `offline` is whether it has no network.

    Of a command that ended well, only the shell's and the host's own words count: the rest may be
    a log that it printed.
    """
    if _WHATEVER_THE_CODE.search(output):
        return True
    stopped = re.search(_NO_WRITE, output, re.IGNORECASE)
    return failed and bool(stopped or (offline and _NO_NETWORK.search(output)))


def mend_for(call: ToolUse) -> str:
    """What to change so that a denied call would run, in whole sentences."""
    is_claudes_shell = call.native == "Bash"
    if _BY_A_HOOK.search(call.result):
        return "The plugin's own hook refused it. Change the hook, or the skill."
    if call.tool in (READ, WRITE, "search"):
        return _CONFINED
    if call.tool != RUN:
        return _ALLOW.format(call.native)
    if _NO_NETWORK.search(call.result):
        named = re.search(r"network-outbound ([^\s:]+)", call.result)
        rule = f"WebFetch(domain:{named[1] if named else 'HOST'})"
        return _ALLOW.format(rule if is_claudes_shell else "WebFetch")
    if _BY_CODEX.search(call.result):
        return "Codex runs it only with a person's approval. Have the skill do without it."
    if not is_claudes_shell or is_blocked(call.result, failed=True, offline=False):
        return _CONFINED
    if plain := _PROGRAM.fullmatch(call.target):
        return f'Add "Bash" to "tools", or "Bash({plain[1]} *)" for this command alone.'
    return _ALLOW.format("Bash")
