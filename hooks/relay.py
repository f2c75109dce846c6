"""The plugin's runtime hook. start.ps1 runs it for the events that name one of aissert's agents."""

import json
import os
import sys


def main() -> None:
    sys.dont_write_bytecode = True
    plugin = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path.insert(0, os.path.join(plugin, "skills", "aissert", "scripts"))

    from aissert.hosts.relay.hooks import handle

    if output := handle(json.loads(sys.stdin.buffer.read())):
        print(json.dumps(output))


if __name__ == "__main__":
    main()
