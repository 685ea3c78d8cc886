"""Sets of flips that move a score far, or move it far enough with few rows: choose greedily, refit, choose again."""

import numpy as np
from scipy.special import expit

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.logistic.flips import NO_ROW, first_rows, sizes_of
from verifier.core.logistic.refits import Proposal, Refits
from verifier.search.logistic.choice import Chooser
from verifier.search.logistic.descent import Descent, dots
from verifier.search.logistic.landscape import Landscape
from verifier.search.logistic.separation import separating_flips

_ROUGH = 0.02  # the imbalance, as a share of the pull, at which a refit is good enough to choose again
_QUICK, _THOROUGH = (2, 0.005), (8, 1e-3)  # the most new choices, and the share of the movement that one must promise
_SETTLED = 5e-5  # the share of a movement that may be left in doubt, where the design is large
_MOST_SIZES = 8  # tried for one witness


class WitnessSearch:
    """Several threads may share one."""

    def __init__(self, refits: Refits) -> None:
        self._refits, self._flips, self._landscape = refits, refits.flips, Landscape(refits.fit, refits.given)
        separating = separating_flips(refits.fit, refits.flips)
        self.separating = separating[0] if separating else None
        usable = refits.flips.quota.eligible.copy()
        usable[[rows[-1] for rows in separating]] = False  # a dataset without a fit is no witness
        self._chooser, self._damped = Chooser(refits.flips, usable), Chooser(refits.flips, usable, _damping(refits))

    def furthest(self, vectors: Floats, *, thorough: bool) -> Proposal:
        targets, is_small = vectors @ self._landscape.factor, self._landscape.is_small
        starts = (self._damped, self._chooser) if thorough or is_small else (self._damped,)
        sets = np.concatenate([self._choose(chooser, targets, chooser.budget) for chooser in starts])
        descent = Descent(self._landscape, len(sets))
        effort = _THOROUGH if thorough or is_small else _QUICK
        reached = self._climb(descent, np.tile(targets, (len(starts), 1)), sets, *effort)
        best = reached.reshape(len(starts), -1).argmax(axis=0) * len(targets) + np.arange(len(targets))
        descent.settle(best, 0.0 if is_small else _SETTLED * reached[best] / np.linalg.norm(targets, axis=1))
        return Proposal(sets[best], self._landscape.coefficients(descent.points[best]))

    def fewest(self, vectors: Floats, distances: Floats, too_few: Indices, enough: Indices) -> Proposal:
        """Newton's method on the number of flips, within a bracket that each refit narrows."""
        targets, count = vectors @ self._landscape.factor, len(vectors)
        descent, best = Descent(self._landscape, count), Descent(self._landscape, count)
        found = np.full((count, min(int(enough.max()) - 1, self._chooser.budget)), NO_ROW)
        too_few, enough, sizes, spare = too_few.copy(), enough.copy(), np.zeros(count, dtype=np.int64), np.zeros(count)
        lines, slopes, lengths = np.arange(count), targets, np.sqrt(dots(targets, targets))
        for attempt in range(_MOST_SIZES):
            ranked = self._choose(self._chooser if attempt else self._damped, slopes, int(enough[lines].max()) - 1)
            without = dots(targets[lines], descent.points[lines]) - dots(slopes, descent.resistances[lines])
            promised = without[:, None] + np.cumsum(self._gains(slopes, ranked), axis=1)
            wanted = (promised <= distances[lines, None]).sum(axis=1) + 1
            # Next to the size that it was made at, the linear guess is taken at its word.
            going = (wanted < enough[lines]) | (sizes[lines] < enough[lines] - 1) | (attempt == 0)
            if not going.any():
                break
            lines, slopes = lines[going], slopes[going]
            sizes[lines] = wanted[going].clip(too_few[lines] + 1, enough[lines] - 1)
            sets = first_rows(ranked[going], sizes[lines])
            self._aim(descent, lines, sets)
            descent.settle(lines, _ROUGH / 4 * np.linalg.norm(descent.pulls[lines], axis=1))
            beyond = self._reached(descent, lines, targets[lines]) - distances[lines]
            descent.settle(lines, np.abs(beyond) / lengths[lines] / 2)
            beyond = self._reached(descent, lines, targets[lines]) - distances[lines]
            crossed, short = lines[beyond > 0], lines[~(beyond > 0)]
            enough[crossed], too_few[short], spare[crossed] = (
                sizes_of(sets[beyond > 0]),
                sizes[short],
                beyond[beyond > 0],
            )
            found[crossed] = NO_ROW
            found[crossed, : sets.shape[1]] = sets[beyond > 0]
            best.copy(crossed, descent)
            if not len(lines := lines[too_few[lines] + 1 < enough[lines]]):
                break
            slopes = descent.sensitivities(lines, targets[lines])
        best.settle(np.arange(count), np.minimum(spare / lengths / 100, 1e-4))
        return Proposal(found, self._landscape.coefficients(best.points))

    def _climb(self, descent: Descent, targets: Floats, sets: Indices, rounds: int, worthwhile: float) -> Floats:
        """Improves `sets`, and returns how far each moves its score. After a setback, a line chooses less boldly."""
        lines = np.arange(len(sets))
        self._aim(descent, lines, sets)
        rough = _ROUGH * min(1, 100 * worthwhile) * np.linalg.norm(descent.pulls, axis=1)
        descent.settle(lines, rough)
        reached, best = self._reached(descent, lines, targets), Descent(self._landscape, len(sets))
        best.copy(lines, descent)
        chosen_by, local, boldness = targets.copy(), np.zeros_like(targets), np.ones(len(sets))
        moved = lines
        for _ in range(rounds):
            local[moved] = descent.sensitivities(moved, targets[moved])
            slopes = chosen_by[lines] + boldness[lines, None] * (local[lines] - chosen_by[lines])
            new = self._choose(self._chooser, slopes, self._chooser.budget)
            self._aim(descent, lines, new)
            going = dots(local[lines], descent.pulls[lines] - best.pulls[lines]) > worthwhile * reached[lines]
            if not going.any():
                break
            lines, new, slopes = lines[going], new[going], slopes[going]
            descent.settle(lines, rough[lines])
            now = self._reached(descent, lines, targets[lines])
            better = now > reached[lines]
            moved = lines[better]
            sets[moved], reached[moved], chosen_by[moved] = new[better], now[better], slopes[better]
            boldness[lines[~better]] /= 2
            best.copy(moved, descent)
        descent.copy(np.arange(len(sets)), best)
        return np.asarray(np.nan_to_num(reached))

    def _choose(self, chooser: Chooser, slopes: Floats, most: int) -> Indices:
        scaled = slopes / (np.abs(slopes).max(axis=1, keepdims=True) + 1e-300)
        return chooser.choose(self._landscape.design, self._landscape.blocks(scaled), len(slopes), most)

    def _gains(self, slopes: Floats, sets: Indices) -> Floats:
        merged, rows = self._flips.training.merged.set_of, self._refits.fit.rows.values
        directions = slopes @ self._landscape.factor.T
        shifts = np.array([rows[merged[line]] @ direction for line, direction in zip(sets, directions, strict=True)])
        return np.where(sets == NO_ROW, 0.0, shifts * self._flips.pulls[sets])

    def _aim(self, descent: Descent, lines: Indices, sets: Indices) -> None:
        pulls = self._flips.by_merged_row(sets, self._flips.pulls) @ self._refits.fit.rows.values
        descent.pulls[lines] = pulls @ self._landscape.factor

    @staticmethod
    def _reached(descent: Descent, lines: Indices, targets: Floats) -> Floats:
        """How far each score has moved, with the step that would come next."""
        return dots(targets, descent.points[lines] + descent.solve(lines, descent.imbalance(lines)))


def _damping(refits: Refits) -> Floats:
    """For each training row, the share of its flip's linear effect that is left if only its own curvature changes.

    An outlier is flat at the given fit, so the linear guess has it move much further than it can.
    """
    fit, given, rows = refits.fit, refits.given, refits.flips.training.merged.set_of
    pulls, scores, weights = refits.flips.pulls, given.scores.mid[rows], fit.weights[rows]
    linear, slopes, levels = pulls * given.row_lengths_upper[rows] ** 2, given.slopes.mid[rows], expit(scores)
    low, high = np.zeros(len(rows)), np.where(np.abs(linear) > 0.2, 2.0, 0.0)
    far = np.flatnonzero(high)
    for _ in range(10):
        share = (low[far] + high[far]) / 2
        moved = share * linear[far]
        bend = weights[far] * (expit(scores[far] + moved) - levels[far] - slopes[far] * moved) / pulls[far]
        low[far], high[far] = np.where(share + bend < 1, (share, high[far]), (low[far], share))
    return np.where(high > 0, high, 1.0)
