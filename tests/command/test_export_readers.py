"""Each format's values, as a reader that someone else wrote finds them."""
import collections
import re
from pathlib import Path

import pytest

from exports import (HOSTILE, babeltrace, duckdb, eventful_trace, export, hostile_trace, perfetto,
                     pprof)
from harness import build, record, run
from library import build_with_library
from synthetic import PID, START_NS

pytestmark = pytest.mark.heavy

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


@pytest.fixture
def mixed():
    return record(build("mixed"), 10, 2, options=["--no-waits"])


@pytest.fixture(params=["perfetto", "chrome"])
def timeline(request):
    return request.param


def test_perfetto_finds_the_calls_and_times_of_a_real_program(timeline, clock):
    trace = record(build("mixed"), 10, 2, options=["--clock", clock, "--no-waits"])
    found = perfetto(export(trace, timeline),
                     "select name, depth, count(*), sum(dur) from slice group by 1, 2")
    entries = collections.Counter((event["name"], event["depth"]) for event in trace.replay()
                                  if event["kind"] == "entry")
    assert {(name, depth): count for name, depth, count, _ in found} == entries
    wall_ns = sum(event["time_ns"] * (1 if event["kind"] == "exit" else -1)
                  for event in trace.replay("-f", "run_round"))
    assert sum(row[3] for row in found if row[0] == "run_round") == pytest.approx(wall_ns, abs=40)


def test_perfetto_finds_threads_and_odd_ends(timeline):
    start = START_NS if timeline == "perfetto" else 0
    found = perfetto(export(eventful_trace(), timeline), f"""
        select thread.name, tid - {PID}, slice.name, ts - {start}, dur,
               (select display_value from args where args.arg_set_id = slice.arg_set_id)
        from slice join thread_track on track_id = thread_track.id join thread using (utid)
        where slice.name != 'leaf' order by ts""")
    assert found == [
        ("first", 0, "main", 0, 2000, "NULL"), ("first", 0, "thrower", 1650, 30, "unwind"),
        ("first", 0, "probewire:lost", 1690, 0, 7), ("first", 0, "fiber", 1700, 100, "suspend"),
        ("second", 1, "fiber", 3000, 40, "resumed"), ("second", 1, "spin", 3050, 5, "open")]


@pytest.mark.parametrize("program", ["proc_exec_chain", "proc_fork_both_sides", "jump_ucontext"])
def test_perfetto_follows_processes_and_coroutines(timeline, program):
    trace = record(build(program), options=["--no-waits"])
    found = perfetto(export(trace, timeline), """
        select tid, count(*) from slice join thread_track on track_id = thread_track.id
        join thread using (utid) group by 1""")
    starts = ("probewire:resume", "probewire:ongoing")
    assert dict(found) == collections.Counter(
        e["tid"] for e in trace.replay() if e["kind"] == "entry" or e["name"] in starts)


def test_perfetto_finds_fields_spans_and_counters(timeline):
    path = export(record(build_with_library("typed_events")), timeline)
    found = perfetto(path, """
        select slice.name, substr(key, instr(key, '.') + 1), display_value
        from slice join args using (arg_set_id)
        union all select slice.name, 'in', outer.name
        from slice join slice as outer on slice.parent_id = outer.id
        union all select span.name, 'holds', count(*) from slice as span join slice
        on slice.ts between span.ts and span.ts + span.dur and slice.name = 'file:open'
        where span.name = 'file:scan'
        union all select 'counter', substr(name, 1, 9), group_concat(cast(value as int))
        from counter join counter_track on track_id = counter_track.id""")
    assert {("net:send", "fd", -1), ("net:send", "in", "transmit"), ("file:scan", "holds", 3),
            ("file:open", "path", "/etc/passwd"), ("file:open", "color", "GREEN"),
            ("all:types", "tiny", -128), ("all:types", "flag", "true"),
            ("all:types", "bytes", "0001fe"), ("net:retry", "message", "attempt 2 on db1"),
            ("counter", "net:queue", "5,-2,3")} - set(found) == set()


