"""Parquet files."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from verifier.exceptions import InputError
from verifier.tables.arrow_types import arrow_column
from verifier.tables.source import Block, Source
from verifier.tables.text import tidy

BLOCK_CELLS = 4_000_000


def parquet_blocks(path: Path, source: Source, *, whole: bool) -> Iterator[Block]:
    """The file's rows, numbered from 1. A named pandas index is a column, and an unnamed one is left out."""
    try:
        # Not a Python file: Arrow's threads may release it while Python exits, which would abort the process.
        with pa.OSFile(os.fsencode(path)) as stream, pyarrow.parquet.ParquetFile(stream) as file:
            yield from _blocks(file, source, whole)
    except InputError:
        raise
    except (pa.ArrowException, ValueError, KeyError, OverflowError) as error:
        raise InputError(
            f"{source.name} cannot be read as Parquet ({error}). Save it again, or give it its real extension."
        ) from None


def _blocks(file: pyarrow.parquet.ParquetFile, source: Source, whole: bool) -> Iterator[Block]:
    schema = file.schema_arrow
    kept = {position: field for position, field in enumerate(schema) if not field.name.startswith("__index_level_")}
    source.check_size(file.metadata.num_rows if whole else 0, len(kept))
    from_pandas = schema.pandas_metadata or {}
    # Parquet itself remembers only that texts were categories, not that numbers were.
    described = from_pandas.get("columns", [])
    categorical = {column.get("field_name") for column in described if column.get("pandas_type") == "categorical"}
    indexes = _consecutive_indexes(from_pandas, schema.names, file.metadata.num_rows)
    source.header = tuple(map(tidy, [*(field.name for field in kept.values()), *indexes]))
    start = 0
    for batch in file.iter_batches(batch_size=BLOCK_CELLS // max(len(kept), 1)):
        places = np.arange(start, start + len(batch))
        columns = []
        for position, field in kept.items():
            column = arrow_column(batch.column(position), field.metadata)
            columns.append(replace(column, kind="category") if field.name in categorical else column)
        columns += [arrow_column(pa.array(index.start + index.step * places)) for index in indexes.values()]
        yield Block(columns, places + 1)
        start += len(batch)


def _consecutive_indexes(from_pandas: dict[str, Any], names: list[str], rows: int) -> dict[str, range]:
    """The named indexes that pandas stored as a start, a stop and a step. One of another length is out of date."""
    indexes = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in from_pandas.get("index_columns", [])
        if isinstance(index, dict) and index.get("kind") == "range" and index.get("name") is not None
    }
    return {name: index for name, index in indexes.items() if len(index) == rows and name not in names}
