"""Allocations in each format, and in `diff`. The figures are those that hoarder.c states."""
import collections
import json
import re

import pytest

from exports import babeltrace, duckdb, export, folded, page_data, perfetto, pprof
from harness import build, probewire, probewire_json, record, run
from synthetic import write

WEIGHTS = {
    "allocations": {"main;churn": 500, "main;hoard;fill": 50, "main;forget": 3},
    "bytes": {"main;churn": 20000, "main;hoard;fill": 50000, "main;forget": 300},
    "peak": {"main;hoard;fill": 50000},
    "leaks": {"main;forget": 300},
}


def hoarder(rounds=50, compiler="gcc", options=()):
    return record(build("hoarder", compiler), rounds, options=["--heap", *options])


def from_main(stacks):
    return {re.sub(r".*;main;", "main;", stack): weight for stack, weight in stacks.items()}


def test_folded_stacks_have_each_measure_and_bytes_by_default():
    trace = hoarder()
    assert {name: from_main(folded(trace, "--measure", name)) for name in WEIGHTS} == WEIGHTS
    assert from_main(folded(trace)) == WEIGHTS["bytes"]


def test_a_window_holds_only_its_own_allocations():
    trace = hoarder(options=["-f", "hoard"])
    entry, end = (event["time_ns"] - trace.info()["start_ns"] for event in trace.replay()
                  if event["name"] == "hoard")
    window = ["--since", f"{entry}ns", "--until", f"{end}ns"]
    assert from_main(folded(trace, "-m", "allocations", *window)) == {"main;hoard;fill": 50}
    lines = export(trace, "heaptrack", *window).read_text().splitlines()
    assert [line[0] for line in lines if line[0] in "+-"] == ["+"] * 50 + ["-"] * 50


def test_a_negative_number_stays_a_number_in_csv():
    trace = hoarder(options=["-f", "hoard"])
    last_fill = [event for event in trace.replay() if event["name"] == "heap:malloc"
                 and event["fields"]["frames"][0] == "fill"][-1]
    since = last_fill["time_ns"] - trace.info()["start_ns"]
    rows = probewire("heap", trace.path, "--since", f"{since}ns", "--format", "csv").stdout
    assert re.search(r",-\d+000,", rows) and "'" not in rows


def test_the_page_has_the_figures_of_the_heap_command():
    trace = hoarder()
    data, heap = page_data(trace), probewire_json("heap", trace.path)
    for key in ["allocations", "requested_bytes", "allocated_bytes", "peak_bytes", "leaked_bytes"]:
        assert data["heap"][0][key] == sum(site[key] for site in data["sites"]) == heap[key]
    assert data["heap_flame"]["nodes"][0][3] == [sum(each.values()) for each in WEIGHTS.values()]


def test_what_cannot_be_exported_is_refused():
    for to in [["--to", "heaptrack"], ["--to", "pprof", "--measure", "leaks"]]:
        assert "--heap" in probewire("export", write().path, *to, "-o", "out", status=1).stderr


def test_allocations_are_selected_by_their_stacks():
    trace = hoarder()

    def count(*options):
        return folded(trace, "-m", "allocations", *options)

    assert count("--under", "hoard") == {"hoard;fill": 50}
    assert count("--under", "main", "--depth", 2) == {
        "main;churn": 500, "main;hoard": 50, "main;forget": 3}
    assert count("-f", "f[io]*") == {"fill": 50, "forget": 3}
    assert count("--under", "main", "--notrace", "[cf]*") == {"main": 503, "main;hoard": 50}
    assert folded(trace, "-m", "peak", "--under", "forget") == {"forget": 300}
    assert export(trace, "heaptrack", "--under", "hoard").read_text().count("\n+ ") == 50
    assert export(trace, "csv", "--under", "forget").read_text().count(",malloc,") == 3
    assert page_data(trace, "--under", "hoard")["heap"][0]["peak_bytes"] == 50000
    assert probewire_json("heap", trace.path, "--under", "churn")["frees"] == 500


