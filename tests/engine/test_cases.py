"""Small inputs that other tools get wrong, each with its answer worked out by hand."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import verifier
from verifier import LabelErrors

EXACT = ["auto", "rational"]
pytestmark = pytest.mark.parametrize("arithmetic", EXACT)


def only(result):
    (row,) = result.to_frame().to_dict("records")
    return row


def test_a_flip_that_lands_on_zero_changes_a_positive_decision(arithmetic):
    model = verifier.fit([[1, 0]] * 4 + [[0, 1]], [1, 1, 1, -1, 1], intercept=False)
    row = only(model.certify([[1, 0]], LabelErrors(1), arithmetic=arithmetic))
    assert (row["verdict"], row["fewest_errors"], row["lower"]) == ("fragile", 1, 0)


def test_a_score_of_exactly_zero_is_negative_and_one_flip_changes_it(arithmetic):
    model = verifier.fit(np.empty((6, 0)), [1, 1, 1, -1, -1, -1])
    row = only(model.certify(np.empty((1, 0)), LabelErrors(1), arithmetic=arithmetic))
    assert (row["decision"], row["score"], row["fewest_errors"]) == (-1, 0, 1)


def test_a_flip_that_lands_on_zero_leaves_a_negative_decision(arithmetic):
    model = verifier.fit(np.empty((4, 0)), [-1, -1, -1, 1])
    row = only(model.certify(np.empty((1, 0)), LabelErrors(1), arithmetic=arithmetic))
    assert (row["verdict"], row["upper"], row["fewest_errors"]) == ("robust", 0, 2)


def test_one_sided_errors_use_the_upper_end_where_z_is_negative(arithmetic):
    model = verifier.fit([[-2], [1]], [-1, 1], ridge=0, intercept=False)
    result = model.certify([[5]], LabelErrors(1), arithmetic=arithmetic)
    row = only(result)
    assert (row["score"], row["lower"], row["verdict"]) == (pytest.approx(3), pytest.approx(-1), "fragile")
    assert result.witness(0).to_dict("records") == [{"row": 0, "id": "0", "old": -1, "new": 1}]


def test_columns_of_very_different_size(arithmetic):
    model = verifier.fit([[0, 0], [1e8, 0], [0, 1], [1e8, 1]], [0, 0, 1, 1], task="regression", ridge=0)
    row = only(model.certify([[0, 1]], LabelErrors(0, delta=1), epsilon=1, arithmetic=arithmetic))
    assert row["lower"] <= 1 <= row["upper"]
    assert row["score"] == pytest.approx(1, abs=1e-12)


def test_money_beside_a_flag(arithmetic):
    amount, flag = 1e7 * np.array([2, 3, 4, 3, 3, 2, 4]), np.array([0, 0, 0, 0, 0, 1, 1])
    model = verifier.fit(np.column_stack([np.ones(7), amount, flag]), 1 - 2 * flag, intercept=False)
    row = only(model.certify([[1, 3e7, 1]], LabelErrors(1), arithmetic=arithmetic))
    assert (row["score"], row["fewest_errors"]) == (pytest.approx(-0.425, abs=5e-4), 1)


def test_collinear_columns_determine_some_decisions_only(arithmetic):
    model = verifier.fit([[0, 2], [1, 3], [2, 4], [3, 5]], [0, 1, 1, 3], task="regression", ridge=0)
    frame = model.certify([[4, 6], [4, 0]], LabelErrors(1, delta=1), epsilon=5, arithmetic=arithmetic).to_frame()
    assert frame.verdict.tolist() == ["robust", "unknown"]
    assert frame.score[0] == pytest.approx(3.5)
    assert frame.loc[1, ["decision", "score", "lower", "upper", "fewest_errors"]].isna().all()
    assert frame.reason[1] == "the training data does not determine this decision"


def test_a_column_that_is_the_sum_of_two_as_typed_is_collinear(arithmetic):
    X = [[0.1, 0.2, 0.3], [0.7, 0.1, 0.8], [0.4, 0.9, 1.3], [1.1, 2.2, 3.3], [0.5, 0.5, 1.0]]
    model = verifier.fit(X, [0, 1, 0, 1, 1], ridge=0)
    frame = model.certify([[0.1, 0.2, 0.3], [0.1, 0.2, 0.1 + 0.2]], LabelErrors(0), arithmetic=arithmetic).to_frame()
    assert frame.verdict.tolist() == ["robust", "unknown"]


def test_weights_with_an_intercept(arithmetic):
    model = verifier.fit([[0], [1], [2]], [0, 1, 4], task="regression", sample_weight=[1, 1, 2])
    for row, z in enumerate([Fraction(-1, 3), Fraction(2, 15), Fraction(6, 5)]):
        errors = LabelErrors(1, delta=(0, 1), where=np.arange(3) == row)
        found = only(model.certify([[3]], errors, epsilon=1, arithmetic=arithmetic))
        ends = [Fraction(74, 15) + min(z, 0), Fraction(74, 15) + max(z, 0)]
        assert [found["lower"], found["upper"]] == pytest.approx([float(end) for end in ends], abs=1e-12)
        if arithmetic == "rational":
            assert [found[f"exact_{name}"] for name in ("score", "lower", "upper")] == ["74/15", *map(str, ends)]


def test_a_movement_of_exactly_epsilon_is_robust(arithmetic):
    model = verifier.fit([[1]], [0], task="regression", ridge=0, intercept=False)
    row = only(model.certify([[1]], LabelErrors(1, delta=0.1), epsilon="1/10", arithmetic=arithmetic))
    assert (row["verdict"], row["fewest_errors_status"]) == ("robust", "never")


def test_an_ineligible_row_is_never_changed(arithmetic):
    model = verifier.fit(np.empty((2, 0)), [0, 0], task="regression")
    errors = LabelErrors(2, delta=(0, 1), where=[True, False])
    result = model.certify(np.empty((1, 0)), errors, epsilon=1, arithmetic=arithmetic)
    assert only(result)["upper"] == pytest.approx(0.5)
    assert result.witness(0, bound="upper").row.tolist() == [0]


def test_the_box_tests_the_eligibility_of_rows_not_of_coefficients(arithmetic):
    model = verifier.fit([[1], [2]], [0, 0], task="regression", ridge=0, intercept=False)
    errors = LabelErrors(1, delta=(0, 1), where=[False, True])
    assert only(model.coefficients(errors, arithmetic=arithmetic))["upper"] == pytest.approx(0.4)


def test_a_failed_box_test_is_unknown(arithmetic):
    model = verifier.fit([[1, 1], [1, 2]], [0, 0], task="regression", ridge=0, intercept=False)
    ask = {"X": [[1, 1]], "errors": LabelErrors(1, delta=1), "epsilon": 2, "arithmetic": arithmetic}
    box, exact = only(model.certify(**ask, method="box")), only(model.certify(**ask))
    assert (box["verdict"], box["upper"]) == ("unknown", pytest.approx(3))
    assert (exact["verdict"], exact["upper"]) == ("robust", pytest.approx(1))


def test_a_category_never_seen_in_training_is_unknown(arithmetic):
    model = verifier.fit(pd.DataFrame({"town": ["Ely", "Rye", "Ely"]}), [1, 0, 1])
    frame = model.certify(pd.DataFrame({"town": [" ELY", "Hay"]}), LabelErrors(0), arithmetic=arithmetic).to_frame()
    assert frame.verdict.tolist() == ["robust", "unknown"]
    assert "never seen in training" in frame.reason[1]
    assert np.isnan(frame.score[1])
