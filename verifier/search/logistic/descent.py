"""Cheap approximate refits, many at a time: limited-memory BFGS, starting from the given fit's Hessian.

A point u stands for the coefficients θ̃ + R·u, where RᵀHR ≈ I. Flips *pull* with Σ δᵢWᵢRᵀxᵢ, and the refit is the point
at which the *resistance* of the rows and the penalty equals that pull. The resistance does not depend on the labels,
so what was learned about its curvature serves the next set of flips too.
"""

from __future__ import annotations

import math

import numpy as np
from numba import float32, float64, int64
from scipy.special import expit

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.compiled import array, compiled, compiled_inner
from verifier.core.logistic.fit import EnclosedFit, LogisticFit

_MOST_CELLS_IN_DOUBLES = 50_000  # larger designs are searched in float32
_CELLS_A_BLOCK = 1 << 16
_TAYLOR = tuple(np.float32(math.log(2) ** power / math.factorial(power)) for power in range(6, -1, -1))  # of 2ˣ
_MEMORY = 12
_MOST_STEPS = 60
_PROBE = 0.03  # the length of a step that only measures curvature


def dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", left, right))


def _respond(moves: Floats, given: Floats, start: int) -> None:
    """Turns the moves of some rows' scores into the weighted moves of their probabilities."""
    scores, probabilities, weights = given[:, start : start + moves.shape[1]]
    moves[:] = weights * (expit(scores + moves) - probabilities)


@compiled_inner(array(float32, 2, writable=True), array(float32, 2), int64, any_order=True)
def _respond_quickly(moves: Floats, given: Floats, start: int) -> None:
    """The same in float32, with e⁻ˢ as a power of two times a short Taylor polynomial."""
    scores, probabilities, weights = given[0, start:], given[1, start:], given[2, start:]
    one, edge = np.float32(1), np.float32(40)
    for line in range(moves.shape[0]):
        values = moves[line]
        for row in range(len(values)):
            exponent = (scores[row] + values[row]) * np.float32(-1.4426950408889634)
            exponent = exponent if exponent < edge else edge
            exponent = exponent if exponent > -edge else -edge
            whole = np.rint(exponent)
            series = np.float32(0)
            for coefficient in _TAYLOR:
                series = series * (exponent - whole) + coefficient
            odds = series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
            values[row] = weights[row] * (one / (one + odds) - probabilities[row])


class Landscape:
    def __init__(self, fit: LogisticFit, given: EnclosedFit) -> None:
        self.factor, self.origin = given.inverse.factor, given.coefficients
        is_small = fit.rows.values.size <= _MOST_CELLS_IN_DOUBLES
        self.dtype = np.dtype(np.float64 if is_small else np.float32)
        self.finest = 1e-10 if is_small else 1e-5
        """The smallest imbalance that is worth asking for."""
        self.rows = (fit.rows.values @ self.factor * (fit.weights > 0)[:, None]).astype(self.dtype)
        self._penalty = self.factor.T @ (self.factor * fit.penalty.mid[:, None])
        self._respond = _respond if is_small else _respond_quickly
        self._given = np.array([given.scores.mid, np.zeros(len(self.rows)), np.ones(len(self.rows))], dtype=self.dtype)
        probabilities = np.zeros((1, len(self.rows)), dtype=self.dtype)
        self._respond(probabilities, self._given, 0)
        self._given[1], self._given[2] = probabilities[0], fit.weights

    def resistance(self, points: Floats) -> Floats:
        total, points = points @ self._penalty, points.astype(self.dtype)
        step = _CELLS_A_BLOCK // max(32, len(points))
        for start in range(0, len(self.rows), step):
            rows = self.rows[start : start + step]
            values = points @ rows.T
            self._respond(values, self._given, start)
            total += values @ rows
        return np.asarray(total)

    def coefficients(self, points: Floats) -> Floats:
        return np.asarray(self.origin + points @ self.factor.T)


