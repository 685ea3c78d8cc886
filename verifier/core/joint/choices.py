"""The sets of moves that the label errors allow at one budget (J1)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.ball import above
from verifier.core.arithmetic.numbers import Floats, Indices, take
from verifier.core.changes import Changes, Relabelled
from verifier.core.ridge.labels.moves import Moves


@dataclass(frozen=True)
class Choice:
    """One dataset. `moves` is sorted, and lists a merged move once for each training row that makes it."""

    moves: Indices
    shares: tuple[Fraction, ...] | None = None
    """For amounts, how much of each step is taken; None if all of it is."""

    @classmethod
    def towards(cls, changes: Changes, moves: Moves) -> "Choice":
        """The whole moves, on equal rows, that go the way of these changes."""
        rows, owners = (
            moves.training_rows(np.arange(len(moves)), moves.counts),
            np.repeat(np.arange(len(moves)), moves.counts),
        )
        ways = [2 * row + (new > moves.fit.training.cell(row, None)) for _, row, new in changes.labels]
        return cls(owners[np.isin(2 * rows + (moves.steps.comparable[owners] > 0), ways)])

    def changes(self, moves: Moves) -> Changes:
        """In the order of the training rows. A row that makes both of its moves ends between them."""
        rows = moves.training_rows(*np.unique(self.moves, return_counts=True)).tolist()
        steps, shares = take(moves.steps, self.moves).as_fractions(), self.shares or (1,) * len(rows)
        net: dict[int, Fraction] = defaultdict(Fraction)
        for row, step, share in zip(rows, steps, shares, strict=True):
            net[row] += step * share
        moved = sorted(row for row, step in net.items() if step)
        old = take(moves.fit.training.labels.codes, moved).as_fractions()
        return Changes(tuple(Relabelled(0, row, label + net[row]) for row, label in zip(moved, old, strict=True)))


class Choices:
    """At most `budget` moves, each at most its count, and from each group at most its cap."""

    def __init__(self, moves: Moves, budget: int) -> None:
        self.counts = moves.counts
        self.budget = min(budget, int(moves.counts.sum()))
        ends, caps = moves.caps.T if len(moves.caps) else (np.array([len(moves)]), np.array([self.budget]))
        self.caps: Indices = np.minimum(caps, self.budget)
        self.group_of: Indices = np.searchsorted(ends, np.arange(len(moves)), side="right")
        self._spans = list(zip([0, *ends[:-1].tolist()], ends.tolist(), self.caps.tolist(), strict=True))

    def allows(self, chosen: Indices) -> bool:  # J7
        if len(chosen) > self.budget or not ((chosen >= 0) & (chosen < len(self.counts))).all():
            return False
        copies = np.bincount(chosen, minlength=len(self.counts))
        in_groups = np.bincount(self.group_of[chosen], minlength=len(self.caps))
        return bool((copies <= self.counts).all() and (in_groups <= self.caps).all())

    def best(self, gains: Floats) -> tuple[Indices, Indices]:
        """For each line of finite gains, the allowed set of highest sum: some moves, and how often each is made."""
        found = [(np.zeros((len(gains), 0), dtype=np.int64),) * 2]
        for start, end, cap in self._spans:
            if kept := min(cap, end - start):
                moves = start + np.argpartition(gains[:, start:end], -kept, axis=1)[:, -kept:]
                found.append(_largest(gains, moves, self.counts[moves], cap))
        moves, copies = map(np.hstack, zip(*found, strict=True))
        return _largest(gains, moves, copies, self.budget) if len(found) > 2 else (moves, copies)

    def top_upper(self, gains: Floats) -> Floats:
        """At least that highest sum, also if each gain has met one rounding (J5)."""
        moves, copies = self.best(gains)
        sums = (np.take_along_axis(gains, moves, axis=1) * copies).sum(axis=1)
        return np.where(np.isfinite(gains).all(axis=1), above(sums, moves.shape[1] + 2), np.inf)

    def by_size(self, most: int) -> Iterator[Indices | None]:
        """Every allowed set of 1, 2, ... moves, a line each. Ends with None where it would take over `most` tries."""
        sets, first = np.zeros((1, 0), dtype=np.int64), np.zeros(1, dtype=np.int64)
        for _ in range(self.budget):
            options = len(self.counts) - first
            if options.sum() > most:
                yield None
                return
            parents = np.repeat(np.arange(len(sets)), options)
            added = np.arange(len(parents)) - (np.cumsum(options) - options - first)[parents]
            sets, groups = np.column_stack([sets[parents], added]), self.group_of[added]
            copies, in_group = (
                (sets == added[:, None]).sum(axis=1),
                (self.group_of[sets] == groups[:, None]).sum(axis=1),
            )
            allowed = (copies <= self.counts[added]) & (in_group <= self.caps[groups])
            if not allowed.any():
                return
            sets, first = sets[allowed], (added + (copies == self.counts[added]))[allowed]
            yield sets


def _largest(gains: Floats, moves: Indices, copies: Indices, most: int) -> tuple[Indices, Indices]:
    """Of these copies of moves, the `most` with the largest positive gains."""
    # A move that its group's cap left no copy of must not take the place of an equal one that has some.
    values = np.where(copies > 0, np.take_along_axis(gains, moves, axis=1), 0)
    order = np.argsort(-values, axis=1)[:, :most]
    moves, copies = (np.take_along_axis(each, order, axis=1) for each in (moves, copies * (values > 0)))
    return moves, np.clip(most - (np.cumsum(copies, axis=1) - copies), 0, copies)
