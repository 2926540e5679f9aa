"""`record --kernel` and `list --kernel`. All that touches a kernel runs in the guest."""
import collections
import json
import shlex
from pathlib import Path

import pytest

import manual
from harness import PROBEWIRE, ROOT, Trace, build, probewire

ASK = "__x64_sys_getppid"
OUTSIDE = 10_000_000
IDLE = 20_000_000


@pytest.fixture
def work():
    return build("kernel_work")


def record(guest, options, *command):
    result = guest.run(PROBEWIRE, "record", "--kernel", *shlex.split(options), "--", *command)
    return Trace(Path("probewire.trace"), result)


def record_system(guest, options, script, before=""):
    """Records the whole system while the shell runs `script`, in which $tracer is probewire."""
    result = guest.sh(f"""
        {before}
        {PROBEWIRE} record --kernel {options} 2>log &
        tracer=$!
        wait_until sh -c "grep -qs Ctrl-C log || ! kill -0 $tracer"
        {script}
        kill -INT $tracer
        wait $tracer || {{ cat log >&2; exit 1; }}""")
    result.stderr += Path("log").read_text()
    return Trace(Path("probewire.trace"), result)


def entries(trace, name):
    return [event for event in trace.replay() if event["kind"] == "entry" and event["name"] == name]


def test_kernel_calls_nest_under_the_calls_that_caused_them(guest, work):
    trace = record(guest, f"-f 'ask*@kernel_work' -f exec_rest -f {ASK} -f __x64_sys_execve", work,
                   "ask", 20000, "threads", 5, "children", 3, "exec", 0, "ask", 7,
                   "thread-exec", 0, "ask", 11)
    count = 20000 + 5 * 100 + 3 * 100 + 7 + 11
    assert trace.paths() == {"ask": 11, "ask>ask_once": count, f"ask>ask_once>{ASK}": count,
                             "exec_rest": 2, "exec_rest>__x64_sys_execve": 2}
    assert trace.calls("vmlinux")[ASK] == trace.functions()[ASK]["timed_calls"] == count
    assert trace.functions()["__x64_sys_execve"]["timed_calls"] >= 1
    trace.check()


def test_a_sleep_takes_its_time_in_every_view_and_export(guest, work):
    trace = record(guest, "-f nap -f do_nanosleep -e timer:hrtimer_start", work, "nap", 50)
    rows = trace.functions("--raw")
    measured = int(trace.result.stdout)
    assert 50e6 <= rows["nap"]["total_ns"] and 0 < rows["do_nanosleep"]["total_ns"] <= measured
    # A tick that interrupts the call starts its own timer again.
    expiries = [event["fields"]["softexpires"] for event in trace.replay()
                if (event["name"], event["depth"]) == ("timer:hrtimer_start", 2)]
    earliest = entries(trace, "nap")[0]["time_ns"] + 50e6
    end = next(event for event in trace.replay() if event["kind"] == "exit")
    assert end["name"] == "do_nanosleep"
    assert any(earliest <= expiry <= end["time_ns"] for expiry in expiries)
    assert "do_nanosleep" in probewire("report", "--tree").stdout
    assert "nap;do_nanosleep" in probewire("export", "--to", "folded", "-o", "-").stdout
    Path("csv").touch()
    Path("csv").chmod(0o644)
    for kind in ["perfetto", "chrome", "pprof", "csv", "ctf", "html"]:
        probewire("export", "--to", kind, "-o", kind, umask=0)
        assert not Path(kind).stat().st_mode & 0o077, "it may hold the kernel's addresses"
    assert "do_nanosleep" in {event["name"] for event in json.load(open("chrome"))["traceEvents"]
                              if "name" in event}


def test_by_default_the_programs_system_calls_and_no_others(guest, work):
    guest.sh(f"""
        {PROBEWIRE} record --kernel -- {work} meet 1 ask 300 write 20 &
        wait_until test -e at1
        {work} ask 1000
        touch go1
        wait $!""")
    trace = Trace(Path("probewire.trace"))
    calls = trace.calls("vmlinux")
    assert trace.paths()[f"main>ask>ask_once>syscall>{ASK}"] == calls[ASK] == 300
    assert calls["__x64_sys_write"] == 20 and calls["__x64_sys_exit_group"] == 1
    # The runtime makes all of these.
    assert not {f"__x64_sys_{name}" for name in ["futex", "socket", "recvmsg"]} & set(calls)


