"""`hist` on functions: what is a sample and what is a gap, however calls begin and end."""
import shutil

import pytest

from harness import HAZARDS, build, header, probewire, run
from histograms import MS, counts, elapsed, measure

# The length of a tick is measured, and so may be off by a little.
CLOCK_ERROR = 1.001


def scene(name, *specs):
    return measure(specs, build("timed"), name)


def test_times_lie_between_the_sleep_and_the_programs_own_measure():
    found, result = scene("naps", "work bits 5")
    work, gaps = found["work"], found["GAP-work"]
    assert counts(found) == {"work": 5, "GAP-work": 4}
    assert work["slots"][0]["avg_ns"] >= 4 * MS and gaps["slots"][0]["avg_ns"] >= 9 * MS
    assert work["max_ns"] <= max(elapsed(result)) * CLOCK_ERROR
    assert work["mean_ns"] * 5 <= sum(elapsed(result)) * CLOCK_ERROR


def test_span_runs_from_the_latest_start_to_the_first_end():
    found, result = scene("points", "span START tick End tock", "beat start tick end tick")
    span = found["span"]
    assert counts(found) == {"span": 3, "GAP-span": 2, "beat": 5, "GAP-beat": 5}
    assert span["unended"] == 3
    assert 2 * MS <= span["slots"][0]["avg_ns"]
    assert span["max_ns"] <= max(elapsed(result)) * CLOCK_ERROR
    assert found["GAP-span"]["slots"][0]["avg_ns"] >= 4 * MS


def test_recursive_calls_are_samples_and_gaps_lie_between_the_outermost():
    found, result = scene("recursion", "descend")
    assert counts(found) == {"descend": 300, "GAP-descend": 2}
    assert MS <= found["descend"]["slots"][0]["avg_ns"]
    assert found["descend"]["max_ns"] <= max(elapsed(result)) * CLOCK_ERROR


def test_exception_and_longjmp_leave_starts_without_ends():
    found, result = scene("escapes", "fragile")
    assert counts(found) == {"fragile": 4, "GAP-fragile": 3}
    assert found["fragile"]["unended"] == 2
    assert found["fragile"]["max_ns"] <= max(elapsed(result)) * CLOCK_ERROR


def test_coroutine_keeps_its_own_start_on_any_thread():
    found, result = scene("coroutines", "yield bits 5")
    slots = found["yield"]["slots"]
    assert (found["yield"]["count"], found["yield"]["unended"]) == (2, 0)
    assert found["yield"]["max_ns"] >= 30 * MS
    assert slots[0]["from_ns"] <= elapsed(result)[0] * CLOCK_ERROR


def test_coroutines_that_copy_one_stack_keep_their_own_starts():
    found, _ = scene("copies", "yield bits 5")
    assert (found["yield"]["count"], found["yield"]["unended"]) == (6, 2)
    assert found["yield"]["slots"][0]["avg_ns"] >= 20 * MS


def test_forked_child_inherits_no_start_and_no_end():
    found, _ = scene("forks", "split", "tick")
    assert counts(found) == {"split": 1, "GAP-split": 0, "tick": 3, "GAP-tick": 1}


def test_each_cpu_has_its_own_figures():
    found, result = scene("cpus", "tick")
    expected = [tuple(map(int, line.split())) for line in result.stdout.splitlines()]
    assert [(part["cpu"], part["count"]) for part in found["tick"]["cpus"]] == expected


def test_dead_threads_leave_their_memory_to_new_ones():
    found, result = scene("churn", "tick")
    before, after = map(int, result.stdout.split())
    assert counts(found) == {"tick": 600, "GAP-tick": 0}
    assert after - before < 300 * 16  # pages; a thread's marks span 512


def test_no_sample_is_lost_under_threads(compiler, kind):
    found, result = measure(["fib", "leaf", "worker"], build("calls", compiler, kind), 200_000, 6)
    assert sum(found[name]["count"] for name in ["fib", "leaf", "worker"]) == int(
        result.stdout.split()[1])
    assert found["GAP-leaf"]["count"] == found["leaf"]["count"] - 6


def test_glob_gives_a_histogram_for_each_function_that_ran():
    found, _ = scene("points", "t[io]ck", "all bits 0 start *ck", "coarse bits 0 start tick")
    assert {name: count for name, count in counts(found).items() if "GAP" not in name} == {
        "tick": 6, "tock": 7, "all:tick": 6, "all:tock": 7, "coarse": 6}
    assert (found["tick"]["bits"], found["coarse"]["bits"]) == (3, 0)


