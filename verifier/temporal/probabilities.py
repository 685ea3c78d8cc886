"""Columns of predicted probabilities, matched to labels by name and checked."""

from collections.abc import Sequence

import numpy as np

from verifier.core.arithmetic.numbers import Floats
from verifier.exceptions import InputError
from verifier.tables.text import listing, quote
from verifier.temporal.columns import Coded
from verifier.temporal.sources import ColumnSource

SUM_TOLERANCE = 1e-3
"""Allowed whatever the digits. Probabilities that were rounded more coarsely may miss 1 by more."""

_MOST_ROUNDING = 0.1
_MOST_DIGITS = 6
_FLOAT32_ERROR = 2.0**-23


def read_probabilities(source: ColumnSource, columns: Sequence[str]) -> Floats:
    """The named columns as a checked matrix, stored column by column."""
    matrix = np.empty((len(source), len(columns)), order="F")
    for index, name in enumerate(columns):
        matrix[:, index] = source.numbers(name)
    outside = ~((matrix >= 0) & (matrix <= 1 + SUM_TOLERANCE))
    if outside.any():
        row, index = np.argwhere(outside)[0].tolist()
        value = matrix[row, index]
        problem = "the probability is missing" if np.isnan(value) else f"{value:g} is not a probability"
        place = source.place(row, columns[index])
        raise InputError(f"{place}: {problem}. Give a number from 0 to 1, or leave the row out.")
    sums = matrix.sum(axis=1)
    # The extra room admits three times 0.333, which is within the tolerance as typed but not in floating point.
    misses = np.abs(sums - 1) - _FLOAT32_ERROR
    if not (misses > SUM_TOLERANCE).any():
        return matrix
    allowed = np.clip(_rounding(matrix), SUM_TOLERANCE, _MOST_ROUNDING)
    if (wrong := misses > allowed).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{source.place(row)}: the probabilities in {listing(columns)} sum to {sums[row]:.6g}. With the digits "
            f"given, they must sum to 1 within {allowed[row]:.2g}, with one column for each label."
        )
    return matrix


def by_label(source: ColumnSource, columns: Sequence[str], coded: Coded) -> Floats:
    """The columns in the order of the labels, which need one each. `coded` has the rows' labels, then the columns'."""
    matrix, labels, (given, column_labels) = read_probabilities(source, columns), coded.names, coded.columns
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


def _rounding(matrix: Floats) -> Floats:
    """How far rounding can have moved each row's sum, to as many decimals or significant digits as the table shows."""
    decades = 10.0 ** np.floor(np.log10(np.where(matrix > 1e-300, matrix, 1e-300)) + 1)
    units = np.zeros_like(matrix)
    for scale, fewest in ((np.ones(1), 1), (np.minimum(decades, 1), 2)):
        for digits in range(fewest, _MOST_DIGITS + 1):
            steps = matrix / scale * 10**digits
            if (np.abs(steps - steps.round()) <= _FLOAT32_ERROR * steps).all():
                # At one decimal, a miss that takes a tie in every cell is likelier a slip, as in 0.6 and 0.3.
                units = np.maximum(units, scale * 10.0**-digits * (0.99 if digits == 1 else 1))
                break
    return np.asarray(units.sum(axis=1) / 2)
