"""The oracle against answers worked out apart from it, and against scikit-learn's fits."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.preprocessing import StandardScaler

from baselines import brute_force
from baselines.linear import SquareSystem, exact, vector
from baselines.problem import UNDETERMINED, TooLargeError, decisions, signs, state


def answer(X, y, x, *, epsilon=None, threshold=None, **options):
    problem = state(X, y, **{"budget": 1, **options})
    return brute_force.solve(problem, decisions(problem, [x], epsilon=epsilon, threshold=threshold))[0]


def test_a_float_means_its_shortest_decimal():
    assert vector([0.1, np.float64(1e-300), "1/3", np.int64(2**60 + 1), np.True_]) == (
        Fraction(1, 10),
        Fraction(1, 10**300),
        Fraction(1, 3),
        2**60 + 1,
        1,
    )
    assert exact(0.1) + exact(0.2) == exact(0.3)


def test_a_singular_system_is_solved_on_its_earliest_columns_or_not_at_all():
    system = SquareSystem([vector(row) for row in [(0, 0, 0), (0, 1, 2), (0, 2, 4)]])
    assert system.solve(vector([0, 3, 6])) == (0, 3, 0)
    assert system.solve(vector([0, 3, 5])) is None


def test_reaching_exactly_zero_changes_a_positive_decision():
    found = answer([[1, 0]] * 4 + [[0, 1]], [1, 1, 1, -1, 1], [1, 0], intercept=False)
    assert (found.score, found.lower, found.fewest_errors, found.verdict) == (Fraction(2, 5), 0, 1, "fragile")


def test_a_score_of_exactly_zero_is_negative():
    found = answer([[]] * 6, [1, 1, 1, -1, -1, -1], [])
    assert (found.decision, found.score, found.fewest_errors) == ("-1", 0, 1)


def test_one_sided_errors():
    found = answer([[-2], [1]], [-1, 1], [5], intercept=False, ridge=0)
    assert (found.score, found.lower, found.upper, found.witness) == (3, -1, 3, {0: 1})


def test_collinear_columns_determine_only_some_scores():
    data = [[0, 2], [1, 3], [2, 4], [3, 5]], [0, 1, 1, 3]
    options = {"task": "regression", "ridge": 0, "delta": 1, "epsilon": 1}
    assert answer(*data, [4, 6], **options).score == Fraction(7, 2)
    assert answer(*data, [4, 0], **options) == UNDETERMINED


def test_weights_and_the_closed_end_of_epsilon():
    # z = (−1/3, 2/15, 6/5)
    options = {"task": "regression", "sample_weight": [1, 1, 2], "delta": (-1, [0, 3, 0])}
    found = answer([[0], [1], [2]], [0, 1, 4], [3], epsilon="6/5", **options)
    assert (found.score, found.lower, found.upper) == (Fraction(74, 15), Fraction(56, 15), Fraction(80, 15))
    assert (found.verdict, found.fewest_errors) == ("robust", 2)


@pytest.mark.parametrize(
    ("options", "fewest"),
    [
        ({}, 2),
        ({"direction": "promote"}, None),
        ({"direction": "promote", "positive": "no"}, 2),
        ({"where": [True, False, False, False, True]}, None),
        ({"groups": "aaaab", "group_budgets": {"a": "49%"}}, None),
        ({"groups": "aaabb", "group_budgets": {"a": 1}}, 2),
    ],
)
def test_the_error_model_limits_the_datasets(options, fewest):
    assert answer([[]] * 5, ["yes"] * 4 + ["no"], [], **options).fewest_errors == fewest


def test_a_tie_between_several_classes_goes_to_the_earlier():
    assert answer([[]] * 6, list("aaaabc"), []).fewest_errors == 2
    assert answer([[]] * 5, list("aaabc"), []).fewest_errors == 2
    assert answer([[]] * 5, list("cccab"), []).fewest_errors == 1


def test_a_coefficient_that_reaches_zero_has_changed_sign():
    problem = state([[]] * 4, [-1, -1, -1, 1], budget=1)
    (found,) = brute_force.solve(problem, signs(problem))
    assert (found.decision, found.upper, found.fewest_errors) == ("negative", 0, 1)


def test_the_tightest_box_is_not_a_tight_prediction():
    problem = state([[1], [2]], [0, 0], task="regression", ridge=0, delta=1, budget=1)
    questions = decisions(problem, [[1]], epsilon=1)
    (boxed,), (found,) = brute_force.solve_with_box(problem, questions), brute_force.solve(problem, questions)
    assert (boxed.lower, boxed.upper, boxed.verdict) == (-3, 3, "unknown")
    assert (found.lower, found.upper, found.verdict) == (-1, 1, "robust")


def test_refits_equal_scikit_learns():
    random = np.random.default_rng(0)
    X, weights, y = random.normal(size=(9, 3)) * [1, 10, 100], random.uniform(size=9), np.arange(9) % 3
    scaled = StandardScaler().fit(X, sample_weight=weights).transform(X)
    amounts = state(X, y, task="regression", delta=1, budget=0, ridge=2.5, standardize=True, sample_weight=weights)
    expected = Ridge(2.5).fit(scaled, y, weights).predict(scaled)
    assert [float(amounts.scores(amounts.point(x), {})[0]) for x in X] == pytest.approx(expected)
    classes = state(X, y, budget=0)
    scores = np.array([classes.scores(classes.point(x), {}) for x in X], dtype=float)
    assert scores == pytest.approx(RidgeClassifier().fit(X, y).decision_function(X))


def test_too_many_datasets_are_refused():
    with pytest.raises(TooLargeError, match="30 rows"):
        answer([[]] * 30, [1, -1] * 15, [])