def test_a_clock_that_takes_a_system_call(guest, work):
    guest.sh(f"""
        clock=/sys/devices/system/clocksource/clocksource0/current_clocksource
        echo hpet > $clock
        trap 'echo tsc > $clock' EXIT
        {PROBEWIRE} record --kernel -- {work} ask 100""")
    trace = Trace(Path("probewire.trace"))
    assert trace.paths()[f"main>ask>ask_once>syscall>{ASK}"] == 100
    assert "__x64_sys_clock_gettime" not in trace.calls()


def test_tracepoints_have_typed_fields_and_filters(guest, work):
    trace = record(guest, "-f write_bytes -e 'syscalls:sys_enter_write if count == 3' "
                          "-e sched:sched_process_exec -e sys_enter_openat -e sched_process_exit",
                   work, "write", 80)
    events = collections.defaultdict(list)
    for event in trace.replay():
        events[event["name"], event["depth"]].append(event["fields"])
    assert [fields["count"] for fields in events["syscalls:sys_enter_write", 1]] == [3] * 10
    assert [fields["dfd"] for fields in events["syscalls:sys_enter_openat", 1]] == [-100]
    [started], [ended] = (events[f"sched:sched_process_{step}", 0] for step in ["exec", "exit"])
    assert (started["filename"], ended["comm"]) == (str(work), "kernel_work")
    assert started["pid"] == ended["pid"] == trace.replay()[0]["pid"]


def test_a_static_program_and_calls_that_change_cpu(guest):
    program = build("kernel_work", flags=["-static"])
    trace = record(guest, "-f sched_setaffinity -f __x64_sys_sched_setaffinity", program,
                   "migrate", 200)
    assert "only what the kernel does for it" in trace.result.stderr
    assert trace.paths() == {"__x64_sys_sched_setaffinity": 200,
                             "__x64_sys_sched_setaffinity>sched_setaffinity": 200}
    assert trace.functions()["sched_setaffinity"]["timed_calls"] == 200


@pytest.mark.parametrize("flags, path", [([], f"ask_once>{ASK}"), (["-static"], ASK)])
def test_a_running_process_and_its_later_children(guest, flags, path):
    program = build("kernel_work", flags=flags)
    guest.sh(f"""
        {program} ask 7 meet 1 ask 200 threads 2 children 1 &
        wait_until test -e at1
        {PROBEWIRE} record --kernel -f ask_once -f {ASK} -p $! 2>log &
        wait_until sh -c "grep -qs Ctrl-C log || ! kill -0 $!"
        {program} ask 9
        touch go1
        wait $! || {{ cat log >&2; exit 1; }}""")
    assert Trace(Path("probewire.trace")).paths() == dict.fromkeys([path.split(">")[0], path], 500)


def test_switching_on_and_off(guest, work):
    guest.sh(f"""
        {PROBEWIRE} record --kernel --paused -f ask_once -f meet -f {ASK} -f do_nanosleep -- \\
            {work} ask 1 meet 1 ask 20 meet 2 ask 300 meet 3 ask 4000 &
        for step in 1:on 2:off 3:on; do
            wait_until test -e at${{step%:*}}
            {PROBEWIRE} ctl -p $! ${{step#*:}}
            touch go${{step%:*}}
        done
        wait $!""")
    trace = Trace(Path("probewire.trace"))
    assert trace.paths()[f"ask_once>{ASK}"] == trace.functions()[ASK]["calls"] == 4020
    trace.check()

    trace = record_system(guest, "--paused -f __x64_sys_sched_setaffinity", f"""
        {work} migrate 1
        {PROBEWIRE} ctl -p $tracer on
        {work} migrate 20
        {PROBEWIRE} ctl -p $tracer off
        {work} migrate 300""")
    assert trace.functions()["__x64_sys_sched_setaffinity"]["timed_calls"] == 20


def test_a_wide_glob_times_many_sleepers(guest, work):
    """A kernel with CONFIG_FPROBE takes this as one set, whose returns share a pool."""
    trace = record(guest, "-f 'pipe_*@vmlinux' -f ksys_read -f worker", work, "threads", 150)
    assert trace.paths()["worker>ksys_read>pipe_read"] == 150
    assert trace.functions()["pipe_read"]["timed_calls"] == trace.calls()["pipe_read"]


