"""SHA-256 digests of what a verdict rests on. They are of values, so a file's name or format does not enter."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verifier.tables.settings import fraction_text


def digest(*values: object) -> str:
    """Of dataclasses, arrays, containers and plain values. It is the same on every machine."""
    found = hashlib.sha256()
    for piece in _pieces(values):
        found.update(len(piece).to_bytes(8, "little"))
        found.update(piece)
    return found.hexdigest()


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield f"array {value.shape}".encode()
        rows = max(1, 2**20 * len(value) // max(1, value.size))
        for start in range(0, len(value), rows):
            yield (value[start : start + rows] + 0.0).astype("<f8", copy=False).tobytes()  # adding 0 turns −0 into 0
    elif isinstance(value, np.ndarray):
        yield from _pieces(value.tolist())
    elif isinstance(value, dict):
        yield from _pieces(list(value.items()))
    elif isinstance(value, tuple | list):
        yield f"list {len(value)}".encode()
        for item in value:
            yield from _pieces(item)
    elif is_dataclass(value):
        yield from _pieces({field.name: getattr(value, field.name) for field in fields(value)})
    elif isinstance(value, str):
        yield b"text " + value.encode(errors="surrogatepass")
    else:
        yield (fraction_text(value) if isinstance(value, Fraction) else str(value)).encode()
