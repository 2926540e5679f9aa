"""The manual's commands work, and print what it shows."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import manual
from harness import PROBEWIRE, ROOT, run


def follow(page):
    for folder in ["examples", "tests/samples"]:
        shutil.copytree(ROOT / folder, folder)
    Path("page.sh").write_text(manual.script(page))
    environment = os.environ | {"PATH": f"{PROBEWIRE.parent}:{os.environ['PATH']}",
                                "PKG_CONFIG_PATH": str(PROBEWIRE.parent / "meson-uninstalled"),
                                "LC_ALL": "C.UTF-8"}
    # A file, as what the page leaves in the background would hold a pipe open.
    with open("transcript", "a") as transcript:
        try:
            run("bash", "page.sh", stdout=transcript, env=environment, timeout=300)
        except subprocess.TimeoutExpired:
            pass  # check() says how far it came.
    manual.check(page, Path("transcript").read_text(errors="replace"))


@pytest.mark.heavy
@pytest.mark.parametrize("page", manual.pages(), ids=lambda page: page.stem)
def test_page_does_what_it_shows(page):
    follow(page)


@pytest.mark.parametrize("block, complaint", [
    ("$ echo took 2.5 ms\n took  17 ns\n...\n$ false\n$ echo $?\n1\n", None),
    ("$ echo took 2.5 ms\nlost 2.5 ms\n", "prints no line like"),
    ("$ false\n$ true\n", "exits 1"),
    ("$ true\n$ echo $?\n1\n", "exits 0"),
    ("$ exit\n", "ends early"),
])
def test_a_page_that_is_wrong_fails(block, complaint):
    page = Path("page.md")
    page.write_text(f"```console\n{block}```\n")
    if complaint:
        with pytest.raises(AssertionError, match=complaint):
            follow(page)
    else:
        follow(page)
