"""One-sided float64 arithmetic, for bounds built from other bounds (docs/proofs/beyond-labels-bounds.md).

Each result is at least the exact result on the given floats. Overflow gives infinity or NaN, and `bound_or_infinity`
turns NaN into infinity before a bound is used.
"""

from functools import reduce
from typing import Any

import numpy as np

from verifier.core.arithmetic.ball import Ball, above, gamma, sqrt_upper
from verifier.core.arithmetic.inverse import VerifiedInverse
from verifier.core.arithmetic.numbers import Floats


def plus(*terms: Any) -> Any:
    """The terms may have either sign (B17)."""
    return reduce(Ball.__add__, map(Ball.exact, terms)).upper()


def times(*factors: Any) -> Any:
    """The factors must not be negative (B17)."""
    return reduce(lambda left, right: above(left * right), factors)


def over(top: Any, bottom: Any) -> Any:
    """`top` must not be negative. Infinite unless `bottom` is positive (B17)."""
    return np.where(bottom > 0, above(np.divide(top, bottom)), np.inf)


def dot_upper(left: Floats, right: Floats) -> Floats:
    """The matrix product of entries that are not negative (B17)."""
    return np.asarray(above(left @ right, left.shape[-1] + 1))


def rest_lower(share: Any) -> Any:
    """At most 1 − share (B17)."""
    return -plus(share, -1.0)


def magnitude_upper(values: Floats) -> Floats:
    """At least the magnitude of whatever rounds to these floats. Never zero, so it also covers underflow (B17)."""
    return np.asarray(above(np.abs(values)))


def computed_upper(computed: Any, magnitude: Any, roundings: int) -> Floats:
    """Bounds a sum of products, or a maximum of such sums, from its value as computed in any order (B17).

    `magnitude` bounds the sum of the terms' magnitudes. Each of its factors must itself be a bound from this
    package: those exceed FLOOR, so the allowance for rounding also covers an underflow that is multiplied later.
    """
    return bound_or_infinity(plus(computed, times(gamma(roundings), magnitude)))


def bound_or_infinity(bound: Any) -> Floats:
    return np.where(np.isnan(bound), np.inf, bound)


def stretch_upper(inverse: VerifiedInverse) -> float:
    """s with A⁻¹ ⪯ s²·RRᵀ for the factor R. It means nothing unless the inverse is `proved` (L6)."""
    return float(sqrt_upper(over(1.0, rest_lower(inverse.defect_upper))))


def largest_eigenvalue_upper(matrix: Ball) -> float:
    """For a symmetric matrix inside the ball: a guess s, if s·I minus the matrix is proved positive definite (B5)."""
    if not np.isfinite(matrix.mid).all():
        return np.inf
    guess = float(np.linalg.eigvalsh(matrix.mid).max(initial=0.0)) + 2.0**-16
    return guess if VerifiedInverse(Ball.exact(guess * np.eye(len(matrix.mid))) - matrix).proved else np.inf
