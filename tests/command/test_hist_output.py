"""How `hist` shows its histograms: tables, CSV, kstats lines, intervals and Prometheus."""
import contextlib
import csv
import io
import json
import re
import socket
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from harness import build, finish, probewire, run, started
from histograms import stepping
from live import wait_until

ODD_NAME = '\x1b[2J"a\\b'


def printed(*options, scene="cpus", spec="tick", **keywords):
    """The output, and the calls that the program made on each CPU."""
    result = probewire("hist", "--trace", spec, "-o", "out", *options, "--", build("timed"), scene,
                       **keywords)
    return Path("out").read_text(), dict(map(int, line.split())
                                         for line in result.stdout.splitlines())


@pytest.mark.parametrize("locale, bar", [("C", "#" * 28), ("C.UTF-8", "█" * 28)])
def test_table_has_figures_and_bars(monkeypatch, locale, bar):
    monkeypatch.setenv("LC_ALL", locale)
    text, calls = printed("--per-cpu")
    lines = text.splitlines()
    assert lines[0] == "tick" and "GAP-tick" in lines and bar in text
    assert lines[1].split() == ["CPU", "Count", "Mean", "p50", "p90", "p99", "p99.9", "Max"]
    assert [line.split()[:2] for line in lines[2:3 + len(calls)]] == [
        ["all", f"{sum(calls.values()):,}"], *([str(cpu), str(n)] for cpu, n in calls.items())]


def test_results_follow_the_programs_output_and_names_stay_text():
    result = probewire("hist", "--trace", f"'{ODD_NAME}' start work", build("timed"), "naps")
    assert result.stdout.splitlines()[5] == '\\x1b[2J"a\\b' and result.stderr == ""


def test_csv_has_a_row_for_each_slot():
    text, calls = printed("--format", "CSV", "--per-cpu")
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row["name"] == "tick"]
    assert {cpu: sum(int(row["count"]) for row in rows if row["cpu"] == str(cpu))
            for cpu in calls} == calls
    assert all(int(row["from_ns"]) <= int(row["avg_ns"]) <= int(row["to_ns"]) for row in rows)


def test_kstats_lines_add_up():
    text, calls = printed("--format", "kstats", spec="tick bits 0")
    heading, *lines = text.partition("# GAP-tick\n")[0].splitlines()
    pattern = r"slot (\d+) (CPUS?) (\d+) count (\d+) avg (\d+) p ([01]\.\d{6})"
    seen, in_slot = dict.fromkeys([*calls, "all"], 0), 0
    assert heading == "# tick"
    for slot, word, cpu, count, average, share in (re.fullmatch(pattern, line).groups()
                                                   for line in lines):
        owner = "all" if word == "CPUS" else int(cpu)
        seen[owner] += int(count)
        in_slot += int(count) if word == "CPU" else -int(count)
        assert word == "CPU" or in_slot == 0
        assert int(average).bit_length() == int(slot)
        assert share == f"{seen[owner] / calls.get(owner, sum(calls.values())):.6f}"
    assert seen == calls | {"all": sum(calls.values())}


def test_intervals_show_what_each_adds_while_the_program_runs():
    def counts(in_intervals):
        rows = map(json.loads, Path("out").read_text().split("\n")[:-1])
        return [row["count"] for row in rows
                if row["name"] == "step" and bool(row["interval_ns"]) == in_intervals]

    with stepping("--trace", "step", "--interval", "20MS", "--format", "json", "-o",
                  "out") as stepper:
        for steps in 100, 23:
            stepper.step(steps)
            wait_until(lambda: sum(counts(True)) == stepper.total and counts(True)[-1] == 0)
        finish(stepper.command)
    assert counts(False) == [123]


def test_duration_prints_while_the_program_runs_on():
    with stepping("--trace", "step", "--duration", "1ms", "-o", "out") as stepper:
        wait_until(lambda: "GAP-step" in Path("out").read_text())
        stepper.step(5)
        finish(stepper.command)


def test_failed_write_is_reported():
    result = probewire("hist", "--trace", "tick", "-o", "/dev/full", build("timed"), "forks",
                       status=125)
    assert "No space left" in result.stderr


def fetch(url, **request):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, **request), timeout=30) as response:
        return response.read().decode()


@contextlib.contextmanager
def serving(spec):
    """Yields a Stepper and the address of its metrics."""
    with stepping("--trace", spec, "--listen", "0", "-o", "/dev/null") as stepper:
        yield stepper, re.search(r"http://(127\.0\.0\.1:\d+)/metrics",
                                 stepper.command.stderr.readline())[1]


def test_serves_metrics_on_loopback_and_nothing_else():
    with serving(f"'{ODD_NAME}' start step") as (stepper, address):
        stepper.step(7)
        assert ('probewire_duration_seconds_count{name="\\\\x1b[2J\\"a\\\\b"} 7\n'
                in fetch(f"http://{address}/metrics"))
        for path, method, status in ("", "GET", "404"), ("metrics", "DELETE", "405"):
            with pytest.raises(urllib.error.HTTPError, match=status):
                fetch(f"http://{address}/{path}", method=method)
        taken = probewire("hist", "--listen", address, "echo", "ran", status=125)
        assert "already in use" in taken.stderr and taken.stdout == ""


@pytest.mark.parametrize("address", ["", "65536", "127.0.0.1:", "http"])
def test_refuses_what_is_no_address(address):
    assert "[ADDRESS:]PORT" in probewire("hist", "--listen", address, "true", status=125).stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.heavy
def test_prometheus_computes_one_quantile_over_two_processes():
    def query(expression):
        with contextlib.suppress(OSError):
            answer = fetch(f"http://{own}/api/v1/query?query={urllib.parse.quote(expression)}")
            return [float(row["value"][1]) for row in json.loads(answer)["data"]["result"]]

    def quantile(share):
        return query(f"histogram_quantile({share}, sum by (le) "
                     '(probewire_duration_seconds_bucket{name="both"}))')[0]

    # One process has 900 quick calls; the other has 100 samples of at least 2 ms.
    with serving("both start step") as (quick, first), \
            serving("both start step end step") as (slow, second):
        quick.step(900)
        for _ in range(101):
            slow.step(1)
            slow.has_output(within_s=0.002)
        run("promtool", "check", "metrics", input=fetch(f"http://{first}/metrics"))

        own = f"127.0.0.1:{free_port()}"
        Path("prometheus.yml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "probewire", "scrape_interval": "1s",
            "static_configs": [{"targets": [first, second]}]}]}))
        with open("log", "w") as log, started(
                "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                f"--web.listen-address={own}", stderr=log):
            wait_until(lambda: query('sum(probewire_duration_seconds_count{name="both"})')
                       == [1000])
            assert quantile(0.5) < 0.0001
            assert quantile(0.95) >= 0.002 * 7 / 8
