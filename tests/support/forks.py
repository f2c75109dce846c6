"""Runs a command in a fork of a Python that has imported aissert, since importing is most of a run.

The fork is a process of its own, with its own folder, variables, streams, children and exit code.
As a program, this file is the server that forks: a line of JSON in, an exit code out.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import queue
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import traceback

# What Python reads as it starts, and a fork cannot change.
START_UP = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "DYLD_")
SECONDS = 180


def start_up_variables(env):
    return {name: value for name, value in env.items() if name.startswith(START_UP)}


class Forks:
    """Two servers take turns, so that a run and the next one differ in their hash seeds."""

    def __init__(self, launcher, env):
        self._command = [sys.executable, "-S", __file__, str(launcher)]
        self._env = env
        self._idle = queue.SimpleQueue()
        self._idle.put(None)
        self._idle.put(None)

    def can_run(self, env):
        # On macOS, the system's libraries may crash in a fork.
        return sys.platform == "linux" and start_up_variables(env) == self._env

    def run(self, words, cwd, env, stdin):
        """The exit code, stdout and stderr."""
        with tempfile.TemporaryDirectory(prefix="fork-") as folder:
            streams = [os.path.join(folder, name) for name in ("in", "out", "err")]
            with open(streams[0], "w", encoding="utf-8") as file:
                file.write(stdin)
            job = {"words": words, "cwd": cwd, "env": env, "streams": streams}
            code = self._ask(json.dumps(job, default=str))
            with (
                open(streams[1], encoding="utf-8") as out,
                open(streams[2], encoding="utf-8") as err,
            ):
                return code, out.read(), err.read()

    def _ask(self, job):
        server, idle = self._idle.get(), None
        try:
            server = server or self._start()
            print(job, file=server.stdin, flush=True)
            code = server.stdout.readline()
            assert code, "the fork server has died"
            idle = server
            return int(code)
        finally:
            self._idle.put(idle)

    def _start(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        server = subprocess.Popen(self._command, env=self._env, **pipes)
        atexit.register(server.communicate)
        return server


def serve(launcher):
    sys.path[0] = os.path.dirname(launcher)
    package = importlib.import_module("aissert")
    for module in pkgutil.walk_packages(package.__path__, "aissert."):
        if module.name not in ("aissert.__main__", "aissert.core.windows"):
            importlib.import_module(module.name)
    gc.freeze()  # or each fork's collector would touch, and so copy, every page
    for line in open(os.dup(0), encoding="utf-8"):  # noqa: SIM115
        child = os.fork()
        if not child:
            be_the_command(launcher, **json.loads(line))
        usual = signal.signal(signal.SIGALRM, lambda *_, pid=child: os.kill(pid, signal.SIGKILL))
        signal.alarm(SECONDS)
        status = os.waitpid(child, 0)[1]
        signal.alarm(0)
        signal.signal(signal.SIGALRM, usual)
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(status))


def be_the_command(launcher, words, cwd, env, streams):
    """Ends as Python does, but frees nothing."""
    code = 1
    try:
        for number, path in enumerate(streams):
            opened = os.open(path, os.O_WRONLY | os.O_CREAT if number else os.O_RDONLY)
            os.dup2(opened, number)
            os.close(opened)
        os.chdir(cwd)
        os.environ.update(env)
        sys.argv = [launcher, *words]
        code = runpy.run_path(launcher)["launch"]()
    except BaseException:
        traceback.print_exc()
    try:
        threading._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)


if __name__ == "__main__":
    serve(sys.argv[1])
