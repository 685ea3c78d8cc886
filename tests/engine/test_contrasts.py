"""Contrasts and gaps against refits of every allowed dataset."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import verifier
from baselines.problem import state

STAFF = pd.DataFrame({"years": [1, 4, 2.5, 7, 3, 5], "sex": list("ffmmfm")})
DESIGN = np.column_stack([STAFF.years, STAFF.sex == "f", STAFF.sex == "m"])
PAY = [30, 34, 35, 41, 31, 39]


def reachable(ridge, budget, first, second):
    """The mean score of some rows less that of others, for every dataset with labels moved by 3."""
    problem = state(DESIGN, PAY, budget=budget, task="regression", ridge=ridge, delta=3)
    for size in range(budget + 1):
        for rows, steps in product(combinations(range(6), size), product([-3, 3], repeat=size)):
            changes = {row: Fraction(PAY[row] + step) for row, step in zip(rows, steps, strict=True)}
            means = [sum(problem.scores(problem.point(x), changes)[0] for x in xs) / len(xs) for xs in (first, second)]
            yield means[0] - means[1]


def assert_matches(ask, ridge, first, second):
    (exact,) = ask(arithmetic="rational").to_frame().to_dict("records")
    values = list(reachable(ridge, 2, first, second))
    assert [Fraction(exact[f"exact_{end}"]) for end in ("score", "lower", "upper")] == [
        values[0],
        min(values),
        max(values),
    ]
    fewest = next(budget for budget in range(7) if max(reachable(ridge, budget, first, second)) >= 0)
    (auto,) = ask().to_frame().to_dict("records")
    assert (auto["decision"], auto["fewest_errors"], exact["fewest_errors"]) == ("negative", fewest, fewest)
    assert len(ask().witness(0)) == fewest


@pytest.mark.parametrize("ridge", [0, 1])
def test_a_contrast_is_determined_even_where_its_coefficients_are_not(ridge):
    model = verifier.fit(STAFF, PAY, task="regression", ridge=ridge)
    errors = verifier.LabelErrors(2, delta=3)
    assert_matches(lambda **how: model.contrast("Sex = F", "sex=m", errors, **how), ridge, [[2, 1, 0]], [[2, 0, 1]])
    assert model.coefficients(errors).summary["unknown"] == (3 if ridge == 0 else 0)


@pytest.mark.parametrize("ridge", [0, 1])
def test_a_gap_in_mean_score_between_groups_of_unequal_size(ridge):
    model = verifier.fit(STAFF, PAY, task="regression", ridge=ridge)
    errors, first, second = verifier.LabelErrors(2, delta=3), STAFF.sex == "f", STAFF.years.isin([2.5, 4])
    assert_matches(lambda **how: model.gap(STAFF, first, second, errors, **how), ridge, DESIGN[first], DESIGN[second])


def test_an_unseen_category_leaves_a_gap_unknown_only_if_it_is_in_a_group():
    model, errors = verifier.fit(STAFF, PAY, task="regression"), verifier.LabelErrors(0, delta=3)
    people = pd.DataFrame({"years": [1, 2, 3], "sex": ["f", "x", "m"]})
    assert model.gap(people, [1, 0, 0], [0, 0, 1], errors).summary["robust"] == 1
    assert "never seen" in model.gap(people, [1, 1, 0], [0, 0, 1], errors).to_frame().reason[0]


def test_bad_sides_are_refused():
    model, errors = verifier.fit(STAFF, PAY, task="regression"), verifier.LabelErrors(0, delta=3)
    with pytest.raises(verifier.InputError, match="No coefficient is named"):
        model.contrast("sex=female", "sex=m", errors)
    with pytest.raises(verifier.InputError, match="two different"):
        model.contrast("sex=m", "SEX=M", errors)
    with pytest.raises(verifier.InputError, match="second group has no decisions"):
        model.gap(STAFF, STAFF.sex == "f", STAFF.years > 50, errors)
