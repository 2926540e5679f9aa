"""`list`: what counts as a function, how each is traced, and why some are not."""
import csv
import shutil
from pathlib import Path

import pytest

from harness import (assert_declared_calls, build, find_source, probewire, probewire_json,
                     record_unchanged, run)

# The C library's start-up files, which have symbols but no frame tables.
WITHOUT_TABLES = {"_init", "_fini", "frame_dummy", "register_tm_clones", "deregister_tm_clones",
                  "__do_global_dtors_aux"}


def listed(program, *options):
    return {row["name"]: row for row in probewire_json("list", *options, program)["functions"]}


def addresses(program):
    return {row["address"] for row in listed(program, "--no-libcalls").values()}


def test_method_follows_the_build(compiler, kind):
    method = {"plain": "prologue", "sled": "sled", "pg": "mcount", "fentry": "fentry"}[kind]
    rows = listed(build("layers", compiler, kind))
    assert (rows["outer"]["method"], rows["outer"]["reason"]) == (method, None)
    assert (rows["qsort"]["method"], rows["qsort"]["module"]) == ("libcall", "libc.so.6")
    assert not rows.keys() & {"_start", "mcount", "__fentry__", "_mcleanup", "__monstartup"}


@pytest.mark.parametrize("flags", [[], ["-fno-pie", "-no-pie"]])
def test_each_awkward_function_is_traced_or_has_its_reason(flags):
    rows = listed(build("awkward", flags=flags))
    skipped = {name: row["reason"] for name, row in rows.items()
               if not row["method"] and name not in WITHOUT_TABLES}
    reasons = dict(cramped="too short", peeks_cramped="too short", entered="may jump into",
                   tabled="may jump into", calls_early="would return into", loop_with_call="a loop",
                   holds_data="holds data")
    assert skipped.keys() == reasons.keys()
    assert all(reason in skipped[name] for name, reason in reasons.items()), skipped
    entry_only = {name for name, row in rows.items() if row["method"] and not row["timed"]}
    assert entry_only == {"peeks", "passes_on", "__libc_start_main"}


@pytest.mark.parametrize("name", ["awkward", "hoisted"])
def test_awkward_code_runs_and_counts_right(name, compiler):
    assert_declared_calls(record_unchanged(build(name, compiler)), name)


@pytest.mark.parametrize("flags", [[], ["-fno-pie", "-no-pie"], ["-fcf-protection"]])
@pytest.mark.parametrize("name", ["code_cold_split", "unwind_rethrow", "jump_tail_mutual"])
def test_stripping_neither_adds_nor_hides_a_function(name, flags):
    program = build(name, flags=flags)
    run("strip", program, "-o", "stripped")
    rows = probewire_json("list", "--no-libcalls", program)["functions"]
    assert not any(".cold" in row["symbol"] for row in rows)
    assert addresses("./stripped") == {row["address"] for row in rows
                                       if row["name"] not in WITHOUT_TABLES}


@pytest.mark.parametrize("name", ["abi_return_address", "jump_tail_mutual", "mixed"])
def test_frame_tables_are_not_needed_to_tell_who_reads_its_return_address(name, compiler):
    def timed(*flags):
        rows = listed(build(name, compiler, flags=flags)).values()
        return {row["name"] for row in rows if row["timed"]}
    assert timed("-g0", "-fno-asynchronous-unwind-tables") == timed()


@pytest.mark.parametrize("flags", [["-fno-plt"], ["-Wl,-z,now"], ["-fuse-ld=lld"],
                                   ["-fcf-protection", "-Wl,-z,ibtplt"],
                                   ["-Wl,-z,pack-relative-relocs"], ["-Wl,--hash-style=sysv"]])
def test_the_same_is_found_however_the_program_is_linked(flags):
    def methods(program):
        return {name: row["method"] for name, row in listed(program).items()}
    assert methods(build("layers", flags=flags)) == methods(build("layers"))


