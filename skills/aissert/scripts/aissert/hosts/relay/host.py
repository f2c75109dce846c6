"""Reads the reply that a subagent handed in. The dispatcher has seen that there is one."""

from __future__ import annotations

from ...core.attempt import AttemptFailed
from ...core.request import TARGET, Reply, Request
from ...formats.text import read_text
from ..base import Host
from ..mailbox import reply_path


class RelayHost(Host):
    def complete(self, request: Request, timeout: float) -> Reply:
        text = read_text(reply_path(self.settings.run_folder, request.id))
        if request.role == TARGET and not text.strip():
            raise AttemptFailed("the subagent's reply was empty.", wait=0)
        return Reply(text, is_timed=False)
