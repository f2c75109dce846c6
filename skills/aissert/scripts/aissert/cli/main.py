"""Finds the command, runs it, and turns whatever happens into output and an exit code."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence

from .. import __version__

# A command's words, its module in this package, and what it does.
COMMANDS = {
    "demo": ("demo", "replay a recorded run of the example; needs no key or network"),
    "init": ("init", "find a repository's skills and their cases, and write aissert.json"),
    "eval": ("evaluate", "run a skill on a golden set, and score it fact by fact"),
    "smoke": ("evaluate", "the same on 3 items x 2 iterations"),
    "check": ("check", "score a recorded run again, offline"),
    "merge": ("merge", "join the shards of `eval --shard` into one run"),
    "compare": ("compare", "say whether a change made a skill worse, from two runs"),
    "baseline": ("baseline", "propose thresholds from the noise that runs show"),
    "history": ("history", "chart each figure over many runs, and say when a fact was lost"),
    "improve": ("improve", "edit a copy of a skill, and test the gain on items it never saw"),
    "golden init": ("golden_init", "start a golden set for a skill"),
    "golden draft": ("golden_draft", "draft items from inputs and known-good answers"),
    "golden import": ("golden_import", "convert another tool's cases; calls no model"),
    "golden grow": ("golden_grow", "have a model propose new items, for you to review"),
    "golden review": ("golden_review", "accept, edit or drop each drafted fact"),
    "golden validate": ("golden_validate", "report every problem of a golden set"),
    "canary run": ("canary_run", "check the judges against labelled facts"),
    "canary mutate": ("canary_mutate", "check the judges on mutations of your own facts"),
    "canary draft": ("canary_draft", "turn a run's verdicts into canary lines to review"),
    "verify": ("verify", "check a skill's package and scripts; calls no model"),
    "scenario": ("scenario", "drive a real host with a scripted model, and check what it did"),
    "trigger": ("trigger", "check that the host picks a skill when it should, and only then"),
    "pack record": ("pack_record", "ask a model a question pack, and record its answers"),
    "pack check": ("pack_check", "gate a pack's recording on accuracy, calibration and cost"),
    "pack compare": ("pack_compare", "compare two recordings of a pack"),
    "doctor": ("doctor", "check the hosts and their logins, and run a small skill once on each"),
    "ci": ("ci", "run the suites in aissert.json, for one summary and one exit code"),
    "reply": ("reply", "hand in a subagent's reply, for --backend host"),
}
# The first words of the commands, under the question that they answer. The everyday ones lead.
QUESTIONS = {
    "Does my skill work?": ("demo", "eval", "smoke", "check"),
    "Did my change help, or break it?": ("compare", "improve", "history"),
    "May this pull request merge?": ("init", "ci", "baseline", "merge"),
    "How do I get test cases?": ("golden",),
    "Do its scripts, hooks and description work?": ("verify", "scenario", "trigger"),
    "Can I trust the judges?": ("canary",),
    "Are its typed decisions right?": ("pack",),
    "Why does nothing run?": ("doctor", "reply"),
}


def run(argv: Sequence[str] | None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None and sys.getfilesystemencoding() == "ascii":
        _restart_in_utf8(words)
    _speak_utf8()
    for name in COMMANDS:
        length = len(name.split())
        if words[:length] == name.split():
            return _start(name, words[length:])
    if words == ["--version"]:
        print(f"aissert {__version__}")
        return 0
    if words and words[-1] in ("-h", "--help", "help"):
        print(_help())
        return 0
    from .execute import refuse

    return refuse(words, list(COMMANDS), _help())


def _start(name: str, words: Sequence[str]) -> int:
    """Ctrl-C waits for the imports. Within one, Python may lose it or print a traceback."""
    import importlib
    import signal
    import threading

    pressed = threading.Event()
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    is_ours = is_ours and threading.current_thread() is threading.main_thread()
    if is_ours:
        signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        from .execute import execute, interrupted

        importlib.import_module(f".{COMMANDS[name][0]}", __package__)
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    return (interrupted if pressed.is_set() else execute)(name, words)


def _restart_in_utf8(words: Sequence[str]) -> None:
    """In an ASCII locale, no name from a suite's files could be a path or a child's argument."""
    from ..core.command_line import launcher

    program = [str(script)] if (script := launcher()) else ["-m", "aissert"]
    flags = ["-X", "utf8", *(["-B"] if sys.dont_write_bytecode else [])]
    os.execv(sys.executable, [sys.executable, *flags, *program, *words])


def _help() -> str:
    width = max(map(len, COMMANDS))
    rows = []
    for question, starts in QUESTIONS.items():
        names = [name for start in starts for name in COMMANDS if name.split()[0] == start]
        rows += [f"\n{question}", *(f"  {n.ljust(width)}  {COMMANDS[n][1]}" for n in names)]
    return "\n".join(
        (
            "usage: aissert COMMAND [options]\n\nThe test harness for agent skills.",
            *rows,
            "\n`aissert COMMAND --help` lists a command's options.",
            "Exit codes: 0 passed, 1 a gate failed, 2 bad input or a fault, 3 waiting for replies.",
        )
    )


def _speak_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
