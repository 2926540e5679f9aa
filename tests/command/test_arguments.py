"""record --args and --stack."""
import csv
import json
import shutil
from pathlib import Path

import pytest

from exports import babeltrace, export, folded, page_data, perfetto
from harness import (COMPILERS, HAZARDS, assert_declared_calls, build, header, probewire, record,
                     record_unchanged, run)
from library import build_with_library

ALL = ["--args", "*"]


def fields(events, name, kind="entry"):
    return [event["fields"] for event in events if (event["name"], event["kind"]) == (name, kind)]


def call(events, name):
    (arguments,), (result,) = fields(events, name), fields(events, name, "exit")
    return arguments | result


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_values_by_the_abi(compiler, kind, level):
    trace = record_unchanged(build("arguments", compiler, kind, [level]), options=ALL)
    trace.check()
    events = trace.replay()
    expected = {
        "integers": {"a": -1, "b": 65535, "c": -3, "d": 2**64 - 1, "e": True, "f": "RED", "g": -7,
                     "h": -8, "return": 65515},
        "reals": {"x": 1.5, "n": 2, "y": 0.25, "return": 3.25},
        "in_registers": {"m.id": 1, "m.weight": 2.5, "m.size": 3.5, "f.low": 5, "f.high": -9,
                         "return.id": -3, "return.weight": 5, "return.size": 7},
        "in_memory": {"before": 1, "w.a": 10, "w.b": 20, "w.c": 30, "after": 3, "return.a": 11,
                      "return.b": 23, "return.c": 32},
        "ignores": {"unused": 11, "used": 21, "return": 21},
        "first_half": {"p.a": 51, "p.b": 52, "return": 51},
        "second_half": {"p.a": 61, "p.b": 62, "return": 62},
        "getenv": {"name": "NO_SUCH_VARIABLE", "return": None},
    }
    if (compiler, level) == ("clang", "-O2"):
        # These are not passed.
        del expected["ignores"]["unused"]
        del expected["first_half"]["p.b"], expected["second_half"]["p.a"]
        if kind == "pg":
            # Around mcount, clang does not describe all of a struct.
            shown = call(events, "in_registers")
            assert shown["m.size"] == 3.5 and shown.items() <= expected.pop("in_registers").items()
    assert {name: call(events, name) for name in expected} == expected

    strings = ["hi\033[2J", None, 16, "x" * 256 + "...", "xxx...", "xx"]
    assert fields(events, "text") == [{"s": s} for s in strings]
    assert fields(events, "text", "exit") == [{"return": s} for s in strings]

    for varying, shown in zip([7, 8], fields(events, "reshaped"), strict=True):
        assert shown["varying"] == varying
        assert shown.items() <= {"unused": 5, "constant": 6, "varying": varying}.items()
    assert all(shown in ({}, {"return": 77}) for shown in fields(events, "reshaped", "exit"))
    assert call(events, "foreign").items() <= {"a": 31, "b": 41, "return": 72}.items()
    assert call(events, "overwrites").items() <= {"a": 2, "b": 3, "return": 3}.items()
    assert call(events, "jumps") == {"n": 1, "return": 2}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_objects(compiler, kind, level):
    events = record_unchanged(build("objects", compiler, kind, [level]), options=ALL).replay()
    right = "a string too long to be held inline"
    assert call(events, "join") == {"left": "left", "right": right, "view": "view", "n": 1,
                                    "return": f"left{right}v"}
    assert call(events, "pass_on") == {"n": 42}
    assert fields(events, "thrower") == [{"n": 1}, {"n": 0}]
    assert fields(events, "thrower", "exit") == [{}, {"return": 5}]


@pytest.mark.parametrize("flags", [["gcc"], ["gcc", "-flto"], ["gcc", "-gstrict-dwarf"], ["clang"]],
                         ids=str)
