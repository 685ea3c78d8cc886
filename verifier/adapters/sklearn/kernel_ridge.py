"""The kernel of a fitted `KernelRidge`, and its scores as scikit-learn computes them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils.extmath import row_norms

from verifier.api.kernels import checked_kernel
from verifier.core.arithmetic.numbers import Floats
from verifier.core.kernel_ridge.kernel import Kernel
from verifier.exceptions import InputError
from verifier.tables.numbers import to_vector
from verifier.tables.text import quote

NAME = "KernelRidge"

_BLOCK_CELLS = 1 << 22


def kernel_of(final: Any) -> Kernel:
    name, width = final.kernel, final.n_features_in_
    if name == "linear":
        return Kernel("polynomial", 1.0)
    if name in ("rbf", "laplacian"):
        return checked_kernel(name, final.gamma, None, None, width)
    if name in ("poly", "polynomial"):
        degree = int(final.degree) if float(final.degree).is_integer() else final.degree
        return checked_kernel("polynomial", final.gamma, degree, final.coef0, width)
    raise InputError(
        f"The {NAME} has {f'the kernel {quote(name)}' if isinstance(name, str) else 'a function as its kernel'}. "
        "Fit it with 'rbf', 'laplacian', 'polynomial' or 'linear'."
    )


def classes_of(final: Any, y: object) -> NDArray[Any]:
    """In sorted order, which is that of a `LabelBinarizer`'s columns. Each needs a score, or two share one."""
    try:
        classes = np.unique(to_vector(y, "y"))
    except TypeError:
        raise InputError("y mixes text and numbers, so its classes have no order. Give them all as text.") from None
    scores = dual_coefficients(final).shape[1]
    if scores != (1 if len(classes) == 2 else len(classes)) or len(classes) < 2:
        raise InputError(
            f"y has {len(classes):,} different values, and the {NAME} has {scores:,} score{'s' * (scores > 1)}. Fit it "
            "on LabelBinarizer(neg_label=-1).fit_transform(y), and give the classes themselves as y."
        )
    return classes


def dual_coefficients(final: Any) -> Floats:
    """One line for each training row, and one column a score."""
    return np.asarray(final.dual_coef_, dtype=np.float64).reshape(len(final.dual_coef_), -1)


def scores_and_rounding(final: Any, rows: Any) -> tuple[Floats, Floats]:
    """The scores, and for each row about how many machine epsilons another order of summation could move them."""
    points, dual, kernel = final.X_fit_, dual_coefficients(final), kernel_of(final)
    settings = {"gamma": final.gamma, "degree": final.degree, "coef0": final.coef0}
    scores, rounding = np.empty((rows.shape[0], dual.shape[1])), np.empty(rows.shape[0])
    step, lengths = max(_BLOCK_CELLS // len(dual), 1), row_norms(points)
    for block in (slice(start, start + step) for start in range(0, rows.shape[0], step)):
        part = rows[block].astype(np.float32 if points.dtype == np.float32 else np.float64)
        if sparse.issparse(points):
            part = sparse.csr_matrix(part)
        values = pairwise_kernels(part, points, final.kernel, filter_params=True, **settings)
        scores[block] = values @ dual
        # It expands the square in the rbf kernel, so a value's error grows with the rows' distance from 0.
        roundings = len(dual) + (points.shape[1] + 2) * kernel.degree * _condition(kernel, row_norms(part), lengths)
        if kernel.name == "polynomial":
            values = (kernel.gamma * np.outer(row_norms(part), lengths) + kernel.coef0) ** kernel.degree
        rounding[block] = 2 * roundings * (values @ np.abs(dual)).max(axis=1)
    return scores, rounding


def _condition(kernel: Kernel, own: Floats, others: Floats) -> Floats:
    """From the lengths of the rows and the training rows: how many times over a rounding enters a kernel's value."""
    if kernel.name == "polynomial":
        return np.ones(len(own))
    return np.asarray(1 + kernel.gamma * (own + others.max()) ** (2 if kernel.name == "rbf" else 1))
