"""Where the kernel distrusts the CPU's counter, events are stamped by the kernel's own clock."""
from pathlib import Path

import pytest

from harness import PROBEWIRE, Trace, build, run

CLOCK_SOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
PRIVATE = ["unshare", "--map-root-user", "--mount"]


def test_counts_and_times_hold_with_another_clock_source(clock):
    if run(*PRIVATE, "true", status=None).status:
        pytest.skip("this system allows no private mount namespace")
    Path("source").write_text("hpet\n")
    run(*PRIVATE, "sh", "-c", f'mount --bind source {CLOCK_SOURCE} && exec "$@"', "-",
        PROBEWIRE, "record", "--clock", clock, "--",
        "sh", "-c", f"{build('calls')} 100000 2; sleep 0.05")
    trace = Trace(Path("probewire.trace"))
    calls = trace.calls()
    assert calls["fib"] + calls["leaf"] + calls["worker"] == 200_002
    assert 40e6 < trace.functions()["nanosleep"]["total_ns"] < trace.info()["duration_ns"]
