"""The flight recorder: what makes it save, and what a snapshot holds."""
import collections
import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from attach import serving
from control import ctl, status
from harness import Trace, build, finish, probewire, probewire_json, record, run
from library import build_with_library, pkg_config
from live import recording, wait_until

# A slow call sleeps for 300 ms. On a busy machine any other may take as long, but only a slow one
# calls stall().
TRIGGER = ["--trigger", "stall>200ms"]
SLOW_NS = 300_000_000
FIRST = Path("live.trace")
SMALL = ["--flight", "256k"]


@contextlib.contextmanager
def flying(*options):
    with recording("--no-libcalls", *options, program=[build_with_library("flight")]) as program:
        def tell(*commands, waits=True):
            for command in commands:
                print(command, file=program.command.stdin, flush=True)
                answer = program.read_number() if waits else None
            return answer

        program.tell = tell
        yield program


def files():
    return sorted(path.name for path in Path().iterdir())


def snapshot(program):
    trace = Trace(Path(ctl(program.pid, "snapshot").stdout.strip()))
    trace.check()
    return trace


def first_snapshot():
    wait_until(FIRST.exists)
    Trace(FIRST).check()
    return Trace(FIRST)


def stacks(trace):
    """Every call path that the trace shows, those that began before it too."""
    folded = probewire("export", trace.path, "--to", "folded", "-o", "-").stdout
    return [line.rpartition(" ")[0] for line in folded.splitlines()]


def test_nothing_is_written_without_cause():
    FIRST.write_text("an earlier trace")
    with flying(*SMALL, *TRIGGER) as program:
        program.tell("fast 100000")
        assert "no file was written" in program.finish().result.stderr
    assert files() == ["live.trace"] and FIRST.read_text() == "an earlier trace"


def test_a_slow_call_is_saved_whole_with_the_stacks_of_all_threads(clock):
    with flying(*SMALL, *TRIGGER, "--clock", clock) as program:
        program.tell("fast 200000", "slow 5000", "fast 200000")
        trace = first_snapshot()
        assert re.search(r"stall took .*; saved the last", program.finish().result.stderr)
    assert files() == ["live.trace"]
    paths = stacks(trace)
    assert all(re.search(r"(^|;)(main|idle)(;|$)", path) for path in paths)
    assert any(path.endswith("main;obey;handle;stall") for path in paths)
    assert trace.functions()["park"]["total_ns"] >= 2 * SLOW_NS * 0.9
    assert len(trace.info()["threads"]) == 3

    events = trace.replay()
    end = max(i for i, row in enumerate(events) if row["name"] == "stall")
    requests = [i for i in range(end) if events[i]["name"] == "flight:request"]
    assert events[requests[-1]]["fields"] == {"steps": 5000}
    assert collections.Counter(row["name"] for row in events[requests[-1]:end]
                               if row["kind"] == "entry") == {"work": 1, "step": 5000, "stall": 1}
    assert 1000 < len(requests) < 50_000  # of 200,000


def test_events_that_share_one_tick_are_kept():
    with flying(*SMALL, "--clock", "tick", "--buffer", "64M") as program:
        program.tell("fast 1")
        program.stop_recorders()
        program.tell("fast 50000")
        program.signal_recorders(signal.SIGCONT)
        assert 1000 < snapshot(program).calls()["handle"] < 50_000
        program.finish()


def test_what_follows_a_slow_call_within_its_tick_does_not_push_it_out():
    with flying(*SMALL, "--trigger", "stall>0ns", "--clock", "tick", "--buffer", "64M") as program:
        program.tell("fast 1")
        program.stop_recorders()
        program.tell("slow 1", "fast 50000")
        program.signal_recorders(signal.SIGCONT)
        assert first_snapshot().calls()["stall"] == 1
        program.finish()


def test_a_view_shows_the_slowest_call_alone():
    trace = record(build_with_library("flight"), input="fast 100 slow 7 fast 100",
                   options=["--no-libcalls"])
    rows = trace.functions("--slowest", "stall")
    assert {name: row["timed_calls"] for name, row in rows.items() if row["calls"]} == {"stall": 1}
    assert rows["stall"]["max_ns"] >= SLOW_NS and "park" not in rows
    assert trace.functions("--slowest", "handle")["handle"]["total_ns"] >= SLOW_NS
    assert "no call" in probewire("replay", trace.path, "--slowest", "nothing", status=1).stderr


def test_busy_threads_do_not_push_a_slow_call_out():
    with flying(*SMALL, "--trigger", "handle>200ms", "--heap", "-f", "*") as program:
        program.tell("busy 1", "slow 5000")
        trace = first_snapshot()
        program.tell("busy 0")
        assert "did not fit" not in program.finish().result.stderr
    rows = trace.functions("--slowest", "handle")
    assert {name: row["timed_calls"] for name, row in rows.items() if row["calls"]} == {
        "handle": 1, "work": 1, "step": 5000, "stall": 1}