class Descent:
    """One refit on each line. All start at the given fit."""

    def __init__(self, landscape: Landscape, count: int) -> None:
        self.landscape, width = landscape, len(landscape.origin)
        self.points, self.resistances, self.pulls = np.zeros((3, count, width))
        self._steps, self._responses = np.zeros((2, count, _MEMORY, width))
        self._inverse_curvatures = np.zeros((count, _MEMORY))

    def copy(self, lines: Indices, other: Descent) -> None:
        """Makes these lines what they are in `other`."""
        for name, values in vars(other).items():
            if name != "landscape":
                vars(self)[name][lines] = values[lines]

    def imbalance(self, lines: Indices) -> Floats:
        return np.asarray(self.pulls[lines] - self.resistances[lines])

    def settle(self, lines: Indices, tolerances: Floats | float) -> None:
        """Until each line's imbalance is no longer than its tolerance, or it has had its share of steps."""
        wanted = np.broadcast_to(np.maximum(tolerances, self.landscape.finest) ** 2, len(lines))
        longest = np.full(len(lines), np.inf)
        for _ in range(_MOST_STEPS):
            imbalance = self.imbalance(lines)
            going: Mask = dots(imbalance, imbalance) > wanted
            if not going.any():
                return
            lines, wanted, longest, imbalance = lines[going], wanted[going], longest[going], imbalance[going]
            steps = self.solve(lines, imbalance)
            lengths = np.sqrt(dots(steps, steps))
            steps *= np.minimum(1, longest / lengths)[:, None]
            resistances = self._try(lines, steps)
            # A step that ends as steeply uphill as it began downhill has overshot.
            kept = dots(steps, resistances - self.pulls[lines]) <= 0.7 * dots(steps, imbalance)
            self.points[lines[kept]] += steps[kept]
            self.resistances[lines[kept]] = resistances[kept]
            longest = np.where(kept, 2 * longest, np.minimum(lengths, longest) / 2)

    def sensitivities(self, lines: Indices, vectors: Floats) -> Floats:
        """w such that a little more pull p moves each line's score by w·p. It costs one pass over the rows."""
        guess = self.solve(lines, vectors)
        self._try(lines, guess * (_PROBE / (np.sqrt(dots(guess, guess)) + 1e-300))[:, None])
        return self.solve(lines, vectors)

    def solve(self, lines: Indices, vectors: Floats) -> Floats:
        """Each vector times the inverse of its line's Hessian, as far as that is known."""
        found = np.array(vectors, order="C")
        _solve(lines, self._steps, self._responses, self._inverse_curvatures, found)
        return found

    def _try(self, lines: Indices, steps: Floats) -> Floats:
        """The resistance after each step. The curvature along it is remembered, latest first."""
        resistances = self.landscape.resistance(self.points[lines] + steps)
        responses = resistances - self.resistances[lines]
        curvatures = dots(steps, responses)
        usable = curvatures > 1e-9 * dots(steps, steps)
        lines = lines[usable]
        news = (self._steps, steps), (self._responses, responses), (self._inverse_curvatures, 1 / curvatures)
        for memory, new in news:
            memory[lines, 1:] = memory[lines, :-1]
            memory[lines, 0] = new[usable]
        return resistances


@compiled(array(int64, 1), array(float64, 3), array(float64, 3), array(float64, 2), array(float64, 2, writable=True))
def _solve(lines: Indices, steps: Floats, responses: Floats, inverse_curvatures: Floats, vectors: Floats) -> None:
    """The two loops of limited-memory BFGS, in place."""
    shares, width = np.empty(_MEMORY), vectors.shape[1]
    for place, line in enumerate(lines):
        for turn in range(2 * _MEMORY):
            first = turn < _MEMORY
            age = turn if first else 2 * _MEMORY - 1 - turn
            if inverse_curvatures[line, age] > 0:
                along, across = (steps, responses) if first else (responses, steps)
                share = 0.0
                for column in range(width):
                    share += along[line, age, column] * vectors[place, column]
                share *= inverse_curvatures[line, age]
                if first:
                    shares[age] = share
                else:
                    share -= shares[age]
                for column in range(width):
                    vectors[place, column] -= share * across[line, age, column]
