"""The files of `mount` behave as the kernel's do."""
import contextlib
import errno
import os
import re
import signal

import pytest

from control import is_mounted, mounted, session, slot_counts
from harness import TIME_LIMIT_S, finish, probewire, run, started
from heap import summary
from live import family, recording, wait_until

ALL = "#### all functions enabled ####\n"


@contextlib.contextmanager
def files_of(*command):
    with session(*command) as running, mounted(running.pid) as (folder, _):
        yield running, folder


def shell(folder, script):
    return run("bash", "-ec", script, cwd=folder).stdout


def names(path):
    return sorted(line.split()[0] for line in path.read_text().splitlines())


def failure(path, text):
    with pytest.raises(OSError) as caught:
        path.write_text(text)
    return errno.errorcode[caught.value.errno]


def lines_of(path):
    return [line for line in path.read_text().splitlines() if not line.startswith("#")]


def test_lists_of_functions():
    with files_of("record") as (running, folder):
        available = (folder / "available_filter_functions").read_text().splitlines()
        assert {"step", "serve", "printf [libc.so.6]"} <= set(available)
        assert int((folder / "dyn_ftrace_total_info").read_text()) == len(available)
        assert len(names(folder / "enabled_functions")) == len(available)
        assert (folder / "set_ftrace_filter").read_text() == ALL
        assert (folder / "set_ftrace_notrace").read_text() == "#### no functions disabled ####\n"
        for script, chosen, enabled in [
                ("echo 'st?p' > $F", "step", "step"),
                ("echo serve '*_span' >> $F", "close_span open_span serve step", None),
                ("echo '!*_span' >> $F", "serve step", None),
                ("echo 'ste*' > set_ftrace_notrace", "serve step", "serve"),
                ("echo nop > current_tracer; echo -n hold > $F", "hold", ""),
                ("echo function > current_tracer; : > set_ftrace_notrace", "hold", None),
                ("(printf se; printf 'rve\\r\\nst?p\\n') > $F", "serve step", None),
                ("echo 'pr*f:mod:libc*' > $F", "printf", None),
                ("echo 'serve' >> $F; echo '!*:mod:!obedient' >> $F", "serve", None)]:
            shell(folder, "F=set_ftrace_filter; " + script)
            assert names(folder / "set_ftrace_filter") == chosen.split()
            assert names(folder / "enabled_functions") == (chosen if enabled is None
                                                           else enabled).split()
        for script in ["echo '!serve' >> $F", "echo step > $F; echo > $F"]:
            shell(folder, "F=set_ftrace_filter; " + script)
            assert (folder / "set_ftrace_filter").read_text() == ALL


def test_the_list_of_all_functions_can_be_written_back():
    with files_of("record", "-f", "hold", "--lib", "libc.so*") as (running, folder):
        chosen = sorted({*names(folder / "available_filter_functions")} - {"serve"})
        assert len(chosen) > 1000
        (folder / "set_ftrace_filter").write_text("\n".join(chosen) + "\n")
        assert sorted({*names(folder / "enabled_functions")}) == chosen
        running.step(3)
        calls = running.finish().calls("obedient")
        assert (calls["step"], calls["serve"]) == (3, 0)


def test_bad_writes_fail_as_in_the_kernel_and_change_nothing():
    with files_of("record", "-f", "step") as (running, folder):
        for name, text in [
                ("set_ftrace_filter", "sevre\n"), ("set_ftrace_filter", "nothing"),
                ("set_ftrace_filter", "step:traceoff\n"), ("set_ftrace_notrace", "nothing*\n"),
                ("set_ftrace_filter", "nothing:mod:obedient\n"), ("current_tracer", "wakeup\n"),
                ("tracing_on", "on\n"), ("tracing_on", "\n"), ("tracing_on", "-1\n"),
                ("events/work/step/enable", "2\n"), ("events/work/step/filter", "size > 1\n"),
                ("events/work/step/filter", "number >\n"), ("kstats/_control", "dance\n"),
                ("kmemtrace/enabled", "yes\n"), ("set_event", "play:*\n")]:
            assert failure(folder / name, text) == "EINVAL", (name, text)
        assert "'play:*' matches no event" in (folder / "error_log").read_text()
        assert failure(folder / "enabled_functions", "x") in ("EINVAL", "EACCES")
        assert failure(folder / "new", "x") == "EACCES"
        running.step(3)
        assert running.finish().calls() == {"step": 3}


