"""The oracle is scikit-learn itself: its own scores, and its own refits on changed labels."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier, RidgeClassifierCV, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PolynomialFeatures, StandardScaler

import verifier
from tests.estimators.loans import loans, pipeline, relabelled
from verifier import InputError, LabelErrors, from_sklearn
from verifier.certificate.check import Certificate

X, CLASSES, AMOUNTS = loans()
NEW = loans(25, seed=1)[0]
WEIGHTS = np.random.default_rng(2).integers(0, 4, len(X))
NUMBERS, NEW_NUMBERS = (frame[["income", "debt"]].fillna(50) for frame in (X, NEW))


@pytest.mark.parametrize("weights", [None, WEIGHTS, 3], ids=["unweighted", "weights", "one weight"])
@pytest.mark.parametrize(
    "final",
    [
        Ridge(alpha=2.5),
        Ridge(alpha=np.array([2.5]), fit_intercept=False),
        RidgeCV(alphas=[3.0]),
        LinearRegression(),
        RidgeClassifier(alpha=0.3),
        RidgeClassifier(class_weight={"approved": 2, "denied": 2}),
        RidgeClassifierCV(alphas=[3.0], cv=2),
    ],
    ids=repr,
)
def test_scores_are_the_estimators(final, weights):
    classifies = "Classifier" in type(final).__name__
    y = CLASSES if classifies else AMOUNTS
    each = np.full(len(X), weights) if weights is not None else None
    fitted = pipeline(clone(final)).fit(X, y, model__sample_weight=each)
    model = from_sklearn(fitted, X, y, sample_weight=weights)
    result = model.certify(NEW, LabelErrors(2, delta=None if classifies else 5), threshold=0)
    frame = result.to_frame()
    expected = fitted.decision_function(NEW) if classifies else fitted.predict(NEW)
    np.testing.assert_allclose(frame["score"], expected, rtol=1e-8, atol=1e-8)
    assert frame["id"].tolist() == NEW.index.tolist()
    assert result.summary["unknown"] == 0
    assert result.settings["estimator"]["held_fixed"] == []


@pytest.mark.parametrize("labels", [["no", "yes"], ["Yes", "no"], ["10", "9"], [True, False], ["b", "C", "a"]])
def test_verdicts_match_refitting_every_relabelling(labels):
    random, y = np.random.default_rng(len(str(labels))), np.resize(labels, 9)
    centres = np.array([[2, 0], [-2, 0], [0, 3]])[np.arange(9) % len(labels)]
    rows, new = centres + random.normal(size=(9, 2)), 2 * random.normal(size=(30, 2))
    fitted = make_pipeline(StandardScaler(), RidgeClassifier()).fit(rows, y)
    frame = from_sklearn(fitted, rows, y).certify(new, LabelErrors(1)).to_frame()
    changes, decided = np.zeros(len(new), dtype=bool), fitted.predict(new)
    for row, label in itertools.product(range(9), labels):
        if label != y[row]:
            other = y.copy()
            other[row] = label
            changes |= clone(fitted).fit(rows, other).predict(new) != decided
    assert frame["decision"].tolist() == decided.tolist()
    assert frame["verdict"].tolist() == np.where(changes, "fragile", "robust").tolist()
    assert 0 < changes.sum() < len(new)


def test_naming_the_first_class_positive_turns_scores_and_direction_round():
    fitted = pipeline(RidgeClassifier()).fit(X, CLASSES)
    with pytest.raises(InputError, match="positive="):
        from_sklearn(fitted, X, CLASSES).certify(NEW, LabelErrors(3, direction="promote"))
    result = from_sklearn(fitted, X, CLASSES, positive="approved").certify(NEW, LabelErrors(3, direction="promote"))
    frame = result.to_frame()
    np.testing.assert_allclose(frame["score"], -fitted.decision_function(NEW), atol=1e-10)
    assert frame["decision"].tolist() == fitted.predict(NEW).tolist()
    position = int(frame["fewest_errors"].idxmin())
    witness = result.witness(position)
    assert set(witness["new"]) == {"approved"}
    assert clone(fitted).fit(X, relabelled(CLASSES, witness)).predict(NEW)[position] != frame["decision"][position]


def test_a_reachable_tie_that_the_estimator_gives_to_the_other_class_is_not_robust():
    rows, y = np.ones((4, 1)), np.array(["b", "b", "b", "a"])
    fitted = RidgeClassifier(alpha=4, fit_intercept=False).fit(rows, y)
    assert clone(fitted).fit(rows, ["a", "b", "b", "a"]).predict([[1]]) != fitted.predict([[1]])
    assert from_sklearn(fitted, rows, y, positive="a").certify([[1]], LabelErrors(1)).summary["robust"] == 0


@pytest.mark.parametrize("method", ["exact", "box"])
@pytest.mark.parametrize("classes", [2, 3])
def test_what_the_estimator_decides_differently_is_unknown_and_still_checks(classes, method, tmp_path):
    y = CLASSES if classes == 2 else pd.qcut(AMOUNTS, 3, labels=["low", "mid", "top"]).astype(str)
    new = loans(80, seed=3)[0]
    rough = pipeline(RidgeClassifier(max_iter=1), sparse=True).fit(X, y)
    differs = rough.predict(new) != pipeline(RidgeClassifier()).fit(X, y).predict(new)
    assert differs.any()
    with pytest.raises(InputError, match=r"sparse_cg.*stopped early.*tol=1e-12"):
        from_sklearn(rough, X, y)
    result = from_sklearn(rough, X, y, tolerance=5).certify(new, LabelErrors(0), method=method)
    frame = result.to_frame()
    assert frame["verdict"].tolist() == np.where(differs, "unknown", "robust").tolist()
    assert frame["reason"][differs].str.startswith("the estimator decides").all()
    assert frame["decision"][~differs].tolist() == rough.predict(new)[~differs].tolist()
    assert result.witness(int(differs.argmax())) is None
    verifier.write_certificate(result, tmp_path / "proof")
    assert "The guarantee is for the exact fit" in "\n".join(Certificate(tmp_path / "proof").confirm())


def test_amounts_and_signs_are_held_against_the_estimator_too():
    fitted = Ridge().fit(NUMBERS, AMOUNTS)
    exact = fitted.predict(NEW_NUMBERS)
    fitted.intercept_ += 0.5
    model, errors = from_sklearn(fitted, NUMBERS, AMOUNTS, tolerance=1), LabelErrors(0, delta=1)
    verdicts = model.certify(NEW_NUMBERS, errors, threshold=exact[3] + 0.25).to_frame()["verdict"]
    assert verdicts[3] == "unknown"
    assert model.certify(NEW_NUMBERS, errors, epsilon=0.4).summary["robust"] == 0
    assert model.certify(NEW_NUMBERS, errors, epsilon=0.6).summary["robust"] == len(NEW)
    fitted.coef_[0] *= -1
    signs = from_sklearn(fitted, NUMBERS, AMOUNTS, tolerance=1e6).coefficients(errors).to_frame()
    assert signs["verdict"].tolist() == ["robust", "unknown", "robust"]


def test_a_score_within_the_estimators_rounding_of_the_threshold_is_not_robust():
    fitted = Ridge().fit(NUMBERS, AMOUNTS)
    model = from_sklearn(fitted, NUMBERS, AMOUNTS)
    for row, score in enumerate(fitted.predict(NEW_NUMBERS)[:5]):
        result = model.certify(NEW_NUMBERS, LabelErrors(0, delta=1), threshold=score)
        assert result.to_frame()["verdict"][row] == "unknown"


def test_a_mismatch_that_only_a_decision_shows_is_refused():
    rows = np.column_stack([NUMBERS, np.zeros(len(X))])
    fitted = Ridge().fit(rows, AMOUNTS)
    fitted.coef_[2] = 1
    with pytest.raises(InputError, match=r"row 1 .* of the decisions"):
        from_sklearn(fitted, rows, AMOUNTS).certify([[50, 9, 0], [50, 9, 1]], LabelErrors(1, delta=1), epsilon=1)


def test_sparse_and_float32_fits_are_accepted_and_say_so():
    for fitted, rows, new, cause in [
        (pipeline(RidgeClassifier(tol=1e-3), sparse=True), X, NEW, "sparse_cg"),
        (RidgeClassifier(), sparse.csr_array(NUMBERS), sparse.coo_array(NEW_NUMBERS), "exact fit"),
        (RidgeClassifier(), NUMBERS.astype("float32"), NEW_NUMBERS.astype("float32"), "exact fit"),
    ]:
        result = from_sklearn(fitted.fit(rows, CLASSES), rows, CLASSES).certify(new, LabelErrors(1))
        assert result.to_frame()["decision"].tolist() == fitted.predict(new).tolist()
        assert cause in " ".join(result.notes)
        with pytest.raises(InputError, match="tolerance is 0"):
            from_sklearn(fitted, rows, CLASSES, tolerance=0)


def test_badly_conditioned_columns_are_compared_in_exact_arithmetic():
    rows = np.column_stack([np.arange(30.0), np.arange(30.0) + 1e-5 * (np.arange(30) % 3)])
    y = 2 * rows[:, 0] + np.arange(30) % 3
    fitted = Ridge(alpha=0, solver="svd").fit(rows, y)
    frame = from_sklearn(fitted, rows, y).certify(rows[:3], LabelErrors(0, delta=0), epsilon=1).to_frame()
    np.testing.assert_allclose(frame["score"], y[:3], atol=1e-6)


def test_the_encoder_has_its_say_on_unseen_categories():
    odd = NEW.head(2).assign(branch=["mars", "north"])
    fitted = pipeline(RidgeClassifier()).fit(X, CLASSES)
    frame = from_sklearn(fitted, X, CLASSES).certify(odd, LabelErrors(1)).to_frame()
    np.testing.assert_allclose(frame["score"], fitted.decision_function(odd), atol=1e-10)
    strict = pipeline(RidgeClassifier(), text=OneHotEncoder()).fit(X, CLASSES)
    with pytest.raises(InputError, match="mars"):
        from_sklearn(strict, X, CLASSES).certify(odd, LabelErrors(1))
    free = from_sklearn(pipeline(LinearRegression()).fit(X, AMOUNTS), X, AMOUNTS)
    verdicts = free.certify(odd, LabelErrors(0, delta=1), epsilon=1).to_frame()["verdict"]
    assert verdicts.tolist() == ["unknown", "robust"]


def test_coefficients_keep_the_pipelines_names():
    fitted = pipeline(Ridge()).fit(X, AMOUNTS)
    frame = from_sklearn(fitted, X, AMOUNTS).coefficients(LabelErrors(1, delta=5)).to_frame()
    assert frame["id"].tolist() == ["(intercept)", *fitted[:-1].get_feature_names_out()]
    np.testing.assert_allclose(frame["score"], [fitted[-1].intercept_, *fitted[-1].coef_], atol=1e-8)
    nameless = ColumnTransformer(
        [("log", FunctionTransformer(np.log1p), ["debt"]), ("cat", OneHotEncoder(), ["branch"])]
    )
    names = from_sklearn(make_pipeline(nameless, Ridge()).fit(X, AMOUNTS), X, AMOUNTS).coefficient_names
    assert names[1:3] == ("log__debt", "cat__branch_east")
    assert from_sklearn(Ridge().fit(NUMBERS, AMOUNTS), NUMBERS, AMOUNTS).coefficient_names[1:] == ("income", "debt")


def test_nested_pipelines_frame_output_and_a_column_of_y():
    inner = Pipeline([("idle", "passthrough"), ("square", PolynomialFeatures()), ("model", Ridge())])
    fitted = make_pipeline(StandardScaler(), inner).set_output(transform="pandas").fit(NUMBERS, AMOUNTS.to_frame())
    model = from_sklearn(fitted, NUMBERS, AMOUNTS.to_frame())
    assert "income debt" in model.coefficient_names
    frame = model.certify(NEW[["branch", "debt"]].join(NEW_NUMBERS["income"]), LabelErrors(1, delta=1), epsilon=1)
    np.testing.assert_allclose(frame.to_frame()["score"], fitted.predict(NEW_NUMBERS).ravel())


def test_one_row_or_none():
    fitted = pipeline(RidgeClassifier()).fit(X, CLASSES)
    model = from_sklearn(fitted, X, CLASSES)
    for row in (NEW.iloc[1], NEW.iloc[1].to_dict(), NEW.iloc[[1]]):
        assert model.certify(row, LabelErrors(1)).to_frame()["score"][0] == pytest.approx(
            fitted.decision_function(NEW)[1]
        )
    assert len(model.certify(NEW.head(0), LabelErrors(1))) == 0


def test_the_model_shares_nothing_with_the_caller():
    rows, new = NUMBERS.to_numpy(copy=True), NEW_NUMBERS.to_numpy(copy=True)
    fitted = make_pipeline(StandardScaler(copy=False), RidgeClassifier()).fit(rows.copy(), CLASSES)
    expected = fitted.decision_function(new.copy())
    model = pickle.loads(pickle.dumps(from_sklearn(fitted, rows, CLASSES)))
    fitted.fit(new.copy(), CLASSES[:25])
    result = model.certify(new, LabelErrors(1))
    np.testing.assert_allclose(result.to_frame()["score"], expected, atol=1e-10)
    assert (rows == NUMBERS.to_numpy()).all()
    assert (new == NEW_NUMBERS.to_numpy()).all()
    assert json.loads(json.dumps(result.settings))["estimator"]["name"] == "RidgeClassifier"


def test_corrected_labels_and_another_penalty_are_for_the_refitted_pipeline():
    fitted = pipeline(RidgeClassifier()).fit(X, CLASSES)
    model = from_sklearn(fitted, X, CLASSES)
    before = model.certify(NEW, LabelErrors(1))
    position = int(before.to_frame()["fewest_errors"].idxmin())
    witness = before.witness(position)
    corrected = verifier.with_verified(model, dict(zip(witness["id"], witness["new"], strict=True)))
    after = corrected.certify(NEW, LabelErrors(1))
    again = clone(fitted).fit(X, relabelled(CLASSES, witness))
    assert again.predict(NEW)[position] != fitted.predict(NEW)[position]
    assert after.to_frame()["decision"].tolist() == again.predict(NEW).tolist()
    assert after.settings["estimator"]["largest_difference"] is None
    assert "not for the estimator as it was given" in " ".join(after.settings["assumptions"])
    assert model.certify(NEW, LabelErrors(1)).settings == before.settings


def test_a_curve_never_counts_what_the_estimator_decides_differently():
    new = loans(80, seed=3)[0]
    rough = pipeline(RidgeClassifier(max_iter=1), sparse=True).fit(X, CLASSES)
    differs = rough.predict(new) != pipeline(RidgeClassifier()).fit(X, CLASSES).predict(new)
    table = verifier.curve(from_sklearn(rough, X, CLASSES, tolerance=5), new, budgets=[0]).to_frame()
    assert set(table["robust"]) == {len(new) - differs.sum()} != {len(new)}


def test_a_bare_estimator_takes_errors_beyond_labels():
    fitted = RidgeClassifier().fit(NUMBERS, CLASSES)
    result = from_sklearn(fitted, NUMBERS, CLASSES).certify(NEW_NUMBERS, verifier.SpuriousRows(4))
    position = result.to_frame()["verdict"].tolist().index("fragile")
    removed = result.witness(position)["id"]
    again = clone(fitted).fit(NUMBERS.drop(removed), CLASSES.drop(removed))
    assert again.predict(NEW_NUMBERS)[position] != fitted.predict(NEW_NUMBERS)[position]
    assert "The guarantee is for the exact fit" in " ".join(result.settings["assumptions"])


def test_on_a_cluster_the_estimator_still_has_its_say():
    from distributed import Client

    new = loans(80, seed=3)[0]
    model = from_sklearn(pipeline(RidgeClassifier(max_iter=1), sparse=True).fit(X, CLASSES), X, CLASSES, tolerance=5)
    local = model.certify(new, LabelErrors(2))
    assert local.summary["unknown"] > 0
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, n_workers=1, **loopback) as client:
        pd.testing.assert_frame_equal(model.certify(new, LabelErrors(2), client=client).to_frame(), local.to_frame())
