"""Builds test programs, runs probewire on them and reads its answers.

    trace = record(build("calls", compiler, kind), 1000, options=["-f", "leaf"])
    assert trace.calls() == {"leaf": 1000}
    assert "no such file" in probewire("report", "missing", status=1).stderr

The command under test is $PROBEWIRE, or build/probewire. Every run has a time limit.
"""
import collections
import contextlib
import dataclasses
import fcntl
import hashlib
import itertools
import json
import os
import re
import signal
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROBEWIRE = Path(os.environ.get("PROBEWIRE", ROOT / "build/probewire")).resolve()
HAZARDS = ROOT / "tests/hazards"
WORKLOADS = ROOT / "bench/workloads"
SOURCE_FOLDERS = [ROOT / "tests/programs", HAZARDS, WORKLOADS]
CACHE = ROOT / ".pytest_cache/programs"

COMPILERS = {"gcc": "g++", "clang": "clang++"}
KINDS = {
    "plain": [],
    "sled": ["-fpatchable-function-entry=5"],
    "pg": ["-pg"],
    "fentry": ["-pg", "-mfentry"],
}
TIME_LIMIT_S = 60


@dataclasses.dataclass
class Result:
    status: int  # as a shell gives it: 128+N after signal N
    stdout: str
    stderr: str


@contextlib.contextmanager
def started(*command, **popen):
    """Yields a Popen in a session of its own, and kills what is left of its group afterwards."""
    defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                    encoding="utf-8", errors="surrogateescape", start_new_session=True)
    with subprocess.Popen([str(word) for word in command], **defaults | popen) as child:
        try:
            yield child
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def finish(child, status=0, input=None, timeout=TIME_LIMIT_S):
    """Waits for a started() command, which must end with `status` (None allows any)."""
    stdout, stderr = child.communicate(input, timeout)
    code = child.returncode
    result = Result(128 - code if code < 0 else code, stdout, stderr)
    assert not re.search(r"ERROR: \w+Sanitizer|: runtime error: ", str(stderr)), stderr
    assert status in (None, result.status), f"{child.args} exits {result.status}:\n{stderr}"
    return result


def run(*command, status=0, input=None, timeout=TIME_LIMIT_S, **popen):
    """Runs any command to its end. Other keywords go to Popen."""
    if input is not None:
        popen["stdin"] = subprocess.PIPE
    with started(*command, **popen) as child:
        return finish(child, status, input, timeout)


def probewire(*arguments, **keywords):
    return run(PROBEWIRE, *arguments, **keywords)


def probewire_json(*arguments):
    return json.loads(probewire(*arguments, "--format", "json").stdout)


def header(source):
    """The words of a program's `// key: words` lines, by key."""
    fields = collections.defaultdict(list)
    for key, words in re.findall(r"^// ([a-z-]+): (.*)$", source.read_text(), re.M):
        fields[key] += words.split()
    return fields


def find_source(name):
    for folder, suffix in itertools.product(SOURCE_FOLDERS, ["", ".c", ".cc"]):
        if (source := folder / f"{name}{suffix}").is_file():
            return source
    raise FileNotFoundError(f"no test program is called {name}")


def build(name, compiler="gcc", kind="plain", flags=()):
    """Returns the path of program `name`, built with -O2 -g. It is cached: copy it to change it.

    A `// flags:` line in the source adds flags. With `// plugin: yes` the file is also built
    with -DPLUGIN, as plugin.so beside the executable.
    """
    source = find_source(name)
    fields = header(source)
    driver = COMPILERS[compiler] if source.suffix == ".cc" else compiler
    includes = [f"-I{folder}" for folder in SOURCE_FOLDERS]
    command = [driver, "-O2", "-g", *includes, *KINDS[kind], source,
               *fields["flags"], *flags]
    inputs = [source, *sorted(path for folder in SOURCE_FOLDERS for path in folder.glob("*.h"))]
    digest = hashlib.sha256(repr([command, *map(Path.read_bytes, inputs)]).encode()).hexdigest()
    folder = CACHE / f"{source.stem}-{digest[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / source.stem
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            if fields["plugin"]:
                run(*command, "-DPLUGIN", "-shared", "-fPIC", "-o", "plugin.so", cwd=folder)
            run(*command, "-o", program, cwd=folder)
    return program


@dataclasses.dataclass
class Trace:
    """A trace file, with the result of the `record` that wrote it."""
    path: Path
    result: Result = None

    def report(self, *options):
        return probewire_json("report", self.path, *options)

    def info(self):
        return probewire_json("info", self.path)

    def replay(self, *options):
        lines = probewire("replay", self.path, *options, "--format", "json").stdout.splitlines()
        return [json.loads(line) for line in lines]

    def check(self):
        probewire("check", self.path)

    def functions(self, *options):
        """The report's rows by name."""
        return {row["name"]: row for row in self.report(*options)["functions"]}

    def calls(self, module=None):
        """Calls by name, in one module or in all. The trace must be whole and have lost nothing."""
        report = self.report()
        assert report["complete"] and report["lost_events"] == 0
        counts = collections.Counter()
        for row in report["functions"]:
            if module in (None, Path(row["module"]).name):
                counts[row["name"]] += row["calls"]
        return counts

    def paths(self):
        """How often each call path, such as "main>outer>inner", was entered."""
        stacks = collections.defaultdict(list)
        counts = collections.Counter()
        for event in self.replay():
            if event["kind"] == "entry":
                stack = stacks[event["pid"], event["tid"]]
                stack[event["depth"]:] = [event["name"]]
                counts[">".join(stack)] += 1
        return counts


trace_numbers = itertools.count()


def record(*command, options=(), **keywords):
    """Records `command` into a new file in the test's folder. Keywords are those of run()."""
    path = Path(f"{next(trace_numbers)}.trace").resolve()
    return Trace(path, probewire("record", "-o", path, *options, "--", *command, **keywords))


def record_unchanged(*command, options=(), **keywords):
    """Records `command`, which must print and exit as it does untraced."""
    untraced = run(*command, **keywords)
    trace = record(*command, options=options, **keywords)
    assert (trace.result.status, trace.result.stdout) == (untraced.status, untraced.stdout)
    return trace


def assert_declared_calls(trace, program):
    """The trace is consistent, and has the counts in the program's `// calls:` lines."""
    fields = header(find_source(program))
    calls = trace.calls()
    declared = {name: int(count) for name, count in (pair.split("=") for pair in fields["calls"])
                if calls[name] or name not in fields["may-skip"]}
    assert declared and {name: calls[name] for name in declared} == declared
    trace.check()
