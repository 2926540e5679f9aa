"""Programs as the distribution ships them give the same output with every function traced."""
import contextlib
import os
import re
from pathlib import Path

import pytest

from harness import (PROBEWIRE, WORKLOADS, Trace, assert_declared_calls, build, find_source, finish,
                     record, record_unchanged, run, started)
from live import wait_until

heavy = pytest.mark.heavy
LONG_S = 300

PYTHON_TESTS = """
    abc array atexit bisect bool call class contextlib copy csv decorators dictviews enumerate
    exception_group fcntl fractions funcattrs generators genexps heapq hmac iter list mmap operator
    posixpath property pty raise range scope select setcomps sort string struct super thread with
""".split()


@pytest.fixture(autouse=True)
def distribution_programs(monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")


def assert_traced(trace, module, calls):
    """The trace is whole, with at least this many calls in modules whose name starts so."""
    trace.check()
    report = trace.report()
    assert report["complete"] and report["lost_events"] == 0
    assert sum(row["calls"] for row in report["functions"]
               if Path(row["module"]).name.startswith(module)) >= calls


def test_lua():
    assert_traced(record_unchanged("lua5.4", WORKLOADS / "cpu.lua", 3), "lua", 500_000)


def test_sqlite():
    trace = record_unchanged("sqlite3", "-cmd", ".parameter set @rows 3000", ":memory:",
                             input=(WORKLOADS / "query.sql").read_text(),
                             options=["--lib", "libsqlite3*"])
    assert_traced(trace, "libsqlite3", 500_000)


@heavy
@pytest.mark.parametrize("modules", [PYTHON_TESTS[i::3] for i in range(3)], ids=lambda m: m[0])
def test_python_passes_its_own_tests(modules):
    trace = record("python3", "-m", "test", *(f"test_{name}" for name in modules), timeout=LONG_S)
    assert f"All {len(modules)} tests OK" in trace.result.stdout
    assert_traced(trace, "python", 1_000_000)


@heavy
def test_perl():
    script = r"""
        use List::Util 'sum';
        my %seen;
        $seen{$_ % 97} .= sprintf('%x', $_) for 1 .. 20000;
        print sum(map { scalar(() = /a.?f/g) } sort values %seen), "\n";
        eval { my @sorted = sort { die "in sort\n" } 1, 2 }; print $@;
        eval { local $SIG{ALRM} = sub { die "alarm\n" }; alarm 1; sleep 9 }; print $@;
        print `echo child`;
    """
    assert_traced(record_unchanged("perl", "-e", script), "perl", 100_000)


@heavy
def test_bash():
    script = r"""
        fib() { (($1 < 2)) && echo $1 || echo $(($(fib $(($1 - 1))) + $(fib $(($1 - 2))))); }
        fib 8
        trap 'echo trapped' USR1; kill -USR1 $$
        (echo ${unset?}) 2>/dev/null || echo failed
        while read -r word; do echo "${word^^}"; done < <(printf '%s\n' b a | sort)
        sleep 0.1 & wait $!; exit 3
    """
    assert_traced(record_unchanged("bash", "-c", script, status=3), "bash", 10_000)


@heavy
def test_git():
    script = f"""
        rm -rf work copy; git init -q work; cd work; cp {WORKLOADS}/* .
        git add .; git commit -qm first; sed -i s/a/b/ *; git commit -qam second; git gc -q
        git clone -q --no-local . ../copy; cd ../copy; git log --stat; git grep -c b; git fsck
    """
    identity = {f"GIT_{role}_{key}": value for role in ["AUTHOR", "COMMITTER"] for key, value in
                dict(NAME="Test", EMAIL="test@example.org", DATE="2020-01-01T00:00Z").items()}
    environment = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), **identity}
    assert_traced(record_unchanged("sh", "-ec", script, env=environment), "git", 10_000)


SMALL_CXX = "#include <vector>\nint f(std::vector<int> &v) { v.push_back(1); return v[0]; }\n"


@heavy
def test_gxx():
    trace = record_unchanged("g++", "-O2", "-S", "-o-", "-xc++", "-", input=SMALL_CXX,
                             timeout=LONG_S)
    assert_traced(trace, "cc1plus", 1_000_000)


