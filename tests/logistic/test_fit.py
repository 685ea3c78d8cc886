"""The enclosed fit and its Gram matrices, against fractions, refits at 256 bits and scikit-learn."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import verifier
from baselines.linear import exact
from baselines.logistic_refits import Refits
from baselines.problem import state
from verifier.api.model import fitted_of
from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.inverse import VerifiedInverse
from verifier.core.logistic.fit import lengths_of_rows_upper
from verifier.core.logistic.grams import Grams

NONE = verifier.LabelErrors(0)


def logistic_fit(X, y, **options):
    return fitted_of(verifier.fit(X, y, model="logistic", **options)).fit


def mixed_table(rows, seed=0):
    """Two number columns, and a category whose first level is rare."""
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(size=(rows, 2)).round(2), np.eye(3)[random.choice(3, rows, p=[0.1, 0.4, 0.5])]])
    return X, (X @ [1.5, -1, 1, 0, 0] + random.logistic(size=rows) > 0).astype(int)


@pytest.mark.parametrize("lines", [1, 30], ids=["one by one", "by columns"])
@pytest.mark.parametrize("radius", [0, 1e-3])
def test_gram_matrices_are_enclosed(lines, radius):
    rows, weights = mixed_table(40)[0][:, ::-1] * 0.7, np.random.default_rng(1).normal(size=(lines, 40))
    found = Grams(rows).enclose(Ball(weights, np.full(weights.shape, radius)))
    cells = np.array([[exact(cell) for cell in row] for row in rows])
    true = cells.T * [Fraction(weight) + Fraction(radius) for weight in weights[-1]] @ cells
    errors = abs(true - np.vectorize(Fraction)(found.mid[-1]))
    assert errors.max() > 0
    assert (errors <= found.radius[-1]).all()
    assert found.radius.max() < 1e-12 + 40 * radius


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ridge": 0},
        {"ridge": 0.1, "intercept": False},
        {"standardize": True, "sample_weight": np.arange(60) % 4 / 10},
    ],
    ids=["default", "collinear without a penalty", "no intercept", "weighted and standardised"],
)
def test_the_true_scores_are_enclosed_from_good_and_poor_guesses(options):
    X, y = mixed_table(60)
    fit, problem = logistic_fit(X, y, **options), state(X, y, budget=0, **options)
    true = np.array(Refits(problem).coefficients())[fit.basis]
    ones, axes = fit.training.counts * fit.positive, Ball.exact(np.eye(len(fit.basis)))
    for error in (0, 1e-6, 1e-3):
        guess = fit.enclosed.coefficients + error * np.random.default_rng(0).normal(size=len(true))
        found = fit.enclose(ones, guess).enclose_scores(axes)
        assert (abs(true - np.vectorize(Fraction)(found.mid)) <= found.radius).all()
        assert found.radius.max() < 1e-10 + 20 * error


def test_the_drift_allows_for_curvature_that_falls_on_the_way():
    fit = logistic_fit(np.ones(10), [1] * 9 + [0], ridge=0, intercept=False)
    ones = fit.training.counts * fit.positive
    found = fit.enclose(ones, np.array([1.8])).enclose_scores(Ball.exact([[1.0]]))
    assert math.log(9) - 1.8 < found.radius[0] < 0.53  # a Newton step would cover 0.344 of the 0.397
    assert fit.enclose(ones, np.array([-1.0])) is None


def test_it_is_the_fit_of_scikit_learn():
    (X, y), weights = mixed_table(300), np.arange(300) % 3 + 0.5
    scaled = StandardScaler().fit(X, sample_weight=weights).transform(X)
    theirs = LogisticRegression(C=0.25, solver="newton-cholesky", tol=1e-13).fit(scaled, y, sample_weight=weights)
    model = verifier.fit(X, y, model="logistic", ridge=4, standardize=True, sample_weight=weights)
    np.testing.assert_allclose(model.certify(X[:20], NONE).to_frame().score, theirs.decision_function(scaled[:20]))


def test_columns_of_very_different_scales_and_a_far_outlier():
    X, y = mixed_table(60)
    X = X[:, :2] * [1e7, 1e-5] + [0, 1e-2]
    X[0], y[0] = [1e11, 1e-2], 1
    fit = logistic_fit(X, y, ridge=0)
    true = Refits(state(X, y, budget=0, ridge=0)).coefficients()
    np.testing.assert_allclose(fit.approx_coefficients, np.array(true, dtype=float), rtol=1e-8)


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"a": [1, 2, 3, 4, 5, 6]}, "by 'a':"),
        ({"a": [1, 2, 4, 3, 5, 6], "b": [0, 0, 2, 0, 1, 2]}, "by 'a', 'b':"),
        ({"a": [1, 4, 2, 1, 4, 2], "town": list("xxxxxz")}, "by 'town=z':"),
    ],
    ids=["one column", "two together", "a level with one class"],
)
def test_separable_classes_are_refused_without_a_penalty_and_fitted_with_one(columns, named):
    X, y = pd.DataFrame(columns), [0, 0, 0, 1, 1, 1]
    with pytest.raises(verifier.InputError, match=f"no logistic fit exists.*separable {named}.*ridge penalty above 0"):
        verifier.fit(X, y, model="logistic", ridge=0)
    assert verifier.fit(X, y, model="logistic", ridge=1e-6).certify(X, NONE).to_frame().decision.iloc[-1] == 1


def test_one_class_is_refused_even_with_a_penalty():
    with pytest.raises(verifier.InputError, match="Every row with weight has the same class"):
        verifier.fit([1, 2, 3], [0, 1, 1], model="logistic", sample_weight=[0, 1, 1])


def test_numbers_beyond_the_enclosures_are_refused():
    with pytest.raises(verifier.InputError, match=r"No logistic fit can be proved.*Rescale"):
        verifier.fit([1e200, 2, 3, 1], [0, 1, 0, 1], model="logistic")


def test_the_length_of_a_row_survives_cancellation():  # F5
    inverse = VerifiedInverse(Ball.exact([[2.0, 1], [1, 1]]))
    inverse.factor = np.array([[1e9, 0], [-1e9, 1]]) / 3  # any factor must give at least the true length of xR
    rows = 1 + np.random.default_rng(0).random((50, 2)) * 1e-7
    squares = ((np.vectorize(exact)(rows) @ np.vectorize(Fraction)(inverse.factor)) ** 2).sum(axis=1)
    found = lengths_of_rows_upper(rows, inverse)
    assert (squares <= np.vectorize(Fraction)(found) ** 2).all()
    assert (found < 1.0001 * np.sqrt(squares.astype(float))).all()
