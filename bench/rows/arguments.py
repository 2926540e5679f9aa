"""What a call costs with two integer arguments and its result."""
from collections.abc import Callable, Iterator

from ..measure import Command, Failure, run, wall_ns
from ..programs import WORKLOADS, build
from ..tracers import EXACT, UFTRACE
from ..tracers.tracer import Tracer, clear_output
from .row import Row, against

CALLS = 10_000_000
SOURCE = WORKLOADS / "two_arguments.c"


def cost_ns(tracer: Tracer, record: Callable[[Command], Command], first_call: str) -> float:
    program = build(SOURCE, "gcc", "-g", *tracer.build_flags)
    clear_output()
    run(record([program, 1]))
    if first_call not in run(tracer.view("replay")):
        raise Failure(f"{tracer.name} did not record the values")
    traced_ns = wall_ns(record([program, CALLS]), before=clear_output)
    return (traced_ns - wall_ns([build(SOURCE), CALLS])) / CALLS


def cost() -> Iterator[Row]:
    values = ["-A", "mix@arg1,arg2", "-R", "mix@retval"]
    theirs = cost_ns(UFTRACE, lambda program: UFTRACE.record([*values, *program]),
                     "mix(1, 0) = 33")
    ours = cost_ns(EXACT, lambda program: EXACT.record_with(["--args", "mix"], program),
                   "mix(sum=1, i=0) = 33")
    yield against("a call with two integer arguments and its result", ours, "ns",
                  {UFTRACE.name: theirs}, factor=5)
