"""A program that restricts its own system calls is never killed for ours."""
import pytest

from harness import build, record_unchanged


def test_tracing_goes_on_under_a_filter_that_allows_it():
    assert record_unchanged(build("sandboxed")).calls()["confined"] == 50_000


@pytest.mark.parametrize("mode", ["allowlist", "strict"])
def test_process_goes_quiet_and_its_events_count_as_lost(mode):
    trace = record_unchanged(build("sandboxed"), mode, options=["-f", "confined"])
    assert trace.report()["lost_events"] == 50_000
    assert "sandbox" in trace.result.stderr
