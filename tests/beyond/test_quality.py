"""Sound bounds can still be useless. These fail if they grow wide, or if the search grows weak."""

import numpy as np
import pandas as pd
import pytest

import verifier
from verifier import FeatureErrors, LabelErrors, MissingRows, SpuriousRows


@pytest.fixture(scope="module")
def job():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2040, 3)).round(2), columns=["a", "b", "c"])
    table["group"] = random.choice(["common", "usual", "rare"], len(table), p=[0.6, 0.37, 0.03])
    labels = table.a - table.b + random.normal(size=len(table)) > 0
    return verifier.fit(table[:2000], labels[:2000]), table[2000:]


@pytest.mark.parametrize(
    ("errors", "most"),
    [
        (SpuriousRows(5), 1.1),
        (SpuriousRows(20), 1.4),
        (FeatureErrors({"a": 0.02}), 1.1),
        (FeatureErrors({"a": 0.3}, 100), 1.3),
        (FeatureErrors({"a": 0.02, "b": (0, 0.05)}), 1.2),
        (MissingRows(10), 1.1),
        (MissingRows(10, fixed={"group": "rare"}), 1.2),
        ([LabelErrors(3), FeatureErrors({"a": 0.01}), SpuriousRows(3), MissingRows(3)], 1.6),
    ],
)
def test_the_proved_range_is_near_the_attained_one(job, errors, most):
    model, decisions = job
    frame = model.certify(decisions, errors).to_frame()
    for end in ("lower", "upper"):
        ratios = (frame[end] - frame.score) / (frame[f"attained_{end}"] - frame.score)
        assert ratios.min() >= 1
        assert ratios.median() <= most


def test_coefficients_get_the_ranges_of_unit_vectors():
    random = np.random.default_rng(1)
    X = random.normal(size=(300, 3)).round(2)
    model = verifier.fit(X, (X @ [1, 0.02, -1] + random.normal(size=300)).round(2), task="regression", intercept=False)
    errors = [SpuriousRows(4), FeatureErrors({0: 0.01})]
    found, units = model.coefficients(errors).to_frame(), model.certify(np.eye(3), errors, epsilon=1).to_frame()
    ends = ["lower", "upper", "attained_lower", "attained_upper"]
    pd.testing.assert_frame_equal(found[ends], units[ends])
    changes_sign = (found.attained_lower < 0) & (found.attained_upper > 0)
    assert found.verdict.tolist() == np.where(changes_sign, "fragile", "robust").tolist()


def test_a_failed_precondition_gives_unknown_and_its_reason():
    x = np.r_[np.zeros(60), 1.0, 1.0]
    model = verifier.fit(np.c_[x, np.arange(62) % 7], np.arange(62) % 5 + 0.5, task="regression", ridge=0)
    (line,) = model.certify([[1, 3]], SpuriousRows(10), epsilon=1000).to_frame().itertuples()
    assert (line.verdict, line.lower, line.upper) == ("unknown", -np.inf, np.inf)
    assert "removing the 2 training rows where 'x0' is 1 leaves it undetermined" in line.reason


def test_a_tie_in_interval_arithmetic_has_a_range_but_no_verdict():
    model = verifier.fit([[-5], [13], [28], [43]], [0, 1, 0, 0], intercept=False)
    (line,) = model.certify([[0]], MissingRows(1), arithmetic="interval").to_frame().itertuples()
    assert line.verdict == "unknown"
    assert line.lower <= 0 <= line.upper
