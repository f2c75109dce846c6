"""Writes a plan and its forecast as a Markdown page. It works out no figure of its own."""

import json
import sys
from pathlib import Path


def page(plan, forecast):
    if not forecast["scenarios"]:
        sys.exit("the forecast has no scenarios")
    yield f"# {plan['project']}\n"
    yield f"Starts on {plan['start']} and takes {plan['duration']} working days."
    yield f"Critical path: {' > '.join(plan['critical_path'])}.\n"
    yield "| Task | Start | Finish | Slack |\n|---|---|---|---|"
    for task in plan["tasks"]:
        yield f"| {task['id']} | {task['start']} | {task['finish']} | {task['slack']} |"
    yield f"\nThe budget is ${forecast['budget']:,}.\n"
    yield "| Scenario | Ends | Cost | Of budget |\n|---|---|---|---|"
    for row in forecast["scenarios"]:
        yield f"| {row['name']} | {row['end']} | ${row['cost']:,} | {row['share']:.0%} |"


if __name__ == "__main__":
    *sources, target = map(Path, sys.argv[1:])
    lines = page(*(json.loads(source.read_bytes()) for source in sources))
    target.write_text("\n".join(lines) + "\n", encoding="utf-8")
