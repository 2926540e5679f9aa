"""`-p PID`: what is traced in a process that was running already, and what is left of it after."""
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from attach import debugging, kill_all, read_line, serving, threads
from control import ctl
from harness import PROBEWIRE, Trace, build, finish, probewire, probewire_json, run, started
from library import build_with_library, counts, events
from live import process_state, recording, wait_until


def steps_traced(server, *options, **keywords):
    with server.attach(*options, **keywords) as trace:
        assert server.changed_modules()
        server.ask(1000)
    server.assert_untouched()
    server.ask(7)
    trace.check()
    return trace.calls()["step"]


def test_exactly_the_calls_between_attach_and_detach_are_traced(compiler, kind):
    with serving(build("stepper", compiler, kind)) as server:
        server.ask(3)
        assert steps_traced(server) == 1000


def test_sessions_of_every_kind_follow_each_other():
    with serving(build("stepper")) as server:
        for _ in range(2):
            assert steps_traced(server, "--clock", "tick") == 1000
            with server.attach("-t", "step", "--format", "json", command="hist") as hist:
                server.ask(500)
            assert json.loads(hist.result.stdout)["histograms"][0]["count"] == 500
            assert steps_traced(server, "-f", "step", "--args", "step") == 1000


def test_a_call_in_progress_returns_into_a_later_session():
    with serving(build("stepper")) as server:
        server.wait_for_read()
        with server.attach() as first:
            server.ask(1)
            server.wait_for_read()
        with server.attach() as second:
            server.ask(1)
            server.wait_for_read()
        for trace in first, second:
            row = trace.functions()["fgets"]
            assert (row["calls"], row["timed_calls"]) == (1, 0)
            assert trace.calls()["step"] == 1
            assert "fgets(); /* still open" in probewire("replay", trace.path).stdout


def test_duration_ends_the_session_of_an_idle_process():
    with serving(build("stepper")) as server:
        probewire("record", "-p", server.pid, "--duration", "20ms")
        info = Trace(Path("probewire.trace")).info()
        assert info["complete"] and "stepper" in str(info["command"])
        server.assert_untouched()


@pytest.mark.parametrize("options, steps, is_explained", [
    ([], 0, True), (["--flight", "1M"], 0, True), ([], 1, False), (["--flight", "1M"], 1, False),
    (["-f", "step"], 0, False), (["--paused"], 1, False)])
def test_a_recording_with_no_calls_points_to_system_libraries(options, steps, is_explained):
    with serving(build("stepper")) as server:
        server.wait_for_read()
        with server.attach(*options) as trace:
            if steps:
                server.ask(steps)
    assert ("name that with --lib" in trace.result.stderr) == is_explained


def test_duration_restores_a_launched_program_and_it_can_be_attached_to(kind):
    program = build("stepper", kind=kind)
    with serving(program) as plain:
        original = sorted(code for _, code in plain.code.values())
    with serving(PROBEWIRE, "record", "--duration", "1ms", "--", program) as server:
        wait_until(lambda: sorted(code for _, code in server.read_code().values()) == original)
        server.code = server.read_code()
        assert steps_traced(server) == 1000


def test_list_and_top_take_a_process():
    program = build("stepper")
    with serving(program) as server:
        listed = probewire_json("list", "-p", server.pid)
        assert listed == probewire_json("list", program)
        with server.attach("--interval", "100ms", command="top") as top:
            server.ask(1234)
        assert "step" in top.result.stdout
        server.assert_untouched()


def test_the_periods_of_a_histogram_leave_out_the_time_before_tracing_came_on():
    options = "-t", "step", "--paused", "--interval", "10ms", "--format", "json"
    with serving(build("stepper")) as server:
        with server.attach(*options, command="hist") as hist:
            time.sleep(0.2)
            began = time.monotonic_ns()
            ctl(server.pid, "on")
            server.ask(1000)
            ctl(server.pid, "off")
            traced_ns = time.monotonic_ns() - began
    *periods, whole = (row for row in map(json.loads, hist.result.stdout.splitlines())
                       if row["name"] == "step")
    assert (whole["count"], whole["interval_ns"]) == (1000, None)
    assert sum(row["interval_ns"] for row in periods) <= whole["elapsed_ns"] <= traced_ns


