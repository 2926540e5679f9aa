"""Call trees and durations are right after any detour, and the probes' cost is taken out.

A busy machine only makes things slower. So lower bounds come from known sleeps, and upper bounds
from what the program itself measured.
"""
import time

import pytest

from harness import build, record

MS = 1_000_000
CLOCK_ERROR_NS = 200_000

IN_HANDLER = (["interrupted", "interrupted>handler", "interrupted>handler>last",
               "interrupted>afterwards"],
              {"handler": 20, "interrupted": 100})

# For each scene of tests/programs/detours.cc: the paths below it, and the ms that functions sleep.
SCENES = {
    "exception": (["passer", "passer>thrower", "afterwards"], {"passer": 40, "thrower": 20}),
    "long_jump": (["passer", "passer>jumper", "afterwards"], {"passer": 40, "jumper": 20}),
    "tail_calls": (["first", "first>second", "first>second>last", "afterwards"],
                   {"first": 60, "second": 40, "last": 20}),
    "same_stack": IN_HANDLER,
    "stack_below": IN_HANDLER,
    "stack_above": IN_HANDLER,
}


def record_scene(scene, compiler, kind="plain", options=("--no-libcalls",)):
    trace = record(build("detours", compiler, kind), scene, options=options)
    trace.check()
    return trace


def assert_durations(trace, slept_ms):
    rows = trace.functions()
    for name, milliseconds in slept_ms.items():
        assert rows[name]["timed_calls"] == rows[name]["calls"], name
        assert rows[name]["total_ns"] >= milliseconds * MS - CLOCK_ERROR_NS, name
    for name, measured_ns in map(str.split, trace.result.stdout.splitlines()):
        assert rows[name]["total_ns"] <= int(measured_ns) + CLOCK_ERROR_NS, name


@pytest.mark.parametrize("kind", ["plain", "sled"])
@pytest.mark.parametrize("scene", SCENES)
def test_tree_and_durations_after_a_detour(scene, compiler, kind):
    paths, slept_ms = SCENES[scene]
    trace = record_scene(scene, compiler, kind)
    below = {path.partition(f"main>{scene}>")[2]: count for path, count in trace.paths().items()
             if f"main>{scene}>" in path}
    assert below == dict.fromkeys(paths, 1)
    assert_durations(trace, {"afterwards": 20, scene: 100, **slept_ms})


@pytest.mark.parametrize("scene", SCENES)
def test_durations_after_a_detour_with_library_calls(scene):
    assert_durations(record_scene(scene, "gcc", options=[]), SCENES[scene][1])


@pytest.mark.parametrize("options", [[], ["--no-libcalls"]], ids=str)
@pytest.mark.parametrize("scene", ["coroutine", "migration"])
def test_suspended_calls_go_on_where_they_are_resumed(scene, compiler, options):
    trace = record_scene(scene, compiler, options=options)
    assert_durations(trace, {"yielder": 40, "fiber_main": 40, "last": 20, "afterwards": 40})
    calls = trace.calls()
    assert [calls[name] for name in ["fiber_main", "yielder", "last", "resume"]] == [1, 1, 1, 2]
    assert sum(count for path, count in trace.paths().items()
               if path.endswith("resume>afterwards") and "fiber_main" not in path) == 2


def split_errors(clock):
    """What is wrong with one recording of tests/programs/split.c."""
    trace = record(build("split"), options=["--clock", clock, "--notrace", "twin_*"])
    reported = {name: row["total_ns"] for name, row in trace.functions().items()}
    wall, cpu = {}, {}
    for name, wall_ns, cpu_ns in map(str.split, trace.result.stdout.splitlines()):
        wall[name], cpu[name] = int(wall_ns), int(cpu_ns)

    probes = cpu["many_tiny"] - cpu["twin_many_tiny"]
    if reported["many_tiny"] > wall["many_tiny"] - 0.7 * probes:
        yield f"the probes cost {probes} ns, and most of that stays: {reported}, {wall}, {cpu}"
    if not 0.9 * cpu["few_long"] <= reported["few_long"] <= 1.1 * wall["few_long"]:
        yield f"the long calls are off: {reported}, {wall}, {cpu}"


def test_cost_of_probes_does_not_decide_the_ranking(clock):
    # What a probe costs varies with the load on the other cores, so one good run in five will do.
    for _ in range(5):
        if not (errors := list(split_errors(clock))):
            break
    assert not errors


def test_raw_report_keeps_the_cost_of_probes():
    trace = record(build("split"), options=["--notrace", "twin_*"])
    assert (trace.functions("--raw")["many_tiny"]["total_ns"]
            > trace.functions()["many_tiny"]["total_ns"] + 4_000_000)


def test_times_are_those_of_the_monotonic_clock(clock):
    before = time.monotonic_ns()
    trace = record(build("layers"), 50, options=["--clock", clock, "-f", "slow"])
    entry, exit = (event["time_ns"] for event in trace.replay())
    assert before < entry and entry + 25 * MS < exit < time.monotonic_ns()
