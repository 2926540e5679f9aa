"""After any series of changes, just what is selected is traced, whatever the kind of site."""
import collections
import random

from control import session

FUNCTIONS = ["serve", "step", "open_span", "close_span"]


def test_each_selection_holds_whatever_came_before(compiler, kind):
    dice = random.Random(compiler + kind)
    expected = collections.Counter()
    with session("record", "-f", "serve", compiler=compiler, kind=kind) as running:
        for steps in range(1, 25):
            selected = dice.sample(FUNCTIONS, dice.randint(1, 2))
            running.ctl("filter", *selected)
            if dice.random() < 0.3:
                running.ctl("off")
                running.step(1000)
                running.ctl("on")
            running.step(steps)
            running.say("open", "close")
            expected.update({name: steps if name == "step" else 1 for name in selected})
        trace = running.finish()
    assert trace.calls() == expected
    assert "unexpected bytes" not in trace.result.stderr
