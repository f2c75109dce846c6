"""Prints the end date and the cost of a plan, for each overrun in the terms."""

import json
import math
import sys
from datetime import date, timedelta
from fractions import Fraction
from pathlib import Path


def last_day(start, working_days):
    day = date.fromisoformat(start) - timedelta(days=1)
    while working_days > 0:
        day += timedelta(days=1)
        working_days -= day.weekday() < 5
    return day.isoformat()


def forecast(plan, terms):
    if "duration" not in plan:
        sys.exit("the plan has no duration; run the scheduler first")
    for key in ("day_rate", "budget"):
        if terms[key] <= 0:
            sys.exit(f"{key} must be above zero")
    effort = sum(task["days"] for task in plan["tasks"])
    scenarios = []
    for name, overrun in sorted(terms["overruns"].items(), key=lambda pair: pair[1]):
        days = math.ceil(plan["duration"] * (1 + overrun))
        cost = round(effort * terms["day_rate"] * (1 + overrun))
        share = round(float(cost / terms["budget"]), 3)
        end = last_day(plan["start"], days)
        scenarios.append({"name": name, "days": days, "end": end, "cost": cost, "share": share})
    return {"effort": effort, "budget": round(terms["budget"]), "scenarios": scenarios}


if __name__ == "__main__":
    given = (json.loads(Path(name).read_bytes(), parse_float=Fraction) for name in sys.argv[1:])
    print(json.dumps(forecast(*given), indent=2))
