"""A changed dataset as a frame, in the user's own labels and levels."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import pandas as pd

from verifier.arithmetic.exact import decimal_of, nearest_float
from verifier.multiplicity.beyond.changes import Changes
from verifier.multiplicity.beyond.problem import Problem
from verifier.multiplicity.result import _text
from verifier.multiplicity.witness import _rounded_towards

if TYPE_CHECKING:
    from verifier.multiplicity.model import Model

LABEL, COPIES = "(label)", "(copies)"


def witness_frame(model: Model, problem: Problem, changes: Changes, *, may_round: bool) -> pd.DataFrame:
    """With `may_round`, a new value that no float prints becomes the next float towards the old one."""

    def number(value: Fraction, old: Fraction | None = None) -> float | Fraction:
        if decimal_of(nearest_float(value)) == value:
            return nearest_float(value)
        if may_round and old is not None and decimal_of(nearest_float(old)) == old:
            return _rounded_towards(old, value)
        return value

    def label(value: Fraction, old: Fraction | None = None) -> object:
        return number(value, old) if model.classes is None else model.classes[value > 0]

    def lines() -> Iterator[tuple[Any, ...]]:
        for _, row, new in changes.labels:
            old = problem.cells([row], problem.width).as_fractions()[0]
            yield "label", row, LABEL, label(old), label(new, old)
        for _, row, feature, new in sorted(changes.cells, key=lambda cell: cell.row):
            old = problem.cells([row], problem.column_of(feature)).as_fractions()[0]
            if new != old:
                yield "feature", row, feature, number(old), number(new, old)
        for _, row in changes.removed:
            yield "removed", row, None, None, None
        for row, added in enumerate(changes.added, len(problem)):
            for feature, value in added.features.items():
                yield "added", row, feature, None, value if isinstance(value, str) else number(value)
            yield "added", row, LABEL, None, label(added.label)
            yield "added", row, COPIES, None, added.copies

    frame = pd.DataFrame(list(lines()), columns=["change", "row", "column", "old", "new"], dtype=object)
    rows = frame["row"].to_numpy(dtype=int)
    ids = _text(model._ids[rows[rows < len(problem)]]).tolist()
    frame.insert(2, "id", pd.Series(ids + [None] * (len(rows) - len(ids)), dtype=object))
    return frame.astype({"row": int})
