"""The file that `pack record` writes. It grows as answers arrive, so a kill loses none."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from ...core.digest import digest
from ...core.files import shown, utf8, write
from ...formats.text import read_text
from .pack import Pack
from .recording import RecordedCase, is_whole, parse_recording


def round_path(first: Path, number: int) -> Path:
    return first if number == 1 else first.with_name(f"{first.stem}-r{number}{first.suffix}")


class Output:
    """A recording that is being written.

    An earlier file is left alone until the first new line, and is then copied if it would lose
    lines.
    """

    def __init__(self, path: Path, pack: Pack, resume: bool) -> None:
        self.path, self._pack = path, pack
        self.lines: dict[str, RecordedCase] = self._earlier() if resume and path.exists() else {}
        self.copy: Path | None = None
        self._resumed, self._begun = resume, False

    def has(self, case: str) -> bool:
        return is_whole(self.lines.get(case), self._pack)

    def add(self, texts: Sequence[str], run_folder: Path) -> None:
        new = parse_recording("\n".join(texts), shown(self.path), self._pack)
        if self._begun:
            with self.path.open("ab") as file:
                file.write(utf8("".join(f"{text}\n" for text in texts)))
        else:
            # The other lines may be asked again, and a case must not stand twice after a kill.
            staying = [
                *(line for case, line in self.lines.items() if self.has(case)),
                *new.values(),
            ]
            failures = (line for line in self.lines.values() if not line.decisions)
            self._copy_unless_all_are([*staying, *failures], run_folder)
            self._rewrite(staying)
        self._begun = True
        self.lines.update(new)

    def finish(self) -> None:
        """Put the lines in the pack's order, so that two recordings can be compared as text."""
        if self._begun or (self._resumed and self.lines):
            order = {case.id: index for index, case in enumerate(self._pack.cases)}
            self._rewrite(sorted(self.lines.values(), key=lambda x: order.get(x.case, len(order))))

    def _rewrite(self, lines: Sequence[RecordedCase]) -> None:
        write(self.path.resolve(), "".join(f"{line.text}\n" for line in lines))

    def _earlier(self) -> dict[str, RecordedCase]:
        whole, _, last = read_text(self.path).rpartition("\n")
        try:
            json.loads(last)
        except (ValueError, RecursionError):
            last = "" if last.startswith("{") else last  # torn by a kill, and so asked again
        return parse_recording(f"{whole}\n{last}" if whole else last, shown(self.path), self._pack)

    def _copy_unless_all_are(self, lines: Sequence[RecordedCase], run_folder: Path) -> None:
        old = self.path.read_bytes() if self.path.exists() else b""
        if not {utf8(line.text) for line in lines}.issuperset(filter(None, old.splitlines())):
            self.copy = run_folder / "replaced" / f"{digest(old.hex())[:8]}-{self.path.name}"
            write(self.copy, old)
