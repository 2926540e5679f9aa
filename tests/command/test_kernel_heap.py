"""`record --kernel --heap` in the guest, whose two CPUs are on two NUMA nodes."""
import collections
import json
import re
from pathlib import Path

import pytest
from harness import PROBEWIRE, Trace, build, probewire
from heap import by_site, summary

PAGE, HUGE_PAGE = 4096, 2 << 20
FIRST, LAST = 7771, 7772  # the sizes of two blocks that nothing else asks for
RECORD = f"{PROBEWIRE} record --kernel --heap --buffer 128M"
IN_BACKGROUND = f"{RECORD} 2> log & recorder=$!; wait_until grep -qs Ctrl-C log"

TRACEFS_LINE = re.compile(r"-(?P<tid>\d+) +\[(?P<cpu>\d+)\] ..(?P<context>.).* (?P<name>\w+): ")
TRACEPOINTS = {"kmalloc": "kmalloc", "kfree": "kfree", "mm_page_alloc": "alloc_pages",
               "kmem_cache_alloc": "kmem_cache_alloc", "kmem_cache_free": "kmem_cache_free",
               "mm_page_free": "free_pages"}
Event = collections.namedtuple("Event", "name tid cpu address requested allocated flags site")


@pytest.fixture(scope="module")
def story(guest, tmp_path_factory):
    """One program's trace, and what the kernel's own tracepoints said meanwhile."""
    # Without the runtime, whose own system calls only tracefs would show.
    program = build("kernel_allocs", flags=["-static"])
    folder = tmp_path_factory.mktemp("story")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        guest.sh(f"""
            mount -t tracefs none /sys/kernel/tracing
            own=/sys/kernel/tracing/instances/own
            mkdir $own
            trap "rmdir $own" EXIT
            echo 32768 > $own/buffer_size_kb
            cat > work <<'END'
                echo $$ > $1/set_event_pid
                for name in {" ".join(TRACEPOINTS)}; do echo 1 > $1/events/kmem/$name/enable; done
                exec {program} copy {FIRST} events 100 touch 300 split 2 copy 40000 \\
                    children 3 copy {LAST}
END
            {RECORD} -- sh work $own
            cat $own/trace > tracefs""")
    return Trace(folder / "probewire.trace")


def read_tracefs(path):
    """Each event, and whether it came in an interrupt."""
    for line in path.read_text().splitlines():
        if line.startswith("#") or not (head := TRACEFS_LINE.search(line)):
            continue
        fields = dict(re.findall(r"(\w+)=(\S+)", line))
        if "pfn" in fields:
            address = int(fields["pfn"], 16) * PAGE
            sizes = [PAGE << int(fields["order"])] * 2
        else:
            address = int(fields["ptr"], 16)
            sizes = [int(fields.get(key, 0)) for key in ["bytes_req", "bytes_alloc"]]
        if address > 16:
            site = re.split(r"[.+]", fields.get("call_site", ""))[0]
            yield Event(TRACEPOINTS[head["name"]], int(head["tid"]), int(head["cpu"]), address,
                        *sizes, fields.get("gfp_flags"), site), head["context"] != "."


def read_trace(trace):
    for event in trace.replay():
        name, fields = event["name"].removeprefix("heap:"), event["fields"]
        if name in TRACEPOINTS.values():
            sizes = [fields.get(key, fields.get("bytes", 0))
                     for key in ["requested_bytes", "allocated_bytes"]]
            site = "" if "pages" in name else fields["frames"][0].partition(".")[0]
            yield Event(name, event["tid"], fields["cpu"], fields["address"], *sizes,
                        fields.get("gfp_flags"), site)


def between_marks(events, key=lambda event: event):
    first, last = ([key(event).requested for event in events].index(size) for size in [FIRST, LAST])
    return [event for event in events[first:last] if key(event).tid == key(events[first]).tid]


def test_every_event_is_as_the_kernels_own_tracepoint_has_it(story):
    theirs = list(read_tracefs(story.path.with_name("tracefs")))
    ours = between_marks(list(read_trace(story)))
    in_task = collections.Counter(event for event, in_interrupt in
                                  between_marks(theirs, lambda pair: pair[0]) if not in_interrupt)
    assert {event.name for event in in_task} == set(TRACEPOINTS.values())
    assert not in_task - collections.Counter(ours)

    beyond = collections.Counter(ours) - collections.Counter(event for event, _ in theirs)
    assert all(event.name.startswith("kmem_cache") for event in beyond)
    assert all(re.match(r"mas?_|mt_|napi_", event.site) for event in beyond), "only bulk calls"


def test_figures_add_up_by_site_kind_cache_and_flags(story):
    heap = summary(story)
    events = [event for event in read_trace(story) if event.flags]
    slab = [event for event in events if event.name != "alloc_pages"]
    requested, allocated = (sum(getattr(event, size) for event in slab)
                            for size in ["requested", "allocated"])
    assert (heap["allocations"], heap["requested_bytes"], heap["allocated_bytes"]) == (
        len(slab), requested, allocated)
    assert heap["fragmentation"] == pytest.approx(1 - requested / allocated, abs=1e-3)
    kinds = {row["kind"]: row["allocations"] for row in heap["kinds"]}
    assert collections.Counter(event.name for event in events).items() <= kinds.items()
    assert sum(row["allocations"] for row in heap["caches"]) == kinds["kmem_cache_alloc"]
    assert {row["gfp_flags"]: row["allocations"] for row in heap["gfp"]} == collections.Counter(
        event.flags for event in slab)
    assert heap["leaked_blocks"] == 0 and heap["all_frees_checked"]
    for kind, name in [("kmalloc",) * 2, ("cache", "kmem_cache_alloc"), ("pages", "alloc_pages"),
                       ("heap", "malloc")]:
        assert summary(story, "--kind", kind)["allocations"] == kinds[name]
    assert summary(story, "--pool", "names_cache")["sites"][0]["function"] == "getname_flags"


