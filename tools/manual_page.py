"""Makes a manual page from its source in docs/man, the built probewire and the page of figures.

usage: manual_page.py PROBEWIRE PERFORMANCE.MD SOURCE

A source is scdoc, with these lines in it:

    @head              the sections NAME and SYNOPSIS of the command that the page is named for
    @commands          the list of commands
    @options           the sections OPTIONS and EXAMPLES
    @figures PATTERN   the figures whose "heading: measure" matches this regular expression
"""
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from commands import Command, read_commands


def plain(text: str) -> str:
    return re.sub(r"[\\*_]|^[-.#|;[\]]", r"\\\g<0>", text)


def entry(term: str, text: str) -> str:
    return f"{term}\n\t{plain(text)}\n\n"


def title(command: Command) -> str:
    return f"probewire-{command.name}" if command.name else "probewire"


def head(command: Command) -> str:
    summary = command.summary[0].lower() + command.summary[1:]
    return (f"# NAME\n\n{title(command)} - {plain(summary)}\n\n# SYNOPSIS\n\n"
            f"*{title(command).replace('-', ' ')}* [OPTIONS] {plain(command.operands)}\n")


def options(command: Command) -> str:
    text = "# OPTIONS\n\n"
    for option in command.options:
        term = ", ".join(f"*{spelling}*" for spelling in option.spellings)
        if option.value:
            term += f" *{option.value}*" if option.is_choice else f" _{plain(option.value)}_"
        text += entry(term, option.help + "." + " Repeatable." * option.repeats)
    examples = textwrap.dedent(command.examples).replace("\\", "\\\\")
    return f"{text}# EXAMPLES\n\n```\n{examples}```\n"


def figure_rows(performance: str) -> Iterator[tuple[str, str, str]]:
    """For each row of figures: what a pattern is matched against, the measure, and the result."""
    for heading, body in re.findall(r"^### (.*)\n((?:(?!#).*\n)*)", performance, re.M):
        key = ""
        tables = re.findall(r"^\| measure \| probewire \| peer .*\n.*\n((?:\|.*\n)*)", body, re.M)
        for row in re.sub(r"[`*]", "", "".join(tables)).splitlines():
            measure, ours, peer = (cell.strip() for cell in row.split("|")[1:4])
            if not measure.startswith("the same"):
                key = f"{heading}: {measure}"
            yield key, measure, ours + f"; beside {peer}" * bool(peer)


def figures(performance: str, pattern: str) -> str:
    rows = [entry(plain(measure), result) for key, measure, result in figure_rows(performance)
            if re.search(pattern, key)]
    machine = re.search(r"^Measured on .*?Debian \d+", performance, re.M | re.S)
    if not rows or not machine:
        sys.exit(f"the page of figures has no row that matches '{pattern}', or names no machine")
    return f"{''.join(rows)}{machine[0]}. _performance.md_ has the method.\n"


def main(probewire: str, performance: str, source: str) -> None:
    commands = {f"{title(command)}.1.scd": command for command in read_commands(probewire)}

    def expand(line: re.Match[str]) -> str:
        if line[1] == "figures":
            return figures(Path(performance).read_text(), line[2])
        if line[1] == "commands":
            return "".join(entry(f"*{title(command)}*(1)", f"{command.summary}.")
                           for command in commands.values() if command.name)
        return {"head": head, "options": options}[line[1]](commands[Path(source).name])

    text = re.sub(r"^@(\w+) ?(.*)\n", expand, Path(source).read_text(), flags=re.M)
    subprocess.run(["scdoc"], input=text.encode(), check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
