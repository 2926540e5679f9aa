"""Writes trace files by hand, from docs/trace-format.md alone, so that every time in them is known.

    main = Thread().enter("main").enter("leaf", 10).close(5).close(1)
    write(main).functions()["leaf"]["total_ns"] == 5

The number that an event takes is the ns since the one before.
"""
import ctypes
import itertools
import struct
from pathlib import Path

from harness import Trace

RETURN, TAIL_RETURN, UNWIND, VANISH, LEFT_OPEN, SUSPEND = range(6)
RESUME, PAUSE, FILTERED, LOST, EXTENDED = range(6, 11)
SESSION, PROBE_COST, MODULE, FUNCTION, SITE, SOURCE, PROCESS, THREAD = range(1, 9)
EXIT, NOTE, END = 10, 12, 13
FILE_HEADER = b"\x89PWIRE\r\n" + struct.pack("<II", 1, 0)
START_NS = 1_000_000
PID = 100

xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64


def varints(*numbers):
    out = bytearray()
    for number in numbers:
        while number >= 0x80:
            out.append(number & 0x7f | 0x80)
            number >>= 7
        out.append(number)
    return bytes(out)


def record(kind, *fields):
    fields = [field.encode() if isinstance(field, str) else field for field in fields]
    body = b"".join(varints(len(field)) + field if isinstance(field, bytes) else varints(field)
                    for field in fields)
    return varints(kind, len(body)) + body


def zstd_frame(data):
    """A frame of raw blocks, as RFC 8878 allows."""
    parts = [data[at:at + 0x10000] for at in range(0, len(data), 0x10000)]
    return struct.pack("<IBI", 0xfd2fb528, 0xa0, len(data)) + b"".join(
        (len(part) << 3 | (i == len(parts))).to_bytes(3, "little") + part
        for i, part in enumerate(parts, 1))


def block(kind, columns, flags=0, thread=0, sequence=0, events=0, start=0, end=0, ticks=0):
    frames = {key: zstd_frame(bytes(data)) for key, data in columns.items() if data}
    payload = b"".join(struct.pack("<III", key, len(columns[key]), len(frame)) + frame
                       for key, frame in frames.items())
    header = struct.pack("<IHHIIIIQQQQ", 0x6b4c4289, kind, flags, len(payload), thread, sequence,
                         events, start, end, ticks, xxh3(payload, len(payload)))
    return header + struct.pack("<Q", xxh3(header, len(header))) + payload


def moved_to_thread(data, thread):
    header = data[:12] + struct.pack("<I", thread) + data[16:56]
    return header + struct.pack("<Q", xxh3(header, len(header))) + data[64:]


class Thread:
    """A site is a function's name, or (function, caller, offset)."""

    def __init__(self, name="worker", start=0):
        self.name, self.start = name, START_NS + start
        self.events = []

    def event(self, op, delta=0, *operands, site=None):
        self.events.append((op, delta, operands, site))
        return self

    def enter(self, site, delta=0):
        return self.event(None, delta, site=site)

    def close(self, delta=0, how=RETURN):
        return self.event(how, delta)

    def call(self, site, duration, delta=0):
        return self.enter(site, delta).close(duration)

    def resume(self, site, delta, age, gap):
        return self.event(RESUME, delta, age, gap, site=site)

    def blocks(self, number, sites, block_events, stack_every, ticks_per_ns):
        now, stack = self.start, []
        for sequence, at in enumerate(range(0, len(self.events), block_events)):
            events, start = self.events[at:at + block_events], now
            has_stack = sequence % stack_every == 0
            columns = {key: bytearray() for key in range(1, 7)}
            for site, entered in stack if has_stack else []:
                columns[6] += varints(site, now - entered)
            for op, delta, operands, site in events:
                now += delta
                if site is not None:
                    site = sites.setdefault(site, len(sites))
                    stack.append((site, now - (operands[0] if operands else 0)))
                elif op <= SUSPEND:
                    del stack[-1:]
                encode(columns, op, delta * ticks_per_ns, operands, site)
            yield start, block(2, columns, has_stack, number, sequence, len(events), start, now,
                               (now - start) * ticks_per_ns)


def encode(columns, op, ticks, operands, site):
    if op is None:
        op = 16 + site if site < 176 else 192 + (site >> 16)
        columns[2] += struct.pack("<H", site & 0xffff) if site >= 176 else b""
    columns[1].append(op)
    columns[3].append(min(ticks, 255))
    columns[4] += varints(ticks) if ticks >= 255 else b""
    columns[5] += varints(*([site] if op == RESUME else []), *operands)


def definitions(sites):
    sites = [site if isinstance(site, tuple) else (site, None, 0) for site in sites]
    names = dict.fromkeys(name for site in sites for name in site[:2] if name)
    ids = {name: i for i, name in enumerate(names)}
    yield record(MODULE, 0, "/bin/app", "app", "")
    for name, i in ids.items():
        yield record(FUNCTION, i, 0, 0x1000 * i, 0x50, name)
    for i, (function, caller, offset) in enumerate(sites):
        yield record(SITE, i, ids[function], ids[caller] + 1 if caller else 0, offset)


def pieces(*threads, cost_ps=0, clock=0, records=(), reason=0, lost=0, block_events=1 << 18,
           stack_every=1, ticks_per_ns=1):
    """The file's header, a block of records, the blocks of events by time, and the end."""
    sites = {}
    blocks = sorted((each for number, thread in enumerate(threads) for each in
                     thread.blocks(number, sites, block_events, stack_every, ticks_per_ns)),
                    key=lambda each: each[0])
    head = [record(SESSION, "test", clock, START_NS, 0, 1, "app"), record(PROBE_COST, cost_ps),
            *definitions(sites), record(PROCESS, 0, PID, 1, "/bin/app"),
            *(record(THREAD, i, 0, PID + i, thread.name) for i, thread in enumerate(threads)),
            *records]
    calls = sum(event[0] is None for thread in threads for event in thread.events)
    return [FILE_HEADER, block(1, {0: b"".join(head)}), *(data for _, data in blocks),
            block(1, {0: record(END, reason, 0, calls, lost, len(blocks))}, sequence=1)]


file_numbers = itertools.count()


def save(*parts):
    path = Path(f"synthetic-{next(file_numbers)}.trace")
    path.write_bytes(b"".join(parts))
    return Trace(path)


def write(*threads, **options):
    return save(*pieces(*threads, **options))
