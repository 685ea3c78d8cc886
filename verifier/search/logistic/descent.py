"""Cheap approximate refits, many at a time: limited-memory BFGS, starting from the given fit's Hessian.

The landscape's resistance does not depend on the labels, so what was learned about its curvature serves the next set of
flips too.
"""

from __future__ import annotations

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.compiled import array, compiled
from verifier.search.logistic.landscape import Landscape

_MEMORY = 12
_MOST_STEPS = 60
_PROBE = 0.03  # the length of a step that only measures curvature


def dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", left, right))


class Descent:
    """One refit on each line. All start at the given fit."""

    def __init__(self, landscape: Landscape, count: int) -> None:
        self.landscape, width = landscape, len(landscape.origin)
        self.points, self.resistances, self.pulls = np.zeros((3, count, width))
        self._steps, self._responses = np.zeros((2, count, _MEMORY, width))
        self._inverse_curvatures, self._latest = np.zeros((count, _MEMORY)), np.zeros(count, dtype=np.int64)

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
        _solve(lines, self._latest, self._steps, self._responses, self._inverse_curvatures, found)
        return found

    def _try(self, lines: Indices, steps: Floats) -> Floats:
        """The resistance after each step. The curvature along it is remembered in place of the oldest."""
        resistances = self.landscape.resistance(self.points[lines] + steps)
        responses = resistances - self.resistances[lines]
        curvatures = dots(steps, responses)
        usable = curvatures > 1e-9 * dots(steps, steps)
        lines = lines[usable]
        news = (self._steps, steps), (self._responses, responses), (self._inverse_curvatures, 1 / curvatures)
        self._latest[lines] = places = (self._latest[lines] + 1) % _MEMORY
        for memory, new in news:
            memory[lines, places] = new[usable]
        return resistances


@compiled(
    *[array(int64, 1)] * 2,
    *[array(float64, 3)] * 2,
    array(float64, 2),
    array(float64, 2, writable=True),
    any_order=True,
)
def _solve(
    lines: Indices, latest: Indices, steps: Floats, responses: Floats, inverse_curvatures: Floats, vectors: Floats
) -> None:
    """The two loops of limited-memory BFGS, in place."""
    shares, width = np.empty(_MEMORY), vectors.shape[1]
    for place, line in enumerate(lines):
        for turn in range(2 * _MEMORY):
            first = turn < _MEMORY
            age = (latest[line] - (turn if first else 2 * _MEMORY - 1 - turn)) % _MEMORY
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
