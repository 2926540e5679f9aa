"""Measures probewire beside its peers, and prints each row with its target."""
import argparse
import os
import sys
import tempfile
from pathlib import Path

from . import measure
from .rows import GROUPS
from .rows.row import Row


def print_row(row: Row) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[row.met]
    line = f"{row.measure:<46} {row.result:>10}  {row.target:<12} {verdict:<6}  {row.beside}"
    print(line.rstrip(), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", type=str.lower,
                        help=f"the rows to run (default: all): {', '.join(GROUPS)}")
    parser.add_argument("--probewire", type=Path, default=measure.settings.probewire)
    parser.add_argument("--repeats", type=int, default=measure.settings.repeats,
                        help="take the median of this many runs (default: %(default)s)")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - GROUPS.keys():
        parser.error(f"there is no group {min(unknown)}; choose from {', '.join(GROUPS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be 1 or more")
    measure.settings.probewire = arguments.probewire.resolve()
    measure.settings.repeats = arguments.repeats

    print_row(Row("measure", "probewire", "target", beside="beside"))
    failed = False
    with tempfile.TemporaryDirectory(prefix="probewire-bench-") as scratch:
        os.chdir(scratch)
        for name in arguments.groups or GROUPS:
            try:
                for row in GROUPS[name]():
                    print_row(row)
            except measure.Failure as failure:
                print(f"bench: {name}: {failure}", file=sys.stderr)
                failed = True
    return int(failed)


sys.exit(main())
