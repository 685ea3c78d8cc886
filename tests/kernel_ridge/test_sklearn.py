"""`KernelRidge` in `from_sklearn`, held to scikit-learn's own refits."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelBinarizer, StandardScaler

import verifier

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(12, 2)), RANDOM.normal(size=(8, 2))
AMOUNTS, WEIGHTS = np.sin(2 * X[:, 0]) + X[:, 1], RANDOM.integers(4, size=12) / 2
NAMES = np.array(["no", "yes", "maybe"])
ONE = verifier.LabelErrors(1)


@pytest.mark.parametrize("rows", [X, sparse.csr_matrix(X)])
@pytest.mark.parametrize(
    "settings",
    [{}, {"kernel": "rbf"}, {"kernel": "laplacian", "gamma": 0.3}, {"kernel": "poly", "degree": 2.0, "coef0": 0.5}],
)
def test_the_range_of_an_amount_is_that_of_all_refits(settings, rows):
    estimator = KernelRidge(alpha=0.3, **settings).fit(rows, AMOUNTS, sample_weight=WEIGHTS)
    model = verifier.from_sklearn(estimator, rows, AMOUNTS, sample_weight=WEIGHTS)
    frame = model.certify(NEW, verifier.LabelErrors(2, delta=(0, 1)), epsilon=0.4).to_frame()
    datasets = AMOUNTS[:, None] + np.array([np.isin(range(12), pair) for pair in combinations(range(13), 2)]).T
    refits = clone(estimator).fit(X, datasets, sample_weight=WEIGHTS).predict(NEW)
    np.testing.assert_allclose(frame["score"], estimator.predict(NEW), atol=1e-9)
    np.testing.assert_allclose(frame["upper"], refits.max(axis=1), atol=1e-9)
    changed = np.abs(refits - estimator.predict(NEW)[:, None]).max(axis=1) > 0.4
    assert frame["verdict"].tolist() == np.where(changed, "fragile", "robust").tolist()


@pytest.mark.parametrize(("classes", "positive"), [(2, None), (2, "no"), (3, None)])
def test_verdicts_on_classes_are_those_of_all_refits_of_the_pipeline(classes, positive):
    y, centres = NAMES[np.arange(12) % classes], 4 * (np.arange(12) % classes)[:, None]
    table, new = (pd.DataFrame((rows + centres[: len(rows)]) * [1, 50], columns=["a", "b"]) for rows in (X, 2 * NEW))
    pipeline = make_pipeline(StandardScaler(), KernelRidge())
    binarizer = LabelBinarizer(neg_label=-1).fit(y)

    def decisions(labels):
        scores = pipeline.set_params(kernelridge__kernel="rbf").fit(table, binarizer.transform(labels)).predict(new)
        return binarizer.inverse_transform(scores, threshold=0)

    given = decisions(y)
    result = verifier.from_sklearn(pipeline, table, y, task="classification", positive=positive).certify(new, ONE)
    flips = [np.where(np.arange(12) == row, name, y) for row in range(12) for name in set(y) - {y[row]}]
    changed = np.any([decisions(labels) != given for labels in flips], axis=0)
    frame = result.to_frame()
    assert 0 < changed.sum() < len(new)
    assert frame["decision"].tolist() == given.tolist()
    assert frame["verdict"].tolist() == np.where(changed, "fragile", "robust").tolist()
    witness = result.witness(place := int(changed.argmax()))
    assert decisions(np.where(np.arange(12) == witness["row"][0], witness["new"][0], y))[place] != given[place]


def test_a_fit_to_zeros_and_ones_is_certified_as_its_refusal_advises():
    y = (X[:, 0] > 0).astype(int)
    estimator = KernelRidge(kernel="rbf").fit(X, y)
    with pytest.raises(verifier.InputError, match=r"delta=\(-y, 1 - y\) and threshold=0.5"):
        verifier.from_sklearn(estimator, X, y, task="classification")
    errors = verifier.LabelErrors(1, delta=(-y, 1 - y))
    frame = verifier.from_sklearn(estimator, X, y).certify(NEW, errors, threshold=0.5).to_frame()
    refits = clone(estimator).fit(X, y[:, None] ^ np.eye(12, dtype=int)).predict(NEW)
    changed = ((refits > 0.5) != (estimator.predict(NEW) > 0.5)[:, None]).any(axis=1)
    assert 0 < changed.sum() < len(NEW)
    assert frame["verdict"].tolist() == np.where(changed, "fragile", "robust").tolist()


@pytest.mark.parametrize(("shift", "dtype", "gap"), [(0, float, 1e-14), (1e3, float, 1e-9), (0, np.float32, 1e-6)])
def test_a_near_tie_within_the_estimators_rounding_is_not_robust(shift, dtype, gap):
    rows, y = (np.array([[-2], [-1], [1], [2]]) + shift).astype(dtype), np.array([-1, -1, 1, 1])
    model = verifier.from_sklearn(KernelRidge(kernel="rbf").fit(rows, y), rows, y, task="classification")
    frame = model.certify(np.array([[gap / 4], [0.5]]) + shift, verifier.LabelErrors(0)).to_frame()
    assert frame["verdict"].tolist() == ["unknown", "robust"]
    assert "the estimator" in frame["reason"][0]


def test_a_saved_pipeline_keeps_its_kernel(tmp_path):
    pipeline = make_pipeline(StandardScaler(), KernelRidge(kernel="laplacian", gamma=1 / 3)).fit(X, AMOUNTS)
    model, errors = verifier.from_sklearn(pipeline, X, AMOUNTS), verifier.LabelErrors(1, delta=1)
    model.save(tmp_path / "model.verifier")
    loaded = verifier.load(tmp_path / "model.verifier", preprocess=pipeline[:-1].transform)
    before, after = (each.certify(NEW, errors, epsilon=0.3).to_frame() for each in (model, loaded))
    pd.testing.assert_frame_equal(before, after)


@pytest.mark.parametrize(
    ("estimator", "fitted_on", "options", "complaint"),
    [
        (KernelRidge(), None, {}, "has not been fitted"),
        (KernelRidge(kernel="cosine"), AMOUNTS, {}, "has the kernel .cosine."),
        (KernelRidge(kernel=np.dot), AMOUNTS, {}, "a function as its kernel"),
        (KernelRidge(kernel="poly", degree=2.5, coef0=9), AMOUNTS, {}, "The degree"),
        (KernelRidge(kernel="poly", degree=1, coef0=-0.01), AMOUNTS, {}, "coef0 is -0.01"),
        (KernelRidge(kernel="rbf", alpha=0), AMOUNTS, {}, "penalty above 0"),
        (KernelRidge(), X, {}, "2 columns of y.*task='classification'"),
        (KernelRidge(), AMOUNTS, {"task": "classification"}, "12 different values"),
        (KernelRidge(), AMOUNTS, {"positive": 1}, "add task='classification'"),
        (KernelRidge(), AMOUNTS, {"task": "ranking"}, "The task is .ranking."),
        (KernelRidge(kernel="rbf"), AMOUNTS + (np.arange(12) == 3) / 100, {}, "not what the estimator was fitted on"),
        (KernelRidge(kernel="rbf"), AMOUNTS, {"sample_weight": WEIGHTS}, "not what the estimator was fitted on"),
        (KernelRidge(), AMOUNTS[:9], {}, "was fitted on 9"),
        (GridSearchCV(KernelRidge(kernel="rbf"), {"gamma": [1, 2]}, cv=2), AMOUNTS, {}, "chose gamma"),
        (Ridge(), AMOUNTS, {"task": "classification"}, "that of this Ridge is regression"),
    ],
)
def test_refusals(estimator, fitted_on, options, complaint):
    if fitted_on is not None:
        estimator.fit(X[: len(fitted_on)], fitted_on)
    with pytest.raises(verifier.InputError, match=complaint):
        verifier.from_sklearn(estimator, X, AMOUNTS, **options)


def test_witnesses_on_real_mortgages_change_the_refit_and_no_shorter_one_does(real_data):
    table = pd.read_csv(real_data / "hmda" / "texas_train.csv.gz", nrows=1_100).drop(columns=["application", "race"])
    y, table = table.pop("approved").to_numpy()[:1_000], pd.get_dummies(table)
    rows, new, codes = table[:1_000], table[1_000:], 2.0 * y - 1
    pipeline = make_pipeline(StandardScaler(), KernelRidge(kernel="rbf")).fit(rows, codes)
    result = verifier.from_sklearn(pipeline, rows, y, task="classification").certify(new, verifier.LabelErrors(5))
    assert set(result.verdicts) == {"robust", "fragile"}
    given, datasets = pipeline.predict(new) > 0, np.tile(codes, (2, 100, 1))
    for place, fewest in enumerate(result.to_frame()["fewest_errors"]):
        flipped = result.witness(place)["row"].to_numpy()
        assert len(flipped) == fewest
        datasets[0, place, flipped] *= -1
        datasets[1, place, flipped[:-1]] *= -1
    whole, shorter = (np.diag(clone(pipeline).fit(rows, labels.T).predict(new)) > 0 for labels in datasets)
    assert (whole != given).all()
    assert (shorter == given).all()
