"""Where names and source lines come from, in stripped programs too."""
import functools
import http.server
import lzma
import os
import re
import shutil
import threading
from pathlib import Path

import pytest

from harness import COMPILERS, HAZARDS, build, find_source, probewire, probewire_json, record, run


def rows_of(program, *options):
    return probewire_json("list", "--no-libcalls", *options, program)["functions"]


def names_of(program):
    return {row["name"] for row in rows_of(program)}


def split(program):
    """Leaves ./program without symbols, and they are in program.debug."""
    run("objcopy", "--only-keep-debug", program, "program.debug")
    run("strip", program, "-o", "program")


def build_clones(compiler, *flags):
    command = [compiler, "-O2", "-g", *flags, f"-I{HAZARDS}", find_source("clones")]
    run(*command, "-DSECOND_FILE", "-c", "-o", "second.o")
    run(*command, "second.o", "-o", "clones")
    return "./clones"


def test_a_function_without_a_name_goes_by_its_offset():
    outer, = rows_of(build("layers"), "-f", "outer")
    split(build("layers"))
    name = f"program+{outer['address']:#x}"
    assert [row["name"] for row in rows_of("./program", "-f", name)] == [name]


def test_exported_names_survive_stripping():
    split(build("layers", flags=["-rdynamic"]))
    assert names_of("./program") & {"outer", "inner"} == {"outer"}


@pytest.mark.parametrize("folder", [".", ".debug"])
@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_debug_link(folder, flags):
    split(build("layers", flags=flags))
    run("objcopy", "--add-gnu-debuglink=program.debug", "program")
    Path(folder).mkdir(exist_ok=True)
    debug_file = Path("program.debug").rename(Path(folder, "program.debug"))
    inner, = rows_of("./program", "-f", "inner")
    assert inner["file"] == str(find_source("layers"))

    run("objcopy", "--only-keep-debug", build("layers", "clang", flags=flags), debug_file)
    assert "inner" not in names_of("./program"), "took the names of another build"


def test_build_id():
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    if not Path("/usr/lib/debug/.build-id", f"{build_id(libc)[:2]}").is_dir():
        pytest.skip("libc6-dbg is not installed")
    row, = rows_of(build("layers"), "-f", "_int_malloc@libc.so.6")
    assert row["file"].endswith("malloc.c")


def test_minidebuginfo():
    split(build("layers"))
    run("strip", "--strip-debug", "program.debug")
    Path("packed").write_bytes(lzma.compress(Path("program.debug").read_bytes()))
    run("objcopy", "--add-section", ".gnu_debugdata=packed", "program")
    assert "inner" in names_of("./program")


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def test_debuginfod_is_used_only_if_it_is_set_up(monkeypatch):
    split(build("layers"))
    assert "libcurl" not in probewire("list", "./program",
                                      env=os.environ | {"LD_DEBUG": "files"}).stderr

    folder = Path("server/buildid", build_id("program"))
    folder.mkdir(parents=True)
    shutil.move("program.debug", folder / "debuginfo")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="server")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(Path("cache").resolve()))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        names = names_of("./program")
        server.shutdown()
    assert "inner" in names


def test_aliases_are_one_function_under_the_name_that_was_asked_for():
    program = build("code_alias_ifunc")
    aliases = {"original", "strong_alias", "weak_alias"}
    assert len(names_of(program) & aliases) == 1
    assert [row["name"] for row in rows_of(program, "-f", "strong_alias")] == ["strong_alias"]
    assert not aliases & {row["name"] for row in rows_of(program, "--notrace", "weak_alias")}


@pytest.mark.parametrize("flags", [[], ["-gdwarf-4"], ["-gz"], ["-gsplit-dwarf"]])
def test_source_line_and_inlined_places(compiler, flags):
    row, = rows_of(build_clones(compiler, *flags), "-f", "sometimes_inlined")
    line = find_source("clones").read_text().splitlines()[row["line"] - 1]
    assert (row["file"], row["inlined"]) == (str(find_source("clones")), 2)
    assert "int sometimes_inlined(int x)" in line


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_calls_inlined_in_discarded_code_do_not_count(compiler, linker):
    Path("both.h").write_text("""
        __attribute__((always_inline)) inline int tiny(int x) { asm("" : "+r"(x)); return x; }
        __attribute__((noinline)) inline int in_both(int x) { return tiny(x) * 3; }""")
    Path("a.cc").write_text("""#include "both.h"
        int other(int x);
        int unused(int x) { return tiny(x); }
        int main(int n, char **) { return in_both(n) + other(n); }""")
    Path("b.cc").write_text('#include "both.h"\nint other(int x) { return in_both(x) + 1; }')
    run(COMPILERS[compiler], "-O2", "-g", "-ffunction-sections", "-Wl,--gc-sections",
        f"-fuse-ld={linker}", "a.cc", "b.cc")
    assert "inlined it, at 1 place" in probewire("list", "-f", "tiny", "-f", "main", "a.out").stderr


def test_folded_functions_keep_their_own_lines_and_lend_no_types(compiler):
    Path("folded.c").write_text(
        "__attribute__((noinline)) int first(int count) { return count * 77777 + 7; }\n"
        "__attribute__((noinline)) unsigned second(unsigned mask) { return mask * 77777 + 7; }\n"
        "int main(int n, char **words) { return first(-n) + second(-2 * n) == 0; }")
    run(compiler, "-O1", "-g", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", "folded.c")
    for line, name in enumerate(["first", "second"], 1):
        trace = record("./a.out", options=["-f", name, "--args", name])
        assert trace.functions()[name]["line"] == line
        assert [event["fields"] for event in trace.replay()] == [{}] * 4


def test_what_dwz_has_moved_to_a_shared_file():
    def found():
        row, = rows_of("bin/one", "-f", "sometimes_inlined")
        events = record("bin/one", options=["-f", "other_twin", "--args", "other_twin"]).replay()
        return row["file"], row["inlined"], events[0]["fields"]

    def share(*flags):
        for copy in ["one", "two"]:
            shutil.copy(build_clones("gcc", *flags), Path("bin", copy))
        run("dwz", "-m", "shared", "one", "two", cwd="bin")

    Path("bin").mkdir()
    share("-gdwarf-4")
    stale = Path("bin/shared").read_bytes()
    share()
    assert found() == (str(find_source("clones")), 2, {"x": 0})
    Path("bin/shared").write_bytes(stale)
    assert found() == (None, None, {})


def test_inlining_is_reported_for_a_function_that_was_asked_for(compiler):
    said = probewire("list", "-f", "sometimes_inlined", "-f", "vanished",
                     build_clones(compiler)).stderr
    assert "sometimes_inlined is also inlined at 2 places" in said
    assert "'vanished' matched no function: the compiler inlined it, at 1 place" in said


@pytest.mark.parametrize("flags", [[], ["-flto"]])
def test_clones_go_by_their_source_and_static_namesakes_stay_apart(flags):
    program = build_clones("gcc", *flags)
    scaled, = rows_of(program, "-f", "scaled")
    assert scaled["symbol"].startswith("scaled.constprop")
    rows = record(program, options=["-f", "twin", "-f", "scaled"]).report()["functions"]
    assert sorted((row["name"], row["calls"]) for row in rows) == [
        ("scaled", 10), ("twin", 10), ("twin", 20)]
