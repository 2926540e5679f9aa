"""How `ctl` finds a session, and whom the session obeys."""
import os

from control import ctl, status
from live import recording


def test_a_session_is_found_by_the_traced_process_and_by_probewire():
    with recording() as stepper:
        for pid in [stepper.pid, stepper.command.pid]:
            assert status(pid)["tracing"] == "on"
        assert "status" in ctl(stepper.pid, "HELP").stdout
        assert "no command 'dance'" in ctl(stepper.pid, "dance", status=2).stderr
        assert "takes nothing more" in ctl(stepper.pid, "status", "x", status=2).stderr
        assert "is not being traced" in ctl(os.getpid(), "status", status=1).stderr
        stepper.finish()
