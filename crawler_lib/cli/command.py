"""How a command is declared: its help and its flags stand above its function."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Flag = Callable[[ArgumentParser], object]


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    function: Callable[[Namespace], None]
    flags: tuple[Flag, ...] = ()
    more: str = ""  # for its own --help
    examples: str | None = None

    def own_parser(self) -> ArgumentParser:
        parser = ArgumentParser(prog=self.name)
        self.configure(parser)
        return parser

    def configure(self, parser: ArgumentParser) -> None:
        parser.description = f"{self.summary[0].upper()}{self.summary[1:]}. {self.more}"
        if self.examples:
            parser.formatter_class = RawDescriptionHelpFormatter
            parser.epilog = self.examples
        parser.add_argument("--verbose", action="store_true", help="log each decision, such as a parked host or a trap")
        for add_flag in self.flags:
            add_flag(parser)
        parser.set_defaults(function=self.function)


def flag(name: str, **options: Any) -> Flag:
    """It takes the arguments of argparse's `add_argument`."""
    return lambda parser: parser.add_argument(name, **options)


def command(
    summary: str, *flags: Flag, more: str = "", examples: str | None = None, name: str | None = None
) -> Callable[[Callable[[Namespace], None]], Command]:
    """Make a function the command of its name."""
    return lambda function: Command(name or function.__name__, summary, function, flags, more, examples)
