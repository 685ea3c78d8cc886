"""Few rows to remove or add that raise a score by a given distance."""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.ridge.beyond_labels.proposals import Batch, Proposal, Refitter
from verifier.core.ridge.beyond_labels.refits import approx_factors
from verifier.search.ridge.added_rows import choose_batches
from verifier.search.ridge.fewest_removals import FewestRemovals
from verifier.search.ridge.removal import Removable

_MOST_PROGRAMS, _CELLS_IN_PROGRAMS = 40, 2_000_000


class FewestRows:
    def __init__(self, refitter: Refitter) -> None:
        self._refitter, self._fit, table = refitter, refitter.fit, refitter.fit.table
        self._removable = Removable(refitter.fit) if table.removals else None
        self._addable = sum(domain.allowed.budget for domain in table.additions)

    def propose(
        self, vectors: Floats, distances: Floats, too_few: Indices, most: Indices, *, thorough: bool
    ) -> Proposal:
        """The smallest of three: removals alone, additions alone, and additions on top of the best removals."""
        none = np.zeros((len(vectors), self._refitter.rows), dtype=bool)
        removed, furthest = none.copy(), none.copy()
        if (table := self._removable) is not None:
            programs = min(_MOST_PROGRAMS, _CELLS_IN_PROGRAMS // table.rows.size)
            for line, limit in enumerate(most.clip(None, table.budgets.sum()).tolist()):
                search = FewestRemovals(table, vectors[line], distances[line], int(too_few[line]))
                if (rows := search.thoroughly(limit, programs) if thorough else search.quickly(limit)) is not None:
                    removed[line, table.places[rows]] = True
                elif self._addable:
                    furthest[line, table.places[search.furthest(limit)]] = True
        best = Proposal.of_rows(removed)
        for base in ([none] + [furthest] * bool(furthest.any())) * bool(self._addable):
            sizes, taken = self._refitter.count_errors(best)[0], base.sum(axis=1)
            limits = (np.where(sizes > 0, sizes - 1, most) - taken).clip(0, self._addable)
            found, suffices = self._added(base, vectors, distances, (too_few - taken).clip(0), limits)
            best = _merged(best, found, suffices)
        return best

    def _added(
        self, removed: Mask, vectors: Floats, distances: Floats, too_few: Indices, most: Indices
    ) -> tuple[Proposal, Mask]:
        """By bisection on the number of rows, for all vectors at once. Also returns where they suffice."""
        proposal, domains = Proposal.of_rows(removed), self._fit.table.additions
        equations, wanted = self._refitter.equations(proposal).mid, vectors @ self._fit.coefficients + distances
        low, high = too_few.copy(), most + 1
        while len(lines := np.flatnonzero(high - low > 1)):
            # A decision that the most rows do not change needs no more trials.
            totals = np.where(high > most, most, (low + high) // 2)[lines]
            batches = choose_batches(domains, equations[lines], vectors[lines], totals)
            suffices = _scores(equations[lines], batches, vectors[lines]) >= wanted[lines]
            high[lines[suffices]], low[lines[~suffices]] = totals[suffices], totals[~suffices]
        batches = choose_batches(domains, equations, vectors, np.where(high > most, 0, high))
        return replace(proposal, batches=batches), high <= most


def _scores(equations: Floats, batches: tuple[Batch, ...], vectors: Floats) -> Floats:
    for batch in batches:
        equations = equations + (batch.weights[:, None] * batch.rows[:, :-1])[:, :, None] * batch.rows[:, None]
    factors = approx_factors(equations[:, :, :-1])
    return np.asarray(((vectors[:, None] @ factors) * (equations[:, None, :, -1] @ factors)).sum(axis=(1, 2)))


def _merged(earlier: Proposal, later: Proposal, is_better: Mask) -> Proposal:
    """Batches of one domain share their places, since the core allows each only so many."""
    batches = []
    for domain in dict.fromkeys(batch.domain for batch in earlier.batches + later.batches):
        old, new = ([batch for batch in each.batches if batch.domain is domain] for each in (earlier, later))
        empty = replace((old + new)[0], copies=np.zeros(len(is_better)))
        for first, second in zip_longest(old, new, fillvalue=empty):
            copies = np.where(is_better, second.copies, first.copies)
            batches.append(Batch(domain, copies, np.where(is_better[:, None], second.points, first.points)))
    return Proposal.of_rows(np.where(is_better[:, None], later.removed, earlier.removed), tuple(batches))
