"""Exports traces, and reads the results with programs that others wrote."""
import collections
import itertools
import json
import re
from pathlib import Path

from harness import ROOT, probewire, run
from synthetic import LEFT_OPEN, LOST, SUSPEND, UNWIND, Thread, write

READERS = ROOT / "build-readers"
HOSTILE = [b"</script><img src=x onerror=alert(1)><!--", b"=cmd|' /C calc'!A0", b'q"uo,te\\',
           b"\x1b[2Jclear\nline;semi 12", b"stray\xff\xc0", "right\u202eleft".encode()]

export_numbers = itertools.count()


def export(trace, to, *options):
    path = Path(f"export-{next(export_numbers)}.{to}").resolve()
    probewire("export", trace.path, "--to", to, "-o", path, *options)
    return path


def eventful_trace():
    """Two threads, with an exception, a loss, a call that moves and one that never ends."""
    first = (Thread("first").enter("main").call("leaf", 1500, 100).enter("thrower", 50)
             .call("leaf", 20, 5).close(5, UNWIND).event(LOST, 10, 7)
             .enter("fiber", 10).close(100, SUSPEND).close(200))
    second = Thread("second", 3000).resume("fiber", 0, 1300, 1200).close(40) \
        .enter("spin", 10).close(5, LEFT_OPEN)
    return write(first, second, lost=7)


def hostile_trace():
    thread = Thread(HOSTILE[0])
    for name in HOSTILE:
        thread.call(name, 100, 10)
    return write(thread)


def folded(trace, *options):
    lines = export(trace, "folded", *options).read_text().splitlines()
    weights = collections.Counter()
    for stack, weight in (line.rsplit(" ", 1) for line in lines):
        weights[stack] += int(weight)
    return weights


def page_data(trace, *options):
    page = export(trace, "html", *options).read_text()
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])


def perfetto(path, query):
    """Rows of numbers and text. A damaged trace may load all the same, so that is checked too."""
    flaws = ("select name from stats where severity in ('error', 'data_loss') and value > 0 "
             "union all select name from slice where dur = -1")
    checked = f"select *, (select group_concat(name) from ({flaws})) from ({query})"
    text = run(ROOT / "tests/readers/perfetto-sql", READERS / "perfetto", path, checked).stdout
    rows = [line.split("\t") for line in text.splitlines()]
    assert {row.pop() for row in rows} == {"NULL"}
    return [tuple(int(cell) if re.fullmatch(r"-?\d+", cell) else cell for cell in row)
            for row in rows]


def duckdb(path, query):
    """The file is the table t."""
    script = f"create view t as from read_csv('{path}'); {query}"
    answer = run(READERS / "duckdb/bin/duckdb", "-json", "-c", script).stdout
    return [tuple(row.values()) for row in json.loads(answer)]


def pprof(path, *options):
    """(flat, cumulative) by function."""
    text = run("go", "tool", "pprof", "-top", "-nodefraction=0", *options, path).stdout
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.M)
    return {name: (int(flat), int(whole)) for flat, whole, name in rows}


def babeltrace(path):
    """(time, event, the rest of the line) for each event."""
    text = run("babeltrace2", "--clock-cycles", "--no-delta", path).stdout
    return [(int(time), name, rest)
            for time, name, rest in re.findall(r"^\[(\d+)\] (\S+): (.*)$", text, re.M)]
