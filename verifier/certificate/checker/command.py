"""The command line."""

import gc
import io
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .certificate import Certificate, Progress
from .reading import Rejected

USAGE = "Usage: python check.py DIR [--require-all], where DIR is the folder that holds certificate.json"
QUIET_SECONDS = 0.7


def write(text: str, stream: TextIO, end: str = "\n") -> OSError | None:
    """Prints, or returns what prevented it."""
    try:
        print(text, end=end, file=stream, flush=True)
    except OSError as error:
        if stream in (sys.__stdout__, sys.__stderr__):  # Python flushes again on its way out, and must not fail there
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return error
    return None


def announce(text: str, status: int) -> int:
    """Prints the outcome and returns the exit status, which is 1 for a rejection and for nothing else."""
    error = write(text, sys.stdout)
    if isinstance(error, BrokenPipeError):
        return status or 141
    if error is not None:
        write(f"The outcome could not be printed: {error}", sys.stderr)
        return status or 2
    return status


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """On a terminal, once the check has taken a while. The line is wiped at the end."""
    start, shown, visible = time.monotonic(), "", sys.stderr is not None and sys.stderr.isatty()

    def show(done: int, total: int) -> None:
        nonlocal shown
        line = f"Checking: {100 * done // total}%"
        if visible and line != shown and time.monotonic() - start >= QUIET_SECONDS:
            shown = line
            write(f"\r{line}", sys.stderr, end="")

    try:
        yield show
    finally:
        if shown:
            write(f"\r{' ' * len(shown)}\r", sys.stderr, end="")


def main(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    folders = [argument for argument in arguments if argument != "--require-all"]
    if len(folders) != 1 or not os.path.isdir(folders[0]):  # noqa: PTH112
        write(USAGE, sys.stderr)
        return 2
    usual = gc.get_threshold()
    gc.set_threshold(10**7)  # a table is millions of numbers, and searching them again and again for cycles is slow
    try:
        with shown_progress() as progress:
            lines = Certificate(Path(folders[0])).confirm(progress, require_all="--require-all" in arguments)
        return announce("\n".join(lines), 0)
    except Rejected as rejection:
        return announce(f"Certificate REJECTED: {rejection}", 1)
    except MemoryError:
        write("There is not enough memory to finish the check.", sys.stderr)
        return 2
    finally:
        gc.set_threshold(*usual)
