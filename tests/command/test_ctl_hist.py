"""Changing the histograms of a running session."""
import pytest

from control import session


def test_each_histogram_stops_starts_and_resets_by_itself():
    with session("hist", "--trace", "step", "--trace", "serve") as running:
        assert running.ctl("histograms").split() == ["step", "GAP-step", "serve", "GAP-serve"]
        running.step(10)
        running.ctl("stop", "step")
        running.step(200)
        assert running.samples() == {"step": 10, "GAP-step": 209, "serve": 2, "GAP-serve": 1}
        assert running.status()["stopped histograms"] == "1"
        running.ctl("start", "step")
        running.step(3000)
        assert running.samples("step") == {"step": 3010}
        running.ctl("reset", "GAP-*")
        running.step(5)
        assert running.samples() == {"step": 3015, "GAP-step": 5, "serve": 4, "GAP-serve": 1}
        assert "no histogram 'stop'" in running.refusal("reset", "step", "stop")
        running.ctl("stop")
        running.ctl("reset", "serve")
        running.step(7)
        running.ctl("start")
        running.step(1)
        assert running.final_samples() == {"step": 3016, "GAP-step": 6, "serve": 1, "GAP-serve": 2}


def test_specs_come_and_go(kind):
    with session("hist", "--trace", "serve", kind=kind) as running:
        running.step(1)
        running.ctl("trace", "step", "bits", "2")
        running.step(20)
        running.ctl("trace", "again start step")
        running.ctl("remove", "serve")
        running.step(300)
        assert running.ctl("specs").split() == ["step", "again"]
        assert running.samples("step", "again") == {"step": 320, "again": 300}
        running.ctl("remove", "step", "again")
        assert running.samples() == {} and (kind != "plain" or running.changed_bytes() == 0)
        running.step(4000)
        running.ctl("trace", "step")
        running.step(5)
        assert running.final_samples() == {"step": 5, "GAP-step": 4}


def test_a_point_of_a_span_can_become_a_timed_call():
    with session("hist", "--trace", "span start open_span end close_span") as running:
        running.say("open", "close")
        running.ctl("trace", "*_span")
        running.say("open", "close", "open")
        assert running.samples("span", "open_span", "close_span") == {
            "span": 2, "open_span": 2, "close_span": 1}
        running.ctl("remove", "*_span")
        assert running.final_samples() == {"span": 2, "GAP-span": 2}


def test_specs_of_tracepoints_and_values():
    with session("hist") as running:
        running.ctl("trace", "first start work:step value number")
        running.step(3)
        running.ctl("trace", "second start work:step end work:done")
        running.ctl("trace", "third start serve value steps")
        running.step(4)
        running.ctl("remove", "first")
        running.step(5)
        assert running.final_samples() == {"second": 2, "GAP-second": 1, "third": 2}


@pytest.mark.parametrize("words, complaint, status", [
    (["trace", "stop"], "did you mean 'step'", 1),
    (["trace", "step"], "is taken", 1),
    (["trace", "serve bits 99"], "bits must be", 2),
    (["trace", "x start work:none value number"], "matches no event", 1),
    (["trace", "x start work:step value size"], "'size'", 1),
    (["trace", "dlsym"], "cannot time", 1),
    (["remove", "GAP-step"], "no SPEC is called", 1)])
def test_a_bad_spec_changes_nothing(words, complaint, status):
    with session("hist", "--trace", "step") as running:
        assert complaint in running.refusal(*words, status=status)
        running.step(2)
        assert running.final_samples() == {"step": 2, "GAP-step": 1}


def test_no_gap_or_span_reaches_across_a_pause():
    with session("hist", "--paused", "--trace", "step",
                 "--trace", "span start open_span end close_span") as running:
        running.step(100)
        assert running.changed_bytes() == 0
        running.ctl("on")
        running.say(3, "open")
        running.ctl("off")
        assert running.changed_bytes() == 0
        running.say(100, "close", "open")
        running.ctl("on")
        running.say(3, "close", "open", "close")
        assert running.final_samples() == {"step": 6, "GAP-step": 4, "span": 1, "GAP-span": 0}


def test_a_recording_has_histograms_of_functions_that_it_need_not_record():
    with session("record", "-f", "serve") as running:
        running.ctl("trace", "step")
        running.ctl("trace", "serve")
        running.ctl("trace", "span start open_span end close_span")
        assert running.ctl("functions") == "serve\n"
        assert "probewire hist" in running.refusal("trace", "x start work:step value number")
        running.say(3, "open", "close", "open")
        running.ctl("off")
        running.say(100, "close", "open")
        running.ctl("on")
        running.say(3, "close", "open", "close")
        assert running.samples() == {"step": 6, "GAP-step": 4, "serve": 2, "GAP-serve": 0,
                                     "span": 2, "GAP-span": 1}
        running.ctl("remove", "step", "span")
        running.ctl("trace", "st?p")
        running.say(2)
        assert running.samples("step") == {"step": 2}
        trace = running.finish()
    assert trace.calls() == {"serve": 3} and "histogram serve: 3 samples" in trace.result.stderr
    trace.check()


def test_top_takes_filters():
    with session("top", "-f", "serve", "--interval", "1000s") as running:
        running.step(1)
        running.ctl("filter", "+step")
        running.step(20)
        assert running.samples() == {"serve": 2, "step": 20}
