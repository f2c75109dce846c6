"""What the scripts that build, release and run aissert on GitHub share.

Importing it makes this tree's `aissert` importable too.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = "skills/aissert/scripts"

sys.dont_write_bytecode = True  # an install from the working tree would copy it
sys.path.insert(0, str(ROOT / SCRIPTS))
