"""Files that a command writes beside its main output."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from verifier.exceptions import InputError
from verifier.tables.text import quote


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
