"""The command line: one thin module a command.

A command's module imports NumPy, pandas and the engine inside its function, so that `--help` stays quick.
"""

import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from verifier.cli.audit import audit
from verifier.cli.certify import certify
from verifier.cli.check import check
from verifier.cli.coefficients import coefficients
from verifier.cli.command import SectionedCommand, as_command
from verifier.cli.compare import contrast, gap
from verifier.cli.curve import curve
from verifier.cli.demo import demo
from verifier.cli.diff import diff
from verifier.cli.fit import fit
from verifier.cli.joint import parity, together
from verifier.cli.judge import judge
from verifier.cli.recheck import recheck
from verifier.cli.suspects import suspects
from verifier.cli.tune import tune
from verifier.version import __version__

# In the order that --help lists them.
COMMANDS: list[Callable[..., None]] = [
    demo,
    certify,
    together,
    parity,
    fit,
    curve,
    tune,
    recheck,
    coefficients,
    gap,
    contrast,
    diff,
    check,
    judge,
    audit,
    suspects,
]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Importing rich would double the time that --help takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for function in COMMANDS:
    summary = (function.__doc__ or "").partition("\n")[0]  # Given, it is wrapped; left to Click, it is cut short.
    app.command(cls=SectionedCommand, short_help=summary)(as_command(function))


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"verifier {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Would this decision change if some of the training data were wrong?

    New here? Run `verifier demo`.
    """


def main() -> None:
    # Unwinding, unlike the default action, removes unfinished output files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="verifier")
