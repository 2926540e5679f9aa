"""A bad file gets a clear error, or its readable part clearly marked."""
import json
import os
import random
import struct

import pytest

from harness import PROBEWIRE, probewire, run
from synthetic import (FILE_HEADER, SITE, START_NS, Thread, block, pieces, record, save, varints,
                       write)

VIEWS = ["report", "replay", "info", "check"]
FIRST_EVENTS = 2  # among the pieces of a file


def ten_blocks(**options):
    """main, with five calls of 10 ns in each block."""
    thread = Thread().enter("main")
    for _ in range(49):
        thread.call("leaf", 10, 1)
    return pieces(thread.close(), block_events=10, **options)


def marked_report(trace, problem=""):
    """The rows of a trace that must be called incomplete, for that reason."""
    result = probewire("report", trace.path, "--format", "json")
    report = json.loads(result.stdout)
    assert not report["complete"] and "incomplete" in result.stderr
    assert problem in probewire("check", trace.path, status=1).stdout
    return {row["name"]: row for row in report["functions"]}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("content, message", [
    (b"", "is empty"),
    (b"\x7fELF" + bytes(100), "not a probewire trace"),
    (b"hi", "not a probewire trace"),
    (FILE_HEADER[:10], "cut or damaged"),
    (FILE_HEADER[:8] + struct.pack("<II", 2, 0), "use a newer probewire"),
])
def test_file_that_is_no_trace_is_refused(view, content, message):
    result = probewire(view, save(content).path, status=1)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("path, message", [
    ("missing", "no such file"), (".", "directory"), ("/dev/zero", "not a probewire trace")])
def test_path_that_is_no_file_is_refused(path, message):
    assert message in probewire("report", path, status=1).stderr


def test_trace_reads_from_a_pipe_and_leaves_no_copy():
    trace = save(*ten_blocks())
    os.mkdir("spool")
    piped = run("sh", "-c", 'cat "$1" | TMPDIR=spool "$0" report - --format json', PROBEWIRE,
                trace.path)
    assert json.loads(piped.stdout) == trace.report() and not os.listdir("spool")


def test_file_cut_anywhere_shows_its_whole_blocks():
    parts = ten_blocks()
    data = b"".join(parts)
    ends = [len(b"".join(parts[:count])) for count in range(FIRST_EVENTS + 1, len(parts))]
    for size in [*range(len(FILE_HEADER), len(data), 41), *ends, len(data) - 1]:
        rows = marked_report(save(data[:size]), "no end")
        blocks = sum(end <= size for end in ends)
        assert rows.get("leaf", {"calls": 0})["calls"] == min(5 * blocks, 49)


def test_no_changed_bit_goes_unnoticed():
    data, dice = b"".join(ten_blocks()), random.Random(1)
    for at in dice.sample(range(len(FILE_HEADER), len(data)), 60):
        changed = bytes([data[at] ^ 1 << dice.randrange(8)])
        rows = marked_report(save(data[:at], changed, data[at + 1:]))
        if "leaf" in rows:
            assert rows["leaf"]["calls"] >= 44 and rows["leaf"]["max_ns"] == 10


@pytest.mark.parametrize("damage, problem", [
    (lambda data: b"", "missing"),
    (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
    (lambda data: bytes(40_000), "damaged"),
], ids=["dropped", "changed", "overwritten"])
@pytest.mark.parametrize("stack_every, calls", [(1, 44), (4, 39)])
def test_reading_goes_on_at_the_next_block_with_a_stack(damage, problem, stack_every, calls):
    parts = ten_blocks(stack_every=stack_every)
    parts[FIRST_EVENTS + 2] = damage(parts[FIRST_EVENTS + 2])
    trace = save(*parts)
    rows = marked_report(trace, problem)
    assert (rows["leaf"]["calls"], rows["leaf"]["min_ns"]) == (calls, 10)
    assert (rows["main"]["calls"], rows["main"]["timed_calls"]) == (1, 0)
    assert sum(event["kind"] == "entry" for event in trace.replay()) == calls + 1
    assert not trace.info()["complete"]


def test_repeated_block_counts_once_and_a_second_trace_is_not_read():
    parts = ten_blocks()
    assert marked_report(save(*parts[:5], *parts[4:]), "out of order")["leaf"]["calls"] == 49
    assert marked_report(save(*parts, *parts), "its end is followed by")["leaf"]["calls"] == 49


@pytest.mark.parametrize("reason, problem", [(2, "size limit"), (3, "disk"), (99, "not know")])
def test_trace_that_the_recorder_cut_says_why(reason, problem):
    assert marked_report(save(*ten_blocks(reason=reason)), problem)["leaf"]["calls"] == 49


@pytest.mark.parametrize("columns, header, problem", [
    ({1: [0], 3: [1]}, {}, "not open"),
    ({1: [99], 3: [1]}, {}, "unknown site"),
    ({1: [192], 3: [1]}, {}, "unknown site"),
    ({1: [14], 3: [1]}, {}, "unknown kind"),
    ({1: [7], 3: [1]}, {}, "lacks the operands"),
    ({1: [16], 3: [2]}, {}, "do not add up"),
    ({1: [16], 3: [255]}, {}, "do not add up"),
    ({1: [16], 3: [1], 5: [0]}, {}, "do not add up"),
    ({1: [16], 3: [0]}, {}, "do not add up"),
    ({1: [16, 0], 3: [1]}, {}, "wrong count"),
    ({1: [16], 3: [1], 6: varints(77, 0)}, dict(flags=1), "stack that makes no sense"),
    ({1: [16], 3: [1]}, dict(thread=5), "unknown thread"),
    ({1: [16], 3: [1]}, dict(end=0), "header that makes no sense"),
    ({1: [16], 3: [1]}, dict(events=1 << 30), "header that makes no sense"),
])
def test_nonsense_behind_a_right_checksum_is_found(columns, header, problem):
    parts = pieces(Thread().call("f", 1))
    parts[FIRST_EVENTS] = block(2, columns, **dict(events=1, start=START_NS, end=START_NS + 1,
                                                   ticks=1) | header)
    marked_report(save(*parts), problem)
    assert "incomplete" in probewire("replay", save(*parts).path).stderr


def test_record_with_an_unknown_id_is_found():
    marked_report(write(Thread().call("f", 1), records=[record(SITE, 1, 500)]), "records")


def test_unknown_records_and_blocks_are_skipped():
    parts = ten_blocks(records=[record(200, 1, "future")])
    trace = save(*parts[:3], block(77, {9: b"future"}), *parts[3:])
    trace.check()
    assert trace.calls() == {"main": 1, "leaf": 49}
