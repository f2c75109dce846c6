"""What `ci` knows of the commands that it can run: which call a model, and what each reads."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...checks.oracles import capture_of
from ...checks.vocabulary import Check
from ...core.caller import Caller
from ...core.errors import AissertError
from ...core.skill import Skill
from ...core.workspace import AgentConfig
from ...formats.fields import Diagnostics
from ...runs.recording import read_settings
from ...runs.runner import PlannedRun
from ...suites.canary.lines import load_canary
from ...suites.cases.settings import nearest_config
from ...suites.command_files import command_files
from ...suites.golden.load import find_target, load_golden
from ...suites.scenarios.load import load_scenarios
from ...suites.skill_search import find_installed
from ...suites.triggers.queries import load_triggers
from ...suites.verify.scripts.scratch import inputs_of
from ...suites.verify.suite import load_suite
from ..canary import MutateOptions, plan_canary, plan_mutations
from ..check.options import CheckOptions
from ..evaluate import EvalOptions, plan_eval
from ..golden_place import find_set
from ..golden_validate import ValidateOptions
from ..pack_check import PackCheckOptions
from ..pack_compare import PackCompareOptions
from ..scenario import ScenarioOptions, plan_scenarios
from ..trigger import TriggerOptions, plan_triggers
from ..verify import VerifyOptions
from .changes import Attachments, Input
from .config import FILE
from .globs import FOLDERS, FOR_EVAL, FOR_TRIGGER, FOR_VERIFY, RUN_FOLDERS, Takes

Reads = Callable[[Any, Path], Iterable[Input]]  # from a command's options and the project's folder
_SUITE = "${SUITE}"
_WORD = re.compile(r"""'([^']+)'|"([^"]+)"|([^\s'"=;&|<>]+)""")


class _Unknown(AissertError):
    """What a suite reads cannot be worked out, though nothing is wrong with its own files."""


@dataclass(frozen=True)
class Command:
    """`reads` gives the inputs that its arguments do not name. `writes` means to `--run-dir`.

    `subject` is the option that says what to test. It may be a glob, if the command `takes` some
    of the matches. One with a `plan` calls a model, unless it has a `--live` that was not given.
    """

    reads: Reads
    subject: str = ""
    takes: Takes | None = None
    plan: Callable[[Any, Caller], PlannedRun] | None = None
    writes: bool = True
    compares: bool = False
    needs_agent: bool = False

    def is_live(self, options: object) -> bool:
        return self.plan is not None and getattr(options, "live", True)

    def inputs(self, options: object, project: Path) -> list[Input] | None:
        """None if they cannot be known, as when a file is broken: the suite must then run."""
        try:
            return _less_skills(named_paths(options, project), list(self.reads(options, project)))
        except (AissertError, OSError):
            return None

    def validate(self, options: object, project: Path) -> None:
        """Raises if its own files are missing or broken. An installed skill may be absent."""
        if isinstance(canary := getattr(options, "canary", None), Path):
            diagnostics = Diagnostics()
            load_canary(canary, diagnostics)
            diagnostics.raise_errors()
        with suppress(_Unknown):
            self.reads(options, project)


def named_paths(options: object, project: Path) -> Iterator[Path]:
    """The options that are paths, and the files in a `--command`."""
    for name, value in vars(options).items():
        if isinstance(value, Path) and name not in ("run_dir", "report", "html", "junit"):
            yield value
    yield from (project / word for word in _words(getattr(options, "command", None) or ""))


def _words(text: str) -> list[str]:
    """Any may name a file, also one that the branch has deleted."""
    return ["".join(word) for word in _WORD.findall(text)]


def _less_skills(named: Iterable[Path], read: Sequence[Input]) -> list[Input]:
    """A skill says itself which files of its folder count."""
    skills = {skill.entry.parent for skill in read if isinstance(skill, Skill)}
    return [*(path for path in named if path.resolve() not in skills), *read]


def _of_workspace(
    folder: Path, agent_config: AgentConfig, checks: Iterable[Check]
) -> Iterator[Path]:
    """What servers and oracles take from `${SUITE}`, which may lead out of that folder."""
    commands = (*agent_config.setup, *capture_of(checks).commands)
    texts = [word for command in commands for word in command]
    for server in agent_config.mcp.values():
        texts += [server.get("command") or "", *(server.get("args") or ())]
        texts += (server.get("env") or {}).values()
    for word in (word for text in texts for word in (text, *_words(text))):
        if word.startswith(_SUITE):
            yield folder / word.removeprefix(_SUITE).lstrip("/")
            # Beside aissert.json lies a whole repository, of which a script reads little.
            near = command_files([(word,)], folder) if (folder / FILE).is_file() else ["."]
            yield from (folder / name for name in near)


