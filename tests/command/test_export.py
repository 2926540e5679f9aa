"""`export`: its options and files, and the formats that Python can read by itself."""
import collections
import csv
import json
import os
import pty
import random
import re
from pathlib import Path

import pytest

from exports import HOSTILE, eventful_trace, export, folded, hostile_trace, page_data
from harness import PROBEWIRE, build, probewire, record, run
from library import build_with_library, events
from synthetic import PID, START_NS, Thread, pieces, save, write

STREAMS = ["perfetto", "chrome", "folded", "pprof", "csv", "html"]


def chrome(trace, *options):
    document = json.loads(export(trace, "chrome", *options).read_bytes())
    return [event for event in document["traceEvents"] if event["ph"] != "M"]


def rows(trace, *options):
    with export(trace, "csv", *options).open() as file:
        return list(csv.DictReader(file))


def weights(data, tree):
    """Each path of a page's tree, with its whole time and its own calls."""
    paths = [""]
    for parent, name, *_ in tree["nodes"][1:]:
        paths.append(f"{paths[parent]}>{data['names'][name]}")
    return {path[1:]: (node[3][0], node[2][1]) for path, node in zip(paths, tree["nodes"]) if path}


def test_a_real_program_has_the_counts_of_its_report_in_every_format():
    trace = record(build("mixed"), 10, 2, options=["--no-waits"])
    calls = trace.calls()
    assert collections.Counter(e["name"] for e in chrome(trace) if e["ph"] == "B") == calls
    assert collections.Counter(row["name"] for row in rows(trace)) == calls
    assert {row["name"]: row["calls"] for row in page_data(trace)["functions"]} == calls
    paths = {path.replace(">", ";"): count for path, count in trace.paths().items()}
    assert folded(trace, "--measure", "CALLS") == paths
    assert sum(folded(trace).values()) == sum(row["self_ns"] for row in trace.functions().values())


def test_chrome_gives_each_event_its_time_and_says_how_calls_ended():
    found = [(e["tid"] - PID, e["ts"], e["ph"], e.get("name"), e.get("args"))
             for e in chrome(eventful_trace())]
    assert found[2] == (0, 1.6, "E", None, None)
    assert [event for event in found if event[4]] == [
        (0, 1.68, "E", None, {"end": "unwind"}), (0, 1.69, "i", "probewire:lost", {"count": 7}),
        (0, 1.8, "E", None, {"end": "suspend"}), (1, 3.0, "B", "fiber", {"start": "resumed"}),
        (1, 3.055, "E", None, {"end": "open"})]


def test_events_have_the_fields_of_the_replay():
    trace = record(build_with_library("typed_events"), options=["-e", "*", "--no-waits"])
    assert [(event["name"], event["args"]) for event in chrome(trace)] == events(trace)
    assert [(row["name"], json.loads(row["fields"])) for row in rows(trace)] == events(trace)
    assert page_data(trace)["events"] == trace.report()["events"]


def test_csv_has_a_duration_only_where_a_call_was_seen_whole():
    found = [(row["kind"], row["name"], row["duration_ns"], row["how"], row["fields"])
             for row in rows(eventful_trace())]
    assert found == [
        ("call", "leaf", "1500", "return", ""), ("call", "leaf", "20", "return", ""),
        ("call", "thrower", "30", "unwind", ""),
        ("event", "probewire:lost", "", "", '{"count": 7}'),
        ("call", "fiber", "", "suspend", ""), ("call", "main", "2000", "return", ""),
        ("resumed", "fiber", "1340", "return", ""), ("call", "spin", "", "open", "")]


@pytest.mark.parametrize("options, expected", [
    ([], {"main": 370, "main;leaf": 1500, "main;thrower": 10, "main;thrower;leaf": 20,
          "main;fiber": 100}),
    (["--depth", 1], {"main": 2000}),
    (["--under", "thrower"], {"thrower": 10, "thrower;leaf": 20}),
    (["-f", "leaf"], {"leaf": 1520}),
    (["--since", "1us", "--until", "1.62US"], {"main": 20, "main;leaf": 600}),
])
def test_a_selection_keeps_the_time_of_what_it_shows(options, expected):
    assert folded(eventful_trace(), "--thread", "first", *options) == expected


