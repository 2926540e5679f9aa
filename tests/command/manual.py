"""Runs the commands that a page of the manual shows. docs/testing.md tells how to write one.

To run a page somewhere else, such as in a guest, give script() to bash there, and all that it
prints to check().
"""
import dataclasses
import re

from harness import ROOT

PIECE = re.compile(r"^<!-- \$ (?P<hidden>.*?) -->$"
                   r"|^(?P<varies><!-- varies -->\n)?```console\n(?P<block>.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*(?:\\|\||&&)\n)*.*)\n", re.M)
FIGURE = re.compile(r"\b0x[0-9a-f]+|\b\d[\d,.]*(?: ?(?:[num]?s|[kKMGT]?i?B|bytes?)\b)?")
# Whether a run has waits depends on its length, and on the scheduler.
WAITS = re.compile(r"\b(?:blocked|preempted|unwatched)\b", re.I)
MARK = "@@ status"


@dataclasses.dataclass
class Step:
    command: str
    shown: str = ""


def steps(page):
    found = []
    for piece in PIECE.finditer(page.read_text()):
        if piece["hidden"]:
            found.append(Step(piece["hidden"]))
            continue
        before, *parts = COMMAND.split(piece["block"])
        assert not before, f"a console block of {page} must start with a command"
        found += [Step(command, "" if piece["varies"] else shown)
                  for command, shown in zip(parts[::2], parts[1::2])]
    return found


def pages():
    """Those that show commands, and need no guest."""
    return [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
            if not re.search("^<!-- guest -->$", page.read_text(), re.M) and steps(page)]


def script(page):
    after = f"\n_status=$?; printf '\\n{MARK} %d\\n' $_status; (exit $_status)\n"
    return "exec 2>&1\n" + "".join(step.command + after for step in steps(page)) + "exit 0\n"


def words(line):
    """What stays the same from run to run: no figure, unit, bar, wait or spacing."""
    return re.findall(r"[A-Za-z_]\w*", WAITS.sub(" ", FIGURE.sub(" ", line)))


def check(page, transcript):
    expected = steps(page)
    parts = re.split(rf"\n{MARK} (\d+)\r?\n", transcript)
    for step, following, output, status in zip(expected, [*expected[1:], Step("")],
                                               parts[::2], parts[1::2]):
        story = f"{page.name}:\n$ {step.command}\n{output}"
        if following.command == "echo $?":
            assert status == following.shown.strip(), f"{story}\nexits {status}"
        else:
            assert status == "0", f"{story}\nexits {status}"
        printed = [[], *map(words, output.splitlines())]
        for line in step.shown.splitlines():
            assert words(line) in printed, f"{story}\nprints no line like:\n{line}"
    assert len(parts) // 2 == len(expected), f"{page.name} ends early:\n{transcript}"
