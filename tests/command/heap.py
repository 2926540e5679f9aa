"""Reads what `probewire heap` says of a trace."""
import collections

from harness import probewire_json, record


def record_heap(*command, options=(), **keywords):
    return record(*command, options=["--heap", *options], **keywords)


def summary(trace, *options, errors=None):
    """The trace must be whole, and have exactly `errors`: counts by kind."""
    heap = probewire_json("heap", trace.path, *options)
    assert heap["complete"] and heap["lost_events"] == 0
    assert {row["kind"]: row["count"] for row in heap["errors"]} == (errors or {})
    return heap


def by_site(heap, column="allocations", key="function"):
    counts = collections.Counter()
    for site in heap["sites"]:
        counts[site[key]] += site[column]
    return counts


def stacks_of(heap, function):
    return [stack for stack in heap["stacks"] if stack["frames"][:1] == [function]]