def test_the_whole_system_but_probewire_itself(guest, work):
    options = f"-f {ASK} -f vfs_write -f schedule_idle -f 'brd_submit_*@brd'"
    trace = record_system(guest, options, f"""
        {work} ask 300 children 2 nap 300
        taskset 1 sleep 0.1
        taskset 2 sleep 0.1
        dd if=/dev/ram0 of=/dev/null bs=4k count=25 iflag=direct
        echo $tracer > tracer""", before="insmod /modules/brd.ko || true")
    threads = {(row["pid"], row["tid"]): row["name"] for row in trace.info()["threads"]}
    asked = collections.Counter((event["pid"], event["tid"]) for event in entries(trace, ASK))
    assert sorted(n for key, n in asked.items() if threads[key] == "kernel_work") == [100, 100, 300]
    assert trace.calls("brd") == {"brd_submit_bio": 25}
    assert (threads[0, IDLE], threads[0, IDLE + 1]) == ("swapper/0", "swapper/1")
    assert int(Path("tracer").read_text()) not in {pid for pid, _ in threads}
    trace.check()


def test_interrupts_and_preemption_inside_probes(guest, work):
    """Locks are taken in any context, and the kernel may miss those calls, but no system call."""
    guest.sh(f"""
        mkdir debug
        mount -t debugfs debugfs debug
        echo full > debug/sched/preempt
        trap 'echo voluntary > debug/sched/preempt' EXIT
        {PROBEWIRE} record --kernel --buffer 128M -f '_raw_spin_*lock_irqs*' -f hrtimer_interrupt \\
            -f _raw_spin_unlock_irqrestore -f '__x64_sys_get*' -f ask_once -- \\
            sh -c '{work} ask 10000 & {work} ask 10000 & {work} ask 10000 threads 20; wait'""")
    trace = Trace(Path("probewire.trace"))
    paths = trace.paths()
    assert paths["ask_once"] == paths[f"ask_once>{ASK}"] == 32000
    assert any("hrtimer_interrupt>_raw_spin" in path for path in paths)
    trace.check()


def test_overruns_are_counted_and_no_call_spans_one(guest, work):
    trace = record_system(guest, "--buffer 64k -f __x64_sys_sched_setaffinity", f"""
        kill -STOP $tracer
        wait_until sh -c "! grep -h State /proc/$tracer/task/*/status | grep -qv stopped"
        {work} migrate 3000 meet 1 migrate 10 &
        wait_until test -e at1
        size=$(stat -c %s probewire.trace)
        kill -CONT $tracer
        wait_until sh -c "test \\$(stat -c %s probewire.trace) -gt $((size + 1000))"
        touch go1
        wait $!""")
    report = trace.report()
    [row] = report["functions"]
    assert 0 < row["timed_calls"] < 3000 and "lost to full buffers" in trace.result.stderr
    # A return is passed over if it was kept and its entry was not.
    kept = row["calls"] + row["timed_calls"]
    assert 0 <= 2 * 3010 - kept - report["lost_events"] <= 3000 - row["timed_calls"]
    assert 2 * 3010 - kept >= report["lost_events"] > 3010 - row["calls"]
    trace.check()


def test_a_slow_kernel_call_triggers_the_flight_recorder(guest, work):
    result = record(guest, f"--flight 1M --trigger 'do_nanosleep>10ms' -f {ASK}", work,
                    "ask", 10, "nap", 60).result
    assert "do_nanosleep" in result.stderr
    [snapshot] = Path().glob("*.trace")
    assert Trace(snapshot).calls() == {ASK: 10, "do_nanosleep": 1}
    probewire("export", snapshot, "-o", "snapshot.csv", umask=0)
    assert Path("snapshot.csv").stat().st_mode & 0o777 == 0o600


