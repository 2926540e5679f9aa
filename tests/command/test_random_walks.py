"""Seeded random programs keep their own account of their calls, and the trace must agree."""
import collections

import pytest

from harness import build, record

SEEDS = range(1, 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_entry_has_its_true_depth_and_a_known_end(seed, compiler):
    trace = record(build("wanderer", compiler), seed, options=["-f", "walk_*"])
    entries = [f"{event['name']} {event['depth']}"
               for event in trace.replay() if event["kind"] == "entry"]
    assert entries == trace.result.stdout.splitlines()
    assert all(row["timed_calls"] == row["calls"] for row in trace.functions().values())


@pytest.mark.parametrize("selection", [["-f", "walk_*", "-f", "swap*"], []],
                         ids=["few", "all"])
@pytest.mark.parametrize("seed", SEEDS)
def test_calls_on_fibers_that_change_threads_are_all_timed(seed, selection):
    trace = record(build("wanderer"), seed, "fibers", options=selection)
    made = collections.Counter(line.split()[0] for line in trace.result.stdout.splitlines())
    rows = trace.functions()
    assert {name: (rows[name]["calls"], rows[name]["timed_calls"]) for name in made} == {
        name: (count, count) for name, count in made.items()}
    trace.check()
