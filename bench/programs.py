"""The programs that are traced."""
import dataclasses
import functools
import itertools
from pathlib import Path

from .measure import ROOT, Command, run

WORKLOADS = ROOT / "bench/workloads"

build_numbers = itertools.count()


@functools.cache
def build(source: Path, compiler: str = "gcc", *flags: object) -> Path:
    program = Path(f"{source.stem}-{next(build_numbers)}").resolve()
    run([compiler, "-O2", "-pthread", source, *flags, "-o", program])
    return program


@dataclasses.dataclass(frozen=True)
class Workload:
    """A C program that knows how many calls it makes."""
    name: str
    size: int
    threads: int = 1

    def __str__(self) -> str:
        return f"{self.name}, {self.threads} thread{'s' if self.threads > 1 else ''}"

    def command(self, compiler: str = "gcc", *flags: object) -> Command:
        return [build(WORKLOADS / self.name, compiler, *flags), self.size, self.threads]

    @functools.cached_property
    def calls(self) -> int:
        """Over all threads."""
        return int(run(self.command("gcc", "-DCOUNT_CALLS")).split()[1])


def calls_workload(millions: int, threads: int = 1) -> Workload:
    return Workload("calls.c", millions * 1_000_000 // threads, threads)


def mixed_workload(millions: int, threads: int = 1) -> Workload:
    """Makes about this many calls."""
    return Workload("mixed.c", millions * 3_600 // threads, threads)


def cc1plus() -> str:
    return run(["g++", "-print-prog-name=cc1plus"]).strip()