def test_frees_on_another_cpu_and_node(story):
    site, = (site for site in summary(story)["sites"] if site["function"] == "do_eventfd"
             and site["allocations"] == 100)
    assert (site["frees"], site["cross_cpu_frees"], site["cross_node_frees"]) == (100, 50, 50)
    assert {(event["fields"]["cpu"], event["fields"]["node"]) for event in story.replay()} == {
        (0, 0), (1, 1)}


def test_a_large_kmalloc_is_one_block_and_its_pages(story):
    large = [event for event in read_trace(story) if event.allocated == 1 << 16 and event.flags]
    assert [("alloc_pages", 1 << 16), ("kmalloc", 40000)] in (
        [(event.name, event.requested) for event in pair] for pair in zip(large, large[1:]))


def test_pages_have_sites_and_are_freed_in_pieces(story):
    heap = summary(story, "--kind", "pages")
    huge, = (site for site in heap["sites"] if site["function"] == "do_huge_pmd_anonymous_page")
    assert huge["requested_bytes"] == huge["allocations"] * HUGE_PAGE
    assert huge["frees"] > huge["allocations"] and huge["live_bytes"] == 0
    assert max(by_site(heap).values()) >= 300
    assert not any(re.search("alloc_pages|bpf|unknown", name) for name in by_site(heap))


def test_views_and_exports_take_the_trace(story):
    assert re.search(r"kmalloc\(7771, GFP_\S+\) = 0x\w+ in \w+",
                     probewire("replay", story.path).stdout)
    assert "do_eventfd" in probewire("heap", story.path, "--top", 0).stdout
    story.check()
    for kind in ["perfetto", "chrome", "folded", "pprof", "csv", "ctf", "heaptrack", "html"]:
        probewire("export", story.path, "--to", kind, "-o", kind)
    assert re.search(r"do_syscall_64;.*do_eventfd \d+", Path("folded").read_text())
    assert "GFP_KERNEL" in Path("csv").read_text()


def test_a_programs_blocks_are_followed_to_whoever_frees_them(guest):
    guest.sh(f"""
        mkfifo done
        {RECORD} -- sh -c '{build("kernel_allocs")} timers 20; read line < done' &
        {build("kernel_allocs")} events 10
        are_freed() {{
            {PROBEWIRE} heap --format csv | grep timerfd_create | cut -d, -f10 | grep -x 20
        }}
        wait_until are_freed; echo > done; wait $!""")
    heap = summary(Trace("probewire.trace"))
    site, = (site for site in heap["sites"] if "timerfd_create" in site["function"])
    assert (site["allocations"], site["frees"], site["live_blocks"]) == (20, 20, 0)
    assert "do_eventfd" not in by_site(heap)


def test_an_ordinary_workload_has_no_errors(guest):
    guest.sh(f"""
        rmmod brd || true  # Other tests leave it loaded.
        {IN_BACKGROUND}
        insmod /modules/dummy.ko; insmod /modules/brd.ko rd_nr=1 rd_size=4096
        trap 'rmmod dummy brd' EXIT
        dd if=/dev/zero of=/dev/ram0 bs=64k count=64 conv=fsync
        ls -R /proc/sys > /dev/null; ping -c 1 127.0.0.1; unshare --net --mount true
        {build("kernel_allocs")} timers 50 split 3 children 20 copy 60000
        echo 3 > /proc/sys/vm/drop_caches; echo 1 > /proc/sys/vm/compact_memory
        kill $recorder; wait $recorder""")
    trace = Trace("probewire.trace")
    heap = summary(trace)
    assert heap["all_frees_checked"] and heap["allocations"] > 5000 and heap["inherited_frees"]
    assert max(count for site, count in by_site(summary(trace, "--kind", "pages")).items()
               if site.startswith("brd_")) == 1024


def test_overruns_are_counted_and_cause_no_errors(guest):
    guest.sh(f"""
        {IN_BACKGROUND.replace("128M", "256k")}
        kill -STOP $recorder; {build("kernel_allocs")} children 20; kill -CONT $recorder
        {build("kernel_allocs")} children 5
        kill $recorder; wait $recorder""")
    heap = json.loads(probewire("heap", "probewire.trace", "--format", "json").stdout)
    assert heap["lost_events"] and not heap["all_frees_checked"] and not heap["errors"]


def test_a_programs_frees_on_another_node(guest):
    guest.run(PROBEWIRE, "record", "--heap", "-o", "user.trace", build("heap_nomad"))
    heap = summary(Trace("user.trace"))
    assert by_site(heap, "frees")["main"] == 100
    assert by_site(heap, "cross_node_frees")["main"] == heap["cross_node_frees"] == 70
    assert (heap["cross_cpu_frees"], heap["cross_thread_frees"]) == (70, 0)
