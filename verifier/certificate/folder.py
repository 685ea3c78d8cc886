"""A certificate's files as bytes, and a folder that appears whole or not at all."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from verifier.certificate.checker.reading import FORMAT, MAX_FILE_BYTES
from verifier.exceptions import InputError
from verifier.tables.output import spreadsheet_safe
from verifier.tables.text import listing, quote

_OWN_FILES = {"certificate.json", "train.csv", "decisions.csv", "check.py"}
_LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db"}
_LONGEST_CELL = 131_072
# Some spreadsheets also split at semicolons and tabs, which would start a new cell in the middle of a text.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_LINES_OF_NUMBERS = re.compile(r"(?:-?[0-9]{1,30}+(?:\.[0-9]{1,30}+)?+(?:e[-+][0-9]{2})?+\n)*+")

Cells = Mapping[str, Sequence[str]]


def destination(path: str | os.PathLike[str]) -> Path:
    """Where the folder goes. It must be new, empty, or an earlier certificate with nothing else in it."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise InputError(f"The certificate's folder is {quote(path)}. Give the path of a new folder.")
    try:
        target = Path(path).expanduser().resolve()
        if target == Path.cwd():
            raise InputError(f"{path} is the current folder. Name a new folder for the certificate.")
        if target.exists():
            _require_replaceable(target, path)
    except (OSError, RuntimeError) as error:
        raise _unwritable(path, error) from None
    return target


def _require_replaceable(target: Path, path: object) -> None:
    if not target.is_dir():
        raise InputError(f"{path} is a file, and a certificate is a folder. Name a new folder.")
    held = {item.name: item for item in target.iterdir() if item.name not in _LEFT_BY_FILE_BROWSERS}
    marker = target / "certificate.json"
    if held and not (marker.is_file() and f'"{FORMAT}"'.encode() in marker.read_bytes()):
        raise InputError(f"{path} is not empty and is not a certificate, so it was left as it is. Name a new folder.")
    if others := sorted(name for name, item in held.items() if name not in _OWN_FILES or not item.is_file()):
        raise InputError(
            f"{path} holds {listing(others)} beside a certificate, so it was left as it is. "
            "Move that out, or name a new folder."
        )


def files_of(top: dict[str, Any], train: Cells, decisions: Cells, checker: bytes) -> dict[str, bytes]:
    files = {"train.csv": _csv(train), "decisions.csv": _csv(decisions)}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files["certificate.json"] = _json({"format": FORMAT, "version": top["version"], "tables": digests, **top})
    for name, content in files.items():
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{name} would be larger than a certificate's limit of 512 MiB. Use fewer rows.")
    return {**files, "check.py": checker}


def publish(path: str | os.PathLike[str], files: Mapping[str, bytes], inspect: Callable[[Path], object]) -> None:
    """Write the folder under another name, let `inspect` object to it, and only then move it into place."""
    target = destination(path)
    draft, earlier = (target.with_name(f".verifier-{secrets.token_hex(6)}") for _ in range(2))
    try:
        try:
            draft.mkdir(parents=True)
            if target.exists():
                shutil.copymode(target, draft)  # it holds the training data, so a private folder stays private
            for name, content in files.items():
                with (draft / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            inspect(draft)
            if destination(path).exists():
                target.rename(earlier)
            draft.rename(target)
        finally:
            if earlier.exists() and draft.exists():
                earlier.rename(target)
            shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(earlier, ignore_errors=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: object, error: Exception) -> InputError:
    return InputError(f"{path} cannot be written: {getattr(error, 'strerror', None) or error}. Name another folder.")


def _cell(text: str) -> str:
    text = f"'{text}" if text.startswith(("'", "\t", "\r")) else spreadsheet_safe(text)
    if len(text) > _LONGEST_CELL:
        raise InputError(
            f"The text {quote(text)} is past a certificate's field limit of 131,072 characters. Shorten it."
        )
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _column(name: str, cells: Sequence[str]) -> list[str]:
    lines = "\n".join([*cells, ""])
    only_numbers = _LINES_OF_NUMBERS.fullmatch(lines) and lines.count("\n") == len(cells)
    return [_cell(name), *(cells if only_numbers else map(cache(_cell), cells))]


def _csv(table: Cells) -> bytes:
    records = zip(*(_column(name, cells) for name, cells in table.items()), strict=True)
    try:
        return "".join((",".join(record) or '""') + "\n" for record in records).encode()
    except UnicodeEncodeError as error:
        text = error.object[max(error.start - 20, 0) : error.end]
        raise InputError(f"The text {quote(text)} is not valid Unicode. Correct it in the data.") from None


def _json(top: dict[str, Any]) -> bytes:
    """One line for each field, and for each claim and proof, so that it can be read and compared."""

    def lines(name: str, value: Any) -> str:
        if name in ("decisions", "proofs") and value:
            return f' "{name}": [\n' + ",\n".join(f"  {json.dumps(item)}" for item in value) + "\n ]"
        return f' "{name}": {json.dumps(value)}'

    return ("{\n" + ",\n".join(lines(name, value) for name, value in top.items()) + "\n}\n").encode()
