"""--help, the shells' completions and the manual all agree with the options that exist."""
import json
import os
import pty
import re
import select
import shlex
from pathlib import Path

import pytest

from harness import PROBEWIRE, ROOT, TIME_LIMIT_S, probewire, run, started
from live import recording

COMPLETIONS = PROBEWIRE.parent / "completions"


@pytest.fixture(scope="module")
def options():
    """Every spelling of each command's options."""
    def ask(*words):
        return json.loads(probewire(*words, "--help-json").stdout)

    return {row["name"]: {dashes + option[key] for option in ask(row["name"])["options"]
                          for dashes, key in [("--", "name"), ("-", "letter")] if option[key]}
            for row in ask()["commands"] if row["name"]}


def test_every_command_has_help_with_examples(options):
    for command, spellings in options.items():
        text = probewire(command, "--help").stdout
        assert text.startswith(f"Usage: probewire {command} ") and "Examples:\n  " in text
        assert spellings <= set(re.split(r"[\s,]+", text))
        assert probewire("help", command).stdout == text
        assert f"\n  {command} " in probewire("--help").stdout


def test_examples_and_the_manual_name_only_options_that_exist(options):
    texts = [page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]]
    texts += [probewire(command, "--help").stdout for command in options]
    line = rf"\bprobewire ({'|'.join(options)})((?: +(?:'[^'\n]*'|[^\s'`|&;#<>]+))*)"
    for command, rest in re.findall(line, "\n".join(texts)):
        words = re.sub(r"'[^']*'", "", rest).partition(" -- ")[0]
        assert set(re.findall(r" (--?[a-z][a-z-]*)", words)) <= options[command], command + rest


def complete_in_bash(line):
    words = re.findall(r"[=:]|[^ =:]+", line) + [""] * line.endswith(" ")
    return set(run("bash", "-c", f"""
        source {COMPLETIONS}/probewire
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _probewire
        echo "${{COMPREPLY[@]}}" """).stdout.split())


def test_bash_offers_every_option(options):
    assert set(options) <= complete_in_bash("probewire ")
    for command, spellings in options.items():
        assert complete_in_bash(f"probewire {command} -") == spellings


def complete_in_zsh(line):
    """Types the line and a tab. Enter then runs a function that shows the completed words."""
    Path(".zshrc").write_text(f"fpath=({COMPLETIONS} $fpath); autoload compinit; compinit -uD\n"
                              "probewire() { print -r -- $@[-1] > completed; exit }\n"
                              "zle-line-init() { print ready }; zle -N zle-line-init\n")
    ours, theirs = pty.openpty()
    with open(ours, "r+b", 0) as terminal, open(theirs), \
            started("zsh", "-d", "-i", stdin=theirs, stdout=theirs, stderr=theirs,
                    env=os.environ | {"ZDOTDIR": os.getcwd(), "TERM": "xterm"}) as shell:
        screen = b""
        while b"ready" not in screen:
            assert select.select([terminal], [], [], TIME_LIMIT_S)[0], screen
            screen += terminal.read(4096)
        terminal.write(f"{line}\t\n".encode())
        shell.wait(TIME_LIMIT_S)
    return {Path("completed").read_text().strip().rpartition("=")[2]}


@pytest.mark.parametrize("shell", [complete_in_bash, complete_in_zsh])
@pytest.mark.parametrize("line, word", [
    ("repl", "replay"),
    ("--no-libc", "--no-libcalls"),
    ("report --tre", "--tree"),
    ("export --to perf", "perfetto"),
    ("export --to=perf", "perfetto"),
    ("export -o o", "one.trace"),
    ("report --depth 2 o", "one.trace"),
    ("record -e net:send --clock t", "tick"),
    ("record --depth 2 -- sha512su", "sha512sum"),
    ("record cat o", "one.trace"),
])
def test_completion(shell, line, word):
    Path("one.trace").touch()
    assert shell(f"probewire {line}") == {word}


@pytest.mark.parametrize("shell", [complete_in_bash, complete_in_zsh])
def test_ctl_completes_the_commands_of_that_session(shell, monkeypatch):
    monkeypatch.setenv("PATH", str(PROBEWIRE.parent), prepend=":")
    with recording() as stepper:
        assert shell(f"probewire ctl -p {stepper.pid} stat") == {"status"}
        stepper.finish()
