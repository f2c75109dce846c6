"""A scripted agent that does what aissert's skills tell it to, from what it is shown alone."""

import re

from aissert.hosts.scripted.turns import ToolCall, Turn

from .hosts import role_of


class Orchestrator:
    """Its steps are a generator, which yields tool calls and is sent their results."""

    def __init__(self, folder, others):
        self.folder, self.others = folder, others
        self.steps, self.asked, self.outputs = None, [], []
        self.hooks, self.last = None, ""

    def __call__(self, request):
        if "x-claude-code-agent-id" in request.headers or "/aissert:" not in request.user_text:
            return self.others(request)
        assert role_of(request) is None
        self.last = str(request.body["messages"][-2:])
        try:
            if self.steps is None:
                self.steps = self.follow(request.user_text)
                self.asked = next(self.steps)
            else:
                self.asked = self.steps.send(request.tool_results[-len(self.asked) :])
        except StopIteration:
            return Turn(self.outputs[-1])
        return Turn(calls=tuple(ToolCall(*call) for call in self.asked))

    def follow(self, skill):
        if page := re.search(r"Read `(.*?)`", skill):
            (manual,) = yield [("Read", {"file_path": page[1]})]
            assert "## Running" in manual, manual
        command = re.search(r"```\n(python3 .*)\n```", skill)[1]
        while True:
            (output,) = yield [("Bash", {"command": command, "timeout": 600000})]
            self.outputs.append(output)
            if output.startswith("Exit code 3"):
                yield from self.relay(output)
            elif "Paused" not in output:
                return
            command = re.search(r"Continue with: (.*)", output)[1]

    def relay(self, output):
        jobs = re.findall(r"^  (\S+)  (aissert:\S+)  (.*)", output, re.M)
        folder = re.search(r"prompt is: JOB in (.*)", output)[1]
        calls = [self.agent(agent, f"{job} in {folder}") for job, agent, _ in jobs]
        if self.hooks is not False:
            yield calls[:1]
            self.hooks = "aissert: the hooks are on" in self.last
        if not self.hooks:
            yield from self.relay_by_hand(jobs, re.search(r"in with: (.*) JOB FILE", output)[1])
        elif calls[1:]:
            yield calls[1:]

    def relay_by_hand(self, jobs, reply):
        for job, agent, message in jobs:
            (shown,) = yield [("Read", {"file_path": str(self.folder / message)})]
            prompt = "\n".join(re.findall(r"^ *\d+\t(.*)", shown, re.M))
            (answer,) = yield [self.agent(agent, prompt)]
            file = (self.folder / message).parents[1] / "inbox" / job
            yield [("Write", {"file_path": str(file), "content": answer})]
            (stored,) = yield [("Bash", {"command": f"{reply} {job} {file}"})]
            assert "Stored" in stored, stored

    def agent(self, kind, prompt):
        call = {"subagent_type": kind, "description": "aissert job", "prompt": prompt}
        return "Agent", {**call, "run_in_background": False}
