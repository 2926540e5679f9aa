"""What `hist` and the library's histograms cost."""
import functools
import json
import os
import re
import shlex
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..measure import Command, Failure, run, settings, wall_ns
from ..programs import WORKLOADS, Workload, build, calls_workload
from .row import Row, against, at_most, figure

FUNCTIONS = ["fib", "leaf"]
VALUES = 100_000_000


def hist(functions: list[str], program: Command) -> Command:
    return [settings.probewire, "hist", *(f"--trace={name}" for name in functions), "--format=json",
            "-o", "hist.json", *program]


def histograms() -> dict[str, Any]:
    return {row["name"]: row for row in json.loads(Path("hist.json").read_text())["histograms"]}


@functools.cache
def our_cost(workload: Workload) -> float:
    added = wall_ns(hist(FUNCTIONS, workload.command())) - wall_ns(workload.command())
    calls = sum(histograms()[name]["count"] for name in FUNCTIONS)
    if calls != workload.calls - workload.threads:
        raise Failure(f"hist timed {calls} calls of {workload.calls} ({workload})")
    return float(added * workload.threads / calls)


def bpftrace(workload: Workload) -> Command:
    """Probes leaf() alone, in that one process: a start kept by thread does not suit recursion."""
    program = workload.command()
    script = (f"uprobe:{program[0]}:leaf /pid == cpid/ {{ @start[tid] = nsecs; }} "
              f"uretprobe:{program[0]}:leaf /pid == cpid/ "
              "{ @times = hist(nsecs - @start[tid]); @calls = count(); }")
    return ["bpftrace", "-e", script, "-c", shlex.join(map(str, program))]


def bpftrace_cost(threads: int) -> float:
    """Leaves out its start-up, which is that of a run with next to no calls."""
    workload = Workload("calls.c", 100_000, threads)
    calls = re.search(r"@calls: (\d+)", run(bpftrace(workload)))
    if not calls:
        raise Failure("bpftrace timed no calls")
    added = wall_ns(bpftrace(workload)) - wall_ns(bpftrace(Workload("calls.c", 1, threads)))
    return added * threads / int(calls[1])


def timed_call() -> Iterator[Row]:
    pairs = 20_000_000
    reads_ns = wall_ns([build(WORKLOADS / "clock_reads.c"), pairs]) / pairs
    workloads = [calls_workload(20 * threads, threads) for threads in (1, 2)]
    for workload in workloads:
        ours_ns = our_cost(workload)
        yield at_most(f"hist over two clock reads: {workload}", ours_ns / reads_ns, 1.3, "x",
                      f"{figure(ours_ns, 'ns')} over {figure(reads_ns, 'ns')}")
    for workload in workloads:
        measure = f"a timed call: {workload}"
        if os.geteuid() == 0:
            yield against(measure, our_cost(workload), "ns",
                          {"bpftrace": bpftrace_cost(workload.threads)}, factor=200)
        else:
            yield Row(measure, figure(our_cost(workload), "ns"), beside="bpftrace needs root")


def empty_function() -> Iterator[Row]:
    program = build(WORKLOADS / "sparse_calls.c")
    run(hist(["empty bits 5"], [program, 1_000_000, 0]))
    slots = [slot for slot in histograms()["empty"]["slots"] if slot["avg_ns"] < 1000]
    mean = statistics.fmean([slot["avg_ns"] for slot in slots], [slot["count"] for slot in slots])
    yield at_most("the time that hist gives an empty function", mean, 15, "ns")

    sparse = [program, 1000, 1000]
    added = float(run(hist(["empty"], sparse))) - float(run(sparse))
    yield Row("a timed call, 1 ms after the last", figure(added, "ns"),
              beside=f"its median reads {histograms()['empty']['p50_ns']} ns")


def value_cost(*flags: object) -> float:
    program = build(WORKLOADS / "values.c", "gcc", *flags)
    if int(run([program, 1000])) != 1000:
        raise Failure(f"{program} lost values")
    return (wall_ns([program, VALUES]) - wall_ns([program, 0])) / VALUES


def values() -> Iterator[Row]:
    ours = settings.probewire.parent / "meson-uninstalled/probewire-uninstalled.pc"
    ours_ns = value_cost(*run(["pkg-config", "--cflags", "--libs", ours]).split())
    yield at_most("recording a value", ours_ns, 2.5, "ns")

    if prefix := os.environ.get("HDR_PREFIX"):
        theirs_ns = value_cost("-DHDR", f"-I{prefix}/include", f"-L{prefix}/lib",
                               f"-Wl,-rpath,{prefix}/lib", "-lhdr_histogram")
        yield against("recording a value", ours_ns, "ns", {"HdrHistogram": theirs_ns}, factor=1)
