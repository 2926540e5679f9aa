"""The commands and their options, as the built probewire describes them."""
import dataclasses
import json
import subprocess
from typing import Any


@dataclasses.dataclass
class Option:
    name: str
    letter: str | None
    value: str | None
    help: str
    is_choice: bool
    repeats: bool

    @property
    def spellings(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"]


@dataclasses.dataclass
class Command:
    name: str | None  # None for `probewire PROGRAM`
    operands: str
    summary: str
    examples: str
    runs_program: bool
    options: list[Option]


def ask(probewire: str, *words: str) -> Any:
    return json.loads(subprocess.check_output([probewire, *words, "--help-json"]))


def read_commands(probewire: str) -> list[Command]:
    commands = []
    for row in ask(probewire)["commands"]:
        options = ask(probewire, row["name"] or "record")["options"]
        commands.append(Command(**row, options=[Option(**option) for option in options]))
    return commands
