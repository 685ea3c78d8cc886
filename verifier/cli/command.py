"""What every command shares: groups of options, help in sections, and how a failure ends the program."""

import dataclasses
import functools
import inspect
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand

from verifier.cli.options import COLUMNS, FILES, OUTPUT
from verifier.exceptions import InputError
from verifier.tables.text import printable, quote

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130
BROKEN_PIPE = 141

# The other sections of the help come between these, in the order of their options.
_PLACES = {"Arguments": -2, COLUMNS: -1, OUTPUT: 1, FILES: 2, "Options": 3}


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """The function with each dataclass parameter opened into its fields' options, and with errors handled."""
    parameters = list(_opened(function))

    @functools.wraps(function)
    def command(**values: Any) -> None:
        with _failures_handled():
            _call(function, values)

    signature = inspect.Signature([parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters])
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _opened(taker: Any) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(taker, eval_str=True).parameters.values():
        yield from _opened(parameter.annotation) if dataclasses.is_dataclass(parameter.annotation) else [parameter]


def _call(taker: Any, values: dict[str, Any]) -> Any:
    """Calls a command, or makes a group, from the values of the options."""
    types = {name: each.annotation for name, each in inspect.signature(taker, eval_str=True).parameters.items()}
    return taker(
        **{
            name: _call(kind, values) if dataclasses.is_dataclass(kind) else values[name]
            for name, kind in types.items()
        }
    )


@contextmanager
def _failures_handled() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if sys.stdout is None:
            raise InputError("Standard output is closed. Send it to a file or a terminal.")
        try:
            yield
        finally:
            sys.stdout.flush()
    except InputError as error:
        stop(f"Error: {error}", BAD_INPUT)
    except MemoryError:
        stop("Error: there is not enough memory. Use fewer rows, columns or categories.", BAD_INPUT)
    except KeyboardInterrupt:
        stop("Stopped.", INTERRUPTED)
    except OSError as error:
        # Python flushes standard output once more on the way out, and would report the same failure again.
        if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(BROKEN_PIPE) from None
        stop(f"Error: {error}", BAD_INPUT)


def stop(message: str, status: int) -> NoReturn:
    with suppress(OSError):  # status 1 would read as a verdict
        print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)
    raise typer.Exit(status)


class SectionedCommand(TyperCommand):
    """Plain help with the options under the headings given as `rich_help_panel`, and no value silently dropped."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses two values for an option that takes one, of which Click would keep the last."""
        parser: Any = self.make_parser(ctx)
        options: list[Any] = [each for each in self.get_params(ctx) if each.param_type_name == "option"]
        single = [option for option in options if not (option.multiple or option.is_flag)]
        for option in single:
            parser.add_option(obj=option, opts=option.opts, dest=option.name, action="append", nargs=option.nargs)
        found = parser.parse_args(list(args))[0]
        for option in single:
            if len(values := list(dict.fromkeys(found.get(option.name, ())))) > 1:
                both = f"{quote(values[0])} and {quote(values[1])}"
                stop(f"Error: {option.opts[0]} takes one value, and was given {both}. Give it once.", BAD_INPUT)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                default = "Arguments" if parameter.param_type_name == "argument" else "Options"
                sections.setdefault(getattr(parameter, "rich_help_panel", None) or default, []).append(record)
        for heading, records in sorted(sections.items(), key=lambda section: _PLACES.get(section[0], 0)):
            with formatter.section(heading):
                formatter.write_dl(records)
