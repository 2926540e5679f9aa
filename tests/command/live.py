"""Acts on a recording while it runs: tests/programs/stepper.c works only when it is asked to."""
import contextlib
import dataclasses
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from harness import PROBEWIRE, TIME_LIMIT_S, Trace, build, finish, started


def wait_until(condition):
    deadline = time.monotonic() + TIME_LIMIT_S
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def process_state(pid):
    """The kernel's letter for the state of a process: "T" if stopped, "Z" once it has ended."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def unless_gone():
    """A thread may end between any two looks at /proc."""
    return contextlib.suppress(FileNotFoundError, ProcessLookupError)


def is_passing(pid):
    """Gone, or the recorder's helper that readies the kernel for waits: it has no exit signal."""
    with unless_gone():
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[35] == "0"
    return True


def family(pid, is_root=True):
    """A process and its descendants, but for grandchildren that come and go by themselves."""
    yield pid
    children = []
    with unless_gone():
        for tid in os.listdir(f"/proc/{pid}/task"):
            with unless_gone():
                children += Path(f"/proc/{pid}/task/{tid}/children").read_text().split()
    for child in children:
        if is_root or not is_passing(child):
            yield from family(int(child), is_root=False)


@dataclasses.dataclass
class Stepper:
    command: subprocess.Popen
    trace: Trace
    pid: int = 0
    recorders: list = None  # every process of probewire's own
    total: int = 0

    def has_output(self, within_s):
        return bool(select.select([self.command.stdout], [], [], within_s)[0])

    def read_number(self):
        assert self.has_output(TIME_LIMIT_S), "the program hangs"
        line = self.command.stdout.readline()
        assert line, f"the program is gone: {self.command.stderr.read()}"
        return int(line.split()[1])

    def ask(self, steps):
        self.total += steps
        print(steps, file=self.command.stdin, flush=True)

    def step(self, steps):
        self.ask(steps)
        assert self.read_number() == self.total

    def steps_in_file(self):
        return self.trace.functions().get("step", {"calls": 0})["calls"]

    def signal_recorders(self, number):
        # Children first: the kernel wakes a stopped process group when its parent dies.
        for pid in reversed(self.recorders):
            os.kill(pid, number)

    def stop_recorders(self):
        self.signal_recorders(signal.SIGSTOP)
        wait_until(lambda: all(process_state(task.name) in "TZ" for pid in self.recorders
                               for task in Path(f"/proc/{pid}/task").iterdir()))

    def finish(self, status=0):
        self.trace.result = finish(self.command, status)
        return self.trace


@contextlib.contextmanager
def recording(*options, program=None, **popen):
    """Another `program` must print its pid first, as the stepper does."""
    trace = Trace(Path("live.trace").resolve())
    with started(PROBEWIRE, "record", "-o", trace.path, *options, "--",
                 *program or [build("stepper")], stdin=subprocess.PIPE, **popen) as command:
        stepper = Stepper(command, trace)
        stepper.pid = stepper.read_number()
        stepper.recorders = [pid for pid in family(command.pid) if pid != stepper.pid]
        try:
            yield stepper
        except BaseException:
            for pid in [stepper.pid, *stepper.recorders]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            raise
