"""Hosts that bring another unwinder than libgcc's get through the probes as well."""
import pytest

from harness import assert_declared_calls, build, record_unchanged, run

UNWINDERS = {"llvm": "libunwind.so.1", "nongnu": "libunwind.so.8"}
PROGRAMS = ["unwind_backtrace", "unwind_rethrow", "unwind_throw_deep", "unwind_signal_storm",
            "unwind_throw_in_destructor"]


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("unwinder", UNWINDERS)
def test_host_with_its_own_unwinder(unwinder, name):
    library = UNWINDERS[unwinder]
    program = build(name, flags=["-Wl,--no-as-needed", f"-l:{library}"])
    assert library in run("ldd", program).stdout
    assert_declared_calls(record_unchanged(program), name)


@pytest.mark.parametrize("thrower", ["libgcc_s.so.1", "libunwind.so.8"])
def test_calls_that_return_are_timed_beside_nongnu_libunwind(thrower):
    flags = ["-Wl,--no-as-needed", f"-l:{thrower}", "-l:libunwind.so.8"]
    rows = record_unchanged(build("unwind_throw_deep", flags=flags)).functions()
    assert rows["release"]["timed_calls"] == 4200 and rows["attempt"]["timed_calls"] == 400
    assert rows["thrower"]["timed_calls"] >= 400 // 3
