"""Fixtures for the tests that drive the real command. The helpers are in harness.py."""
import os
import shutil
import signal
import tempfile

import pytest

pytest.register_assert_rewrite("harness")

from harness import COMPILERS, KINDS, PROBEWIRE  # noqa: E402
from tests.guest import machine  # noqa: E402

NOBODY = 65534


def pytest_configure():
    # A shell starts background jobs with these ignored, and our children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in [signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU]:
        signal.signal(number, signal.SIG_DFL)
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


@pytest.fixture
def ordinary_user(own_folder):
    """Keywords for run() that give up root. The test moves to a folder which that user owns, with
    a copy of the command as ./probewire."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for path in [PROBEWIRE, *PROBEWIRE.parent.rglob("libprobewire*.so")]:
            copy = path.relative_to(PROBEWIRE.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        if os.getuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
        yield dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.getuid() == 0 else {}


@pytest.fixture(scope="session")
def guest():
    with machine.session() as booted:
        yield booted


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "guest" in item.fixturenames:
            item.add_marker("kernel")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI's machine has all that the tests need, so there a skip hides a fault."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