@pytest.mark.parametrize("options, expected", [
    (["-f", "*er", "--notrace", "inner"], {"outer": "prologue"}),
    (["-f", "q*"], {"qsort": "libcall"}),
    (["-f", "q*@layers"], {}),
    (["-f", "q*", "--no-libcalls"], {}),
    (["-f", "qsort"], {"qsort": "prologue"}),
    (["-f", "getpp*", "--lib", "libc.so*"], {"getppid": "prologue"}),
    (["-f", "slow", "--under", "aside"], {"slow": "prologue", "aside": "prologue"}),
    (["-f", "_dl_debug_state", "--lib", "*"], {}),
])
def test_selection(options, expected):
    rows = listed(build("layers"), *options)
    assert {name: row["method"] for name, row in rows.items()} == expected


def test_an_indirect_function_is_traced_at_its_imports():
    assert listed("bash", "-f", "strlen")["strlen"]["method"] == "libcall"


def test_a_glob_that_matches_nothing_gets_near_misses():
    result = probewire("list", "-f", "Square::area", "--lib", "libc", build("namespaced"))
    assert "did you mean 'shapes::Square::area'" in result.stderr
    assert "--lib 'libc' matched no library" in result.stderr and "'libc.so.6'" in result.stderr


def test_a_named_function_that_is_skipped_is_reported():
    assert "cramped in awkward was skipped: too short" in probewire(
        "list", "-f", "cramped", build("awkward")).stderr


def test_a_sanitizers_runtime_is_left_alone():
    rows = listed(build("layers", "clang", flags=["-fsanitize=address"]))
    assert rows["outer"]["timed"] and "sanitizer" in rows["malloc"]["reason"]


def test_formats_hold_the_same_rows():
    program = build("layers")
    names = list(listed(program))
    rows = csv.DictReader(probewire("list", "--format", "csv", program).stdout.splitlines())
    assert [row["name"] for row in rows] == names
    assert set(names) <= set(probewire("list", program).stdout.split())


def test_a_library_and_a_script_can_be_listed():
    assert listed(build("layers").with_name("plugin.so"))["plugin_outer"]["timed"]
    Path("script").write_text(f"#!{build('layers')}\n")
    assert listed("./script")["outer"]["module"] == "layers"


def test_a_missing_library_costs_only_its_calls():
    run("gcc", "-shared", "-xc", "/dev/null", "-o", "libgone.so")
    run("gcc", find_source("abi_return_address"), "-Wl,--no-as-needed", "-L.", "-lgone")
    Path("libgone.so").unlink()
    result = probewire("list", "./a.out")
    assert "libgone.so" in result.stderr and "first_caller" in result.stdout


def test_what_cannot_be_listed_gets_its_cause():
    Path("text").write_text("hello")
    Path("cut").write_bytes(build("layers").read_bytes()[:5000])
    static = build("abi_stack_layout", flags=["-static"])
    for path, cause in [("./missing", "No such file"), ("./text", "not an ELF"),
                        ("./cut", "cut short"), (".", "not an ELF"), (static, "statically linked")]:
        assert cause in probewire("list", path, status=1).stderr
    probewire("list", status=2)


@pytest.mark.parametrize("program", ["/usr/bin/python3", "redis-server", "cc1plus", "sqlite3"])
def test_nearly_all_of_a_real_program_is_timed(program):
    if program == "cc1plus":
        program = run("g++", "-print-prog-name=cc1plus").stdout.strip()
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    rows = probewire_json("list", "--lib", "libsqlite3*", program)["functions"]
    # One that is shorter than a jump needs padding nearby, which code built for size lacks.
    roomy = [row for row in rows if row["timed"] or row["size"] not in range(5)]
    assert len(roomy) > max(2000, 0.95 * len(rows))
    assert sum(row["timed"] for row in roomy) >= 0.99 * len(roomy)
    assert all(row["timed"] or row["reason"] for row in rows)
