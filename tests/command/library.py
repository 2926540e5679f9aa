"""Builds programs against the library in the build folder, as its users would."""
import functools
import hashlib
import os

from harness import PROBEWIRE, ROOT, build, run

LIBRARY = PROBEWIRE.parent / "src/library"


@functools.cache
def pkg_config(option):
    path = str(PROBEWIRE.parent / "meson-uninstalled")
    return run("pkg-config", option, "probewire",
               env=os.environ | {"PKG_CONFIG_PATH": path}).stdout.split()


@functools.cache
def version_flag():
    """Has programs rebuilt when the library changes."""
    inputs = [*sorted((ROOT / "include/probewire").iterdir()), LIBRARY / "libprobewire.a"]
    return "-DLIBRARY=" + hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()


def build_with_library(name, compiler="gcc", flags=(), static=False, kind="plain"):
    libraries = ["-xnone", LIBRARY / "libprobewire.a"] if static else pkg_config("--libs")
    return build(name, compiler, kind,
                 [version_flag(), "-Wall", "-Wextra", "-Werror", *pkg_config("--cflags"), *flags,
                  *libraries])


def events(trace):
    """(name, fields) for each event, in order."""
    return [(row["name"], row["fields"]) for row in trace.replay() if row["kind"] == "event"]


def counts(trace):
    report = trace.report()
    assert report["complete"] and report["lost_events"] == 0
    return {row["name"]: row["count"] for row in report["events"]}
