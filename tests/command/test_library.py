"""The library in a process of its own: probes, keys, modules, and what must not compile."""
import re
from pathlib import Path

import pytest

from harness import COMPILERS, ROOT, build, find_source, record, run
from library import LIBRARY, build_with_library, counts, events, pkg_config


@pytest.fixture
def probes(compiler):
    return build_with_library("probes", compiler)


@pytest.mark.parametrize("scenario", ["callbacks", "waiting"])
def test_probes_on_a_tracepoint(probes, scenario):
    assert run(probes, scenario).stderr == ""


def test_probes_and_the_recorder_share_a_tracepoint(probes):
    trace = record(probes, "callbacks", options=["-e", "test:turn", "-e", "test:scope"])
    assert counts(trace) == {"test:scope": 4, "test:turn": 1}
    assert events(trace)[-3:] == [
        ("test:scope", {"span": "begin"}), ("test:scope", {"span": "end"}),
        ("test:turn", {"side": "Left"})]
    trace = record(probes, "waiting", options=["-e", "test:step"])
    assert events(trace) == [("test:step", {"number": 1, "who": "thread"})]


@pytest.mark.parametrize("offset", [11, 12, 15])
def test_probes_and_the_recorder_share_a_sled_wherever_it_lies(offset):
    Path("offset.h").write_text(f'__asm__(".text; .balign 16; .skip {offset}");')
    run("gcc", "-fcf-protection=none", "-include", "offset.h", ROOT / "examples/function_probe.c",
        *pkg_config("--cflags"), *pkg_config("--libs"))
    assert int(re.search(r"(\w+) t square", run("nm", "a.out").stdout)[1], 16) % 16 == offset
    trace = record("./a.out")
    assert trace.result.stdout == "square(7) = 49\n" and trace.calls()["square"] == 1


def test_probes_outlive_modules_and_a_second_prototype_is_refused(probes):
    result = run(probes, "modules")
    own = ("test:clash(int fd, char *text) test:step(int number, const char *who) "
           "test:turn(Side side) \n")
    assert result.stdout == "plugin:only(long number) " + own + own
    assert "(int fd, char *text) and also as (double ratio)" in result.stderr
    assert counts(record(probes, "modules")) == {
        "test:clash": 1, "plugin:only": 3, "test:step": 3, "test:marker": 3, "test:scope": 3}


def test_probes_on_entry_and_return(probes):
    expected = "r2 s3 =6 =6 r-5 s-4 caught r4 =5 \n"
    assert run(probes, "functions").stdout == expected
    trace = record(probes, "functions", options=["-f", "relay", "-f", "scale"])
    assert trace.result.stdout == expected and trace.calls()["relay"] == 4


@pytest.mark.parametrize("static", [False, True])
def test_probes_by_name_come_before_their_module_and_outlive_it(compiler, static):
    program = build_with_library("named", compiler, static=static)
    plugin = program.with_name("plugin.so")
    expected = "53006 18\n53006 40\n"
    result = run(program, plugin, "race")
    assert (result.stdout, result.stderr) == (expected, "")
    trace = record(program, plugin, options=["-f", "twice", "-f", "inner"])
    assert trace.result.stdout == expected and trace.calls() == {"twice": 4, "inner": 8}


def test_a_second_prototype_is_refused_across_static_copies(compiler):
    program = build_with_library("probes", compiler, ["-Wl,--gc-sections,--exclude-libs=ALL"],
                                 static=True)
    assert "(int fd, char *text) and also as (double ratio)" in run(program, "copies").stderr
    assert events(record(program, "copies", options=["-e", "test:clash"])) == [
        ("test:clash", {"fd": 1, "text": None})]


def test_one_header_serves_c_and_cxx_in_one_program(compiler):
    Path("shared.h").write_text("""#include <probewire/probewire.h>
        #include <stdbool.h>
        typedef enum { OFF, ON } mode;
        PWIRE_TRACEPOINT(a, b, (bool, flag), (mode, how), (wchar_t, letter), (const bool *, at));
        """)
    Path("main.c").write_text("""#include "shared.h"
        void other(void);
        int main(void) { pwire_trace(a, b, true, ON, 1, NULL); other(); }""")
    Path("other.cc").write_text("""#include "shared.h"
        extern "C" void other() { pwire_trace(a, b, false, OFF, 2, nullptr); }""")
    run(compiler, "-std=c++17", "-c", "other.cc", *pkg_config("--cflags"))
    run(compiler, "main.c", "other.o", *pkg_config("--cflags"), *pkg_config("--libs"), "-lstdc++")
    assert run("./a.out").stderr == ""
    assert counts(record("./a.out")) == {"a:b": 2}


