"""What a running process feels of `-p`, and of a change to what is traced."""
import contextlib
import json
import os
import signal
import socket
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from ..measure import Command, Failure, run, settings
from ..programs import WORKLOADS, build
from .row import Row, at_most, figure

SOCKET = "redis.sock"
ROUNDS = 9


@contextlib.contextmanager
def running(command: Command) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([str(word) for word in command], text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextlib.contextmanager
def attached(pid: int, *words: object) -> Iterator[None]:
    with running([settings.probewire, *words, "-p", pid, "-o", "attached.out"]) as child:
        assert child.stderr
        if "attached to" not in (said := child.stderr.readline()):
            raise Failure(f"cannot attach: {said}")
        yield
        child.send_signal(signal.SIGINT)
        child.communicate()


@contextlib.contextmanager
def redis() -> Iterator[int]:
    with running(["redis-server", "--port", 0, "--unixsocket", SOCKET, "--save", ""]) as server:
        while not Path(SOCKET).exists():
            time.sleep(0.01)
        yield server.pid


@contextlib.contextmanager
def pinging() -> Iterator[list[int]]:
    """Yields the times of the replies, which come in one after the other meanwhile."""
    times: list[int] = []
    done = threading.Event()

    def ping() -> None:
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(SOCKET)
            while not done.wait(0.0001):
                start = time.monotonic_ns()
                client.sendall(b"PING\r\n")
                client.recv(16)
                times.append(time.monotonic_ns() - start)

    thread = threading.Thread(target=ping)
    thread.start()
    try:
        yield times
    finally:
        done.set()
        thread.join()


def first_attach() -> tuple[float, float]:
    """The longest reply and the time to the first event, in ms, on a new server."""
    with redis() as pid, pinging() as times:
        time.sleep(0.1)
        times.clear()
        start = time.monotonic_ns()
        with attached(pid, "record"):
            time.sleep(0.02)
            longest = max(times)
    events = run([settings.probewire, "replay", "attached.out", "--format", "json"])
    return longest / 1e6, (json.loads(events.partition("\n")[0])["time_ns"] - start) / 1e6


def arrival() -> Iterator[Row]:
    pauses, delays = zip(*(first_attach() for _ in range(ROUNDS)))
    yield at_most("attach, all of redis-server: longest reply", statistics.median(pauses), 5, "ms",
                  f"at worst {figure(max(pauses), 'ms')}")
    yield at_most("from record -p to the first event", statistics.median(delays), 100, "ms")


def requests_per_second() -> float:
    table = run(["redis-benchmark", "-s", SOCKET, "-t", "get", "-n", 100_000, "--csv"])
    return float(table.splitlines()[1].split(",")[1].strip('"'))


def throughput() -> Iterator[Row]:
    rounds = []
    for _ in range(ROUNDS):
        with redis() as pid:
            before = requests_per_second()
            with attached(pid, "hist", "--trace", "processCommand"):
                during = requests_per_second()
            rounds.append((100 * (1 - during / before), 100 * (1 - requests_per_second() / before)))
    measured, afterwards = zip(*rounds)
    noise = statistics.stdev(afterwards)
    yield at_most("redis-server slowed by one histogram", statistics.median(measured), 3, "%")
    yield at_most("redis-server slowed after detach", statistics.median(afterwards),
                  round(noise, 1), "%", "the target is the deviation between rounds")


@contextlib.contextmanager
def on_first_cpu() -> Iterator[None]:
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {0})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)


def switch() -> Iterator[Row]:
    """All but the spinning thread keep to the first CPU, so that it is never just preempted."""
    program = build(WORKLOADS / "sleds.c", "gcc", "-D_GNU_SOURCE", "-fpatchable-function-entry=5")
    with on_first_cpu(), running([program]) as spinner:
        def since_last_us() -> float:
            assert spinner.stdin and spinner.stdout
            print(file=spinner.stdin, flush=True)
            return int(spinner.stdout.readline()) / 1000

        def longest_us(order: str) -> float:
            since_last_us()
            run([settings.probewire, "ctl", "-p", spinner.pid, order])
            return since_last_us()

        since_last_us()
        with attached(spinner.pid, "record", "-f", "sled_*"):
            rounds = [(longest_us("status"), max(longest_us("off"), longest_us("on")))
                      for _ in range(3 * ROUNDS)]
    noise, pause = (statistics.median(gaps) for gaps in zip(*rounds))
    yield at_most("10,000 sleds switch: pause beyond the noise", pause - noise, 80, "us",
                  f"the noise is {figure(noise, 'us')}")
