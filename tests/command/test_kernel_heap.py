"""Allocations in the guest, whose two CPUs are on two NUMA nodes."""
from harness import PROBEWIRE, Trace, build
from heap import by_site, summary


def test_a_programs_frees_on_another_node(guest):
    guest.run(PROBEWIRE, "record", "--heap", "-o", "user.trace", build("heap_nomad"))
    heap = summary(Trace("user.trace"))
    assert by_site(heap, "frees")["main"] == 100
    assert by_site(heap, "cross_node_frees")["main"] == heap["cross_node_frees"] == 70
    assert (heap["cross_cpu_frees"], heap["cross_thread_frees"]) == (70, 0)
