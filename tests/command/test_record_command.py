"""What `record` does with its output file, its exit status and its own messages."""
import os
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from harness import PROBEWIRE, Trace, build, finish, probewire, record, run, started


def leaves(path):
    return Trace(Path(path)).calls()["leaf"]


def test_default_file_is_private_and_the_previous_one_is_kept():
    for calls in [10, 20, 30]:
        probewire("record", "--", build("calls"), calls, umask=0)
    assert (leaves("probewire.trace"), leaves("probewire.trace.old")) == (30, 20)
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in Path().iterdir()} == {
        "probewire.trace": 0o600, "probewire.trace.old": 0o600}


def test_trace_over_a_readable_file_is_private():
    Path("out").touch(0o644)
    probewire("record", "-o", "out", "--", build("calls"), 10)
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o600


def test_mistyped_program_leaves_the_previous_trace_alone():
    probewire("record", "--", build("calls"), 10)
    probewire("record", "--", "./missing", status=127)
    assert leaves("probewire.trace") == 10


def test_output_to_standard_output():
    piped = probewire("record", "-o", "-", "--", build("crowd"), encoding=None, errors=None)
    assert not any(Path().iterdir())
    Path("copy").write_bytes(piped.stdout)
    assert Trace(Path("copy")).calls()["work"] == 100


def test_named_pipe_is_written_in_place():
    os.mkfifo("pipe")
    with started("cp", "pipe", "copy") as reader:
        probewire("record", "-o", "pipe", "--", build("calls"), 10)
        finish(reader)
    assert Path("pipe").is_fifo() and not Path("pipe.old").exists()
    assert leaves("copy") == 10


def test_link_to_a_device_is_written_in_place():
    Path("sink").symlink_to("/dev/null")
    probewire("record", "-o", "sink", "--", build("calls"), 10)
    assert os.listdir() == ["sink"] and Path("sink").is_char_device()


def test_program_runs_on_when_the_reader_of_the_pipe_leaves():
    os.mkfifo("pipe")
    with started("head", "-c", "100", "pipe", encoding=None, errors=None):
        result = probewire("record", "-o", "pipe", "--", build("mixed"), 50_000, status=None)
    assert result.stdout == run(build("mixed"), 50_000).stdout
    assert result.status in (0, 125) and "pipe" in result.stderr


@pytest.mark.parametrize("script, status", [
    ("exit 0", 0), ("exit 3", 3), ("exit 255", 255),
    ("kill -TERM $$", 128 + signal.SIGTERM), ("kill -KILL $$", 128 + signal.SIGKILL),
])
def test_exit_status_is_the_programs(script, status):
    record("sh", "-c", script, status=status).check()


def test_sigint_is_raised_again_once_the_file_is_closed():
    with started(PROBEWIRE, "record", "--", "sh", "-c", "kill -INT $$") as command:
        finish(command, status=None)
    assert command.returncode == -signal.SIGINT
    Trace(Path("probewire.trace")).check()


@pytest.mark.parametrize("program, status", [
    ("./missing", 127), ("no-such-program-on-path", 127), ("./not-executable", 126), ("/", 126),
])
def test_program_that_cannot_start(program, status):
    shutil.copyfile(build("calls"), "not-executable")
    assert program in record(program, status=status).result.stderr


@pytest.mark.parametrize("options", [
    ["-o", "missing/folder/trace"], ["--clock", "sundial"], ["--depth", "-1"], ["--depth", "x"],
    ["--min-time", "5 parsecs"], ["--buffer", "lots"], ["--overflow", "spill"], ["--nonsense"],
    ["--heap=no"],
], ids=" ".join)
def test_own_failure_names_its_cause_and_runs_nothing(options):
    result = probewire("record", *options, "--", "echo", "ran", status=125)
    assert options[-1] in result.stderr and result.stdout == ""


def test_closing_line_gives_calls_size_losses_and_the_next_command():
    trace = record(build("calls"), 777, options=["-f", "leaf"])
    line, = trace.result.stderr.splitlines()
    for part in [r"\b777 calls", r"\d ?[kKMG]?i?(B|bytes)", "lost", f"report {trace.path}"]:
        assert re.search(part, line)


def test_closing_line_of_a_cut_trace_claims_no_more_than_it_holds():
    cut = record(build("heap_story"), "stacks", options=["--heap", "--max-size", "1k"])
    assert "size limit" in probewire("check", cut.path, status=1).stdout
    assert re.search(r"at most [\d,]+ allocation", cut.result.stderr)


def test_tiny_functions_that_flood_the_trace_are_named():
    noisy = record(build("calls"), 5_000_000).result.stderr
    assert "--notrace" in noisy and "leaf" in noisy
    assert "--notrace" not in record(build("layers")).result.stderr


