"""`hist --kernel` beside bpftrace, in the tests' QEMU guest. Only the ratios mean anything."""
import json
from collections.abc import Iterator
from pathlib import Path

from tests.guest import machine

from ..measure import Failure, settings
from .kernel import CALLS, FUNCTION, bpftrace, install_workload, medians, timing, whole_run
from .row import Row, against

HISTOGRAM = "@ns = hist(nsecs - @start[tid])"


def hist(program: str) -> str:
    return (f"{settings.probewire} hist --kernel --trace {FUNCTION} --format json -o hist.json "
            f"-- {program}")


def timed_call(guest: machine.Guest, program: str) -> Iterator[Row]:
    """probewire fills the histogram of the gaps too, and bpftrace does not."""
    ns = medians(guest, {
        "plain": program,
        "probewire": hist(program),
        "kfunc": bpftrace(timing("kfunc", "kretfunc", HISTOGRAM), program),
        "kprobe": bpftrace(timing("kprobe", "kretprobe", HISTOGRAM), program),
    })
    if json.loads(Path("hist.json").read_text())["histograms"][0]["count"] != CALLS:
        raise Failure("probewire missed calls")
    for peer, factor in [("kfunc", 1), ("kprobe", 2)]:
        yield against("a kernel call in a histogram, emulated", ns["probewire"] - ns["plain"], "ns",
                      {f"bpftrace {peer}": ns[peer] - ns["plain"]}, factor)


def start_up(guest: machine.Guest) -> Row:
    ns = medians(guest, {
        "probewire": whole_run(hist("true")),
        "bpftrace": whole_run(bpftrace(timing("kfunc", "kretfunc", HISTOGRAM), "/usr/bin/true")),
    })
    return against("start and end of a kernel histogram, emulated", ns["probewire"] / 1e6, "ms",
                   {"bpftrace": ns["bpftrace"] / 1e6}, factor=5)


def rows() -> Iterator[Row]:
    with machine.session() as guest:
        yield from timed_call(guest, install_workload(guest))
        yield start_up(guest)
