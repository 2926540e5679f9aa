"""Runs `hist`, and reads what it prints."""
import contextlib
import json
import subprocess
from pathlib import Path

from harness import PROBEWIRE, build, probewire, started
from live import Stepper

MS = 1_000_000


def trace_options(specs):
    return [word for spec in specs for word in ("--trace", spec)]


def measure(specs, *command, **keywords):
    """Returns the histograms by name, and the result. Keywords are those of run()."""
    result = probewire("hist", *trace_options(specs), "--format", "json", "-o", "hist.json", "--",
                       *command, **keywords)
    histograms = json.loads(Path("hist.json").read_text())["histograms"]
    for histogram in histograms:
        for parts in histogram["slots"], histogram["cpus"]:
            assert sum(part["count"] for part in parts) == histogram["count"]
    return {histogram["name"]: histogram for histogram in histograms}, result


def counts(histograms):
    return {name: histogram["count"] for name, histogram in histograms.items()}


def elapsed(result):
    """What the program measured around its own calls, in order."""
    return sorted(int(line.split()[1]) for line in result.stdout.splitlines())


@contextlib.contextmanager
def stepping(*options):
    """Yields a Stepper that runs under `hist`."""
    with started(PROBEWIRE, "hist", *options, "--", build("stepper"),
                 stdin=subprocess.PIPE) as command:
        stepper = Stepper(command, trace=None)
        stepper.pid = stepper.read_number()
        yield stepper
