"""`hist --kernel` and `top --kernel`, in the guest. Each run starts slowly, so it checks much."""
import json
import re
import shlex
from pathlib import Path

import pytest
from control import slot_counts
from harness import PROBEWIRE, build
from histograms import MS, counts, trace_options

ASK = "__x64_sys_getppid"
ENTER, EXIT = "syscalls:sys_enter_getppid", "syscalls:sys_exit_getppid"


@pytest.fixture
def work():
    return build("kernel_work")


def hist_command(*specs):
    return shlex.join([str(PROBEWIRE), "hist", "--kernel", *trace_options(specs),
                       "--format", "json", "-o", "hist.json"])


def read_histograms():
    return {each["name"]: each for each in json.loads(Path("hist.json").read_text())["histograms"]}


def in_background(command, script):
    """A script that runs `script` while `command` has no program. $tracer is its process."""
    return f"""
        {command} 2> log &
        tracer=$!
        trap 'cat log >&2' EXIT
        wait_until sh -c "grep -qs Ctrl-C log || ! kill -0 $tracer"
        ctl() {{ {PROBEWIRE} ctl -p $tracer "$@"; }}
        {script}
        kill -INT $tracer
        wait $tracer"""


def test_all_three_methods_count_a_programs_calls_and_gaps(guest, work):
    result = guest.sh(f"""
        {work} ask 1000000000 &
        {hist_command(ASK, "period bits 0 start __do_sys_getppid end __do_sys_getppid",
                      f"points start {ENTER} end __tracepoint_sys_exit_getppid",
                      f"mixed start {ASK} end {EXIT}", "ask_once",
                      "sizes bits 5 start syscalls:sys_enter_write value count")
        } -- {work} ask 5000 threads 3 children 2 write 80""")
    histograms = read_histograms()
    calls, threads = 5000 + 5 * 100, 6
    expected = {"period": calls - threads, "GAP-period": calls - threads, "sizes": 80}
    for name in [ASK, "points", "mixed", "ask_once"]:
        expected |= {name: calls, f"GAP-{name}": calls - threads}
    assert counts(histograms) == expected, result.stderr
    assert (histograms[ASK]["unended"], histograms["period"]["unended"]) == (0, threads)
    assert [(slot["avg_ns"], slot["count"]) for slot in histograms["sizes"]["slots"]] == [
        (size, 10) for size in range(8)]


def test_sleeps_take_their_time_and_calls_may_change_cpu(guest, work):
    result = guest.sh(f"""{hist_command(
        "__x64_sys_nanosleep",
        "idle start syscalls:sys_exit_nanosleep end syscalls:sys_enter_write",
        "timer start timer:hrtimer_start end timer:hrtimer_expire_entry key hrtimer",
        "wake start sched:sched_waking end sched:sched_switch key pid=next_pid",
        "named start sched:sched_waking end sched:sched_switch key comm=next_comm",
        "wide bits 0 start syscalls:sys_enter_sched_setaffinity value user_mask_ptr",
        "__x64_sys_sched_[sg]etaffinity")} -- {work} nap 200 nap 600 migrate 40 threads 2""")
    histograms = read_histograms()
    measured = [int(line) for line in result.stdout.split()]
    naps = histograms["__x64_sys_nanosleep"]
    assert naps["count"] == 2 and 600 * MS <= naps["max_ns"] <= max(measured)
    assert 400 * MS <= naps["mean_ns"] <= sum(measured) / 2
    assert histograms["idle"]["unended"] == 1
    assert histograms["timer"]["max_ns"] >= 50 * MS
    assert histograms["wake"]["count"] and histograms["named"]["count"]
    wide = histograms["wide"]
    assert wide["count"] == 40 and wide["mean_ns"] == wide["max_ns"] > 1 << 46
    moves = histograms["__x64_sys_sched_setaffinity"]
    assert {cpu["cpu"]: cpu["count"] for cpu in moves["cpus"]} == {0: 20, 1: 20}
    assert "__x64_sys_sched_getaffinity" not in histograms


def test_the_whole_system_under_commands_files_and_prometheus(guest, work):
    guest.sh(in_background(f"{hist_command(ASK)} --listen 9464", f"""
        ask() {{ {work} ask $1; }}
        ctl reset; ask 10; ctl show > first
        ctl stop {ASK}; ask 100; ctl start {ASK}; ask 1; ctl show {ASK} > restarted
        ctl off; ask 100; ctl on; ctl reset; ask 3; ctl show {ASK} > reset
        /busybox wget -q -O metrics http://127.0.0.1:9464/metrics
        ctl status > status
        ctl trace no_such_function 2> refusal && exit 1

        insmod /modules/loop.ko
        mkdir files; {PROBEWIRE} mount -p $tracer files &
        wait_until test -e files/kstats/_control
        echo 'trace points bits 1 start {ENTER} end {EXIT}' > files/kstats/_control
        echo 'trace lo_release@loop' > files/kstats/_control
        ask 7; : < /dev/loop0; cat files/kstats/points > points
        ctl show 'lo_release*' > module
        echo 'remove {ASK}' > files/kstats/_control
        echo 'remove lo_release@loop' > files/kstats/_control
        ls files/kstats > names; umount files; wait_until rmmod loop"""))
    shown = {name: slot_counts(Path(name).read_text()) for name in ["first", "restarted", "reset"]}
    assert shown == {"first": {ASK: 10, f"GAP-{ASK}": 9}, "restarted": {ASK: 11}, "reset": {ASK: 3}}
    assert f'probewire_duration_seconds_count{{name="{ASK}"}} 3\n' in Path("metrics").read_text()
    assert re.search(r"^missed kernel probes: \d+$", Path("status").read_text(), re.M)
    assert "no_such_function" in Path("refusal").read_text()
    assert re.search(r"^slot \d+ +CPUS 2 +count +\d+ +avg +\d+ +p 1\.0+$",
                     Path("points").read_text(), re.M)
    assert slot_counts(Path("module").read_text())["lo_release@loop"] == 1
    assert sorted(Path("names").read_text().split()) == ["GAP-points", "_control", "points"]
    assert counts(read_histograms()) == {"points": 7, "GAP-points": 6}