def test_a_policy_against_changing_code_gives_a_clear_error(probes):
    assert "a security policy forbids changing code" in run(probes, "forbidden").stdout


@pytest.mark.parametrize("switches", [4000, pytest.param(1_000_000, marks=pytest.mark.heavy)])
def test_switching_while_threads_fire_and_modules_come_and_go(switches):
    program = build_with_library("switching")
    result = run(program, switches, program.with_name("plugin.so"), timeout=600)
    assert int(result.stdout) > switches / 2


def compile_snippet(driver, body, *flags, status=0):
    Path("snippet.c").write_text(f"""#include <probewire/probewire.h>
        PWIRE_TRACEPOINT(net, send, (int, fd), (const char *, host));
        void right(void *data, int fd, const char *host);
        void wrong(void *data, long fd, const char *host);
        struct pair {{ int a, b; }};
        {body}\n""")
    language = "-std=c++17" if "++" in driver else "-std=c11"
    return run(driver, language, "-O2", "-c", "-x", "c++" if "++" in driver else "c", "snippet.c",
               *pkg_config("--cflags"), *flags, status=status)


@pytest.mark.parametrize("driver", [*COMPILERS, *COMPILERS.values()])
def test_wrong_types_do_not_compile(driver):
    compile_snippet(driver, """inline void f(void) { pwire_trace(net, send, 1, "a"); }
        int g(void) { pwire_mark(a, b, "%d", 1); return pwire_register(net, send, right, 0); }""",
                    "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror")
    for body in ['void f(void) { pwire_trace(net, send, "a", "b"); }',
                 "void f(int *p) { pwire_trace(net, send, 1, p); }",
                 "void f(void) { pwire_trace(net, send, 1); }",
                 "int f(void) { return pwire_register(net, send, wrong, 0); }",
                 'void f(void) { pwire_mark(a, b, "%s", 1); }',
                 "PWIRE_TRACEPOINT(a, b, (struct pair, both));"]:
        assert "error" in compile_snippet(driver, body, status=1).stderr


def test_off_is_one_nop(compiler):
    compile_snippet(compiler, "void f(int fd) { pwire_trace(net, send, fd, 0); }",
                    "-fcf-protection=none")
    code = run("objdump", "-d", "--no-show-raw-insn", "--disassemble=f", "snippet.o").stdout
    assert re.findall(r"^ +\w+:\t(\w+)", code, re.M)[:2] == ["nopl", "ret"]


def test_one_macro_compiles_it_all_out(compiler):
    program = build("typed_events", compiler, flags=["-DPWIRE_DISABLE", *pkg_config("--cflags")])
    assert "pwire" not in run("readelf", "-SsW", program).stdout
    assert run(program).stdout == "evaluated 0, errno 2\n"


def test_the_library_needs_only_libc_and_versions_its_symbols():
    text = run("readelf", "-dW", "--dyn-syms", LIBRARY / "libprobewire.so").stdout
    assert {"libc.so.6"} == set(re.findall(r"NEEDED.*\[(?!ld-)(.*)\]", text))
    defined = re.findall(r"(?:FUNC|OBJECT|TLS) +GLOBAL +DEFAULT +\d+ (\S+)", text)
    assert defined and all(re.fullmatch(r"pwire_\w+@@PROBEWIRE_[\d.]+", name) for name in defined)


def test_the_examples_run():
    outputs = {source.stem: run(LIBRARY.parents[1] / "examples" / source.stem).stdout
               for source in (ROOT / "examples").glob("*.c*")
               if "probewire.h" in source.read_text()}
    assert outputs == {"tracepoint": "sent 600 bytes\n", "markers": "sum 4950\n",
                       "static_key": "checked 1 of 2\n", "function_probe": "square(7) = 49\n"}


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-flto", "-DPWIRE_USDT"]], ids=str)
def test_inline_functions_and_templates_in_two_units(compiler, flags):
    command = [COMPILERS[compiler], "-std=c++17", "-ffunction-sections", *flags,
               *pkg_config("--cflags"), find_source("two_units")]
    run(*command, "-DSECOND", "-c", "-o", "second.o")
    run(*command, "second.o", "-Wl,--gc-sections", *pkg_config("--libs"))
    trace = record("./a.out")
    assert [fields.get("unit", fields.get("arg0")) for name, fields in events(trace)] == [
        None, 1, 1, None, None, 2, 2, None]
    assert "app::unseen" not in trace.calls()


def test_a_fully_static_program_has_its_probes(compiler):
    run(compiler, "-static", *pkg_config("--cflags"),
        ROOT / "examples/function_probe.c", LIBRARY / "libprobewire.a")
    assert run("./a.out").stdout == "square(7) = 49\n"
