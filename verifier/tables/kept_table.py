"""The training table inside a saved model: every column as it was read, so that any can be used in a condition."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from verifier.tables.container import Arrays, Damaged, Stored, need
from verifier.tables.source import MAX_COLUMNS, MAX_FILE_CELLS, Column, Kind, ReadOptions, Source
from verifier.tables.table import Table


@dataclass(frozen=True)
class KeptTable:
    """`table` has the rows that were left out too. `label`, `id`, `weight` and `categorical` name its columns.

    `options` has the options of columns and model as they were typed, and `drops_rows` is `--empty-cells drop`.
    """

    table: Table
    label: str
    id: str | None
    weight: str | None
    categorical: tuple[str, ...]
    drops_rows: bool
    options: dict[str, Any]

    def document(self, arrays: Arrays) -> dict[str, Any]:
        table, source = self.table, self.table.source
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "table": {
                "name": Path(source.name).name,
                "sha256": source.sha256,
                "reading": asdict(source.options),
                "comma_separated": source.comma_separated,
                "marks": source.marks,
                "units": source.units,
                "notes": [note.replace(source.name, Path(source.name).name) for note in source.notes],
                "rows": arrays.add(table.rows, "<u4"),
                "header": source.header,
                "columns": [_column_document(column, arrays) for column in table.columns],
            }
        }

    @classmethod
    def read(cls, stored: Stored, path: Path) -> KeptTable:
        stored.fields(*(field.name for field in fields(cls)))
        found = cls(
            _table(stored["table"], path),
            stored["label"].of(str),
            stored["id"].maybe(str),
            stored["weight"].maybe(str),
            stored["categorical"].texts(),
            stored["drops_rows"].of(bool),
            stored["options"].of(dict),
        )
        named = [name for name in (found.label, found.id, found.weight, *found.categorical) if name is not None]
        need(all(map(found.table.has, named)), "its table lacks a column")
        return found


def _column_document(column: Column, arrays: Arrays) -> dict[str, Any]:
    cells = column.cells.cast(pa.large_string()).combine_chunks()
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    return {
        "text": arrays.add(np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]], "u1"),
        "lengths": arrays.add(np.diff(ends), "<u4"),
        "stored": None if column.stored is None else arrays.add(column.stored, "u1"),
        **{name: getattr(column, name) for name in ("kind", "refusal", "float_bits", "value_labels")},
    }


def _column(stored: Stored, rows: int) -> Column:
    stored.fields("text", "lengths", "stored", "kind", "refusal", "float_bits", "value_labels")
    text, ends = stored["text"].array("u1"), np.cumsum(stored["lengths"].array("<u4", rows), dtype=np.int64)
    need(ends[-1] == len(text), "a column's lengths do not add up")
    cells = pa.LargeStringArray.from_buffers(rows, pa.py_buffer(np.append(0, ends)), pa.py_buffer(text))
    try:
        cells.validate(full=True)
        cells = cells.cast(pa.string())
    except pa.ArrowException:
        raise Damaged("a column is not UTF-8 text of at most 2 GB") from None
    return Column(
        pa.chunked_array([cells]),
        stored["stored"].mask(rows) if stored["stored"] else None,
        stored["kind"].among(None, *get_args(Kind)),
        stored["refusal"].maybe(str),
        stored["float_bits"].among(16, 32, 64),
        stored["value_labels"].dict_of(str),
    )


def _table(stored: Stored, path: Path) -> Table:
    stored.fields(
        "name", "sha256", "reading", "comma_separated", "marks", "units", "notes", "rows", "header", "columns"
    )
    rows, header = stored["rows"].array("<u4").astype(np.intp), stored["header"].texts()
    listed = stored["columns"].each(MAX_COLUMNS)
    need(len(listed) == len(header) and 0 < len(rows) * len(header) <= MAX_FILE_CELLS, "its table has the wrong size")
    marks: Any = {name: stored["marks"][name].among("point", "comma") for name in stored["marks"].of(dict)}
    source = Source(
        stored["name"].of(str),
        _reading(stored["reading"]),
        header=header,
        comma_separated=stored["comma_separated"].of(bool),
        marks=marks,
        units=stored["units"].dict_of(str),
        notes=list(stored["notes"].texts()),
        path=path,
        sha256=stored["sha256"].maybe(str),
    )
    return Table(source, [_column(column, len(rows)) for column in listed], rows, np.arange(1, len(rows) + 1))


def _reading(stored: Stored) -> ReadOptions:
    stored.fields(*(field.name for field in fields(ReadOptions)))
    decimal: Any = stored["decimal"].among(None, "point", "comma")
    value_labels: Any = stored["value_labels"].among(None, "labels", "codes")
    return ReadOptions(
        encoding=stored["encoding"].of(str),
        sheet=stored["sheet"].maybe(str),
        decimal=decimal,
        na=stored["na"].texts(),
        separator=stored["separator"].maybe(str),
        names=stored["names"].texts(),
        value_labels=value_labels,
    )
