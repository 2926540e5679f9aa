"""One file for each tracer. To add a peer, subclass Tracer and list it here."""
from .probewire import Probewire
from .uftrace import Uftrace
from .xray import XRay

EXACT = Probewire("exact")
TICK = Probewire("tick")
UFTRACE = Uftrace()
PEERS = [UFTRACE, XRay()]