def test_a_call_that_does_not_fit_says_so():
    with flying("--flight", "64k", "--trigger", "handle > 200MS") as program:
        program.tell("slow 1000000")
        trace = first_snapshot()
        assert "did not fit in --flight" in program.finish().result.stderr
    assert "did not fit in --flight" in probewire("report", trace.path).stderr
    handle = trace.functions()["handle"]
    assert (handle["calls"], handle["timed_calls"]) == (0, 0)
    assert 0 < trace.calls()["step"] < 100_000


def test_a_deep_stack_is_right_at_the_start():
    with flying(*SMALL, *TRIGGER) as program:
        program.tell("deep 3000")
        trace = first_snapshot()
        program.finish()
    assert trace.calls()["descend"] == 0
    assert {row["depth"] for row in trace.replay("--since", "0ns", "-t", program.pid)
            if row["name"] == "stall"} == {2 + 3001 + 1}


def test_a_snapshot_holds_arguments_and_allocations_and_finds_no_false_errors():
    with flying("--flight", "1M", "--heap", "-f", "*", "--args", "handle") as program:
        program.tell("busy 1")
        traces = []
        for _ in range(3):
            wait_until(lambda: re.search(r"in ((9|10)\d\d\.\d KiB|[\d.]+ MiB)",
                                         status(program.pid)["flight"]))
            traces.append(snapshot(program))
        program.tell("busy 0", "fast 50000", "slow 77")
        trace = snapshot(program)
        program.finish()
    for busy in traces:
        heap = probewire_json("heap", busy.path)
        assert heap["allocations"] > 1000 and heap["errors"] == [] and heap["leaked_blocks"] == 0
    assert [row["fields"] for row in trace.replay("-f", "handle")
            if row["name"] == "handle"][-2:] == [{"steps": 77, "is_slow": 1}, {"return": 77}]
    site, = [row for row in probewire_json("heap", trace.path)["sites"]
             if row["function"] == "handle"]
    assert site["requested_bytes"] == 1003 * (site["allocations"] - 1) + 1077
    assert "flight.c:" in probewire("heap", trace.path).stdout


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL])
def test_a_crash_is_saved_with_its_stack(number, clock):
    with flying(*SMALL, "--clock", clock) as program:
        program.tell("fast 100000")
        program.tell(f"die {number}", waits=False)
        assert f"killed by {number.name}; saved" in program.finish(128 + number).result.stderr
    assert files() == ["live.trace"]
    assert re.search(r"#0 +doomed\n +#1 +obey\n +#2 +main",
                     probewire("replay", first_snapshot().path).stdout)


def test_a_request_to_end_is_no_crash():
    with flying(*SMALL) as program:
        program.tell(f"child {signal.SIGPIPE}")
        program.tell(f"die {signal.SIGTERM}", waits=False)
        program.finish(128 + signal.SIGTERM)
    assert files() == []


@pytest.mark.parametrize("verb", ["child", "waitid"])
def test_the_crash_of_a_child_is_saved(verb):
    with flying(*SMALL) as program:
        program.tell(f"{verb} {signal.SIGSEGV}")
        trace = first_snapshot()
        program.finish()
    assert trace.calls()["doomed"] == 1
    assert "killed by SIGSEGV" in trace.info()["notes"][0]["text"]


def test_the_program_asks_for_a_snapshot():
    with flying(*SMALL) as program:
        assert program.tell("fast 10", "ask 0") == 0
        assert first_snapshot().calls()["handle"] == 10
        program.finish()
    assert run(build_with_library("flight"), input="ask 0\n").stdout.endswith("done 3\n")
    with flying() as program:
        assert program.tell("ask 0") == 3
        assert "record --flight" in ctl(program.pid, "snapshot", status=1).stderr
        program.finish()


def test_no_snapshot_overwrites_another():
    FIRST.write_text("old")
    Path("live.trace.3").write_text("taken")
    with flying("--flight", "8M", "--snapshots", "1", "--min-time", "1s") as program:
        names = [snapshot(program).path for _ in range(3)]
        assert status(program.pid)["snapshots"] == "3"
        program.finish()
    assert names == [Path(name).resolve() for name in ["live.trace", "live.trace.2",
                                                       "live.trace.4"]]
    assert (Path("live.trace.old").read_text(), Path("live.trace.3").read_text()) == (
        "old", "taken")
    assert all(Trace(name).calls()["park"] == 2 for name in names)


