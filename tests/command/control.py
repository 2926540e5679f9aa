"""Gives commands to a running session, whose program is tests/programs/obedient.c."""
import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from harness import PROBEWIRE, Trace, finish, probewire, started
from library import build_with_library
from live import Stepper, family, wait_until


def ctl(pid, *words, **keywords):
    """Returns the result of `probewire ctl`. Keywords are those of run()."""
    return probewire("ctl", "-p", pid, *words, **keywords)


def status(pid):
    """The lines of `ctl status`, by key."""
    return dict(line.split(": ", 1) for line in ctl(pid, "status").stdout.splitlines())


def samples(pid, *names):
    return slot_counts(ctl(pid, "show", *names).stdout)


def slot_counts(text):
    """The samples in each histogram of the kstats format, by name."""
    counts = {}
    for words in map(str.split, text.splitlines()):
        if words[0] == "#":
            counts[name := " ".join(words[1:])] = 0
        elif words[2] == "CPUS":
            counts[name] += int(words[5])
    return counts


class Session(Stepper):
    def say(self, *words):
        for word in words:
            print(word, file=self.command.stdin, flush=True)
            self.read_number()

    def ctl(self, *words, **keywords):
        return ctl(self.pid, *words, **keywords).stdout

    def refusal(self, *words, status=1):
        return ctl(self.pid, *words, status=status).stderr

    def status(self):
        return status(self.pid)

    def samples(self, *names):
        return samples(self.pid, *names)

    def final_samples(self):
        self.finish()
        histograms = json.loads(self.trace.path.read_text())["histograms"]
        return {histogram["name"]: histogram["count"] for histogram in histograms}

    def changed_bytes(self):
        """How much of the executable's code is not as in its file."""
        program = Path(f"/proc/{self.pid}/exe").resolve()
        changed = 0
        for line in Path(f"/proc/{self.pid}/maps").read_text().splitlines():
            span, permissions, offset, *_, path = line.split()
            if "x" in permissions and path == str(program):
                start, end = (int(address, 16) for address in span.split("-"))
                with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
                    code = os.pread(memory.fileno(), end - start, start)
                changed += sum(map(int.__ne__, code, program.read_bytes()[int(offset, 16):]))
        return changed


@contextlib.contextmanager
def session(command, *options, compiler="gcc", kind="plain"):
    """Yields a Session under `record`, `hist` or `top`."""
    trace = Trace(Path("session.out").resolve())
    output = {"record": ["-o", trace.path], "hist": ["-o", trace.path, "--format", "json"]}
    with started(PROBEWIRE, command, *output.get(command, []), *options, "--",
                 build_with_library("obedient", compiler, kind=kind),
                 stdin=subprocess.PIPE) as child:
        running = Session(child, trace)
        running.pid = running.read_number()
        yield running


@contextlib.contextmanager
def mounted(pid):
    """Yields the folder and the command, which has unmounted it by the end."""
    folder = Path("tracing").resolve()
    folder.mkdir(exist_ok=True)
    with started(PROBEWIRE, "mount", "-p", pid, folder) as command:
        try:
            assert "Ctrl-C unmounts" in command.stderr.readline()
            yield folder, command
        finally:
            command.send_signal(signal.SIGINT)
            finish(command, status=None)
            wait_until(lambda: not is_mounted(folder))


def is_mounted(folder):
    return f" {folder} " in Path("/proc/self/mounts").read_text()


def wake_ups(pids):
    """How often each thread of these processes and their descendants has left a CPU."""
    return {task: [line for line in (task / "status").read_text().splitlines() if "ctxt" in line]
            for root in pids for pid in family(root)
            for task in Path(f"/proc/{pid}/task").iterdir()}


def wait_for_sleep(*pids, seconds=1.5):
    """Fails if no stretch of that length passes without a wake-up."""
    def sleeps():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            before = wake_ups(pids)
            time.sleep(seconds)
            return wake_ups(pids) == before
    wait_until(sleeps)
