"""Logistic pipelines. The oracle is scikit-learn's own fit at a tight tolerance."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifier
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.class_weight import compute_sample_weight

from tests.estimators.loans import loans, pipeline, relabelled
from verifier import InputError, LabelErrors, from_sklearn

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")

X, Y, AMOUNTS = loans(200)
NEW = loans(12, seed=1)[0]
WEIGHTS = np.random.default_rng(0).integers(1, 4, len(X)).astype(float)
TIGHT = {"tol": 1e-12, "max_iter": 100_000}
PARAMETERS = LogisticRegression().get_params()


def spelled(**given):
    """A case for the versions of scikit-learn that have these parameters."""
    stands_alone = "penalty" in given or "l1_ratio" not in given or PARAMETERS.get("penalty") != "l2"
    absent = pytest.mark.skipif(not (given.keys() <= PARAMETERS.keys() and stands_alone), reason="another version's")
    return pytest.param(given, marks=absent, id=", ".join(f"{name}={value}" for name, value in given.items()))


def frame_of(fitted, budget=0, **options):
    return from_sklearn(fitted, X, Y, **options).certify(NEW, LabelErrors(budget)).to_frame()


@pytest.mark.parametrize(
    "given",
    [
        *(spelled(solver=name, C=0.3) for name in ("lbfgs", "newton-cg", "newton-cholesky", "sag", "saga")),
        spelled(solver="liblinear", C=0.3),
        spelled(solver="liblinear", C=0.3, dual=True),
        spelled(solver="liblinear", C=0.3, intercept_scaling=0.2),
        spelled(solver="liblinear", fit_intercept=False),
        spelled(fit_intercept=False),
        spelled(C=np.inf),
        spelled(penalty=None, C=0.01),
        spelled(penalty="l2", C=0.1),
        spelled(penalty="elasticnet", l1_ratio=0, solver="saga"),
        spelled(multi_class="multinomial", C=0.1),
    ],
)
def test_the_exact_fit_is_the_estimators_own_optimum(given):
    fitted = pipeline(LogisticRegression(random_state=0, **TIGHT, **given)).fit(X, Y)
    frame = frame_of(fitted)
    assert frame["probability"].tolist() == pytest.approx(fitted.predict_proba(NEW)[:, 1], abs=1e-6)
    assert frame["decision"].tolist() == fitted.predict(NEW).tolist()
    assert set(frame["verdict"]) == {"robust"}


@pytest.mark.parametrize("solver", ["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "saga"])
@pytest.mark.parametrize("sparse", [False, True])
def test_at_the_default_tol_it_is_the_tight_fit_that_is_certified(solver, sparse):
    fitted = pipeline(LogisticRegression(solver=solver, random_state=0), sparse=sparse).fit(X, Y)
    tight = clone(fitted).set_params(model__tol=1e-12, model__max_iter=100_000).fit(X, Y)
    shuffled = np.random.default_rng(0).permutation(len(X))
    result = from_sklearn(fitted, X.iloc[shuffled], Y.iloc[shuffled]).certify(NEW, LabelErrors(0))
    assert result.to_frame()["score"].tolist() == pytest.approx(tight.decision_function(NEW), abs=1e-5)
    assert result.summary["robust"] == len(NEW)


def test_a_decision_between_the_estimator_and_its_optimum_gets_no_verdict():
    fitted = pipeline(LogisticRegression(tol=1e-2)).fit(X, Y)
    tight = clone(fitted).set_params(model__tol=1e-12).fit(X, Y)
    between = (fitted.predict_proba(NEW[:1])[0, 1] + tight.predict_proba(NEW[:1])[0, 1]) / 2
    record = from_sklearn(fitted, X, Y).certify(NEW[:1], LabelErrors(0), cutoff=between).to_frame().iloc[0]
    assert record["verdict"] == "unknown"
    assert "the estimator decides" in record["reason"]


@pytest.mark.parametrize("solver", ["lbfgs", "liblinear", "saga"])
def test_one_other_label_is_told_from_the_solvers_error(solver):
    fitted = pipeline(LogisticRegression(solver=solver, random_state=0, max_iter=1_000)).fit(X, Y)
    other = Y.copy()
    other.iloc[0] = "denied" if Y.iloc[0] == "approved" else "approved"
    with pytest.raises(InputError, match="not what the estimator was fitted on"):
        from_sklearn(fitted, X, other)


def test_a_solver_far_from_its_optimum_gets_no_witness_that_a_refit_ignores():
    random = np.random.default_rng(0)
    rate, income = random.normal(12, 5, 312), random.lognormal(11, 0.5, 312)
    rows, labels = np.column_stack([rate, income]), (rate - 20) / 4 + random.logistic(size=312) > 0
    train, y, new = rows[:300], labels[:300], rows[300:]

    def certified(**given):
        fitted = LogisticRegression(solver="liblinear", **given).fit(train, y)
        return from_sklearn(fitted, train, y).certify(new, LabelErrors(5), cutoff=0.05).to_frame()

    rough, tight = certified(), certified(**TIGHT)
    fragile = tight["verdict"] == "fragile"
    assert rough["reason"][fragile].str.contains("too far from the exact fit").any()
    assert "fragile" not in set(rough["verdict"])
    assert (rough["fewest_errors_lower"].dropna() == 1).all()


def test_a_solver_that_ran_out_of_steps_is_refused_with_the_remedy():
    with pytest.raises(InputError, match="reached max_iter"):
        from_sklearn(pipeline(LogisticRegression(max_iter=1)).fit(X, Y), X, Y)


@pytest.mark.parametrize(
    "given",
    [
        spelled(penalty="l1", solver="liblinear"),
        spelled(penalty="elasticnet", l1_ratio=0.5, solver="saga"),
        spelled(l1_ratio=1, solver="liblinear"),
        spelled(l1_ratio=0.1, solver="saga"),
    ],
)
def test_an_l1_penalty_is_refused(given):
    with pytest.raises(InputError, match="L1 penalty"):
        frame_of(pipeline(LogisticRegression(**given)).fit(X, Y), hold_fixed=True)


def test_three_classes_averaged_fits_and_separable_data_are_refused():
    three = np.digitize(AMOUNTS, [0, 30])
    with pytest.raises(InputError, match="has 3 classes"):
        from_sklearn(pipeline(LogisticRegression()).fit(X, three), X, three)
    with pytest.raises(InputError, match="refit=True"):
        frame_of(pipeline(LogisticRegressionCV(Cs=2, cv=2, refit=False)).fit(X, Y), hold_fixed=True)
    line, sides = np.arange(6.0)[:, None], [0, 0, 0, 1, 1, 1]
    with pytest.raises(InputError, match="separable"):
        from_sklearn(LogisticRegression(C=np.inf).fit(line, sides), line, sides)


@pytest.mark.parametrize("given", [{}, {"solver": "liblinear", "intercept_scaling": 5}], ids=str)
def test_a_tuned_c_must_be_held_fixed(given):
    fitted = pipeline(LogisticRegressionCV(Cs=[0.05, 0.5], cv=2, **TIGHT, **given)).fit(X, Y)
    with pytest.raises(InputError, match="LogisticRegressionCV chose C = "):
        frame_of(fitted)
    found = frame_of(fitted, hold_fixed=True)["probability"]
    assert found.tolist() == pytest.approx(fitted.predict_proba(NEW)[:, 1], abs=1e-6)


@pytest.mark.parametrize("solver", ["lbfgs", "liblinear"])
@pytest.mark.parametrize("class_weight", ["balanced", {"approved": 3}], ids=str)
def test_class_weights_multiply_sample_weights(solver, class_weight):
    fitted = pipeline(LogisticRegression(solver=solver, class_weight=class_weight, **TIGHT))
    fitted.fit(X, Y, model__sample_weight=WEIGHTS)
    with pytest.raises(InputError, match="class_weight"):
        frame_of(fitted, sample_weight=WEIGHTS)
    found = frame_of(fitted, sample_weight=WEIGHTS, hold_fixed=True)["probability"]
    assert found.tolist() == pytest.approx(fitted.predict_proba(NEW)[:, 1], abs=1e-6)


def test_a_flipped_row_keeps_its_class_weight_as_the_result_says():
    fitted = pipeline(LogisticRegression(class_weight={"approved": 3}, **TIGHT)).fit(X, Y)
    result = from_sklearn(fitted, X, Y, hold_fixed=True).certify(NEW[:1], LabelErrors(3))
    assert any("keeps the class weight of its given label" in note for note in result.notes)
    held, other = compute_sample_weight({"approved": 3}, Y), relabelled(Y, result.witness(0, "upper"))
    refitted = pipeline(LogisticRegression(**TIGHT)).fit(X, other, model__sample_weight=held)
    reached = result.to_frame()["attained_probability_upper"][0]
    assert reached == pytest.approx(refitted.predict_proba(NEW[:1])[0, 1], abs=1e-4)


@pytest.mark.parametrize("positive", [None, "approved", "denied"])
@pytest.mark.parametrize(
    ("final", "wrapping"),
    [
        (LogisticRegression(**TIGHT), {"threshold": 0.08}),
        (LogisticRegression(**TIGHT), {"threshold": 0.9, "pos_label": "approved"}),
        (LogisticRegression(**TIGHT), {"threshold": 0.9, "response_method": "decision_function"}),
        (LogisticRegression(**TIGHT), {"pos_label": "approved"}),
        (RidgeClassifier(), {"threshold": 0.6, "pos_label": "approved"}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_a_fixed_threshold_is_the_default_rule(final, wrapping, positive):
    fitted = FixedThresholdClassifier(pipeline(final), **wrapping).fit(X, Y)
    result = from_sklearn(fitted, X, Y, positive=positive).certify(X, LabelErrors(0))
    assert result.to_frame()["decision"].tolist() == fitted.predict(X).tolist()
    assert result.settings["positive"] == (positive or wrapping.get("pos_label", "denied"))
    assert not any("If you meant" in note for note in result.notes)


def test_a_threshold_inside_the_pipeline_gives_way_to_one_that_is_asked_for():
    model = from_sklearn(pipeline(FixedThresholdClassifier(LogisticRegression(), threshold=0.08)).fit(X, Y), X, Y)
    assert model.certify(NEW, LabelErrors(0)).settings["cutoff"] == "0.08"
    assert model.certify(NEW, LabelErrors(0), cutoff="30%").settings["cutoff"] == "0.3"


@pytest.mark.parametrize("label", ["approved", "denied"])
def test_a_tuned_threshold_must_be_held_fixed(label):
    scoring, inner = make_scorer(fbeta_score, beta=3, pos_label=label), pipeline(LogisticRegression(**TIGHT))
    fitted = TunedThresholdClassifierCV(inner, scoring=scoring, cv=2, thresholds=10).fit(X, Y)
    with pytest.raises(InputError, match="chose the threshold"):
        frame_of(fitted)
    result = from_sklearn(fitted, X, Y, hold_fixed=True).certify(X, LabelErrors(0))
    assert result.to_frame()["decision"].tolist() == fitted.predict(X).tolist()
    assert (result.settings["positive"], float(result.settings["cutoff"])) == (label, fitted.best_threshold_)


@pytest.mark.parametrize("solver", ["lbfgs", "liblinear"])
def test_witnesses_change_a_tight_refit(solver):
    fitted = FixedThresholdClassifier(pipeline(LogisticRegression(solver=solver)), threshold=0.3).fit(X, Y)
    result = from_sklearn(fitted, X, Y).certify(NEW, LabelErrors(8))
    fragile = np.flatnonzero(result.to_frame()["verdict"] == "fragile")
    assert len(fragile) >= 2
    tight = clone(fitted).set_params(estimator__model__tol=1e-12)
    for place in fragile[:4]:
        case = NEW.iloc[[place]]
        assert tight.fit(X, relabelled(Y, result.witness(place))).predict(case) != fitted.predict(case)
