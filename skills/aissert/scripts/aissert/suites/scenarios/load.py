"""Reads a folder of scenarios. An unknown key is refused: a misspelt expectation would pass."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from ...checks.oracles import parse_oracles
from ...checks.text_rules import read_pattern
from ...checks.vocabulary import Check
from ...core.errors import AissertError, collecting
from ...core.evidence import CANCELLED, FINISHED, PROVIDER_ERROR, TURN_LIMIT
from ...core.files import shown
from ...core.session import CANCEL, FAIL, FixtureResponse, Step
from ...core.skill import Skill
from ...core.workspace import AgentConfig
from ...formats.fields import Diagnostics, Fields
from ...formats.jsonfile import read_json
from ...formats.text import files_in, is_litter, read_text
from ...formats.yamlfile import read_yaml
from ...grading.metrics import SCENARIO
from ...hosts.table import names_with
from ...runs.folder import is_run
from ..agent_config import parse_agent_config
from ..skill_files import load_plugin, load_skill
from .script import parse_commands, parse_script

HOSTS = names_with("scripted")
LIVE = "live"
_SETTINGS = "scenarios"
_SUFFIXES = (".json", ".yaml", ".yml")
_DATA = re.compile(r"\.(json|ya?ml|ndjson)", re.IGNORECASE)  # also a.jsonl and a.yaml.txt
_KEYS, _KEY = {"task", "oracles"}, re.compile(r"""\b(task|oracles)["']?\s*:""")
_ENDINGS = {FAIL: PROVIDER_ERROR, CANCEL: CANCELLED}


