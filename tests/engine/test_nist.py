"""Least squares against the coefficients that NIST certifies for its Statistical Reference Datasets."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import verifier

SETS = ["norris", "pontius", "noint1", "noint2", "filip", "longley", *(f"wampler{i}" for i in range(1, 6))]


@pytest.fixture(scope="module")
def certified(real_data):
    return pd.read_csv(real_data / "nist" / "certified_coefficients.csv.gz", dtype=str)


def test_every_certified_coefficient_is_covered(certified):
    assert len(certified) == 55
    assert set(certified.dataset) == set(SETS)


@pytest.mark.parametrize("name", SETS)
def test_rational_gives_14_digits_and_auto_encloses_it(name, certified, real_data):
    table = pd.read_csv(real_data / "nist" / f"{name}.csv.gz", dtype=str).map(Fraction)
    expected = certified[certified.dataset == name]
    powers = [int(parameter[1:]) for parameter in expected.parameter]
    columns = [table[f"x{k}"] if name == "longley" else table.x**k for k in powers if k]
    X, y = np.column_stack(columns), table.y.to_numpy()
    if name != "filip":  # whose powers have more digits than a float64
        X, y = X.astype(float), y.astype(float)
    model = verifier.fit(X, y, task="regression", ridge=0, intercept=0 in powers)
    errors = verifier.LabelErrors(0, delta=1)
    exact = model.coefficients(errors, arithmetic="rational").to_frame().exact_score.map(Fraction)
    enclosed = model.coefficients(errors).to_frame()
    for value, estimate, lower, upper in zip(exact, expected.estimate, enclosed.lower, enclosed.upper, strict=True):
        assert abs(value / Fraction(estimate) - 1) < Fraction(1, 10**14)
        assert Fraction(lower) <= value <= Fraction(upper)
        assert upper - lower <= 1e-4 * abs(value)
