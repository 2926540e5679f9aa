"""Changing the histograms of a running session."""
import json

from control import ctl, samples, status
from histograms import stepping


def final_counts(stepper):
    stepper.command.stdin.close()
    histograms = json.loads(stepper.command.stdout.read())["histograms"]
    assert stepper.command.wait() == 0
    return {histogram["name"]: histogram["count"] for histogram in histograms}


def test_each_histogram_stops_starts_and_resets_by_itself():
    with stepping("--trace", "step", "--trace", "serve", "--format", "json") as stepper:
        pid = stepper.pid
        assert ctl(pid, "histograms").stdout.split() == ["step", "GAP-step", "serve", "GAP-serve"]
        stepper.step(10)
        ctl(pid, "stop", "step")
        stepper.step(200)
        assert samples(pid) == {"step": 10, "GAP-step": 209, "serve": 2, "GAP-serve": 1}
        assert status(pid)["stopped histograms"] == "1"
        ctl(pid, "start", "step")
        stepper.step(3000)
        assert samples(pid, "step") == {"step": 3010}
        ctl(pid, "reset", "GAP-*")
        stepper.step(5)
        assert samples(pid) == {"step": 3015, "GAP-step": 5, "serve": 4, "GAP-serve": 1}
        assert "no histogram 'stop'" in ctl(pid, "reset", "step", "stop", status=1).stderr
        ctl(pid, "stop")
        ctl(pid, "reset", "serve")
        stepper.step(7)
        ctl(pid, "start")
        stepper.step(1)
        assert final_counts(stepper) == {"step": 3016, "GAP-step": 6, "serve": 1, "GAP-serve": 2}
