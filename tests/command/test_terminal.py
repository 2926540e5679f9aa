"""Under an interactive shell on a terminal, a traced job behaves as any other."""
import contextlib
import os
import re
import select
import signal
from pathlib import Path

import pytest

from harness import PROBEWIRE, TIME_LIMIT_S, Trace, build, started
from live import family, process_state, wait_until

CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"
PROMPT = r"status (\d+)>"


class Terminal:
    def __init__(self, fd):
        self.fd = fd
        self.unread = ""

    def type(self, keys, expecting):
        """Types, and returns the match of what must appear then."""
        os.write(self.fd, keys.encode())
        while not (match := re.search(expecting, self.unread)):
            assert select.select([self.fd], [], [], TIME_LIMIT_S / 3)[0], self.unread
            self.unread += os.read(self.fd, 4096).decode(errors="replace")
        self.unread = self.unread[match.end():]
        return match

    def status_after(self, keys):
        return int(self.type(keys, PROMPT)[1])

    def start_stepper(self):
        pid = self.type(f"{PROBEWIRE} record -- {build('stepper')}\n", r"pid (\d+)\s")[1]
        self.type("1000\n", "total 1000")
        return int(pid)


@pytest.fixture
def terminal():
    master, slave = os.openpty()
    environment = os.environ | {"PS1": "status $?>", "TERM": "dumb", "HISTFILE": ""}
    with started("setsid", "--ctty", "bash", "--norc", "--noediting", "-i", stdin=slave,
                 stdout=slave, stderr=slave, env=environment, start_new_session=False) as shell:
        os.close(slave)
        terminal = Terminal(master)
        terminal.status_after("")
        yield terminal
        for pid in list(family(shell.pid)):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    os.close(master)


def recorded_calls():
    return Trace(Path("probewire.trace")).calls()


def test_program_reads_the_terminal(terminal):
    terminal.start_stepper()
    terminal.type("5\n", "total 1005")
    assert terminal.status_after(CTRL_D) == 0
    assert recorded_calls()["step"] == 1005


def test_ctrl_c_ends_the_program_and_the_trace_is_whole(terminal):
    terminal.start_stepper()
    assert terminal.status_after(CTRL_C) == 128 + signal.SIGINT
    assert recorded_calls()["step"] == 1000


def test_ctrl_c_reaches_a_program_that_handles_it_once(terminal):
    script = "trap 'n=$((n+1)); echo caught $n' INT; echo ready $$; until read x; do :; done"
    Path("script").write_text(script + "; exit $((40+n))")
    terminal.type(f"{PROBEWIRE} record -- dash script\n", r"ready \d")
    terminal.type(CTRL_C, "caught 1")
    terminal.type(CTRL_C, "caught 2")
    assert terminal.status_after("enough\n") == 42


def test_ctrl_z_stops_the_job_and_fg_goes_on(terminal):
    pid = terminal.start_stepper()
    for total in [1005, 1010]:
        assert terminal.status_after(CTRL_Z) == 128 + signal.SIGTSTP
        wait_until(lambda: process_state(pid) == "T")
        terminal.type("fg\n", "stepper")
        terminal.type("5\n", f"total {total}")
    assert terminal.status_after(CTRL_D) == 0
    assert recorded_calls()["step"] == 1010


def test_program_that_stops_itself_stops_the_job(terminal):
    command = f"{PROBEWIRE} record -- sh -c 'kill -STOP $$; exit 7'\n"
    assert terminal.status_after(command) in (128 + signal.SIGSTOP, 128 + signal.SIGTSTP)
    assert terminal.status_after("fg\n") == 7


def test_traced_shell_does_its_own_job_control(terminal):
    terminal.status_after(f"{PROBEWIRE} record -f step -- bash --norc --noediting -i\n")
    terminal.type(f"{build('stepper')}\n", r"pid \d")
    assert terminal.status_after(CTRL_Z) == 128 + signal.SIGTSTP
    terminal.type("fg\n", "stepper")
    terminal.type("5\n", "total 5")
    assert terminal.status_after(CTRL_D) == 0
    assert terminal.status_after("exit 3\n") == 3
    assert recorded_calls() == {"step": 5}
