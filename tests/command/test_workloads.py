"""Counts on the benchmark's workloads are exact, however they were built."""
import re

import pytest

from harness import build, find_source, record_unchanged, run


def calls_printed(output):
    return int(re.match(r"calls (\d+)", output)[1])


@pytest.mark.parametrize("threads", [1, 3])
def test_calls_workload(compiler, kind, threads):
    trace = record_unchanged(build("calls", compiler, kind), 200_000, threads)
    calls = trace.calls("calls")
    assert calls["fib"] + calls["leaf"] + calls["worker"] == calls_printed(trace.result.stdout)
    assert (calls["main"], calls["worker"]) == (1, threads)
    trace.check()


def test_mixed_workload(compiler, kind, clock):
    counting = build("mixed", flags=["-DCOUNT_CALLS"])
    trace = record_unchanged(build("mixed", compiler, kind), 1000, 2, options=["--clock", clock])
    defined = set(re.findall(r"^NOINLINE .*?(\w+)\(", find_source("mixed").read_text(), re.M))
    rows = [row for name, row in trace.functions().items() if name in defined]
    assert sum(row["calls"] for row in rows) == calls_printed(run(counting, 1000, 2).stdout)
    assert all(row["timed_calls"] == row["calls"] for row in rows)
    trace.check()
