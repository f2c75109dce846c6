"""The project that `run-v1/` was recorded in. Neither may change: users keep such folders.

The golden set is written from here, since the tree may hold one only under golden/.
"""

import shutil
from pathlib import Path

RUN = Path(__file__).with_name("run-v1")
# The command is a part of each job's key, so it names no path of one machine.
EVAL = (
    *("eval", "golden", "--run-dir", "run", "--canary", "canary", "--iterations", "2"),
    *("--backend", "command", "--command", "python3 -S ../model/model.py ../model"),
    *("--workers", "1", "--json"),
)
_MANIFEST = {
    "schema_version": 6,
    "target_skill": "echo",
    "set_version": "1.0.0",
    "defaults": {
        "min_supported_to_total_output_facts_ratio": 0.8,
        "min_covered_to_total_reference_facts_ratio": 0.7,
        "min_task_success_rate": 0.5,
        "max_false_completion_rate": 0.5,
    },
}
_NOTE = {
    "id": "note",
    "input": {"type": "text", "snapshot": "The café is open.\nThe door is red."},
    "reference": {
        "reference_facts": [
            {"id": "open", "text": "The café is open.", "required": True},
            {"id": "door", "text": "The door is red."},
            {"id": "roof", "text": "The roof is flat."},
        ]
    },
    "weights": {"open": 0.5, "door": 0.3, "roof": 0.2},
    "criteria": ["The café"],
    "forbidden": ["The café is shut."],
    "checks": [{"type": "contains", "value": "café"}],
    "tags": ["shop"],
}
_TASK = {
    "id": "task",
    "input": {"type": "text", "snapshot": "The sum is 42."},
    "reference": {"reference_facts": [{"id": "sum", "text": "The sum is 42."}]},
    "files": [{"path": "terms.txt", "content": "40 2"}],
    "oracles": [{"type": "contains", "file": "sum.txt", "value": "42"}],
}
_CANARY = """\
{"id": "p", "judge": "precision", "text": "Up.", "labelled_by": "construction", \
"facts": [{"text": "Up.", "expected": true}, {"text": "Down.", "expected": false}]}
{"id": "r", "judge": "recall", "text": "Up.", "labelled_by": "construction", \
"facts": [{"text": "Up.", "expected": true}, {"text": "Down.", "expected": false}]}
{"id": "x", "judge": "extractor", "text": "Up.", "labelled_by": "construction", \
"expect": [{"says": "one fact", "with": ["Up"], "max": 1}]}
"""


def write_project(bench):
    bench.write("golden/manifest.json", _MANIFEST)
    for item in (_NOTE, _TASK):
        bench.write(f"golden/items/{item['id']}.json", item)
    bench.write("golden/skill/SKILL.md", "---\nname: echo\ndescription: Repeats.\n---\nRepeat.\n")
    bench.write("canary/lines.jsonl", _CANARY)
    shutil.copy(Path(__file__).parents[1] / "support" / "model.py", bench.model)
