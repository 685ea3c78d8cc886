"""Estimates of how flips move the scores of a logistic regression, near a refit."""

import numpy as np
from scipy.special import expit

from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.joint.bound import Gains
from verifier.core.logistic.refits import Refits
from verifier.core.ridge.labels.moves import Moves

_FAR = 0.1  # a row's own movement by the tangent, beyond which the curve matters
_HALVINGS = 30


def approx_tangent(refits: Refits, moves: Moves, near: Indices, rows: Indices, vectors: Floats) -> tuple[Gains, Floats]:
    """The gains and constants of each vector's rise, around the refit that makes the moves `near` on these `rows`."""
    fit, given = refits.fit, refits.given
    (point,) = fit.approx_refits(refits.flips.ones(rows[None]), given.coefficients)
    scores = fit.rows.values @ point
    inverse = fit.inverse_for(Ball.exact(expit(scores) * expit(-scores)))
    if not inverse.proved:
        point, scores, inverse, near = given.coefficients, given.scores.mid, given.inverse, near[:0]
    leverages = ((fit.rows.values @ inverse.factor) ** 2).sum(axis=1)[moves.rows]
    own = leverages * fit.training.weights.values[moves.rows] * moves.steps.values / 2
    far, shares = np.abs(own) > _FAR, np.ones(len(moves))
    far[near] = False
    shares[far] = _shares(own[far], scores[moves.rows[far]], leverages[far] * fit.weights[moves.rows[far]])
    pulls, directions = moves.vectors * (shares / 2)[:, None], inverse.approx_solve(vectors)
    return Gains(directions, pulls), vectors @ (point - given.coefficients) - directions @ pulls[near].sum(axis=0)


def _shares(own: Floats, scores: Floats, stiffness: Floats) -> Floats:
    """How much of its tangent movement an outlier makes, once its own probability follows the curve."""
    others = 1 - stiffness * expit(scores) * expit(-scores)
    low, high = np.zeros(len(own)), 1 / np.maximum(others, 0.1)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        beyond = middle * others + stiffness * (expit(scores + middle * own) - expit(scores)) / own > 1
        low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
    return low
