"""The exponential, the logistic function and their inverses, from + − × ÷ alone (docs/proofs/logistic-fit.md).

No bound here rests on the accuracy of a library's `exp` or `log`. The functions of one float are for compiled loops:
each result is within RELATIVE_ERROR times itself, plus ABSOLUTE_ERROR, of the true value at that float.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.ball import Ball, above
from verifier.core.arithmetic.numbers import Floats
from verifier.core.compiled import array, compiled_inner
from verifier.core.lanes import compiled_part, floor, larger, magnitude, power_of_two, smaller, where

RELATIVE_ERROR = 2.0**-46
ABSOLUTE_ERROR = 2.0**-1000
"""It is needed only for arguments beyond ±LARGEST_EXPONENT."""
LARGEST_EXPONENT = 700.0

LN2_HIGH, LN2_LOW = float.fromhex("0x1.62e42feep-1"), float.fromhex("0x1.a39ef35793c76p-33")
"""Their sum is within 2⁻⁸⁵ of ln 2. The first has 32 bits, so its product with an exponent is exact."""

_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_EXP, _SIGMOID, _SLOPE = range(3)


@compiled_part
def _exp_inside(x: Any) -> Any:  # F1
    """For a float or a vector that is at most LARGEST_EXPONENT. NaN stays NaN."""
    inside = larger(-LARGEST_EXPONENT, x)
    doublings = floor(inside * 1.4426950408889634 + 0.5)
    rest = (inside - doublings * LN2_HIGH) - doublings * LN2_LOW
    series = rest * _TAYLOR[0] + _TAYLOR[1]
    for coefficient in _TAYLOR[2:]:
        series = series * rest + coefficient
    return series * power_of_two(doublings)


@compiled_inner(float64)
def exp(x: float) -> float:  # F1
    """Infinite above LARGEST_EXPONENT."""
    inside: float = _exp_inside(smaller(LARGEST_EXPONENT, x))
    return np.inf if x > LARGEST_EXPONENT else inside


@compiled_part
def sigmoid_and_slope(score: Any) -> tuple[Any, Any]:  # F2
    """σ(s) = 1/(1 + e⁻ˢ), and σ′(s) = σ(s)·σ(−s), for a float or a vector in compiled code."""
    odds = _exp_inside(0.0 - magnitude(score))
    likelier = 1.0 / (1.0 + odds)
    rarer = odds * likelier
    return where(score < 0.0, rarer, likelier), likelier * rarer


@compiled_inner(int64, array(float64, 1), array(float64, 1, writable=True))
def _fill(function: int, arguments: Floats, values: Floats) -> None:
    if function == _EXP:
        for place in range(len(arguments)):
            values[place] = exp(arguments[place])
    else:
        for place in range(len(arguments)):
            probability, slope = sigmoid_and_slope(arguments[place])
            values[place] = probability if function == _SIGMOID else slope


def _enclose(function: int, arguments: Ball, widest: float) -> Ball:  # F2
    """For a function whose logarithm has a slope of at most 1, and whose values differ by at most `widest`."""
    values, reach = np.empty(np.shape(arguments.mid)), arguments.radius
    _fill(function, np.ascontiguousarray(arguments.mid, dtype=np.float64).reshape(-1), values.reshape(-1))
    share = above(RELATIVE_ERROR + reach * (1 + reach) * (1 + RELATIVE_ERROR), 4)
    return Ball(values, np.where(reach <= 1, above(values * share), widest))


def enclose_exp(exponents: Ball) -> Ball:  # F2
    return _enclose(_EXP, exponents, np.inf)


def enclose_sigmoid(scores: Ball) -> Ball:  # F2
    return _enclose(_SIGMOID, scores, 1.0)


def enclose_slope(scores: Ball) -> Ball:  # F2
    """Of σ′."""
    return _enclose(_SLOPE, scores, 1.0)


def enclose_log(values: Ball) -> Ball:  # F3
    """The library's logarithm is a guess, whose error the exponential bounds. Infinitely wide where that fails."""
    with np.errstate(all="ignore"):
        guess = np.log(values.mid)
        excess = (values * enclose_exp(Ball.exact(-guess)) - Ball.exact(1.0)).magnitude_upper()
        return Ball(guess, np.where(excess <= 0.5, above(excess * (1 + excess), 2), np.inf))


def enclose_logit(probability: Fraction) -> Ball:  # F3
    """The log-odds of a probability strictly between 0 and 1, as a ball of one entry."""
    odds = probability / (1 - probability)
    if odds == 1:
        return Ball.exact([0.0])
    return enclose_log(Ball.of_fractions([odds])) if odds > 1 else -enclose_log(Ball.of_fractions([1 / odds]))