@heavy
def test_clang_with_llvm():
    trace = record_unchanged("clang++", "-O2", "-S", "-o-", "-xc++", "-", input=SMALL_CXX,
                             options=["--lib", "libLLVM*"], timeout=LONG_S)
    assert_traced(trace, "libLLVM", 1_000_000)


@heavy
def test_node():
    script = """
        const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
        const kept = Array.from({length: 1e5}, (_, i) => ({text: JSON.stringify([i])}));
        try { (function bottomless() { bottomless(); })(); } catch (e) { console.log(e.name); }
        console.log(fib(30), kept.filter(o => /7.?7/.test(o.text)).length);
        require('fs').promises.readFile('missing').catch(e => console.log(e.code));
    """
    trace = record_unchanged("node", "-e", script, options=["--lib", "libnode*"], timeout=LONG_S)
    assert_traced(trace, ("node", "libnode"), 1_000_000)


@heavy
def test_java():
    run("javac", "-d", ".", find_source("Hot.java"))
    trace = record_unchanged("java", "Hot", options=["--lib", "libj*"], timeout=LONG_S)
    assert_traced(trace, "libjvm", 1_000_000)


@heavy
def test_rust_panics():
    run("rustc", "-O", "-g", find_source("panic.rs"))
    trace = record_unchanged("./panic", status=101, env={"RUST_BACKTRACE": "1"})
    assert trace.calls()["descend"] == 15 and "panic::main" in trace.result.stderr
    assert_traced(trace, "panic", 100)


@heavy
def test_go_code_is_left_alone_and_that_is_said():
    environment = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "GOPROXY": "off"}
    run("go", "build", "-ldflags=-linkmode=external", find_source("growth.go"), env=environment,
        timeout=LONG_S)
    trace = record_unchanged("./growth")
    assert re.search(r"\bGo\b", trace.result.stderr) and trace.calls()["main.descend"] == 0
    trace.check()


@heavy
@pytest.mark.parametrize("name", ["unwind_throw_deep", "jump_longjmp", "proc_spawn_shell",
                                  "thread_destructors"])
def test_address_sanitizer_build(compiler, name):
    program = build(name, compiler, flags=["-fsanitize=address"])
    assert_declared_calls(record_unchanged(program), name)


@contextlib.contextmanager
def traced_server(*command, ready, **popen):
    """Records a server, which the caller must shut down; yields its trace."""
    trace = Trace(Path("server.trace").resolve())
    with started(PROBEWIRE, "record", "-o", trace.path, "--", *command, **popen) as server:
        wait_until(lambda: server.poll() is not None or run(*ready, status=None).status == 0)
        yield trace
        trace.result = finish(server, timeout=LONG_S)


@heavy
def test_redis_under_its_benchmark():
    client = ["redis-cli", "-s", "socket"]
    with traced_server("redis-server", "--port", 0, "--unixsocket", "socket", "--logfile", "log",
                       ready=[*client, "ping"]) as trace:
        run("redis-benchmark", "-s", "socket", "-n", 10_000, "-q", "-t", "set,incr,lpush,zadd")
        assert run(*client, "get", "counter:__rand_int__").stdout == "10000\n"
        assert run(*client, "eval", "return pcall(error) or 7", 0).stdout == "7\n"
        run(*client, "bgsave")
        wait_until(Path("dump.rdb").exists)
        run(*client, "shutdown", "nosave")
    assert trace.calls()["incrCommand"] == 10_000
    assert_traced(trace, "redis", 1_000_000)


@heavy
def test_postgres_under_pgbench(ordinary_user, monkeypatch):
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    query = [tools / "psql", "-XAtc"]
    settings = dict(PGHOST=os.getcwd(), PGUSER="test", PGDATABASE="postgres", PGDATA="data")
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    run(tools / "initdb", "--no-sync", "-U", "test", **ordinary_user)
    with traced_server(tools / "postgres", "-F", "-h", "", "-k", os.getcwd(),
                       ready=[tools / "pg_isready"], executable="./probewire",
                       **ordinary_user) as trace:
        run(tools / "pgbench", "-i", "-q", timeout=LONG_S)
        run(tools / "pgbench", "-c", 4, "-t", 100, timeout=LONG_S)
        assert "division by zero" in run(*query, "select 1/0", status=1).stderr
        assert run(*query, "select count(*) from pgbench_history").stdout == "400\n"
        run(tools / "pg_ctl", "stop", **ordinary_user)
    assert_traced(trace, "postgres", 1_000_000)
