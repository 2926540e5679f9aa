"""The rows of the table, in groups that can be run alone."""
from collections.abc import Callable, Iterator

from . import (arguments, attach, calls, events, exports, flight, growth, heap, histograms, kernel,
               kernel_histograms, scale, views)
from .row import Row

GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    "cost": calls.cost,
    "floor": calls.floor,
    "tick": calls.tick,
    "flight": flight.cost,
    "waits": calls.waits,
    "args": arguments.cost,
    "filters": calls.filters,
    "sled": calls.sled,
    "bytes": calls.size,
    "real": calls.real_programs,
    "report": views.report,
    "replay": views.replay,
    "export": exports.formats,
    "window": exports.window,
    "heap": heap.synthetic,
    "heap-real": heap.real_programs,
    "hist": histograms.timed_call,
    "hist-empty": histograms.empty_function,
    "hist-values": histograms.values,
    "attach": attach.arrival,
    "attach-redis": attach.throughput,
    "switch": attach.switch,
    "empty": scale.empty,
    "memory": scale.memory,
    "startup": scale.startup,
    "crowd": scale.crowd,
    "share": scale.share,
    "events": events.tracepoints,
    "usdt": events.usdt,
    "probes": events.in_process,
    "tiny": growth.tiny,
    "growth": growth.commands,
    "growth-library": growth.library,
    "kernel": kernel.recording,
    "kernel-hist": kernel_histograms.rows,
}
