"""Many attaches to one process. scripts/soak sets SOAK, and so runs them in full."""
import itertools
import os
import random
import re
import subprocess
import time
from pathlib import Path

import pytest
from attach import Server, code_of, kill_all, serving
from harness import PROBEWIRE, Trace, build, finish, probewire, run, started
from live import wait_until

pytestmark = pytest.mark.heavy

IS_SOAK = "SOAK" in os.environ
SESSIONS = [
    ["record"],
    ["hist", "--trace", "*"],
    ["record", "--heap"],
    ["record", "--clock", "tick", "--args", "*"],
]


def cycles(full, short):
    return zip(range(full if IS_SOAK else short), itertools.cycle(SESSIONS))


def words_for(server, session, duration):
    return [*session, "-p", server.pid, "-o", "cycle.out", "--duration", duration]


def cycle(server, session):
    said = probewire(*words_for(server, session, "5ms")).stderr
    assert not re.search("cut there|stay in|unexpected|unwritable", said), said
    if session[0] == "record":
        Trace(Path("cycle.out")).check()
    server.assert_untouched()


def kibibytes(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_cycles_change_nothing_and_use_nothing_up(kind):
    numbered = cycles(1000, 3 * len(SESSIONS)) if kind == "plain" else cycles(100, 2)
    # With one arena, the program's own size stays the same.
    tunables = "glibc.malloc.arena_max=1"
    with serving(build("restless", kind=kind), env={"GLIBC_TUNABLES": tunables}) as server:
        sizes = []
        for _, session in numbered:
            cycle(server, session)
            server.ask()
            sizes.append((kibibytes(server.pid, "VmSize"), kibibytes(server.pid, "RssAnon")))
        if IS_SOAK:
            early, late = ([min(column) for column in zip(*part)]
                           for part in (sizes[20:60], sizes[-40:]))
            print(f"\nKiB mapped and resident: {early} early on, {late} at the end")
            assert late[0] < early[0] + 1000 and late[1] < early[1] + 500


def time_of(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def test_a_kill_at_any_moment_is_harmless():
    chance = random.Random(7)
    program = build("restless")
    with serving(program) as server:
        span = time_of(lambda: probewire(*words_for(server, SESSIONS[0], "5ms")))
    numbered = cycles(200, 8)
    # A process is new to the first attach only, and that one has the most steps.
    while batch := list(itertools.islice(numbered, 2)):
        with serving(program) as server:
            for _, session in batch:
                with started(PROBEWIRE, *words_for(server, session, "5ms")) as child:
                    time.sleep(chance.uniform(0, span))
                    kill_all(child)
                server.ask()
            cycle(server, chance.choice(SESSIONS))
            server.ask()


def test_cycles_on_redis_under_load():
    socket = Path("redis.sock").resolve()
    client = ["redis-cli", "-s", socket]
    with started("redis-server", "--port", 0, "--unixsocket", socket, "--save", "") as redis:
        wait_until(lambda: run(*client, "ping", status=None).stdout == "PONG\n")
        server = Server(redis, redis.pid, code_of(redis.pid))
        with started("redis-benchmark", "-s", socket, "-l", "-q", "-c", 4, "-t", "set,get,lpop",
                     stdout=subprocess.DEVNULL) as load:
            for number, session in cycles(100, len(SESSIONS)):
                cycle(server, [word.replace("*", "*Command") for word in session])
                assert run(*client, "incr", "cycles").stdout == f"{number + 1}\n"
            assert load.poll() is None
        run(*client, "shutdown", "nosave")
        finish(redis)
