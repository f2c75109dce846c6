"""The plugin's runtime hook. It fires in every session, so it imports nothing until it must."""

import sys


def main() -> None:
    raw = sys.stdin.buffer.read()
    if b'"aissert:' not in raw:
        return

    import json
    import os

    sys.dont_write_bytecode = True
    plugin = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path.insert(0, os.path.join(plugin, "skills", "aissert", "scripts"))

    from aissert.hosts.relay.hooks import handle

    if output := handle(json.loads(raw)):
        print(json.dumps(output))


if __name__ == "__main__":
    main()