def test_pid_namespaces(guest, work):
    guest.sh(f"""
        {PROBEWIRE} record --kernel -o nested -f ask_once -f {ASK} -- \\
            unshare -pf {work} ask 50 children 1
        {work} meet 1 ask 70 &
        echo $! > outsider
        unshare -pf --mount-proc sh -ec '
            {PROBEWIRE} record --kernel -o inside -f {ASK} 2>log &
            until grep -qs Ctrl-C log; do sleep 0.1; done
            touch go1
            until test -e done; do sleep 0.1; done
            {work} ask 30 & echo $! > insider
            wait $!
            kill -INT $(pidof probewire)
            wait' &
        wait $(cat outsider)
        touch done
        wait""")
    assert Trace(Path("nested")).paths()[f"ask_once>{ASK}"] == 150
    asked = collections.Counter(event["pid"] for event in entries(Trace(Path("inside")), ASK))
    assert asked[int(Path("insider").read_text())] == 30
    assert asked[OUTSIDE + int(Path("outsider").read_text())] == 70


def test_nothing_stays_after_sigkill_and_other_tracers_are_left_alone(guest, work):
    guest.sh(f"""
        mkdir t debug
        mount -t debugfs debugfs debug
        mount -t tracefs tracefs t
        state() {{ cat t/enabled_functions t/set_event t/kprobe_events t/current_tracer \\
            debug/kprobes/list; ls t/instances; grep -c bpf_prog_ /proc/kallsyms; }}
        is_as_before() {{ state | cmp -s before; }}
        echo 1 > t/events/syscalls/sys_enter_getppid/enable
        trap 'echo > t/set_event' EXIT
        wait_until sh -c '! grep -q "bpf_prog_.*\\[bpf]" /proc/kallsyms'
        state > before
        {PROBEWIRE} record --kernel -f vfs_read -f t_start -e sys_enter_getppid 2>log &
        tracer=$!
        wait_until grep -qs Ctrl-C log
        state > during
        echo > t/trace
        {work} ask 40 &
        wait $!
        grep -c -e "-$! .*getppid" t/trace > seen
        kill -KILL $tracer
        wait_until is_as_before""")
    assert "vfs_read" in Path("during").read_text() and "t_start" in Path("during").read_text()
    assert Path("seen").read_text() == "40\n"


def test_what_is_missing_is_named(guest):
    for before, options, message in [
        ("setpriv --reuid 65534", "-f vfs_read", "needs CAP_BPF and CAP_PERFMON"),
        ("unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf; exec \"$@\"' -", "-f vfs_read",
         "CONFIG_DEBUG_INFO_BTF"),
        ("setpriv --bounding-set -syslog", "-f vfs_read", "needs CAP_SYSLOG"),
        ("unshare --time --monotonic 100 --fork", "-f vfs_read", "time namespace"),
        ("", "-f vfs_reed", "did you mean 'vfs_read'"),
        ("", "-e 'sched_switch if colour == 3'", "colour"),
    ]:
        result = guest.sh(f"{before} {PROBEWIRE} record --kernel {options}", status=125)
        assert message in result.stderr
        assert not Path("probewire.trace").exists()


def test_list(guest, work):
    listed = json.loads(guest.sh(f"""
        insmod /modules/brd.ko || true
        {PROBEWIRE} list --kernel --format json -f ask_once -f {ASK} -f 'brd_submit_*' \\
            -f __rcu_read_lock -f memcpy@vmlinux -e sched:sched_switch {work}""").stdout)
    assert {(row["name"], row["module"], row["method"]) for row in listed["functions"]
            if row["name"] != "ask_once"} == {
        (ASK, "vmlinux", "fentry"), ("brd_submit_bio", "brd", "fentry"),
        ("__rcu_read_lock", "vmlinux", None), ("memcpy", "vmlinux", None)}
    assert listed["functions"][0]["name"] == "ask_once"
    [event] = listed["events"]
    assert event["name"] == "sched:sched_switch" and "pid_t next_pid" in event["fields"]


def test_the_manual(guest):
    page = ROOT / "docs/kernel.md"
    script = f"PATH={PROBEWIRE.parent}:$PATH\n{manual.script(page)}"
    manual.check(page, guest.run("bash", "-c", script).stdout)


@pytest.mark.parametrize("options, message", [
    ([], "say what to trace"),
    (["-f", "schedule", "--waits"], "--waits needs a program"),
    (["--clock", "tick", "true"], "too coarse"),
])
def test_wrong_usage_is_refused_before_the_kernel_is_touched(options, message):
    assert message in probewire("record", "--kernel", *options, status=125).stderr
