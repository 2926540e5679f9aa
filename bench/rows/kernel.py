"""`record --kernel` beside bpftrace, in the tests' QEMU guest. Only the ratios mean anything."""
import json
import re
import shlex
import statistics
from collections.abc import Iterator
from pathlib import Path

from tests.guest import machine

from ..measure import Failure, run, settings
from ..programs import WORKLOADS, build
from .row import Row, against

FUNCTION = "__do_sys_getppid"
TRACEPOINT = "syscalls:sys_enter_getppid"
PRELUDE = "mount -t tracefs tracefs /sys/kernel/tracing\n"  # for bpftrace
CALLS = 400_000
# bpftrace gets as much buffer as probewire has.
BPFTRACE = "BPFTRACE_PERF_RB_PAGES=2048 bpftrace -q"


def timing(entry: str, leaving: str, then: str) -> str:
    return (f"{entry}:{FUNCTION} {{ @start[tid] = nsecs; }} "
            f"{leaving}:{FUNCTION} /@start[tid]/ {{ {then}; delete(@start[tid]); }}")


def medians(guest: machine.Guest, scripts: dict[str, str]) -> dict[str, float]:
    """Each script prints `ns N` on its standard error. They run in turn, after one round's rest."""
    def figure(script: str) -> float:
        return float(re.findall(r"^ns (\S+)", guest.sh(PRELUDE + script).stderr, re.M)[0])

    rounds = [{name: figure(script) for name, script in scripts.items()}
              for _ in range(1 + settings.repeats)]
    return {name: statistics.median(each[name] for each in rounds[1:]) for name in scripts}


def bpftrace(script: str, program: str) -> str:
    return f"{BPFTRACE} -e {shlex.quote(script)} -c '{program}' >lines"


def recorded(kind: str, key: str) -> int:
    report = json.loads(run([settings.probewire, "report", "--format", "json"]))
    if report["lost_events"]:
        raise Failure(f"probewire lost {report['lost_events']} events")
    return sum(row[key] for row in report[kind])


def timed_call(guest: machine.Guest, program: str) -> Iterator[Row]:
    """bpftrace only adds the durations up, which costs it far less than printing them."""
    total = "@ns = sum(nsecs - @start[tid])"
    recorder = f"{settings.probewire} record --kernel -f {FUNCTION}"
    ns = medians(guest, {
        "plain": program,
        # The emulator has one thread for both CPUs, so there the recorder takes the program's time.
        "a recorded kernel call": f"""
            {recorder} --buffer 128M 2>log &
            wait_until grep -qs Ctrl-C log
            kill -STOP $!; {program}; kill -CONT $!; kill -INT $!; wait $!""",
        "the same with the recorder's share": f"{recorder} -- {program}",
        "kfunc": bpftrace(timing("kfunc", "kretfunc", total), program),
        "kprobe": bpftrace(timing("kprobe", "kretprobe", total), program),
    })
    if recorded("functions", "timed_calls") != CALLS:
        raise Failure("probewire missed calls")
    for name in list(ns)[1:3]:
        for peer, factor in [("kfunc", 1), ("kprobe", 2)]:
            yield against(f"{name}, emulated", ns[name] - ns["plain"], "ns",
                          {peer: ns[peer] - ns["plain"]}, factor)


def whole_run(command: str) -> str:
    return f"start=$(date +%s%N); {command}; echo ns $(($(date +%s%N) - start)) >&2"


def start_up(guest: machine.Guest) -> Row:
    script = timing("kfunc", "kretfunc", "@ns = sum(nsecs - @start[tid])")
    ns = medians(guest, {
        "probewire": whole_run(f"{settings.probewire} record --kernel -f {FUNCTION} -- true"),
        "bpftrace": whole_run(bpftrace(script, "/usr/bin/true")),
    })
    return against("start and end, one kernel function, emulated", ns["probewire"] / 1e6, "ms",
                   {"bpftrace": ns["bpftrace"] / 1e6}, factor=5)


def stream(guest: machine.Guest, program: str) -> Row:
    """Events that reach the file, for each second of a program that fires them flat out."""
    printing = f'tracepoint:{TRACEPOINT} {{ printf("%d %lld\\n", tid, nsecs); }}'
    ns = medians(guest, {
        "probewire": f"{settings.probewire} record --kernel -e {TRACEPOINT} -- {program}",
        "bpftrace": bpftrace(printing, program),
    })
    ours = recorded("events", "count")
    theirs = len(re.findall(r"^\d+ \d+$", Path("lines").read_text(), re.M))
    row = against("kernel events streamed, emulated", ours / CALLS / ns["probewire"] * 1e6, "k/s",
                  {"bpftrace": theirs / CALLS / ns["bpftrace"] * 1e6}, 2, higher_is_better=True)
    row.beside += f", which lost {max(0, 1 - theirs / CALLS):.0%}"
    return row


def install_workload(guest: machine.Guest) -> str:
    """Returns the command that makes the calls."""
    built = build(WORKLOADS / "system_calls.c", "gcc")
    guest.sh(f"mv {built.name} /tmp", files=[built])
    return f"/tmp/{built.name} {CALLS}"


def recording() -> Iterator[Row]:
    with machine.session() as guest:
        program = install_workload(guest)
        yield from timed_call(guest, program)
        yield start_up(guest)
        yield stream(guest, program)
