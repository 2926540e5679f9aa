"""How fast a trace is read, in millions of calls a second."""
from collections.abc import Iterator

from ..measure import run, wall_ns
from ..programs import Workload, mixed_workload
from ..tracers import EXACT, UFTRACE
from ..tracers.tracer import Tracer, clear_output
from .row import Row, against


def speed(tracer: Tracer, view: str, workload: Workload) -> float:
    clear_output()
    run(tracer.record_workload(workload))
    tracer.verify(workload)
    return workload.calls / wall_ns(tracer.view(view)) * 1e3


def compare(view: str, workload: Workload, factor: float) -> Row:
    return against(f"{view}: {workload.name}", speed(EXACT, view, workload), "M/s",
                   {UFTRACE.name: speed(UFTRACE, view, workload)}, factor, higher_is_better=True)


def report() -> Iterator[Row]:
    yield compare("report", mixed_workload(10), factor=20)


def replay() -> Iterator[Row]:
    yield compare("replay", mixed_workload(3), factor=8)
