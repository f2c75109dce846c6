"""The example's own invariants. Each yields its faults, worked out apart from the scripts."""


def timing_adds_up(plan):
    finish = {task["id"]: task["finish"] for task in plan["tasks"]}
    for task in plan["tasks"]:
        if task["finish"] - task["start"] != task["days"]:
            yield f"{task['id']} does not last {task['days']} days"
        if task["start"] != max([0] + [finish[name] for name in task["after"]]):
            yield f"{task['id']} does not start when the tasks before it end"
    if plan["duration"] != max(finish.values()):
        yield "the project does not end with its last task"


def slack_is_right(plan):
    """A task's slack is the duration less the longest chain through it."""

    def days_after(task):
        waiting = [other for other in plan["tasks"] if task["id"] in other["after"]]
        return max([0] + [other["days"] + days_after(other) for other in waiting])

    for task in plan["tasks"]:
        slack = plan["duration"] - task["finish"] - days_after(task)
        if task["slack"] != slack:
            yield f"{task['id']} has a slack of {slack}, not {task['slack']}"


def costs_add_up(forecast, plan, terms):
    base = sum(task["days"] for task in plan["tasks"]) * terms["day_rate"]
    for row in forecast["scenarios"]:
        if abs(row["cost"] - base * (1 + terms["overruns"][row["name"]])) > 0.5:
            yield f"the {row['name']} cost is not the effort at the day rate, with its overrun"
        if abs(row["share"] - row["cost"] / terms["budget"]) > 0.001:
            yield f"the {row['name']} share is not its cost over the budget"
