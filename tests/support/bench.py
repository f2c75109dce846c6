"""A scratch project in which a test runs the real command, with a clean environment."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .forks import Forks

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "skills" / "aissert" / "scripts"
PRECISION = "min_supported_to_total_output_facts_ratio"
RECALL = "min_covered_to_total_reference_facts_ratio"
SKILL = "---\nname: echo\ndescription: Repeats its input.\n---\nRepeat the input. SKILL-BODY\n"
BYTECODE = sys.pycache_prefix or os.path.join(tempfile.gettempdir(), "aissert-test-bytecode")
PYTHON_ENV = {"LANG": "C.UTF-8", "PYTHONPYCACHEPREFIX": BYTECODE}
FORKS = Forks(SCRIPTS / "run.py", PYTHON_ENV)
STARTED_AFRESH = set()
# With a limit on the size of files, a write tears at that byte of whichever file reaches it.
LIMITED = (
    "import os, resource, sys; size = int(sys.argv[1]);"
    "resource.setrlimit(resource.RLIMIT_FSIZE, (size, size));"
    "os.execv(sys.executable, [sys.executable, '-S', '-B', *sys.argv[2:]])"
)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def value(self, metric):
        return self.json["metrics"][metric]["value"]

    def gate(self, name):
        return next(gate for gate in self.json["gates"] if gate["name"] == name)

    @property
    def statuses(self):
        return {case["id"]: case["status"] for case in self.json["cases"]}

    def printed(self, lead):
        """The arguments of the aissert command that stderr gives after `lead`."""
        line = next(line for line in self.err.splitlines() if lead in line)
        return shlex.split(line.partition(lead)[2])[2:]


def ended(code, out, err):
    assert "Traceback" not in err, err
    return Ran(code, out, err)


def command_in(words):
    return words[:2] if words[:1] in (("golden",), ("canary",), ("pack",)) else words[:1]


def item(snapshot, *facts, **more):
    facts = [
        {"id": f"gf{n}", **(fact if isinstance(fact, dict) else {"text": fact})}
        for n, fact in enumerate(facts, 1)
    ]
    source = {"type": "text", "snapshot": snapshot}
    return {"input": source, "reference": {"reference_facts": facts}, **more}


def lines(*texts):
    return "\n".join(texts)


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def share_bytecode(scripts):
    """Saves compiling a copy of SCRIPTS. An edited file has another time, and is compiled anew."""
    ours, theirs = (Path(BYTECODE, *path.parts[1:], "aissert") for path in (SCRIPTS, scripts))
    with suppress(OSError):
        shutil.copytree(ours, theirs, copy_function=os.link)


def copy_plugin(destination):
    litter = shutil.ignore_patterns(".git", "tests", "__pycache__", ".*_cache", "dist", "eval-runs")
    copy = Path(shutil.copytree(ROOT, destination, ignore=litter))
    share_bytecode(copy / SCRIPTS.relative_to(ROOT))
    return copy


class Bench:
    def __init__(self, folder, tmp):
        self.dir, self.home = folder / "project", folder / "home"
        self.model, self.bin, self.tmp = folder / "model", folder / "bin", tmp
        for path in (self.dir / ".git", self.home, self.bin, self.model / "log"):
            path.mkdir(parents=True)
        self.rules()
        # Only the tools named here are on PATH, so no test can reach a host that is installed.
        self.add_programs("sh", "bash", "git", "env", "cat", "ls", "ps", "sleep", "uname")
        self.env = {
            "PATH": str(self.bin),
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "TMPDIR": str(self.tmp),
            "TEMP": str(self.tmp),
            **PYTHON_ENV,
            **{key: os.environ[key] for key in ("SYSTEMROOT", "COMSPEC") if key in os.environ},
        }
        words = [sys.executable, "-S", str(Path(__file__).with_name("model.py")), str(self.model)]
        self.command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
        self.backend = ["--backend", "command", "--command", self.command]

    def add_programs(self, *names):
        if os.name == "nt":
            return
        found = {"python3": sys.executable, **{name: shutil.which(name) for name in names}}
        for name, program in found.items():
            if program and not (self.bin / name).exists():
                (self.bin / name).symlink_to(os.path.realpath(program))

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=1)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def write_lines(self, name, values):
        return self.write(name, "".join(json.dumps(value) + "\n" for value in values))

    def read(self, name):
        return (self.dir / name).read_text(encoding="utf-8")

    def golden(self, *items, precision=0.8, recall=0.7, skill=SKILL, **manifest):
        """Writes golden/, whose items are a, b, c and so on."""
        defaults = {PRECISION: precision, RECALL: recall, **manifest.pop("defaults", {})}
        head = {"schema_version": 6, "target_skill": "echo", "set_version": "1.0.0", "owner": "qa"}
        self.write("golden/manifest.json", {**head, "defaults": defaults, **manifest})
        for name, content in zip("abcdefghijklmnopqrstuvwxyz", items):
            self.write(f"golden/items/{name}.json", {"id": name, **content})
        if skill:
            self.write("golden/skill/SKILL.md", skill)

    def canary(self):
        """A small canary that the scripted model passes."""
        facts = [{"text": "Up.", "expected": True}, {"text": "Down.", "expected": False}]
        judged = [
            {"id": judge, "judge": judge, "text": "Up. CANARY", "facts": facts}
            for judge in ("precision", "recall")
        ]
        expect = [{"says": "one fact", "with": ["Up"], "max": 1}]
        split = {"id": "split", "judge": "extractor", "text": "Up. CANARY", "expect": expect}
        labelled = [{**line, "labelled_by": "construction"} for line in (*judged, split)]
        return str(self.write_lines("canary/lines.jsonl", labelled).parent)

    def rules(self, *rules):
        shutil.rmtree(self.model / "used", ignore_errors=True)
        (self.model / "used").mkdir()
        (self.model / "rules.json").write_text(json.dumps(rules), encoding="utf-8")

    def jobs(self, role=None):
        """The jobs that the scripted command was given, oldest first."""
        jobs = [json.loads(path.read_bytes()) for path in sorted((self.model / "log").iterdir())]
        return [job for job in jobs if role in (None, job["role"])]

    def forget_jobs(self):
        for path in (self.model / "log").iterdir():
            path.unlink()

    def calls(self, run="run"):
        path = self.dir / run / "calls.jsonl"
        whole = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        return [line for line in map(json.loads, whole) if "status" in line]

    def start(self, *words, script=SCRIPTS / "run.py", program=None):
        return subprocess.Popen(
            [*(program or (sys.executable, "-S", str(script))), *map(str, words)],
            cwd=self.dir,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def finish(self, child, stdin=""):
        try:
            out, err = child.communicate(stdin, timeout=180)
        finally:
            child.kill()
        return ended(child.returncode, out, err)

    def run(self, *words, stdin="", **how):
        """A command's first run starts a new Python, as a user's does; later ones are forks.

        With `script` or `program`, and under `start`, it is always a new process.
        """
        is_usual = not how and "start" not in vars(self) and FORKS.can_run(self.env)
        if is_usual and command_in(words) in STARTED_AFRESH:
            return ended(*FORKS.run(list(map(str, words)), self.dir, self.env, stdin))
        if is_usual:
            STARTED_AFRESH.add(command_in(words))
        return self.finish(self.start(*words, **how), stdin)

    def eval_words(self, *more, backend=None):
        """One iteration into run/, with the canary off; a later option outranks these."""
        fixed = ["--canary", "off", "--iterations", "1", "--run-dir", "run"]
        return ["eval", "golden", *(self.backend if backend is None else backend), *fixed, *more]

    def eval(self, *more, backend=None):
        return self.run(*self.eval_words("--json", *more, backend=backend))