def test_a_window_and_a_least_time_leave_timelines_balanced():
    trace = eventful_trace()
    window = chrome(trace, "--since", "1us", "--until", "1.5us")
    assert [(e["ph"], e["ts"]) for e in window] == [("B", 1), ("B", 1), ("E", 1.5), ("E", 1.5)]
    long = [row["name"] for row in rows(trace, "--min-time", "1us") if row["how"] == "return"]
    assert long == ["leaf", "main", "fiber"]


@pytest.mark.parametrize("to", ["chrome", "perfetto"])
def test_the_options_offered_for_a_large_timeline_make_it_fit(to):
    durations = random.Random(1)
    thread = Thread().enter("main")
    for _ in range(5000):
        thread.call("leaf", int(1.01 ** durations.randrange(1000)), 10)
    trace = write(thread.close(), block_events=500)
    command = ["export", trace.path, "--to", to, "-o", "out", "--viewer-limit", "40k"]
    offers = re.findall(r"(--min-time|--until) (\d+ns)", probewire(*command).stderr)
    assert len(offers) == 2 and os.path.getsize("out") > 40 << 10
    for offer in offers:
        assert probewire(*command, *offer).stderr == ""
        assert 10 << 10 < os.path.getsize("out") <= 40 << 10


def test_hostile_names_stay_text():
    trace = hostile_trace()
    names = [name.decode(errors="replace") for name in HOSTILE]
    assert [event["name"] for event in chrome(trace) if event["ph"] == "B"] == names
    assert sorted(row["name"] for row in page_data(trace)["functions"]) == sorted(names)
    assert [row["name"][0] for row in rows(trace)] == list("<'q\\sr")
    assert [stack.count(";") for stack in folded(trace)] == [0] * len(HOSTILE)
    for to in ["chrome", "csv", "folded", "html"]:
        assert not re.search("[\x1b\u202e]", export(trace, to).read_text())
    assert "<img" not in export(trace, "html").read_text()


def test_each_slow_call_has_its_own_tree():
    thread = Thread().enter("main")
    for number in range(300):
        thread.call("serve", 0, 5).enter("serve").call("parse", 10 + number)
        if number == 200:
            thread.enter("retry").call("sleep", 4000).call("sleep", 5000).close()
        thread.close(1)
    data = page_data(write(thread.close(), block_events=64))
    slow = data["slow_calls"]
    assert [(call["name"], call["duration_ns"]) for call in slow[1:7]] == [
        ("serve", 9211), ("retry", 9000), ("sleep", 5000), ("sleep", 4000), ("serve", 310),
        ("serve", 309)]
    assert weights(data, slow[0]["tree"])["main>serve"][1] == 600
    assert weights(data, slow[2]["tree"])["retry"] == (9000, 1)
    assert weights(data, slow[5]["tree"]) == {"serve": (310, 1), "serve>parse": (309, 1)}


def test_the_page_of_a_long_trace_is_small_and_keeps_the_totals():
    trace = record(build("mixed"), 4000)
    data = page_data(trace)
    assert len(json.dumps(data)) < 4e6 and data["calls"] == sum(trace.calls().values())
    assert data["flame"]["nodes"][0][3] == [data["traced_ns"], data["calls"]]
    assert min(stint[1] for stint in data["threads"][0]["stints"]) >= data["min_stint_ns"] > 0


def test_stacks_too_deep_to_spell_out_are_refused_with_a_remedy():
    thread = Thread()
    for _ in range(30000):
        thread.enter("down", 1)
    trace = write(thread)
    assert "--depth" in probewire("export", trace.path, "-o", "a.folded", status=1).stderr
    assert not Path("a.folded").exists()
    flame = page_data(trace)["flame"]
    assert flame["is_pruned"] and flame["nodes"][0][3][0] == 29999


