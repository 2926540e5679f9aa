"""How fast a trace is exported."""
import json
import os
from collections.abc import Iterator

from ..measure import Command, Failure, run, wall_ns
from ..programs import Workload, calls_workload, mixed_workload
from ..tracers import EXACT, UFTRACE
from ..tracers.tracer import clear_output
from .row import Row, against, at_most


def export(to: str, *options: object) -> Command:
    return [*EXACT.view("export"), "--to", to, *options]


def compare(names: list[str], peer_option: str, workload: Workload, factor: float) -> Iterator[Row]:
    def speed(command: Command) -> float:
        return workload.calls / wall_ns(command) * 1e3

    clear_output()
    for tracer in [EXACT, UFTRACE]:
        run(tracer.record_workload(workload))
        tracer.verify(workload)
    peer = {UFTRACE.name: speed([*UFTRACE.view("dump"), peer_option])}
    for to in names:
        yield against(f"export --to {to}: {workload.name}", speed(export(to, "-o", os.devnull)),
                      "M/s", peer, factor, higher_is_better=True)


def formats() -> Iterator[Row]:
    yield from compare(["chrome", "perfetto"], "--chrome", mixed_workload(3), factor=8)
    yield from compare(["folded", "pprof", "html"], "--flame-graph", mixed_workload(10), factor=15)


def window() -> Iterator[Row]:
    workload = calls_workload(1000)
    clear_output()
    run(EXACT.record_workload(workload))
    info = json.loads(run([*EXACT.view("info"), "--format", "json"]))
    if info["calls"] < workload.calls:
        raise Failure("probewire's trace is not whole")
    # The program may have been off the CPU for the middle millisecond itself.
    for start in range(info["duration_ns"] // 2, info["duration_ns"], 1_000_000):
        options = ["--since", f"{start}ns", "--until", f"{start + 1_000_000}ns"]
        if calls := run(export("csv", *options)).count("\ncall,"):
            break
    yield at_most("export of 1 ms out of a billion calls",
                  wall_ns(export("perfetto", "-o", os.devnull, *options)) / 1e6, 200, "ms",
                  f"{calls} calls")
