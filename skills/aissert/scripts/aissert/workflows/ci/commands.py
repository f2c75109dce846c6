"""What `ci` knows of the commands that it can run: which call a model, and what each reads."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...checks.oracles import capture_of
from ...checks.vocabulary import Check
from ...core.errors import AissertError
from ...core.skill import Skill
from ...core.workspace import AgentConfig
from ...formats.fields import Diagnostics
from ...runs.recording import read_settings
from ...suites.golden.load import find_target, load_golden
from ...suites.scenarios.load import load_scenarios
from ...suites.skill_files import PLUGIN_MANIFESTS
from ...suites.triggers.queries import load_triggers
from ...suites.verify.scripts.scratch import inputs_of
from ...suites.verify.suite import load_suite
from ..check.options import CheckOptions
from ..evaluate import EvalOptions
from ..golden_place import find_set
from ..golden_validate import ValidateOptions
from ..pack_check import PackCheckOptions
from ..pack_compare import PackCompareOptions
from ..scenario import ScenarioOptions
from ..trigger import TriggerOptions
from ..verify import VerifyOptions

Reads = Callable[[Any, Path], Iterable[Path]]  # from a command's options and the project's folder
_SUITE = "${SUITE}"
_WORD = re.compile(r"""'([^']+)'|"([^"]+)"|([^\s'"=;&|<>]+)""")


@dataclass(frozen=True)
class Command:
    """`reads` gives the inputs that its arguments do not name. `writes` means to `--run-dir`."""

    reads: Reads
    live: bool = False
    writes: bool = True
    compares: bool = False

    def is_live(self, options: object) -> bool:
        return self.live or getattr(options, "live", False)

    def inputs(self, options: object, project: Path) -> list[Path] | None:
        """None if they cannot be known, as when a file is broken: the suite must then run."""
        try:
            return [*_named(options, project), *self.reads(options, project)]
        except (AissertError, OSError):
            return None


def _named(options: object, project: Path) -> Iterator[Path]:
    """The options that are paths, and the files in a `--command`."""
    for name, value in vars(options).items():
        if isinstance(value, Path) and name not in ("run_dir", "report", "html", "junit"):
            yield value
    yield from (project / word for word in _words(getattr(options, "command", None) or ""))


def _words(text: str) -> list[str]:
    """Any may name a file, also one that the branch has deleted."""
    return ["".join(word) for word in _WORD.findall(text)]


def _of_skill(skill: Skill | None) -> list[Path]:
    """A skill whose plugin's manifest was deleted has changed too."""
    if skill is None:
        return []
    above = skill.entry.parent.parent
    return [
        skill.root,
        *(above.parent / name for name in PLUGIN_MANIFESTS if above.name == "skills"),
    ]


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
            yield from (folder, folder / word.removeprefix(_SUITE).lstrip("/"))


def _of_set(folder: Path, name: str | None, file: Path | None, project: Path) -> list[Path]:
    diagnostics = Diagnostics()
    golden = load_golden(folder, diagnostics)
    diagnostics.raise_errors()
    skill = find_target(golden, name, file, project)
    if golden.target_skill and not skill:
        raise AissertError("The branch may have deleted the skill.")
    used = (path for i in golden.items for path in _of_workspace(folder, i.agent_config, i.oracles))
    return [folder, *used, *_of_skill(skill)]


def _of_eval(options: EvalOptions | ValidateOptions, project: Path) -> list[Path]:
    folder = find_set(options.golden_set, project)
    return _of_set(folder, options.target_skill, options.target_skill_file, project)


def _of_check(options: CheckOptions, project: Path) -> list[Path]:
    paths = read_settings(options.run).paths
    file, named = options.target_skill_file or paths.get("skill"), list(paths.values())
    if golden := options.golden_set or paths.get("golden"):
        return named + _of_set(golden, options.target_skill, file, project)
    if "scenarios" in paths:
        return named + _of_scenarios(
            ScenarioOptions(path=paths["scenarios"], target_skill_file=file), project
        )
    if "queries" in paths:
        rivals = tuple(str(path) for name, path in paths.items() if name.startswith("rival "))
        given = TriggerOptions(skill=str(file), queries=paths["queries"], rival=rivals)
        return named + _of_trigger(given, project)
    return named


def _of_pack(options: PackCheckOptions | PackCompareOptions, project: Path) -> list[Path]:
    return [options.pack.parent] if options.pack.is_file() else []


def _of_verify(options: VerifyOptions, project: Path) -> Iterable[Path]:
    if not (options.is_local and options.path):
        raise AissertError("Another verifier may read anything.")
    return inputs_of(load_suite(options.path, ()))


def _of_scenarios(options: ScenarioOptions, project: Path) -> list[Path]:
    suite = load_scenarios(options.path, options.target_skill_file)
    skills = (skill for s in suite.scenarios for skill in (s.setup.skill, s.setup.plugin))
    paths = [suite.folder, *(path for skill in skills for path in _of_skill(skill))]
    for s in suite.scenarios:
        paths += _of_workspace(suite.folder, s.setup.agent_config, (*s.oracles, *s.expect.checks))
    return paths


def _of_trigger(options: TriggerOptions, project: Path) -> list[Path]:
    given = load_triggers(options.skill, options.queries, options.rival, project)
    files = [given.folder] if any(query.agent_config.files for query in given.queries) else []
    files += (
        path for q in given.queries for path in _of_workspace(given.folder, q.agent_config, ())
    )
    return [*files, *(path for skill in (given.skill, *given.rivals) for path in _of_skill(skill))]


def _nothing_more(options: object, project: Path) -> list[Path]:
    return []


COMMANDS = {
    "check": Command(_of_check, writes=False, compares=True),
    "eval": Command(_of_eval, live=True, compares=True),
    "smoke": Command(_of_eval, live=True, compares=True),
    "compare": Command(_nothing_more),
    "verify": Command(_of_verify),
    "scenario": Command(_of_scenarios),
    "trigger": Command(_of_trigger, live=True),
    "golden validate": Command(_of_eval, writes=False),
    "canary run": Command(_nothing_more, live=True),
    "canary mutate": Command(_nothing_more, live=True),
    "pack check": Command(_of_pack, writes=False),
    "pack compare": Command(_of_pack, writes=False),
}
