"""report, replay, info and check, on traces whose every time is known."""
import collections
import csv
import json
import os
import pty
import random
import signal

import pytest

from harness import ROOT, Trace, probewire
from synthetic import (EXIT, EXTENDED, FILTERED, LEFT_OPEN, LOST, NOTE, PAUSE, PID, PROCESS, SOURCE,
                       START_NS, SUSPEND, TAIL_RETURN, THREAD, UNWIND, VANISH, Thread, block,
                       moved_to_thread, pieces, record, save, write)

FOREVER = 1 << 61


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def small_thread():
    return (Thread().enter("main").enter("parse", 10).call("lex", 20, 5).call("lex", 40, 5).close(5)
            .call("emit", 30_000, 15).close(100))


def random_thread(seed, functions=6, calls=400, deltas=(0, 0, 1, 7, 30, 254, 255, 9000)):
    dice, depth = random.Random(seed), 0
    thread = Thread(f"t{seed}", start=dice.randrange(1000))
    while calls or depth:
        if calls and (depth == 0 or dice.random() < 0.5):
            thread.enter(f"f{dice.randrange(functions)}", dice.choice(deltas))
            calls, depth = calls - 1, depth + 1
        else:
            thread.close(dice.choice(deltas), dice.choice([0, 0, 0, TAIL_RETURN, UNWIND, VANISH]))
            depth -= 1
    return thread


def expected_profile(threads, since=0, until=FOREVER):
    """(calls, timed calls, total, self, min, max) by name, worked out the slow way."""
    since, until = START_NS + since, START_NS + until
    calls, total, own = (collections.Counter() for _ in range(3))
    durations = collections.defaultdict(list)
    for thread in threads:
        now, stack = thread.start, []
        for op, delta, _, name in thread.events:
            seen = max(0, min(now + delta, until) - max(now, since))
            total.update({name: seen for name, _ in stack})
            own.update({name: seen for name, _ in stack[-1:]})
            now += delta
            if op is None:
                stack.append((name, now))
                calls[name] += since <= now < until
            else:
                name, entered = stack.pop()
                if op <= UNWIND and since <= entered and now < until:
                    durations[name].append(now - entered)
    return {name: (calls[name], len(durations[name]), total[name], own[name],
                   min(durations[name], default=None), max(durations[name], default=None))
            for name in calls + total}


def profile(trace, *options):
    return {name: pick(row, "calls", "timed_calls", "total_ns", "self_ns", "min_ns", "max_ns")
            for name, row in trace.functions(*options).items()}


def graph(trace, *options):
    return [line.partition("| ")[2] for line in
            probewire("replay", trace.path, *options).stdout.splitlines()[1:]]


@pytest.mark.parametrize("layout", [dict(), dict(block_events=1), dict(ticks_per_ns=3),
                                    dict(block_events=37, stack_every=4)], ids=str)
def test_report_agrees_with_a_model_over_any_time_range(layout):
    threads = [random_thread(seed, functions) for seed, functions in enumerate([3, 6, 400])]
    trace = write(*threads, **layout)
    trace.check()
    assert profile(trace) == expected_profile(threads)
    dice = random.Random(1)
    for _ in range(8):
        since, until = sorted(dice.sample(range(900_000), 2))
        assert (profile(trace, "--since", f"{since}ns", "--until", f"{until}ns")
                == expected_profile(threads, since, until))


def test_blocks_unpacked_ahead_give_the_same_report():
    threads = [random_thread(seed, calls=30_000, deltas=(0, 3, 300)) for seed in range(2)]
    rows = write(*threads, block_events=9000).functions()
    assert rows == write(*threads, block_events=1000).functions()
    assert sum(row["calls"] for row in rows.values()) == 60_000