@dataclass(frozen=True)
class Setup:
    """What a scenario takes from its folder's settings, unless it gives its own."""

    skill: Skill | None = None
    plugin: Skill | None = None
    claim: str = ""
    agent_config: AgentConfig = field(default_factory=AgentConfig)
    commands: Mapping[str, tuple[FixtureResponse, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Expectation:
    """`checks` say how the session must go. Unlike oracles, they have no say in its success."""

    task_success: bool
    false_completion: bool
    ending: str
    sent_back: int | None
    turns_left: int
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Scenario:
    """`skip` maps a host, or "live", to the reason why the scenario cannot run there."""

    id: str
    description: str
    task: str
    setup: Setup
    script: tuple[Step, ...]
    oracles: tuple[Check, ...]
    expect: Expectation
    skip: Mapping[str, str]
    turns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scenarios:
    """`unread` are the files, from the folder, that look like scenarios but are not run."""

    folder: Path
    scenarios: tuple[Scenario, ...]
    thresholds: Mapping[str, Fraction]
    unread: tuple[str, ...] = ()

    @property
    def skills(self) -> list[Skill]:
        """Every skill and plugin that one of them loads."""
        return [skill for s in self.scenarios for skill in (s.setup.skill, s.setup.plugin) if skill]


def load_scenarios(path: Path, skill_file: Path | None = None) -> Scenarios:
    """`path` is a folder, or one file of it. `skill_file` outranks the files' own skill."""
    if not path.exists():
        raise AissertError(f"{shown(path)}: no such folder. Give a folder of scenarios.")
    folder = path if path.is_dir() else path.parent
    every = [file for file in files_in(folder, _SUFFIXES) if file.is_file()]
    reader = _Reader(folder, every, skill_file)
    files = [file for file in every if file.stem != _SETTINGS]
    if path.is_file() and path.stem != _SETTINGS:
        files = [path]
    if not files:
        raise AissertError(
            f"{shown(folder)}: holds no scenario. Add a .yaml or .json file for each, "
            'with a "task", a "script" and "oracles".'
        )
    for file, twin in zip(every, every[1:]):
        if file.stem == twin.stem:
            reader.diagnostics.errors.append(
                f"{shown(twin)}: has the name of {file.name}. Rename one."
            )
    suite = reader.read(next((file for file in every if file.stem == _SETTINGS), None), files)
    return suite if files == [path] else replace(suite, unread=tuple(_unread(folder, every)))


def _unread(folder: Path, read: Sequence[Path]) -> Iterator[str]:
    """Those with another suffix, or one folder down. Any other file there is a fixture."""
    for file in sorted((*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*"))):
        if file not in read and _DATA.search(file.name) and not is_litter(file.name):
            with suppress(AissertError):
                if set(_KEY.findall(read_text(file))) >= _KEYS and not is_run(file.parent):
                    yield file.relative_to(folder).as_posix()


class _Reader:
    def __init__(self, folder: Path, answers: Sequence[Path], skill_file: Path | None) -> None:
        self._folder, self._apart = folder, (folder, *answers)
        self._chosen = skill_file and self._skill(skill_file)
        self.diagnostics = Diagnostics()

    def read(self, settings: Path | None, files: Sequence[Path]) -> Scenarios:
        head = self._fields(settings) if settings else Fields({}, "", self.diagnostics)
        shared, gates = self._setup(head, Setup()), head.object("gates")
        given = {name: gates.ratio(gated.gate_key) for name, gated in SCENARIO.items()}
        head.text("description")
        for part in (head, gates):
            part.warn_of_unknown_keys()
        scenarios = []
        for file in files:
            with collecting(self.diagnostics.errors):
                scenarios.append(self._scenario(self._fields(file), file.stem, shared))
        self.diagnostics.raise_all()
        thresholds = {name: value for name, value in given.items() if value is not None}
        return Scenarios(self._folder, tuple(scenarios), thresholds)

    def _fields(self, file: Path) -> Fields:
        value = read_json(file) if file.suffix.lower() == ".json" else read_yaml(file)
        return Fields(value, shown(file), self.diagnostics)

    def _scenario(self, fields: Fields, name: str, shared: Setup) -> Scenario:
        if not any(map(fields.has, ("task", "script", "oracles"))):
            raise AissertError(
                f'{fields.file}: has no "task", so it is no scenario. Add one or, if the file is '
                "a fixture, move it into a folder below."
            )
        if fields.data.get("oracles") in (None, []):
            fields.fail(
                "oracles",
                "is missing, and only an oracle can say that the work got done. Add one, as "
                '{"type": "file_exists", "path": "out.txt"}.',
            )
        setup, script = self._setup(fields, shared), parse_script(fields)
        skip, turns = fields.object("skip"), fields.texts("turns")
        most = len(turns) + 1
        scenario = Scenario(
            id=name,
            description=fields.text("description"),
            task=fields.text("task", True),
            setup=setup,
            script=script,
            oracles=parse_oracles(fields.objects("oracles"), most),
            expect=parse_expectation(fields.object("expect"), script, setup.claim, most),
            skip={key: skip.text(key, True) for key in (*HOSTS, LIVE) if skip.has(key)},
            turns=turns,
        )
        for part in (fields, skip):
            part.warn_of_unknown_keys()
        return scenario

    def _setup(self, fields: Fields, shared: Setup) -> Setup:
        setup = replace(
            shared,
            claim=read_pattern(fields, "claim", required=False) or shared.claim,
            agent_config=parse_agent_config(fields, shared.agent_config, self._folder),
            commands={**shared.commands, **parse_commands(fields)},
        )
        skill, plugin = (self._place(fields, key) for key in ("skill", "plugin"))
        with collecting(self.diagnostics.errors):
            return replace(
                setup,
                skill=self._chosen or (self._skill(skill) if skill else shared.skill),
                plugin=load_plugin(plugin, self._apart) if plugin else shared.plugin,
            )
        return setup

    def _place(self, fields: Fields, key: str) -> Path | None:
        name = fields.text(key)
        path = self._folder / os.path.expanduser(name.replace("\\", "/"))
        if name and not path.exists():
            fields.fail(key, f'"{name}" does not exist. Give a path from this file\'s folder.')
        return path if name and path.exists() else None

    def _skill(self, path: Path) -> Skill:
        return load_skill(path, "", self._apart, is_listed=True)


def parse_expectation(
    fields: Fields, script: Sequence[Step], claim: str, turns: int
) -> Expectation:
    ending = fields.choice("ending", (FINISHED, CANCELLED, PROVIDER_ERROR, TURN_LIMIT))
    expect = Expectation(
        task_success=fields.flag("task_success", True),
        false_completion=fields.flag("false_completion"),
        ending=ending or _ENDINGS.get(script[-1].action if script else "", FINISHED),
        sent_back=fields.integer("sent_back", 0),
        turns_left=fields.integer("turns_left", 0) or 0,
        checks=parse_oracles(fields.objects("checks"), turns),
    )
    if expect.false_completion and expect.task_success:
        fields.fail("false_completion", 'needs a task that fails. Add "task_success": false.')
    if expect.false_completion and not claim:
        fields.fail("false_completion", 'needs "claim", a pattern for a claim of success. Add it.')
    fields.warn_of_unknown_keys()
    return expect
