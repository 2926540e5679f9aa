"""The patcher changes only the bytes that it planned for, and says why it left the others."""
import ctypes

import pytest

from harness import build, record, record_unchanged, run

PR_SET_MDWE = 65
CAUSES = ["unreadable", "unexpected", "unwritable"]


def causes(trace):
    info = trace.info()
    found = [cause for cause in CAUSES if info[f"sites_{cause}"]]
    assert found == [cause for cause in CAUSES if cause in trace.result.stderr]
    return found


def test_function_that_was_changed_in_memory_is_left_alone():
    trace = record_unchanged(build("tampered"))
    assert trace.result.stdout == "42 7\n"
    assert causes(trace) == ["unexpected"] and trace.info()["sites_unexpected"] == 1
    assert (trace.calls()["answer"], trace.calls()["untouched"]) == (0, 1)


def test_code_that_is_not_mapped_is_unreadable():
    assert causes(record_unchanged(build("tampered", flags=["-DUNMAP"]))) == ["unreadable"]


def test_code_that_a_policy_protects_is_unwritable():
    def forbid_new_code():
        if ctypes.CDLL(None).prctl(PR_SET_MDWE, 1, 0, 0, 0):
            raise OSError

    try:
        run("true", preexec_fn=forbid_new_code)
    except Exception:
        pytest.skip("this kernel cannot forbid new code")
    trace = record(build("calls"), 10, preexec_fn=forbid_new_code)
    assert trace.result.stdout.startswith("calls 11")
    assert causes(trace) == ["unwritable"] and trace.info()["sites_patched"] == 0
