"""The greedy algorithm on the influences of a fit with groups, in float64 with every rounding enclosed."""

import numpy as np

from verifier.core.arithmetic.ball import gamma
from verifier.core.arithmetic.numbers import Floats
from verifier.core.arithmetic.one_sided import magnitude_upper, plus, times
from verifier.core.queries import Queries
from verifier.core.ridge.fixed_effects.centred import CentredFit, CentredVectors
from verifier.core.ridge.fixed_effects.data import NO_GROUP
from verifier.core.ridge.fixed_effects.fit import AbsorbedFit
from verifier.core.ridge.labels.gain_errors import TopSumError, reach_upper
from verifier.core.ridge.labels.greedy import EnclosedSums, EnclosingGreedy
from verifier.core.ridge.labels.listed import select_listed
from verifier.core.ridge.labels.moves import LabelMoves
from verifier.core.rules import Rule

_GAIN_ROUNDINGS = 8  # the step and the weight as floats, a sum, two products, and a witness's shorter influences


class AbsorbedGreedy(EnclosingGreedy):
    """For steps of magnitude at most LIMIT."""

    def __init__(self, fit: AbsorbedFit, floats: CentredFit, moves: LabelMoves) -> None:
        super().__init__(moves, fit.label_scale)
        self._fit, self.floats, self._moves, self._places = fit, floats, moves, fit.place_of_merged[moves.rows]
        steps, weights = moves.steps.values, floats.weights[self._places]
        self._columns, self._factors = np.ascontiguousarray(floats.cells[:, :-1].T), steps * weights
        self._reach = reach_upper(steps, weights)
        self._largest = times(magnitude_upper(steps), magnitude_upper(weights)).max(initial=0.0)

    def enclose_sums(self, queries: Queries, rule: Rule) -> EnclosedSums:  # E5
        centred = self.floats.centre(self._fit.loaded(queries))
        margins, error = rule.at(queries).enclose_margins(centred.scores), self.sum_error(centred)
        selection = select_listed(self._moves, self.approx_influences(centred), self._places, self._factors, margins)
        return self.sums(centred.scores, margins, selection, error)

    def approx_influences(self, centred: CentredVectors) -> Floats:  # E4
        """Vectors × rows."""
        influences = centred.solutions.approx @ self._columns
        for line, group in zip(influences, centred.loaded.groups[:, 0].tolist(), strict=True):
            if group != NO_GROUP:
                line[self.floats.data.members(group)] += self.floats.shares.mid[group]
        return influences

    def sum_error(self, centred: CentredVectors) -> TopSumError:  # E5
        largest, errors = self.floats.effect_bounds(centred.solutions.approx)
        shares = self.floats.shares[centred.loaded.groups[:, 0]]
        errors = plus(errors, shares.radius, times(gamma(_GAIN_ROUNDINGS), plus(largest, shares.magnitude_upper())))
        spread = times(centred.solutions.error_upper, self._reach)
        return TopSumError(spread[:, None], times(errors, self._largest)[:, None])
