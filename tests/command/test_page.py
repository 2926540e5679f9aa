"""The HTML report, used in a real browser."""
import pytest

from browser import chromium
from exports import HOSTILE, eventful_trace, export, hostile_trace
from harness import build, record, run
from synthetic import write

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def page(browser):
    yield browser
    assert browser.complaints() == []


def test_the_summary_and_the_table_agree_with_the_report(page):
    trace = record(build("mixed"), 50, 2)
    calls = trace.calls()
    page.open(export(trace, "html"))
    assert f"Calls{sum(calls.values()):,}" in page.texts(".figure")
    page.click("#functions th", "Calls")
    assert page.texts("#functions td:nth-child(2)") == [f"{n:,}" for _, n in calls.most_common(10)]
    page.search("PARSE_")
    assert set(page.texts("#functions .name")) == {name for name in calls if "parse_" in name}


def test_the_flame_graph_zooms_and_is_searched(page):
    def share(name):
        return dict(page.each("#flame .frame", "[it.textContent, it.offsetWidth / "
                              "it.parentNode.clientWidth]"))[name]

    page.open(export(eventful_trace(), "html", "--thread", "first"))
    assert share("fiber") == pytest.approx(100 / 2000, abs=0.002)
    page.search("leaf")
    assert "76.0% of all matches" in page.texts("#flame .status")[0]
    page.click("#flame button", "Calls")
    page.click("#flame .frame", "thrower")
    assert page.texts("#flame .frame") == ["all", "main", "thrower", "leaf"]
    assert (share("thrower"), share("leaf")) == pytest.approx((1, 0.5), abs=0.002)


def test_a_row_opens_its_histogram_and_a_slow_call_its_tree_and_its_place(page):
    page.open(export(eventful_trace(), "html"))
    assert page.texts(".alert") == ["7 events lost, so counts are too low"]
    page.click("#functions .name", "leaf")
    assert page.texts("#functions .detail text") == ["20 ns", "1.28 µs"]
    page.search("thrower")
    assert page.texts("#slowest .frame") == ["thrower", "leaf"]
    assert page.texts("#timeline b") == ["first", "second"]
    is_painted = "it.getContext('2d').getImageData(it.width / 2, 40, 1, 1).data[3] > 0"
    assert page.each(".lanes canvas", is_painted) == [False, False]
    page.click("#slowest button", "Show in the timeline")
    assert page.each(".lanes canvas", is_painted) == [True, False]


def test_a_slow_call_has_its_values_and_its_callers(page):
    page.open(export(record(build("arguments"), options=["-f", "nap", "--args", "nap if ms > 0",
                                                         "--stack", "nap"]), "html"))
    call, caller, *_ = page.texts("#slowest .detail p.name")
    assert call == "nap(ms=300) = 301" and caller.startswith("main at arguments.c:")


def test_a_heap_has_its_sites_and_leaks(page):
    page.open(export(record(build("hoarder"), 50, options=["--heap"]), "html"))
    assert {"Peak48.8 KiB", "Leaked300 B", "Heap errors0"} <= set(page.texts(".figure"))
    assert page.texts("#sites .name") == ["fill", "churn", "forget"]
    assert page.texts("#leaks .stack .name")[:2] == ["forget", "main"]
    page.click("#heap button", "Leaked")
    assert page.texts("#heap .frame")[-2:] == ["main", "forget"]


def test_a_heap_error_has_its_stacks(page):
    source = "#include <stdlib.h>\nint *make() { return new int; } int main() { free(make()); }"
    run("g++", "-w", "-xc++", "-", "-o", "wrong", input=source)
    page.open(export(record("./wrong", options=["--heap"]), "html"))
    assert page.texts("#errors td")[:4] == ["main", "mismatched free", "free", "1"]
    lines = page.texts("#errors .detail p")
    assert lines[:2] == ["free at", "main"] and lines[lines.index("Allocated at") + 1] == "make"


def test_hostile_names_are_shown_and_not_run(page):
    page.open(export(hostile_trace(), "html"))
    names = page.texts("#functions .name")
    assert HOSTILE[0].decode() in names and "right\\u202eleft" in names
    assert page.texts("#timeline b") == [HOSTILE[0].decode()]
    assert (page.texts("img"), len(page.texts("script"))) == ([], 2)


def test_an_empty_trace_has_a_summary(page):
    page.open(export(write(), "html"))
    assert page.texts("h1") == ["app"] and page.texts("section") == []
