"""Each program in tests/hazards behaves as it does untraced, and its counts are exact.

A program's first lines say what to expect:

    // calls: leaf=1000      entries, over all threads and descendant processes
    // may-skip: tiny        functions that may be left untraced
    // exit: 139             default 0; 128+N for signal N
    // compilers: gcc        default: all
"""
import shutil

import pytest

from harness import (COMPILERS, HAZARDS, KINDS, assert_declared_calls, build, header,
                     record_unchanged)


def cases():
    for source in sorted([*HAZARDS.glob("*.c"), *HAZARDS.glob("*.cc")]):
        if not header(source)["calls"]:
            continue  # It is for test_heap_hazards.py.
        for compiler in header(source)["compilers"] or COMPILERS:
            for kind in KINDS:
                marks = [] if (compiler, kind) == ("gcc", "plain") else [pytest.mark.heavy]
                name = f"{source.stem}-{compiler}-{kind}"
                yield pytest.param(source, compiler, kind, id=name, marks=marks)


@pytest.mark.parametrize("source, compiler, kind", cases())
def test_hazard(source, compiler, kind):
    fields = header(source)
    program = build(source.name, compiler, kind)
    if fields["plugin"]:
        shutil.copy(program.with_name("plugin.so"), ".")

    trace = record_unchanged(program, status=int(*fields["exit"] or [0]), timeout=30)
    assert_declared_calls(trace, source.name)
