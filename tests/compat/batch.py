"""Runs several commands through `aissert.main` in one process, which saves a start for each.

It takes the folder that holds the package, and on stdin a JSON list of each command's words.
"""

import io
import json
import sys
from contextlib import redirect_stdout


def main(scripts):
    sys.path.insert(0, scripts)
    import aissert

    outcomes = []
    for words in json.load(sys.stdin):
        with redirect_stdout(io.StringIO()) as printed:
            code = aissert.main(words)
        outcomes.append({"code": code, "results": json.loads(printed.getvalue())})
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(sys.argv[1])
