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
from ..suite import Suite
from .cases import maker_of


class Scratch:
    """Skills and inputs outside the suite's folder keep their place beside it."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite

    @cached_property
    def _roots(self) -> set[Path]:
        return {self._suite.folder, *(p.plugin or p.folder for p in self._suite.packages)}

    @cached_property
    def _files(self) -> set[Path]:
        suite = self._suite
        files = {file for root in self._roots for file in files_under(root, suite.outputs)}
        for case in suite.cases:
            sources = [source for source in case.inputs.values() if not maker_of(source)]
            outside = [word for word in case.command if word.startswith("../")]
            named = (Path(os.path.normpath(suite.folder / name)) for name in sources + outside)
            files.update(filter(os.path.isfile, named))
        return files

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
