"""Tracepoints, markers, spans and counters: from the program to report and replay."""
import collections
import csv
import re

import pytest

from harness import probewire, probewire_json, record, run
from library import build_with_library, counts, events

EXPECTED = [
    ("net:send", {"fd": -1, "bytes": 1000}),
    ("net:send", {"fd": 0, "bytes": 2000}),
    ("net:send", {"fd": 1, "bytes": 4000}),
    ("net:idle", {}),
    ("file:scan", {"span": "begin"}),
    ("file:open", {"path": "/lib/libc.so", "size": 8192, "color": "GREEN"}),
    ("file:open", {"path": "/lib/libm.so", "size": 100, "color": "BLUE"}),
    ("file:open", {"path": "/etc/passwd", "size": 5000, "color": "RED"}),
    ("file:scan", {"span": "end"}),
    ("all:types", {"tiny": -128, "small": 65535, "least": -2**63, "most": 2**64 - 1, "flag": True,
                   "narrow": 0.1, "wide": 1e300, "pointer": 0x1000, "absent": None,
                   "bytes": "0001fe", "text": "\"\033[2J\ufffd", "color": 1}),
    ("net:retry", {"message": "attempt 2 on db1", "arg0": 2, "arg1": "db1"}),
    ("all:formats", {"message": " 3.14|-3  |0xff|abc|   7|x|2.5|0x10|100%|"
                                "No such file or directory",
                     "arg0": 3.14159, "arg1": -3, "arg2": 255, "arg3": 3, "arg4": "abc", "arg5": 4,
                     "arg6": 7, "arg7": ord("x"), "arg8": 2.5, "arg9": 16, "arg10": 2}),
    ("all:huge", {"message": "x" * 4096 + "...", "arg0": "x" * 4096 + "..."}),
    ("net:queue", {"value": 5}),
    ("net:queue", {"value": -2}),
    ("net:queue", {"value": 3}),
]

