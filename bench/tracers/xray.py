"""clang's XRay in flight data recorder mode, with buffers that hold the whole run."""
import re
from pathlib import Path

from ..measure import Command
from .tracer import OUTPUT, Tracer

# After the header come 8-byte function records and 16-byte metadata records. The first byte is odd
# in metadata; otherwise its next three bits give the type.
HEADER_BYTES = 32
METADATA = 8
TYPE_OF_BYTE = bytes(METADATA if byte & 1 else byte >> 1 & 7 for byte in range(256))
ENTRY, RETURN, TAIL_RETURN = 0, 1, 2


class XRay(Tracer):
    name = "XRay"
    compiler = "clang"
    build_flags = ("-fxray-instrument", "-fxray-instruction-threshold=1",
                   Path(__file__).with_name("xray_control.c"))

    def record(self, program: Command) -> Command:
        return ["env", f"XRAY_OPTIONS=xray_logfile_base={OUTPUT}/", *program]

    def count_events(self) -> tuple[int, int]:
        log, = OUTPUT.iterdir()
        types = log.read_bytes()[HEADER_BYTES::8].translate(TYPE_OF_BYTE)
        types = re.sub(b"(?s)%c." % METADATA, b"", types)
        return types.count(ENTRY), types.count(RETURN) + types.count(TAIL_RETURN)
