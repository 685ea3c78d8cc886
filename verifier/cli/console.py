"""Where output goes: results to standard output or a file, notes and progress to standard error."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from verifier.exceptions import InputError
from verifier.numba_cache import COMPILING
from verifier.tables.text import printable, quote

# Work that ends sooner than this shows no progress at all.
QUIET_SECONDS = 0.7
STARTING = "Starting"
_COMPILING = "Compiling for this processor (only the first time)"

_NOT_PLAIN_TEXT = {".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip", ".pdf"}


def show_notes(notes: Iterable[str]) -> None:
    """Prints each different note once, on standard error."""
    for note in dict.fromkeys(notes):
        print(f"Note: {printable(note)}", file=sys.stderr)


def check_side_files(wanted: Mapping[str, tuple[Path | None, str]], taken: Iterable[Path | None]) -> None:
    """Refuses before any work is done. `wanted` has each flag's path and suffix; `taken` is the other files."""
    others = [path for path in taken if path is not None]
    for flag, (path, suffix) in wanted.items():
        if path is None:
            continue
        if path.suffix.lower() != suffix:
            raise InputError(f"{flag} writes {suffix[1:].upper()}. End {quote(str(path))} with {suffix}.")
        if not path.parent.is_dir():
            raise InputError(f"{flag} {path}: there is no folder {path.parent}. Make it, or name another file.")
        for other in others:
            if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
                raise InputError(f"{flag} would replace {other}. Name another file.")


@contextmanager
def results_stream(output: Path | None, *, for_programs: bool, inputs: Iterable[Path | None] = ()) -> Iterator[TextIO]:
    """Standard output, or a file that appears whole or not at all. Files and programs always get UTF-8."""
    if output is None:
        if for_programs and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield sys.stdout
        return
    from verifier.tables.output import whole_file

    if output.suffix.lower() in _NOT_PLAIN_TEXT:
        raise InputError(f"--output cannot write {output.suffix} files. Name a .csv, .json or .txt file.")
    for source in filter(None, inputs):
        if output.is_file() and source.is_file() and output.samefile(source):
            raise InputError(f"--output {output} would overwrite an input file. Name another file.")
    with whole_file(output) as stream:
        yield stream


@contextmanager
def working(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """Shows activity on a terminal's standard error, and yields a `progress(done, total)` that turns it into a bar.

    Without a total, it shows the count.
    """
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console, RenderableType

    start = time.monotonic()

    class Delayed(progress.Progress):
        def get_renderables(self) -> Iterable[RenderableType]:
            if time.monotonic() - start > QUIET_SECONDS:
                yield from super().get_renderables()
                yield from [_COMPILING] * COMPILING.is_set()

    with Delayed(
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[count]}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(description), total=None, count="")
        yield lambda done, total: bar.update(task, completed=done, total=total, count="" if total else f"{done:,}")
