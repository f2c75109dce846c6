#!/usr/bin/env python3
"""`run_codex_eval.py --golden-set DIR [--smoke]` is `aissert eval` or `smoke` on Codex."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    command = "smoke" if "--smoke" in sys.argv else "eval"
    sys.argv = [word for word in sys.argv if word != "--smoke"]
    launch = runpy.run_path(str(Path(__file__).resolve().with_name("run.py")))["launch"]
    sys.exit(launch(command, "--backend", "codex"))
