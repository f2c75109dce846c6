"""Which processes are alive."""

import subprocess


def processes():
    """The parent of each process that is alive."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = map(str.split, table.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if state[0] != "Z"}


def children_of(pid):
    return {child for child, parent in processes().items() if parent == pid}
