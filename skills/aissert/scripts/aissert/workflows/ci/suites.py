"""The entries of aissert.json as commands that are ready to run, one for each match of a glob."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ...core.digest import digest
from ...core.errors import AissertError, collecting
from ...hosts.table import capabilities_of
from ..invocation import Invocation
from .commands import COMMANDS, Command
from .config import Config, Entry, folder_for, name_for
from .globs import is_glob, matches_of
from .options import backends_meant, fitting, flag_of

Parse = Callable[[str, Sequence[str], Path], Invocation]  # a command's name, words and folder
_NO_VERDICT = ("--help", "-h", "--dry-run", "--list")


@dataclass(frozen=True)
class Suite:
    """`own` are the options that its words give, and `taken` those that it has from elsewhere.

    `recording` is where its committed run belongs, if it keeps one.
    """

    entry: Entry
    command: Command
    invocation: Invocation
    own: Mapping[str, Any]
    taken: Mapping[str, Any]
    recording: Path | None = None

    @property
    def options(self) -> Any:
        return self.invocation.options

    @property
    def is_live(self) -> bool:
        return self.command.is_live(self.options)

    def with_options(self, **values: object) -> Suite:
        options = replace(self.options, **values)
        return replace(self, invocation=replace(self.invocation, options=options))

    def with_defaults(self, defaults: Mapping[str, Any]) -> Suite:
        """Earlier defaults outrank these."""
        known = {field.name for field in fields(self.options)} - {self.command.subject}
        taken = {
            name: value
            for name, value in fitting({**self.taken, **self.own}, defaults).items()
            if name in known
        }
        return replace(self.with_options(**taken), taken={**self.taken, **taken})

    @property
    def lacks_an_agent(self) -> bool:
        """Whether it runs on an installed agent alone, and another backend was chosen for it."""
        chosen = () if backends_meant(self.own) else backends_meant(self.taken)
        return self.command.needs_agent and any(not capabilities_of(b).agent for b in chosen)


def read_suites(config: Config, defaults: Mapping[str, Any], parse: Parse) -> list[Suite]:
    """Every command is read first, so that a slip in the last costs no call for the first."""
    suites, problems = list[Suite](), list[str]()
    for entry in config.entries:
        faults: list[str] = []
        with collecting(faults):
            suites += _expanded(suite_of(entry, parse, config.folder), config.folder)
        problems += [f"{entry.place}: {fault}" for fault in faults]
    suites = _named_apart(suites, problems)
    if problems:
        raise AissertError(*problems)
    return [_as_live(suite, config, defaults) if suite.is_live else suite for suite in suites]


def suite_of(entry: Entry, parse: Parse, folder: Path) -> Suite:
    """Its paths start at `folder`."""
    name = next((n for n in COMMANDS if entry.words[: len(n.split())] == (*n.split(),)), None)
    if name is None:
        raise AissertError(f"run: is no suite. Start it with one of: {', '.join(COMMANDS)}.")
    if flag := next((word for word in entry.words if word in _NO_VERDICT), None):
        raise AissertError(f"run: {flag} gives no verdict. Remove it.")
    command, invocation = COMMANDS[name], parse(name, entry.words[len(name.split()) :], folder)
    values = {f.name: getattr(invocation.options, f.name) for f in fields(invocation.options)}
    values |= {key: folder / value for key, value in values.items() if isinstance(value, Path)}
    if entry.against and (not command.compares or values["against"]):
        raise AissertError('against: is for check, eval and smoke without "--against". Remove it.')
    refuse_relays(values, "run: ")
    flags = {word.partition("=")[0] for word in invocation.words}
    own = {key: value for key, value in values.items() if flag_of(key) in flags}
    return Suite(entry, command, invocation, own, {}).with_options(**values)


def refuse_relays(options: Mapping[str, Any], place: str = "") -> None:
    backends = (options.get(key) for key in ("backend", "judge_backend", "fallback"))
    if relayed := [name for name in backends if name and capabilities_of(name).relayed]:
        raise AissertError(
            f"{place}the {relayed[0]} backend needs a conversation. Choose another backend."
        )


def _as_live(suite: Suite, config: Config, defaults: Mapping[str, Any]) -> Suite:
    is_kept = config.recordings and suite.entry.recorded
    recording = config.recordings / suite.entry.folder if config.recordings and is_kept else None
    return replace(suite, recording=recording).with_defaults(defaults)


def _expanded(suite: Suite, project: Path) -> Iterator[Suite]:
    entry, command = suite.entry, suite.command
    subject = getattr(suite.options, command.subject, None) if command.takes else None
    word = _word_for(subject, entry.words, project) if subject else None
    if not (word and command.takes and is_glob(word[1], project)):
        yield suite
        return
    if shared := [key for key in ("run_dir", "against", "reuse", "regrade") if key in suite.own]:
        raise AissertError(
            f"run: {flag_of(shared[0])} would be the same for every match of the glob. Remove it."
        )
    index, pattern = word
    found = list(matches_of(pattern, command.takes, project))
    if not found:
        raise AissertError(
            f'run: "{pattern}" matches no {command.takes.what}. Check the glob, which starts at '
            "this file's folder, or remove the suite."
        )
    lead = entry.words[index].removesuffix(pattern)
    for match in found:
        words = (*entry.words[:index], lead + match, *entry.words[index + 1 :])
        name = f"{entry.name}-{name_for([match])}" if entry.name else ""
        one = replace(entry, name=name, words=words, match=match)
        own_words = words[len(suite.invocation.name.split()) :]
        single = replace(suite, entry=one, invocation=replace(suite.invocation, words=own_words))
        path = match if isinstance(subject, str) else project / match
        yield single.with_options(**{command.subject: path})


def _word_for(subject: Path | str, words: Sequence[str], project: Path) -> tuple[int, str] | None:
    """Where the words give the subject, alone or after "=", and as what."""
    for index, word in enumerate(words[1:], 1):
        for text in (word, word.partition("=")[2]):
            if text and project / os.path.expanduser(text) == project / subject:
                return index, text
    return None


def _named_apart(suites: Sequence[Suite], problems: list[str]) -> list[Suite]:
    """A suite that is written out takes the place of a glob's match of the same name."""
    named: dict[int, Suite] = {}
    taken: dict[str, Suite] = {}
    for place, suite in sorted(enumerate(suites), key=lambda pair: bool(pair[1].entry.match)):
        entry = suite.entry
        name = entry.name or name_for(entry.words)
        folder = folder_for(name, is_match=bool(entry.match))
        if other := taken.get(folder.casefold()):
            if entry.match and _subject(other) != _subject(suite):  # as a.b and a-b are
                name = folder = f"{folder}-{digest(entry.match)[:6]}"
            elif entry.match and (not other.entry.match or other.entry.words == entry.words):
                continue
            else:
                problems.append(
                    f'{entry.place}: is named "{name}", too like another. '
                    'Give it a "name" of its own.'
                )
        named[place] = replace(suite, entry=replace(entry, name=name, folder=folder))
        taken[folder.casefold()] = named[place]
    return [named[place] for place in sorted(named)]


def _subject(suite: Suite) -> str:
    return os.path.normpath(getattr(suite.options, suite.command.subject, None) or "")
