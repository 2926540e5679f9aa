"""uftrace at its fastest: a -pg build, with no library calls and no scheduler events."""
from ..measure import Command
from .tracer import OUTPUT, Tracer

DATA = OUTPUT / "uftrace.data"

# A thread's file holds 16-byte records: a time, then a word whose low two bits give the type.
TYPE_OF_BYTE = bytes(byte & 3 for byte in range(256))
ENTRY, RETURN = 0, 1


class Uftrace(Tracer):
    name = "uftrace"
    build_flags = ("-pg",)

    def record(self, program: Command) -> Command:
        return ["uftrace", "record", "-d", DATA, "--no-libcall", "--no-event", *program]

    def view(self, name: str) -> Command:
        return ["uftrace", name, "-d", DATA, "--no-pager"]

    def count_events(self) -> tuple[int, int]:
        types = b"".join(path.read_bytes()[8::16] for path in DATA.glob("[0-9]*.dat"))
        types = types.translate(TYPE_OF_BYTE)
        return types.count(ENTRY), types.count(RETURN)
