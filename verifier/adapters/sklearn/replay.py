"""A step's `fit_transform` made again, since that, and not its `transform`, is what a pipeline trains on.

The two differ in a randomized PCA, a target encoder, a matrix factorisation and a manifold embedding, among others.
"""

from __future__ import annotations

import warnings
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import TransformerMixin, clone

from verifier.adapters.sklearn.leaks import leaves
from verifier.adapters.sklearn.pipeline import kind

# These have a fit_transform of their own only to save work.
SAME_EITHER_WAY = frozenset({
    "CountVectorizer", "DictVectorizer", "HashingVectorizer", "TfidfVectorizer",
    "KMeans", "MiniBatchKMeans", "MissingIndicator", "PowerTransformer",
})  # fmt: skip


def may_differ(step: Any) -> bool:
    """Whether `fit_transform` may have given the training rows other values than `transform` does."""
    if kind(step) == "FrozenEstimator":
        return False
    plain = TransformerMixin.fit_transform
    return any(
        kind(leaf) not in SAME_EITHER_WAY and getattr(type(leaf), "fit_transform", plain) is not plain
        for _, leaf in leaves("", step)
    )


def replayed(step: Any, data: Any, y: object, transformed: Any) -> Any | None:
    """What `fit_transform` gave, or None if fresh fits do not repeat the step. `transformed` is its `transform`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the user saw them at the first fit
        try:
            fresh = clone(step)
            output = fresh.fit_transform(deepcopy(data), y)
            if not same(fresh.transform(deepcopy(data)), transformed):
                return None
            if same(output, transformed):
                return transformed
            # Shuffled folds leave no trace in the fitted step, so only a second fit shows them.
            return output if same(output, clone(step).fit_transform(deepcopy(data), y)) else None
        except (TypeError, ValueError, RuntimeError):  # it cannot be cloned, or its fit took further arguments
            return None


def same(first: Any, second: Any) -> bool:
    """Whether two outputs are equal, but for rounding at the size of each column."""
    if np.shape(first) != np.shape(second) if hasattr(first, "shape") else len(first) != len(second):
        return False
    if sparse.issparse(first) or sparse.issparse(second):
        first, second = (sparse.csr_array(part) for part in (first, second))
        unequal = np.unique((first != second).nonzero()[1])
        return all(same(first[:, [column]].toarray(), second[:, [column]].toarray()) for column in unequal)
    ours, theirs = pd.DataFrame(first), pd.DataFrame(second)
    return ours.equals(theirs) or (
        ours.shape == theirs.shape
        and all(_same_column(ours.iloc[:, place], theirs.iloc[:, place]) for place in range(ours.shape[1]))
    )


def _same_column(first: pd.Series[Any], second: pd.Series[Any]) -> bool:
    first, second = (column.reset_index(drop=True).infer_objects() for column in (first, second))
    if first.dtype.kind != "f" or second.dtype.kind != "f":
        return first.equals(second)
    share = 1e-5 if first.dtype == np.float32 else 1e-10
    ours, theirs = (column.to_numpy(dtype=np.float64, na_value=np.nan) for column in (first, second))
    size = np.abs(ours[np.isfinite(ours)]).max(initial=0)
    return bool(np.allclose(ours, theirs, rtol=0, atol=share * size, equal_nan=True))
