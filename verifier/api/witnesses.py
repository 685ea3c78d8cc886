"""A changed dataset as a frame, in the user's own labels and levels."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.fitted import Fitted
from verifier.api.per_row import id_texts
from verifier.core.arithmetic.exact import decimal_of, float_towards, nearest_float
from verifier.core.arithmetic.numbers import take
from verifier.core.changes import Changes

LABEL, COPIES = "(label)", "(copies)"


def labels_frame(fitted: Fitted, changes: Changes) -> pd.DataFrame:
    """Amounts are all floats, or all fractions."""
    rows, codes = np.array([each.row for each in changes.labels], dtype=np.int64), fitted.amounts
    old, new = list(take(codes, rows).as_fractions()), [each.new for each in changes.labels]
    shown = [_label(fitted, *pair, may_round=changes.may_round) for pair in zip(new, old, strict=True)]
    if fitted.classes or (codes.fractions is None and all(isinstance(label, float) for label in shown)):
        old, new = [_label(fitted, label) for label in old], shown
    ends = {"old": np.array(old, dtype=object), "new": np.array(new, dtype=object)}
    return pd.DataFrame({"row": rows, "id": id_texts(fitted.ids[rows]), **ends}).infer_objects()


def changes_frame(fitted: Fitted, changes: Changes) -> pd.DataFrame:
    training, may_round = fitted.fit.training, changes.may_round

    def lines() -> Iterator[tuple[Any, ...]]:
        for _, row, new in changes.labels:
            old = take(fitted.amounts, [row]).as_fractions()[0]
            yield "label", row, LABEL, _label(fitted, old), _label(fitted, new, old, may_round=may_round)
        for _, row, feature, new in sorted(changes.cells, key=lambda cell: cell.row):
            if new != (old := training.cell(row, feature)):
                yield "feature", row, feature, _number(old), _number(new, old if may_round else None)
        for _, row in changes.removed:
            yield "removed", row, None, None, None
        for row, added in enumerate(changes.added, len(training)):
            for feature, value in added.features.items():
                yield "added", row, feature, None, value if isinstance(value, str) else _number(value)
            yield "added", row, LABEL, None, _label(fitted, added.label)
            yield "added", row, COPIES, None, added.copies

    frame = pd.DataFrame(list(lines()), columns=["change", "row", "column", "old", "new"], dtype=object)
    rows = frame["row"].to_numpy(dtype=int)
    ids = id_texts(fitted.ids[rows[rows < len(training)]]).tolist()
    frame.insert(2, "id", pd.Series(ids + [None] * (len(rows) - len(ids)), dtype=object))
    return frame.astype({"row": int})


def _label(fitted: Fitted, code: Fraction, old: Fraction | None = None, *, may_round: bool = False) -> Any:
    return fitted.classes.values[(code + 1) // 2] if fitted.classes else _number(code, old if may_round else None)


def _number(value: Fraction, rounded_towards: Fraction | None = None) -> float | Fraction:
    if _is_float(value):
        return nearest_float(value)
    if rounded_towards is not None and _is_float(rounded_towards):
        return float_towards(rounded_towards, value)
    return value


def _is_float(value: Fraction) -> bool:
    return bool(np.isfinite(near := nearest_float(value))) and decimal_of(near) == value
