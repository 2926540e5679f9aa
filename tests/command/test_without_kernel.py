"""A build without libbpf."""
import pytest

from harness import ROOT, run


@pytest.mark.heavy
def test_it_has_all_but_the_kernel():
    run("meson", "setup", "-Dkernel=disabled", "--buildtype=plain", "--werror", "build", ROOT,
        timeout=1800)
    run("ninja", "-C", "build", "probewire", timeout=3600)
    assert "Entry and return" in run("build/probewire", "list", "build/probewire").stdout
    assert "built without --kernel" in run("build/probewire", "list", "--kernel", status=1).stderr
