"""Libraries that come and go get their own names, from their constructors on."""
import shutil

import pytest

from harness import build, record


def plugin(function):
    return build("reloader", flags=["-shared", "-fPIC", f"-DNAME={function}"])


def test_library_at_a_reused_address_gets_its_own_names():
    for name in ["apple", "berry"]:
        shutil.copy(plugin(name), f"{name}.so")
    trace = record(build("reloader"), "./apple.so", "./berry.so", "./apple.so")
    assert len(set(trace.result.stdout.split())) == 1, "the address was not reused"
    apple, berry = trace.calls("apple.so"), trace.calls("berry.so")
    assert [apple[name] for name in ["construct", "run", "apple", "berry"]] == [2, 2, 42, 0]
    assert [berry[name] for name in ["construct", "run", "apple", "berry"]] == [1, 1, 0, 21]


def test_library_rewritten_in_place_gets_its_new_names():
    script = "; ".join(f"cp {plugin(name)} same.so; {build('reloader')} ./same.so"
                       for name in ["apple", "berry"])
    calls = record("sh", "-ec", script).calls("same.so")
    assert (calls["apple"], calls["berry"]) == (11, 11)


def test_trace_reads_the_same_without_the_binaries(tmp_path):
    program = tmp_path / "calls"
    shutil.copy(build("calls"), program)
    trace = record(program, 10)
    before = trace.report()
    program.unlink()
    assert trace.report() == before and trace.calls()["leaf"] == 10


def test_each_of_many_libraries_that_stay_loaded_gets_its_own_calls():
    library = build("functions.S", flags=["-shared", "-DCOUNT=3"])
    for number in range(100):
        shutil.copy(library, f"plugin-{number}.so")
    rows = record(build("shapes"), "modules", 100).report()["functions"]
    assert {row["module"] for row in rows if row["name"] == "f1" and row["calls"] == 1} == {
        f"plugin-{number}.so" for number in range(100)}
    assert [row["calls"] for row in rows if row["name"] == "malloc"] == [300]


@pytest.mark.parametrize("name", ["two\nlines", r"one\012line"])
def test_any_file_name_is_traced(name):
    assert record(shutil.copy(build("calls"), f"./{name}"), 10).calls()["leaf"] == 10