@pytest.mark.parametrize("clock_id", [0, 1])
def test_corrected_times_add_up_along_the_tree(clock_id):
    trace = write(*map(random_thread, range(3)), cost_ps=9400, clock=clock_id, block_events=50)
    nodes = trace.report("--tree")["tree"]
    below = collections.Counter()
    for node in reversed(nodes):
        assert node["total_ns"] == node["self_ns"] + below.pop(node["depth"] + 1, 0)
        below[node["depth"]] += node["total_ns"]
    assert below[0] == sum(row["self_ns"] for row in trace.functions().values())
    assert below[0] < sum(row["self_ns"] for row in trace.functions("--raw").values())


@pytest.mark.parametrize("clock_id, step", [(0, 1), (0, 40), (1, 100_000)])
def test_probe_cost_is_taken_out_without_bias_however_coarse_the_clock(clock_id, step):
    dice, thread, now = random.Random(2), Thread().enter("main"), 0

    def elapse(work):
        nonlocal now
        before, now = now, now + dice.uniform(0, 2 * work) + 900.5
        return int(now // step - before // step) * step

    for _ in range(40_000):
        thread.enter("tiny", elapse(900)).close(elapse(300))
    rows = write(thread.close(), cost_ps=900_500, clock=clock_id).functions()
    assert rows["tiny"]["self_ns"] == pytest.approx(40_000 * 300, rel=0.2 if clock_id else 0.02)
    assert rows["main"]["self_ns"] == pytest.approx(40_000 * 900, rel=0.1 if clock_id else 0.02)


def test_pauses_always_leave_durations_and_filtered_probes_unless_raw():
    trace = write(Thread().enter("f").event(PAUSE, 1000, 900).event(FILTERED, 100, 5).close(50),
                  cost_ps=10_000)
    assert trace.functions("--raw")["f"]["max_ns"] == 250
    assert trace.functions()["f"]["max_ns"] == 250 - (5 + 1) * 10
    assert [event["time_ns"] - START_NS for event in trace.replay()] == [0, 1150]


def test_percentiles_are_near_the_exact_ones():
    thread = Thread()
    for duration in random.Random(3).sample(range(1000, 1_001_000, 1000), 1000):
        thread.call("f", duration)
    row = write(thread).functions()["f"]
    assert pick(row, "min_ns", "mean_ns", "max_ns") == (1000, 500_500, 1_000_000)
    assert pick(row, "p50_ns", "p90_ns", "p99_ns") == pytest.approx((5e5, 9e5, 9.9e5), rel=0.02)


def test_call_with_no_known_end_has_time_but_no_duration():
    trace = write(Thread().enter("open").enter("gone", 5).close(7, VANISH).close(9, LEFT_OPEN))
    assert profile(trace) == {"open": (1, 0, 21, 14, None, None), "gone": (1, 0, 7, 7, None, None)}
    assert graph(trace) == ["open() {", "  gone(); /* ended unseen */",
                            "} /* open: still open */"]


@pytest.mark.parametrize("resumer_starts_first", [False, True])
def test_coroutine_that_moves_to_another_thread_is_one_corrected_call(resumer_starts_first):
    first = Thread(start=10).enter("task").call("step", 110, 110).close(100, SUSPEND)
    second = Thread(start=0 if resumer_starts_first else 20)
    second.resume("task", START_NS + 1330 - second.start, age=1320, gap=1000).close(60)
    trace = write(first, second, cost_ps=10_000)
    assert profile(trace, "--raw")["task"] == (1, 1, 1380, 270, 1380, 1380)
    total, own, longest = pick(trace.functions()["task"], "total_ns", "self_ns", "max_ns")
    assert (total, own, longest) == (1350, 250, 1350)
    assert [event["name"] for event in trace.replay()] == [
        "task", "step", "step", "probewire:suspend", "probewire:resume", "task"]


def test_pause_while_a_coroutine_is_suspended_leaves_its_duration():
    thread = (Thread().enter("main").enter("task").close(10, SUSPEND).event(PAUSE, 500, 480)
              .resume("task", 0, age=510, gap=500).close(5).close())
    assert profile(write(thread)) == {"main": (1, 1, 35, 20, 35, 35),
                                      "task": (1, 1, 35, 15, 35, 35)}


def test_lost_events_are_counted_and_shown():
    thread = Thread().enter("f").event(LOST, 1, 7).event(EXTENDED, 1, 99, 2, 5, 6).close()
    assert write(thread).report()["lost_events"] == 7
    assert write(thread, lost=9).report()["lost_events"] == 9
    assert graph(write(thread)) == ["f() {", "  /* 7 events lost */", "} /* f */"]
    assert "lost 7 events" in probewire("report", write(thread).path).stderr


@pytest.mark.parametrize("view", ["report", "replay"])
def test_views_repeat_the_recorders_notes(view):
    trace = write(records=[record(NOTE, "process 7 went untraced")])
    assert "process 7 went untraced" in probewire(view, trace.path).stderr


@pytest.mark.parametrize("options, names", [
    ([], "emit main lex parse"),
    (["--sort", "TOTAL"], "main emit parse lex"),
    (["--sort=calls", "-n1"], "lex"),
    (["-s", "name"], "emit lex main parse"),
    (["--sort", "max", "--min-time", "0.07US"], "main emit parse"),
    (["-f", "l*", "-f", "emit@app"], "emit lex"),
    (["--under", "parse"], "lex parse"),
    (["--notrace", "main", "--depth", "1"], "emit parse"),
])
def test_report_sorts_and_selects_without_changing_a_figure(options, names):
    trace = write(small_thread())
    everything = trace.functions()
    assert trace.report(*options)["functions"] == [everything[name] for name in names.split()]


def test_selection_by_thread_and_process():
    trace = write(Thread("io").call("read", 1), Thread("pool-1").call("work", 1))
    for options, names in [(["-t", "pool*"], {"work"}), (["--thread", PID], {"read"}),
                           (["-p", "app"], {"read", "work"}), (["-p", PID, "-t", "io"], {"read"})]:
        assert set(trace.functions(*options)) == names
    for option in ["--thread", "--process", "-f", "--callers"]:
        assert "matches 'nothing'" in probewire("report", trace.path, option, "nothing").stderr


def test_tree_hangs_a_call_under_its_nearest_shown_caller():
    nodes = write(small_thread()).report("--tree", "--notrace", "parse")["tree"]
    assert [pick(node, "name", "depth", "calls", "total_ns") for node in nodes] == [
        ("main", 0, 1, 30_200), ("emit", 1, 1, 30_000), ("lex", 1, 2, 60)]


def test_callers_include_untraced_ones_and_tail_calls():
    thread = (Thread().call(("cmp", "qsort", 8), 5).call(("cmp", "qsort", 9), 6)
              .enter(("jumper", "main", 4)).call(("cmp", "main", 4), 20).close(0, TAIL_RETURN)
              .call("cmp", 1))
    rows = write(thread).report("--callers", "cmp")["callers"]
    assert [pick(row, "name", "calls", "total_ns") for row in rows] == [
        ("jumper", 1, 20), ("qsort", 2, 11), (None, 1, 1)]


def test_names_are_demangled_and_come_with_their_source():
    trace = write(Thread().call("_ZN2ns3runEi.isra.0", 1),
                  records=[record(SOURCE, 0, "/src/run.cc", 12, 3)])
    assert pick(trace.functions()["ns::run"], "file", "line", "inlined") == ("/src/run.cc", 12, 3)
    assert list(trace.functions("--parameters", "-f", "ns::*")) == ["ns::run(int)"]
    assert "run.cc:12, also inlined at 3 places" in probewire("report", trace.path).stdout


def test_replay_is_an_indented_graph_that_marks_slow_calls():
    assert probewire("replay", write(small_thread()).path).stdout == """\
    Duration  Thread | Call
                 100 | main() {
                 100 |   parse() {
       20 ns     100 |     lex();
       40 ns     100 |     lex();
       75 ns     100 |   } /* parse */
+  30.000 us     100 |   emit();
+  30.200 us     100 | } /* main */
"""


def test_replay_keeps_slow_calls_with_their_callers_and_starts_anywhere():
    trace = write(small_thread())
    assert graph(trace, "--min-time", "30ns") == [
        "main() {", "  parse() {", "    lex();", "  } /* parse */", "  emit();", "} /* main */"]
    assert graph(trace, "--since", "90ns", "--until", "1us") == [
        "main() { /* began earlier */", "  emit(); /* still open */", "} /* main: still open */"]


def test_replay_prints_returns_with_their_place_in_the_caller():
    trace = write(Thread().call(("callee", "caller", 0x22), 1396))
    assert graph(trace, "--returns") == ["caller+0x22/0x50 -> callee (1396 ns)"]


def test_replay_merges_threads_by_time_and_agrees_with_report():
    threads = [random_thread(seed) for seed in range(5)]
    trace = write(*threads, block_events=23)
    events = trace.replay()
    assert [event["time_ns"] for event in events] == sorted(event["time_ns"] for event in events)
    for number, thread in enumerate(threads):
        assert ([event["name"] if event["kind"] == "entry" else None for event in events
                 if event["tid"] == PID + number] == [event[3] for event in thread.events])
    longest = max(event["duration_ns"] or 0 for event in events)
    assert longest == max(row["max_ns"] for row in trace.functions().values())


def test_replay_ends_at_the_stack_where_the_program_died():
    idle = Thread("idle").enter("wait").close(100, LEFT_OPEN)
    dying = Thread("main").enter("main").enter("crash", 50).close(50, LEFT_OPEN).close(0, LEFT_OPEN)
    trace = write(dying, idle, records=[record(EXIT, PID, signal.SIGSEGV, START_NS + 100)])
    assert probewire("replay", trace.path).stdout.endswith("""\
crash() {

process 100 (/bin/app) was killed by SIGSEGV (Segmentation fault)
thread 101 (idle) was in:
  #0  wait
thread 100 (main) was in:
  #0  crash
  #1  main
""")
    assert [event["kind"] for event in trace.replay()] == ["entry"] * 3


def test_exit_belongs_to_the_image_after_an_exec():
    records = [record(EXIT, PID, 3 << 8, START_NS + 9), record(PROCESS, 1, PID, 1, "/bin/next")]
    processes = write(Thread().call("f", 1), records=records).info()["processes"]
    assert [pick(each, "path", "exit_status") for each in processes] == [
        ("/bin/app", None), ("/bin/next", 3)]


@pytest.mark.parametrize("early_ns, status", [(10, 3), (100_000, None)])
def test_exit_in_the_first_tick_is_kept_but_not_an_older_one(early_ns, status):
    records = [record(EXIT, PID, 3 << 8, START_NS - early_ns)]
    process, = write(Thread().call("f", 1), records=records).info()["processes"]
    assert process["exit_status"] == status


def test_deep_stack_takes_output_in_proportion():
    thread, depth = Thread(), 200_000
    thread.events = [(None, 1, (), "dive")] * depth + [(0, 1, (), None)] * depth
    trace = write(thread, block_events=50_000, stack_every=100)
    whole = 2 * depth - 1
    assert profile(trace) == {"dive": (depth, depth, whole, whole, 1, whole)}
    for view in [["replay"], ["report", "--tree"]]:
        lines = probewire(*view, trace.path).stdout.splitlines()
        assert max(map(len, lines)) < 200 and "[+199936] " in lines[depth]


def test_hostile_names_stay_text_in_every_format():
    name = b'=cmd|"a,b"\x1b[2J\n\xff\xe2\x80\xae\xc3\xa9'
    trace = write(Thread(name).call(name, 1), records=[record(SOURCE, 0, name, 1, 0)])
    shown = r'=cmd|"a,b"\x1b[2J\x0a\xff\xe2\x80\xaeé'
    for view in [["report"], ["report", "--tree"], ["replay"], ["info"]]:
        assert shown in probewire(*view, trace.path).stdout
    assert trace.replay()[0]["name"] == name.decode(errors="replace")
    assert list(trace.functions()) == [name.decode(errors="replace")]
    for view in ["report", "replay"]:
        rows = csv.DictReader(probewire(view, trace.path, "--format", "CSV").stdout.splitlines())
        assert next(rows)["name"] == "'" + shown


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    probewire(*arguments, stdout=theirs, env={"PATH": os.environ["PATH"], **environment})
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(1 << 16).decode()


def test_colour_and_pager_are_for_a_terminal_only():
    path = write(small_thread()).path
    paged = on_terminal("replay", path, PAGER="sed s/^/paged:/")
    assert "\x1b[" in paged and paged.startswith("paged:")
    assert "\x1b" not in on_terminal("replay", path, PAGER="", NO_COLOR="1")
    assert "main" in on_terminal("report", path, PAGER="no-such-pager")
    piped = probewire("replay", path, env={**os.environ, "PAGER": "sed s/^/paged:/"}).stdout
    assert "\x1b" not in piped and "paged" not in piped


def test_failure_to_write_is_an_error():
    with open("/dev/full", "w") as full:
        result = probewire("report", write(small_thread()).path, stdout=full, status=1)
    assert "cannot write" in result.stderr


@pytest.mark.parametrize("words, message", [
    ("--format xml", "table|json|csv"), ("--since 5", "with a unit"), ("--bogus", "--help"),
    ("--since 2s --until 1s", "later than"), ("--tree --callers f", "choose one"),
    ("--tree --sort p99", "sorted by"), ("--depth 0", "1 or more"), ("--top -1", "whole number"),
    ("second.trace", "one trace"), ("--sort", "--sort"),
])
def test_wrong_usage_exits_2_and_says_what_is_right(words, message):
    result = probewire("report", write(small_thread()).path, *words.split(), status=2)
    assert message in result.stderr and not result.stdout


def test_sample_of_version_1_still_reads():
    trace = Trace(ROOT / "tests/samples/version1.trace")
    trace.check()
    assert pick(trace.functions()["fib"], "calls", "module", "line") == (20, "sample", 6)
    info = trace.info()
    assert pick(info, "format_version", "command", "complete") == (1, "./sample", True)
    assert info["processes"][0]["signal"] == signal.SIGABRT and len(info["threads"]) == 2
    assert info["sites_found"] == info["sites_patched"] > 0 and info["patching_ns"] > 0
    assert probewire("replay", trace.path).stdout.endswith("  #0  abort\n  #1  main\n")
    facts = dict(csv.reader(probewire("info", trace.path, "--format", "csv").stdout.splitlines()))
    assert json.loads(facts["calls"]) == info["calls"]


def test_replay_of_more_blocks_than_stay_in_memory_loses_nothing():
    burst = Thread().enter("main").call("wait", 1_000_000, 1)
    burst.events += [(None, 0, (), "leaf"), (0, 0, (), None)] * 50_000
    burst.call("last", 700, 70_000).close(3)
    head, records, events, _ = pieces(burst)
    threads = range(1, 250)
    more = block(1, {0: b"".join(record(THREAD, i, 0, PID + i) for i in threads)}, sequence=1)
    trace = save(head, records, more, events, *(moved_to_thread(events, i) for i in threads))
    ends = collections.Counter(pick(event, "name", "duration_ns") for event in
                               trace.replay("--min-time", "1ns") if event["kind"] == "exit")
    assert ends == {("wait", 1_000_000): 250, ("last", 700): 250, ("main", 1_070_704): 250}
