"""After any series of changes, just what is selected is traced, whatever the kind of site."""
import collections
import fnmatch
import random

from control import session
from library import counts

FUNCTIONS = ["serve", "step", "open_span", "close_span"]
EVENTS = ["work:step", "work:done", "legacy:served", "disk:write"]
SPECS = {"step": "bits 2", "served": "start serve", "numbers": "start work:step value number",
         "saving": "start work:done end disk:write", "span": "start open_span end close_span"}
AT_EACH_STEP = ["step", "work:step", "numbers"]


def work(running, dice, selected):
    """Returns how often each of the selected has happened while tracing was on."""
    if dice.random() < 0.3:
        running.ctl("off")
        running.step(1000)
        running.ctl("on")
    steps = dice.randint(2, 50)
    running.step(steps)
    running.say("open", "close")
    return {name: steps if name in AT_EACH_STEP else 1 for name in selected}


def test_filters_and_events(compiler, kind):
    dice = random.Random(compiler + kind)
    functions, events, expected = ["serve"], set(), collections.Counter()
    with session("record", "-f", "serve", compiler=compiler, kind=kind) as running:
        for _ in range(30):
            glob = dice.choice([*EVENTS, "work:*"])
            if dice.random() < 0.6:
                functions = dice.sample(FUNCTIONS, dice.randint(1, 2))
                running.ctl("filter", *functions)
            elif dice.random() < 0.6:
                running.ctl("enable", glob)
                events |= set(fnmatch.filter(EVENTS, glob))
            else:
                running.ctl("disable", glob)
                events -= set(fnmatch.filter(EVENTS, glob))
            expected.update(work(running, dice, [*functions, *events]))
        trace = running.finish()
    assert trace.calls() + collections.Counter(counts(trace)) == expected
    assert "unexpected bytes" not in trace.result.stderr


def test_histograms(compiler, kind):
    dice = random.Random(compiler + kind)
    expected = collections.Counter(step=0)
    with session("hist", "--trace", "step", compiler=compiler, kind=kind) as running:
        for _ in range(20):
            if (name := dice.choice(list(SPECS))) in expected:
                running.ctl("remove", name)
                del expected[name]
            else:
                running.ctl("trace", f"{name} {SPECS[name]}")
                expected[name] = 0
            expected.update(work(running, dice, expected))
            assert running.samples(*expected) == expected
        assert "unexpected bytes" not in running.finish().result.stderr
