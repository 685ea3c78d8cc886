"""A reason offers only remedies that a logistic model has."""

import pytest

import verifier


@pytest.mark.parametrize("arithmetic", ["auto", "interval"])
def test_a_case_too_large_to_score_is_not_sent_to_another_arithmetic(arithmetic):
    model = verifier.fit([[row] for row in range(8)], [0, 0, 1, 0, 1, 0, 1, 1], model="logistic")
    record = model.certify([[1e300]], verifier.LabelErrors(1), arithmetic=arithmetic).to_frame().iloc[0]
    assert record["verdict"] == "unknown"
    assert record["reason"].startswith("its numbers are too large")
