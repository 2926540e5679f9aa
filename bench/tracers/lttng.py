"""LTTng-UST, with a session daemon of its own."""
import re

from ..measure import Command, Failure, run
from .tracer import OUTPUT

# The namespaces keep it from any daemon that the machine has, and end it with the script.
ISOLATED = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child"]

SESSION = """
mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
export LTTNG_HOME=$PWD LTTNG_UST_ALLOW_BLOCKING=1
lttng-sessiond --daemonize --no-kernel --group=root
lttng --group=root -q create bench --output="$PWD/$0"
lttng --group=root -q enable-channel -u --subbuf-size=4M --num-subbuf=8 \
    --blocking-timeout=inf events
lttng --group=root -q enable-event -u -c events 'bench:*,lttng_ust_tracef:*'
lttng --group=root -q start
"$@"
lttng --group=root -q destroy
"""


def record(program: Command) -> Command:
    return [*ISOLATED, "sh", "-ec", SESSION, OUTPUT, *program]


def count_events() -> int:
    text = run(["babeltrace2", OUTPUT, "-c", "sink.utils.counter", "-p", "step=+0"])
    if not (found := re.search(r"(\d+) Event message", text)):
        raise Failure("babeltrace2 cannot count LTTng's events")
    return int(found[1])
