"""Which sets of training rows one error model may touch, and the greedy choice among them."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

import numpy as np

from verifier.core.arithmetic.ball import above
from verifier.core.arithmetic.numbers import Floats, Mask


class Quota:
    """At most `budget` of the eligible rows, and in each of some disjoint groups at most its cap."""

    def __init__(self, budget: int, eligible: Mask, caps: Sequence[tuple[Mask, int]] = ()) -> None:
        self.eligible = eligible
        self.budget = min(budget, int(eligible.sum()))
        self._unlimited = self.budget == eligible.sum()
        groups = [(np.flatnonzero(members & eligible), cap) for members, cap in caps]
        self._caps = [(rows, cap) for rows, cap in groups if cap < len(rows)]
        self.terms = len(eligible) if self._unlimited else self.budget
        """The most terms in one of its sums."""

    def allows(self, chosen: Mask) -> Mask:
        """For each line of masks over the rows, whether that set is allowed (B18)."""
        allowed = (chosen.sum(axis=-1) <= self.budget) & ~(chosen & ~self.eligible).any(axis=-1)
        for rows, cap in self._caps:
            allowed &= chosen[..., rows].sum(axis=-1) <= cap
        return np.asarray(allowed)

    def allowed_sets(self) -> Iterator[tuple[int, ...]]:
        """Smallest first."""
        group_of = {row: group for group, (rows, _) in enumerate(self._caps) for row in rows.tolist()}
        eligible = np.flatnonzero(self.eligible).tolist()
        queue: deque[tuple[tuple[int, ...], int]] = deque([((), 0)])
        yield ()
        while queue:
            rows, start = queue.popleft()
            if len(rows) == self.budget:
                return
            used = Counter(map(group_of.get, rows))
            for place, row in enumerate(eligible[start:], start):
                if row not in group_of or used[group_of[row]] < self._caps[group_of[row]][1]:
                    queue.append(((*rows, row), place + 1))
                    yield queue[-1][0]

    def approx_sum(self, gains: Floats, most: int | None = None) -> Floats:
        """The largest allowed sum along the last axis, of gains that are not negative. They are overwritten.

        With `most`, only over the sets that have at most so many rows.
        """
        self._apply_caps(gains)
        if most is not None and most < self.budget:
            return approx_top_sum(gains, most)
        if self._unlimited:
            return np.asarray(gains.sum(axis=-1))
        return approx_top_sum(gains, self.budget)

    def sum_upper(self, gains: Floats) -> float:
        """Bounds that sum, for one gain a row (B4)."""
        return float(above(self.approx_sum(np.where(self.eligible, gains, 0.0)), self.terms))

    def choose(self, gains: Floats) -> Mask:
        """For each line of `gains`, the allowed rows whose gains sum highest. The gains are overwritten."""
        self._apply_caps(gains)
        if self._unlimited:
            return np.asarray((gains > 0) & self.eligible)
        chosen = np.zeros(gains.shape, dtype=bool)
        if self.budget:
            best = np.argpartition(gains, -self.budget, axis=-1)[:, -self.budget :]
            np.put_along_axis(chosen, best, (np.take_along_axis(gains, best, -1) > 0) & self.eligible[best], -1)
        return chosen

    def _apply_caps(self, gains: Floats) -> None:
        """Zeroes all but each group's best. NaN sorts last, and so is kept."""
        for rows, cap in self._caps:
            surplus = len(rows) - cap
            worst = np.argpartition(gains[..., rows], surplus - 1, axis=-1)[..., :surplus]
            np.put_along_axis(gains, rows[worst], 0.0, -1)


def approx_top_sum(gains: Floats, count: int) -> Floats:
    """The sum of the `count` largest along the last axis. The gains are reordered."""
    skipped = max(0, gains.shape[-1] - count)
    if skipped and count:
        gains.partition(skipped, axis=-1)
    return np.asarray(gains[..., skipped:].sum(axis=-1))
