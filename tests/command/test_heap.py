"""`record --heap` and `heap`, on programs whose every allocation is known."""
import csv
import io
import os
import shutil
from pathlib import Path

import pytest

from harness import Trace, build, find_source, probewire, probewire_json, record, run
from heap import by_site, record_heap, stacks_of, summary
from library import build_with_library

PAGE = 4096


def story(scene, compiler="gcc", options=()):
    return record_heap(build("heap_story", compiler), scene, options=options)


def site(heap, function):
    [row] = [row for row in heap["sites"] if row["function"] == function]
    return row


def values(row, *keys):
    return tuple(row[key] for key in keys)


def test_totals_and_sites(clock):
    heap = summary(story("tour", options=["--clock", clock]))
    assert values(site(heap, "scratch"), "allocations", "requested_bytes", "allocated_bytes",
                  "temporary", "peak_bytes", "fragmentation") == (1000, 25000, 40000, 1000, 0, .375)
    assert values(site(heap, "inlined_make"), "peak_bytes", "cross_thread_frees",
                  "temporary") == (1_000_000, 100, 0)
    assert heap["peak_bytes"] == sum(row["peak_bytes"] for row in heap["sites"]) < 1_001_000
    assert heap["peak_bytes"] == max(period["most_bytes"] for period in heap["timeline"])
    assert heap["allocations"] == heap["frees"] + heap["leaked_blocks"] + heap["kept_blocks"]
    for table in ["sites", "stacks", "sizes", "timeline", "kinds"]:
        assert sum(row["allocations"] for row in heap[table]) == heap["allocations"]
    assert sum(row["blocks"] for row in heap["lifetimes"]) == heap["frees"]
    assert {row["up_to_bytes"]: row["allocations"] for row in heap["sizes"]}[32] == 1000
    assert (25, 40, "scratch") in [values(row, "requested_bytes", "allocated_bytes", "owner")
                                   for row in heap["wasteful_blocks"]]


def test_what_libc_keeps_is_no_leak():
    heap = summary(story("tour"))
    assert values(heap, "leaked_blocks", "leaked_bytes") == (4, 3 * 70 + 8)
    assert site(heap, "_IO_file_doallocate")["kept_blocks"] == 1


def test_the_global_locale_of_cxx_is_no_leak():
    Path("locale.cc").write_text(
        '#include <locale>\nint main() { std::locale::global(std::locale("C.UTF-8")); }')
    run("g++", "locale.cc")
    heap = summary(record_heap("./a.out"))
    assert heap["leaked_blocks"] == 0 and heap["kept_blocks"] > 20


@pytest.mark.heavy
def test_a_rust_block_belongs_to_the_first_frame_outside_alloc():
    Path("leaky.rs").write_text("fn main() { std::mem::forget(vec![0u8; 12345]); }")
    run("rustc", "-g", "leaky.rs")
    heap = summary(record_heap("./leaky"))
    assert by_site(heap, "leaked_bytes", key="owner")["leaky::main"] == 12345


@pytest.mark.parametrize("pattern, left", [
    ("forget", 0), ("^strdup$", 210), ("heap_st*y.c", 0), ("libc.so", 0), ("^orget", 218)])
def test_suppressions(pattern, left):
    Path("lsan.supp").write_text(f"# A comment\n\nleak:{pattern}\n")
    heap = summary(story("tour"), "--suppressions", "lsan.supp")
    assert values(heap, "leaked_bytes", "suppressed_bytes") == (left, 218 - left)


@pytest.mark.parametrize("text", ["# Ours\rleak:forget\r", "\ufeffleak:forget\r\n", "leak: forget"])
def test_suppressions_as_editors_save_them(text):
    Path("lsan.supp").write_bytes(text.encode())
    assert summary(story("tour"), "--suppressions", "lsan.supp")["suppressed_bytes"] == 218


def test_inlined_frames_have_lines_without_the_binary(compiler):
    program = shutil.copy(build("heap_story", compiler), ".")
    trace = record_heap(Path(program).resolve())
    os.remove(program)
    lines = find_source("heap_story").read_text().splitlines()
    for stack in stacks_of(summary(trace), "inlined_make"):
        assert stack["frames"][:2] == ["inlined_make", "hoard"] and stack["frames"][-1] == "_start"
        inner, outer = (lines[int(place.split(":")[-1]) - 1] for place in stack["places"][:2])
        assert inner.endswith("the inlined line") and outer.endswith("the calling line")


