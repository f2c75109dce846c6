"""A throw-away copy of a suite, so that no script or edit touches the originals."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from ....core.watchdog import scratch_folder
from ..package import files_under
from ..suite import VerifySuite
from .cases import maker_of, sources_of


def inputs_of(suite: VerifySuite) -> set[Path]:
    """The folders and files whose content can change the suite's result."""
    checks = [check for case in suite.cases for check in case.invariants]
    named = (suite.folder / name for name in sources_of(checks) if not maker_of(name))
    return {*_roots(suite), *_files(suite), *_named(suite), *named}.union(
        *map(inputs_of, suite.inner)
    )


def _roots(suite: VerifySuite) -> set[Path]:
    return {suite.folder, *(package.plugin or package.folder for package in suite.packages)}


def _named(suite: VerifySuite) -> Iterator[Path]:
    for case in suite.cases:
        sources = [source for source in case.inputs.values() if not maker_of(source)]
        outside = [word for word in case.command if word.startswith("../")]
        yield from (Path(os.path.normpath(suite.folder / name)) for name in sources + outside)


def _files(suite: VerifySuite) -> set[Path]:
    files = {file for root in _roots(suite) for file in files_under(root, suite.outputs)}
    return files | set(filter(os.path.isfile, _named(suite)))


class Scratch:
    """Makes copies of a suite. Skills and inputs outside its folder keep their place beside it."""

    def __init__(self, suite: VerifySuite) -> None:
        self._suite, self._roots = suite, _roots(suite)

    @cached_property
    def _files(self) -> set[Path]:
        return _files(self._suite)

    @cached_property
    def _base(self) -> Path:
        return Path(os.path.commonpath([*self._roots, *(file.parent for file in self._files)]))

    @contextmanager
    def copy(self) -> Iterator[Path]:
        """The copy of the suite's folder."""
        with scratch_folder() as scratch:

            def twin(path: Path) -> Path:
                return scratch / path.relative_to(self._base)

            for folder in {self._suite.folder, *(file.parent for file in self._files)}:
                twin(folder).mkdir(parents=True, exist_ok=True)
            for file in self._files:
                shutil.copyfile(file, twin(file))
                twin(file).chmod(file.stat().st_mode | stat.S_IWUSR)
            for root in self._roots | {package.folder for package in self._suite.packages}:
                if (modules := root / "node_modules").is_dir():  # too large to copy for each run
                    with suppress(OSError):
                        twin(modules).symlink_to(modules, target_is_directory=True)
            yield twin(self._suite.folder)
