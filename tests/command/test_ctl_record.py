"""Changing what a running recording traces."""
import random

import pytest

from control import session
from heap import summary
from library import counts, events
from live import wait_until


def finished(running):
    trace = running.finish()
    trace.check()
    return trace


def test_off_puts_the_code_back_and_on_goes_on(clock):
    with session("record", "--clock", clock) as running:
        running.step(1)
        assert running.changed_bytes()
        running.ctl("off")
        assert running.status()["tracing"] == "off" and running.changed_bytes() == 0
        running.step(20)
        running.ctl("on")
        running.step(300)
        running.ctl("stop")
        running.step(4000)
        trace = finished(running)
    assert trace.calls()["step"] == counts(trace)["work:step"] == 301
    assert [row["name"] for row in trace.report()["functions"]].count("step") == 1


def test_paused_starts_with_the_code_untouched():
    with session("record", "--paused") as running:
        running.step(1)
        assert running.changed_bytes() == 0 and running.status()["calls"] == "0"
        running.ctl("start")
        running.step(20)
        calls = finished(running).calls()
    assert (calls["step"], calls["main"]) == (20, 0)


@pytest.mark.parametrize("delay", ["1ns", "50ms"])
def test_delay_switches_on(delay):
    with session("record", "--delay", delay) as running:
        wait_until(lambda: running.status()["tracing"] == "on")
        running.step(20)
        assert finished(running).calls()["step"] == 20


def test_duration_counts_from_when_tracing_comes_on():
    with session("record", "--delay", "1000s", "--duration", "1ms") as running:
        running.step(20)
        assert running.status()["tracing"] == "off"
        running.ctl("on")
        wait_until(lambda: "traced" in running.refusal("status", status=None))
        running.step(20)
        assert finished(running).calls()["step"] == 0


def test_calls_open_at_a_switch_get_no_duration():
    with session("record", "-f", "hold", "-f", "step") as running:
        running.say("hold")
        running.ctl("off")
        running.say("return", "hold")
        running.ctl("on")
        running.say(2, "return", "hold")
        running.ctl("off")
        running.ctl("on")
        running.say(3, "return", "hold", 4, "return")
        trace = finished(running)
    hold = trace.functions()["hold"]
    assert (hold["calls"], hold["timed_calls"]) == (3, 1)
    assert trace.paths() == {"hold": 3, "step": 5, "hold>step": 4}


def test_a_coroutine_suspended_before_a_pause_is_not_resumed_after_it():
    with session("record", "-f", "suspend", "-f", "step") as running:
        running.say("resume", 1)
        running.ctl("off")
        running.ctl("on")
        running.say("resume", 1, "resume")
        suspend = finished(running).functions()["suspend"]
    assert (suspend["calls"], suspend["timed_calls"]) == (3, 1)


def test_filters(kind):
    with session("record", "-f", "serve", kind=kind) as running:
        for steps, words, selected in [
                (1, ["filter", "step@obedient"], ["step"]),
                (20, ["filter", "+serve", "+*_span"], ["close_span", "open_span", "serve", "step"]),
                (300, ["filter", "!*_span"], ["serve", "step"]),
                (4000, ["notrace", "st?p"], ["serve"]),
                (5000, ["tracer", "nop"], []),
                (6000, ["notrace", ""], []),
                (7000, ["tracer", "function"], ["serve", "step"])]:
            running.ctl(*words)
            assert sorted(running.ctl("functions").split()) == selected
            running.step(steps)
        assert running.ctl("filter") == "step@obedient\nserve\n!*_span\n"
        assert finished(running).calls() == {"step": 7321, "serve": 4}


def test_a_function_that_is_filtered_out_has_its_own_code_and_its_open_call_ends():
    with session("record", "-f", "hold") as running:
        running.say("hold")
        running.ctl("notrace", "hold")
        assert running.changed_bytes() == 0
        running.say("return", "hold", "return")
        hold = finished(running).functions()["hold"]
    assert (hold["calls"], hold["timed_calls"]) == (1, 1)


def test_a_library_function_is_one_row_however_it_was_reached():
    with session("record") as running:
        running.step(1)
        running.ctl("filter", "strtol")
        running.step(1)
        running.ctl("filter", "str*:mod:libc*")
        running.step(1)
        rows = finished(running).report()["functions"]
    assert [row["calls"] for row in rows if row["name"] == "strtol"] == [3]


