"""Output files that appear whole or not at all, and CSV that a spreadsheet will not run."""

import csv
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import TextIO

from verifier.exceptions import InputError
from verifier.tables.categories import plain_number

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_FRACTION = re.compile(r"-[0-9]+/[0-9]+")


def spreadsheet_safe(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula. -1 and -1/3 are left."""
    if not text.lstrip().startswith(_FORMULA_STARTS) or plain_number(text) is not None or _FRACTION.fullmatch(text):
        return text
    return f"'{text}"


def write_csv(stream: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Appends rows, the header being one. Text is made safe, None is empty, and a float keeps all its digits."""
    # Rows end with a bare line feed. Told to do so itself, `csv` may leave a cell's carriage return unquoted.
    lines = SimpleNamespace(write=lambda row: stream.write(row.removesuffix("\r\n") + "\n"))
    csv.writer(lines, lineterminator="\r\n").writerows(
        [spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )


@contextmanager
def whole_path(path: Path) -> Iterator[Path]:
    """A new file beside `path` that replaces it when the block ends well, and is removed otherwise.

    A device or a pipe cannot be replaced, so it is yielded itself.
    """
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            yield path
            return
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        target = path.resolve()
        draft = target.with_name(f".verifier-{secrets.token_hex(6)}{path.suffix}")
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            if draft.exists():
                draft.unlink()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}. Check its folder.") from None


@contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    """A UTF-8 text stream that becomes `path` only when the block ends well."""
    with whole_path(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream
