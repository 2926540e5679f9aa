"""Gives commands to a running session."""
from harness import probewire


def ctl(pid, *words, **keywords):
    """Returns the result of `probewire ctl`. Keywords are those of run()."""
    return probewire("ctl", "-p", pid, *words, **keywords)


def status(pid):
    """The lines of `ctl status`, by key."""
    return dict(line.split(": ", 1) for line in ctl(pid, "status").stdout.splitlines())


def slot_counts(text):
    """The samples in each histogram of the kstats format, by name."""
    counts = {}
    for words in map(str.split, text.splitlines()):
        if words[0] == "#":
            counts[name := " ".join(words[1:])] = 0
        elif words[2] == "CPUS":
            counts[name] += int(words[5])
    return counts


def samples(pid, *names):
    return slot_counts(ctl(pid, "show", *names).stdout)
