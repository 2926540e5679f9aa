"""When either side dies, the disk fills or memory is overwritten, the other side is unharmed."""
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import PROBEWIRE, Trace, build, finish, probewire, record, run, started
from live import family, process_state, recording, wait_until

ROUNDS = 20_000  # of the mixed workload: several megabytes of trace


def assert_cut(trace):
    report = trace.report()
    assert not report["complete"] and sum(row["calls"] for row in report["functions"]) > 0
    probewire("check", trace.path, status=1)


def test_sigkill_of_the_program_loses_nothing():
    with recording() as stepper:
        stepper.step(123_456)
        os.kill(stepper.pid, signal.SIGKILL)
        trace = stepper.finish(status=128 + signal.SIGKILL)
    assert trace.calls()["step"] == 123_456
    trace.check()


def test_sigkill_of_the_programs_process_group_loses_nothing():
    with recording() as stepper:
        stepper.step(123_456)
        os.killpg(os.getpgid(stepper.pid), signal.SIGKILL)
        trace = stepper.finish(status=128 + signal.SIGKILL)
        wait_until(lambda: all(process_state(pid) == "Z" for pid in stepper.recorders))
    assert trace.calls()["step"] == 123_456


def test_sigterm_of_probewire_reaches_the_program():
    with recording() as stepper:
        stepper.step(1000)
        stepper.command.terminate()
        wait_until(lambda: process_state(stepper.pid) == "Z")
        trace = stepper.finish(status=128 + signal.SIGTERM)
    assert trace.calls()["step"] == 1000


def test_replay_ends_at_the_stack_where_the_program_died():
    trace = record(build("dies"), options=["--no-libcalls"], status=128 + signal.SIGSEGV)
    last = [(event["kind"], event["name"]) for event in trace.replay()][-5:]
    assert last == [("entry", "main"), ("entry", "survives"), ("exit", "survives"),
                    ("entry", "doomed"), ("entry", "faults")]


@pytest.mark.parametrize("while_waiting", [False, True])
def test_sigkill_of_probewire_leaves_the_program_running(while_waiting):
    with recording("--buffer", "256k") as stepper:
        stepper.step(1000)
        wait_until(lambda: stepper.steps_in_file() == 1000)
        if while_waiting:
            stepper.stop_recorders()
            stepper.ask(1_000_000)
            assert not stepper.has_output(within_s=0.3)
        stepper.signal_recorders(signal.SIGKILL)
        if while_waiting:
            stepper.read_number()
        stepper.step(5_000_000)
        trace = stepper.finish(status=128 + signal.SIGKILL)
    assert_cut(trace)
    assert stepper.steps_in_file() == 1000


def test_program_can_fork_exec_and_load_after_probewire_is_gone():
    script = f"echo $$; read line; {build('layers')}; exec {build('crowd')} execs 3"
    with started(PROBEWIRE, "record", "--", "sh", "-ec", script, stdin=subprocess.PIPE) as command:
        shell = int(command.stdout.readline())
        for pid in set(family(command.pid)) - {shell}:
            os.kill(pid, signal.SIGKILL)
        result = finish(command, status=128 + signal.SIGKILL, input="\n")
    assert (result.stdout, result.stderr) == ("layers done\n", "")


def test_device_with_no_room_is_refused_or_leaves_the_program_running():
    result = probewire("record", "-o", "/dev/full", "--", build("calls"), 10, status=None)
    assert "space" in result.stderr or "full" in result.stderr.replace("/dev/full", "")
    assert (result.status, result.stdout[:8]) in [(125, ""), (125, "calls 11"), (0, "calls 11")]


def test_file_size_limit_reached_while_recording():
    with recording() as stepper:
        for pid in stepper.recorders:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (300_000, 300_000))
        stepper.step(10_000_000)
        trace = stepper.finish(status=None)
    assert trace.result.status in (0, 125)
    assert_cut(trace)


def record_with_file_size_limit(soft, hard, **keywords):
    return record(build("mixed"), ROUNDS, **keywords,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard)))


def test_soft_file_size_limit_cuts_the_trace():
    trace = record_with_file_size_limit(1 << 20, resource.RLIM_INFINITY, status=None)
    assert trace.result.stdout == run(build("mixed"), ROUNDS).stdout
    assert trace.result.status in (0, 125) and trace.path.stat().st_size <= 1 << 20
    assert_cut(trace)


def test_hard_file_size_limit_that_rules_out_shared_memory_is_named():
    result = record_with_file_size_limit(1 << 20, 1 << 20, status=125).result
    assert "ulimit" in result.stderr and result.stdout == ""


def test_full_disk_cuts_the_trace_and_leaves_the_program_running():
    private = ["unshare", "--map-root-user", "--mount"]
    if run(*private, "true", status=None).status:
        pytest.skip("this system allows no private mount namespace")
    script = 'mount -t tmpfs -o size=1m none disk && "$@"; echo $? >status; cp disk/trace .'
    os.mkdir("disk")
    result = run(*private, "sh", "-c", script, "-",
                 PROBEWIRE, "record", "-o", "disk/trace", "--", build("mixed"), ROUNDS)
    assert result.stdout == run(build("mixed"), ROUNDS).stdout
    assert int(Path("status").read_text()) in (0, 125)
    assert "space" in result.stderr or "full" in result.stderr
    assert os.path.getsize("trace") < 1 << 20, "it must stop before the disk is full"
    assert_cut(Trace(Path("trace")))


@pytest.mark.parametrize("afterwards", ["leave", "stay"])
@pytest.mark.parametrize("seed", range(1, 9))
def test_program_that_scribbles_on_shared_memory_cannot_crash_the_recorder(seed, afterwards):
    trace = record(build("scribbler"), seed, afterwards, options=["-f", "work"], status=None)
    assert int(trace.result.stdout) > 0, "it found no shared memory"
    assert afterwards == "stay" or trace.result.status == 0
    assert "probewire report" in trace.result.stderr
    assert trace.functions().keys() <= {"work"}
    assert probewire("check", trace.path, status=None).status in (0, 1)
