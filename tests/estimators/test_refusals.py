import json

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.linear_model import (
    Lasso,
    LinearRegression,
    Ridge,
    RidgeClassifier,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.utils import all_estimators
from sklearn.utils.class_weight import compute_sample_weight

import verifier
from tests.estimators.loans import loans, pipeline
from verifier import InputError, LabelErrors, from_sklearn
from verifier.adapters.sklearn.leaks import BLIND_TO_LABELS
from verifier.certificate.check import Certificate

X, CLASSES, AMOUNTS = loans()
NEW = loans(10, seed=1)[0]
NUMBERS = X[["income", "debt"]].fillna(50)
THREE = np.resize(["a", "b", "c"], len(X))


class Homemade(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def transform(self, X):
        return np.nan_to_num(np.asarray(X))


class OwnScaler(StandardScaler):
    pass


class OwnRidge(Ridge):
    pass


class OwnPipeline(Pipeline):
    pass


def imputed(*steps):
    return make_pipeline(SimpleImputer(), *steps)


LEAKS = {
    "chose alpha = ": pipeline(RidgeClassifierCV()),
    "class_weight='balanced'": pipeline(RidgeClassifier(class_weight="balanced")),
    "class_weight took": pipeline(RidgeClassifier(class_weight={"approved": 3})),
    "prepare__cat.*TargetEncoder": pipeline(RidgeClassifier(), text=TargetEncoder(cv=KFold(3))),
    "prepare__num__featureunion__selectkbest": pipeline(
        RidgeClassifier(), numbers=imputed(make_union(StandardScaler(), SelectKBest(k=1)))
    ),
    "columntransformer__remainder.*SelectKBest": make_pipeline(
        ColumnTransformer([("out", "drop", ["branch", "income"])], remainder=SelectKBest(k=1)), RidgeClassifier()
    ),
    "SelectKBest": pipeline(make_pipeline(SelectKBest(k=3), RidgeClassifier())),
    "TargetEncoder": pipeline(RidgeClassifier(), text=FrozenEstimator(TargetEncoder().fit(X[["branch"]], CLASSES))),
    "Homemade.*may have learned": pipeline(RidgeClassifier(), numbers=Homemade()),
    "OwnScaler": pipeline(RidgeClassifier(), numbers=imputed(OwnScaler())),
    "GridSearchCV chose model__alpha": GridSearchCV(pipeline(RidgeClassifier()), {"model__alpha": [1, 9]}, cv=2),
    "GridSearchCV chose alpha": pipeline(GridSearchCV(RidgeClassifier(), {"alpha": [1, 9]}, cv=2)),
}


@pytest.mark.parametrize("cause", LEAKS)
def test_what_was_learned_from_the_labels_is_refused_or_stated(cause, tmp_path):
    fitted = clone(LEAKS[cause]).fit(X, CLASSES)
    with pytest.raises(InputError, match=f"{cause}.*hold_fixed=True"):
        from_sklearn(fitted, X, CLASSES)
    model = from_sklearn(fitted, X, CLASSES, hold_fixed=True)
    decisions = model.certify(NEW, LabelErrors(2))
    np.testing.assert_allclose(decisions.to_frame()["score"], fitted.decision_function(NEW), atol=1e-8)
    for result in (model.coefficients(LabelErrors(2)), decisions):
        (held,) = (sentence for sentence in result.settings["assumptions"] if sentence.startswith("Held fixed"))
        assert held in result.notes
    verifier.write_certificate(decisions, tmp_path / "proof")
    assert held in json.loads((tmp_path / "proof" / "certificate.json").read_text())["assumptions"]
    assert "Held fixed" in "\n".join(Certificate(tmp_path / "proof").confirm())


def test_class_weights_given_as_sample_weights():
    weights = compute_sample_weight("balanced", CLASSES)
    fitted = RidgeClassifier().fit(NUMBERS, CLASSES, sample_weight=weights)
    with pytest.raises(InputError, match="sample_weight is the same within each class"):
        from_sklearn(fitted, NUMBERS, CLASSES, sample_weight=weights)


def test_the_label_among_the_features_matters_only_if_it_is_read():
    table = X.assign(limit=AMOUNTS)
    assert from_sklearn(pipeline(Ridge()).fit(table, AMOUNTS), table, AMOUNTS).task == "regression"
    table = NUMBERS.assign(copy=AMOUNTS)
    with pytest.raises(InputError, match="'copy' of X holds the labels"):
        from_sklearn(make_pipeline(StandardScaler(), Ridge()).fit(table, AMOUNTS), table, AMOUNTS)
    with pytest.raises(InputError, match="'2' of X holds the labels"):
        from_sklearn(Ridge().fit(table.to_numpy(), AMOUNTS), table.to_numpy(), AMOUNTS)


@pytest.mark.filterwarnings("ignore")
def test_a_ridge_solver_on_singular_equations_is_not_taken_for_other_data():
    rows = NUMBERS.to_numpy()[:, [0, 0, 1]]
    fitted = Ridge(alpha=0).fit(rows, AMOUNTS)
    fitted.coef_[0] += 0.01  # such a solver's error depends on the machine
    with pytest.raises(InputError, match="alpha above 0, or LinearRegression"):
        from_sklearn(fitted, rows, AMOUNTS)


def test_a_target_encoder_that_cannot_be_repeated():
    fitted = pipeline(RidgeClassifier(), text=TargetEncoder()).fit(X, CLASSES)
    with pytest.raises(InputError, match="without a seed"):
        from_sklearn(fitted, X, CLASSES, hold_fixed=True)


@pytest.mark.filterwarnings("ignore")
def test_every_trusted_transformer_ignores_the_labels():
    from sklearn.feature_extraction import text

    known = dict(all_estimators()) | vars(text)
    rows = np.random.default_rng(0).integers(1, 6, (40, 4)).astype(float)
    inputs = {"Vectorizer": [f"w{a:g} w{b:g}" for a, b, *_ in rows], "KernelCenterer": rows @ rows.T}
    inputs |= dict.fromkeys(["DictVectorizer", "FeatureHasher"], tuple({"a": a} for a in rows[:, 0]))
    for name in sorted(BLIND_TO_LABELS):
        step = known[name]()
        small = {"random_state": 0, "n_components": 2, "n_features": 8, "max_iter": 3}
        step.set_params(**{key: value for key, value in small.items() if key in step.get_params()})
        data = inputs.get(name, inputs["Vectorizer"] if name.endswith("Vectorizer") else rows)
        first, second = (clone(step).fit_transform(data, y) for y in (np.arange(40) % 2, np.arange(40) // 20))
        assert (first != second).sum() == 0, name


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (make_pipeline(StandardScaler(), Lasso()), AMOUNTS, "Lasso is not supported"),
        (make_pipeline(StandardScaler()), AMOUNTS, "StandardScaler is not supported"),
        (TransformedTargetRegressor(Ridge()), AMOUNTS, "transformed y"),
        (OwnRidge(), AMOUNTS, "subclass of Ridge"),
        (OwnPipeline([("model", Ridge())]), AMOUNTS, "subclass of Pipeline"),
        (Ridge(positive=True), AMOUNTS, "positive=False"),
        (LinearRegression(positive=True), AMOUNTS, "positive=False"),
        (Ridge(), np.column_stack([AMOUNTS, AMOUNTS]), "2 columns of y"),
        (RidgeCV(alpha_per_target=True), np.column_stack([AMOUNTS, AMOUNTS]), "2 columns of y"),
        (RidgeClassifier(), np.column_stack([AMOUNTS > 0, AMOUNTS > 9, AMOUNTS > 20]), "3 columns of y"),
        (RidgeClassifier(alpha=np.array([1.0, 2, 3])), THREE, "different alpha"),
        (RidgeClassifier(), np.resize(["yes", "Yes", "no"], len(X)), "letter case"),
        (GridSearchCV(Ridge(), {"alpha": [1]}, refit=False), AMOUNTS, "refit=True"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_estimators_even_when_held_fixed(estimator, y, message):
    with pytest.raises(InputError, match=message):
        from_sklearn(clone(estimator).fit(NUMBERS, y), NUMBERS, y, hold_fixed=True)


@pytest.mark.parametrize("estimator", [Ridge(), pipeline(RidgeCV()), Ridge, None, "model.pkl"], ids=repr)
def test_something_that_is_not_a_fitted_estimator(estimator):
    with pytest.raises(InputError, match="fitted"):
        from_sklearn(estimator, X, AMOUNTS)


@pytest.mark.parametrize("sparse", [False, True])
def test_data_that_it_was_not_fitted_on(sparse):
    weights = np.linspace(1, 1.2, len(X))
    fitted = pipeline(RidgeClassifier(), sparse=sparse).fit(X, CLASSES, model__sample_weight=weights)
    one_changed = CLASSES.copy()
    one_changed.iloc[5] = "denied" if CLASSES.iloc[5] == "approved" else "approved"
    for rows, y, given in [(X, one_changed, weights), (X, CLASSES, None), (X[1:], CLASSES[1:], weights[1:])]:
        with pytest.raises(InputError, match="not what the estimator was fitted on"):
            from_sklearn(fitted, rows, y, sample_weight=given)
    assert from_sklearn(fitted, X[::-1], CLASSES[::-1], sample_weight=weights[::-1]).task == "classification"


def test_bad_arguments():
    fitted = pipeline(RidgeClassifier()).fit(X, CLASSES)
    for rows, y, options, message in [
        (X, CLASSES == "approved", {}, "was fitted on 'approved', 'denied'"),
        (X, CLASSES[1:], {}, "119 values for 120"),
        (X.drop(columns="debt"), CLASSES, {}, "debt"),
        (fitted[:-1].transform(X), CLASSES, {}, "cannot go through the estimator"),
        (None, CLASSES, {}, "cannot go through the estimator"),
        (X, CLASSES, {"tolerance": -1}, "0 or more"),
        (X, CLASSES, {"hold_fixed": "no"}, "True or False"),
        (X, CLASSES, {"positive": "maybe"}, "maybe"),
    ]:
        with pytest.raises(InputError, match=message):
            from_sklearn(fitted, rows, y, **options)


def test_columns_of_very_different_size():
    rows, y = np.array([[0, 0], [1e8, 0], [0, 1], [1e8, 1]]), [0, 0, 1, 1]
    fitted = LinearRegression().fit(rows, y)
    if fitted.rank_ == 2:
        pytest.skip("this release of scikit-learn keeps the small column")
    with pytest.raises(InputError, match=r"took 1 of the independent directions.*StandardScaler"):
        from_sklearn(fitted, rows, y)


@pytest.mark.parametrize("solver", ["sparse_cg", "lsqr"])
def test_an_iterative_fit_of_several_classes_is_told_from_other_data(solver):
    fitted = pipeline(RidgeClassifier(solver=solver, tol=1e-3), sparse=True).fit(X, THREE)
    assert from_sklearn(fitted, X[::-1], THREE[::-1]).classes == ("a", "b", "c")
    with pytest.raises(InputError, match="not what the estimator was fitted on"):
        from_sklearn(fitted, X, np.concatenate([["b"], THREE[1:]]))


def test_an_imputer_that_draws_at_random():
    fitted = make_pipeline(IterativeImputer(sample_posterior=True, max_iter=1), Ridge()).fit(NUMBERS, AMOUNTS)
    with pytest.raises(InputError, match="sample_posterior=False"):
        from_sklearn(fitted, NUMBERS, AMOUNTS, hold_fixed=True)


@pytest.mark.parametrize(
    "errors",
    [verifier.FeatureErrors({"debt": 1}), verifier.MissingRows(2), [LabelErrors(1), verifier.SpuriousRows(2)]],
    ids=["features", "missing", "spurious"],
)
def test_errors_that_would_change_the_preprocessing(errors):
    fitted = make_pipeline(StandardScaler(), RidgeClassifier()).fit(NUMBERS, CLASSES)
    model = from_sklearn(fitted, NUMBERS, CLASSES)
    for ask in (lambda: model.certify(NUMBERS.head(), errors), lambda: model.coefficients(errors)):
        with pytest.raises(InputError, match=r"preprocessing.*verifier\.fit"):
            ask()
