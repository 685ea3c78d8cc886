"""`from_sklearn`, kept apart so that it can be imported where scikit-learn is absent."""

from __future__ import annotations

from importlib.util import find_spec

from verifier.api.model import Model, Task
from verifier.exceptions import InputError
from verifier.tables.settings import Setting


def from_sklearn(
    estimator: object,
    X: object,
    y: object,
    *,
    sample_weight: object = None,
    positive: object = None,
    tolerance: Setting | None = None,
    hold_fixed: bool = False,
    ids: object = None,
    task: Task | None = None,
) -> Model:
    """The exact fit behind a fitted scikit-learn estimator. Its `certify` takes raw rows, as `predict` does.

    A decision that the estimator makes differently from the exact fit is `unknown`, never `robust`.

    Args:
        estimator: A `Ridge`, `RidgeClassifier`, `LinearRegression`, `LogisticRegression` or a CV form of one, or a
            `KernelRidge`: alone, at the end of a `Pipeline`, or inside a parameter search or a threshold classifier,
            whose threshold is then the default of `certify`. It is copied, and left as it is.
        X: The raw rows that it was fitted on.
        y: The labels that it was fitted on.
        sample_weight: The weights that its last step was fitted with.
        positive: Which of two classes is coded +1; by default the estimator's `classes_[1]`, or the class that
            its threshold is for.
        tolerance: How far the estimator's score may be from the exact fit's, on training rows and decisions alike.
            The default is a millionth of the labels' size, or a tenth for an iterative solver or float32.
            A logistic regression that meets its own `tol` on these data has none.
            Beyond the default, every verdict at a budget above 0 is `unknown`.
        hold_fixed: Accept what was learned from the labels besides the coefficients, such as a tuned alpha, and
            hold it as it is. Every result and certificate then states that assumption.
        ids: What witnesses call the rows; by default a frame's index, or positions from 0.
        task: "classification" for a `KernelRidge` that was fitted on the classes in `y` as -1 and +1, with one column
            for each class in sorted order if there are more than two. Any other estimator settles the task itself.

    Raises:
        InputError: For an unsupported estimator, something learned from the labels, or scores that do not match.
    """
    if find_spec("sklearn") is None:
        raise InputError("from_sklearn needs scikit-learn. Install this package with its sklearn extra.")
    from verifier.adapters.sklearn.model import adapt

    options = {"sample_weight": sample_weight, "positive": positive, "ids": ids}
    return Model(adapt(estimator, X, y, tolerance=tolerance, hold_fixed=hold_fixed, task=task, **options))
