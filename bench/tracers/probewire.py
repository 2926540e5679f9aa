"""probewire, on a program built with no special flag."""
import json
from typing import Any

from ..measure import Command, Failure, run, settings
from .tracer import OUTPUT, Tracer

TRACE = OUTPUT / "trace"


class Probewire(Tracer):
    name = "probewire"

    def __init__(self, clock: str) -> None:
        self.clock = clock

    def record(self, program: Command) -> Command:
        return self.record_with(["--no-libcalls"], program)

    def record_with(self, options: Command, program: Command) -> Command:
        return [settings.probewire, "record", "-o", TRACE, "--clock", self.clock, *options,
                "--", *program]

    def view(self, name: str) -> Command:
        return [settings.probewire, name, TRACE]

    def functions(self) -> list[dict[str, Any]]:
        report = json.loads(run([*self.view("report"), "--format", "json"]))
        if not report["complete"] or report["lost_events"]:
            raise Failure("probewire's trace is not whole")
        return list(report["functions"])

    def count_events(self) -> tuple[int, int]:
        rows = self.functions()
        return sum(row["calls"] for row in rows), sum(row["timed_calls"] for row in rows)
