"""The guest is what the kernel tests take it for."""
from pathlib import Path

from harness import PROBEWIRE, Trace, build


def test_status_streams_and_files_come_back(guest):
    Path("given").write_text("a file, ")
    result = guest.sh("cat given - | tee made; echo warning >&2; exit 3",
                      input="and input", files=["given"], status=3)
    assert (result.stdout, result.stderr) == ("a file, and input", "warning\n")
    assert Path("made").read_text() == result.stdout


def test_nothing_outlives_its_command(guest):
    pid = int(guest.sh("sleep 1000 & echo $!").stdout)
    guest.sh(f"wait_until test ! -e /proc/{pid}/exe")


def test_two_cpus_on_two_nodes_and_no_network(guest):
    assert guest.sh("cat /sys/devices/system/node/node*/cpulist").stdout.split() == ["0", "1"]
    assert guest.sh("ls -d /sys/class/net/*/device", status=None).stdout == ""


def test_a_program_is_traced_there(guest):
    guest.run(PROBEWIRE, "record", "-o", "calls.trace", build("calls"), 100)
    assert Trace("calls.trace").calls()["leaf"] == 100
