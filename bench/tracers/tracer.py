"""What the benchmark needs of a tracer, and what it measures of any."""
import abc
import dataclasses
import functools
import shutil
from pathlib import Path

from ..measure import Command, Failure, wall_ns
from ..programs import Workload

# Every tracer writes below this folder, which holds one recording at a time.
OUTPUT = Path("output")

# Tracers also see main(), and some the C library's start-up code in the program.
MAX_EXTRA_CALLS = 16


@dataclasses.dataclass
class Cost:
    """Of one call. With several threads, the time is that of a call on each at once."""
    ns: float
    bytes: float


def clear_output() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir()


def output_bytes() -> int:
    return sum(path.stat().st_size for path in OUTPUT.rglob("*") if path.is_file())


class Tracer(abc.ABC):
    name: str
    compiler = "gcc"
    build_flags: tuple[object, ...] = ()

    @abc.abstractmethod
    def record(self, program: Command) -> Command:
        """The command that records every function of the program, and no library call."""

    @abc.abstractmethod
    def count_events(self) -> tuple[int, int]:
        """The entries and the returns in the latest recording."""

    def view(self, name: str) -> Command:
        """The command that prints the "report" or the "replay" of the latest recording."""
        raise NotImplementedError

    def record_workload(self, workload: Workload) -> Command:
        return self.record(workload.command(self.compiler, *self.build_flags))

    def verify(self, workload: Workload) -> None:
        entries, returns = self.count_events()
        if not workload.calls <= returns <= entries <= workload.calls + MAX_EXTRA_CALLS:
            raise Failure(f"{self.name} recorded {entries} entries and {returns} returns "
                          f"of {workload.calls} calls ({workload})")

    @functools.cache
    def cost(self, workload: Workload) -> Cost:
        traced = wall_ns(self.record_workload(workload), before=clear_output)
        self.verify(workload)
        added = traced - wall_ns(workload.command(self.compiler))
        return Cost(added * workload.threads / workload.calls, output_bytes() / workload.calls)
