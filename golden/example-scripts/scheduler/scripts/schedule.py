"""Prints the earliest schedule of the tasks in a file, by the critical path method."""

import graphlib
import json
import sys
from pathlib import Path


def in_order(tasks):
    """The tasks, each after those that it waits for."""
    by_id = {task["id"]: task for task in tasks}
    if len(by_id) < len(tasks):
        sys.exit("two tasks have the same id")
    for task in tasks:
        if task["days"] < 0:
            sys.exit(f"{task['id']} has a negative duration")
        if unknown := set(task["after"]) - set(by_id):
            sys.exit(f"{task['id']} waits for the unknown task {min(unknown)}")
    try:
        graph = graphlib.TopologicalSorter({task["id"]: task["after"] for task in tasks})
        return [by_id[name] for name in graph.static_order()]
    except graphlib.CycleError as error:
        sys.exit(f"the tasks form a cycle: {', '.join(error.args[1])}")


def schedule(project):
    tasks = in_order(project["tasks"])
    if not tasks:
        sys.exit("there are no tasks")
    finish = {}
    for task in tasks:
        task["start"] = max((finish[name] for name in task["after"]), default=0)
        task["finish"] = finish[task["id"]] = task["start"] + task["days"]
    duration = max(finish.values())
    latest_finish = dict.fromkeys(finish, duration)
    for task in reversed(tasks):
        task["slack"] = latest_finish[task["id"]] - task["finish"]
        for name in task["after"]:
            latest_finish[name] = min(latest_finish[name], task["start"] + task["slack"])
    tasks.sort(key=lambda task: (task["start"], task["id"]))
    critical = [task["id"] for task in tasks if task["slack"] == 0]
    return {**project, "duration": duration, "critical_path": critical, "tasks": tasks}


if __name__ == "__main__":
    print(json.dumps(schedule(json.loads(Path(sys.argv[1]).read_bytes())), indent=2))
