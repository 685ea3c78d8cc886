"""What removing rows takes from a sum of products within groups: the form Q(z, c) of E6."""

from __future__ import annotations

import numpy as np

from verifier.core.arithmetic.ball import above, gamma, norm_upper
from verifier.core.arithmetic.numbers import Floats
from verifier.core.arithmetic.one_sided import bound_or_infinity, magnitude_upper, over, plus, stretch_upper, times
from verifier.core.ridge.beyond_labels.leverage import blocks
from verifier.core.ridge.fixed_effects.centred import CentredFit
from verifier.core.ridge.fixed_effects.data import NO_GROUP, Loaded
from verifier.core.ridge.fixed_effects.options import Options

_MOST_BOX_CELLS = 1 << 21


class Losses:
    """For every allowed set of rows, and every centred c whose entries are between `low` and `high`."""

    def __init__(self, fit: CentredFit, options: Options, low: Floats, high: Floats) -> None:
        self._fit, self._options = fit, options
        self._columns = np.ascontiguousarray(fit.cells[options.rows, :-1].T)
        self._low, self._high, self._weights = low[options.rows], high[options.rows], fit.weights[options.rows]
        self._sizes = np.maximum(-low, high)
        self.rises, self.falls = options.shifts_upper(low, high), options.shifts_upper(-high, -low)
        """Bound the shift s of E7, and minus that."""
        self._shifts = np.maximum(self.rises, self.falls)
        self._largest_shift = magnitude_upper(self._shifts.max())
        largest = times(magnitude_upper(self._weights), plus(self._sizes[options.rows], self._largest_shift)).max()
        self._total_upper = times(float(options.budget), largest)

    def rise_upper(self, directions: Floats, loaded: Loaded | None = None) -> Floats:  # E8
        """Bounds Q(Up, c) for each direction p, plus the loads times their groups' shifts."""
        options, found = self._options, np.empty(len(directions))
        for block in blocks(len(directions), options.cells):
            effects = directions[block] @ self._columns
            effects *= self._weights
            down, up = options.sums_both_ways(effects)
            for line, places, load in self._loads(loaded[block]) if loaded else ():
                down[line, places] -= load
                up[line, places] += load
            gains = options.sums(np.maximum(effects * self._low, effects * self._high))
            gains += np.maximum(down * self.falls, up * self.rises)
            found[block] = options.best_total_upper(gains)
        largest, errors = self._fit.effect_bounds(directions)
        sizes = times(largest, self._total_upper)
        if loaded:
            loads = above(np.abs(loaded.loads).sum(axis=1), loaded.loads.shape[1])
            sizes = plus(sizes, times(loads, self._largest_shift))
            found[self._options.may_empty[loaded.groups].any(axis=1)] = np.inf
        rounding = plus(times(errors, self._total_upper), times(gamma(options.budget + 8), sizes))  # E14
        return bound_or_infinity(plus(found, rounding))

    def shifts_upper(self, loaded: Loaded) -> Floats:  # E12
        """Bounds the loads times their groups' shifts, with the whole budget for each group."""
        found = np.zeros(len(loaded))
        for line, places, load in self._loads(loaded):
            shift = (self.rises if load > 0 else self.falls)[places].max(initial=0.0)
            found[line] += above(abs(load)) * shift
        return np.where(
            self._options.may_empty[loaded.groups].any(axis=1),
            np.inf,
            bound_or_infinity(above(found, loaded.loads.shape[1] + 1)),
        )

    def norm_upper(self) -> float:  # E11
        """Bounds the norm under A⁻¹ of the vector Q(U, c)."""
        fit, options = self._fit, self._options
        crossed = times(options.sums_upper(fit.lengths_upper), self._shifts)
        by_rows = options.best_total_upper(
            plus(options.sums_upper(times(fit.lengths_upper, self._sizes)), crossed)[None]
        )
        axes = fit.inverse.factor.T
        if len(axes) * options.cells > _MOST_BOX_CELLS:
            return float(by_rows[0])
        box = np.maximum(self.rise_upper(axes), self.rise_upper(-axes))
        return float(min(by_rows[0], bound_or_infinity(times(norm_upper(box), stretch_upper(fit.inverse)))))

    def squares_upper(self) -> float:  # E11
        """Bounds Q(c, c)."""
        return squares_upper(self._options, self._sizes)

    def _loads(self, loaded: Loaded) -> list[tuple[int, slice, float]]:
        """Each load, with its line and its group's options."""
        lines, places = np.nonzero(loaded.groups != NO_GROUP)
        groups, options = loaded.groups[lines, places], self._options
        ranges = map(slice, options.start_of[groups].tolist(), options.end_of[groups].tolist())
        return list(zip(lines.tolist(), ranges, loaded.loads[lines, places].tolist(), strict=True))


def squares_upper(options: Options, sizes: Floats) -> float:  # E10
    """Bounds Q(c, c) for every centred c within these sizes. Each cᵢ may be a vector, whose size is its length."""
    squares, data = times(sizes, sizes), options.data
    sums = options.sums_upper(sizes)
    crossed = np.where(options.shifts_mean, over(times(sums, sums), options.kept_lower), 0)
    whole = above(data.reduced(np.add, times(magnitude_upper(data.weights.values), squares)), len(data))
    whole[NO_GROUP] = np.inf
    gains = np.minimum(bound_or_infinity(plus(options.sums_upper(squares), crossed)), whole[options.group])
    return float(options.best_total_upper(gains[None])[0])
