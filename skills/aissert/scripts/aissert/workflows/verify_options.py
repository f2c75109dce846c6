"""The options of `verify`, and which of them go together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from ..core.errors import AissertError
from ..core.files import shown
from ..suites.verify.probes import MUTATION_SCORE
from ..suites.verify.scripts.auto_mutate import MOST_MUTANTS

ALIASES = {"local-demo": "local", "local-demo-flaky": "flaky"}
LOCAL = ("local", "flaky")
NAMES = (*LOCAL, "eval", "verification-template", "command")


@dataclass(frozen=True)
class VerifyOptions:
    """What to verify, and how. With a `replay`, `path` and `verifier` default to that file's.

    `thresholds` are by the name of the rate, and replace those of verify.json.
    """

    path: Path | None = None
    skill: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    list_only: bool = False
    replay: Path | None = None
    auto_mutate: bool = False
    max_mutations: int = MOST_MUTANTS
    seed: int = 0
    run_dir: Path | None = None
    timeout: float = 60.0
    package: Path | None = None
    thresholds: Mapping[str, Fraction] = field(default_factory=dict)
    verifier: str | None = None
    eval_run: Path | None = None
    verification_template_path: Path | None = None
    command: str | None = None
    requirement: Path | None = None
    spec: Path | None = None

    def verifier_name(self, default: str = "local") -> str:
        name = self.verifier or default
        return ALIASES.get(name, name)

    @property
    def is_local(self) -> bool:
        """Whether aissert runs the checks itself, and so knows which files they read."""
        return self.verifier_name() in LOCAL

    def refuse_conflicts(self, verifier: str) -> None:
        for flag, value, verifiers in (
            ("--only", self.only, LOCAL),
            ("--list", self.list_only, LOCAL),
            ("--auto-mutate", self.auto_mutate, LOCAL),
            ("--eval-run", self.eval_run, ("eval",)),
            (
                "--verification-template-path",
                self.verification_template_path,
                ("verification-template",),
            ),
            ("--command", self.command, ("command",)),
        ):
            if value and verifier not in verifiers:
                raise AissertError(
                    f"{flag}: is for --verifier {verifiers[0]}, not {verifier}. Drop one."
                )

    def refuse_impossible(self) -> None:
        """Refuse a gate or a zip that the chosen checks cannot give, before any of them runs."""
        if MUTATION_SCORE in self.thresholds and not self.auto_mutate:
            raise AissertError("--min-mutation-score: has nothing to measure. Add --auto-mutate.")
        if self.package is None:
            return
        if self.only or self.replay:
            raise AissertError(
                "--package: needs all of the skill's checks. Drop --only and --replay."
            )
        if self.package.suffix not in (".zip", ".skill") or self.package.is_dir():
            raise AissertError(
                f"--package: {shown(self.package)} is no zip. Name a file, as a.zip."
            )

    def replay_flags(self) -> list[str]:
        """The flags that a replay needs again, since a replay file names only the verifier."""
        flags = {
            "--eval-run": self.eval_run,
            "--verification-template-path": self.verification_template_path,
            "--command": self.command,
            "--requirement": self.requirement,
            "--spec": self.spec,
            "--timeout": None if self.timeout == VerifyOptions.timeout else f"{self.timeout:g}",
        }
        return [word for flag, value in flags.items() if value for word in (flag, str(value))]
