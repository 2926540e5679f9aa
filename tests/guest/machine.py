"""Boots the guest and runs commands in it, one at a time.

    with session() as guest:
        assert guest.run("uname", "-m").stdout == "x86_64\\n"
        guest.sh("echo 1 > one; wait_until test -s one")

The guest sees the host's /usr and this project at their own paths, read-only. A command runs as
root in an empty folder. When it ends, whatever it started is killed, and the files that it left
are copied to the host's current folder.
"""
import contextlib
import dataclasses
import fcntl
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import image

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PROBEWIRE", ROOT / "build/probewire")).resolve().parent
KEPT = ROOT / f"build-guest/{image.PACKAGE}"
TIME_LIMIT_S = 600

# A starved guest must neither give up on its timers nor take itself for hung.
KERNEL_OPTIONS = ("console=ttyS0 quiet panic=-1 oops=panic no_timer_check tsc=reliable nowatchdog "
                  "rcupdate.rcu_cpu_stall_suppress=1 rcupdate.rcu_expedited=1 mitigations=off "
                  "cryptomgr.notests init_on_alloc=0 no_hash_pointers")


class GuestError(Exception):
    """The guest died, or a command in it did not end as expected."""


@dataclasses.dataclass
class Result:
    status: int
    stdout: str
    stderr: str


def prelude() -> str:
    settings = [f"export {name}={shlex.quote(value)}\n" for name, value in os.environ.items()
                if name.startswith("PROBEWIRE_")]
    return "".join(settings) + 'wait_until() { until "$@"; do sleep 0.1; done; }\n'


def shares() -> dict[str, Path]:
    folders = [Path("/usr"), Path("/etc/alternatives"), ROOT]
    if not BUILD.is_relative_to(ROOT):
        folders.append(BUILD)
    return {f"share{number}": folder for number, folder in enumerate(folders)}


def qemu_command() -> list[str]:
    # One thread for both CPUs: with two, QEMU before 8.1 can run kernel code that the other CPU
    # has just patched, and the guest dies on a stale int3.
    command = ["qemu-system-x86_64", "-accel", "tcg,thread=single", "-nodefaults", "-no-reboot",
               "-display", "none", "-cpu", "Westmere,+rdtscp", "-smp", "2,sockets=2", "-m", "1G",
               "-kernel", str(image.kernel_folder() / "vmlinuz"), "-initrd", "initramfs",
               "-append", KERNEL_OPTIONS, "-serial", "file:console",
               "-serial", "unix:socket,server=on,wait=on",
               "-virtfs", "local,path=exchange,mount_tag=exchange,security_model=none"]
    for node in range(2):
        command += ["-object", f"memory-backend-ram,id=memory{node},size=512M",
                    "-numa", f"node,cpus={node},memdev=memory{node}"]
    for tag, folder in shares().items():
        command += ["-virtfs", f"local,path={folder},mount_tag={tag},security_model=none,"
                               "readonly=on,multidevs=remap"]
    return command


class Guest:
    """A guest whose files, socket and process id are in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port: socket.socket | None = None
        self.qemu: subprocess.Popen[bytes] | None = None

    def boot(self, outlive_us: bool = False) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "exchange").mkdir(parents=True)
        image.write_initramfs(self.folder / "initramfs", shares())
        leash = [] if outlive_us else ["setpriv", "--pdeathsig", "KILL"]
        with open(self.folder / "log", "w") as log:
            qemu = subprocess.Popen([*leash, *qemu_command()], cwd=self.folder, stdout=log,
                                    stderr=log, stdin=subprocess.DEVNULL, start_new_session=True)
        self.qemu = qemu
        (self.folder / "pid").write_text(str(qemu.pid))
        while not self.connect():
            if qemu.poll() is not None:
                raise GuestError(f"QEMU did not start: {(self.folder / 'log').read_text()}")
            time.sleep(0.05)
        self.await_line("ready", TIME_LIMIT_S)

    def signal(self, number: int) -> bool:
        """False if there is no QEMU, whoever may have its process id by now."""
        with contextlib.suppress(OSError):
            pid = int((self.folder / "pid").read_text())
            if Path(f"/proc/{pid}/cwd").samefile(self.folder):
                os.kill(pid, number)
                return True
        return False

    def stop(self) -> None:
        # Reaped later, its CPU time would count towards whatever is being measured then.
        if self.signal(signal.SIGKILL) and self.qemu:
            self.qemu.wait()
        self.port = None

    def connect(self) -> bool:
        port = socket.socket(socket.AF_UNIX)
        # The path of a socket may be only so long.
        with contextlib.chdir(self.folder):
            if port.connect_ex("socket") == 0:
                self.port = port
        return self.port is port

    def await_line(self, pattern: str, seconds: float) -> re.Match[str]:
        assert self.port
        self.port.settimeout(seconds)
        with contextlib.suppress(OSError), self.port.makefile(errors="replace") as lines:
            for line in lines:
                if match := re.fullmatch(pattern, line.strip()):
                    return match
        self.stop()
        said = "".join((self.folder / name).read_text(errors="replace")
                       for name in ["console", "log"])
        raise GuestError(f"the guest died or hangs. It and QEMU said:\n{said[-8000:]}")

    def sh(self, script: str, status: int | None = 0, input: str = "",
           files: Iterable[str | Path] = (), timeout: int = TIME_LIMIT_S) -> Result:
        """Runs a script with `sh -e`, beside copies of `files`. A `status` of None allows any."""
        if not self.port:
            self.boot()
        assert self.port
        with tempfile.TemporaryDirectory(dir=self.folder / "exchange") as name:
            job = Path(name)
            (job / "script").write_text(prelude() + script)
            (job / "stdin").write_text(input)
            (job / "files").mkdir()
            for file in files:
                shutil.copy(file, job / "files")
            self.port.sendall(f"{job.name} {timeout}\n".encode())
            code = int(self.await_line(rf"{job.name} (\d+)", timeout + TIME_LIMIT_S)[1])
            result = Result(code, *((job / stream).read_text(errors="surrogateescape")
                                    for stream in ["stdout", "stderr"]))
            shutil.copytree(job / "job", ".", dirs_exist_ok=True, copy_function=copy_regular)
        if status not in (None, code) or re.search(r"ERROR: \w+Sanitizer|: runtime error: ",
                                                   result.stderr):
            raise GuestError(f"{script}\nexits {code}:\n{result.stdout[-2000:]}{result.stderr}")
        return result

    def run(self, *command: object, status: int | None = 0, input: str = "",
            files: Iterable[str | Path] = (), timeout: int = TIME_LIMIT_S) -> Result:
        return self.sh(f"exec {shlex.join(map(str, command))}", status, input, files, timeout)


def copy_regular(source: str, destination: str) -> None:
    if os.path.isfile(source):
        shutil.copy(source, destination)


@contextlib.contextmanager
def session() -> Iterator[Guest]:
    """The guest that `scripts/guest start` left, or else one that lasts as long as the block."""
    kept = Guest(KEPT)
    if not kept.signal(0):
        with tempfile.TemporaryDirectory(prefix="probewire-guest-") as folder:
            guest = Guest(Path(folder, "guest"))
            try:
                yield guest
            finally:
                guest.stop()
        return
    with open(KEPT.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        kept.signal(signal.SIGCONT)
        try:
            kept.connect()
            # What it has cached of the host's files may have been rebuilt since.
            kept.sh("echo 2 > /proc/sys/vm/drop_caches")
            yield kept
        finally:
            kept.signal(signal.SIGSTOP)
