"""The scores of a ridge fit are linear in the labels, so its gains add up exactly."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy import sparse

from verifier.core.arithmetic.ball import Ball, above, gamma
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.integers import ExactVector, product
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.joint.bound import Gains
from verifier.core.joint.choices import Choices
from verifier.core.joint.response import Movements, Response
from verifier.core.queries import Queries
from verifier.core.ridge.exact_system import ExactSolution
from verifier.core.ridge.labels.gain_errors import TopSumError
from verifier.core.ridge.labels.solver import LabelSolver
from verifier.core.rules import RISE

_VECTOR_ROUNDINGS = 5  # the step, the weight and the entry as floats, and their two products


class RidgeResponse(Response):
    most_sets = 1 << 18

    def __init__(self, solver: LabelSolver, queries: Queries) -> None:
        self.moves, self._fitted, self._queries = solver.moves, solver.scores, queries
        self.is_rational = not solver.fit.training.labels.are_logarithms
        self._solved: dict[int, ExactSolution] = {}
        enclosed, count = solver.scores.enclosed, len(queries)
        if enclosed is not None and self.moves.fit_floats and enclosed.enclosure.inverse.proved:
            solutions, self.scores = enclosed.of(queries)
            self._directions = solutions.approx
            self._error = TopSumError.of(solutions, enclosed.enclosure.norms_upper, self.moves.reach)
        else:  # floats only guide the search, and fractions decide every refit
            solved = [self._solution(place) for place in range(count)]
            rounded = [list(map(nearest_float, self.moves.fit.exact.unscaled(each))) for each in solved]
            scores = [nearest_float(solver.scores.exact_moments.dot(each.scaled)) for each in solved]
            self._directions = np.reshape(rounded, (count, len(self.moves.fit.basis)))
            self.scores, self._error = Ball.rounded(scores), TopSumError(*np.full((2, count, 1), np.inf))

    def movements_upper(
        self, places: Indices, sides: Indices, margins: Floats, budget: int
    ) -> Iterator[Movements]:  # J2
        directions, choices = (
            self._directions[places] * np.where(sides == RISE, 1.0, -1.0)[:, None],
            Choices(self.moves, budget),
        )
        errors, none = self._error_upper(choices.budget)[places], np.zeros((len(places), 0))
        yield Movements(Gains(directions, self.moves.vectors), errors, choices, none)

    def approx_rises(self, near: Indices) -> tuple[Gains, Floats]:
        return Gains(self._directions, self.moves.vectors), np.zeros(len(self._queries))

    def enclose_rises(self, sets: Indices) -> Ball:  # J7
        count, size = sets.shape
        made = sparse.csr_array(
            (np.ones(sets.size), sets.ravel(), np.arange(count + 1) * size), (count, len(self.moves))
        )
        pulls = Ball(made @ self.moves.vectors, above(gamma(size + _VECTOR_ROUNDINGS) * (made @ self._sizes), size + 8))
        return (pulls @ Ball.exact(self._directions.T)).widened(self._error_upper(size))

    def exact_gains(self, place: int, moves: Indices) -> tuple[Fraction, ExactVector]:  # J7
        solution, rows = self._solution(place).scaled, self.moves.fit.exact.rows.numerators[self.moves.rows[moves]]
        gains = self.moves.exact_factors[moves] * ExactVector(product(rows, solution.numerators), solution.denominator)
        return self._fitted.exact_moments.dot(solution), gains

    @cached_property
    def _sizes(self) -> Floats:
        return np.abs(self.moves.vectors)

    def _error_upper(self, size: int) -> Floats:
        """How far the computed gains of so many moves, added up exactly, are from the true movement (J2)."""
        return self._error.enclose(np.zeros((len(self._queries), 1)), size).radius[:, 0]

    def _solution(self, place: int) -> ExactSolution:
        if place not in self._solved:
            (self._solved[place],) = self.moves.fit.exact.solve(self.moves.fit.on_basis(self._queries[[place]]))
        return self._solved[place]
