"""Heap traces under other allocators, and against valgrind on real programs."""
import os
import re

import pytest

from harness import WORKLOADS, build, run
from heap import by_site, record_heap, summary


@pytest.mark.parametrize(
    "library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so"])
def test_other_allocators(library):
    def trace_of(*command):
        # Not for probewire itself, which may be a sanitized build.
        trace = record_heap("env", f"LD_PRELOAD={library}", *command)
        assert "cannot" not in trace.result.stderr
        return trace

    trace = trace_of(build("heap_story"))
    heap = summary(trace)
    assert by_site(heap, "allocated_bytes")["scratch"] == 32 * 1000
    assert by_site(heap, "leaked_blocks")["forget"] == 3
    assert summary(trace, "--kind", "mmap")["allocations"] == 0

    heap = summary(trace_of(build("heap_operators")))
    assert (by_site(heap)["direct"], by_site(heap, "leaked_blocks")["direct"]) == (201, 1)
    assert heap["leaked_blocks"] == 1

    heap = summary(trace_of(build("allocs"), 20_000, 4))
    assert (by_site(heap)["allocate"], heap["leaked_blocks"]) == (80_000, 0)


def test_a_sanitizer_keeps_its_allocator(compiler):
    program = build("heap_story", compiler, flags=["-fsanitize=address"])
    trace = record_heap(program, "mappings")
    assert "the sanitizer's allocator" in trace.result.stderr
    assert not summary(trace)["all_frees_checked"]


def valgrind_numbers(text, pattern):
    return tuple(int(number.replace(",", "")) for number in re.search(pattern, text).groups())


@pytest.mark.heavy
@pytest.mark.parametrize("command", [
    ["sqlite3", ":memory:", "create table t as select * from generate_series(1, 5000);"
     "select count(distinct hex(value)) from t"],
    ["sed", "-E", "s/(a|b)+/x/", WORKLOADS / "allocs.c"],
    ["xz", "-T1", "-c", WORKLOADS / "allocs.c"],
], ids=lambda command: command[0])
def test_agrees_with_valgrind(command):
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
    theirs = run("valgrind", "--run-libc-freeres=no", "--run-cxx-freeres=no",
                 "--undef-value-errors=no", *command, env=environment).stderr
    heap = summary(record_heap(*command, env=environment))
    assert (heap["allocations"], heap["frees"], heap["requested_bytes"]) == valgrind_numbers(
        theirs, r"usage: (\S+) allocs, (\S+) frees, (\S+) bytes")
    left = [heap[f"leaked_{unit}"] + heap[f"kept_{unit}"] for unit in ["bytes", "blocks"]]
    assert tuple(left) == valgrind_numbers(theirs, r"at exit: (\S+) bytes in (\S+) blocks")
