"""Attaches to programs that the test has started, and checks what is left of that afterwards."""
import contextlib
import ctypes
import dataclasses
import os
import re
import select
import signal
import subprocess
from pathlib import Path

from harness import PROBEWIRE, TIME_LIMIT_S, Trace, finish, started, trace_numbers
from live import family, process_state, unless_gone, wait_until


def read_line(stream):
    """Reads no further than that, so that select() can be trusted next time."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([stream], [], [], TIME_LIMIT_S)[0], f"waited in vain after {line}"
        if not (byte := os.read(stream.fileno(), 1)):
            break
        line += byte
    return line.decode()


def threads(pid):
    return [task for task in Path(f"/proc/{pid}/task").iterdir() if process_state(task.name) != "Z"]


def code_of(pid):
    """The bytes and the access of each file's code, by its address."""
    for task in sorted(threads(pid), key=lambda task: task.name != str(pid)):
        # A thread that is ending shows no memory.
        with unless_gone():
            if code := code_seen_by(task):
                return code
    raise AssertionError(f"process {pid} is gone")


def code_seen_by(task):
    code = {}
    with open(task / "mem", "rb", buffering=0) as memory:
        for line in (task / "maps").read_text().splitlines():
            span, access, *_, path = line.split(maxsplit=5)
            start, end = (int(address, 16) for address in span.split("-"))
            if "x" in access and path.startswith("/") and not re.search("libanl|-runtime", path):
                code[start, path.removesuffix(" (deleted)")] = (
                    access, os.pread(memory.fileno(), end - start, start))
    return code


@dataclasses.dataclass
class Server:
    """A program that prints "pid N" when it is ready, and a line for each line of input."""
    command: subprocess.Popen
    pid: int
    code: dict

    def ask(self, line=""):
        print(line, file=self.command.stdin, flush=True)
        answer = read_line(self.command.stdout)
        assert answer, f"the program is gone: {finish(self.command, None)}"
        return answer.strip()

    def wait_for_read(self):
        """Until its first thread has left the CPU in read(). Its state says "S" before that."""
        wait_until(lambda: Path(f"/proc/{self.pid}/syscall").read_text().startswith("0 "))

    def read_code(self):
        return code_of(self.pid)

    def changed_modules(self, pid=None):
        now = code_of(pid or self.pid)
        return sorted(Path(key[1]).name for key in self.code if now.get(key) != self.code[key])

    def assert_untouched(self):
        assert self.changed_modules() == []
        wait_until(lambda: "probewire" not in self.thread_names())

    def thread_names(self):
        names = []
        for task in threads(self.pid):
            with unless_gone():
                names.append((task / "comm").read_text().strip())
        return names

    def control_thread(self):
        task, = (task for task in threads(self.pid) if (task / "comm").read_text() == "probewire\n")
        return int(task.name)

    def attach(self, *options, command="record", **keywords):
        return attached(self.pid, *options, command=command, **keywords)


@contextlib.contextmanager
def serving(*command, find_pid=None, **popen):
    """Yields a Server, which must afterwards end well at the end of its input."""
    with started(*command, stdin=subprocess.PIPE, **popen) as child:
        ready = read_line(child.stdout)
        assert ready.startswith("pid "), finish(child, None)
        pid = find_pid(child.pid) if find_pid else int(ready.split()[1])
        yield Server(child, pid, code_of(pid))
        if child.returncode is None:
            finish(child)


@dataclasses.dataclass
class Attachment(Trace):
    command: subprocess.Popen = None

    def recorder(self):
        _, recorder = family(self.command.pid)
        return recorder

    def wait(self, status=0):
        self.result = finish(self.command, status)


@contextlib.contextmanager
def attached(pid, *options, command="record", probewire=(PROBEWIRE,), **popen):
    """Traces the process for the length of the block, and then detaches as Ctrl-C does."""
    path = Path(f"{next(trace_numbers)}.trace").resolve()
    output = ["-o", path] if command == "record" else []
    with started(*probewire, command, "-p", pid, *output, *options, **popen) as child:
        said = ""
        while "attached to" not in said:
            line = read_line(child.stderr)
            assert line, said
            said += line
        attachment = Attachment(path, command=child)
        yield attachment
        if not attachment.result:
            child.send_signal(signal.SIGINT)
            attachment.wait()


@contextlib.contextmanager
def debugging(tid):
    """Keeps one thread stopped as a debugger does. If it dies, it stays until the block ends."""
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000

    def ptrace(request):
        return ctypes.CDLL(None).ptrace(*map(ctypes.c_long, [request, tid, 0, 0])) == 0

    assert ptrace(seize) and ptrace(interrupt)
    os.waitpid(tid, any_thread)
    try:
        yield
    finally:
        if not ptrace(detach):
            os.waitpid(tid, any_thread)


def kill_all(child):
    """The recorder first, so that it cannot clean up after the command."""
    victims = list(family(child.pid))
    for pid in reversed(victims):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    finish(child, None)
    wait_until(lambda: all(process_state(pid) == "Z" for pid in victims))
