"""The trials with which `doctor` sees whether a host can run a skill. They go as an item's do."""

from __future__ import annotations

from contextlib import closing

from ..core.errors import AissertError
from ..core.evidence import RUN
from ..core.files import write
from ..core.request import TARGET, ModelRef, Reply, Request, Slot
from ..core.secrets import excerpt
from ..core.session import SAY, SessionSpec, Step
from ..core.skill import Contents, Skill, SkillInputs
from ..core.watchdog import scratch_folder
from ..core.workspace import AgentConfig, Workspace
from .base import Host
from .trials import TrialRunner

SECONDS = 120.0
_NAME = "aissert-doctor"
_SKILL = f"---\nname: {_NAME}\ndescription: Checks the set-up.\n---\nUse no tool. Reply: ok\n"
_COMMAND = "cat <<END\nthe shell works\nEND"


def try_skill(host: Host) -> str:
    """One call to the real model, with a skill mounted."""
    reply = _trial(host, AgentConfig())
    return f"{reply.model or 'the model'} ran a skill"


def try_shell(host: Host) -> str:
    """Has a scripted model run a command in the sandbox."""
    script = (Step(RUN, _COMMAND), Step(SAY, text="ok"))
    session = SessionSpec(host.settings.name, script)
    evidence = _trial(host, AgentConfig(tools=("Bash",)), session).evidence
    calls = evidence.tool_calls if evidence else ()
    if not any("the shell works" in call.result and not call.error for call in calls):
        said = excerpt(" ".join(call.result for call in calls)) or "no command ran"
        raise AissertError(f"a command fails in the sandbox: {said}")
    return "commands run in the sandbox"


def _trial(host: Host, config: AgentConfig, session: SessionSpec | None = None) -> Reply:
    with scratch_folder() as folder, closing(TrialRunner()) as trials:
        entry, answers = folder / _NAME / "SKILL.md", folder / "golden"
        write(entry, _SKILL)
        answers.mkdir()
        files, folder = {entry.name: _NAME}, entry.parent
        contents, inputs = Contents(files, files), SkillInputs(folder, files.__contains__)
        skill = Skill(_NAME, entry, folder, None, files, _NAME, contents, inputs)
        workspace = Workspace(skill, config, (answers,), session=session)
        asked = (Slot(_NAME, 1, TARGET), ModelRef(host.settings.name), {"input": "Go."})
        return trials.run(host, Request(*asked, workspace=workspace), SECONDS)
