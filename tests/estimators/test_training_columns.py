"""Verdicts are about the user's own pipeline. The oracle is that pipeline, refitted on changed labels."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import NMF, PCA, FastICA, KernelPCA, TruncatedSVD
from sklearn.feature_extraction import text
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import all_estimators

import verifier
from tests.estimators.loans import loans, pipeline
from verifier import InputError, LabelErrors, from_sklearn
from verifier.adapters.sklearn.replay import SAME_EITHER_WAY, same
from verifier.certificate.check import Certificate

RANDOM = np.random.default_rng(0)
WIDE, WIDE_NEW = RANDOM.normal(size=(600, 100)), RANDOM.normal(size=(1000, 100))
WIDE_Y = (WIDE[:, :10].sum(axis=1) + RANDOM.normal(size=600) > 0).astype(int)
X, NEW, Y = np.abs(WIDE[:80, :40]), np.abs(WIDE_NEW[:200, :40]), WIDE_Y[:80]


class Shrinks(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X) * 0.9

    def transform(self, X):
        return X[:, :3]


def rough_pca(seed=0):
    return PCA(3, svd_solver="randomized", iterated_power=1, random_state=seed)


def changed_by_one_flip(final, columns, y, new_columns):
    flips = np.where(np.eye(len(y), dtype=bool), 1 - y, y)
    before = clone(final).fit(columns, y).predict(new_columns)
    scores = Ridge(alpha=final.alpha).fit(columns, 2 * flips.T - 1).predict(new_columns)
    return ((scores > 0) != before[:, None]).any(axis=1)


@pytest.mark.parametrize("tolerance", [None, 0.1])
def test_a_pca_that_scikit_learn_randomizes_by_itself(tolerance):
    fitted = make_pipeline(PCA(10, random_state=0), RidgeClassifier()).fit(WIDE, WIDE_Y)
    columns = clone(fitted[0]).fit_transform(WIDE)
    assert np.abs(columns - fitted[0].transform(WIDE)).max() > 0.01
    changed = changed_by_one_flip(fitted[-1], columns, WIDE_Y, fitted[0].transform(WIDE_NEW))
    result = from_sklearn(fitted, WIDE, WIDE_Y, tolerance=tolerance).certify(WIDE_NEW, LabelErrors(1))
    assert result.to_frame()["verdict"].tolist() == np.where(changed, "fragile", "robust").tolist()
    assert 0 < changed.sum() < len(changed)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "step",
    [
        KernelPCA(3, kernel="rbf", eigen_solver="randomized", iterated_power=0, random_state=0),
        TruncatedSVD(3, n_iter=1, random_state=0),
        FastICA(3, random_state=0),
        NMF(3, random_state=0, max_iter=20),
        LocallyLinearEmbedding(random_state=0),
        Shrinks(),
        KMeans(3, n_init=1),
        PCA(3, svd_solver="arpack"),
        make_pipeline(StandardScaler(copy=False), rough_pca(), StandardScaler()),
        make_union(rough_pca(), rough_pca(1)),
        make_column_transformer((rough_pca(), slice(2, 40)), remainder="passthrough"),
        FrozenEstimator(rough_pca(None).fit(X)),
    ],
    ids=lambda step: type(step).__name__,
)
def test_every_step_is_certified_on_what_it_handed_to_the_last(step):
    seen = []
    spy = FunctionTransformer(lambda columns: seen.append(np.array(columns)) or columns)
    fitted = make_pipeline(clone(step), spy, RidgeClassifier(alpha=0.01)).fit(X.copy(), Y)
    changed = changed_by_one_flip(fitted[-1], seen[0], Y, fitted[0].transform(NEW.copy()))
    result = from_sklearn(fitted, X, Y, hold_fixed=True).certify(NEW, LabelErrors(1))
    assert result.to_frame()["verdict"].tolist() == np.where(changed, "fragile", "robust").tolist()


@pytest.mark.parametrize("seed", [0, None])
def test_steps_that_were_fitted_one_by_one(seed):
    step = rough_pca(seed).fit(X)
    final = RidgeClassifier().fit(step.transform(X), Y)
    changed = changed_by_one_flip(final, step.transform(X), Y, step.transform(NEW))
    result = from_sklearn(make_pipeline(step, final), X, Y).certify(NEW, LabelErrors(1))
    assert result.to_frame()["verdict"].tolist() == np.where(changed, "fragile", "robust").tolist()


@pytest.mark.parametrize("tolerance", [None, 100])
@pytest.mark.parametrize("solver", ["auto", "lsqr", "sag"])
@pytest.mark.parametrize("seed", [None, np.random.RandomState(0)], ids=["no seed", "a generator"])
def test_columns_that_cannot_be_made_again_are_refused(seed, solver, tolerance):
    fitted = make_pipeline(rough_pca(seed), RidgeClassifier(solver=solver)).fit(X, Y)
    with pytest.raises(InputError, match=r"cannot be made again.*'pca'.*random_state") as refusal:
        from_sklearn(fitted, X, Y, tolerance=tolerance)
    assert "tolerance" not in str(refusal.value)


def test_a_transform_that_adds_noise_is_refused():
    random = np.random.default_rng(0)
    noise = FunctionTransformer(lambda rows: rows + random.normal(0, 0.01, rows.shape))
    with pytest.raises(InputError, match="other values each time"):
        from_sklearn(make_pipeline(noise, RidgeClassifier()).fit(X, Y), X, Y, tolerance=100)


@pytest.mark.parametrize("name", sorted(SAME_EITHER_WAY))
def test_steps_that_are_not_fitted_again_need_not_be(name):
    step = (dict(all_estimators(type_filter="transformer")) | vars(text))[name]()
    data = np.where(X > 2, np.nan, X) if name == "MissingIndicator" else X[:, :3]
    if name.endswith("Vectorizer"):
        data = [{"a": a} if name == "DictVectorizer" else f"w{a:.0f} w{b:.0f}" for a, b, _ in data]
    assert same(step.fit_transform(data), step.transform(data))


@pytest.mark.parametrize("method", ["exact", "box"])
@pytest.mark.parametrize("fault", ["other labels", "a rough solver"])
def test_a_raised_tolerance_earns_no_robust_verdict(fault, method, tmp_path):
    rows, y, _ = loans()
    new = loans(40, seed=3)[0]
    fitted = pipeline(RidgeClassifier(max_iter=1), sparse=fault == "a rough solver").fit(rows, y)
    if fault == "other labels":
        y = y.mask(np.arange(len(y)) < 4, "denied")
    with pytest.raises(InputError) as refusal:
        from_sklearn(fitted, rows, y)
    assert "tolerance=" not in str(refusal.value)
    model = from_sklearn(fitted, rows, y, tolerance=5)
    result = model.certify(new, LabelErrors(1), method=method)
    assert result.summary["unknown"] == len(new)
    assert result.to_frame()["reason"].str.contains("too far from the exact fit").any()
    assert model.coefficients(LabelErrors(1)).summary["robust"] == 0
    table = verifier.curve(model, new, LabelErrors(0), budgets=[0, 1, 2]).to_frame()
    assert (table["robust"] > 0).tolist() == (table["budget"] == 0).tolist()
    verifier.write_certificate(result, tmp_path / "proof")
    assert "exact fit" in "\n".join(Certificate(tmp_path / "proof").confirm())


@pytest.mark.parametrize("classes", [2, 3])
def test_robust_verdicts_survive_refits_by_an_imprecise_solver(classes):
    y, rows, new = np.arange(40) % classes, WIDE[:40, :12], WIDE_NEW[:, :12]
    fitted = RidgeClassifier(solver="lsqr", tol=0.008).fit(rows, y)
    result = from_sklearn(fitted, rows, y).certify(new, LabelErrors(1))
    changed = np.zeros(len(new), dtype=bool)
    for row, shift in np.ndindex(len(y), classes - 1):
        other = np.where(np.arange(len(y)) == row, (y + shift + 1) % classes, y)
        changed |= clone(fitted).fit(rows, other).predict(new) != fitted.predict(new)
    robust = (result.to_frame()["verdict"] == "robust").to_numpy()
    assert robust.sum() > 50
    assert not (robust & changed).any()


WAGES = pd.DataFrame({"wage": RANDOM.lognormal(3, 0.5, 61), "union": RANDOM.choice([0, 1], 61)})


@pytest.mark.parametrize("y", [WAGES.wage.shift(-1), WAGES.wage.diff(-1), WAGES.union.shift(-1)], ids=lambda y: y.name)
def test_a_later_value_of_a_feature_is_no_copy_of_it(y):
    rows, y = WAGES[:-1], y[:-1]
    fitted = Ridge().fit(rows, y)
    scores = from_sklearn(fitted, rows, y).certify(rows, LabelErrors(1, delta=1), epsilon=1).to_frame()["score"]
    np.testing.assert_allclose(scores, fitted.predict(rows))


@pytest.mark.parametrize(
    "y",
    [WAGES.wage, np.log(WAGES.wage), -WAGES.wage, WAGES.wage > 20, WAGES.union.map({0: "no", 1: "yes"})],
    ids=["itself", "logarithm", "negative", "bands", "words"],
)
def test_a_recoded_feature_is_a_copy(y):
    fitted = (Ridge() if y.dtype.kind == "f" else RidgeClassifier()).fit(WAGES, y)
    with pytest.raises(InputError, match=f"'{y.name}' of X holds the labels"):
        from_sklearn(fitted, WAGES, y)
