"""How `ctl` finds a session, whom the session obeys, and what it costs to be ready."""
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from control import Session, ctl, mounted, session, wait_for_sleep
from harness import PROBEWIRE, Trace, build, finish, run, started
from live import recording


def test_a_session_is_found_by_the_traced_process_and_by_probewire():
    with session("record") as running:
        for pid in [running.pid, running.command.pid]:
            assert "tracing: on\n" in ctl(pid, "status").stdout
        assert "notrace" in running.ctl("HELP")
        assert "no command 'watch'" in running.refusal("watch", status=2)
        assert "takes nothing more" in running.refusal("status", "x", status=2)
        assert "is not being traced" in ctl(os.getpid(), "status", status=1).stderr
        running.finish()
    assert "no process" in ctl(running.pid, "status", status=1).stderr


def test_a_command_may_come_right_after_the_start():
    with started(PROBEWIRE, "record", "--paused", build("stepper"),
                 stdin=subprocess.PIPE) as command:
        ctl(command.pid, "filter", "serve")
        ctl(command.pid, "on")
        running = Session(command, Trace(Path("probewire.trace")))
        running.pid = running.read_number()
        running.step(5)
        assert running.finish().calls() == {"serve": 1}


@pytest.mark.parametrize("command", ["record", "hist"])
def test_an_attached_session(command):
    with started(build("stepper"), stdin=subprocess.PIPE) as program:
        running = Session(program, trace=None)
        running.pid = running.read_number()
        with started(PROBEWIRE, command, "-p", running.pid, "--paused", "-o", "out") as tracer:
            assert "attached" in tracer.stderr.readline()
            ctl(tracer.pid, "trace", "serve")
            running.step(1)
            assert running.changed_bytes() == 0
            running.ctl("on")
            running.step(1)
            running.step(1)
            assert running.samples("serve") == {"serve": 2}
            tracer.send_signal(signal.SIGINT)
            finish(tracer)
        assert running.changed_bytes() == 0 and "not being traced" in running.refusal("on")


def test_other_users_are_refused(ordinary_user):
    with recording() as stepper:
        result = run("./probewire", "ctl", "-p", stepper.pid, "off", **ordinary_user,
                     status=1 if ordinary_user else 0)
        assert ("only the user who started" in result.stderr) == bool(ordinary_user)
        stepper.step(5)
        assert stepper.finish().calls()["step"] == (5 if ordinary_user else 0)


def test_the_user_and_root_are_obeyed(ordinary_user):
    run("cp", build("stepper"), "stepper")
    with started("./probewire", "record", "--paused", "./stepper", stdin=subprocess.PIPE,
                 **ordinary_user) as command:
        running = Session(command, trace=None)
        running.pid = running.read_number()
        run("./probewire", "ctl", "-p", running.pid, "on", **ordinary_user)
        running.step(5)
        running.ctl("off")
        running.step(7)
        assert running.ctl("filter", "step") == ""
        running.ctl("on")
        before = int(running.status()["calls"])
        running.step(3)
        assert int(running.status()["calls"]) == before + 3


@pytest.mark.heavy
def test_nothing_wakes_up_while_the_program_is_idle():
    with session("record") as trace, session("hist", "--trace", "step", "-o", "hist") as hist:
        for running in trace, hist:
            running.ctl("off")
            running.ctl("on")
            running.step(10)
        with mounted(trace.pid) as (folder, mount), started("cat", folder / "trace_pipe") as cat:
            assert cat.stdout.readline()
            wait_for_sleep(trace.command.pid, hist.command.pid, mount.pid, cat.pid)


def test_a_namesake_that_never_accepts_does_not_hang_ctl():
    no_pid = (1 << 22) - 1
    name = f"\0probewire/{os.stat('/proc/self/ns/pid').st_ino}/{no_pid}/0/0/{os.getpid():x}"
    with socket.socket(socket.AF_UNIX) as namesake, socket.socket(socket.AF_UNIX) as filler:
        namesake.bind(name)
        namesake.listen(0)
        filler.connect(name)
        assert "no process" in ctl(no_pid, "status", status=1).stderr