def test_what_is_assigned_at_once_is_not_taken_for_the_argument(flags):
    Path("assigns.c").write_text("""
        #define LOCAL static __attribute__((noinline)) void
        struct pair { long a, b; };
        volatile long sink, one = 1;
        LOCAL adds(long n, long v) { n++; sink = n; sink = v; }
        LOCAL sets(long n, long v) { n = 7; sink = n; sink = v; }
        LOCAL copies(long n, long v) { n = v; sink = n; }
        LOCAL fills(struct pair p, long v) { p.b = v; sink = p.a; sink = p.b; }
        LOCAL reads(long n, long v) { sink = n; sink = v; }
        int main(void) {
            adds(10, one), sets(one + 9, one), copies(one + 9, one), reads(10, one);
            fills((struct pair){ one + 19, one + 29 }, one);
        }""")
    run(*flags, "-O2", "-g", "assigns.c")
    events = record("./a.out", options=ALL).replay()
    for name in ["adds", "sets", "copies", "fills", "reads"]:
        assert call(events, name).items() <= {"n": 10, "v": 1, "p.a": 20, "p.b": 30}.items(), name
    assert call(events, "adds")["v"] == 1
    if flags == ["gcc"]:
        assert call(events, "reads") == {"n": 10, "v": 1}


def test_text():
    trace = record(build("arguments"), options=[*ALL, "--no-waits"])
    text = probewire("replay", trace.path).stdout
    assert "reals(x=1.5, n=2, y=0.25) = 3.25;" in text
    assert "f.high=-9) = {id=-3, weight=5, size=7};" in text
    assert "text(s=0x10) = 0x10;" in text
    assert "} = 301 /* nap */" in text
    assert "\033" not in text


REALS = {"x": 1.5, "n": 2, "y": 0.25}


def reals_trace():
    return record(build("arguments"),
                  options=["-f", "reals", *ALL, "--stack", "reals", "--no-waits"])


def test_exports():
    trace = reals_trace()
    stack = call(trace.replay(), "reals")["stack"]
    events = json.loads(export(trace, "chrome").read_bytes())["traceEvents"]
    assert [event["args"] for event in events if event["ph"] in "BE"] == [
        REALS | {"stack": stack}, {"return": 3.25}]
    row, = csv.DictReader(export(trace, "csv").read_text().splitlines())
    assert json.loads(row["fields"]) == REALS | {"stack": stack, "return": 3.25}
    slow, = page_data(trace)["slow_calls"]
    assert slow["values"] == "(x=1.5, n=2, y=0.25) = 3.25"
    assert slow["stack"][0].startswith("main at arguments.c:")
    assert folded(trace, "--measure", "stacks") == {";".join([*reversed(stack), "reals"]): 1}


def test_an_ongoing_call_keeps_its_arguments_in_chrome():
    trace = record(build("arguments"), options=["-f", "nap", "--args", "nap"])
    since = trace.replay()[-1]["time_ns"] - trace.info()["start_ns"] - 1000
    events = json.loads(export(trace, "chrome", "--since", f"{since}ns").read_bytes())
    entry, = (event["args"] for event in events["traceEvents"] if event["ph"] == "B")
    # The block that holds the entry need not be read.
    assert entry in ({"ms": 300, "start": "ongoing"}, {"start": "ongoing"})


@pytest.mark.heavy
def test_other_readers_find_values_and_stacks():
    trace = reals_trace()
    for to, prefix in [("perfetto", "debug"), ("chrome", "args")]:
        assert perfetto(export(trace, to), "select " + ", ".join(
            f"extract_arg(arg_set_id, '{prefix}.{key}')" for key in ["n", "return", "stack[0]"]
        ) + " from slice") == [(2, "3.25", "main")]
    (_, entry, arguments), (_, end, result) = babeltrace(export(trace, "ctf"))
    assert (entry, end) == ("func_entry", "func_exit")
    assert 'frames = [ [0] = "main", ' in arguments
    assert 'name = "reals", how = "call", values = { x = 1.5, n = 2, y = 0.25 }' in arguments
    assert "values = { return = 3.25 }" in result


