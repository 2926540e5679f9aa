"""`hist` between tracepoints, and the histograms that a program makes through the library."""
import os

import pytest

from harness import build, probewire, record, run
from histograms import MS, counts, elapsed, measure
from library import build_with_library

TOP = 2**64 - 1
CONTROLS_OUTPUT = f"first 0-0:1x0 96-111:2x105\nsecond {7 * 2**61}-{TOP}:5x{TOP - 2}\n"


def scene(name, *specs, **keywords):
    return measure(specs, build_with_library("annotated"), name, **keywords)


def averages(histogram):
    return [slot["avg_ns"] for slot in histogram["slots"]]


@pytest.mark.parametrize("start, end", [("rpc:ask", "rpc:reply"),
                                        ("__tracepoint_ask", "__tracepoint_rpc_reply")])
def test_without_a_key_tracepoints_pair_on_their_thread(start, end):
    found, _ = scene("requests", f"call start {start} end {end}")
    assert counts(found) == {"call": 2, "GAP-call": 1}
    assert found["call"]["unended"] == 1


@pytest.mark.parametrize("key", ["id", "path"])
def test_key_pairs_across_threads(key):
    found, result = scene("requests", f"call start rpc:ask end rpc:reply KEY {key} bits 5")
    call = found["call"]
    assert (call["count"], call["unended"]) == (2, 1)
    assert call["slots"][0]["from_ns"] <= elapsed(result)[0] and call["max_ns"] >= 30 * MS


def test_many_keys_may_wait_at_once():
    found, _ = scene("backlog", "call start rpc:ask end rpc:reply key id")
    assert (found["call"]["count"], found["call"]["unended"]) == (20000, 0)


def test_value_takes_the_place_of_a_time():
    found, result = scene("requests", "rpc:ask value size",
                          "status start rpc:ask end rpc:reply key id value status")
    assert averages(found["rpc:ask"]) == [1000, 3000] and found["rpc:ask"]["unit"] == "value"
    assert averages(found["status"]) == [200, 404]
    assert "negative values left out: 1" in result.stderr


@pytest.mark.parametrize("spec, complaint", [
    ("rpc:reply value load", "must be an integer field of rpc:reply"),
    ("x start rpc:ask end rpc:reply key size", "field of rpc:reply, which has (double load,"),
    ("x start rpc:ask end rpc:reply key id=size", "key 'size' must be an integer or string field"),
    ("x start rpc:ask end rpc:replay", "'rpc:replay' matched no"),
])
def test_says_why_a_tracepoint_cannot_serve(spec, complaint):
    result = probewire("hist", "--trace", spec, build_with_library("annotated"), "requests",
                       status=125)
    assert complaint in result.stderr


def test_top_leaves_tracepoints_off():
    assert " main\n" in probewire("top", build_with_library("annotated"), "backlog").stdout


@pytest.mark.parametrize("static", [False, True])
def test_own_histogram_is_the_same_with_any_recorder_or_none(static):
    program = build_with_library("annotated", static=static)
    found, result = measure([], program, "controls")
    assert result.stdout == run(program, "controls").stdout == CONTROLS_OUTPUT
    assert record(program, "controls").result.stdout == CONTROLS_OUTPUT
    assert averages(found["sizes"]) == [0, 105, TOP - 2]
    assert (found["sizes"]["count"], found["sizes"]["max_ns"]) == (8, TOP)


def test_own_histograms_of_one_name_add_up_over_processes():
    program = build_with_library("annotated")
    found, _ = measure([], "sh", "-c", f"{program} controls; {program} controls")
    assert counts(found) == {"sizes": 16}


@pytest.mark.parametrize("rseq", ["0", "1"])
def test_no_value_is_lost_under_threads_and_signals(rseq):
    recorded, slot = run(build_with_library("annotated"), "storm", env=os.environ | {
        "GLIBC_TUNABLES": f"glibc.pthread.rseq={rseq}"}).stdout.split()
    assert slot == f"896-1023:{recorded}x1001"


def test_hist_loses_none_of_them_either():
    found, result = scene("storm")
    assert found["sizes"]["count"] == int(result.stdout.split()[0])
    assert averages(found["sizes"]) == [1001]


def test_usdt_probes_serve_as_tracepoints():
    found, _ = measure(["unwinding start libstdcxx:rethrow end libstdcxx:catch"],
                       build("usdt_throws"))
    assert (found["unwinding"]["count"], found["unwinding"]["unended"]) == (3, 0)
