"""The options of `record` that bound time, memory and size. The program always runs on."""
import signal
import time

import pytest

from harness import assert_declared_calls, build, record
from live import recording, wait_until


def test_events_reach_the_file_while_the_program_runs():
    with recording() as stepper:
        stepper.step(10)
        wait_until(lambda: stepper.steps_in_file() == 10)
        assert not stepper.trace.report()["complete"]
        assert stepper.finish().calls()["step"] == 10


def test_duration_stops_tracing_and_the_trace_is_complete():
    started_at = time.monotonic()
    with recording("--duration", "500ms") as stepper:
        stepper.step(1000)
        was_in_time = time.monotonic() - started_at < 0.5
        time.sleep(0.7)
        stepper.step(5_000_000)
        trace = stepper.finish()
    assert trace.calls()["step"] in ([1000] if was_in_time else range(1001))
    trace.check()


@pytest.mark.parametrize("size", ["64k", "1M"])
def test_small_buffer_loses_nothing(size, clock):
    trace = record(build("calls"), 1_000_000, 4, options=["--buffer", size, "--clock", clock])
    calls = trace.calls()
    assert calls["fib"] + calls["leaf"] + calls["worker"] == 4_000_004


@pytest.mark.parametrize("name", ["unwind_signal_storm", "signal_timer_storm"])
def test_handler_that_interrupts_a_wait_for_room_loses_nothing(name):
    assert_declared_calls(record(build(name), options=["--buffer", "64k"]), name)


@pytest.mark.parametrize("options", [[], ["--overflow", "wait"]], ids=str)
def test_writer_waits_for_the_recorder_and_the_wait_is_no_part_of_a_call(options):
    with recording("--buffer", "256k", *options) as stepper:
        stepper.step(1)
        stepper.stop_recorders()
        asked_at = time.monotonic_ns()
        stepper.ask(100_000)
        assert not stepper.has_output(within_s=1)
        stepper.signal_recorders(signal.SIGCONT)
        stepper.read_number()
        elapsed_ns = time.monotonic_ns() - asked_at
        trace = stepper.finish()
    assert trace.calls()["step"] == 100_001
    assert trace.functions()["serve"]["max_ns"] < elapsed_ns - 0.3e9


def test_dropped_events_are_counted_exactly():
    with recording("--buffer", "256k", "--overflow", "drop", "-f", "step") as stepper:
        stepper.step(1)
        stepper.stop_recorders()
        stepper.step(1_000_000)
        stepper.signal_recorders(signal.SIGCONT)
        wait_until(lambda: stepper.steps_in_file() > 1)
        stepper.step(10)
        trace = stepper.finish()
    report = trace.report()
    (row,), lost = report["functions"], report["lost_events"]
    assert 0 < row["calls"] < stepper.total
    # A call may straddle each end of the gap.
    assert abs(2 * row["calls"] + lost - 2 * stepper.total) <= 2
    assert f"{lost}" in trace.result.stderr.replace(",", "").splitlines()[-1]


def test_a_loss_counts_though_it_lasts_beyond_the_duration():
    def step_unread(steps, after_s=0):
        stepper.stop_recorders()
        time.sleep(after_s)
        stepper.ask(steps)
        # The recorder may have been stopped while it held the program, to restore it.
        stepper.has_output(within_s=1)
        stepper.signal_recorders(signal.SIGCONT)
        stepper.read_number()

    program = [build("stepper")]
    started_at = time.monotonic()
    with recording("--buffer", "64k", "--overflow", "drop", "--duration", "1s", "-f", "step",
                   program=program) as stepper:
        stepper.step(1)
        step_unread(99_999)
        was_in_time = time.monotonic() - started_at < 1
        wait_until(lambda: not was_in_time or stepper.steps_in_file() > 1)
        step_unread(1, after_s=1)
        report = stepper.finish().report()
    calls = sum(row["calls"] for row in report["functions"])
    # A call may straddle the gap's start, and the last one may have found no room either.
    assert not was_in_time or 0 <= 2 * calls + report["lost_events"] - 200_000 <= 3


def test_max_size_stops_tracing_and_says_so():
    with recording("--max-size", "256k") as stepper:
        stepper.step(10_000_000)
        trace = stepper.finish()
    assert 64 << 10 < trace.path.stat().st_size <= 256 << 10
    assert "--max-size" in trace.result.stderr
    assert not trace.report()["complete"]
    assert 0 < stepper.steps_in_file() < stepper.total
