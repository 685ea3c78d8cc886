"""A reason offers only remedies that a logistic model has."""

import pytest

import verifier


@pytest.mark.parametrize("arithmetic", ["auto", "interval"])
def test_a_case_too_large_to_score_is_not_sent_to_another_arithmetic(arithmetic):
    model = verifier.fit([[row] for row in range(8)], [0, 0, 1, 0, 1, 0, 1, 1], model="logistic")
    record = model.certify([[1e300]], verifier.LabelErrors(1), arithmetic=arithmetic).to_frame().iloc[0]
    assert record["verdict"] == "unknown"
    assert record["reason"].startswith("its numbers are too large")


def test_a_budget_that_was_not_tried_is_not_ruled_out():
    """Without a penalty, flipping all 12 ones leaves no fit. Fewer keep the probability at 1% or more."""
    model = verifier.fit([[1]] * 100, [1] * 12 + [0] * 88, model="logistic", ridge=0, intercept=False)

    def record(budget):
        return model.certify([[1]], verifier.LabelErrors(budget), cutoff="0.5%").to_frame().iloc[0]

    large = record(12)
    safe = large["fewest_errors_lower"] - 1
    assert f"try a lower budget: it is proved robust at {safe}, and a run at a budget in between" in large["reason"]
    assert record(safe + 1)["verdict"] == "robust"
