"""The pass in float32, forced on small jobs, against fractions."""

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.engine.test_verdicts_alone import job
from verifier.api.result import answer_of
from verifier.core.ridge.labels import single_precision


@pytest.fixture(autouse=True)
def always_in_singles(monkeypatch):
    monkeypatch.setattr(single_precision, "FEWEST_GAINS", 0)
    monkeypatch.setattr(single_precision, "MOST_OPEN", np.inf)


def assert_as_in_fractions(model, decisions, errors, **rule):
    """Returns the largest share of a range's size that rounding may have added."""
    exact = model.certify(decisions, errors, arithmetic="rational", **rule).to_frame()
    found = (result := model.certify(decisions, errors, **rule)).to_frame()
    same = ["decision", "verdict", "fewest_errors"]
    pd.testing.assert_frame_equal(found[same], exact[same])
    size = np.maximum(exact.upper, -exact.lower)
    for beyond in (exact.lower - found.lower, found.upper - exact.upper):
        assert beyond.between(0, 1e-4 * size).all()
    return (answer_of(result).bounds.rounding / size).max()


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5, 6, 7])
def test_the_answers_are_those_of_fractions(seed):
    model, decisions, errors, rule = job(seed)
    rounding = assert_as_in_fractions(model, decisions, errors, **rule)
    assert rounding > 1e-8, "float32 was not used"


@pytest.mark.parametrize(
    ("feature_unit", "label_unit"), [(1e-30, 1), (1e30, 1), (1e-20, 1e-25), (1, 1e39), (1e9, 1e-44)]
)
def test_numbers_beyond_the_range_of_float32(feature_unit, label_unit):
    X = np.random.default_rng(0).normal(size=(60, 2)).round(2)
    model = verifier.fit(X * feature_unit, X[:, 0] * label_unit, task="regression", intercept=False, ridge=0)
    errors = verifier.LabelErrors(5, delta=label_unit)
    assert_as_in_fractions(model, X[:8] * feature_unit, errors, epsilon=0.2 * label_unit)


def test_a_limit_within_the_rounding_of_float32():
    model = verifier.fit([[1.0], [2.0], [3.0]], [1.0, 3.0, 2.0], intercept=False, ridge=1, task="regression")
    errors = verifier.LabelErrors(2, delta=1)
    found = [model.certify([[3.0]], errors, epsilon=1 + hair).verdicts[0] for hair in (-1e-9, 0, 1e-9)]
    assert found == ["fragile", "robust", "robust"]
