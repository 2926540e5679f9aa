"""The smallest and the largest jobs."""
import json
import os
import shutil
from collections.abc import Iterator

from ..measure import ROOT, Command, Failure, peak_megabytes, run, settings, wall_ns
from ..programs import WORKLOADS, build, calls_workload, cc1plus
from ..tracers import EXACT, UFTRACE
from ..tracers.tracer import Tracer, clear_output
from .row import Row, against, at_most

MEMORY_LIMIT_MB = 256


def added_ms(program: Command) -> float:
    return (wall_ns(EXACT.record_with([], program), before=clear_output) - wall_ns(program)) / 1e6


def empty() -> Iterator[Row]:
    def whole_ms(tracer: Tracer) -> float:
        program = build(WORKLOADS / "empty.c", tracer.compiler, *tracer.build_flags)
        return wall_ns(tracer.record([program]), before=clear_output, runs=15) / 1e6

    yield against("recording an empty program", whole_ms(EXACT), "ms",
                  {UFTRACE.name: whole_ms(UFTRACE)}, factor=2)


def memory() -> Iterator[Row]:
    workload = calls_workload(1000)
    clear_output()
    peaks = {"record": peak_megabytes(EXACT.record_workload(workload)),
             "report": peak_megabytes(EXACT.view("report"))}
    EXACT.verify(workload)
    for name, peak in peaks.items():
        yield at_most(f"memory on a billion calls: {name}", peak, MEMORY_LIMIT_MB, "MB")


def startup() -> Iterator[Row]:
    program = [cc1plus(), "-quiet", os.devnull, "-o", os.devnull]
    yield at_most("start-up with all of cc1plus patched", added_ms(program), 500, "ms")


def crowd() -> Iterator[Row]:
    members = 1000
    program = build(ROOT / "tests/programs/crowd.c", "gcc", f"-I{ROOT}/tests/hazards")

    def verify() -> None:
        if [row["calls"] for row in EXACT.functions() if row["name"] == "work"] != [100 * members]:
            raise Failure("probewire's count is not exact")

    for way, text in [("forks", "fork"), ("execs", "fork and exec")]:
        each_ms = added_ms([program, way, members]) / members
        verify()
        yield at_most(f"a short-lived process: {text}", each_ms, 2, "ms")

    peak = peak_megabytes(EXACT.record([program, "threads", members]))
    verify()
    yield at_most("memory with 1,000 live threads", peak, MEMORY_LIMIT_MB, "MB")


def share() -> Iterator[Row]:
    sqlite = run(["gcc", "-print-file-name=libsqlite3.so.0"]).strip()
    for path in ["/usr/bin/python3", sqlite, shutil.which("redis-server"), cc1plus()]:
        listing = json.loads(run([settings.probewire, "list", path, "--format", "json"]))
        name = os.path.basename(str(path))
        names = [name, os.path.basename(os.path.realpath(str(path)))]
        functions = [row for row in listing["functions"] if row["module"] in names]
        timed = sum(row["timed"] for row in functions)
        percent = 100 * timed / len(functions)
        yield Row(f"functions traced with return: {name}", f"{percent:.2f} %", ">= 99 %",
                  percent >= 99, f"{timed} of {len(functions)}")
