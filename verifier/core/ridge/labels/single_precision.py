"""Gains in float32, which halves the work of a large batch. Float64 takes whatever their rounding leaves open (L25)."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from verifier.core.arithmetic.ball import above
from verifier.core.arithmetic.inverse import Solutions
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.bounds import Bounds
from verifier.core.queries import Queries
from verifier.core.ridge.labels.enclosed_witness import EnclosedWitnessSolver
from verifier.core.ridge.labels.gain_errors import TopSumError
from verifier.core.ridge.labels.greedy import EnclosingGreedy, FloatGreedy
from verifier.core.ridge.labels.moves import Moves
from verifier.core.ridge.labels.selection import Collector, Selector
from verifier.core.ridge.labels.solver import FloatEngine, retry_open
from verifier.core.ridge.labels.tiles import collect
from verifier.core.rules import Rule

_UNIT = 2.0**-24
_LIMIT = 2.0**40  # of entries and solutions, so that nothing overflows
_FLOOR = 2.0**-80  # covers the underflow in one term of a gain
_MOST_COLUMNS, _MOST_ROWS = 1 << 10, 1 << 23  # so that γ is nearly linear, and tags are exact

FEWEST_GAINS = 10_000_000
"""In a block of decisions. Fewer would not repay a second layout of the moves."""
MOST_OPEN = 0.15
"""The share of decisions, as foreseen, that may have to be done again."""
_PROBES = 16


class SinglesFirstSolver(EnclosedWitnessSolver):
    @cached_property
    def float_engine(self) -> FloatEngine | None:
        doubles, training = self.float_greedy, self.fit.training
        fits = training.width <= _MOST_COLUMNS and len(training) <= _MOST_ROWS
        return SinglesFirst(doubles, self.moves) if doubles and fits and self.method.arithmetic == "auto" else doubles


class SinglesFirst:
    """The counterpart of FloatGreedy."""

    def __init__(self, doubles: FloatGreedy, moves: Moves) -> None:
        self._doubles, self._moves, self.block_size = doubles, moves, doubles.block_size

    def enclose(self, queries: Queries, rule: Rule, bounds: Bounds) -> Mask:  # L25
        is_large = len(queries) * len(self._moves) >= FEWEST_GAINS
        if not (is_large and self._is_worthwhile(queries[:_PROBES]) and (singles := self._singles)):
            return self._doubles.enclose(queries, rule, bounds)
        settled = EnclosingGreedy.enclose(singles, queries, rule, bounds)
        retry_open(self._doubles.enclose, queries, rule, bounds, settled)
        return settled

    def _is_worthwhile(self, queries: Queries) -> bool:
        """A count stays open if the error of a sum is near one gain. This is a guess, for a count of n/16."""
        enclosure, fit = self._doubles.scores.enclosure, self._moves.fit
        vectors = fit.on_basis(queries).values
        solutions = enclosure.inverse.approx_solve(vectors)
        errors = 1.5 * _gamma(len(fit.basis)) * (np.abs(solutions) @ enclosure.norms_upper)
        return bool(np.median(len(fit.training) / 3 * errors / np.sqrt((solutions * vectors).sum(axis=1))) <= MOST_OPEN)

    @cached_property
    def _singles(self) -> FloatGreedy | None:
        rows, factors = self._moves.fit.rows.values, self._moves.factors
        largest = max(rows.max(initial=0.0), -rows.min(initial=0.0)) * np.abs(factors).max(initial=0.0)
        return SingleGreedy(self._doubles, self._moves) if largest <= _LIMIT else None


class SingleGreedy(FloatGreedy):
    def __init__(self, doubles: FloatGreedy, moves: Moves) -> None:
        super().__init__(
            doubles.scores, moves, doubles.label_scale, Selector(moves, partial(_collector, moves), np.float32)
        )

    def sum_error(self, solutions: Solutions) -> TopSumError:  # L25
        error, sizes, width = super().sum_error(solutions), np.abs(solutions.approx), solutions.approx.shape[1]
        products = 1.5 * _gamma(width) * self._reach * above(sizes @ self.scores.enclosure.norms_upper, width + 1)
        in_range = sizes.max(axis=1, initial=0.0) <= _LIMIT
        spread = np.where(in_range, above(error.spread[:, 0] + products, 4), np.inf)
        return TopSumError(spread[:, None], above(error.underflow + width * _FLOOR))


def _collector(moves: Moves, chosen: Indices | slice, tags: Any) -> Collector:
    """The gains that it keeps are widened before they are added, so their sums are those of float64."""
    tiles = moves.tiles(chosen, tags, np.float32)

    def in_singles(solutions: Floats, floors: Floats, tails: Floats, sizes: Indices) -> None:
        # A floor that rounds another way is as good, and one of 0 stays 0.
        narrowed: list[Any] = [values.clip(-_LIMIT, _LIMIT).astype(np.float32) for values in (solutions, floors)]
        collect(tiles, narrowed[0], narrowed[1], tails, sizes)

    return in_singles


def _gamma(width: int) -> float:
    """For the entry and the solution as float32, the terms of their product, and all that is of second order."""
    return (width + 2.5) * _UNIT
