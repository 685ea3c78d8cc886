"""An ordinary pipeline on 45,000 real applications, refitted on the witnesses."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.estimators.loans import relabelled
from verifier import LabelErrors, from_sklearn

NUMBERS = ["loan_amount", "income", "loan_to_value_ratio", "property_value"]
WHOLE_EVERY = 1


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


def test_each_of_50_witnesses_changes_the_pipelines_decision_and_needs_its_last_row(hmda, tmp_path):
    fitted, X, y, new = hmda
    assert fitted[-1].solver_ == "sparse_cg"
    result = from_sklearn(fitted, X, y).certify(new, LabelErrors("0.1%"))
    frame = result.to_frame()
    decided = frame["verdict"] != "unknown"
    assert decided.sum() >= 495
    assert (frame["decision"] == fitted.predict(new))[decided].all()
    by_count = frame[decided].sort_values("fewest_errors").index
    # The preprocessing ignores the labels, as the whole refits at the end confirm, so the others reuse its output.
    precise = clone(fitted).set_params(ridgeclassifier__tol=1e-12)
    columns, new_columns = fitted[:-1].transform(X), fitted[:-1].transform(new)
    chosen = [*by_count[:25], *by_count[np.linspace(25, len(by_count) - 1, 25, dtype=int)]]
    for place, position in enumerate(chosen):
        witness = result.witness(position)
        for rows, changes in ((witness, True), (witness[:-1], False)):
            labels = relabelled(y, rows)
            if place % WHOLE_EVERY == 0:
                decision = precise.fit(X, labels).predict(new.iloc[[position]])
            else:
                decision = clone(precise[-1]).fit(columns, labels).predict(new_columns[[position]])
            assert (decision[0] != frame["decision"][position]) == changes