@pytest.mark.parametrize("borrowed", ["epoll", "ppoll", "naps", "sigwait", "write", "none"])
def test_no_system_call_notices(borrowed):
    with serving(build("sleepers"), borrowed) as server:
        def call_of(name):
            task, = (task for task in threads(server.pid)
                     if (task / "comm").read_text() == f"{name}\n")
            return (task / "syscall").read_text().split()

        wait_until(lambda: borrowed != "none" or process_state(server.pid) == "Z")
        wait_until(lambda: "epoll" in server.thread_names() and call_of("epoll")[0] == "232")
        for session in ["--lib=libc.so*"], ["--heap"]:
            probewire("record", "-p", server.pid, "--duration", "10ms", *session)
        server.assert_untouched()
        wait_until(lambda: call_of("epoll")[0] == "232")
        assert 0 < int(call_of("epoll")[4], 16) < 1_000_000
        assert server.ask() == "all is well"


@pytest.mark.parametrize("static", [False, True])
def test_tracepoints_and_usdt_come_on_and_go_off(static):
    with serving(build_with_library("switchboard", static=static)) as server:
        for _ in range(2):
            with server.attach("-e", "board:*", "-e", "line:*") as trace:
                assert server.ask("fire") == "semaphore 1, key 0"
            assert events(trace) == [("board:call", {"colour": "BLUE"}),
                                     ("board:note", {"message": "7", "arg0": 7}),
                                     ("line:ring", {"arg0": 9})]
            assert server.ask("fire") == "semaphore 0, key 0"
            server.assert_untouched()


def test_a_key_in_a_moved_prologue_keeps_its_state():
    with serving(build_with_library("switchboard")) as server:
        server.ask("on")
        with server.attach() as trace:
            assert server.ask("fire").endswith("key 1")
            assert server.ask("off").endswith("key 0")
            assert server.ask("on").endswith("key 1")
        assert trace.calls()["is_keyed"] == 3 and counts(trace)["board:call"] == 3
        assert server.ask("fire").endswith("key 1")
        assert server.ask("off").endswith("key 0")
        server.assert_untouched()


def test_the_heap_of_a_running_process_has_no_false_errors_or_leaks():
    with serving(build("restless")) as server:
        with server.attach("--heap") as trace:
            server.ask()
        heap = probewire_json("heap", trace.path)
        assert heap["errors"] == [] and heap["leaked_blocks"] == 0
        assert any("allocate" in stack["frames"] for stack in heap["stacks"])


def test_waits_are_recorded_for_threads_that_were_there():
    with serving(build("restless")) as server:
        with server.attach("--waits", "-f", "usleep") as trace:
            server.ask()
        assert trace.functions()["usleep"]["blocked_ns"] > 0


def test_threads_in_the_middle_of_a_site_are_moved(kind):
    with serving(build("shifty", kind=kind), "spin") as server:
        for _ in range(3):
            with server.attach("-f", "spin_*") as trace:
                server.ask("nothing")
            assert "not traced" not in trace.result.stderr
            assert trace.functions()["spin_lightly"]["calls"] > 0
        server.assert_untouched()


def test_children_are_traced_and_restored():
    with serving(build("shifty")) as server:
        with server.attach() as trace:
            child = int(server.ask("fork"))
            assert server.changed_modules(child)
        assert server.changed_modules(child) == []
        assert trace.calls()["work"] == 1


@pytest.mark.parametrize("session", [["record"], ["record", "--flight", "1M"], ["top"]])
def test_older_children_are_named_at_once(session):
    with serving(build("shifty")) as server:
        older = [server.ask("fork") for _ in range(10)]
        with started(PROBEWIRE, *session, "-p", server.pid) as tracer:
            said = sorted(read_line(tracer.stderr) for _ in range(2))
            tracer.send_signal(signal.SIGINT)
            assert "children" not in finish(tracer).stderr
        named = re.fullmatch(r"probewire: children from before the attach are not traced; "
                             r"attach to each with -p: (.*) and 2 more\n", said[1])[1].split()
        assert len(set(named) & set(older)) == 8


