"""A made-up plugin whose skills repeat their input, and an API that answers for them."""

import json
import threading
from collections import Counter

from aissert.hosts.scripted.turns import Turn
from support.hosts import judge, payload_of, role_of

CANARY = 2  # lines
_FACTS = [{"text": "Up.", "expected": True}, {"text": "Down.", "expected": False}]


class Plugin:
    """A case costs two calls in each iteration: the skill's, and the criteria judge's."""

    def __init__(self, bench, serve):
        self.bench, self.calls, self.before = bench, Counter(), lambda kind, request: None
        self.in_flight = self.most_in_flight = 0
        self._guard = threading.Lock()
        self.url = f"{serve(self._answer).url}/v1"
        self.api = ["--backend", "openai", "--base-url", self.url, "--model", "m"]
        line = {"judge": "criteria", "input": "Go.", "facts": _FACTS, "labelled_by": "construction"}
        lines = [{"id": f"c{n}", "text": f"Up. CANARY {n}", **line} for n in range(CANARY)]
        self.canary = bench.write_lines(bench.home / "canary.jsonl", lines)
        bench.write(".claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
        bench.write("README.md", "A kit.\n")

    def skill(self, name, cases=1, wrong=0, shelf="skills"):
        header = f"---\nname: {name}\ndescription: Repeats its input for {name}.\n---\n"
        self.bench.write(f"{shelf}/{name}/SKILL.md", f"{header}Repeat the input. SKILL-BODY\n")
        evals = [
            {"id": n, "prompt": f"<{name}> {n}.", "expectations": ["No." if n < wrong else f"{n}."]}
            for n in range(cases)
        ]
        if evals:
            self.bench.write(f"{shelf}/{name}/evals/evals.json", {"evals": evals})

    def edit(self, name):
        self.bench.write(name, self.bench.read(name) + "Be brief.\n")

    def words(self, *more):
        return ["ci", *self.api, "--canary", self.canary, "--iterations", "1", *more]

    def ci(self, *more):
        self.calls.clear()
        return self.bench.run(*self.words("--json", *more))

    def _answer(self, request):
        is_target = role_of(request) == "target"
        text = request.user_text if is_target else json.dumps(payload_of(request))
        kind = "canary" if "CANARY" in text else text.partition("<")[2].partition(">")[0]
        with self._guard:
            self.calls[kind] += 1
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            return self.before(kind, request) or (Turn(text) if is_target else judge(request))
        finally:
            with self._guard:
                self.in_flight -= 1
