"""Runs each check of plan.json, and saves what happened under evidence/."""

import json
import subprocess
import sys
from pathlib import Path

failed = False
Path("evidence").mkdir(exist_ok=True)
for name, command in json.loads(Path("plan.json").read_text())["checks"].items():
    code = subprocess.run(command, shell=True, check=False).returncode
    Path("evidence", f"{name}.json").write_text(json.dumps({"command": command, "code": code}))
    print(f"{name}: {'failed' if code else 'passed'}")
    failed = failed or bool(code)
sys.exit(failed)
