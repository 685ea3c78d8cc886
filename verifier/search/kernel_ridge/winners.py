"""A guess at each decision among more than two classes. A wrong one only costs the core another round."""

import numpy as np

from verifier.core.arithmetic.numbers import Indices
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.queries import Queries


def guess_kernel_winners(fit: KernelFit, queries: Queries) -> Indices:
    labels = fit.training.labels
    members = labels.codes.values[:, None] == 2 * np.arange(labels.classes) - 1
    return np.asarray(fit.approx_scores(queries, fit.approx_coefficients(members.astype(float))).argmax(axis=1))
