"""Sizes at which the views take other paths than they do for small traces."""
from harness import build, record


def test_a_large_tree_merges_the_same_path_of_two_processes():
    leaves = 1 << 15
    trace = record("sh", "-c", '"$@" && "$@"', "sh", build("shapes"), "paths", leaves,
                   options=["-f", "left", "-f", "right", "-f", "leaf"])
    tree = trace.report("--tree")["tree"]
    assert len(tree) == 3 * leaves - 1 and {row["calls"] for row in tree} == {2}
