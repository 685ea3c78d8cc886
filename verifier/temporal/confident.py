"""Equations 2 and 3 of confident learning, on arrays, with every comparison decided exactly.

A probability means the shortest decimal that prints it. Floats and those decimals sort alike, so only the comparison
with a threshold, which is a mean, can need more than floating point.
"""

from decimal import Context, Decimal, Inexact, localcontext
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Floats
from verifier.temporal.rows import UNKNOWN, Codes

# The digits of a sum of probabilities span fewer than 400 places, so nothing is rounded; the trap would say otherwise.
_EXACT = Context(prec=400, traps=[Inexact])
_EPSILON = 2.0**-52
_UNDERFLOW = 2.0**-1070

FAINT = Fraction(1, 20)
"""Below this threshold the model has not learned a class, as when its label is a slip, and most rows would reach it."""


def exact_mean(values: Floats) -> Fraction:
    distinct, counts = np.unique(values, return_counts=True)
    with localcontext(_EXACT):
        total = sum(Decimal(repr(value)) * n for value, n in zip(distinct.tolist(), counts.tolist(), strict=True))
    return Fraction(total) / len(values)


def confident_labels(given: Codes, probabilities: Floats, slices: Codes | None = None) -> Codes:
    """Equation 2: for each row, the likeliest of the classes that reach their threshold, or UNKNOWN if none does.

    Each slice of rows has thresholds of its own. A class that is given to no row of a slice is never chosen there.
    A class with a faint threshold takes another label's row only as its likeliest class. Ties go to the earlier class.
    """
    slices = np.zeros(len(given), dtype=np.intp) if slices is None else slices
    best = np.full(len(given), -1.0)
    chosen = np.full(len(given), UNKNOWN, dtype=np.intp)
    for label in range(probabilities.shape[1]):
        column = np.ascontiguousarray(probabilities[:, label])
        wins, faint = _reaches_threshold(column, np.flatnonzero(given == label), slices)
        doubtful = np.flatnonzero(wins & faint[slices] & (given != label) if faint.any() else False)
        wins[doubtful] = column[doubtful] >= probabilities[doubtful].max(axis=1)
        wins &= column > best
        np.copyto(best, column, where=wins)
        np.copyto(chosen, label, where=wins)
    return chosen


def order_by_margin(rival: Floats, own: Floats) -> Codes:
    """The order of `rival - own` from the largest down. Exact ties keep their order."""
    approx_margins = rival - own
    order = np.argsort(-approx_margins, kind="stable")
    # A float margin is within 2 epsilon of the exact one, so only neighbours this close can be out of order.
    close = -np.diff(approx_margins[order]) <= 4 * _EPSILON
    doubtful = np.flatnonzero(np.r_[close, False] | np.r_[False, close]) if len(order) else order
    rows = order[doubtful]
    with localcontext(_EXACT):
        pairs = zip(rival[rows].tolist(), own[rows].tolist(), rows.tolist(), strict=True)
        keys = sorted((Decimal(repr(low)) - Decimal(repr(high)), row) for high, low, row in pairs)
    order[doubtful] = [row for _, row in keys]
    return order


def _reaches_threshold(column: Floats, members: Codes, slices: Codes) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether each probability reaches the mean over its slice's `members` (equation 3), and which means are faint."""
    size = int(slices.max(initial=0)) + 1
    own, own_slices = column[members], slices[members]
    counts = np.bincount(own_slices, minlength=size)
    means = np.bincount(own_slices, weights=own, minlength=size) / np.maximum(counts, 1)
    # n terms of one sign, added in any order, are off by at most about n/2 epsilon of their sum. Twice that also covers
    # the division, and the half unit in the last place between each float and its decimal.
    slack = (counts + 4) * _EPSILON * means + _UNDERFLOW
    cuts = np.where(counts > 0, means, np.inf)

    faint = cuts < float(FAINT)
    open_slices = np.abs(cuts - float(FAINT)) <= slack
    open_slices[slices[np.abs(column - cuts[slices]) <= slack[slices]]] = True
    if open_slices.any():
        grouped = own[np.argsort(own_slices, kind="stable")]
        ends = np.cumsum(counts)
        for index in np.flatnonzero(open_slices).tolist():
            values = grouped[ends[index] - counts[index] : ends[index]]
            if len(values) > 1:  # the mean of one value is exact as it is
                threshold = exact_mean(values)
                cuts[index], faint[index] = _least_float_from(threshold), threshold < FAINT
    return column >= cuts[slices], faint


def _least_float_from(threshold: Fraction) -> float:
    """The least float whose decimal is at least `threshold`."""
    nearest = float(threshold)
    return nearest if Fraction(repr(nearest)) >= threshold else float(np.nextafter(nearest, np.inf))
