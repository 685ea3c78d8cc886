"""Confident learning on one table (equations 1 to 4): which rows are probably mislabelled, and how many."""

import hashlib
import json
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Floats
from verifier.exceptions import InputError
from verifier.tables.categories import plain_number, sort_key, value_key, value_text
from verifier.tables.numbers import to_array, to_vector
from verifier.tables.text import listing, quote
from verifier.temporal.columns import probability_columns, share_names
from verifier.temporal.confident import FAINT, confident_labels, exact_mean, order_by_margin
from verifier.temporal.probabilities import by_label, read_probabilities
from verifier.temporal.rows import UNKNOWN, Codes, count_cells
from verifier.temporal.sources import ColumnSource, FrameSource
from verifier.temporal.stored import SCHEMA, fields

Ids = NDArray[Any] | None

_LEAST_SEPARATION = 0.5
_STRAY_SHARE = 0.01


class Suspects:
    """The rows whose confident label differs from their given one. They are leads to check, not proved errors.

    `confident_joint[i, j]` counts the rows given label i and confidently of label j (equations 1 and 2).
    """

    def __init__(
        self,
        labels: tuple[str, ...],
        given: Codes,
        probabilities: Floats,
        ids: Ids = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.labels, self.rows = labels, len(given)
        self._given, self._probabilities, self._ids = given, probabilities, ids
        self._confident = confident_labels(given, probabilities)
        counted = self._confident > UNKNOWN
        self.confident_joint = count_cells(given[counted], self._confident[counted], (len(labels), len(labels)))
        self.mask: NDArray[np.bool_] = counted & (self._confident != given)
        self._sizes: list[int] = np.bincount(given, minlength=len(labels)).tolist()
        self.unobserved = tuple(label for label, size in zip(labels, self._sizes, strict=True) if not size)
        self.notes = tuple(notes)
        if self.unobserved:
            self.notes += (f"No row is labelled {listing(self.unobserved)}, so no row can be moved there.",)
        own = probabilities[np.arange(self.rows), given]
        self._means = np.bincount(given, own, len(labels)) / np.maximum(self._sizes, 1)
        # The exact means are slow, so they are only worked out where one may be faint.
        nearly = [label for label, size in enumerate(self._sizes) if size and self._means[label] < 2 * FAINT]
        self._faint = [label for label in nearly if exact_mean(own[given == label]) < FAINT]
        if self._faint:
            self.notes += (
                f"The model hardly predicts {listing(labels[label] for label in self._faint)}, even for the rows so "
                "labelled. A row is moved there only if that is its likeliest class. Check those labels for slips.",
            )

    def __len__(self) -> int:
        return int(np.count_nonzero(self.mask))

    def __repr__(self) -> str:
        return f"<Suspects: {len(self):,} of {self.rows:,} rows>"

    def _repr_html_(self) -> str:
        worst = self.to_frame().head(10).to_html(index=False)
        return f"<p>{len(self):,} suspects among {self.rows:,} rows, worst first.</p>{worst}"

    @property
    def unconfident(self) -> int:
        """How many rows reach no class's threshold, and so are not counted."""
        return self.rows - int(self.confident_joint.sum())

    @cached_property
    def thresholds(self) -> tuple[Fraction | None, ...]:
        """Equation 3, exactly; None for a label that no row has."""
        return tuple(
            exact_mean(self._probabilities[self._given == label, label]) if size else None
            for label, size in enumerate(self._sizes)
        )

    @cached_property
    def joint(self) -> list[list[Fraction]]:
        """Equation 4: the estimated share of all rows with given label i and true label j."""
        # A label in use has a row at or above its own mean, so its counts are never all 0 and the whole sums to 1.
        rows = zip(self.confident_joint.tolist(), self._sizes, strict=True)
        shares = [(row, Fraction(size, sum(row) * self.rows) if size else Fraction(0)) for row, size in rows]
        return [[cell * share for cell in row] for row, share in shares]

    @property
    def error_rate(self) -> Fraction:
        """The estimated share of wrong labels: all of `joint` but its diagonal."""
        return Fraction(1) - sum(row[label] for label, row in enumerate(self.joint))

    @property
    def suggested_budget(self) -> int | None:
        """The estimated number of wrong labels, rounded up; None if there is a `no_budget_reason`."""
        return None if self.no_budget_reason else math.ceil(self.error_rate * self.rows)

    @cached_property
    def no_budget_reason(self) -> str | None:
        """Why `error_rate` cannot be trusted, or None. The method takes every hard case for a wrong label."""
        judged = [
            label
            for label, size in enumerate(self._sizes)
            if size and (label not in self._faint or size >= _STRAY_SHARE * self.rows)
        ]
        if len(judged) < 2:
            return "The model recognises fewer than two of the labels, so it cannot tell a wrong one from a right one."
        separation = (self._means[judged].sum() - 1) / (len(judged) - 1)
        if round(separation, 9) < _LEAST_SEPARATION:
            return (
                "The model tells the labels apart too weakly to tell a wrong label from a hard case: its separation is "
                f"{math.floor(round(100 * separation, 7)) / 100:.2f}, where 0 is chance, 1 is perfect and "
                f"{_LEAST_SEPARATION} is needed."
            )
        for label in judged:
            arriving = sum(row[label] for other, row in enumerate(self.joint) if other != label) * self.rows
            if arriving > self._sizes[label]:
                return (
                    f"The estimate would move {math.ceil(arriving):,} rows to {quote(self.labels[label])}, which is "
                    f"more than the {self._sizes[label]:,} that have that label. Most of them are probably hard cases."
                )
        return None

    def to_frame(self) -> pd.DataFrame:
        """The suspects, worst first: by how far the suggested label's probability exceeds the given one's."""
        rows = np.flatnonzero(self.mask)
        own, rival = (self._probabilities[rows, labels[rows]] for labels in (self._given, self._confident))
        order = order_by_margin(rival, own)
        rows, names = rows[order], np.array(self.labels, dtype=object)
        ids = rows.tolist() if self._ids is None else self._ids[rows].tolist()
        return pd.DataFrame(
            {
                "id": pd.Series([value_text(id) for id in ids], dtype=object),
                "row": rows,
                "given": names[self._given[rows]],
                "suggested": names[self._confident[rows]],
                "given_probability": own[order],
                "suggested_probability": rival[order],
            }
        )

    def to_dict(self) -> dict[str, Any]:
        """What `verifier suspects --format json` prints."""
        return {
            "schema": SCHEMA,
            "kind": "suspects",
            "rows": self.rows,
            "labels_sha256": fingerprint(self.labels, self._given),
            **fields(self, "labels", "unobserved"),
            "thresholds": [None if value is None else float(value) for value in self.thresholds],
            **fields(self, "confident_joint", "joint", "unconfident", "error_rate", "suggested_budget"),
            "suspects": self.to_frame().to_dict("records"),
            **fields(self, "notes", "no_budget_reason"),
        }


def fingerprint(labels: Sequence[str], given: Codes) -> str:
    """A digest of a column of labels, whatever their spelling and numbering: it changes if the rows are reordered."""
    codes, used = pd.factorize(given)
    names = json.dumps([value_key(labels[label]) for label in used.tolist()])
    return hashlib.sha256(names.encode() + codes.astype("<u4").tobytes()).hexdigest()


def suspects(
    y: object, probabilities: object, *, classes: Sequence[object] | None = None, prefix: str = "", ids: object = None
) -> Suspects:
    """The probably mislabelled rows, from labels `y` and out-of-sample `probabilities`.

    A frame's columns are matched to labels by name, after `prefix`. An array's columns stand for `classes`: by default
    0, 1, 2, ... if the labels are among those, and otherwise the sorted labels, as in scikit-learn. Labels that are
    text, such as "0" to "10", need `classes` if the probabilities fit their other usual order as well.
    """
    label_source = FrameSource(pd.DataFrame({"y": y.array if isinstance(y, pd.Series) else to_vector(y, "y")}), "y")
    codes, values = label_source.distinct("y")
    given = (codes, values.tolist())
    named = isinstance(probabilities, pd.DataFrame) and not isinstance(probabilities.columns, pd.RangeIndex)
    source = FrameSource(_as_frame(probabilities, len(codes)), "probabilities")
    columns, by_position = list(source.names), classes is None and not named
    if classes is None and named:
        found = probability_columns(columns, prefix, "probabilities")
        classes, columns = list(found), list(found.values())
    elif classes is None:
        classes = _default_classes(share_names([given], "y").names, given[1], len(columns))
    if len(classes) != len(columns):
        raise InputError(
            f"probabilities has {len(columns):,} columns for the labels {listing(classes)}. "
            "Say which label each column stands for with classes=[...]."
        )
    id_column = None if ids is None else to_vector(ids, "ids")
    if id_column is not None and len(id_column) != len(codes):
        raise InputError(f"ids has {len(id_column):,} values and y has {len(codes):,}. Give one id a row.")
    found_suspects = match_suspects(source, given, classes, columns, id_column)
    if by_position and all(isinstance(value, str) for value in given[1]):
        _refuse_other_order(given, classes, read_probabilities(source, columns))
    return found_suspects


def match_suspects(
    source: ColumnSource,
    given: tuple[Codes, Sequence[object]],
    classes: Sequence[object],
    columns: Sequence[str],
    ids: Ids,
) -> Suspects:
    coded = share_names([given, (np.arange(len(classes)), classes)], "The labels")
    return Suspects(coded.names, coded.columns[0], by_label(source, columns, coded), ids, coded.notes)


def _as_frame(probabilities: object, rows: int) -> pd.DataFrame:
    table = probabilities if isinstance(probabilities, pd.DataFrame) else to_array(probabilities, "probabilities")
    if table.ndim != 2 or len(table) != rows or table.shape[1] < 2 or not rows:
        raise InputError(
            f"probabilities has shape {table.shape} and y has {rows:,} labels. "
            "Give one row for each label in y, and one column for each of two or more classes."
        )
    return pd.DataFrame(table, copy=False)


def _refuse_other_order(given: tuple[Codes, Sequence[object]], classes: Sequence[object], matrix: Floats) -> None:
    """Numbers that are written as text have two usual orders, and an array does not say which its columns are in."""
    as_text = sorted(map(str, classes))
    as_numbers = sorted(as_text, key=sort_key)
    if as_text == as_numbers or any(plain_number(name) is None for name in as_text):
        return

    def support(order: Sequence[object]) -> float:
        column = {value_key(name): place for place, name in enumerate(order)}
        own = np.array([column[value_key(value)] for value in given[1]])[given[0]]
        return float(matrix[np.arange(len(own)), own].sum())

    if support(as_numbers if list(classes) == as_text else as_text) >= support(classes):
        raise InputError(
            f"The labels are numbers written as text, so the columns of probabilities may be in the order "
            f"{listing(as_text)}, as scikit-learn has them, or in the order of the numbers. "
            "Say which with classes=, such as classes=model.classes_."
        )


def _default_classes(names: Sequence[str], values: Sequence[Any], width: int) -> Sequence[object]:
    positions = [str(position) for position in range(width)]
    if set(names) <= set(positions):
        return positions
    # scikit-learn sorts text by code point, with capitals first and "10" before "9".
    return sorted(values) if len(values) == len(names) and all(isinstance(v, str) for v in values) else names
