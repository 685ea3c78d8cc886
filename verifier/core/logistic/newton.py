"""Newton's method for the penalised logistic loss, on many datasets at once. It proves nothing: any result is sound."""

import numpy as np
from scipy.special import expit

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.logistic.grams import Grams

_MOST_STEPS, _MOST_HALVINGS = 80, 40
_LONGEST_MOVE = 30.0  # of a row's score in one step, beyond the size that it has
_SETTLED = 2e-7  # a step that moves no row's score further leaves an error near its square
_NOISE = 1e-13  # of the loss


def approx_fits(grams: Grams, ones: Floats, zeros: Floats, penalty: Floats, start: Floats) -> Floats:
    """Coefficients for each line of `ones` and `zeros`, the weights with which each row has that label.

    Where no fit exists, they are a point on the way to infinity.
    """
    rows, found = grams.rows, np.array(np.broadcast_to(start, (len(ones), len(penalty))))
    active, diagonal = np.arange(len(found) if len(penalty) else 0), np.arange(len(penalty))

    def loss(lines: Indices, coefficients: Floats) -> Floats:
        scores = coefficients @ rows.T
        shared = np.log1p(np.exp(-np.abs(scores)))
        terms = ones[lines] * (shared + np.maximum(-scores, 0)) + zeros[lines] * (shared + np.maximum(scores, 0))
        return np.asarray(terms.sum(axis=1) + coefficients**2 @ penalty / 2)

    losses, latest = loss(active, found[active]), np.full(len(found), np.inf)
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        scores, weights = found[active] @ rows.T, ones[active] + zeros[active]
        over, under = expit(scores), expit(-scores)
        gradients = (zeros[active] * over - ones[active] * under) @ rows + penalty * found[active]
        hessians = grams.approx(weights * over * under)
        hessians[:, diagonal, diagonal] += penalty
        steps = -_solve(hessians, gradients)
        moves = np.abs(steps @ rows.T) * (weights > 0)
        lengths = np.minimum(1, ((_LONGEST_MOVE + np.abs(scores)) / moves).min(axis=1))
        furthest, trying, before = moves.max(axis=1), np.arange(len(active)), losses[active]
        for _ in range(_MOST_HALVINGS):
            lines = active[trying]
            tried = found[lines] + lengths[trying, None] * steps[trying]
            new = loss(lines, tried)
            # So short a step always lowers the true loss, even where rounding hides it.
            kept = (new <= losses[lines]) | (lengths[trying] * furthest[trying] < 0.5)
            found[lines[kept]], losses[lines[kept]] = tried[kept], new[kept]
            trying = trying[~kept]
            lengths[trying] /= 2
            if not len(trying):
                break
        stalled = (losses[active] >= before * (1 - _NOISE)) & (furthest > latest[active] / 2)
        latest[active] = furthest
        active = active[(furthest > _SETTLED) & ~stalled]
    return found


def _solve(hessians: Floats, gradients: Floats) -> Floats:
    """With the diagonal scaled to 1 and raised a little, since a Hessian may be singular in floats."""
    scales = np.sqrt(np.einsum("...ii->...i", hessians)) + 1e-150
    scaled = hessians / scales[:, :, None] / scales[:, None, :] + 1e-14 * np.eye(gradients.shape[1])
    try:
        return np.asarray(np.linalg.solve(scaled, (gradients / scales)[..., None])[..., 0] / scales)
    except np.linalg.LinAlgError:
        return np.zeros_like(gradients)
