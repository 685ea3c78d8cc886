"""A lender's pipeline with scikit-learn's defaults, on 8,000 real loans, refitted on the witnesses."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.estimators.loans import relabelled
from verifier import LabelErrors, from_sklearn

WITNESSES = 50


def test_each_witness_changes_the_decision_of_the_pipeline_refitted_tightly(real_data):
    table = pd.read_csv(real_data / "lending" / "lending_club.csv.gz", index_col="loan")
    y = table.pop("bad")
    X, y, new = table[:8_000], y[:8_000], table[8_000:8_250]
    numbers = (StandardScaler(), make_column_selector(dtype_include="number"))
    prepare = make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown="ignore"))
    fitted = FixedThresholdClassifier(make_pipeline(prepare, LogisticRegression()), threshold=0.08).fit(X, y)
    result = from_sklearn(fitted, X, y).certify(new, LabelErrors(5))
    frame, decided = result.to_frame(), fitted.predict(new)
    assert (frame["decision"] == decided)[frame["verdict"] != "unknown"].all()
    fragile = np.flatnonzero(frame["verdict"] == "fragile")[:WITNESSES]
    assert len(fragile) == WITNESSES
    tight = {"solver": "newton-cholesky", "tol": 1e-12}
    precise = clone(fitted).set_params(**{f"estimator__logisticregression__{k}": v for k, v in tight.items()})
    robust = (frame["verdict"] == "robust").to_numpy()
    assert robust.any()
    for place in fragile:
        witness = result.witness(place)
        assert len(witness) == frame["fewest_errors_upper"][place] <= 5
        refitted = precise.fit(X, relabelled(y, witness))
        after, chances = refitted.predict(new), refitted.predict_proba(new)[:, 1]
        assert after[place] != decided[place]
        assert (after == decided)[robust].all()
        assert ((frame["probability_lower"] <= chances + 1e-9) & (chances - 1e-9 <= frame["probability_upper"])).all()