def test_written_bytes_are_shown_whole_and_quoted():
    trace = record("cat", input='a\0"b\\\n\U000e0041',
                   options=["-f", "write", "--args", "write", "--no-waits"])
    assert call(trace.replay(), "write")["buffer"] == 'a\0"b\\\n\U000e0041'
    assert r'buffer="a\x00\"b\\\n\xf3\xa0\x81\x81", size=10) = 10' in \
        probewire("replay", trace.path).stdout
    row, = csv.DictReader(export(trace, "csv").read_text().splitlines())
    assert json.loads(row["fields"]) == call(trace.replay(), "write")
    assert rb'a\x00"b' in export(trace, "perfetto").read_bytes()


def test_only_on_request():
    events = record(build("arguments"), options=["--args", "reals"]).replay()
    assert {event["name"] for event in events if event["fields"]} == {"reals"}
    assert fields(events, "integers") == [{}]


@pytest.mark.parametrize("level", ["-g0", "-g1"])
def test_types_by_hand(level):
    program = build("arguments", flags=[level])
    assert "no debug information" in record(program, options=["--args", "reals"]).result.stderr
    trace = record(program, options=["--args", "reals(float x, INT, double y) -> float"])
    assert call(trace.replay(), "reals") == {"x": 1.5, "arg1": 2, "y": 0.25, "return": 3.25}


@pytest.mark.parametrize("text", ["", "f(", "f(thing x)", "f(long double)", "f(int) int",
                                  "f(int n) if m > 1", "f if >", "f(char t[n], int n)",
                                  "f(char t[n])", "f(int t[n], size_t n)"])
def test_nonsense_is_refused(text):
    assert probewire("record", "--args", text, "--", "true", status=None).status != 0


def test_filter():
    events = record(build("arguments"), options=["--args", "nap if ms > 0"]).replay()
    assert call(events, "nap") == {"ms": 300, "return": 301}


def test_a_filter_that_names_no_argument_is_reported():
    trace = record(build("arguments"), options=["-f", "nap", "--args", "nap if sm > 0"])
    assert "not applied: nap has no field 'sm' (it has ms)" in trace.result.stderr


def test_an_alignment_that_the_debug_information_omits():
    Path("wide.c").write_text(
        "struct odd { long a, b, c; }; struct wide { _Alignas(16) long a, b, c; };"
        "void take(struct odd odd, struct wide wide) {}"
        "int main(void) { take((struct odd){ 1, 2, 3 }, (struct wide){ 4, 5, 6 }); }")
    run("gcc", "-gdwarf-4", "-gstrict-dwarf", "wide.c", "-o", "wide")
    shown = call(record("./wide", options=["--args", "take"]).replay(), "take")
    assert shown["odd.c"] == 3 and shown.get("wide.a", 4) == 4


@pytest.mark.parametrize("condition, kept", [
    ("return > 300", [300]), ("return == 1 || ms == 300", [0, 300]), ("return && ms < 1", [0]),
    ("return < 0", [])])
@pytest.mark.parametrize("options", [[], ["-f", "nap"], ["--depth", "9"]], ids=str)
def test_filter_on_the_result(condition, kept, options):
    trace = record_unchanged(build("arguments"),
                             options=["--args", f"nap if {condition}", *options])
    trace.check()
    events = trace.replay()
    assert fields(events, "nap") == [{"ms": ms} for ms in kept]
    assert fields(events, "nap", "exit") == [{"return": ms + 1} for ms in kept]
    assert not any("nap>" in path for path in trace.paths())


def test_filters_on_text_and_on_a_member_of_the_result():
    events = record(build("arguments"), options=["--args", "text if return ~ 'xx*' && s != xx",
                                                 "--args", "in_* if return.a == 12"]).replay()
    assert [len(shown["s"]) for shown in fields(events, "text")] == [259, 6]
    assert not fields(events, "in_memory") and fields(events, "in_registers")