def test_a_storm_of_triggers_is_limited_and_a_crash_still_saved():
    with flying(*SMALL, "--trigger", "handle>0ns", "--snapshots", "2") as program:
        while status(program.pid)["snapshots"] != "2":
            program.tell("fast 100000")
        program.tell("fast 100000", *[f"child {signal.SIGSEGV}"] * 20)
        wait_until(lambda: status(program.pid)["snapshots"] >= "3")
        program.tell(f"die {signal.SIGBUS}", waits=False)
        stderr = program.finish(128 + signal.SIGBUS).result.stderr
    assert "raise --snapshots" in stderr and " 0 events lost" in stderr
    assert 4 <= len(files()) <= 5
    assert "SIGBUS" in probewire("replay", files()[-1], "-f", "doomed").stdout
    for name in files():
        Trace(name).check()


def test_a_snapshot_beyond_the_size_limit_is_not_left_cut():
    with flying(*SMALL, "--max-size", "1k") as program:
        program.tell("fast 100000")
        assert "--max-size" in ctl(program.pid, "snapshot", status=1).stderr
        program.finish(125)
    assert files() == []


def test_threads_and_processes_that_have_ended_are_forgotten():
    with flying("--flight", "64k") as program:
        program.tell("threads 2000", "children 300")
        snapshot(program)
        program.tell("fast 100000")
        info = snapshot(program).info()
        program.finish()
    assert (len(info["threads"]), len(info["processes"])) == (3, 1)


@pytest.mark.heavy
def test_memory_stays_bounded_under_churn(monkeypatch):
    def private_kib(pids):
        return sum(int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
                   for pid in pids)

    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1")
    with flying(*SMALL) as program:
        sizes = []
        for _ in range(6):
            program.tell("threads 10000", "children 300")
            snapshot(program)
            sizes.append(private_kib(program.recorders))
        program.finish()
    assert sizes[-1] - sizes[1] < 4096


@pytest.mark.parametrize("line, cause", [
    ("slow 7", "stall took"), ("ask 0", "the program asked"), ("child 11", "killed by SIGSEGV")])
def test_an_attached_recorder_saves(line, cause):
    with serving(build_with_library("flight")) as server, server.attach(*SMALL, *TRIGGER) as trace:
        server.ask("fast 20")
        assert server.ask(line) == "done 0"
        wait_until(trace.path.exists)
        later = snapshot(server)
    trace.check()
    assert cause in trace.info()["notes"][0]["text"]
    assert trace.calls()["handle"] == later.calls()["handle"] == 20 + (line == "slow 7")


def test_a_program_with_no_tracepoint_reaches_an_attached_recorder():
    Path("ask.c").write_text("""#include <probewire/probewire.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
            for (printf("pid %d\\n", getpid()); !fflush(stdout) && getchar() != EOF;)
                printf("%d\\n", pwire_snapshot());
        }""")
    run("gcc", "ask.c", *pkg_config("--cflags"), *pkg_config("--libs"))
    with serving("./a.out") as server:
        with server.attach(*SMALL, "-f", "getchar") as trace:
            assert server.ask() == "0"
            wait_until(trace.path.exists)
        assert server.ask() == "-3"


def test_an_attached_recorder_saves_a_crash():
    with serving(build_with_library("flight")) as server, server.attach(*SMALL) as trace:
        print(f"die {signal.SIGSEGV}", file=server.command.stdin, flush=True)
        trace.wait()
        finish(server.command, 128 + signal.SIGSEGV)
    trace.check()
    assert re.search(r"SIGSEGV(.|\n)*#1 +doomed", probewire("replay", trace.path).stdout)


def test_a_pipe_takes_one_snapshot():
    result = probewire("record", *SMALL, "-o", "-", "--", "sh", "-c", "kill -SEGV $$",
                       status=128 + signal.SIGSEGV, encoding=None, errors=None)
    FIRST.write_bytes(result.stdout)
    Trace(FIRST).check()


@pytest.mark.parametrize("options, message", [
    (["--flight", "1k"], "64k or more"),
    (["--flight", "1000000G"], "memory"),
    (["--trigger", "handle"], "quotes"),
    (["--trigger", ">1ms"], "needs a function"),
    (["--trigger", "handle>5"], "unit"),
    (["--snapshots", "3"], "needs --flight"),
    (["--flight", "1M", "-o", "missing/x"], "cannot create missing/x"),
])
def test_bad_options_are_refused_before_the_program_runs(options, message):
    result = probewire("record", *options, "--", build("stepper"), status=None)
    assert result.status in (2, 125) and message in result.stderr and result.stdout == ""


def test_a_trigger_is_traced_whatever_is_selected_and_a_wrong_name_is_told():
    with flying("-f", "work", "--trigger", '"stall">=200ms', "--trigger", "hendle>1s") as program:
        program.tell("slow 1")
        assert first_snapshot().calls() == {"work": 1, "stall": 1}
        assert re.search("'hendle' matches no function so far(.|\n)*matched no function.*handle",
                         program.finish().result.stderr)
