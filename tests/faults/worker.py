"""A `--command` program that fetches its reply, or its fault, from the stormy model.

Its connection stays open for as long as it, or the grandchild it starts, lives. That is how the
model can tell that a process was left behind.
"""

import json
import os
import socket
import sys


def main(port):
    line = socket.create_connection(("127.0.0.1", port))
    job = sys.stdin.buffer.read()
    line.sendall(b"POST /command HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(job), job))
    order = json.loads(line.makefile("rb").readline())
    if order["fault"] == "hang":
        if os.fork() == 0:
            os.setsid()
        line.recv(1)
    if order["fault"] == "drop":
        os.write(1, order["text"][:9].encode())
        os.kill(os.getpid(), 9)
    if order["fault"] in ("429", "500"):
        sys.exit(f"refused {os.environ['OPENAI_API_KEY']}")
    os.write(1, order["text"].encode())


if __name__ == "__main__":
    main(int(sys.argv[1]))