def test_a_bad_filter_changes_nothing():
    with session("record", "-f", "step") as running:
        assert "did you mean 'serve'" in running.refusal("filter", "hold", "sevre")
        assert "matched no function" in running.refusal("notrace", "+nothing*")
        running.refusal("tracer", "wakeup", status=2)
        running.step(3)
        assert finished(running).calls() == {"step": 3}


def test_a_forked_child_follows():
    with session("record", "-f", "serve") as running:
        running.say("fork")
        running.ctl("filter", "step")
        running.step(5)
        assert finished(running).calls() == {"step": 5}


def test_events_switch_and_filter():
    with session("record", "-e", "work:done") as running:
        assert running.ctl("events", "work") == "work:done\ton\nwork:step\toff\n"
        running.step(1)
        running.ctl("enable", "work:step", "if", "number", ">=", "2")
        running.ctl("disable", "done")
        running.step(3)
        running.ctl("event-filter", "work:*", "number == 5")
        assert running.ctl("events", "work") == "work:done\toff\nwork:step\ton\tnumber == 5\n"
        running.step(3)
        running.ctl("event-filter", "work:step")
        running.step(1)
        assert "no field 'size'" in running.refusal("enable", "work:* if size > 1", status=2)
        assert "matches no event" in running.refusal("enable", "work:done", "play:*")
        running.ctl("disable", "*")
        assert running.changed_bytes() == 0
        running.step(1)
        assert events(finished(running)) == [
            ("work:done", {"steps": 1, "how": "well"}),
            *(("work:step", {"number": number}) for number in [2, 3, 5, 7])]


def test_a_filter_holds_for_every_glob_before_it():
    with session("record", "-f", "hold") as running:
        running.ctl("enable", "work:step", "w*:s*", "IF", "number", "==", "1")
        assert "no field 'fd'" in running.refusal("enable", "disk", "work", "if", "fd>0", status=2)
        assert "takes no filter" in running.refusal("disable", "step if number > 5", status=2)
        running.say(3, "close")
        assert events(finished(running)) == [("work:step", {"number": 1})]


def test_usdt_probes_switch():
    with session("record", "-f", "hold") as running:
        for steps in 1, 2:
            running.ctl("enable", "legacy:served(steps)")
            running.step(steps)
            running.ctl("disable", "legacy:*")
            running.step(9)
        assert events(finished(running)) == [("legacy:served", {"steps": n}) for n in (1, 2)]


@pytest.mark.parametrize("switch", [[], ["heap"]], ids=["tracing", "heap"])
def test_a_pause_makes_no_leaks_and_no_errors(switch):
    with session("record", "--heap") as running:
        running.say("take", "take")
        running.ctl(*switch, "off")
        running.say("give", "take", "take")
        running.ctl(*switch, "on")
        running.say("give", "give", "give", "take", "take", "give")
        heap = summary(finished(running))
    site, = [site for site in heap["sites"] if site["function"] == "take_block"]
    assert (site["allocations"], site["leaked_blocks"], site["live_blocks"]) == (4, 1, 2)


def test_the_heap_can_be_traced_later():
    with session("record", "-f", "step") as running:
        running.say("take")
        running.ctl("heap", "on")
        running.say("give", "take", 3)
        trace = finished(running)
    assert trace.calls() == {"step": 3} and summary(trace)["leaked_bytes"] == 100


@pytest.mark.heavy
def test_random_changes_under_busy_threads(kind):
    changes = [["on"], ["on"], ["off"], ["filter", ""], ["filter", "step", "spin_once"],
               ["notrace", "step"], ["notrace", ""], ["enable", "work"], ["disable", "work"],
               ["heap", "on"], ["heap", "off"], ["filter", "+malloc"]]
    choose = random.Random(kind).choice
    with session("record", "--heap", "-f", "*", kind=kind) as running:
        running.say("spin")
        for _ in range(60):
            running.ctl(*choose(changes))
        running.say("spin")
        trace = finished(running)
    summary(trace)
    assert [row["name"] for row in trace.report()["functions"]].count("spin_once") <= 1
