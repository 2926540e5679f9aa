"""What a tracepoint, a marker and a USDT probe cost."""
import json
import re
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from ..measure import ROOT, Command, Failure, run, settings, wall_ns
from ..programs import WORKLOADS, build
from ..tracers import EXACT, lttng
from ..tracers.tracer import Cost, clear_output, output_bytes
from .row import Row, against, at_most, figure

OUR_EVENTS = 20_000_000
PEER_EVENTS = 1_000_000


def with_library(source: str, *flags: str) -> Path:
    folder = settings.probewire.parent / "src/library"
    return build(WORKLOADS / source, "gcc", f"-I{ROOT / 'include'}", *flags, f"-L{folder}",
                 f"-Wl,-rpath,{folder}", "-lprobewire")


def own_figure(command: Command, check: Callable[[str], None] = lambda _: None) -> float:
    """The median of the time that events.c prints. `check` gets the last run's output."""
    outputs = []
    for _ in range(settings.repeats):
        clear_output()
        outputs.append(run(command))
    check(outputs[-1])
    return statistics.median(float(re.findall(r"^ns (\S+)", text, re.M)[0]) for text in outputs)


def expect(tracer: str, recorded: int, fired: int) -> None:
    if recorded != fired:
        raise Failure(f"{tracer} recorded {recorded} of {fired} events")


def ours(kind: str, threads: int = 1) -> Cost:
    program = [with_library("events.c"), kind, OUR_EVENTS // threads, threads]
    ns = own_figure(EXACT.record_with(["-e", f"bench:{kind}"], program))
    report = json.loads(run([*EXACT.view("report"), "--format", "json"]))
    expect("probewire", sum(row["count"] for row in report["events"]), OUR_EVENTS)
    return Cost(ns, output_bytes() / OUR_EVENTS)


def lttngs(kind: str, threads: int = 1) -> Cost:
    program = build(WORKLOADS / "events.c", "gcc", WORKLOADS / "events_lttng.c", "-DLTTNG",
                    f"-I{WORKLOADS}", "-llttng-ust")
    ns = own_figure(lttng.record([program, kind, PEER_EVENTS // threads, threads]))
    expect("LTTng", lttng.count_events(), PEER_EVENTS)
    return Cost(ns, output_bytes() / PEER_EVENTS)


def tracepoints() -> Iterator[Row]:
    for threads in [1, 2]:
        own, theirs = ours("pair", threads), lttngs("pair", threads)
        yield against(f"an event of two integers, {threads} thread{'s' * (threads > 1)}", own.ns,
                      "ns", {"LTTng": theirs.ns}, factor=8)
    yield against("bytes an event", own.bytes, "B", {"LTTng": theirs.bytes}, factor=4)
    yield against("a marker: two integers and a string", ours("marker").ns, "ns",
                  {"tracef": lttngs("marker").ns}, factor=8)


def usdt() -> Iterator[Row]:
    """bpftrace only counts and sums, and needs root."""
    def check(output: str) -> None:
        expect("bpftrace", sum(map(int, re.findall(r"^@fired: (\d+)", output, re.M))), PEER_EVENTS)

    program = with_library("events.c")
    script = f"usdt:{program}:bench:usdt {{ @fired = count(); @sum = sum(arg0 + arg1); }}"
    theirs = own_figure(["bpftrace", "-e", script, "-c", f"{program} usdt {PEER_EVENTS} 1"], check)
    yield against("an existing USDT probe", ours("usdt").ns, "ns", {"bpftrace": theirs}, factor=30)


def in_process() -> Iterator[Row]:
    callback, indirect = (own_figure([with_library("events.c"), kind, 10 * OUR_EVENTS, 1])
                          for kind in ["callback", "indirect"])
    yield at_most("an empty callback, beyond an indirect call", callback - indirect, 2, "ns",
                  f"{figure(callback, 'ns')} and {figure(indirect, 'ns')}")

    off, absent = with_library("messages.c"), with_library("messages.c", "-DPWIRE_DISABLE")
    rounds = [(wall_ns([off]), wall_ns([absent])) for _ in range(5)]
    with_nops, without = ([times[i] for times in rounds] for i in range(2))
    change = 100 * (statistics.median(with_nops) / statistics.median(without) - 1)
    noise = 100 * (max(without) - min(without)) / statistics.median(without)
    yield Row("passing messages, tracepoints off", f"{change:+.1f} %", "within noise",
              change <= noise, f"runs without them spread over {noise:.1f} %")
