"""An ordinary pipeline on 45,000 real applications, refitted on the witnesses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.estimators.loans import relabelled
from verifier import InputError, LabelErrors, from_sklearn

NUMBERS = ["loan_amount", "income", "loan_to_value_ratio", "property_value"]
WITNESSES = 50 if settings().max_examples > 100 else 2  # HYPOTHESIS_PROFILE=thorough


@pytest.fixture(scope="module")
def hmda(real_data):
    table = pd.read_csv(real_data / "hmda" / "hmda_2022_tx_sample.csv.gz", low_memory=False)
    table[NUMBERS] = table[NUMBERS].apply(pd.to_numeric, errors="coerce")
    y = table.pop("approved").map({0: "denied", 1: "approved"})
    prepare = ColumnTransformer(
        [("num", make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMBERS)],
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    X, y, new = table[:45_000], y[:45_000], table[45_000:45_500]
    return make_pipeline(prepare, RidgeClassifier()).fit(X, y), X, y, new


def test_each_witness_changes_the_pipelines_decision_and_needs_its_last_row(hmda):
    fitted, X, y, new = hmda
    assert fitted[-1].solver_ == "sparse_cg"
    result = from_sklearn(fitted, X, y).certify(new, LabelErrors("0.1%"))
    frame = result.to_frame()
    decided = frame["verdict"] != "unknown"
    assert decided.sum() >= 495
    assert (frame["decision"] == fitted.predict(new))[decided].all()
    # Half are the most fragile, and half are spread over the others, up to the least fragile.
    by_count, half = frame[decided].sort_values("fewest_errors").index, WITNESSES // 2
    chosen = [*by_count[:half], *by_count[np.linspace(len(by_count) - 1, half, half, dtype=int)]]
    assert len(set(chosen)) == WITNESSES
    precise = clone(fitted).set_params(ridgeclassifier__tol=1e-12)
    for position in chosen:
        witness = result.witness(position)
        for rows, changes in ((witness, True), (witness[:-1], False)):
            decision = precise.fit(X, relabelled(y, rows)).predict(new.iloc[[position]])
            assert (decision[0] != frame["decision"][position]) == changes


def test_one_other_label_in_45_000_is_told_from_the_solvers_error(hmda):
    fitted, X, y, _ = hmda
    other = y.copy()
    other.iloc[0] = "denied" if y.iloc[0] == "approved" else "approved"
    with pytest.raises(InputError, match="not what the estimator was fitted on"):
        from_sklearn(fitted, X, other)
