"""`top`, in a real terminal and without one."""
import os
import re
import shlex
import tempfile
import time
from pathlib import Path

import pytest

from attach import serving
from control import ctl
from harness import PROBEWIRE, build, probewire, run
from live import wait_until


class Terminal:
    """A shell in a tmux server of the test's own."""

    def __init__(self, socket):
        self.socket = socket
        self.tmux("new-session", "-d", "-x", 100, "-y", 24, "env PS1='ready$ ' bash --norc")

    def tmux(self, *words):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def text(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, pattern):
        try:
            wait_until(lambda: re.search(pattern, self.text(), re.M))
        except AssertionError:
            pytest.fail(f"{pattern!r} is not on the screen:\n{self.text()}")


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        shell = Terminal(f"{folder}/tmux")
        yield shell
        shell.tmux("kill-server")


@pytest.fixture
def steps(terminal):
    """Starts `top` on the stepper, and yields the file that asks that for steps."""
    os.mkfifo("steps")
    command = shlex.join(map(str, [PROBEWIRE, "top", "--interval", "50ms", build("stepper")]))
    with open(os.open("steps", os.O_RDWR), "w", buffering=1) as pipe:
        terminal.press(f"{command} < steps", "Enter")
        print(1234, file=pipe)
        terminal.expect(r" 1,234 .* step$")
        yield pipe


def test_table_is_live_sorts_and_opens_a_histogram(terminal, steps):
    terminal.expect(r"Calls/s +Calls +Total +\*Self +p99 +Function")
    print(1000, file=steps)
    terminal.press("c")
    terminal.expect(r"\*Calls .*\n +0 +2,234 .* step$")
    terminal.press("Enter")
    terminal.expect(r"^step\nCount +Mean +p50 .*\n2,234 ")
    terminal.expect("█" * 28)
    terminal.press("z")
    terminal.expect(r"^step\nCount .*\n +0 ")
    print(5, file=steps)
    terminal.expect(r"^step\nCount .*\n +5 ")
    terminal.press("Left", "n")
    terminal.expect(r"\*Function")
    names = [line.split()[-1] for line in terminal.text().splitlines()[2:-1] if line]
    assert "step" in names and names == sorted(names)
    terminal.press("Down", "Enter")
    terminal.expect(rf"^{names[1]}\b.*\nCount")

    terminal.press("q")
    terminal.expect(r" 2,239 .* step\n(.*\n)*ready\$$")
    terminal.press("echo status $?", "Enter")
    terminal.expect("^status 0$")


def test_follows_the_terminals_size_and_job_control(terminal, steps):
    terminal.press("c")
    terminal.tmux("resize-window", "-x", 30, "-y", 5)
    terminal.expect(r"\Aprobewire top.*\n.*\n.* 1,234 .*\n.*\nEnter histogram")
    terminal.tmux("resize-window", "-x", 100, "-y", 24)
    terminal.expect(r"\Aprobewire top(.*\n){23}Enter histogram")
    terminal.press("C-z")
    terminal.expect(r"Stopped(.*\n)+ready\$$")
    terminal.press("fg", "Enter")
    print(1, file=steps)
    terminal.expect(r" 1,235 .* step$")
    terminal.press("C-c")
    terminal.expect(r"^ready\$$")
    terminal.press("echo status $?; stty -a > modes", "Enter")
    terminal.expect("^status 130$")
    wait_until(lambda: Path("modes").exists() and " icanon" in Path("modes").read_text())


def test_without_a_terminal_prints_the_table_with_recursion_counted_once():
    def ns(number, unit):
        return float(number) * {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]

    lines = probewire("top", "-f", "descend", "-f", "work", "--sort", "calls", build("timed"),
                      "recursion").stdout.splitlines()
    measured = sum(int(line.split()[1]) for line in lines[:3]) * 1.001
    descend, work = (line.split() for line in lines[4:])
    assert (descend[1], descend[-1], work[1], work[-1]) == ("300", "descend", "3", "work")
    assert 3e6 <= ns(*work[2:4]) <= ns(*descend[2:4]) <= measured
    assert ns(*descend[4:6]) + ns(*work[4:6]) == pytest.approx(ns(*descend[2:4]), rel=0.01)


@pytest.mark.parametrize("before, first, last", [(["off", "reset"], "on", "off"),
                                                 ([], "reset", "stop")])
def test_the_rate_leaves_out_the_time_in_which_nothing_was_counted(before, first, last):
    with serving(build("stepper")) as server:
        with server.attach("-f", "step", command="top") as top:
            for command in before:
                ctl(server.pid, command)
            time.sleep(0.2)
            began = time.monotonic()
            ctl(server.pid, first)
            server.ask(100_000)
            ctl(server.pid, last)
            seconds = time.monotonic() - began
            time.sleep(0.2)
    rate, calls = (int(word.replace(",", "")) for word in top.result.stdout.split()[6:8])
    assert calls == 100_000
    assert rate >= calls / seconds - 1