def test_babeltrace_finds_typed_fields():
    trace = record(build_with_library("typed_events"), options=["-e", "*", "--no-waits"])
    found = {name: rest.split("}, ", 1)[-1] for _, name, rest in babeltrace(export(trace, "ctf"))}
    assert found["net:send"] == "{ fd = 1, bytes = 4000 }" and "file:scan_end" in found
    assert found["net:retry"] == '{ message = "attempt 2 on db1", arg0 = 2, arg1 = "db1" }'
    assert found["file:open"] == '{ path = "/etc/passwd", size = 5000, color = "RED" }'
    assert 'narrow = 0.1, wide = 1e+300, pointer = 0x1000, absent = "null"' in found["all:types"]


def test_babeltrace_takes_fields_whose_names_it_would_confuse():
    Path("alike.c").write_text(
        "struct point { int x; };"
        "void take(int _a, int a, int \\u03b1, int \\u03b2, struct point p, int p_x) {}"
        "int main(void) { take(1, 2, 3, 4, (struct point){ 5 }, 6); }")
    run("gcc", "-g", "alike.c", "-o", "alike")
    trace = record("./alike", options=["-f", "take", "--args", "take", "--no-waits"])
    _, _, entry = babeltrace(export(trace, "ctf"))[0]
    assert re.findall(r"= (\d)", entry.split("values")[1]) == list("123456")


def test_pprof_finds_the_times_and_calls_of_the_report(mixed):
    path, rows = export(mixed, "pprof"), mixed.functions()
    assert {name: row for name, row in pprof(path, "-unit=ns").items() if row[1]} == {
        name: (row["self_ns"], row["total_ns"]) for name, row in rows.items() if row["total_ns"]}
    calls = pprof(export(mixed, "pprof", "--measure", "calls"))
    assert {name: flat for name, (flat, _) in calls.items()} == mixed.calls()
    lines = run("go", "tool", "pprof", "-top", "-lines", "-nodefraction=0", path).stdout
    assert "File: mixed" in lines and f"mixed.c:{rows['main']['line']}" in lines


def test_flamegraph_finds_the_time_of_a_function(mixed):
    svg = run("perl", FLAMEGRAPH, "--minwidth", 0, export(mixed, "folded")).stdout
    widths = re.findall(r"<title>worker \(([\d,]+) samples", svg)
    assert sum(int(width.replace(",", "")) for width in widths) == \
        mixed.functions()["worker"]["total_ns"]


def test_duckdb_finds_the_rows_of_the_report(mixed):
    found = duckdb(export(mixed, "csv"), """
        select name, count(*), sum(self_ns)::bigint, max(duration_ns) from t group by 1""")
    assert set(found) == {(name, row["calls"], row["self_ns"], row["max_ns"])
                          for name, row in mixed.functions().items()}


def test_babeltrace_finds_each_event_of_the_replay():
    trace = record(build("mixed"), 60, 2, options=["--no-waits"])
    found = [(time, kind, *re.search(r'tid = (\d+).* name = "(.*?)"', rest).groups())
             for time, kind, rest in babeltrace(export(trace, "ctf"))]
    assert sorted(found) == sorted((e["time_ns"], f"func_{e['kind']}", str(e["tid"]), e["name"])
                                   for e in trace.replay())


def test_babeltrace_finds_a_loss():
    losses = [(time, rest) for time, name, rest in babeltrace(export(eventful_trace(), "ctf"))
              if name == "probewire:lost"]
    assert losses == [(START_NS + 1690,
                       f'{{ pid = {PID}, tid = {PID}, thread = "first" }}, {{ count = 7 }}')]


def test_every_reader_takes_hostile_names_as_names():
    trace, count = hostile_trace(), len(HOSTILE)
    for to in ["perfetto", "chrome"]:
        assert perfetto(export(trace, to), "select count(distinct name) from slice") == [(count,)]
    assert list(pprof(export(trace, "pprof"), "-unit=ns").values()) == [(100, 100)] * count
    assert len(babeltrace(export(trace, "ctf"))) == 2 * count
    assert duckdb(export(trace, "csv"), "select sum(self_ns)::int from t") == [(100 * count,)]
    svg = run("perl", FLAMEGRAPH, export(trace, "folded")).stdout
    assert len(re.findall(r"\(100 samples[^<]*</title>", svg)) == count
