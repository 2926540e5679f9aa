"""Installs what is committed, from a clone, in both ways, under a temporary folder."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, run
from users import BUILD_LIMIT_S


@pytest.fixture(scope="session")
def scratch():
    """Unlike pytest's own folders, an ordinary user can enter this one."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def clone(folder):
    run("git", "clone", "--quiet", "--depth=1", f"file://{ROOT}", folder)
    return folder


@pytest.fixture(scope="session")
def moved_prefix(scratch):
    """Installed under DESTDIR and then moved, with the source and the build deleted."""
    source = clone(scratch / "clone")
    run("meson", "setup", "--prefix=/opt/probewire", "build", cwd=source)
    run("meson", "install", "-C", "build", "--destdir", scratch / "stage", cwd=source,
        timeout=BUILD_LIMIT_S)
    shutil.rmtree(source)
    return (scratch / "stage/opt/probewire").rename(scratch / "moved")


@pytest.fixture(scope="session")
def packages(scratch):
    """The folder with the Debian packages."""
    source = clone(scratch / "packages/probewire")
    run("dpkg-buildpackage", "--build=binary", "--no-sign", cwd=source, timeout=BUILD_LIMIT_S)
    shutil.rmtree(source)
    return source.parent


@pytest.fixture(scope="session")
def unpacked_prefix(scratch, packages):
    for package in packages.glob("*.deb"):
        run("dpkg-deb", "--extract", package, scratch / "root")
    return scratch / "root/usr"


@pytest.fixture(params=["moved_prefix", "unpacked_prefix"])
def prefix(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def own_folder(scratch, monkeypatch):
    """Each test starts in an empty folder that anyone may write."""
    folder = tempfile.mkdtemp(dir=scratch)
    os.chmod(folder, 0o777)
    monkeypatch.chdir(folder)