@pytest.mark.parametrize("to", STREAMS)
def test_empty_and_cut_traces_export_and_a_full_disk_fails(to):
    export(write(), to)
    cut = save(*pieces(Thread().enter("main").call("leaf", 5, 5).close(1), block_events=2)[:-2])
    assert "incomplete" in probewire("export", cut.path, "--to", to, "-o", "out").stderr
    result = probewire("export", cut.path, "--to", to, "-o", "/dev/full", status=1)
    assert "No space left" in result.stderr


def test_the_format_follows_the_name_and_the_default_is_standard_output():
    trace = write(Thread().call("main", 7))
    assert probewire("export", trace.path, "--to", "FOLDED").stdout == "main 7\n"
    Path("OUT.CSV").write_text("old" * 1000)
    probewire("export", trace.path, "-o", "OUT.CSV")
    assert Path("OUT.CSV").read_text().endswith(f",{START_NS},{START_NS + 7},7,7,return,\n")


@pytest.mark.parametrize("options, message", [
    (["-o", "out.txt"], "choose a format"),
    (["--to", "svg"], "not one of"),
    (["--to", "ctf"], "folder"),
    (["--to", "pprof", "--min-time", "1us"], "timelines"),
    (["--to", "csv", "--measure", "calls"], "profiles"),
    (["--to", "csv", "-o", "link"], "the trace itself"),
])
def test_wrong_usage_is_refused(options, message):
    trace = eventful_trace()
    os.symlink(trace.path, "link")
    assert message in probewire("export", trace.path, *options, status=2).stderr
    assert trace.report()["complete"]


def test_a_terminal_gets_no_binary_format():
    ours, theirs = pty.openpty()
    result = probewire("export", write().path, "--to", "perfetto", stdout=theirs, status=2)
    assert "not text" in result.stderr
    os.close(ours)
    os.close(theirs)


def test_ctf_replaces_an_earlier_export_but_no_other_file():
    probewire("export", eventful_trace().path, "-o", "run.ctf")
    command = ["export", write(Thread().call("main", 7)).path, "-o", "run.ctf"]
    probewire(*command)
    assert sorted(os.listdir("run.ctf")) == ["metadata", "thread-0"]
    Path("run.ctf/notes").touch()
    assert "holds other files" in probewire(*command, status=1).stderr
    assert len(os.listdir("run.ctf")) == 3


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("to", [*STREAMS, "ctf"])
def test_an_export_that_fails_changes_no_file(to):
    probewire("export", write(Thread().call("main", 7)).path, "--to", to, "-o", "earlier")
    trace = eventful_trace()
    before = contents()
    for name in ["earlier", "new"]:
        result = run("prlimit", "--fsize=16", PROBEWIRE, "export", trace.path, "--to", to,
                     "-o", name, status=1)
        assert "too large" in result.stderr and contents() == before


def test_an_export_that_is_refused_changes_no_file():
    trace = write(Thread().call("main", 7))
    Path("a.folded").write_text("earlier")
    before = contents()
    probewire("export", trace.path, "-o", "a.folded", "--measure", "leaks", status=1)
    assert contents() == before


def test_a_replaced_file_keeps_its_link_and_its_permissions():
    command = ["export", write(Thread().call("main", 7)).path, "-o", "link.folded"]
    Path("link.folded").symlink_to("target")
    probewire(*command)
    Path("target").chmod(0o640)
    probewire(*command)
    assert Path("link.folded").is_symlink() and Path("target").read_text() == "main 7\n"
    assert Path("target").stat().st_mode & 0o777 == 0o640


def test_an_export_of_what_a_trace_lacks_says_so_and_prints_nothing():
    result = probewire("export", write().path, "--to", "heaptrack", status=1)
    assert "no allocations" in result.stderr and result.stdout == ""
    result = probewire("export", write().path, "--to", "folded")
    assert "no calls" in result.stderr and result.stdout == ""
