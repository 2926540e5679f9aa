"""Gives commands to a running session."""
from harness import probewire


def ctl(pid, *words, **keywords):
    """Returns the result of `probewire ctl`. Keywords are those of run()."""
    return probewire("ctl", "-p", pid, *words, **keywords)


def status(pid):
    """The lines of `ctl status`, by key."""
    return dict(line.split(": ", 1) for line in ctl(pid, "status").stdout.splitlines())
