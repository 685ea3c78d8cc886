"""An attained range that joins the general search with that by levels."""

import pandas as pd

import verifier


def test_a_computed_score_is_not_shown_as_one_end_of_an_attained_range():
    """No dataset that is found moves the slope of x from -17/2, which floats miss by 3e-7."""
    X = pd.DataFrame(
        {
            "x": [1, 0, 0, 1, 1, 1, 0, 1, 1],
            "d": [1, 0, 0, 1, 1, 0, 1, 1, 0],
            "z": [9998, 10000, 10002, 10002, 9999, 10002, 9999, 10001, 10002],
            "h": ["w", "u", "u", "u", "v", "v", "u", "u", "v"],
        }
    )
    model = verifier.fit(
        X, [8, -3, 4, 3, 1, 6, 1, 4, 4], task="regression", ridge=0, sample_weight=[0.5, 1, 0.5, 1, 0, 0, 1, 0, 3]
    )
    errors = verifier.SpuriousRows(1, where=[1, 1, 0, 1, 1, 1, 1, 1, 0])
    row = model.coefficients(errors, arithmetic="interval").to_frame().iloc[1]
    assert row.attained_lower == row.attained_upper == row.score
