"""What an estimator learned from the labels besides its coefficients.

Wrong labels would change those things too, and the guarantee does not follow them. A step is trusted only if it is
known not to look at the labels.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.adapters.sklearn import logistic, thresholds
from verifier.adapters.sklearn.pipeline import PipelineParts, is_idle, kind
from verifier.tables.text import quote

# scikit-learn's transformers whose fit ignores y.
BLIND_TO_LABELS = frozenset({
    "Binarizer", "FunctionTransformer", "KBinsDiscretizer", "KernelCenterer", "MaxAbsScaler", "MinMaxScaler",
    "Normalizer", "OneHotEncoder", "OrdinalEncoder", "PolynomialFeatures", "PowerTransformer", "QuantileTransformer",
    "RobustScaler", "SplineTransformer", "StandardScaler",
    "IterativeImputer", "KNNImputer", "MissingIndicator", "SimpleImputer",
    "CountVectorizer", "DictVectorizer", "FeatureHasher", "HashingVectorizer", "TfidfTransformer", "TfidfVectorizer",
    "FactorAnalysis", "FastICA", "IncrementalPCA", "KernelPCA", "PCA", "TruncatedSVD",
    "AdditiveChi2Sampler", "Nystroem", "PolynomialCountSketch", "RBFSampler", "SkewedChi2Sampler",
    "GaussianRandomProjection", "SparseRandomProjection",
    "FeatureAgglomeration", "KMeans", "MiniBatchKMeans", "VarianceThreshold",
})  # fmt: skip

# The starts of names that are known to use y. This only chooses the wording.
_SUPERVISED = ("Target", "Select", "RFE", "Sequential", "GenericUnivariate", "PLS", "LinearDiscriminant")

# With fewer rows, a column can equal the labels by chance.
_ROWS_TO_RECOGNISE = 30


def leaves(title: str, step: Any) -> Iterator[tuple[str, Any]]:
    """The fitted transformers inside a step, named as `get_params` names them."""
    name = kind(step)
    if name == "FrozenEstimator":  # it will not be refitted, but it may have been fitted on these labels
        yield from leaves(title, step.estimator)
    elif name in ("Pipeline", "FeatureUnion", "ColumnTransformer"):
        holders = ("steps", "transformer_list", "transformers_", "transformers")
        for part in next(getattr(step, holder) for holder in holders if hasattr(step, holder)):
            yield from leaves(f"{title}__{part[0]}", part[1])
    elif not is_idle(step):
        yield title, step


def in_estimator(parts: PipelineParts) -> Iterator[str]:
    """A clause for each thing learned."""
    for search in parts.searches:
        if len(search.cv_results_["params"]) > 1:
            chosen = ", ".join(sorted(search.best_params_))
            yield f"{type(search).__name__} chose {chosen} by looking at the labels"
    for title, step in (leaf for named in parts.steps for leaf in leaves(*named)):
        if kind(step) not in BLIND_TO_LABELS:
            uses = "was fitted on" if (kind(step) or "").startswith(_SUPERVISED) else "may have learned from"
            yield f"the step {quote(title)} ({type(step).__name__}) {uses} the labels"
    final = parts.final
    if parts.wrapper is not None and thresholds.is_tuned(parts.wrapper):
        wrapper = parts.wrapper
        yield f"{type(wrapper).__name__} chose the threshold {wrapper.best_threshold_:g} by looking at the labels"
    if parts.is_logistic:
        if choice := logistic.tuned(final):
            yield f"{parts.name} chose {choice} by looking at the labels"
    elif parts.name.endswith("CV") and len(np.unique(final.alphas)) > 1:
        yield f"{parts.name} chose alpha = {parts.alpha:g} by looking at the labels"
    if weighs_classes(final) and isinstance(final.class_weight, str):
        yield f"class_weight={final.class_weight!r} took each row's weight from the labels"
    elif weighs_classes(final):
        yield "class_weight took each row's weight from its label"


def weighs_classes(final: Any) -> bool:
    """Whether a row's weight depends on its label."""
    given = getattr(final, "class_weight", None)
    return isinstance(given, str) or bool(given and len({given.get(value, 1) for value in final.classes_}) > 1)


def in_weights(weights: NDArray[np.float64], class_of: NDArray[np.intp]) -> Iterator[str]:
    """Class weights that were given as sample weights."""
    by_class = pd.Series(weights).groupby(class_of)
    if len(np.unique(weights)) > 1 and (by_class.nunique() == 1).all() and by_class.size().max() > 1:
        yield "sample_weight is the same within each class, so each row's weight seems to come from its label"


def copies_of_labels(X: object, y: object) -> list[Any]:
    """The columns of a frame or an array that hold the labels, in any coding if the name is the same."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        X = pd.DataFrame(X, copy=False)
    if not isinstance(X, pd.DataFrame) or not X.columns.is_unique:
        return []
    labels = np.asarray(y, dtype=object).ravel().tolist()
    named = list(y.columns) if isinstance(y, pd.DataFrame) else [getattr(y, "name", None)]

    def is_copy(column: Any) -> bool:
        cells = X[column]
        if isinstance(column, str) and column in named and _is_recoding(cells, labels):
            return True
        starts_alike = len(X) >= _ROWS_TO_RECOGNISE and not cells.hasnans and cells.head().tolist() == labels[:5]
        return starts_alike and cells.tolist() == labels

    return [column for column in X.columns if is_copy(column)]


def _is_recoding(cells: pd.Series[Any], labels: list[Any]) -> bool:
    """Whether the labels follow from the cells, as their logarithms or bands do and next year's values do not."""
    pairs = pd.DataFrame({"cell": cells.to_numpy(dtype=object), "label": labels}).dropna().infer_objects()
    distinct = pairs.drop_duplicates()
    if distinct.empty or not distinct["cell"].is_unique:
        return False
    if 2 * len(distinct) <= len(pairs):
        return True
    # Where cells seldom repeat, any labels are a function of them, so it takes an order to show a recoding.
    ordered = distinct.sort_values("cell")["label"] if distinct["cell"].dtype.kind in "biufmM" else distinct["label"]
    in_runs = (ordered != ordered.shift()).sum() == ordered.nunique() <= len(ordered) / 2
    return bool(in_runs or ordered.is_monotonic_increasing or ordered.is_monotonic_decreasing)
