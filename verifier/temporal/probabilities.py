"""Columns of predicted probabilities, matched to labels by name and checked."""

from collections.abc import Callable, Sequence

import numpy as np

from verifier.exceptions import InputError
from verifier.tables.text import listing, quote
from verifier.temporal.confident import Floats
from verifier.temporal.rows import Codes
from verifier.temporal.sources import Source

SUM_TOLERANCE = 1e-3


def read_probabilities(source: Source, columns: Sequence[str]) -> Floats:
    """The named columns as a checked matrix, stored column by column."""
    matrix = np.empty((len(source), len(columns)), order="F")
    for index, name in enumerate(columns):
        matrix[:, index] = source.numbers(name)
    _check(matrix, columns, source.place)
    return matrix


def by_label(matrix: Floats, column_labels: Codes, given: Codes, labels: Sequence[str], source: Source) -> Floats:
    """The matrix with its columns in the order of `labels`, each of which must have exactly one."""
    times = np.bincount(column_labels, minlength=len(labels))
    if (times > 1).any():
        label = quote(labels[int(times.argmax())])
        raise InputError(f"{source.name} has more than one column of probabilities for {label}. Add them up in one.")
    if not times.all():
        missing = int(times.argmin())
        raise InputError(
            f"{source.place(int((given == missing).argmax()))}: the label {quote(labels[missing])} has no column of "
            f"probabilities. There are columns for {listing(labels[index] for index in column_labels)}."
        )
    return matrix if (np.diff(column_labels) > 0).all() else matrix[:, np.argsort(column_labels)]


def _check(matrix: Floats, columns: Sequence[str], place: Callable[..., str]) -> None:
    outside = ~((matrix >= 0) & (matrix <= 1 + SUM_TOLERANCE))
    if outside.any():
        row, index = np.argwhere(outside)[0].tolist()
        value = matrix[row, index]
        problem = "the probability is missing" if np.isnan(value) else f"{value:g} is not a probability"
        raise InputError(f"{place(row, columns[index])}: {problem}. Give a number from 0 to 1, or leave the row out.")
    sums = matrix.sum(axis=1)
    # The extra room admits three times 0.333, which is within the tolerance as typed but not in floating point.
    if (wrong := np.abs(sums - 1) > SUM_TOLERANCE + 1e-12).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{place(row)}: the probabilities in {listing(columns)} sum to {sums[row]:.6g}. "
            f"They must sum to 1 within {SUM_TOLERANCE}, with one column for each label."
        )
