"""The files in a run folder through which a conversation's subagents answer requests.

`pending/<id>.json` is the job, `messages/<id>.txt` the text to give its subagent, and
`replies/<id>` the answer, which the next start of the run moves into the ledger.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from ..core.attempt import Pending
from ..core.errors import AissertError
from ..core.files import shown, to_json, write, write_new
from ..core.request import TARGET, UNDER_TEST, Request

_JOB_ID = re.compile(r"[a-z]+-[0-9a-f]+")
# Claude Code shows a subagent's answer indented, under a notice. A relay may copy that too.
_HAND_BACK = re.compile(r"\s*\[Subagent hand-back\][^\n]*\n((?:(?:  [^\n]*)?(?:\n|$))*)")


class Mailbox:
    """The mailbox of one run folder, for the length of one start of the run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._taken: dict[str, str] = {}  # each job's key, by its id

    def is_waiting(self) -> bool:
        return any(self._folder.glob("pending/*.json"))

    def waiting_ids(self) -> set[str]:
        return {path.stem for path in self._files("pending", "replies")}

    def claim(self, request: Request) -> None:
        """Raises `Pending` unless a reply is here and unused. A second attempt needs a new one."""
        if request.id in self._taken or not reply_path(self._folder, request.id).exists():
            raise Pending
        self._taken[request.id] = request.key

    def publish(self, deferred: Sequence[Request], stored: Container[str]) -> list[dict[str, str]]:
        """Make the folder list just the jobs to answer next, and describe them.

        `stored` has the keys that this start wrote to the ledger. Any other reply is kept.
        """
        # The agent that relays a target's job must not have seen a reference fact.
        jobs = [job for job in deferred if job.role == TARGET] or list(deferred)
        jobs.sort(key=lambda job: job.id)
        wanted = {job.id for job in jobs}
        for path in self._files("pending", "messages"):
            if path.stem not in wanted or path.stem in self._taken:
                path.unlink()
        for path in self._files("replies"):
            if path.name in self._taken and self._taken[path.name] in stored:
                path.unlink()
        for job in jobs:
            whole = f"{job.system}\n\n{job.prompt}".lstrip()  # a judge's agent has its own system
            message = whole if job.role in UNDER_TEST else job.prompt
            write(self._folder / "messages" / f"{job.id}.txt", message)
            write(self._folder / "pending" / f"{job.id}.json", to_json(job.public()))
        return [
            {
                "id": job.id,
                "role": job.role,
                "agent": f"aissert:{job.agent}",
                "message": f"messages/{job.id}.txt",
            }
            for job in jobs
        ]

    def _files(self, *names: str) -> Iterator[Path]:
        for name in names:
            yield from [p for p in self._folder.glob(f"{name}/*") if _JOB_ID.fullmatch(p.stem)]


def reply_path(folder: Path, job_id: str) -> Path:
    return folder / "replies" / job_id


def hand_in(folder: Path, job_id: str, text: str) -> bool:
    """Store a reply. False if the job has one already, which then stands."""
    if not (_JOB_ID.fullmatch(job_id) and (folder / "pending" / f"{job_id}.json").is_file()):
        raise AissertError(
            f'{shown(folder / "pending")}: holds no job "{job_id}". '
            "Run the same command again to list the jobs that are waiting."
        )
    if framed := _HAND_BACK.match(text):
        text = re.sub(r"(?m)^  ", "", framed[1])
    return write_new(reply_path(folder, job_id), text)