def test_trace_shows_events_until_it_is_cleared():
    with files_of("record", "--paused") as (running, folder):
        assert shell(folder, "cat tracing_on current_tracer") == "0\nfunction_graph\n"
        shell(folder, "echo serve step > set_ftrace_filter; echo 0 > events/enable\n"
                      "echo 1 > tracing_on")
        running.step(2)
        for _ in range(2):
            assert [line.split("|")[2][2:] for line in lines_of(folder / "trace")] == [
                "serve() {", "  step();", "  step();", "} /* serve */"]
        shell(folder, "echo function > current_tracer; echo 1 > events/work/done/enable")
        running.step(1)
        prefix = rf" *obedient-{running.pid} +\d+\.\d{{6}}: "
        assert [re.sub(prefix, "", line) for line in lines_of(folder / "trace")] == [
            "serve <-obey", "step <-serve", 'work:done: steps=1 how="well"']
        shell(folder, "echo 0 > tracing_on; echo > trace")
        running.step(1)
        assert (folder / "trace").read_text().startswith("# tracer: function\n")
        assert lines_of(folder / "trace") == [] and running.finish().calls()["step"] == 3


def test_trace_pipe_waits_and_gives_each_event_once():
    with files_of("record", "-e", "work:step") as (running, folder):
        pipe = os.open(folder / "trace_pipe", os.O_RDONLY | os.O_NONBLOCK)
        with pytest.raises(BlockingIOError):
            os.read(pipe, 100)
        os.close(pipe)
        with started("cat", folder / "trace_pipe") as cat:
            running.step(1)
            assert cat.stdout.readline().endswith("work:step: number=0\n")
            assert lines_of(folder / "trace") == []
            cat.send_signal(signal.SIGINT)
            finish(cat, 128 + signal.SIGINT)
        with open("lines", "w") as out, started("cat", folder / "trace_pipe", stdout=out) as cat:
            running.step(1)
            wait_until(lambda: os.path.getsize("lines"))
            running.step(150_000)
            running.finish()
            finish(cat)
        with open("lines") as lines:
            assert [int(line.split("=")[1]) for line in lines] == list(range(1, 150_002))


def test_trace_pipe_ends_when_the_recorder_is_killed():
    with files_of("record") as (running, folder), started("cat", folder / "trace_pipe") as cat:
        running.step(1)
        assert cat.stdout.readline()
        for pid in set(family(running.command.pid)) - {running.pid}:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        finish(cat)


def test_events():
    with files_of("record", "-e", "disk:write") as (running, folder):
        assert {"disk:write", "legacy:served", "work:done", "work:step"} <= set(
            names(folder / "available_events"))
        assert sorted(os.listdir(folder / "events/work")) == ["done", "enable", "filter", "step"]
        assert "field:const char * how;" in (folder / "events/work/done/format").read_text()
        assert shell(folder / "events", "cat enable disk/enable work/step/{enable,filter}") == (
            "X\n1\n0\nnone\n")
        shell(folder / "events/work/step", "echo 'number == 1' > filter; echo 1 > enable")
        assert shell(folder, "cat events/work/{enable,step/filter} set_event") == (
            "X\nnumber == 1\ndisk:write\nwork:step\n")
        running.step(3)
        shell(folder, "echo 0 > events/work/step/filter; echo work:step > set_event")
        running.say(1, "close")
        assert [line.split()[-1] for line in lines_of(folder / "trace")] == ["number=1", "number=3"]


