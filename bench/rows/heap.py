"""What an allocation and its free cost to record, to store and to analyse."""
import dataclasses
from collections.abc import Iterator

from ..measure import Command, Failure, added_wall_ns, peak_megabytes, wall_ns
from ..programs import WORKLOADS, build, cc1plus
from ..tracers.heaps import Heaptrack, HeapTracer, ProbewireHeap
from ..tracers.tracer import clear_output, output_bytes
from .row import Row, against, at_most, figure

OURS, PEER = ProbewireHeap(), Heaptrack()

# The tracers differ on a few blocks of the libraries, and on realloc() to a size of 0.
MAX_DISAGREEMENT = 0.01


@dataclasses.dataclass
class Cost:
    """Of one allocation. With several threads, `ns` is that of one on each at once."""
    count: int
    ns: float
    bytes: float
    analysed_a_second: float = 0


def cost_of(tracer: HeapTracer, program: Command, threads: int, analyses: bool) -> Cost:
    added_ns = added_wall_ns(tracer.record(program), program, before=clear_output)
    count = tracer.count()
    return Cost(count, added_ns * threads / count, output_bytes() / count,
                count / wall_ns(tracer.analyse()) * 1e9 if analyses else 0)


def compare(program: Command, threads: int = 1, analyses: bool = False) -> tuple[Cost, Cost]:
    theirs, ours = (cost_of(tracer, program, threads, analyses) for tracer in (PEER, OURS))
    if abs(ours.count - theirs.count) > MAX_DISAGREEMENT * ours.count:
        raise Failure(f"probewire counts {ours.count} allocations and heaptrack {theirs.count}")
    return ours, theirs


def cost_row(name: str, ours: Cost, theirs: Cost, factor: float) -> Row:
    return against(f"a malloc and its free: {name}", ours.ns, "ns", {PEER.name: theirs.ns}, factor)


def allocs(count: int, threads: int = 1) -> Command:
    return [build(WORKLOADS / "allocs.c", "gcc", "-g"), count, threads]


def synthetic() -> Iterator[Row]:
    ours, theirs = compare(allocs(3_000_000), analyses=True)
    yield cost_row("allocs.c, 1 thread", ours, theirs, 10)
    yield at_most("bytes an allocation: allocs.c", ours.bytes, 12, "B",
                  f"{PEER.name} {figure(theirs.bytes, 'B')}, with no address or time")
    yield against("allocations analysed", ours.analysed_a_second / 1e6, "M/s",
                  {PEER.name: theirs.analysed_a_second / 1e6}, 5, higher_is_better=True)
    yield Row("memory of that analysis", figure(peak_megabytes(OURS.analyse()), "MB"))
    yield cost_row("allocs.c, 2 threads", *compare(allocs(200_000, 2), threads=2), 30)


def real_programs() -> Iterator[Row]:
    yield cost_row("alloc.lua", *compare(["lua5.4", WORKLOADS / "alloc.lua"]), 8)
    compiler: Command = [cc1plus(), "-quiet", "-imultiarch", "x86_64-linux-gnu", "-D_GNU_SOURCE",
                         "-O2", WORKLOADS / "containers.cc", "-o", "/dev/null"]
    sqlite: Command = ["sqlite3", "-cmd", ".parameter set @rows 100000", ":memory:",
                       f".read '{WORKLOADS / 'query.sql'}'"]
    for name, program in [("cc1plus", compiler), ("sqlite3", sqlite)]:
        yield dataclasses.replace(cost_row(name, *compare(program), 1), target="", met=None)
