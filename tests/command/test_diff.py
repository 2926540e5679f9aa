"""`diff`: what is paired, how it is ranked, and when it fails."""
import shutil
from pathlib import Path

import pytest

from exports import hostile_trace
from harness import build, probewire, probewire_json, record, run
from synthetic import Thread, pieces, save, write

MS = 1_000_000


def run_of(**milliseconds):
    thread = Thread()
    for name, duration in milliseconds.items():
        thread.call(name, int(duration * MS))
    return write(thread).path


def test_functions_are_ranked_by_the_size_of_their_change():
    old, new = run_of(same=50, faster=30, slower=10, gone=2), run_of(born=4, slower=15, faster=5,
                                                                     same=50)
    rows = probewire_json("diff", old, new)["functions"]
    assert [(row["name"], row["status"], row["change_self_ns"] / MS) for row in rows] == [
        ("faster", "both", -25), ("slower", "both", 5), ("born", "new", 4), ("gone", "gone", -2),
        ("same", "both", 0)]
    table = probewire("diff", old, new, "--top", 2).stdout
    assert "-25.000 ms  -83.3%" in table and "+5.000 ms  +50.0%" in table and "born" not in table
    assert f",{30 * MS},{5 * MS},{-25 * MS}," in probewire("diff", old, new, "--format=csv").stdout


@pytest.mark.parametrize("new, options, status", [
    (dict(big=300, small=1), [], 0),
    (dict(big=220, small=1), ["--threshold", "10%"], 0),
    (dict(big=220.001, small=1), ["--threshold", "10"], 1),
    (dict(big=100, small=1), ["--threshold", "0"], 0),
    (dict(big=200, small=2.5), ["--threshold", "2.5%"], 0),
    (dict(big=200, small=2.5), ["--threshold", "2.5%", "--min-time", "1ms"], 1),
    (dict(big=200, small=1, born=3), ["--threshold", "50%"], 1),
    (dict(big=200, small=1, **{f"f{i}": 1 for i in range(30)}), ["--threshold", "10%"], 1),
    (dict(big=900, small=1), ["--threshold", "0", "--sort", "CALLS"], 0),
    (dict(big=900, small=1), ["--threshold", "0", "--notrace", "big"], 0),
    (dict(big=200, small=1), ["--threshold", "10%", "-f", "misspelt"], 1),
    (dict(big=200, small=1), ["--threshold", "-1"], 2),
])
def test_the_threshold_sets_the_exit_status(new, options, status):
    probewire("diff", run_of(big=200, small=1), run_of(**new), *options, status=status)


def test_a_cut_trace_is_compared_but_cannot_pass():
    cut = save(*pieces(Thread().call("big", 5))[:-1]).path
    assert not probewire_json("diff", run_of(big=1), cut)["complete"]
    assert "whole" in probewire("diff", run_of(big=1), cut, "--threshold", 5, status=1).stderr
    assert "two traces" in probewire("diff", cut, status=2).stderr


def test_what_only_one_side_traced_cannot_pass():
    calls, heap, both, uncalled = (
        record(build("heap_story"), scene, options=options).path for scene, options in [
            ("tour", ["-f", "hoard"]), ("tour", ["--heap"]), ("tour", ["-f", "hoard", "--heap"]),
            ("none", ["-f", "hoard"])])
    gate = ["--threshold", 0, "--min-time", "1h"]
    assert "no functions traced" in probewire("diff", both, heap, *gate, status=1).stderr
    assert "no allocations traced" in probewire("diff", calls, both, *gate, status=1).stderr
    assert "no allocations traced" in probewire("diff", both, calls).stderr
    for words in [[both, heap, "--sort", "leaks"], [calls, both, "--sort", "calls"],
                  [calls, uncalled]]:
        assert probewire("diff", *words, *gate).stderr == ""


def test_a_rebuilt_and_renamed_program_is_paired_by_name():
    old = record(shutil.copy(build("calls", "gcc"), "./old"), 10000, options=["-f", "leaf"])
    new = record(shutil.copy(build("calls", "clang", "sled"), "./new"), 30000,
                 options=["-f", "leaf"])
    [row] = probewire_json("diff", old.path, new.path)["functions"]
    assert (row["old_calls"], row["new_calls"]) == (old.calls()["leaf"], new.calls()["leaf"])


def test_namesakes_are_told_apart_by_parameters_and_by_file():
    for name in "ab":
        Path(f"{name}.cc").write_text(
            f"static void step() {{}} void {name}(int n) {{ while (n--) step(); }}")
    Path("main.cc").write_text("void a(int), b(int); void put(int) {} void put(char) {}\n"
                               "int main() { a(1); b(N); put(1); if (N > 2) put('c'); }")
    run("g++", "-g", "-DN=2", "a.cc", "b.cc", "main.cc", "-o", "old")
    run("g++", "-g", "-DN=5", "main.cc", "b.cc", "a.cc", "-o", "new")
    rows = probewire_json("diff", record("./old").path, record("./new").path, "-f", "step",
                          "-f", "put", "--sort", "calls")["functions"]
    assert [(row["name"], Path(row["file"]).name, row["old_calls"], row["new_calls"])
            for row in rows] == [("step", "b.cc", 2, 5), ("put(char)", "main.cc", 0, 1),
                                 ("put(int)", "main.cc", 1, 1), ("step", "a.cc", 1, 1)]


@pytest.mark.parametrize("form", ["table", "json", "csv"])
def test_hostile_names_stay_text(form):
    text = probewire("diff", write().path, hostile_trace().path, "--format", form).stdout
    assert "calc" in text and text.replace("\n", "").isprintable() and "\n=" not in text
