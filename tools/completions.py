"""Fills a template of completions/ with the commands and options of the built probewire.

usage: completions.py PROBEWIRE TEMPLATE
"""
import re
import shlex
import sys
from pathlib import Path

from commands import Command, Option, read_commands

# What a word in a usage line stands for, and how zsh completes that.
KINDS = {"PROGRAM": "program", "FILE": "file", "OUT": "file", "OLD": "file", "DIR": "folder",
         "PID": "pid", "COMMAND": "verb"}
ZSH_ACTIONS = {"program": "_command_names -e", "file": "_files", "folder": "_files -/",
               "pid": "_pids", "verb": "_probewire_verbs", "": " "}


def value_kind(option: Option) -> str:
    """One of KINDS, the choices with | between them, or nothing."""
    value = option.value or ""
    return value if option.is_choice else KINDS.get(value, "")


def operand_kind(command: Command) -> str:
    words = re.findall(r"[A-Z]+", command.operands.replace("-p PID", ""))
    return KINDS.get(words[0], "") if words else ""


def bash_case(command: Command) -> str:
    options = [spelling + (f"={value_kind(option)}" if option.value else "")
               for option in command.options for spelling in option.spellings]
    options += ["--version"] * (not command.name)
    return (f"\t{shlex.quote(command.name or '')})\n"
            f"\t\toperands={shlex.quote(operand_kind(command))}\n"
            f"\t\toptions=({shlex.join(options)})\n\t\t;;\n")


def zsh_action(kind: str) -> str:
    return ZSH_ACTIONS.get(kind, f"({kind.replace('|', ' ')})")


def zsh_specs(option: Option) -> list[str]:
    def escaped(text: str) -> str:
        return re.sub(r"[][:\\]", r"\\\g<0>", text)

    head = "*" if option.repeats else f"({' '.join(option.spellings)})"
    tail = f"[{escaped(option.help)}]"
    if not option.value:
        return [head + spelling + tail for spelling in option.spellings]
    tail += f":{escaped(option.value)}:{zsh_action(value_kind(option))}"
    return [head + spelling + ("=" if spelling.startswith("--") else "+") + tail
            for spelling in option.spellings]


def zsh_case(command: Command) -> str:
    specs = [spec for option in command.options for spec in zsh_specs(option)]
    specs += ["--version[Show the version]"] * (not command.name)
    if command.runs_program:
        specs.append("(-)*::program:_probewire_program")
    else:
        specs.append(f"*:operand:{zsh_action(operand_kind(command))}")
    shift = "\tshift words && ((CURRENT--))\n" if command.name else ""
    arguments = " \\\n\t\t".join(["_arguments -S", *map(shlex.quote, specs)])
    return f"{command.name or '*'})\n{shift}\t{arguments}\n\t;;\n"


def main(probewire: str, template: str) -> None:
    commands = sorted(read_commands(probewire), key=lambda command: not command.name)
    summaries = {command.name: command.summary for command in commands if command.name}
    text = Path(template).read_text()
    if template.endswith(".bash"):
        text = text.replace("\t# @commands\n", "".join(map(bash_case, commands)))
        text = text.replace("@names", " ".join(summaries))
    else:
        text = text.replace("# @commands\n", "".join(map(zsh_case, commands)))
        text = text.replace("# @names", "\n\t\t".join(shlex.quote(f"{name}:{summary}")
                                                      for name, summary in summaries.items()))
    print(text, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
