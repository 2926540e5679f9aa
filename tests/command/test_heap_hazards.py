"""Programs in tests/hazards behave under --heap as they do untraced, and show no heap error.

    // allocs: make_node=5   allocations made directly by that function
    // leaks: make_node=1    how many of those are never freed
"""
import shutil

import pytest

from harness import HAZARDS, assert_declared_calls, build, header, record_unchanged
from heap import by_site, summary

SOURCES = sorted([*HAZARDS.glob("*.c"), *HAZARDS.glob("*.cc")])
COUNTED = [source.name for source in SOURCES if header(source)["allocs"]]
OTHERS = [source.name for source in SOURCES
          if source.name.startswith(("proc_", "signal_", "thread_", "unwind_", "load_"))
          and source.name not in COUNTED]


def record_hazard(name, compiler, options):
    fields = header(HAZARDS / name)
    program = build(name, compiler)
    if fields["plugin"]:
        shutil.copy(program.with_name("plugin.so"), ".")
    return record_unchanged(program, options=options, status=int(*fields["exit"] or [0]),
                            timeout=30)


def assert_declared_blocks(trace, name):
    heap = summary(trace)
    for line, column in [("allocs", "allocations"), ("leaks", "leaked_blocks")]:
        pairs = (pair.split("=") for pair in header(HAZARDS / name)[line])
        declared = {function: int(count) for function, count in pairs}
        counts = by_site(heap, column)
        assert {function: counts[function] for function in declared} == declared
    trace.check()


@pytest.mark.parametrize("name", COUNTED)
def test_counts_are_exact(name):
    assert_declared_blocks(record_hazard(name, "gcc", ["--heap"]), name)


@pytest.mark.heavy
@pytest.mark.parametrize("name", COUNTED)
def test_counts_are_exact_with_every_function_traced(name):
    trace = record_hazard(name, "clang", ["--heap", "-f", "*", "--clock", "tick"])
    assert_declared_blocks(trace, name)
    if header(HAZARDS / name)["calls"]:
        assert_declared_calls(trace, name)


@pytest.mark.heavy
@pytest.mark.parametrize("name", OTHERS)
def test_a_correct_program_shows_no_error(name):
    summary(record_hazard(name, "gcc", ["--heap"]))
