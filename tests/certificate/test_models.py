"""Certificates for models that `fit` alone does not make: from scikit-learn, and with verified labels."""

import pytest
from sklearn.linear_model import Ridge, RidgeClassifier, RidgeClassifierCV

import verifier
from tests.certificate.oracle import Draft, falsehood
from tests.certificate.test_writer import APPROVED, LOANS
from tests.estimators.loans import loans, pipeline
from verifier.certificate import check

X, CLASSES, AMOUNTS = loans(40)
GRADES = (AMOUNTS.rank() // 14).map({0: "c", 1: "a", 2: "b"})


def confirmed(result, folder):
    verifier.write_certificate(result, folder)
    lines = check.Certificate(folder).confirm()
    assert "{robust} robust, {fragile} fragile, {unknown} unknown".format(**result.summary) in lines[-1]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("estimator", "y", "options", "says"),
    [
        (pipeline(RidgeClassifier()), CLASSES, {}, "The features are the output of the pipeline"),
        (pipeline(RidgeClassifier(), sparse=True), CLASSES, {"positive": "approved"}, "opposite sign"),
        (pipeline(RidgeClassifier(class_weight={"denied": 3})), CLASSES, {"hold_fixed": True}, "weighted by 'weight'"),
        (pipeline(RidgeClassifierCV()), CLASSES, {"hold_fixed": True}, "Assumed: 'Held fixed: "),
        (pipeline(RidgeClassifier()), GRADES, {}, "The highest class score decides"),
        (pipeline(Ridge()), AMOUNTS, {}, "may move by -5 to 5"),
    ],
)
def test_a_pipeline(tmp_path, estimator, y, options, says):
    model, new = verifier.from_sklearn(estimator.fit(X, y), X, y, **options), loans(4, seed=1)[0]
    amounts = y is AMOUNTS
    result = model.certify(new, verifier.LabelErrors(2, delta=5 if amounts else None), epsilon=1 if amounts else None)
    assert says in confirmed(result, tmp_path)
    if not amounts:
        assert [claim["decision"] for claim in Draft.read(tmp_path).top["decisions"]] == list(estimator.predict(new))


@pytest.mark.parametrize("where", [None, [True, True, False, True, True, False]])
def test_verified_classes_are_shown_beside_the_given_ones(tmp_path, where):
    model = verifier.with_verified(verifier.fit(LOANS, APPROVED), {0: "confirmed", 3: "yes"})
    printed = confirmed(model.certify(LOANS, verifier.LabelErrors(1, where=where)), tmp_path)
    assert "The 2 labels in 'verified_label' are right; 1 replace the given ones." in printed
    assert f"Up to 1 of the {2 if where else 4} labels" in printed
    draft = Draft.read(tmp_path)
    assert (draft.train["label"], draft.train["verified_label"]) == (APPROVED, ["yes", "", "", "yes", "", ""])
    assert falsehood(draft) is None


def test_verified_amounts(tmp_path):
    model = verifier.with_verified(verifier.fit(LOANS, [5, 4, 4, 2, 1, 0], task="regression"), {1: 0.1, 5: 0})
    confirmed(model.coefficients(verifier.LabelErrors(2, delta=1)), tmp_path)
    draft = Draft.read(tmp_path)
    assert draft.train["verified_label"] == ["", "0.1", "", "", "", "0"]
    assert falsehood(draft) is None
