"""More than two classes: a decision stands if its class holds against each rival, which is a question of one score."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import nsmallest
from itertools import combinations

import numpy as np

from verifier.core.arithmetic.numbers import Indices
from verifier.core.bounds import NEVER, Bounds
from verifier.core.changes import Changes
from verifier.core.errors import AllowedLabels
from verifier.core.queries import Queries
from verifier.core.ridge.labels.solver import PairSolver
from verifier.core.ridge.labels.witness import Candidate, Pair, has_witness
from verifier.core.rules import NO_DECISION, Rule
from verifier.core.solver import End, Fit, Method, Solver
from verifier.parallel import Advance

_Pairs = Callable[..., PairSolver]
_Guess = Callable[..., Indices]


class RivalsSolver(Solver):
    """Score and range are the winner's lead over its nearest rival. Only the lower end has a witness."""

    def __init__(
        self, fit: Fit, errors: Sequence[AllowedLabels], method: Method, pair_solver: _Pairs, guess_winners: _Guess
    ) -> None:
        super().__init__(fit, errors, method)
        # The pairs' solvers are not kept, since they grow with the square of the number of classes.
        self._solver_of, self._guess = partial(pair_solver, fit, errors), partial(guess_winners, fit)
        self._classes = fit.training.labels.classes
        self.passes = self._classes - 1

    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        """Hold a guessed winner against each rival. Where a rival turns out to beat it, that one is tried next."""
        winners, bounds, pending = self._guess(queries), self.blank(len(queries)), np.arange(len(queries))
        for _ in range(self._classes):  # each round moves up a strict order; only floats can go round in a circle
            found, beaten_by = self._round(queries[pending], rule, winners[pending], advance)
            stands = beaten_by == NO_DECISION
            proved = stands & (found.fewest_lower > 0)
            bounds[pending[proved]] = found[proved]
            winners[pending] = beaten_by
            pending = pending[~stands]
            if not len(pending):
                break
        return bounds

    def witness(self, query: Queries, rule: Rule, known: Bounds, end: End | None) -> Changes | None:
        if not has_witness(self.method, known, end):
            return None
        winner = int(known.decision[0])

        def against_rivals(method: Method) -> Iterator[tuple[Candidate, Pair]]:
            for rival in (rival for rival in range(self._classes) if rival != winner):
                solver = self._solver_of(method, (min(winner, rival), max(winner, rival)))
                yield from ((each, solver.pair) for each in solver.candidates(query, rule, end, negated=winner < rival))

        best = nsmallest(2, against_rivals(self.method), key=lambda each: each[0].cost)
        if len(best) == 2 and best[1][0].cost < best[0][0].cost + best[0][0].doubt:  # L20
            best = nsmallest(1, against_rivals(Method(arithmetic="rational")), key=lambda each: each[0].cost)
        return best[0][0].changes(best[0][1], self.method) if best else None

    def _round(self, queries: Queries, rule: Rule, winners: Indices, advance: Advance) -> tuple[Bounds, Indices]:  # L18
        nearest, beaten_by = self.blank(len(queries)), np.full(len(queries), NO_DECISION)
        nearest.score[:] = nearest.lower[:] = nearest.upper[:] = nearest.exact[:] = np.inf
        nearest.fewest_lower[:], nearest.decision[:] = NEVER, winners
        for earlier, later in combinations(range(self._classes), 2):
            rows = np.flatnonzero((winners == earlier) | (winners == later))
            if not len(rows):
                continue
            pair = self._solver_of(self.method, (earlier, later)).bound(queries[rows], rule, advance)
            is_later = winners[rows] == later
            beaten = pair.decision == ~is_later
            beaten_by[rows[beaten]] = np.where(is_later, earlier, later)[beaten]
            # From the earlier class's point of view the margin is the negated score, and its ends swap.
            ends = np.column_stack([pair.score, pair.lower, pair.upper])
            margins = np.where(is_later[:, None], ends, 0.0 - ends[:, [0, 2, 1]])
            for field, values in zip((nearest.score, nearest.lower, nearest.upper), margins.T, strict=True):
                field[rows] = np.minimum(field[rows], values)
            if pair.exact.shape[1]:
                exact = np.where(is_later[:, None], pair.exact, -pair.exact[:, [0, 2, 1]])
                nearest.exact[rows] = np.minimum(nearest.exact[rows], exact)
            nearest.fewest_lower[rows] = np.minimum(nearest.fewest_lower[rows], pair.fewest_lower)
            nearest.fewest_upper[rows] = np.minimum(nearest.fewest_upper[rows], pair.fewest_upper)
            nearest.from_fractions[rows] |= pair.from_fractions
            nearest.rounding[rows] = np.maximum(nearest.rounding[rows], pair.rounding)
            nearest.obstacle[rows] = pair.obstacle
        return nearest, beaten_by
