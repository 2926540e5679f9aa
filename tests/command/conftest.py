"""Fixtures for the tests that drive the real command. The helpers are in harness.py."""
import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import COMPILERS, KINDS, PROBEWIRE  # noqa: E402


def pytest_sessionstart():
    if not os.access(PROBEWIRE, os.X_OK):
        raise pytest.UsageError(f"{PROBEWIRE} is not built; set PROBEWIRE to the command's path")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test starts in an empty folder, and asks no server for debug information."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


@pytest.fixture(params=COMPILERS)
def compiler(request):
    return request.param


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(params=["exact", "tick"])
def clock(request):
    return request.param


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI's machine has all that the tests need, so there a skip hides a fault."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