def test_a_mistyped_filter_is_told_at_once():
    with serving(build("stepper")) as server:
        with server.attach("-f", "step", "-f", "sevre") as trace:
            assert re.search("so far, -f 'sevre'.*'serve'", read_line(trace.command.stderr))
        for options in ["-f", "step"], ["-f", "step", "--paused"], ["-f", "strtol"]:
            with server.attach(*options) as trace:
                pass
            assert "so far" not in trace.result.stderr


def test_neither_probewire_nor_a_later_child_passes_for_an_older_one():
    with serving(build("shifty")) as server, server.attach() as trace:
        server.ask("fork")
    assert "children" not in trace.result.stderr
    said = run("bash", "-c", '"$0" record -p $$ --duration 1ms; true', PROBEWIRE).stderr
    assert "attached to" in said and "children" not in said


def test_the_session_lasts_until_the_last_process_has_gone():
    with serving(build("shifty")) as server:
        with server.attach() as trace:
            server.ask("move")
            server.ask("work")
            server.command.stdin.close()
            trace.wait()
        assert trace.calls()["work"] == 1
        assert server.command.wait() == 0


def test_an_exec_ends_the_session():
    with serving(build("shifty")) as server:
        with server.attach() as trace:
            assert server.ask("exec") == f"pid {server.pid}"
            trace.wait()
        assert "not traced" in trace.result.stderr
        assert "PROBEWIRE_SESSION" not in Path(f"/proc/{server.pid}/environ").read_text()


@pytest.mark.parametrize("session", [
    ["record"], ["record", "--paused"], ["record", "--flight", "1M"], ["hist", "-t", "work"]])
def test_the_user_is_told_that_a_program_which_it_starts_is_not_traced(session):
    with serving(build("shifty")) as server:
        with server.attach(*session[1:], command=session[0]) as trace:
            assert server.ask("spawn") == "0"
        assert "starts are not traced" in trace.result.stderr


def test_handlers_from_before_run_behind_gates_only_meanwhile():
    with serving(build("shifty")) as server:
        with server.attach():
            assert server.ask("fault") == "the fault is where it should be"
            assert server.ask("handler") == "own by libc, other by the kernel"
        assert server.ask("handler") == "own by libc, own by the kernel"


def test_the_process_may_lose_its_last_thread():
    with serving(build("shifty")) as server:
        with server.attach() as trace:
            print("leave", file=server.command.stdin, flush=True)
            trace.wait()
        assert server.command.wait() == 0


def test_a_coroutine_with_a_small_stack_is_no_obstacle():
    with serving(build("shifty"), "coroutine") as server:
        with server.attach() as trace:
            server.ask("work")
        assert trace.calls()["work"] == 1


def test_a_replaced_program_and_library_are_traced_as_they_run():
    shutil.copy(build("stepper"), "stepper")
    shutil.copy(run("gcc", "-print-file-name=libc.so.6").stdout.strip(), "libc.so.6")
    with serving("./stepper", env={"LD_LIBRARY_PATH": "."}) as server:
        for name in ["stepper", "libc.so.6"] if os.getuid() == 0 else ["stepper"]:
            os.unlink(name)
            shutil.copy("/bin/true", name)
        with server.attach("-f", "step@stepper") as trace:
            server.ask(1000)
        assert trace.calls("stepper") == {"step": 1000}
        server.assert_untouched()


def test_a_process_in_other_namespaces_and_an_empty_root():
    def inner(pid):
        return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())

    with serving("unshare", "-Urpfmn", build("shifty"), "jail", find_pid=inner) as server:
        with server.attach() as trace:
            server.ask("work")
        server.assert_untouched()
        assert [(event["name"], event["pid"]) for event in trace.replay()
                if event["name"] == "work"] == [("work", server.pid)] * 2


def test_an_ordinary_user_attaches_to_their_own(ordinary_user):
    shutil.copy(build("shifty"), "shifty")
    with serving("./shifty", **ordinary_user) as server:
        for keywords in dict(probewire=["./probewire"], **ordinary_user), {}:
            with server.attach("--heap", "-f", "work", **keywords) as trace:
                server.ask("work")
            assert trace.calls() == {"work": 1}
        server.ask("hide")
        said = run("./probewire", "record", "-p", server.pid, status=125, **ordinary_user).stderr
        assert "ptrace is refused" in said and "sudo" in said


