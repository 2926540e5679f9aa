"""What one call costs, in time and in bytes."""
from collections.abc import Iterator

from ..measure import Command, added_wall_ns, wall_ns
from ..programs import WORKLOADS, build, calls_workload, mixed_workload
from ..tracers import EXACT, PEERS, TICK, UFTRACE
from ..tracers.tracer import clear_output, output_bytes
from .row import Row, against, at_most, figure

MILLIONS = 20
ONE_THREAD = [calls_workload(MILLIONS), mixed_workload(MILLIONS)]
TWO_THREADS = [calls_workload(MILLIONS, 2), mixed_workload(MILLIONS, 2)]


def cost() -> Iterator[Row]:
    for workload in ONE_THREAD + TWO_THREADS:
        yield against(f"a call, exact clock: {workload}", EXACT.cost(workload).ns, "ns",
                      {peer.name: peer.cost(workload).ns for peer in PEERS}, factor=5)


def two_clock_reads_ns() -> float:
    pairs = MILLIONS * 1_000_000
    return wall_ns([build(WORKLOADS / "clock_reads.c"), pairs]) / pairs


def floor() -> Iterator[Row]:
    reads_ns = two_clock_reads_ns()
    for workload in ONE_THREAD:
        ours_ns = EXACT.cost(workload).ns
        yield at_most(f"a call over two clock reads: {workload.name}", ours_ns / reads_ns, 1.25,
                      "x", f"{figure(ours_ns, 'ns')} over {figure(reads_ns, 'ns')}")


def tick() -> Iterator[Row]:
    for workload in ONE_THREAD:
        yield against(f"a call, tick clock: {workload}", TICK.cost(workload).ns, "ns",
                      {UFTRACE.name: UFTRACE.cost(workload).ns}, factor=12)


def filters() -> Iterator[Row]:
    workload = calls_workload(MILLIONS)
    plain_ns = wall_ns(workload.command())
    for options in ["--depth 2", "--min-time 1us", "--under fib"]:
        command = EXACT.record_with(options.split(), workload.command())
        added_ns = wall_ns(command, before=clear_output) - plain_ns
        yield Row(f"a call with {options}: {workload.name}",
                  figure(added_ns / workload.calls, "ns"))


def waits() -> Iterator[Row]:
    def added_ns(program: Command, *options: str) -> float:
        return added_wall_ns(EXACT.record_with(["--no-libcalls", *options], program),
                             EXACT.record_with(["--no-libcalls", "--no-waits"], program),
                             before=clear_output)

    workload, switches = calls_workload(MILLIONS), 200_000
    handovers = build(WORKLOADS / "handovers.c", "gcc", "-D_GNU_SOURCE")
    for name, options in [("waits, by default", ""), ("--waits", "--waits")]:
        yield Row(f"added by {name}: {workload}",
                  figure(added_ns(workload.command(), *options.split()) / 1e6, "ms"))
    yield Row("added by waits to a context switch",
              figure(added_ns([handovers, switches]) / switches, "ns"))


def sled() -> Iterator[Row]:
    workload = calls_workload(300)
    plain_ns = wall_ns(workload.command())
    for flags in [["-fpatchable-function-entry=5"], ["-pg", "-mfentry"]]:
        command = EXACT.record_with(["-f", "main"], workload.command("gcc", *flags))
        added_ns = wall_ns(command, before=clear_output) - plain_ns
        yield at_most(f"a site that is off: {flags[-1].partition('=')[0]}",
                      added_ns / workload.calls, 0.2, "ns")


def paused() -> Iterator[Row]:
    workload = calls_workload(300)
    command = EXACT.record_with(["--paused"], workload.command())
    added_ns = wall_ns(command, before=clear_output) - wall_ns(workload.command())
    yield at_most("a call while tracing is off", added_ns / workload.calls, 0.2, "ns")


def size() -> Iterator[Row]:
    workload = mixed_workload(MILLIONS)
    beside = ", ".join(f"{peer.name} {figure(peer.cost(workload).bytes, 'B')}" for peer in PEERS)
    yield at_most(f"bytes a call: {workload.name}", EXACT.cost(workload).bytes, 2, "B", beside)


def real_programs() -> Iterator[Row]:
    """Stripped as they are, the peers cannot trace these whole."""
    programs: list[tuple[Command, Command]] = [
        ([], ["lua5.4", WORKLOADS / "cpu.lua", 30]),
        (["--lib", "libsqlite3*"], ["sqlite3", "-cmd", ".parameter set @rows 30000", ":memory:",
                                    f".read '{WORKLOADS / 'query.sql'}'"]),
    ]
    for options, program in programs:
        traced_ns = wall_ns(EXACT.record_with(options, program), before=clear_output)
        calls, _ = EXACT.count_events()
        bytes_each = figure(output_bytes() / calls, "B")
        yield Row(f"a call, exact clock: {program[0]}",
                  figure((traced_ns - wall_ns(program)) / calls, "ns"),
                  beside=f"{calls / 1e6:.0f} million calls, {bytes_each} each")
