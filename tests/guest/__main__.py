"""Keeps a guest between runs of the kernel tests, or runs a shell script in one."""
import argparse
import signal
import sys

from .machine import KEPT, Guest, GuestError, session


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/guest", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("start", help="boot a guest, which is frozen while nothing uses it")
    actions.add_parser("stop", help="end that guest")
    run = actions.add_parser("run", help="run a script there, or else in a guest of its own")
    run.add_argument("--timeout", type=int, default=120, metavar="SECONDS")
    run.add_argument("script")
    arguments = parser.parse_args()

    if arguments.action == "run":
        with session() as guest:
            result = guest.sh(arguments.script, status=None, timeout=arguments.timeout)
        sys.stdout.write(result.stdout)
        sys.stderr.write(result.stderr)
        return result.status
    kept = Guest(KEPT)
    kept.stop()
    if arguments.action == "start":
        kept.boot(outlive_us=True)
        kept.signal(signal.SIGSTOP)
    return 0


try:
    sys.exit(main())
except GuestError as error:
    sys.exit(f"guest: {error}")
