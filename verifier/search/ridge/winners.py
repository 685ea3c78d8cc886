"""A guess at each decision among more than two classes. A wrong one only costs the core another round."""

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit


def approx_class_moments(fit: RidgeFit) -> Floats:
    """Σ Wᵢxᵢ over the rows of each class, on the basis."""
    training = fit.training
    moments = np.zeros((training.labels.classes, len(fit.basis)))
    numbers = (training.labels.codes.values[training.merged.first].astype(np.intp) + 1) // 2
    np.add.at(moments, numbers, fit.rows.values * (training.weights.values * training.counts)[:, None])
    return moments


def guess_winners(fit: RidgeFit, queries: Queries) -> Indices:
    if fit.enclosure is None:
        return np.zeros(len(queries), dtype=np.int64)
    scores = fit.on_basis(queries).values @ fit.enclosure.inverse.approx_solve(approx_class_moments(fit)).T
    return np.asarray(scores.argmax(axis=1))