def test_set_event_takes_all_of_a_write_or_nothing():
    with files_of("record", "-e", "disk:write") as (_, folder):
        for text in "play\n", "work:step play\n", "!disk !play\n":
            assert failure(folder / "set_event", text) == "EINVAL"
            assert names(folder / "set_event") == ["disk:write"]
        (folder / "set_event").write_text("work:\r\n!:done :served\r\n")
        assert names(folder / "set_event") == ["legacy:served", "work:step"]


def test_ctrl_c_unmounts_while_a_read_waits_for_a_stopped_recorder():
    with recording() as stepper, mounted(stepper.pid) as (folder, mount):
        def descriptors():
            return len(os.listdir(f"/proc/{mount.pid}/fd"))

        assert (folder / "available_tracers").read_text()
        stepper.stop_recorders()
        before = descriptors()
        with started("cat", folder / "tracing_on") as cat:
            wait_until(lambda: descriptors() > before)
            mount.send_signal(signal.SIGINT)
            assert mount.wait(TIME_LIMIT_S) == 0 and finish(cat, 1).stdout == ""
        stepper.signal_recorders(signal.SIGCONT)
        stepper.finish()


def test_a_filter_alone_starts_no_tracer():
    with files_of("record", "-e", "disk:write") as (running, folder):
        assert shell(folder, "echo step > set_ftrace_filter; cat current_tracer") == "nop\n"
        running.step(1)
        shell(folder, "echo function_graph > current_tracer")
        running.step(20)
        assert running.finish().calls() == {"step": 20}


@pytest.mark.parametrize("command", ["hist", "record"])
def test_kstats(command):
    with files_of(command) as (running, folder):
        kstats = folder / "kstats"
        shell(kstats, "echo trace step bits 2 > _control; echo TRACE serve >> _control")
        assert sorted(os.listdir(kstats)) == ["GAP-serve", "GAP-step", "_control", "serve", "step"]
        assert names(kstats / "_control") == ["serve", "step"]
        running.step(10)
        shell(kstats, "echo STOP > step; echo reset > GAP-step; echo remove serve > _control")
        running.step(200)
        shell(kstats, "echo start > step")
        running.step(3)
        assert slot_counts(shell(kstats, "cat step GAP-step")) == {"step": 13, "GAP-step": 203}
        assert not (kstats / "serve").exists()
        assert failure(kstats / "step", "pause\n") == "EINVAL"
        assert failure(kstats / "_control", "trace nothing\n") == "EINVAL"
        assert failure(kstats / "_control", "remove nothing\n") == "ENOENT"
        assert shell(folder, "cat tracing_on trace set_ftrace_* kmemtrace/*").startswith("1\n")


def test_kmemtrace():
    with files_of("record", "-f", "hold") as (running, folder):
        assert shell(folder, "cat kmemtrace/{abi_version,enabled,total_overruns}") == "1\n0\n0\n"
        assert shell(folder, "echo 1 > kmemtrace/enabled; cat kmemtrace/enabled") == "1\n"
        running.say("take")
        assert "bytes_req=100 " in (folder / "trace").read_text()
        assert summary(running.finish())["leaked_bytes"] == 100


@pytest.mark.parametrize("ending", ["program", "unmount", "SIGTERM", "SIGKILL"])
def test_nothing_stays_mounted(ending):
    with session("record") as running, mounted(running.command.pid) as (folder, mount):
        assert is_mounted(folder)
        if ending == "program":
            running.finish()
        elif ending == "unmount":
            run("fusermount3", "-u", folder)
        else:
            mount.send_signal(getattr(signal, ending))
        assert mount.wait() == (-signal.SIGKILL if ending == "SIGKILL" else 0)
        wait_until(lambda: not is_mounted(folder))


def test_refusals():
    assert "not being traced" in probewire("mount", "-p", os.getpid(), ".", status=1).stderr
    probewire("mount", "-p", os.getpid(), status=2)
    with session("record") as running:
        assert "No such file" in probewire("mount", "-p", running.pid, "none", status=1).stderr
