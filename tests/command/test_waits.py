"""Waits: how much of a call was blocked, and how much preempted."""
import json
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from exports import export, page_data, perfetto
from harness import (PROBEWIRE, Trace, assert_declared_calls, build, probewire, record,
                     record_unchanged, run)
from live import process_state, recording, wait_until
from synthetic import Thread, write

MS = 1_000_000
NAP = 29 * MS  # of 30 ms, as the timer starts before the thread has left the CPU
WAITS = ["--waits", "--no-libcalls"]


def measures(trace):
    """The program's own (wall, CPU) times, by function."""
    lines = map(str.split, trace.result.stdout.splitlines())
    return {name: (int(wall), int(cpu)) for name, wall, cpu in lines}


def waited(row):
    return row["blocked_ns"] + row["preempted_ns"]


def assert_naps(row, count):
    """A nap may begin with a preemption, which then takes some of its time."""
    assert row["calls"] == count and row["blocked_ns"] > 0
    assert count * NAP <= waited(row) <= row["total_ns"]


def assert_competition(trace):
    rows = trace.functions("--raw")
    wall, cpu = measures(trace)["spin"]
    assert rows["spin"]["blocked_ns"] < rows["spin"]["preempted_ns"] / 10
    assert 10 * MS < rows["spin"]["preempted_ns"] <= wall - cpu + MS
    assert rows["spin"]["total_ns"] - waited(rows["spin"]) >= cpu - 2 * MS
    assert_naps(rows["nap"], 2)
    assert rows["errand"]["blocked_ns"] >= rows["nap"]["blocked_ns"]
    trace.check()


@pytest.mark.parametrize("options", [[], ["--min-time", "5ms"], ["--depth", "4"]])
def test_a_sleep_is_blocked_and_a_rival_preempts(options):
    assert_competition(record(build("waiter"), "compete", options=WAITS + options))


def test_it_needs_no_privilege(ordinary_user):
    shutil.copy(build("waiter"), "waiter")
    result = run("./probewire", "record", *WAITS, "./waiter", "compete", **ordinary_user)
    assert_competition(Trace(Path("probewire.trace"), result))


def test_threads_children_and_execs_are_followed():
    rows = record(build("waiter"), "family", options=WAITS).functions()
    assert_naps(rows["nap"], 3)
    assert_naps(rows["in_thread"], 1)


def test_every_view_has_the_same_figures():
    trace = record(build("waiter"), "nap", options=WAITS)
    nap = trace.functions()["nap"]
    end, = (e for e in trace.replay() if (e["kind"], e["name"]) == ("exit", "nap"))
    node, = (row for row in trace.report("--tree")["tree"] if row["name"] == "nap")
    caller, = trace.report("--callers", "nap")["callers"]
    assert_naps(nap, 1)
    assert {(row["blocked_ns"], row["preempted_ns"]) for row in (end, node, caller)} == {
        (nap["blocked_ns"], nap["preempted_ns"])}
    assert waited(trace.functions("--depth", "1")["main"]) >= waited(nap)
    assert "Blocked" in probewire("report", trace.path, "--sort", "blocked").stdout
    assert re.search(r"nap\(\); /\* blocked [\d.]+ ms",
                     probewire("replay", trace.path, "--min-time", "1ms").stdout)


def test_a_window_inside_a_wait_is_all_waiting():
    trace = record(build("waiter"), "nap", options=WAITS)
    entry, end = (e["time_ns"] for e in trace.replay() if e["name"] == "nap")
    middle = (entry + end) // 2 - trace.info()["start_ns"]
    nap = trace.functions("--raw", "--since", f"{middle}ns", "--until", f"{middle + MS}ns")["nap"]
    assert nap["total_ns"] == MS and waited(nap) > 0.9 * MS


def test_timelines_show_the_waits():
    trace = record(build("waiter"), "nap", options=WAITS)
    blocked = trace.functions("--raw")["nap"]["blocked_ns"]
    events = json.loads(export(trace, "chrome", "--under", "nap").read_bytes())["traceEvents"]
    spans = [e for e in events if e.get("name") == "probewire:blocked"]
    assert sum(e["ts"] * {"b": -1000, "e": 1000}[e["ph"]] for e in spans) == pytest.approx(blocked)

    page = page_data(trace, "--under", "nap")
    assert blocked == sum(length for _, length, level, name in page["threads"][0]["stints"]
                          if (page["names"][name], level) == ("probewire:blocked", 1))


@pytest.mark.heavy
def test_perfetto_finds_the_waits():
    trace = record(build("waiter"), "compete", options=WAITS)
    errand = trace.functions("--raw")["errand"]
    found = dict(perfetto(export(trace, "perfetto", "--under", "errand"),
                          "select name, sum(dur) from slice group by name"))
    assert found["probewire:blocked"] == errand["blocked_ns"]
    assert found.get("probewire:preempted", 0) == errand["preempted_ns"]


def order(program, word):
    print(word, file=program.command.stdin, flush=True)


def obeying(*options):
    return recording(*WAITS, *options, program=[build("waiter"), "obey"])


