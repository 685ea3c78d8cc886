"""The bytes of a saved model: a JSON document, the arrays that it points to, and a checksum.

Nothing is compressed and nothing is run, so reading takes no more memory than a small multiple of the file.
docs/reference/model-format.md has the layout.
"""

from __future__ import annotations

import hashlib
import json
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.output import whole_path
from verifier.tables.source import MAX_FILE_BYTES
from verifier.tables.text import quote

SUFFIX = ".verifier"
VERSION = 1
MAGIC = b"\x89verifier model\n"
MAX_DOCUMENT_BYTES = 2**30

_HEAD = struct.Struct("<16sQQ")
_CHECKSUM_BYTES = 32

T = TypeVar("T")


class Damaged(Exception):
    """What is wrong with a file's content, as a clause."""


def need(holds: object, fault: str) -> None:
    if not holds:
        raise Damaged(fault)


class Arrays:
    """The arrays of a file being written."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self._size = 0

    def add(self, values: NDArray[Any], dtype: str) -> list[int]:
        """Returns what stands for them in the document: their start in bytes, and their number."""
        start = self._size
        self.parts.append(values.astype(dtype).tobytes())
        self._size += len(self.parts[-1])
        return [start, len(values)]


class Stored:
    """A value of the document, which gives itself up only as the type that is asked for."""

    def __init__(self, value: Any, place: str, arrays: _Unread) -> None:
        self._value, self._place, self._arrays = value, place, arrays

    def __getitem__(self, name: str) -> Stored:
        need(name in self.of(dict), f"{self._place} has no {name}")
        return Stored(self._value[name], name, self._arrays)

    def __bool__(self) -> bool:
        """False for null alone."""
        return self._value is not None

    def is_text(self, text: str) -> bool:
        return bool(self._value == text)

    def of(self, kind: type[T]) -> T:
        need(type(self._value) is kind, f"{self._place} is not of type {kind.__name__}")
        return self._value  # type: ignore[no-any-return]

    def maybe(self, kind: type[T]) -> T | None:
        return self.of(kind) if self else None

    def among(self, *choices: T) -> T:
        need(
            any(type(self._value) is type(each) and self._value == each for each in choices), f"{self._place} is wrong"
        )
        return self._value  # type: ignore[no-any-return]

    def each(self, most: int) -> list[Stored]:
        need(len(self.of(list)) <= most, f"{self._place} has more than {most:,} items")
        return [Stored(item, self._place, self._arrays) for item in self._value]

    def list_of(self, *kinds: type, length: int | None = None) -> list[Any]:
        need(set(map(type, self.of(list))) <= set(kinds), f"{self._place} has an item of the wrong type")
        need(length in (None, len(self._value)), f"{self._place} has the wrong length")
        return list(self._value)

    def texts(self) -> tuple[str, ...]:
        return tuple(self.list_of(str))

    def dict_of(self, kind: type[T]) -> dict[str, T]:
        return {name: self[name].of(kind) for name in self.of(dict)}

    def fields(self, *names: str) -> Stored:
        """An object with just these. One that is not understood might change what a verdict means."""
        need(set(self.of(dict)) == set(names), f"{self._place} does not have the fields of version {VERSION}")
        return self

    def array(self, dtype: str, length: int | None = None) -> NDArray[Any]:
        start, size = self.list_of(int, length=2)
        need(length in (None, size), f"{self._place} has the wrong length")
        found = np.frombuffer(self._arrays.take(start, size * np.dtype(dtype).itemsize), dtype)
        return found.astype(found.dtype.newbyteorder("="))

    def places(self, length: int, below: int) -> NDArray[np.int64]:
        found = self.array("<u4", length).astype(np.int64)
        need(found.max(initial=0) < below, f"{self._place} points outside its list")
        return found

    def mask(self, length: int) -> NDArray[np.bool_]:
        found = self.array("u1", length)
        need(found.max(initial=0) <= 1, f"{self._place} is not all 0 and 1")
        return found.astype(bool)


class _Unread:
    """Hands out no more bytes than the file has, so that one array cannot stand for thousands."""

    def __init__(self, data: memoryview) -> None:
        self._data, self._left = data, len(data)

    def take(self, start: int, size: int) -> memoryview:
        need(start >= 0 and 0 <= size <= min(self._left, len(self._data) - start), "an array lies outside the file")
        self._left -= size
        return self._data[start : start + size]


def is_saved_model(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def write(path: Path, document: dict[str, Any], arrays: Arrays) -> None:
    """The file appears whole or not at all."""
    try:
        text = _encoded(document)
    except UnicodeEncodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end]
        raise InputError(f"The text {quote(near)} is not valid Unicode. Correct it in the data.") from None
    parts = [_HEAD.pack(MAGIC, VERSION, len(text)), text, *arrays.parts]
    if len(text) > MAX_DOCUMENT_BYTES or sum(map(len, parts)) + _CHECKSUM_BYTES > MAX_FILE_BYTES:
        raise InputError(f"{path} would be larger than a saved model may be. Use fewer rows or columns.")
    checksum = hashlib.sha256()
    with whole_path(path) as draft, draft.open("wb") as file:
        for part in parts:
            checksum.update(part)
            file.write(part)
        file.write(checksum.digest())
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def opened(path: Path) -> Iterator[Stored]:
    """The document. A fault that is found in the block is reported as damage to the file."""
    try:
        data = memoryview(_content(path))
        _, version, length = _HEAD.unpack_from(data)
        body = data[:-_CHECKSUM_BYTES]
        need(hashlib.sha256(body).digest() == data[-_CHECKSUM_BYTES:], "its checksum does not match")
        if version != VERSION:
            raise InputError(f"{path} has format version {version}, and this verifier reads {VERSION}. Upgrade it.")
        need(length <= min(MAX_DOCUMENT_BYTES, len(body) - _HEAD.size), "its document is too long")
        try:
            document = json.loads(str(body[_HEAD.size : _HEAD.size + length], "utf-8"))
            _encoded(document)  # refuses NaN, and half of a surrogate pair
        except (ValueError, RecursionError):
            raise Damaged("its document is not JSON") from None
        yield Stored(document, "the document", _Unread(body[_HEAD.size + length :]))
    except Damaged as fault:
        raise InputError(f"{path} is damaged: {fault}. Restore it from a copy, or fit and save it again.") from None


def _encoded(document: object) -> bytes:
    return json.dumps(document, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode()


def _content(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Name a saved model.")
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise InputError(
                    f"{path} is not a saved model, or is damaged. Make one with `verifier fit --save` or model.save; "
                    "a pickle is never read."
                )
            size = os.fstat(file.fileno()).st_size
            need(size >= _HEAD.size + _CHECKSUM_BYTES, "it is cut short")
            need(size <= MAX_FILE_BYTES, f"it is larger than {MAX_FILE_BYTES >> 30} GB")
            file.seek(0)
            return file.read(size)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path and the file.") from None
