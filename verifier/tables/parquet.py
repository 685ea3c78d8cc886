"""Parquet files."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from verifier.exceptions import InputError
from verifier.tables.source import Block, Column, Source, text_column
from verifier.tables.text import tidy

BLOCK_CELLS = 4_000_000


def parquet_blocks(path: Path, source: Source, *, whole: bool) -> Iterator[Block]:
    """The file's rows, numbered from 1. A null is an empty cell, and an unnamed pandas index is left out."""
    try:
        # Not a Python file: Arrow's threads may release it while Python exits, which would abort the process.
        with pa.OSFile(os.fsencode(path)) as stream, pyarrow.parquet.ParquetFile(stream) as file:
            names = file.schema_arrow.names
            kept = [position for position, name in enumerate(names) if not name.startswith("__index_level_")]
            source.check_size(file.metadata.num_rows if whole else 0, len(kept))
            source.header = tuple(tidy(names[position]) for position in kept)
            row = 1
            for batch in file.iter_batches(batch_size=BLOCK_CELLS // max(len(kept), 1)):
                yield Block([_column(batch.column(position)) for position in kept], np.arange(row, row + len(batch)))
                row += len(batch)
    except pa.ArrowException as error:
        raise InputError(
            f"{source.name} cannot be read as Parquet ({error}). Save it again, or give it its real extension."
        ) from None


def _column(array: pa.Array) -> Column:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_floating(array.type):
        array = array.cast(pa.float64())  # Widened exactly, as an array would be.
    try:
        text = array.cast(pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return text_column(["" if cell is None else str(cell) for cell in array.to_pylist()])
    if pa.types.is_timestamp(array.type):
        text = pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    is_number = any(test(array.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal))
    return Column(pa.chunked_array([text]), np.full(len(text), is_number))
