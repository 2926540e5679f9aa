"""What a call costs while the flight recorder has nothing to save."""
from collections.abc import Iterator

from ..measure import Failure, added_wall_ns, run
from ..programs import Workload
from ..tracers import EXACT, TICK
from ..tracers.probewire import Probewire
from ..tracers.tracer import MAX_EXTRA_CALLS, clear_output
from .calls import ONE_THREAD, TWO_THREADS, two_clock_reads_ns
from .row import Row, at_most, figure

OPTIONS = ["--no-libcalls", "--flight", "16M", "--trigger", "main>1min"]


def call_ns(tracer: Probewire, workload: Workload) -> float:
    command = tracer.record_with(OPTIONS, workload.command())
    clear_output()
    # There is no trace to count, so the recorder's last line must do.
    words = run(["sh", "-c", '"$@" 2>&1 >/dev/null', "sh", *command]).splitlines()[-1].split()
    if not 0 <= int(words[1].replace(",", "")) - workload.calls <= MAX_EXTRA_CALLS:
        raise Failure(f"the flight recorder saw {words[1]} of {workload.calls} calls ({workload})")
    added_ns = added_wall_ns(command, workload.command(), before=clear_output)
    return added_ns * workload.threads / workload.calls


def cost() -> Iterator[Row]:
    reads_ns = two_clock_reads_ns()
    for tracer, limit in [(EXACT, 1.2), (TICK, 0.6)]:
        for workload in ONE_THREAD + TWO_THREADS:
            ours_ns = call_ns(tracer, workload)
            yield at_most(f"in flight over two clock reads, {tracer.clock}: {workload}",
                          ours_ns / reads_ns, limit, "x",
                          f"{figure(ours_ns, 'ns')} over {figure(reads_ns, 'ns')}")
