#!/usr/bin/env python3
"""`check_canary.py` is `aissert canary run`."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    launch = runpy.run_path(str(Path(__file__).resolve().with_name("run.py")))["launch"]
    sys.exit(launch("canary", "run"))
