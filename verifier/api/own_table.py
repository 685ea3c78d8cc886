"""A training table for a model that was fitted in Python, and so has no file, for the command line's conditions."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from verifier.api.fitted import Fitted
from verifier.api.per_row import id_texts
from verifier.api.saved import feature_columns
from verifier.core.arithmetic.numbers import Numbers
from verifier.exceptions import InputError
from verifier.tables.categories import value_text
from verifier.tables.fill import BLANK, flag_name
from verifier.tables.kept_table import KeptTable
from verifier.tables.source import Column, ReadOptions, Source
from verifier.tables.table import Table
from verifier.tables.text import fold, quote, tidy


def own_table(fitted: Fitted, path: Path, extra: object = None) -> KeptTable:
    """The features, the `extra` frame's other columns, the labels, any weights, and the ids if they are unique."""
    training, fill, verified = fitted.fit.training, fitted.assumptions.fill, fitted.assumptions.verified
    columns: dict[str, Column] = {}
    cells = {feature.name: (feature.levels, values) for feature, values in feature_columns(training)}
    for name in fill.blanks if fill else cells:
        levels, values = cells[name]
        if levels is not None:
            columns[name] = _texts(
                np.array(["" if fill and each == BLANK else each for each in levels], object)[values]
            )
        else:
            blank = cells[flag_name(name)][1].values == 1 if fill and fill.blanks[name] else False
            columns[name] = _numbers(np.where(blank, np.nan, values.values))
    columns |= _extra_columns(fitted, extra, set(map(fold, columns)))

    def added(name: str, column: Column) -> str:
        while fold(name) in map(fold, columns):
            name = f"({name})"
        columns[name] = column
        return name

    labels, weights = verified.given if verified else fitted.labels, training.weights.values[training.merged.set_of]
    given = _numbers(labels.values) if isinstance(labels, Numbers) else _texts([labels.names[i] for i in labels.index])
    label, ids = added("label", given), id_texts(fitted.ids).fillna("").str.strip()
    weight = None if (weights == 1).all() else added("weight", _numbers(weights))
    id_column = added("id", _texts(ids.tolist())) if ids.is_unique and (ids != "").all() else None
    source = Source(path.name, ReadOptions(), header=tuple(columns), comma_separated=True, path=path)
    table = Table(source, list(columns.values()), np.arange(len(training)), np.arange(1, len(training) + 1))
    return KeptTable(table, label, id_column, weight, (), False, {})


def _extra_columns(fitted: Fitted, extra: object, taken: set[str]) -> dict[str, Column]:
    if extra is None:
        return {}
    frame = extra.to_frame() if isinstance(extra, pd.Series) else extra
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"columns is a {type(extra).__name__}. Give a data frame with one row for each training row.")
    found: dict[str, Column] = {}
    for title, column in frame.items():
        fitted.rows.check(column, "columns")
        if fold(name := tidy(str(title))) in map(fold, found):
            raise InputError(f"columns has more than one named {quote(name)}. Rename or remove the copies.")
        if fold(name) not in taken:
            texts = ["" if pd.isna(cell) is True else value_text(cell) for cell in column.tolist()]
            found[name] = _texts(texts, are_numbers=column.dtype.kind in "iuf")
    return found


def _numbers(values: Any) -> Column:
    return _texts(["" if np.isnan(value) else value_text(value) for value in values.tolist()], are_numbers=True)


def _texts(texts: Any, *, are_numbers: bool = False) -> Column:
    valid = [text.encode(errors="backslashreplace").decode() for text in texts]
    return Column(pa.chunked_array([valid], pa.string()), np.ones(len(valid), dtype=bool) if are_numbers else None)