BUILDS = {
    "optimised": dict(),
    "unoptimised": dict(flags=["-O0"]),
    "pruned": dict(flags=["-flto", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"],
                   static=True),
    "intel": dict(flags=["-masm=intel"]),
    "fixed": dict(flags=["-fno-pie", "-no-pie", "-fcf-protection", "-DPWIRE_USDT"], static=True),
}


@pytest.fixture
def program():
    return build_with_library("typed_events")


@pytest.mark.parametrize("how", BUILDS)
def test_every_field_arrives_among_the_calls(compiler, how):
    program = build_with_library("typed_events", compiler, **BUILDS[how])
    assert run(program).stdout == "evaluated 0, errno 2\n"
    trace = record(program)
    assert trace.result.stdout == "evaluated 2, errno 2\n"
    assert events(trace) == EXPECTED
    calls = trace.calls()
    assert sum(count for name, count in calls.items() if name.startswith("transmit")) == 3
    assert not [name for name in calls if "unseen" in name or "pwire" in name or "mprot" in name]
    trace.check()


def test_an_event_lies_inside_its_call(program, clock):
    rows = record(program, options=["-f", "transmit", "-e", "net:send", "--clock", clock]).replay()
    assert [(row["kind"], row["depth"]) for row in rows] == [
        ("entry", 0), ("event", 1), ("exit", 0)] * 3


def test_a_selection_takes_only_what_it_names(program):
    assert counts(record(program, options=["-f", "main"])) == {}
    trace = record(program, options=["-e", "file:o*", "-e", "idle"])
    assert counts(trace) == {"file:open": 3, "net:idle": 1} and not trace.calls()
    assert trace.result.stdout == "evaluated 0, errno 2\n"
    assert "0 calls, 4 events" in trace.result.stderr


def test_under_keeps_the_events_below_a_function(program):
    assert counts(record(program, options=["--under", "transmit"])) == {"net:send": 3}
    rows = record(program).report("--under", "transmit")["events"]
    assert [(row["name"], row["count"]) for row in rows] == [("net:send", 3)]


def test_report_times_spans_and_follows_counters(program):
    trace = record(program, options=["-e", "*"])
    rows = {row["name"]: row for row in trace.report("--raw")["events"]}
    begin, end = [row["time_ns"] for row in trace.replay() if row["name"] == "file:scan"]
    assert rows["file:scan"]["count"] == 1 and rows["file:scan"]["total_ns"] == end - begin
    assert [rows["net:queue"][key] for key in ["count", "least", "most", "last"]] == [3, -2, 5, 3]


def test_the_csv_of_a_report_has_the_events_too(program):
    trace = record(program)
    rows = list(csv.DictReader(probewire("report", trace.path, "--format", "csv").stdout
                               .splitlines()))
    assert {row["name"]: int(row["count"]) for row in rows if row["kind"]} == counts(trace)
    assert sum(int(row["calls"]) for row in rows if not row["kind"]) == trace.calls().total()
    queue, = [row for row in rows if row["name"] == "net:queue"]
    assert [queue[key] for key in ["calls", "least", "most", "last"]] == ["", "-2", "5", "3"]


def test_replay_for_people_keeps_text_as_text(program):
    text = probewire("replay", record(program).path).stdout
    assert 'file:open path="/lib/libc.so" size=8192 color=GREEN' in text
    assert "net:retry attempt 2 on db1" in text and "\033" not in text


@pytest.mark.parametrize("condition, sizes", [
    ('size > 4096 && path ~ "*.so"', [8192]),
    ("size <= 5000 AND NOT (color == RED)", [100]),
    ("size>=8K||path=='/etc/passwd'", [8192, 5000]),
    ("color < 0 || color > RED && size != 100", [8192]),
    ("path !~ /lib/* || size & 0x4", [100, 5000]),
    ("size == 0144 || size & 020000", [8192, 100]),
    ("!color", [5000]),
    ("path == null", []),
])
def test_filter(program, condition, sizes):
    trace = record(program, options=["-e", f"*:* if ({condition}) && path"])
    assert [fields["size"] for _, fields in events(trace)] == sizes


def test_filters_compare_exactly_and_add_up(program):
    options = ["-e", "types if most == 18446744073709551614", "-e", "net:send if fd < 0",
               "-e", "net:send if bytes == 4000", "-e", "net:retry if arg1 == db1"]
    assert counts(record(program, options=options)) == {"net:send": 2, "net:retry": 1}
    assert counts(record(program, options=["-e", "types if narrow == 0.1 && flag == TRUE"]))


@pytest.mark.parametrize("choice, complaint", [
    ("net:send if bytes >> 4", "column 20: net:send if bytes >HERE --> > 4"),
    ("net:send if (fd == 1", "expected ')', at column 21"),
    ("net:send if fd == 1 bytes", "HERE --> bytes"),
    ("net:send when fd", "expected 'if'"),
    ("file:open if path ~ \"*.so", "closed, at column 21"),
    ("net:send if " + "(" * 5000, "less nesting"),
    ("net:s* if fd > 0 && size > 1", "net:s* if fd > 0 && HERE --> size > 1"),
    ("net:send if size", "net:send has no field 'size' (it has fd, bytes)"),
    ("file:open if path > 3", "'path' is text"),
    ("file:open if color == PINK", "one of its enum's names"),
], ids=range(10))
def test_a_bad_filter_is_pointed_at_and_nothing_runs(program, choice, complaint):
    result = probewire("record", "-e", choice, "--", program, status=125)
    assert complaint in result.stderr and not result.stdout


def test_a_glob_that_misses_is_reported(program):
    assert "-e 'net:sned' matched no event; did you mean 'net:send'?" in record(
        program, options=["-e", "net:sned"]).result.stderr


def test_list_shows_the_events_and_the_notrace_function(program):
    listing = probewire_json("list", program)
    rows = {row["name"]: row for row in listing["events"]}
    assert rows.keys() == {name for name, _ in EXPECTED}
    assert rows["net:send"]["fields"] == "int fd, size_t bytes"
    assert (rows["net:retry"]["kind"], rows["net:retry"]["fields"]) == (
        "marker", "attempt %d on %s")
    assert [row["reason"] for row in listing["functions"] if row["name"] == "unseen"] == [
        "it is marked PWIRE_NOTRACE"]
    listing = probewire_json("list", "-e", "net:s*", program)
    assert [row["name"] for row in listing["events"] + listing["functions"]] == ["net:send"]


def test_list_holds_the_events_in_csv_too(program):
    listing = probewire_json("list", program)
    rows = csv.DictReader(probewire("list", program, "--format", "csv").stdout.splitlines())
    assert [(row["name"], row["kind"]) for row in rows] == [
        (row["name"], row.get("kind", "")) for row in listing["functions"] + listing["events"]]


def test_no_event_is_lost_or_torn_among_threads_forks_and_signals():
    program = build_with_library("event_storm")
    trace = record(program, options=["-e", "storm:*"])
    recorded = counts(trace)
    assert recorded.pop("storm:signal", 0) == int(trace.result.stdout)
    assert recorded == {"storm:pair": 450000, "storm:text": 450000}
    text = probewire("replay", trace.path).stdout
    pairs = collections.Counter(re.findall(r"number=-?(\d+) square=(\d+)", text))
    assert pairs == {(str(i), str(i * i)): 3 for i in range(150000)}
    assert set(re.findall(r"storm:text (.*)", text)) == {f"{i} {'abcdefgh'[i:]}" for i in range(8)}


def test_dropped_events_are_counted():
    trace = record(build_with_library("event_storm"),
                   options=["-e", "storm:*", "--overflow", "drop", "--buffer", "64k"])
    report = trace.report()
    assert report["lost_events"] + sum(row["count"] for row in report["events"]) == (
        900000 + int(trace.result.stdout))
