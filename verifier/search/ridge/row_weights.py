"""Rows to remove, from linear programs over their weights.

For given coefficients the normal equations are linear in the weights. So the least weight that must go, for those
coefficients to be the fit, is a linear program. It finds fits that no greedy path leads to.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.search.ridge.removal import Removable, Removal

_ROUNDED = 3  # how many of the best solutions
_WHOLE = 0.99  # of a row's weight
_BEYOND = 1.001  # the programs aim this far, as a share of the distance
_TRIMMED = (0, 1 / 2, 1 / 4, 3 / 4, 1 / 16, 1 / 64)  # the shares of the rows, of highest leverage, that a start ignores


@dataclass(frozen=True)
class _Solution:
    shift: Floats
    shares: Floats
    """Of each row's weight that is removed."""
    slope: Floats
    """Of their total, as the shift changes."""

    @property
    def total(self) -> float:
        return float(self.shares.sum())


def rounded_weights(
    table: Removable, vector: Floats, distance: float, known: Sequence[Floats], programs: int
) -> Iterator[Indices]:
    """Half the programs try scattered fits whose score has moved far enough. The rest descend from the best."""
    program = _Program(table, vector, _BEYOND * distance)
    starts = map(program.solve, islice(chain(map(program.aimed, known), program.starts()), -(-programs // 2)))
    solutions = sorted(filter(None, starts), key=lambda solution: solution.total)[:_ROUNDED]
    if solutions:
        solutions[0] = program.descend(solutions[0], programs // 2)
    for solution in solutions:
        yield table.best(solution.shares - 0.5, len(table))


class _Program:
    def __init__(self, table: Removable, vector: Floats, distance: float) -> None:
        self._table, self._vector, self._distance = table, vector, distance

    def aimed(self, shift: Floats) -> Floats:
        """The nearest shift that moves the score by the distance."""
        vector = self._vector
        return np.asarray(shift + vector * (self._distance - vector @ shift) / (vector @ vector))

    def starts(self) -> Iterator[Floats]:
        """Fits to some of the rows: first to those of low leverage, then to random ones."""
        table, random = self._table, np.random.default_rng(0)
        by_leverage = np.argsort(-table.leverages, kind="stable")
        for share in _TRIMMED:
            yield self._fit_without(by_leverage[: int(share * len(table))])
        while True:
            kept = round(np.exp(random.uniform(np.log(min(len(self._vector), len(table))), np.log(len(table)))))
            yield self._fit_without(random.permutation(len(table))[kept:])

    def _fit_without(self, rows: Indices) -> Floats:
        """The shift of the coefficients that fits best, among those that move the score by the distance."""
        gone, vector = self._table.rows[rows], self._vector
        matrix = self._table.matrix - (1 - 1e-9) * gone.T @ gone
        free, along = np.linalg.lstsq(matrix, np.column_stack([-self._table.residuals[rows] @ gone, vector]))[0].T
        return np.asarray(free + along * (self._distance - vector @ free) / (vector @ along))

    def solve(self, shift: Floats) -> _Solution | None:
        """The removed rows must have pulled the fit back by just this shift."""
        table = self._table
        pulls = table.cells.T * (table.residuals - table.rows @ shift)
        scales = 1 / np.abs(pulls).max(axis=1).clip(np.finfo(float).tiny)
        wanted = -np.linalg.solve(table.factor.T, table.matrix @ shift) * scales
        if not (np.isfinite(pulls).all() and np.isfinite(wanted).all()):
            return None
        equations = sparse.csr_array(pulls * scales[:, None])
        found = linprog(np.ones(len(table)), A_eq=equations, b_eq=wanted, bounds=(0, 1), options={"presolve": False})
        # Removing all that determines the score meets the equations too, but changes no decision.
        if not found.success or not Removal(table, self._vector, np.flatnonzero(found.x > _WHOLE)).is_regular:
            return None
        prices = np.linalg.solve(table.factor, found.eqlin.marginals * scales)
        return _Solution(shift, found.x, (found.x * (table.rows @ prices)) @ table.rows - table.matrix @ prices)

    def descend(self, best: _Solution, programs: int) -> _Solution:
        """Down the slope, keeping the score. A step that helps is doubled, and one that does not is cut."""
        vector, step = self._vector, np.linalg.norm(best.shift) / 4
        for _ in range(programs if len(vector) > 1 else 0):
            slope = best.slope - vector * (vector @ best.slope) / (vector @ vector)
            found = self.solve(best.shift - step * slope / np.linalg.norm(slope))
            best, step = (found, 2 * step) if found is not None and found.total < best.total else (best, step / 3)
        return best