def test_finds_functions_in_system_libraries_and_children():
    found, _ = measure(["nanosleep", "work"], "sh", "-c", f"{build('timed')} naps; exit 3",
                       status=3)
    assert (found["nanosleep"]["count"], found["work"]["count"]) == (10, 5)


@pytest.mark.parametrize("spec, complaint", [
    ("", "needs a name"),
    ("work bits 6", "from 0 to 5"),
    ("work bits -1", "from 0 to 5"),
    ("work bits", "must follow 'bits'"),
    ("work bits 1 BITS 2", "given twice"),
    ("work until tick", "'until' is not one of"),
    ("'work", "quote is not closed"),
    ("work end tick key id", "both tracepoints"),
    ("span start tick end work value size", "work is a function"),
    ("wor* value size", "plain name of one function"),
    ("net:send", "does not return"),
    ("_setjmp", "must see its real return address"),
])
def test_refuses_before_the_program_starts(spec, complaint):
    result = probewire("hist", "--trace", spec, "--", build("timed"), "naps", status=125)
    assert complaint in result.stderr and result.stdout == ""


def test_name_that_never_matches_fails_with_near_misses():
    result = probewire("hist", "--trace", "worj", "--", build("timed"), "forks", status=125)
    assert "--trace 'worj' matched no function; did you mean" in result.stderr
    assert "'work'" in result.stderr


@pytest.mark.parametrize("seed", range(3))
def test_scribbled_memory_gives_an_error_or_possible_figures(seed):
    result = probewire("hist", "--trace", "work", build("scribbler"), seed, "leave", status=None)
    assert (result.status, "wrote over" in result.stderr, "GAP-work" in result.stdout) in [
        (125, True, False), (0, False, True)]


LIGHT_HAZARDS = ["abi_avx", "abi_ipa_ra", "jump_fiber_migrate", "jump_tail_mutual", "proc_vfork",
                 "signal_preemptive_switch", "signal_timer_storm", "unwind_throw_deep"]


@pytest.mark.parametrize("source", [
    pytest.param(source, id=source.stem,
                 marks=[] if source.stem in LIGHT_HAZARDS else [pytest.mark.heavy])
    for source in sorted(HAZARDS.glob("*.c*")) if header(source)["calls"]
])
def test_hazard_runs_unchanged_and_every_call_is_accounted_for(source):
    fields = header(source)
    program = build(source.name, *fields["compilers"][:1])
    status = int(*fields["exit"] or [0])
    if fields["plugin"]:
        shutil.copy(program.with_name("plugin.so"), ".")

    found, result = measure(["*"], program, status=status)
    assert result.stdout == run(program, status=status).stdout
    for name, calls in (pair.split("=") for pair in fields["calls"]):
        rows = [row for shown, row in found.items() if shown.partition("#")[0] == name]
        if rows or name not in fields["may-skip"]:
            assert sum(row["count"] + row["unended"] for row in rows) == int(calls), name
            assert source.stem != "signal_timer_storm" or not rows[0]["unended"]


def total(histogram):
    return sum(slot["count"] * slot["avg_ns"] for slot in histogram["slots"])


def test_value_takes_an_argument_or_the_result(compiler):
    specs = ["n bits 5 start fib value n", "r bits 5 start fib value return", "fib"]
    found, _ = measure(specs, build("calls", compiler), 4000)

    def calls_of(n):
        return [n] + (calls_of(n - 1) + calls_of(n - 2) if n >= 2 else [])

    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    arguments = calls_of(15)
    assert [found[name]["count"] for name in ["n", "r", "fib"]] == [len(arguments)] * 3
    assert total(found["n"]) == sum(arguments)
    assert total(found["r"]) == sum(map(fib, arguments))


def test_value_takes_the_result_of_a_function_that_is_not_timed():
    found, _ = measure(["fib value return"], build("calls"), 4000)
    assert counts(found) == {"fib": 1973} and found["fib"]["max_ns"] == 610


def test_value_that_is_no_argument_names_those_that_are():
    result = probewire("hist", "--trace", "fib value m", "--", build("calls"), 4000, status=125)
    assert "value 'm'" in result.stderr and "(n)" in result.stderr