def refusal(server):
    """What record says. It leaves the process, and the trace from before, as they were."""
    Path("probewire.trace").write_text("earlier")
    said = probewire("record", "-p", server.pid, status=125).stderr
    assert Path("probewire.trace").read_text() == "earlier"
    assert "probewire" not in Path(f"/proc/{server.pid}/maps").read_text().replace(
        str(PROBEWIRE.parents[1]), "")
    return said


def test_a_sandbox_that_would_kill_is_respected():
    with serving(build("shifty")) as server:
        server.ask("forbid")
        assert "seccomp filter" in refusal(server)
        server.ask("work")


def test_a_sandbox_is_not_taken_for_the_one_that_probewire_has():
    with serving(build("shifty")) as server:
        server.ask("forbid")
        said = run(build("confined"), PROBEWIRE, "record", "-p", server.pid, status=125).stderr
        assert "seccomp filter" in said
        server.ask("work")


def test_a_sandbox_that_both_have_inherited_is_no_obstacle():
    script = '"$0" record -p $$ --duration 1ms && echo alive'
    result = run(build("confined"), "sh", "-c", script, PROBEWIRE)
    assert "attached to sh" in result.stderr and result.stdout == "alive\n"


def test_a_debugger_is_named():
    with serving("strace", "-o", "/dev/null", build("shifty")) as server:
        assert f"strace ({server.command.pid}) is tracing it" in refusal(server)


def stop(server):
    os.kill(server.pid, signal.SIGSTOP)
    wait_until(lambda: all(process_state(task.name) == "T" for task in threads(server.pid)))


def test_a_stopped_process_is_refused_but_can_be_detached_from():
    with serving(build("stepper")) as server:
        stop(server)
        assert f"kill -CONT {server.pid}" in refusal(server)
        os.kill(server.pid, signal.SIGCONT)
        with server.attach():
            stop(server)
        assert server.changed_modules() == []
        wait_until(lambda: process_state(server.pid) == "T")
        os.kill(server.pid, signal.SIGCONT)
        assert steps_traced(server) == 1000


def test_a_process_that_does_not_answer_holds_up_neither_ctl_nor_the_detach():
    with serving(build("stepper")) as server:
        with server.attach("-f", "serve") as trace, debugging(server.control_thread()):
            said = probewire("ctl", "-p", server.pid, "filter", "step", status=1).stderr
            assert "does not answer" in said
            server.ask(5)
            trace.command.send_signal(signal.SIGINT)
            trace.wait()
        assert trace.calls() == {"serve": 1}
        server.ask(7)
        assert steps_traced(server) == 1000


def test_a_process_that_was_stopped_follows_the_next_change():
    with serving(build("stepper")) as server:
        with server.attach("-f", "serve") as trace:
            stop(server)
            said = probewire("ctl", "-p", server.pid, "filter", "step", status=1).stderr
            assert f"kill -CONT {server.pid}" in said
            os.kill(server.pid, signal.SIGCONT)
            probewire("ctl", "-p", server.pid, "on")
            server.ask(5)
        assert trace.calls() == {"step": 5}
        server.assert_untouched()


def test_a_second_probewire_is_refused():
    with serving(build("stepper")) as server, recording() as launched:
        with server.attach() as trace, \
                started(PROBEWIRE, "hist", "-t", "step", "-p", server.pid) as second:
            assert "probewire ctl" in probewire("record", "-p", launched.pid, status=125).stderr
            assert second.wait() == 125 and "already" in second.stderr.read()
            server.ask(5)
        assert trace.calls()["step"] == 5
        launched.finish()


@pytest.mark.parametrize("victim", ["command", "recorder"])
def test_the_survivor_of_a_kill_restores_the_code(victim):
    with serving(build("restless")) as server:
        with server.attach() as trace:
            os.kill(trace.command.pid if victim == "command" else trace.recorder(), signal.SIGKILL)
            trace.wait(None)
        server.assert_untouched()
        server.ask()