def test_allocations_are_selected_by_their_process():
    program = build("hoarder")
    trace = record("sh", "-c", f"{program} 50; {program} 10", options=["--heap"])
    assert from_main(folded(trace, "-m", "leaks", "--process", "hoarder")) == {"main;forget": 600}
    first = next(thread["tid"] for thread in trace.info()["threads"] if thread["name"] == "hoarder")
    assert folded(trace, "--thread", first, "-f", "fill") == {"fill": 50000}


def test_diff_ranks_and_judges_sites_across_compilers():
    old, new = hoarder(50, "gcc").path, hoarder(60, "clang").path
    assert [(row["name"], row["change_requested_bytes"], row["change_allocations"])
            for row in probewire_json("diff", old, new)["sites"]] == [
        ("fill", 10000, 10), ("churn", 4000, 100), ("forget", 0, 0)]
    assert probewire("diff", old, new, "--format", "csv").stdout.count("hoarder.c") == 3
    assert "2 regressions" in probewire("diff", old, new, "--threshold", 19, status=1).stderr
    probewire("diff", old, new, "--threshold", 20)
    probewire("diff", old, new, "--threshold", 0, "--sort", "leaks")
    assert "--heap" in probewire("diff", old, write().path, "--sort", "peak", status=1).stderr


@pytest.mark.heavy
def test_pprof_finds_each_measure():
    path = export(hoarder(), "pprof")
    for measure, stacks in WEIGHTS.items():
        unit = "count" if measure == "allocations" else "B"
        found = pprof(path, f"-sample_index={measure}", f"-unit={unit}")
        assert {name: flat for name, (flat, _) in found.items() if flat} == {
            stack.split(";")[-1]: weight for stack, weight in stacks.items()}
        assert found["main"][1] == sum(stacks.values())


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["out.heaptrack", "out.heaptrack.gz"])
def test_heaptrack_finds_the_totals_and_the_sites(name):
    probewire("export", hoarder().path, "-o", name)
    result = run("heaptrack_print", "--print-leaks=1", name)
    assert result.stderr == ""
    # It cannot tell the blocks of hoard() apart, and takes the first free for the last block's.
    for line in ["calls to allocation functions: 553 ", "temporary memory allocations: 501 ",
                 "peak heap memory consumption: 50.00K", "total memory leaked: 300B",
                 "300B leaked over 3 calls from\nforget\n  at "]:
        assert line in result.stdout


@pytest.mark.heavy
@pytest.mark.parametrize("to", ["perfetto", "chrome"])
def test_perfetto_finds_the_size_of_the_heap_beside_the_calls(to):
    assert perfetto(export(hoarder(options=["-f", "hoard", "--no-waits"]), to), """
        select cast(value as int), (select name from slice where counter.ts between ts and ts + dur)
        from counter join counter_track on track_id = counter_track.id
        where name glob 'heap size*'
        and (value = (select max(value) from counter) or ts = (select max(ts) from counter))
        order by ts""") == [(50000, "hoard"), (300, "NULL")]


@pytest.mark.heavy
def test_duckdb_and_babeltrace_find_each_allocation():
    trace, expected = hoarder(), {"churn": 20000, "fill": 50000, "forget": 300}
    rows = duckdb(export(trace, "csv"), "select fields::text from t where name = 'malloc'")
    in_csv, in_ctf = collections.Counter(), collections.Counter()
    for fields in (json.loads(text) for text, in rows):
        in_csv[fields["function"]] += fields["requested_bytes"]
    for _, _, rest in babeltrace(export(trace, "ctf")):
        if found := re.search(r'function = "(\w+)".* requested_bytes = (\d+)', rest):
            in_ctf[found[1]] += int(found[2])
    assert in_csv == in_ctf == expected
