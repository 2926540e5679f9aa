"""The tracers of allocations: probewire and heaptrack, each recording every call with its stack."""
import abc
import json
import re

from ..measure import Command, Failure, run, settings
from .tracer import OUTPUT

TRACE = OUTPUT / "trace"

# heaptrack can exhaust a machine's memory when threads outrun its interpreter.
HEAPTRACK_LIMIT_KB = 8 << 20


class HeapTracer(abc.ABC):
    name: str

    @abc.abstractmethod
    def record(self, program: Command) -> Command:
        """The command that records every allocation of the program."""

    @abc.abstractmethod
    def analyse(self) -> Command:
        """The command that prints the default analysis of the latest recording."""

    @abc.abstractmethod
    def count(self) -> int:
        """The allocations in the latest recording."""


class ProbewireHeap(HeapTracer):
    name = "probewire"

    def record(self, program: Command) -> Command:
        return [settings.probewire, "record", "--heap", "-o", TRACE, "--", *program]

    def analyse(self) -> Command:
        return [settings.probewire, "heap", TRACE]

    def count(self) -> int:
        heap = json.loads(run([*self.analyse(), "--by", "kind", "--format", "json"]))
        if not heap["complete"] or heap["lost_events"]:
            raise Failure("probewire's trace is not whole")
        return int(heap["allocations"])


class Heaptrack(HeapTracer):
    name = "heaptrack"

    def record(self, program: Command) -> Command:
        return ["sh", "-c", f'ulimit -v {HEAPTRACK_LIMIT_KB} && exec "$@"', "sh",
                "heaptrack", "-o", TRACE, *program]

    def analyse(self) -> Command:
        return ["heaptrack_print", *OUTPUT.glob("trace.*")]

    def count(self) -> int:
        found = re.search(r"^calls to allocation functions: (\d+)", run(self.analyse()), re.M)
        if not found:
            raise Failure("heaptrack_print gives no count")
        return int(found[1])
