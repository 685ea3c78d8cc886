"""Logistic regression by brute force: refit every allowed dataset with Newton's method, in FLINT's floats of 256 bits.

It is an oracle for tests, and no proof: a fit is taken as found once a step is below 10⁻⁵⁰.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from flint import arb, arb_mat, ctx, fmpq

from baselines.linear import Vector, dot
from baselines.problem import Problem, Question, TooLargeError

BITS = 256
TIE = Fraction(1, 10**40)
"""A score so near to a threshold is taken to be on it."""
MAX_CELLS = 2_000_000
"""Datasets × rows × coefficients."""

_MOST_STEPS = 70
_SETTLED = 1e-50

Flipped = frozenset[int]


def logit(probability: Fraction) -> Fraction:
    with ctx.workprec(BITS):
        return _fraction(_number(probability / (1 - probability)).log())


def flip_sets(problem: Problem) -> Iterator[Flipped]:
    """Every allowed set within the budget, smallest first."""
    rows = [row for row, others in enumerate(problem.alternatives) if others]
    sizes, count = range(min(problem.budget, len(rows)) + 1), 0
    for size in sizes:
        count += math.comb(len(rows), size)
        if count * len(problem.labels) * len(problem.penalties) > MAX_CELLS:
            raise TooLargeError(f"it would take {count:,} refits of {len(problem.labels):,} rows, or more")
    for size in sizes:
        yield from (frozenset(chosen) for chosen in itertools.combinations(rows, size) if problem.within_caps(chosen))


class Refits:
    """A singular design keeps its earliest independent columns."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._basis = problem, problem.system.basis
        self._kept = [row for row, weight in enumerate(problem.weights) if weight]
        self._fits: dict[Flipped, Vector | None] = {}
        with ctx.workprec(BITS):
            self._rows = [[_number(problem.design[row][j]) for j in self._basis] for row in self._kept]
            self._weights = [_number(problem.weights[row]) for row in self._kept]
            self._penalties = [_number(problem.penalties[j]) for j in self._basis]

    def coefficients(self, flipped: Flipped = frozenset()) -> Vector | None:
        """None if Newton's method runs away, as it does where the classes are separable."""
        if flipped not in self._fits:
            signs = [1 if (self.problem.labels[row] > 0) != (row in flipped) else -1 for row in self._kept]
            with ctx.workprec(BITS):
                found = self._newton(signs) if self._basis else []
            values = dict(zip(self._basis, map(_fraction, found or []), strict=False))
            whole = tuple(values.get(j, Fraction(0)) for j in range(len(self.problem.penalties)))
            self._fits[flipped] = None if found is None else whole
        return self._fits[flipped]

    def score(self, question: Question, flipped: Flipped = frozenset()) -> Fraction | None:
        if not any(question.point[j] and any(self.problem.weighted_columns[j]) for j in self._basis):
            return Fraction(0)  # whatever the other coefficients do
        if (coefficients := self.coefficients(flipped)) is None:
            return None
        score = dot(coefficients, question.point)
        return question.value if abs(score - question.value) < TIE else score

    def _newton(self, signs: Sequence[int]) -> list[Any] | None:
        """With each row multiplied by its label's sign, its loss is log(1 + e⁻ᵐ) for its margin m."""
        signed = arb_mat([[sign * cell for cell in row] for sign, row in zip(signs, self._rows, strict=True)])
        width, columns, rows = len(self._basis), signed.transpose(), signed.tolist()
        theta = arb_mat(width, 1)
        for _ in range(_MOST_STEPS):
            wrong = [1 / (1 + margin.mid().exp()) for margin in (signed * theta).entries()]
            pulls = [weight * chance for weight, chance in zip(self._weights, wrong, strict=True)]
            slopes = [pull * (1 - chance) for pull, chance in zip(pulls, wrong, strict=True)]
            downhill = columns * arb_mat(len(pulls), 1, pulls)
            hessian = columns * arb_mat([[slope * c for c in row] for slope, row in zip(slopes, rows, strict=True)])
            for j, penalty in enumerate(self._penalties):
                downhill[j, 0] -= penalty * theta[j, 0]
                hessian[j, j] += penalty
            try:
                step = hessian.mid().solve(downhill.mid(), algorithm="approx")
            except ZeroDivisionError:
                return None
            furthest = max(abs(float(move)) for move in (signed * step).entries())
            if furthest > 0.5:
                loss = self._loss(signed, theta)
                while furthest > 0.5 and not self._loss(signed, theta + step) < loss:
                    step, furthest = step / 2, furthest / 2
            theta = (theta + step).mid()
            if furthest < _SETTLED:
                return list(theta.entries())
        return None

    def _loss(self, signed: Any, theta: Any) -> Any:
        margins = zip(self._weights, (signed * theta).entries(), strict=True)
        sizes = zip(self._penalties, theta.entries(), strict=True)
        return sum(w * (-m.mid()).exp().log1p() for w, m in margins) + sum(p * c * c / 2 for p, c in sizes)


def _number(value: Fraction) -> Any:
    return arb(fmpq(value.numerator, value.denominator)).mid()


def _fraction(value: Any) -> Fraction:
    mantissa, exponent = value.mid().man_exp()
    return Fraction(int(mantissa) * Fraction(2) ** int(exponent))
