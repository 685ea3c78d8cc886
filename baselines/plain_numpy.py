"""The corrected greedy algorithm as one would write it in NumPy: fit, product, sort, cumulative sum.

It is the yardstick of the speed figures. It sorts each decision's gains once where once is enough, and has no other
tuning. It works in floating point with no error bound, so its verdicts carry no guarantee.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

NEVER = -1
BLOCK_ENTRIES = 2**22  # decisions × rows held at a time; smaller blocks are slower on wide data


@dataclass(frozen=True)
class Answers:
    """One entry a decision."""

    score: Floats
    lower: Floats
    upper: Floats
    robust: NDArray[np.bool_]
    fewest_errors: NDArray[np.int64]  # NEVER if no number of errors changes the decision


def with_intercept(X: ArrayLike, intercept: bool) -> Floats:
    features = np.asarray(X, dtype=np.float64)
    return np.column_stack([np.ones(len(features)), features]) if intercept else features


def influence(
    X: ArrayLike, *, ridge: float = 1, intercept: bool = True, sample_weight: ArrayLike | None = None
) -> Floats:
    """C = A⁻¹XᵀW, so that the coefficients are C y and a decision's z is x C."""
    design = with_intercept(X, intercept)
    weighted = design.T if sample_weight is None else design.T * np.asarray(sample_weight, dtype=np.float64)
    penalties = np.full(design.shape[1], float(ridge))
    penalties[: int(intercept)] = 0
    normal = weighted @ design + np.diag(penalties)
    inverse = np.linalg.inv(normal) if ridge else np.linalg.pinv(normal, hermitian=True)
    return np.asarray(inverse @ weighted, dtype=np.float64)


def certify(
    X: ArrayLike,
    y: ArrayLike,
    X_new: ArrayLike,
    *,
    budget: int,
    ridge: float = 1,
    intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    where: ArrayLike | None = None,
    direction: str = "both",
    delta: Any = None,
    epsilon: float | None = None,
    threshold: float = 0,
) -> Answers:
    """Fit and certify. Without `delta` the labels are two classes, and those above 0 are the positive one.

    With `delta`, a radius or a (low, high) tuple, they are amounts, judged by `epsilon` or else by `threshold`.
    """
    given = np.asarray(y, dtype=np.float64)
    if delta is None:
        labels = np.where(given > 0, 1.0, -1.0)
        low, high = np.minimum(-2 * labels, 0), np.maximum(-2 * labels, 0)
    else:
        labels = given
        low, high = delta if isinstance(delta, tuple) else (np.negative(delta), delta)
    eligible = np.ones(len(labels), dtype=bool) if where is None else np.asarray(where, dtype=bool)
    low = np.where(eligible & (direction != "promote"), low, 0.0)
    high = np.where(eligible & (direction != "demote"), high, 0.0)

    C = influence(X, ridge=ridge, intercept=intercept, sample_weight=sample_weight)
    points = with_intercept(X_new, intercept)
    score = points @ (C @ labels)
    # Each decision is turned so that a fall is what threatens it. A tie then changes only a positive decision.
    turn = np.where((score > threshold) | (epsilon is not None), 1.0, -1.0)
    room = turn * (score - threshold) if epsilon is None else np.full(len(score), float(epsilon))
    limit = np.where((turn > 0) & (epsilon is None), np.nextafter(-room, np.inf), -room)

    rows = len(labels)
    k = min(budget, rows)
    fall, rise = np.empty(len(points)), np.empty(len(points))
    fewest = np.empty(len(points), dtype=np.int64)
    # Where each row can move one way only, as in a flip, one product and one sort give both ends of the range.
    one_way = not np.any((low < 0) & (high > 0))
    moves = C * (low + high) if one_way else C
    step = max(1, BLOCK_ENTRIES // rows)
    for start in range(0, len(points), step):
        block = slice(start, start + step)
        z = (points[block] * turn[block, None]) @ moves
        if one_way:
            z.sort(axis=1)
            falls, negated_rises = z, None
            rise[block] = np.maximum(z[:, rows - k :], 0).sum(axis=1)
        else:
            falls = np.sort(np.minimum(z * low, z * high), axis=1)
            negated_rises = falls if np.array_equal(low, -high) else np.sort(-np.maximum(z * low, z * high), axis=1)
            rise[block] = -negated_rises[:, :k].sum(axis=1)
        fall[block] = np.minimum(falls[:, :k], 0).sum(axis=1)
        fewest[block] = _count_to_pass(falls, limit[block])
        if epsilon is not None and negated_rises is not falls:
            upward = -falls[:, ::-1] if negated_rises is None else negated_rises
            fewest[block] = np.minimum(fewest[block], _count_to_pass(upward, limit[block]))

    return Answers(
        score=score,
        lower=score + np.where(turn > 0, fall, -rise),
        upper=score + np.where(turn > 0, rise, -fall),
        robust=fewest > k,
        fewest_errors=np.where(fewest > rows, NEVER, fewest),
    )


def _count_to_pass(ascending: Floats, limit: Floats) -> NDArray[np.int64]:
    """How many of each row's first entries sum to less than its limit; one more than there are, if no number does."""
    passed = np.cumsum(ascending, axis=1) < limit[:, None]
    return np.asarray(np.where(passed.any(axis=1), passed.argmax(axis=1), ascending.shape[1]) + 1, dtype=np.int64)
