"""USDT both ways: other programs' probes in our traces, and our tracepoints in gdb."""
import re
from pathlib import Path

import pytest

from harness import Trace, build, probewire_json, record, record_unchanged, run
from library import build_with_library, counts, events


@pytest.mark.parametrize("functions", [[], ["-f", "*"]], ids=["alone", "among calls"])
def test_probes_in_awkward_places(compiler, functions):
    trace = record_unchanged(build("usdt", compiler), options=[
        "-e", "odd:first(element, string text)", "-e", "odd:*", *functions])
    assert events(trace) == [
        ("odd:first", {"element": 30, "text": "text"}), ("odd:second", {}),
        ("odd:first", {"element": 0, "text": None}), ("odd:second", {}),
        ("odd:state", {"arg0": 5, "arg1": 0x12, "arg2": -7, "arg3": -20, "arg4": -1}),
        ("odd:loop", {"arg0": 3}), ("odd:loop", {"arg0": 1}), ("odd:last", {"arg0": 9})]
    assert "semaphore 1\n" in trace.result.stderr
    assert re.search("odd:hemmed at .* skipped: .* too close", trace.result.stderr)
    assert re.search("odd:vector at .* skipped: .* general register", trace.result.stderr)


def test_stacks():
    trace = record_unchanged(build("usdt"), options=["-e", "odd:*", "--stack", "odd:[fs][it]*"])
    assert [shown.get("stack", [])[:2] for _, shown in events(trace)] == [
        ["first_bytes", "main"], [], ["first_bytes", "main"], [], ["keeps_state", "main"], [], [],
        []]
    assert "--stack" not in trace.result.stderr


def test_probes_are_listed_but_recorded_only_on_request():
    program = build("usdt")
    trace = record(program)
    assert not counts(trace) and "semaphore 0\n" in trace.result.stderr
    assert len(probewire_json("list", program)["events"]) == 7
    rows = probewire_json("list", "-e", "odd", program)["events"]
    assert [row["name"] for row in rows if row["reason"]] == ["odd:hemmed", "odd:vector"]


def test_python_without_root(ordinary_user):
    Path("script.py").write_text("import json, csv\ntry: import jsonx\nexcept ImportError: pass\n")
    run("./probewire", "record", "-e",
        'python:import__find__load__done(string name, found) if name == json || name ~ "*nx"',
        "--", "/usr/bin/python3", "-S", "script.py", **ordinary_user)
    assert [fields for _, fields in events(Trace(Path("probewire.trace")))] == [
        {"name": "json", "found": 1}, {"name": "jsonx", "found": 0}]


def test_exceptions_in_libstdcxx():
    trace = record_unchanged(build("usdt_throws"), options=["-e", "libstdcxx:*"])
    assert counts(trace) == {"libstdcxx:throw": 3, "libstdcxx:rethrow": 3, "libstdcxx:catch": 6}
    assert len({fields["arg1"] for _, fields in events(trace)}) == 1  # the type that was thrown


@pytest.mark.heavy
def test_queries_in_postgres(ordinary_user):
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    run(tools / "initdb", "--no-sync", "-D", "data", **ordinary_user)
    result = run("./probewire", "record", "-e", "query__start(string sql)", "-e", "postgresql:*",
                 "--", tools / "postgres", "--single", "-F", "-D", "data", "postgres",
                 input="select 6 * 7;\n", **ordinary_user)
    assert '"42"' in result.stdout
    recorded = events(Trace(Path("probewire.trace")))
    assert ("postgresql:query__start", {"sql": "select 6 * 7;\n"}) in recorded
    assert len({name for name, _ in recorded}) > 20


@pytest.mark.parametrize("flags", [[], ["-O0"], ["-flto", "-Wl,--gc-sections"]], ids=str)
def test_gdb_receives_our_values(compiler, flags):
    program = build_with_library("typed_events", compiler, ["-DPWIRE_USDT", *flags])
    commands = ["set debuginfod enabled off", "break -probe-stap net:send",
                "break -probe-stap file:open", "run",
                'printf "got %d %lu\\n", $_probe_arg0, $_probe_arg1', "delete 1", "continue",
                'printf "got %s %d\\n", $_probe_arg0, $_probe_arg1']
    result = run("gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), program)
    assert re.findall("^got (.*)", result.stdout, re.M) == ["-1 1000", "/lib/libc.so 8192"]