@pytest.mark.parametrize("options", [[], ["-f", "*"]])
def test_stacks_are_whole_and_never_confused(compiler, options):
    stacks = summary(story("stacks", compiler, options))["stacks"]

    def allocations(*frames):
        return sum(stack["allocations"] for stack in stacks
                   if tuple(stack["frames"][:len(frames)]) == frames)

    assert allocations("descend", "variable", "left", "stacks", "main") == 1000
    assert allocations("descend", "variable", "right", "stacks", "main") == 1000
    assert allocations(*["descend"] * 300, "stacks", "main") == 1
    assert allocations(*["descend"] * 511, "(further frames)") == 1
    [handled] = [stack["frames"] for stack in stacks if "on_signal" in stack["frames"]]
    assert handled[handled.index("interrupted"):][:3] == ["interrupted", "stacks", "main"]


def test_what_was_live_and_what_grew():
    trace = story("phases")
    start = trace.info()["start_ns"]
    times = [event["time_ns"] - start for event in trace.replay()]
    before, between = f"{times[3] + 1000}ns", f"{times[103] + 1000}ns"
    assert +by_site(summary(trace, "--at", before), "live_bytes") == {"forget": 210, "strdup": 8}
    heap = summary(trace, "--since", before, "--until", between)
    assert +by_site(heap, "growth_bytes") == {"inlined_make": 1_000_000}
    assert values(heap, "allocations", "live_bytes_before", "leaked_bytes") == (100, 218, 0)
    assert site(summary(trace, "--since", between), "inlined_make")["growth_bytes"] == -1_000_000


def test_mappings_are_a_kind_of_their_own():
    trace = story("mappings")
    assert values(summary(trace), "allocations", "requested_bytes") == (1, 10 << 20)
    assert values(summary(trace, "--kind", "mmap"), "allocations", "requested_bytes", "peak_bytes",
                  "leaked_bytes") == (2, 110 * PAGE, 104 * PAGE, 4 * PAGE)
    assert summary(story("tour"), "--kind", "mmap")["allocations"] == 0  # It starts a thread.


def test_fork_exec_and_vfork():
    heap = summary(story("family"))
    assert values(site(heap, "inlined_make"), "allocations", "frees") == (100, 100)
    assert values(site(heap, "in_child"), "allocations", "frees") == (1, 1)
    assert values(heap, "inherited_frees", "at_exec_bytes", "leaked_bytes") == (100, 218, 0)


def test_idle_child_counts_towards_the_peak_until_it_exits():
    assert summary(story("workers"))["peak_bytes"] == 2_000_000


@pytest.mark.parametrize("scene, options", [
    ("killed", []), ("killed", ["--no-waits"]), ("killed", ["--waits"]), ("unreaped", ["--waits"])])
def test_idle_child_counts_towards_the_peak_until_it_is_killed(scene, options):
    assert summary(story(scene, options=options))["peak_bytes"] == 2_000_000


@pytest.mark.parametrize("flags", [[], ["-g0"]], ids=str)
def test_inlined_malloc_makes_no_false_error(flags):
    trace = record_heap(build("inlined_malloc", flags=flags))
    assert "malloc in inlined_malloc may be inlined" in trace.result.stderr
    assert not summary(trace)["all_frees_checked"]


def test_replay_shows_allocations_inside_their_calls():
    trace = story("tour", options=["-f", "forget"])
    rows = trace.replay("--under", "forget")
    assert [values(row, "name", "depth") for row in rows] == [
        ("forget", 0), *[("heap:malloc", 1)] * 4, ("forget", 0)]
    assert values(rows[1]["fields"], "requested_bytes", "allocated_bytes") == (70, 72)
    assert rows[1]["fields"]["frames"][0] == "forget"
    assert "/* malloc(70) = 0x" in probewire("replay", trace.path).stdout
    assert not story("tour").calls()


@pytest.mark.parametrize("mistake, kind, status", [
    ("free", "mismatched_free", 0), ("delete", "mismatched_free", 0), ("size", "wrong_size", 0),
    ("twice", "double_free", 134), ("unknown", "unknown_free", 134)])