def test_without_a_command_the_report_follows_on_standard_error():
    result = probewire("-f", "middle", build("layers"))
    assert result.stdout == "layers done\n"
    assert re.search(r"\b6\b.*\bmiddle\b|\bmiddle\b.*\b6\b", result.stderr)


def test_the_rows_left_out_are_counted_below_their_table():
    table, events = probewire("-e", "*", "-f", "*", "--lib", "libstdc++*",
                              build("usdt_throws")).stderr.rsplit("\n\n", 1)
    assert re.search(r"\nand \d+ more$", table) and "libstdcxx:throw" in events


def test_program_sees_its_own_environment_streams_and_signal_state():
    def unusual_start():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    environment = {"PATH": "/usr/bin:/bin", "LD_PRELOAD": "libm.so.6", "EMPTY": "",
                   "ASAN_OPTIONS": "verify_asan_link_order=0"}  # for a sanitized probewire
    for command in [["env"], ["env", "env"], ["cat"], ["ls", "/proc/self/fd"],
                    ["grep", "-E", "^(Sig[BIC]|Threads|Umask)", "/proc/self/status"],
                    ["cat", "/proc/self/limits"]]:
        start = dict(env=environment, preexec_fn=unusual_start, input="typed\n")
        assert record(*command, **start).result.stdout == run(*command, **start).stdout


def test_closed_standard_streams_stay_closed():
    program = "test ! -e /proc/$$/fd/0 -a ! -e /proc/$$/fd/1 -a ! -e /proc/$$/fd/2"
    run("sh", "-c", 'exec "$@" <&- >&- 2>&-', "-", PROBEWIRE, "record", "--", "sh", "-c", program)
    Trace(Path("probewire.trace")).check()


def test_pipeline_ends_when_the_program_closes_its_output():
    with started(PROBEWIRE, "record", "--", "sh", "-c", "echo early; exec >&-; read line",
                 stdin=subprocess.PIPE) as command:
        assert run("cat", stdin=command.stdout, timeout=10).stdout == "early\n"
        finish(command, input="\n")


def test_record_waits_for_a_process_that_outlives_the_program_and_names_it():
    script = f"(sleep 0.5; exec {build('calls')} 10) & echo $!; exit 4"
    trace = record("sh", "-c", script, status=4)
    assert trace.calls()["leaf"] == 10
    assert trace.result.stdout.split()[0] in trace.result.stderr


@pytest.mark.parametrize("flags, cause", [
    (["-static"], "static"), (["-static-pie"], "static"), (["-m32"], "32-bit"),
], ids=str)
def test_untraceable_program_is_refused_with_the_cause(flags, cause):
    assert cause in record(build("bare", flags=flags), status=125).result.stderr


def test_untraceable_descendant_runs_untouched():
    trace = record("sh", "-c", f"{build('calls', flags=['-static'])} 10; {build('calls')} 20")
    assert [line.split()[1] for line in trace.result.stdout.splitlines()] == ["11", "21"]
    assert trace.calls()["leaf"] == 20 and "static" in trace.result.stderr


def test_ordinary_user_can_trace(ordinary_user):
    for name in ["layers", "plugin.so"]:
        shutil.copy(build("layers").with_name(name), ".")
    calls = record("sh", "-c", "./layers && ./layers", executable="./probewire",
                   **ordinary_user).calls()
    assert (calls["middle"], calls["plugin_outer"]) == (12, 2)


def test_setuid_program_is_refused_with_the_cause(ordinary_user):
    assert os.stat("/bin/su").st_mode & stat.S_ISUID
    result = record("/bin/su", "--version", status=125, executable="./probewire",
                    **ordinary_user).result
    assert re.search("set-?u(id|ser)", result.stderr, re.I) and result.stdout == ""


def test_programs_of_one_process_stand_in_the_order_of_their_execs():
    trace = record("env", "nice", build("calls"), 3_000_000)
    processes = trace.info()["processes"]
    assert [Path(process["path"]).name for process in processes] == ["env", "nice", "calls"]
    assert [process["exit_status"] for process in processes] == [None, None, 0]


@pytest.mark.parametrize("command", [["record"], ["hist", "--trace", "main"]], ids=str)
def test_a_program_that_cannot_start_costs_no_earlier_file(command):
    files = {"out": "last", "out.old": "before", "script": "#!/no/such/shell\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    Path("script").chmod(0o755)
    assert probewire(*command, "-o", "out", "./script", status=None).status != 0
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_one_call_is_singular():
    trace = record(build("calls"), 1, options=["-f", "main"])
    for text in trace.result.stderr, probewire("check", trace.path).stdout:
        assert " 1 call, " in text


def test_threads_go_by_the_names_that_they_give_themselves():
    trace = record(build("renamed"))
    assert sorted(thread["name"] for thread in trace.info()["threads"]) == [
        "a-long-name", "more-than-fifte", "short"]
    assert trace.functions("--thread", "short")["work"]["calls"] == 1
