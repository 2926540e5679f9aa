"""Counts stay exact with very many threads and processes, and on other set-ups of libc."""
import os

import pytest

from harness import build, record, record_unchanged


@pytest.mark.parametrize("members, options", [
    ("threads", []), ("threads", ["--buffer", "1M"]), ("forks", []), ("execs", []),
], ids=str)
def test_a_thousand(members, options):
    trace = record(build("crowd"), members, 1000, options=options)
    calls = trace.calls()
    assert (calls["member"], calls["work"]) == (1000, 100_000)
    assert trace.functions()["member"]["timed_calls"] == 1000
    assert len({event["tid"] for event in trace.replay() if event["name"] == "member"}) == 1000
    trace.check()


def test_host_that_keeps_rseq_for_itself_is_left_alone_and_that_is_said():
    environment = os.environ | {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
    trace = record_unchanged(build("signal_timer_storm"), env=environment)
    assert "not traced" in trace.result.stderr and "glibc.pthread.rseq" in trace.result.stderr
    assert trace.calls() == {}


def test_recorder_and_threads_on_one_cpu(clock):
    one_cpu = [min(os.sched_getaffinity(0))]
    trace = record(build("calls"), 1_000_000, 3, options=["--clock", clock],
                   preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    calls = trace.calls()
    assert calls["fib"] + calls["leaf"] == 3_000_000
