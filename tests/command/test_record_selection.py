"""The options of `record` that choose functions and calls. See tests/programs/layers.c."""
import pytest

from harness import build, probewire, record, record_unchanged

PROGRAM = {"main": 1, "outer": 3, "middle": 6, "inner": 14, "slow": 1, "aside": 1, "compare": 1}
PLUGIN = {"plugin_outer": 1, "inner": 5}


def record_layers(*options, sleep_ms=0):
    return record_unchanged(build("layers"), sleep_ms, options=options)


def only(calls, names):
    return {name: calls[name] for name in names}


def test_default_is_own_modules_and_their_library_calls(compiler, kind):
    trace = record_unchanged(build("layers", compiler, kind))
    assert only(trace.calls("layers"), PROGRAM) == PROGRAM
    assert only(trace.calls("plugin.so"), PLUGIN) == PLUGIN
    assert only(trace.calls(), ["getppid", "qsort", "mcount", "__fentry__"]) == {
        "getppid": 7, "qsort": 1, "mcount": 0, "__fentry__": 0}
    paths = trace.paths()
    assert sum(count for path, count in paths.items() if path.endswith("aside>qsort>compare")) == 1


@pytest.mark.parametrize("options, expected", [
    (["-f", "outer"], {"outer": 3}),
    (["-f", "*outer"], {"outer": 3, "plugin_outer": 1}),
    (["-f", "middle", "-f", "sl?w"], {"middle": 6, "slow": 1}),
    (["-f", "inner"], {"inner": 19}),
    (["-f", "inner@layers"], {"inner": 14}),
    (["-f", "*ner@plug*"], {"inner": 5}),
    (["-f", "*outer", "--notrace", "plugin_*"], {"outer": 3}),
    (["--notrace", "outer", "-f", "outer", "-f", "slow"], {"slow": 1}),
    (["-f", "inner", "--notrace", "*@plugin.so"], {"inner": 14}),
    (["-f", "getppid"], {"getppid": 7}),
], ids=str)
def test_globs_select_exactly(options, expected):
    assert record_layers(*options).calls() == expected


def test_notrace_alone_keeps_the_rest():
    calls = record_layers("--notrace", "middle", "--notrace", "getppid").calls()
    assert only(calls, ["middle", "getppid", "outer", "qsort"]) == {
        "middle": 0, "getppid": 0, "outer": 3, "qsort": 1}


def test_glob_matches_mangled_and_demangled_names():
    program = build("namespaced")
    for glob in ["shapes::Square::area", "shapes::*::area", "_ZNK6shapes6Square4areaEv"]:
        (name, calls), = record(program, options=["-f", glob]).calls().items()
        assert name.startswith("shapes::Square::area") and calls == 3


def test_unmatched_glob_is_reported_with_near_misses():
    trace = record_layers("-f", "midle", "-f", "outer")
    assert "midle" in trace.result.stderr and "middle" in trace.result.stderr
    assert trace.calls() == {"outer": 3}


def test_glob_that_only_a_later_module_matches_is_not_reported():
    assert "plugin_outer" not in record_layers("-f", "plugin_outer").result.stderr


def test_no_libcalls():
    trace = record_layers("--no-libcalls")
    assert only(trace.calls(), ["getppid", "qsort", "puts"]) == dict(getppid=0, qsort=0, puts=0)
    assert only(trace.calls("layers"), PROGRAM) == PROGRAM


@pytest.mark.parametrize("flags", [
    [], ["-fno-plt"], ["-Wl,-z,now"], ["-fno-plt", "-Wl,-z,now,-z,relro"],
    ["-fcf-protection=full", "-Wl,-z,ibtplt"],
], ids=str)
def test_library_calls_are_timed_leaves_however_they_are_bound(compiler, flags):
    trace = record_unchanged(build("layers", compiler, flags=flags))
    row = trace.functions()["getppid"]
    assert (row["calls"], row["timed_calls"]) == (7, 7)
    assert not any("puts>" in path for path in trace.paths())


def test_lib_traces_inside_libc_and_counts_each_call_once():
    trace = record_layers("--lib", "libc.so*")
    assert only(trace.calls(), ["getppid", "outer"]) == {"getppid": 7, "outer": 3}
    assert any("main>aside>qsort>qsort_r>" in path and path.endswith(">compare")
               for path in trace.paths())
    trace.check()


def test_depth_counts_traced_calls():
    selection = ["-f", "main", "-f", "outer", "-f", "middle", "-f", "inner@layers"]
    assert record_layers(*selection, "--depth", "1").paths() == {"main": 1}
    assert record_layers(*selection, "--depth", "2").paths() == {
        "main": 1, "main>outer": 3, "main>inner": 2}


def test_under_keeps_the_function_and_what_it_calls():
    assert record_layers("--under", "middle").paths() == {"middle": 6, "middle>inner": 12}
    assert record_layers("--under", "outer", "--under", "plugin_*").calls() == {
        "outer": 3, "middle": 6, "inner": 17, "plugin_outer": 1}


@pytest.mark.parametrize("limit, limit_ns", [("100ms", 100e6), ("0.05S", 50e6)])
def test_min_time_keeps_long_calls_and_their_callers(limit, limit_ns):
    trace = record_layers("--min-time", limit, sleep_ms=150)
    rows = trace.functions("--raw")
    assert {"main", "slow", "nanosleep"} <= rows.keys()
    assert all(row["min_ns"] >= limit_ns for row in rows.values() if row["timed_calls"])
    trace.check()


def test_space_around_a_value_is_no_part_of_it():
    """As from "$(cat FILE)", where the file has Windows line ends."""
    trace = record(build("calls"), 10, options=["-f", " leaf\r", "--depth", "1\r"])
    assert trace.calls() == {"leaf": 10}
    assert list(trace.functions("-f", "leaf \r")) == ["leaf"]
    assert "leaf" in probewire("hist", "--trace", "leaf bits 2\r", build("calls"), 10).stdout
