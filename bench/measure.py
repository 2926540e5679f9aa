"""Runs commands and measures them from outside. All files go to the current folder."""
import dataclasses
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

Command = Sequence[object]


@dataclasses.dataclass
class Settings:
    probewire: Path = ROOT / "build/probewire"
    repeats: int = 3


settings = Settings()


class Failure(Exception):
    """A figure cannot be had, or would not be true."""


def run(command: Command, stdout: int = subprocess.PIPE) -> str:
    words = [str(word) for word in command]
    try:
        result = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=stdout,
                                stderr=subprocess.PIPE, text=True)
    except OSError as error:
        raise Failure(f"cannot run {words[0]}: {error.strerror}") from None
    if result.returncode:
        raise Failure(f"{' '.join(words)} exits {result.returncode}: {result.stderr.strip()}")
    return result.stdout


def timed_ns(command: Command, before: Callable[[], None]) -> int:
    before()
    start = time.perf_counter_ns()
    run(command, stdout=subprocess.DEVNULL)
    return time.perf_counter_ns() - start


def wall_ns(command: Command, before: Callable[[], None] = lambda: None, runs: int = 1) -> float:
    """The median wall clock of a command, over `runs` times the usual number of runs."""
    return statistics.median(timed_ns(command, before) for _ in range(runs * settings.repeats))


def added_wall_ns(traced: Command, plain: Command, before: Callable[[], None]) -> float:
    """The median difference of runs in turn, for a program whose own time drifts."""
    pairs = [(timed_ns(plain, before), timed_ns(traced, before))
             for _ in range(3 * settings.repeats)]
    return statistics.median(traced_ns - plain_ns for plain_ns, traced_ns in pairs)


def peak_megabytes(command: Command) -> float:
    """The resident size of the largest process of a command, shared memory included."""
    # A child of this process would start out with our own peak.
    run(["/usr/bin/time", "--format=%M", "--output=peak", *command], stdout=subprocess.DEVNULL)
    return int(Path("peak").read_text()) * 1024 / 1e6


@dataclasses.dataclass
class Usage:
    """Of a command and all its processes. CPU time, unlike the clock, holds on a busy machine."""
    cpu_s: float
    peak_mb: float
    written_mb: float


def usage(command: Command) -> Usage:
    def so_far() -> tuple[float, int]:
        times = resource.getrusage(resource.RUSAGE_CHILDREN)
        counts = dict(line.split(":") for line in Path("/proc/self/io").read_text().splitlines())
        return times.ru_utime + times.ru_stime, int(counts["wchar"])

    before, peak, after = so_far(), peak_megabytes(command), so_far()
    return Usage(after[0] - before[0], peak, (after[1] - before[1]) / 1e6)
