"""Rows whose removal raises a score of a fit with groups: the best are taken a few at a time, with a refit between."""

import numpy as np

from verifier.core.arithmetic.inverse import approx_inverse_factor
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.ridge.fixed_effects.centred import CentredFit, CentredVectors
from verifier.core.ridge.fixed_effects.data import NO_GROUP

_STAGES_IN_ALL, _FEWEST_STAGES, _MOST_STAGES = 2048, 4, 256
_POOL_A_ROW, _POOL_A_STAGE = 8, 16
_LEAST_PIVOT = 1e-7  # below this, the rows that are left say next to nothing about some direction


class GroupSearch:
    """It empties no group, since a group's last row bears on no other score."""

    def __init__(self, fit: CentredFit, model_of: Indices, budgets: Indices) -> None:
        self._fit, self._model_of, self._budgets = fit, model_of, budgets
        self._totals = fit.data.reduced(np.add, fit.weights)
        self._sizes = np.append(fit.data.sizes, 4 * len(fit.data))
        self._totals[NO_GROUP] = np.inf
        pivots = 1 - fit.weights * (1 / self._totals[fit.data.group_of] + fit.lengths_upper**2)
        self._pulls = -fit.weights * fit.residuals.mid * (model_of >= 0) / pivots.clip(0.05)

    def ranking(self, centred: CentredVectors, *, everywhere: bool, shared_by: int) -> Indices:
        fit, budget = self._fit, int(self._budgets.sum())
        stages = int(np.clip(_STAGES_IN_ALL // shared_by, _FEWEST_STAGES, _MOST_STAGES))
        pool = np.concatenate([np.arange(0), *(fit.data.members(g) for g in centred.loaded.groups[0] if g != NO_GROUP)])
        if everywhere:
            gains = fit.cells[:, :-1] @ centred.solutions.approx[0] * self._pulls
            gains[self._model_of < 0] = -np.inf
            skipped = max(0, len(gains) - _POOL_A_ROW * budget - _POOL_A_STAGE * stages)
            pool = np.union1d(pool, np.argpartition(gains, skipped)[skipped:])
        pool = pool[self._model_of[pool] >= 0]
        return np.asarray(pool[self._order(pool, centred, stride=-(-min(budget, len(pool)) // stages))])

    def _order(self, pool: Indices, centred: CentredVectors, stride: int) -> Indices:
        fit, loaded = self._fit, centred.loaded
        groups, group_of = np.unique(fit.data.group_of[pool], return_inverse=True)
        loads = loaded.loads[0] @ (loaded.groups[0][:, None] == groups)
        cells, weights, models = fit.cells[pool], fit.weights[pool], self._model_of[pool]
        totals, left, room = self._totals[groups], self._sizes[groups], self._budgets.copy()
        equations, vector, order, sound = fit.equations.mid.copy(), centred.vectors.mid[0].copy(), list[int](), 0
        while (inverse := self._inverse(equations[:, :-1])) is not None:
            sound = len(order)
            if not room.any():
                break
            solved, shares = cells[:, :-1] @ inverse, 1 / totals[group_of]
            pivots = 1 - weights * (shares + np.einsum("ij,ij->i", solved, cells[:, :-1]))
            pulls = (solved @ equations[:, -1] - cells[:, -1]) * (solved @ vector + loads[group_of] * shares) * weights
            gains = np.where(pivots > _LEAST_PIVOT, pulls / pivots, 0)
            gains[order] = 0
            allowance, taken = left // 2, list[int]()
            for row in np.argsort(-gains).tolist():
                if len(taken) == stride or not gains[row] > 0 or not room.any():
                    break
                if allowance[group_of[row]] and room[models[row]]:
                    allowance[group_of[row]] -= 1
                    room[models[row]] -= 1
                    taken.append(row)
            if not taken:
                break
            order += taken
            weighted, sums = cells[taken] * weights[taken, None], np.zeros((len(groups), cells.shape[1]))
            np.add.at(sums, group_of[taken], weighted)
            np.subtract.at(totals, group_of[taken], weights[taken])
            np.subtract.at(left, group_of[taken], 1)
            shifts = sums / totals[:, None]
            equations -= (weighted.T @ cells[taken] + sums.T @ shifts)[:-1]
            cells += shifts[group_of]
            vector += loads @ shifts[:, :-1]
        return np.array(order[:sound], dtype=np.int64)

    def _inverse(self, matrix: Floats) -> Floats | None:
        factor = self._fit.inverse.factor
        inner, factored = approx_inverse_factor(factor.T @ matrix @ factor)
        if not factored or inner.diagonal().max(initial=0) ** 2 * _LEAST_PIVOT > 1:
            return None
        return np.asarray((root := factor @ inner) @ root.T)