def _of_set(folder: Path, name: str | None, file: Path | None, project: Path) -> list[Input]:
    diagnostics = Diagnostics()
    golden = load_golden(folder, diagnostics)
    diagnostics.raise_errors()
    skill = find_target(golden, name, file, project)
    if golden.target_skill and not skill:
        raise _Unknown("The branch may have deleted the skill.")
    used = (
        path
        for i in golden.items
        for path in _of_workspace(golden.suite, i.agent_config, i.oracles)
    )
    own: list[Input] = [folder]
    if golden.cases:
        own = [golden.cases, *golden.sources, *filter(None, [golden.config])]
        own.append(Attachments([item.agent_config.files for item in golden.items]))
    return [*own, *dict.fromkeys(used), *filter(None, [skill])]


def _of_eval(options: EvalOptions | ValidateOptions, project: Path) -> list[Input]:
    folder = find_set(options.golden_set, project)
    return _of_set(folder, options.target_skill, options.target_skill_file, project)


def _of_check(options: CheckOptions, project: Path) -> list[Input]:
    paths = read_settings(options.run).paths
    file, named = options.target_skill_file or paths.get("skill"), list(paths.values())
    if golden := options.golden_set or paths.get("golden"):
        return _less_skills(named, _of_set(golden, options.target_skill, file, project))
    if "scenarios" in paths:
        return [
            *named,
            *_of_scenarios(
                ScenarioOptions(path=paths["scenarios"], target_skill_file=file), project
            ),
        ]
    if "queries" in paths:
        rivals = tuple(str(path) for name, path in paths.items() if name.startswith("rival "))
        given = TriggerOptions(skill=str(file), queries=paths["queries"], rival=rivals)
        return [*named, *_of_trigger(given, project)]
    return [*named]


def _of_pack(options: PackCheckOptions | PackCompareOptions, project: Path) -> list[Path]:
    return [options.pack.parent] if options.pack.is_file() else []


def _of_verify(options: VerifyOptions, project: Path) -> Iterable[Path]:
    if not (options.is_local and options.path):
        raise _Unknown("Another verifier may read anything.")
    return inputs_of(load_suite(options.path, ()))


def _of_scenarios(options: ScenarioOptions, project: Path) -> list[Input]:
    suite = load_scenarios(options.path, options.target_skill_file)
    paths: list[Input] = [suite.folder, *suite.skills]
    for s in suite.scenarios:
        paths += _of_workspace(suite.folder, s.setup.agent_config, (*s.oracles, *s.expect.checks))
    return paths


def _of_trigger(options: TriggerOptions, project: Path) -> list[Input]:
    names = (name for name in (options.skill, *options.rival) if Path(name).name == name)
    is_absent = any(not ((project / n).exists() or find_installed(n, project)) for n in names)
    if is_absent and (not options.queries or options.queries.exists()):
        raise _Unknown("The skill may be installed where the suite runs.")
    given = load_triggers(options.skill, options.queries, options.rival, project)
    files: list[Input] = [given.file, Attachments([q.agent_config.files for q in given.queries])]
    files += filter(None, [nearest_config(given.skill.entry.parent)])
    if (
        any(query.agent_config.files for query in given.queries)
        and not (given.folder / FILE).is_file()
    ):
        files.append(given.folder)
    files += (
        path for q in given.queries for path in _of_workspace(given.folder, q.agent_config, ())
    )
    return [*files, given.skill, *given.rivals]


def _of_mutations(options: MutateOptions, project: Path) -> list[Path]:
    diagnostics = Diagnostics()
    golden = load_golden(options.golden_set, diagnostics)
    diagnostics.raise_errors()
    return list(golden.sources)


def _nothing_more(options: object, project: Path) -> list[Path]:
    return []


_EVAL = Command(_of_eval, "golden_set", FOR_EVAL, plan_eval, compares=True)
COMMANDS = {
    "check": Command(_of_check, "run", RUN_FOLDERS, writes=False, compares=True),
    "eval": _EVAL,
    "smoke": _EVAL,
    "compare": Command(_nothing_more),
    "verify": Command(_of_verify, "path", FOR_VERIFY),
    "scenario": Command(_of_scenarios, "path", FOLDERS, plan_scenarios, needs_agent=True),
    "trigger": Command(_of_trigger, "skill", FOR_TRIGGER, plan_triggers, needs_agent=True),
    "golden validate": Command(_of_eval, "golden_set", FOR_EVAL, writes=False),
    "canary run": Command(_nothing_more, "canary", plan=plan_canary),
    "canary mutate": Command(_of_mutations, "golden_set", FOR_EVAL, plan_mutations),
    "pack check": Command(_of_pack, writes=False),
    "pack compare": Command(_of_pack, writes=False),
}
