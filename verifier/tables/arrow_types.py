"""What each Arrow type means as a column of cells. A type that is not listed here cannot be used."""

import json
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from verifier.tables.categories import value_text
from verifier.tables.source import Column, Kind

_TEXT = (pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view, pa.types.is_null, pa.types.is_boolean)
_BYTES = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_binary_view, pa.types.is_fixed_size_binary)
# From Arrow's spelling of a moment to one that does not depend on the unit it is stored in.
_CLOCK_SPELLING = (
    (r"(\.[0-9]*[1-9])0+($|[Z+-])", r"\1\2"),
    (r"\.0+($|[Z+-])", r"\1"),
    (r" 00:00:00$", ""),
    (r"Z$", "+00:00"),
    (r"([+-][0-9]{2})([0-9]{2})$", r"\1:\2"),
)


def arrow_column(array: pa.Array, metadata: dict[bytes, bytes] | None = None) -> Column:
    """The array as cells, with a null as an empty one. `metadata` is its field's, which may name an extension type."""
    if isinstance(array, pa.ExtensionArray):
        details = getattr(array.type, "__arrow_ext_serialize__", bytes)()
        return _extension(array.storage, array.type.extension_name, details)
    if metadata and (name := metadata.get(b"ARROW:extension:name")):
        return _extension(array, name.decode(errors="replace"), metadata.get(b"ARROW:extension:metadata", b""))
    held = array.type
    if pa.types.is_dictionary(held):
        values = arrow_column(array.dictionary)
        places = array.indices.cast(pa.int64())
        stored = None if values.stored is None else np.full(len(array), values.stored.any())
        return replace(values, cells=values.cells.take(places).fill_null(""), stored=stored, kind="category")
    if any(test(held) for test in _TEXT):
        return _cells(array.cast(pa.string()))
    if pa.types.is_integer(held):
        return _cells(array.cast(pa.string()), numbers=True)
    if pa.types.is_floating(held):
        widened = array.cast(pa.float64())  # Exactly, as an array would be.
        return replace(_cells(_float_text(widened), numbers=True), float_bits=held.bit_width)
    if pa.types.is_decimal(held):
        return _cells(_each(array, _decimal_text), numbers=True)
    if pa.types.is_date(held):
        return _cells(array.cast(pa.string()), kind="date")
    if pa.types.is_timestamp(held) or pa.types.is_time(held):
        text = array.cast(pa.string())
        for pattern, replacement in _CLOCK_SPELLING:
            text = pc.replace_substring_regex(text, pattern, replacement)
        return _cells(text, kind="date" if pa.types.is_timestamp(held) else "time of day")
    if pa.types.is_duration(held):
        ticks = array.cast(pa.int64())
        return _cells(_each(ticks, lambda tick: str(pd.Timedelta(np.timedelta64(tick, held.unit)))), kind="duration")
    if any(test(held) for test in _BYTES):
        try:
            return _cells(array.cast(pa.binary()).cast(pa.string()))
        except pa.ArrowInvalid:
            return _unusable(array, "bytes that are not UTF-8 text")
    return _unusable(array, "several values in a cell" if pa.types.is_nested(held) else f"values of the type {held}")


def _extension(storage: pa.Array, name: str, details: bytes) -> Column:
    if name == "pandas.period":
        frequency = json.loads(details)["freq"]
        return _cells(_each(storage, lambda ordinal: str(pd.Period(ordinal=ordinal, freq=frequency))), kind="date")
    if name == "pandas.interval":
        closed = json.loads(details)["closed"]
        text = _each(storage, lambda ends: str(pd.Interval(ends["left"], ends["right"], closed)))
        return _cells(text, kind="category")
    if name == "arrow.uuid":
        return _cells(_each(storage, lambda data: str(uuid.UUID(bytes=data))))
    if name == "arrow.bool8":
        return arrow_column(pc.not_equal(storage, 0))
    return _unusable(storage, f"values of the type {name}")


def _cells(text: pa.Array, *, numbers: bool = False, kind: Kind | None = None) -> Column:
    return Column(pa.chunked_array([text.fill_null("")]), np.full(len(text), numbers), kind)


def _each(array: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    return pa.array([None if value is None else spell(value) for value in array.to_pylist()], pa.string())


def _unusable(array: pa.Array, contents: str) -> Column:
    refusal = f"holds {contents}. Store one number or word a cell, or leave the column out with --drop."
    return replace(_cells(_each(array, str)), refusal=refusal)


def _float_text(array: pa.Array) -> pa.Array:
    """As `value_text` spells floats. Arrow agrees with it on the sizes that it writes without an exponent."""
    text = array.cast(pa.string())
    size = pc.abs(array)
    is_tiny = pc.and_(pc.less(size, 1e-4), pc.not_equal(text, "0"))
    differs = pc.or_(is_tiny, pc.greater_equal(size, 1e9)).fill_null(False)
    return pc.replace_with_mask(text, differs, _each(array.filter(differs), value_text))


def _decimal_text(value: object) -> str:
    """Without the zeros that fill the column's scale."""
    text = format(value, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text