def test_errors_come_with_their_stacks(mistake, kind, status):
    trace = record_heap(build("heap_mistakes"), mistake, status=status)
    [error] = summary(trace, errors={kind: 1})["error_details"]
    assert error["frames"][:2] == ["mistake", "main"]
    assert error["allocated_at"][:1] == ([] if mistake == "unknown" else ["make"])
    assert error["freed_at"][:1] == (["first_free"] if mistake == "twice" else [])
    assert "    mistake  " in probewire("heap", trace.path).stdout
    assert "heap errors: 1" in probewire("check", trace.path, status=1).stdout


@pytest.mark.parametrize("flags", [
    "", "-static-libstdc++", "-DHEADER=0", "-DHEADER=16", "-DHEADER=16 -DINLINE_DELETE",
    "-DARENA=65536"])
def test_operators_are_counted_once_whoever_defines_them(flags):
    heap = summary(record_heap(build("heap_operators", flags=flags.split())))
    assert values(site(heap, "direct"), "allocations", "requested_bytes",
                  "leaked_blocks") == (201, 100 * 124 + 24, 1)
    assert by_site(heap, key="owner")["fill_containers"] == 100


def test_a_block_from_a_hidden_operator_new_may_be_deleted():
    program = build("heap_hidden_new")
    heap = summary(record_heap(program, program.with_name("plugin.so")))
    assert values(site(heap, "make"), "allocations", "frees") == (1, 1)


def test_the_table_names_the_first_frame_outside_std():
    trace = record_heap(build("heap_operators"))
    table = probewire("heap", trace.path, "--by", "site").stdout
    assert "fill_containers" in table and "allocator" not in table
    assert summary(trace)["leaked_blocks"] == 1


def test_pools(compiler):
    program = build_with_library("heap_pools", compiler)
    trace = record_heap(program)
    heap = summary(trace)
    assert (by_site(heap)["main"], by_site(heap)["take_node"], heap["leaked_blocks"]) == (1, 0, 0)
    assert values(site(summary(trace, "--pool", "nodes"), "take_node"), "allocations",
                  "requested_bytes", "allocated_bytes", "leaked_blocks") == (100, 2000, 3200, 2)
    summary(record_heap(program, "err"), errors={
        "double_free": 1, "unknown_free": 1, "mismatched_free": 1, "short_allocation": 1})


def test_lost_events_and_cut_traces_show_no_false_error():
    program = build("allocs")
    dropped = record_heap(program, 100_000, 2, options=["--buffer", "64k", "--overflow", "drop"])
    heap = probewire_json("heap", dropped.path)
    assert heap["errors"] == [] and heap["all_frees_checked"] == (heap["lost_events"] == 0)

    whole = record_heap(program, 100_000, 2, options=["--buffer", "1M"])
    assert by_site(summary(whole))["allocate"] == 200_000
    cut = Trace(Path("cut.trace"))
    cut.path.write_bytes(whole.path.read_bytes()[:whole.path.stat().st_size * 2 // 3])
    heap = probewire_json("heap", cut.path)
    assert values(heap, "complete", "errors", "leaked_blocks") == (False, [], 0)
    assert 0 < by_site(heap)["allocate"] < 200_000


def test_every_table_in_every_format():
    trace = story("tour")
    for table in ["site", "stack", "size", "block", "lifetime", "time", "kind"]:
        assert "Peak" in probewire("heap", trace.path, "--by", table).stdout
        text = probewire("heap", trace.path, "--by", table, "--format", "csv").stdout
        [rows] = [rows for rows in probewire_json("heap", trace.path, "--by", table).values()
                  if isinstance(rows, list)]
        assert len(list(csv.DictReader(io.StringIO(text)))) == len(rows) > 0
    assert summary(trace, "--sort", "leaked")["sites"][0]["function"] == "forget"


def test_the_bare_form_prints_the_sites():
    assert "scratch" in probewire("--heap", build("heap_story")).stderr


def test_refusals_name_the_remedy():
    trace = story("none")
    assert "--heap" in probewire("heap", record("true").path, status=1).stderr
    assert "--by kind" in probewire("heap", trace.path, "--pool", "x", status=1).stderr
    for table in ["cache", "gfp"]:
        assert "--kernel" in probewire("heap", trace.path, "--by", table, status=1).stderr
    Path("wrong").write_text("fun:x\n")
    assert "wrong:1" in probewire("heap", trace.path, "--suppressions", "wrong", status=1).stderr


def test_what_is_freed_just_after_the_duration_is_no_leak():
    heap = summary(story("tidy", options=["--duration", "20ms"]))
    assert heap["leaked_blocks"] == 0 and heap["live_blocks"] == heap["allocations"]