def test_a_running_process_and_its_new_children(guest, work):
    guest.sh(f"""
        {work} ask 5 meet 1 ask 30 children 2 & target=$!
        wait_until test -e at1
        {hist_command(ASK)} -p $target & tracer=$!
        wait_until {PROBEWIRE} ctl -p $tracer status
        {work} ask 1000; touch go1
        wait $tracer""")
    assert counts(read_histograms())[ASK] == 230


def test_each_hook_on_a_tracepoint_has_its_misses_counted(guest):
    specs = [f"{side} start sched:sched_switch value {side}_prio" for side in ["prev", "next"]]
    result = guest.sh(in_background(hist_command(*specs), """
        counters() { cat /proc/$tracer/fdinfo/* | grep -c 'tp_name:.sched_switch'; }
        has_one() { test $(counters) = 1; }
        counters; ctl remove prev > removed; wait_until has_one"""))
    assert result.stdout == "2\n"


def test_interrupts_locks_and_the_allocator_can_be_timed(guest, work):
    specs = ["irq start irq:softirq_entry end irq:softirq_exit", "hrtimer_interrupt",
             "_raw_spin_lock_irqsave", "kmem_cache_free", "schedule"]
    guest.sh(in_background(hist_command(*specs), f"{work} children 20 nap 300"))
    histograms = read_histograms()
    assert all(histograms[prefix + spec.split()[0]]["count"]
               for spec in specs for prefix in ["", "GAP-"])
    assert histograms["schedule"]["max_ns"] >= 25 * MS


@pytest.mark.parametrize("spec, message", [
    ("vfs_reed", "did you mean 'vfs_read'"),
    ("x start sched:nothing end sched:sched_switch", "no tracepoint 'sched:nothing'"),
    ("sched:sched_switch value weight", "which has (char[16] prev_comm"),
    ("vfs_read value count", "takes a tracepoint's field"),
    ("migrate_disable", "cannot probe migrate_disable"),
])
def test_what_cannot_be_measured_is_refused(guest, spec, message):
    assert message in guest.sh(hist_command(spec), status=125).stderr


def test_a_shifted_clock_is_refused(guest):
    """Every start would seem to lie before the tracing, and give no sample."""
    result = guest.sh(f"unshare --time --monotonic 100 --fork {hist_command(ASK)} -- true",
                      status=125)
    assert "time namespace" in result.stderr


def test_a_slip_is_looked_for_in_the_kernel_beside_a_program(guest):
    result = guest.sh(f"{hist_command('vfs_reed')} -- true", status=125)
    assert "did you mean 'vfs_read'" in result.stderr


@pytest.mark.parametrize("command", ["hist", "top"])
def test_the_whole_system_needs_a_selection(guest, command):
    assert "say what to measure" in guest.run(PROBEWIRE, command, "--kernel", status=125).stderr


def test_top_has_the_system_calls_beside_the_programs_functions(guest, work):
    result = guest.run(PROBEWIRE, "top", "--kernel", "--", work, "ask", 1234)
    assert all(re.search(rf" 1,234 .* {name}\b", result.stdout) for name in [ASK, "ask_once"])


def test_top_on_the_whole_system_in_a_terminal(guest, work):
    guest.sh(f"""
        tmux() {{ command tmux -u -f /dev/null -S /tmp/tmux "$@"; }}
        shows() {{ tmux capture-pane -p > screen; grep -Eq "$1" screen; }}
        tmux new-session -d -x 120 -y 24 "env PS1='ready> ' bash --norc"
        tmux send-keys "{PROBEWIRE} top --kernel -f '*_nanosleep' --sort total" Enter
        wait_until shows Calls/s
        {work} nap 300
        wait_until shows '[0-9] m?s +__x64_sys_nanosleep'
        cp screen table
        tmux send-keys C-z; wait_until shows Stopped
        tmux send-keys fg Enter; wait_until shows 'Calls/s'
        tmux send-keys q; wait_until shows 'ready> $|ready>$'
        tmux send-keys 'echo shell $((6 * 7))' Enter; wait_until shows 'shell 42'""")
    row = re.search(r" 1 +([\d.]+) (m?s) +([\d.]+) ([mun]?s) .* __x64_sys_nanosleep",
                    Path("table").read_text())
    scale = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}
    total, own = (float(row[at]) * scale[row[at + 1]] for at in [1, 3])
    assert total >= 300 * MS and own <= total - 250 * MS