def test_the_pointer_minus_one_is_found():
    Path("maps.c").write_text("void *map(long n) { return (void *)n; }"
                              "int main(void) { map(-1); map(1); map(-2); }")
    run("gcc", "-g", "maps.c", "-o", "maps")
    events = record("./maps", options=["--args", "map if return == -1"]).replay()
    assert call(events, "map") == {"n": -1, "return": 2**64 - 1}


def test_a_call_without_a_result_passes_its_filter():
    events = record(build("objects"), options=["--args", "thrower if return == 0"]).replay()
    assert fields(events, "thrower") == [{"n": 1}]


def test_values_stay_with_slow_calls():
    program, slow = build("arguments"), ["--min-time", "250ms"]
    for events in record(program, options=ALL + slow).replay(), \
            record(program, options=ALL).replay(*slow):
        assert fields(events, "nap")[-1:] == [{"ms": 300}]
        assert fields(events, "nap", "exit")[-1:] == [{"return": 301}]


@pytest.mark.parametrize("traced", [[], ["-f", "innermost"]])
def test_stack(traced):
    trace = record_unchanged(build("arguments"),
                             options=[*traced, "--stack", "innermost", "--args", "innermost"])
    trace.check()
    by_n = {shown["n"]: shown["stack"] for shown in fields(trace.replay(), "innermost")}
    assert by_n[1][:2] == ["middle", "main"] and by_n[1][-1] == "_start"
    assert by_n[2] == by_n[1][1:]  # reached by a jump
    assert "/* from middle at arguments.c:" in probewire("replay", trace.path).stdout


def test_a_stack_names_its_frames_as_well_as_the_heap_does():
    [alone], [beside] = (
        fields(record(build("heap_story"), options=["--stack", "drop", *heap]).replay(), "drop")
        for heap in [[], ["--heap"]])
    assert alone["stack"] and alone == beside


def test_stack_at_an_event():
    trace = record(build_with_library("typed_events", flags=["-O0"]),
                   options=["-e", "net:*", "--stack", "net:send"])
    sends = fields(trace.replay(), "net:send", "event")
    assert [shown["fd"] for shown in sends] == [-1, 0, 1]
    assert all(shown["stack"][:2] == ["transmit", "main"] for shown in sends), sends
    assert fields(trace.replay(), "net:idle", "event") == [{}]
    (stack, count), = folded(trace, "--measure", "stacks").items()
    assert "main;transmit;" in stack and stack.endswith(";net:send") and count == 3
    assert export(trace, "csv").read_text().count('""stack"": [""transmit""') == 3


def test_threads_and_many_blocks():
    trace = record_unchanged(build("calls"), 200_000, 2, options=["--args", "leaf"])
    trace.check()
    text = probewire("replay", trace.path).stdout
    assert text.count("leaf(sum=") == trace.calls()["leaf"]
    assert "leaf()" not in text


def test_every_value_of_a_long_run():
    events = record(build("two_arguments"), 40_000, options=["--args", "mix"]).replay()
    total = 1
    for i, (shown, result) in enumerate(zip(fields(events, "mix"), fields(events, "mix", "exit"))):
        assert shown == {"sum": total, "i": i}
        assert result == {"return": (total := (total * 33 + i) % 65536)}
    assert i == 39_999


@pytest.mark.heavy
@pytest.mark.parametrize("source", [source for source in sorted(HAZARDS.glob("*.c*"))
                                    if header(source)["calls"]], ids=lambda source: source.stem)
def test_hazard(source):
    expected = header(source)
    program = build(source.name, (expected["compilers"] or ["gcc"])[0])
    if expected["plugin"]:
        shutil.copy(program.with_name("plugin.so"), ".")
    trace = record_unchanged(program, options=[*ALL, "--stack", "*"],
                             status=int(*expected["exit"] or [0]))
    assert_declared_calls(trace, source.name)
