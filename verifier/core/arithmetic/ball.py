"""Float64 enclosures of arrays: a midpoint and a radius. docs/proofs/error-bound.md derives each step.

Overflow gives an infinite or NaN radius. Every comparison with those is false, so callers must
phrase a test so that *true* proves something.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Floats

UNIT = 2.0**-53
"""The largest relative error of one rounding, and of reading a float as its shortest decimal."""

FLOOR = 2.0**-400
"""Added to every radius. It covers underflow, and keeps products of radii out of the subnormal range."""

LIMIT = 2.0**160
"""The largest magnitude for which FLOOR covers the underflow in products over training rows."""


def require_standard_rounding() -> None:
    """Refuse to run where another library has left the processor in a non-default floating-point mode (L2)."""
    one, tiny = 1.0, float(np.finfo(np.float64).smallest_normal)
    if not (one + UNIT == one and one + 1.5 * UNIT > one and tiny / 2 * 2 == tiny):
        raise RuntimeError(
            "the processor does not round to nearest, or flushes subnormal numbers to zero, so no bound would hold; "
            "a library built with -ffast-math is the usual cause: run in a process that does not load it"
        )


def within_limit(values: Floats) -> bool:
    """Whether every entry is a number of magnitude at most LIMIT (L3)."""
    return bool(values.max(initial=0.0) <= LIMIT and values.min(initial=0.0) >= -LIMIT)


def gamma(roundings: Any) -> Any:
    """An upper bound on n·u / (1 − n·u), the relative error of n roundings, for n up to 2⁴² (L2)."""
    return roundings * (UNIT * (1 + 2.0**-10))


def above(computed: Any, roundings: Any = 1) -> Any:
    """An upper bound on a sum of products of non-negative terms, from its value as computed (L3).

    No term may have met more than `roundings` roundings, and none may grow after underflowing.
    """
    return computed * (1 + (roundings + 2) * 2 * UNIT) + FLOOR


def sqrt_upper(values: Any) -> Any:  # L3
    return above(np.sqrt(values))


def norm_upper(magnitudes: Floats) -> Floats:
    """Upper bounds on the Euclidean norms along the last axis (L3)."""
    squares = np.einsum("...i,...i->...", magnitudes, magnitudes)
    return np.asarray(sqrt_upper(above(squares, magnitudes.shape[-1] + 1)))


@dataclass(frozen=True, eq=False)
class Ball:  # L4
    """Each true value is within `radius` of `mid`. A plain array is no operand: say whether it is exact or rounded."""

    mid: Floats
    radius: Floats

    __array_ufunc__ = None  # makes `array @ ball` a TypeError

    @classmethod
    def exact(cls, values: ArrayLike) -> Ball:
        mid = np.asarray(values, dtype=np.float64)
        return _Exact(mid, np.broadcast_to(0.0, mid.shape))

    @classmethod
    def rounded(cls, values: ArrayLike) -> Ball:
        """Enclose whatever rounds to these floats: their shortest decimals, or the fractions they came from."""
        mid = np.asarray(values, dtype=np.float64)
        return cls(mid, above(UNIT * np.abs(mid)))

    @classmethod
    def of_fractions(cls, values: Sequence[Fraction]) -> Ball:
        return cls.rounded([nearest_float(value) for value in values])

    def __getitem__(self, index: Any) -> Ball:
        return Ball(self.mid[index], self.radius[index])

    def __neg__(self) -> Ball:
        return Ball(-self.mid, self.radius)

    def __abs__(self) -> Ball:
        return Ball(np.abs(self.mid), self.radius)

    def __add__(self, other: Ball) -> Ball:
        mid = self.mid + _operand(other).mid
        return Ball(mid, above(self.radius + other.radius + UNIT * np.abs(mid), 3))

    def __sub__(self, other: Ball) -> Ball:
        return self + -_operand(other)

    def __mul__(self, other: Ball) -> Ball:
        mid = self.mid * _operand(other).mid
        spread = np.abs(self.mid) * other.radius + self.radius * other.magnitude_upper()
        return Ball(mid, above(spread + UNIT * np.abs(mid), 3))

    def reciprocal(self) -> Ball:
        """Infinitely wide where the ball reaches zero."""
        mid, least = 1 / self.mid, abs(self).lower()
        radius = above(above(self.radius / least) * above(np.abs(mid)) + UNIT * np.abs(mid), 2)
        return Ball(mid, np.where(least > 0, radius, np.inf))

    def __matmul__(self, other: Ball) -> Ball:
        terms, mid = self.mid.shape[-1], self.mid @ _operand(other).mid
        if isinstance(self, _Exact):
            return Ball(mid, above(np.abs(self.mid) @ _spread(other, terms), terms + 1))
        radius = _spread(self, terms) @ np.abs(other.mid)
        if not isinstance(other, _Exact):
            radius = radius + self.magnitude_upper() @ other.radius
        return Ball(mid, above(radius, terms + 2))

    def widened(self, extra: Floats) -> Ball:
        return Ball(self.mid, above(self.radius + extra))

    def magnitude_upper(self) -> Floats:  # L4
        return np.asarray(above(np.abs(self.mid) + self.radius))

    def upper(self) -> Floats:
        """Floats above the true values, whether they are read as floats or as their shortest decimals (L11)."""
        end = self.mid + self.radius
        return np.asarray(end + (8 * UNIT * np.abs(end) + FLOOR))

    def lower(self) -> Floats:
        """Floats below the true values, whether they are read as floats or as their shortest decimals (L11)."""
        end = self.mid - self.radius
        return np.asarray(end - (8 * UNIT * np.abs(end) + FLOOR))


class _Exact(Ball):
    """A ball of radius 0, which products can skip."""


def _operand(other: object) -> Ball:
    if not isinstance(other, Ball):
        raise TypeError(f"a {type(other).__name__} has no error bound; wrap it in Ball.exact or Ball.rounded")
    return other


def _spread(factor: Ball, terms: int) -> Floats:
    """What one unit of the other factor adds to the error of a dot product, in any order of summation (L2)."""
    return np.asarray(above(gamma(terms) * np.abs(factor.mid) + factor.radius, 2))
