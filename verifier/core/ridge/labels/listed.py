"""The largest gains for fits that list an influence for each row, in place of a solution of the normal equations."""

import numpy as np

from verifier.core.arithmetic.ball import FLOOR, above, gamma, within_limit
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.ridge.labels import top_sums
from verifier.core.ridge.labels.moves import LabelMoves
from verifier.core.ridge.labels.ranking import Ranking
from verifier.core.rules import FALL, RISE, Margins
from verifier.core.simd import WIDE

_GUIDE_ROUNDINGS = 5  # the step, the weight and z as floats, and their two products


def select_listed(moves: LabelMoves, lines: Floats, places: Indices, factors: Floats, margins: Margins) -> Floats:
    """The output of `top_sums.select` for each line. A move gains its factor times the entry at its place.

    A gain is one product, so all are handed to the selection and none is held back by a floor.
    """
    count = len(moves)
    tails, work = np.zeros((2, 1, count + WIDE + 1)), np.empty((4, count + 2 * WIDE + 1))
    tails[1, 0, :count] = np.arange(count) if len(moves.caps) else moves.counts
    sizes, floors, output = np.array([count]), np.zeros((1, 2)), np.empty((len(lines), 1, 2, 4))
    # The selection takes an infinite margin as "not asked", so one that is asked must stay finite.
    asked = np.where(margins.applies, np.fmin(margins.by_side.mid, np.finfo(np.float64).max), np.inf)
    budget = min(moves.budget, int(moves.counts.sum()))
    for line, own, found in zip(lines, np.ascontiguousarray(asked)[:, None], output, strict=True):
        np.multiply(line[places], factors, out=tails[0, 0, :count])
        top_sums.select(tails, sizes, moves.counts, moves.caps, budget, own, floors, work, found)
    return output[:, 0]


def rank_listed(
    moves: LabelMoves, influences: ExactVector, rounded: Floats, of_row: Indices
) -> tuple[Ranking, Ranking]:
    """For influences z, their nearest floats, and each merged row's place. Ranking takes z as one column (L16)."""
    approx, gap = np.zeros(len(moves)), np.inf  # with no guide, every move is near the cut
    if within_limit(moves.steps.values) and within_limit(rounded):
        approx = moves.steps.values * (moves.fit.training.weights.values * rounded[of_row])[moves.rows]
        gap = float(above(3 * (gamma(_GUIDE_ROUNDINGS + 3) * np.abs(approx).max(initial=0.0) + FLOOR), 3))
    rows, unit = influences.numerators[of_row, None], ExactVector(np.ones(1, dtype=object), influences.denominator)
    return Ranking(moves, rows, unit, FALL, approx, gap), Ranking(moves, rows, unit, RISE, approx, gap)
