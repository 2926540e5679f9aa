"""A program outside the tree builds against the library in each way, and its events are seen."""
import os
import shutil
from pathlib import Path

import pytest

from harness import ROOT, run
from users import BUILD_LIMIT_S, answer, as_user

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(app C)
find_package(probewire 0.1 REQUIRED)
add_executable(app app.c)
target_link_libraries(app probewire::%s)
"""
MESON_PROJECT = """
project('app', 'c', default_options: ['c_std=c11', 'werror=true'])
executable('app', 'app.c', dependencies: dependency('probewire'))
"""


@pytest.fixture(autouse=True)
def source(own_folder):
    shutil.copy(ROOT / "examples/tracepoint.c", "app.c")


def assert_traceable(prefix, program):
    assert as_user(prefix, "probewire", "record", "-e", "net:*", program) == "sent 600 bytes\n"
    [event] = answer(prefix, "report", "--format", "json")["events"]
    assert (event["name"], event["count"]) == ("net:send", 3)


def test_pkg_config(moved_prefix):
    [file] = moved_prefix.rglob("probewire.pc")
    run("sh", "-c", "cc app.c -o app $(pkg-config --cflags --libs probewire)",
        env=os.environ | {"PKG_CONFIG_PATH": str(file.parent)})
    assert_traceable(moved_prefix, "./app")


def test_pkg_config_of_the_package_adds_no_path(unpacked_prefix):
    [file] = unpacked_prefix.rglob("probewire.pc")
    assert run("pkg-config", "--cflags", "--libs", file).stdout.split() == ["-lprobewire"]


@pytest.mark.parametrize("target", ["probewire", "static"])
def test_cmake(prefix, target):
    Path("CMakeLists.txt").write_text(CMAKE_PROJECT % target)
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert_traceable(prefix, "build/app")


@pytest.mark.parametrize("kind", ["shared", "static"])
def test_meson_subproject_needs_no_other_library(moved_prefix, kind):
    Path("meson.build").write_text(MESON_PROJECT)
    run("git", "clone", "--quiet", "--depth=1", f"file://{ROOT}", "subprojects/probewire")
    run("meson", "setup", "build", f"--default-library={kind}",
        env=os.environ | {"PKG_CONFIG_LIBDIR": "/nonexistent", "PKG_CONFIG_PATH": ""})
    run("ninja", "-C", "build", timeout=BUILD_LIMIT_S)
    assert ("libprobewire" in run("ldd", "build/app").stdout) == (kind == "shared")
    assert_traceable(moved_prefix, "build/app")
