"""The launcher with a tenth of the usual back-off, so that a schedule is not mostly sleep."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "skills/aissert/scripts"))
    from aissert import main
    from aissert.runs import attempts, pace

    attempts._FIRST_WAIT /= 10
    pace._FIRST_WAIT /= 10
    sys.exit(main())