def test_a_stalled_recorder_never_blocks_the_process():
    with serving(build("stepper")) as server:
        with server.attach("--buffer", "64k") as trace:
            recorder = trace.recorder()
            os.kill(recorder, signal.SIGSTOP)
            wait_until(lambda: all(process_state(task.name) == "T" for task in threads(recorder)))
            server.ask(100_000)
            server.wait_for_read()
            os.kill(recorder, signal.SIGCONT)
        assert trace.report()["lost_events"] > 0


@pytest.mark.parametrize("words, complaint", [
    (["-p", "12 34"], "not the id of one process"),
    (["-p", "0"], "not the id of one process"),
    (["-p", "4194303"], "no process 4194303 is running"),
    (["-p", "4194303", "ls"], "leave out that or 'ls'"),
])
def test_a_wrong_pid_is_explained(words, complaint):
    assert complaint in probewire("record", *words, status=125).stderr


def test_a_static_program_is_explained():
    with serving(build("stepper", flags=["-static"])) as server:
        assert "static" in refusal(server)


def test_the_control_thread_gives_up_what_the_program_does():
    with serving(build("shifty")) as server:
        with server.attach() as trace:
            assert server.ask("resign") == ("0" if os.getuid() == 0 else "1")
            wait_until(lambda: "probewire" in server.thread_names())
            rights = {tuple(re.findall(r"^(?:Uid|Gid|Groups|CapEff):.*",
                                       (task / "status").read_text(), re.M))
                      for task in threads(server.pid)}
            assert len(rights) == 1
            server.ask("work")
        assert trace.calls()["work"] == 1
        server.assert_untouched()


def test_a_call_that_needs_a_single_thread_works():
    with serving(build("shifty")) as server:
        with server.attach():
            assert server.ask("unshare") == "0"
        server.assert_untouched()


def test_a_sandbox_that_comes_later_has_no_thread_outside_it():
    with serving(build("shifty")) as server:
        with server.attach() as trace:
            assert server.ask("forbid") == "0"
            assert len(threads(server.pid)) == 1
            server.ask("work")
        assert trace.calls()["work"] == 1
        server.assert_untouched()


@pytest.mark.parametrize("session", [["record", "-f", "work"], ["hist", "-t", "work"]])
def test_with_all_of_probewire_killed_each_process_restores_itself(session):
    with serving(build("shifty", kind="sled")) as server:
        with server.attach(*session[1:], command=session[0]) as trace:
            child = int(server.ask("fork"))
            kill_all(trace.command)
            trace.result = True
        wait_until(lambda: "shifty" not in server.changed_modules())

        def is_child_restored():
            os.kill(child, signal.SIGUSR1)
            return "shifty" not in server.changed_modules(child)
        wait_until(is_child_restored)


def test_a_flight_recorder_saves_the_crash_of_an_attached_process():
    with serving(build("stepper")) as server:
        with server.attach("--flight", "1M") as trace:
            server.ask(10)
            os.kill(server.pid, signal.SIGABRT)
            trace.wait()
        assert server.command.wait() == -signal.SIGABRT
        assert trace.functions()["step"]["calls"] == 10


def test_a_flight_recorder_waits_for_a_crash_that_takes_its_time():
    with serving(build("shifty")) as server:
        with server.attach("--flight", "1M") as trace:
            server.ask("work")
            # For a while after an exec, the recorder looks for the process unasked.
            server.ask("spawn")
            with debugging(server.control_thread()):
                os.kill(server.pid, signal.SIGABRT)
                with pytest.raises(subprocess.TimeoutExpired):
                    trace.command.wait(0.5)
            trace.wait()
        assert server.command.wait() == -signal.SIGABRT
        assert trace.functions()["work"]["calls"] == 1


def test_sleds_and_tracepoints_switch_without_a_stop(compiler):
    def stops():
        server.wait_for_read()
        status = Path(f"/proc/{server.pid}/status").read_text()
        return re.search(r"^voluntary_ctxt_switches:.*", status, re.M)[0]

    with serving(build_with_library("switchboard", compiler, kind="sled")) as server:
        with server.attach("-f", "ring", "-e", "board:call") as trace:
            for order in ["off", "on", "off", "on"]:
                before = stops()
                probewire("ctl", "-p", server.pid, order)
                assert stops() == before
                server.ask("fire")
        assert trace.calls() == {"ring": 2} and counts(trace) == {"board:call": 2}
        server.assert_untouched()