def test_waiting_for_the_recorder_is_not_the_programs_time():
    with obeying("--buffer", "64k") as program:
        program.stop_recorders()
        order(program, "churn")
        assert not program.has_output(0.3)
        program.signal_recorders(signal.SIGCONT)
        program.read_number()
        trace = program.finish()
    assert trace.calls()["tiny"] == 300000
    assert trace.functions()["churn"]["blocked_ns"] < 100 * MS


def test_lost_switches_are_counted_and_their_time_is_unwatched():
    with obeying() as program:
        program.stop_recorders()
        order(program, "flood")
        program.read_number()
        program.signal_recorders(signal.SIGCONT)
        wait_until(lambda: "flood" in program.trace.functions())
        order(program, "nap")
        trace = program.finish()
    rows = trace.functions()
    _, end = (event for event in trace.replay() if event["name"] == "flood")
    assert 0 < end["unwatched_ns"] == rows["flood"]["unwatched_ns"] <= rows["main"]["unwatched_ns"]
    assert waited(end) + end["unwatched_ns"] <= end["duration_ns"]
    assert_naps(rows["nap"], 1)
    assert trace.info()["lost_switches"] > 0
    assert "context switches went missing" in trace.result.stderr
    assert "unwatched" in probewire("replay", trace.path).stdout


def test_a_wait_before_an_event_counts():
    rows = record(build("waiter"), "doze", options=[*WAITS, "--heap", "-f", "doze"]).functions()
    assert_naps(rows["doze"], 1)


@pytest.mark.parametrize("starter", [[], ["env"]], ids=["directly", "after an exec"])
def test_by_default_waits_begin_once_the_kernel_is_ready(starter):
    with recording("--no-libcalls", program=[*starter, build("waiter"), "obey"]) as program:
        wait_until(lambda: "lost_switches" in program.trace.info())
        wait_until(lambda: process_state(program.pid) == "S")
        order(program, "nap")
        trace = program.finish()
    rows = trace.functions()
    assert_naps(rows["nap"], 1)
    assert rows["nap"]["unwatched_ns"] == 0
    assert rows["main"]["blocked_ns"] > rows["nap"]["blocked_ns"]
    assert waited(rows["main"]) + rows["main"]["unwatched_ns"] <= rows["main"]["total_ns"]


def test_by_default_no_sleep_passes_for_running():
    nap = record(build("waiter"), "family", options=["--no-libcalls"]).functions()["nap"]
    assert "blocked_ns" not in nap or waited(nap) + nap["unwatched_ns"] >= 3 * NAP


@pytest.mark.parametrize("options", [["--no-waits"], ["--clock", "tick"]], ids=str)
def test_waits_can_be_left_out(options):
    trace = record(build("waiter"), "compete", options=options)
    assert "blocked_ns" not in trace.functions()["nap"]


@pytest.mark.parametrize("name", ["thread_churn", "proc_many_children", "proc_exec_chain",
                                  "proc_no_stray_children", "proc_self_inspection"])
def test_following_a_running_program_leaves_it_unchanged(name):
    assert_declared_calls(record_unchanged(build(name)), name)


def test_by_default_a_refusal_is_silent():
    waiter = build("waiter")
    assert "perf" not in run(waiter, "confine", PROBEWIRE, "record", waiter, "nap").stderr
    trace = Trace(Path("probewire.trace"))
    assert "blocked_ns" not in trace.functions()["nap"]
    assert "unwatched" not in probewire("replay", trace.path).stdout


@pytest.mark.parametrize("limit", ["--nofile=32", "--memlock=0"])
def test_a_limit_may_cost_the_waits_but_not_the_recording(ordinary_user, limit):
    """Three recordings at once are more than a user may lock without asking."""
    shutil.copy(build("waiter"), "waiter")
    run("prlimit", limit, "sh", "-c",
        "for i in 1 2 3; do ./probewire record -o $i.trace ./waiter family & done; wait",
        **ordinary_user)
    assert [Trace(Path(f"{i}.trace")).calls()["nap"] for i in (1, 2, 3)] == [3, 3, 3]


def test_nothing_is_left_to_a_containers_first_process():
    script = ("import subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
              "print(open('/proc/1/task/1/children').read(), end='')")
    assert run("unshare", "-Urpf", "--mount-proc", sys.executable, "-c", script,
               PROBEWIRE, "record", "true").stdout == ""


def test_the_program_sees_no_descriptor():
    trace = record_unchanged(build("waiter"), "descriptors", options=WAITS)
    assert trace.info()["lost_switches"] == 0


def test_a_refusal_is_explained_and_leaves_the_figures_out():
    waiter = build("waiter")
    result = run(waiter, "confine", PROBEWIRE, "record", *WAITS, waiter, "nap")
    assert re.search("--waits.*Permission denied.*perf_event_paranoid", result.stderr)
    assert "blocked_ns" not in Trace(Path("probewire.trace")).functions()["nap"]


def test_what_cannot_be_known_is_refused():
    assert "--clock tick" in probewire("record", "--waits", "--clock", "tick", "true",
                                       status=125).stderr
    trace = write(Thread().call("leaf", 10))
    assert "--waits" in probewire("report", trace.path, "--sort", "blocked", status=1).stderr
