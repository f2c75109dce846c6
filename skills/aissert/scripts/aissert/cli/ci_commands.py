"""What `ci` knows of the commands that it can run: which call a model, and what each reads."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..checks.oracles import capture_of
from ..checks.vocabulary import Check
from ..core.errors import AissertError
from ..core.skill import Skill
from ..core.workspace import AgentConfig
from ..formats.fields import Diagnostics
from ..suites.golden.load import find_target, load_golden
from ..suites.golden.spec import load_spec
from ..suites.scenarios.load import load_scenarios
from ..suites.skill_files import PLUGIN_MANIFESTS
from ..suites.triggers.queries import load_triggers
from ..suites.verify.scripts.scratch import inputs_of
from ..suites.verify.suite import load_suite
from . import options
from .verify_verifiers import is_local

Reads = Callable[[argparse.Namespace], Iterable[Path]]
_SUITE = "${SUITE}"
_WORD = re.compile(r"""'([^']+)'|"([^"]+)"|([^\s'"=;&|<>]+)""")


@dataclass(frozen=True)
class Command:
    """`reads` gives the inputs that its arguments do not name. `writes` means to `--run-dir`."""

    reads: Reads
    live: bool = False
    writes: bool = True
    compares: bool = False

    def is_live(self, args: argparse.Namespace) -> bool:
        return self.live or getattr(args, "live", False)

    def inputs(self, args: argparse.Namespace) -> list[Path] | None:
        """None if they cannot be known, as when a file is broken: the suite must then run."""
        try:
            return [*_named(args), *self.reads(args)]
        except (AissertError, OSError):
            return None


def _named(args: argparse.Namespace) -> Iterator[Path]:
    """The arguments that are paths, and the files in a `--command`."""
    for name, given in vars(args).items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, Path) and name not in ("run_dir", "report", "html", "junit"):
                yield value
    if (canary := getattr(args, "canary", None)) not in (None, "off"):
        yield options.path(str(canary))
    yield from map(Path, _words(getattr(args, "command", None) or ""))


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
    texts = [word for command in capture_of(checks).commands for word in command]
    for server in agent_config.mcp.values():
        texts += [server.get("command") or "", *(server.get("args") or ())]
        texts += (server.get("env") or {}).values()
    for word in (word for text in texts for word in (text, *_words(text))):
        if word.startswith(_SUITE):
            yield from (folder, folder / word.removeprefix(_SUITE).lstrip("/"))


def _of_set(folder: Path, name: str | None, file: Path | None) -> list[Path]:
    diagnostics = Diagnostics()
    golden = load_golden(folder, diagnostics)
    diagnostics.raise_errors()
    skill = find_target(golden, name, file)
    if golden.target_skill and not skill:
        raise AissertError("The branch may have deleted the skill.")
    used = (path for i in golden.items for path in _of_workspace(folder, i.agent_config, i.oracles))
    return [folder, *used, *_of_skill(skill)]


def _of_eval(args: argparse.Namespace) -> list[Path]:
    return _of_set(options.folder_of(args), args.target_skill, args.target_skill_file)


def _of_check(args: argparse.Namespace) -> list[Path]:
    run = options.folder_of(args)
    paths = {name: run / path for name, path in load_spec(run).paths.items()}
    golden = args.golden_set or paths.get("golden")
    file = args.target_skill_file or paths.get("skill")
    return [*paths.values(), *(_of_set(golden, args.target_skill, file) if golden else ())]


def _of_pack(args: argparse.Namespace) -> list[Path]:
    return [args.pack.parent] if args.pack.is_file() else []


def _of_verify(args: argparse.Namespace) -> Iterable[Path]:
    if not is_local(args):
        raise AissertError("Another verifier may read anything.")
    return inputs_of(load_suite(options.folder_of(args), ()))


def _of_scenarios(args: argparse.Namespace) -> list[Path]:
    suite = load_scenarios(options.folder_of(args), args.target_skill_file)
    skills = (skill for s in suite.scenarios for skill in (s.setting.skill, s.setting.plugin))
    paths = [suite.folder, *(path for skill in skills for path in _of_skill(skill))]
    for s in suite.scenarios:
        paths += _of_workspace(suite.folder, s.setting.agent_config, (*s.oracles, *s.expect.checks))
    return paths


def _of_trigger(args: argparse.Namespace) -> list[Path]:
    given = load_triggers(args.skill, args.queries, args.rival)
    files = [given.folder] * any(query.agent_config.files for query in given.queries)
    files += (
        path for q in given.queries for path in _of_workspace(given.folder, q.agent_config, ())
    )
    return [*files, *(path for skill in (given.skill, *given.rivals) for path in _of_skill(skill))]


def _nothing_more(_: argparse.Namespace) -> list[Path]:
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
