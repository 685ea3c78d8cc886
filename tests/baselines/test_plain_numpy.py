import numpy as np
import pytest

from baselines import brute_force, plain_numpy
from baselines.problem import decisions, state


@pytest.mark.parametrize("rule", [{"threshold": 0.1}, {"epsilon": 0.4}])
@pytest.mark.parametrize("delta", [None, 0.7, (0, 1.5), (-0.3, 0.9)])
@pytest.mark.parametrize("direction", ["both", "promote", "demote"])
def test_it_equals_brute_force_away_from_ties(rule, delta, direction, monkeypatch):
    monkeypatch.setattr(plain_numpy, "BLOCK_ENTRIES", 18)
    random = np.random.default_rng(1)
    X, X_new, y = random.normal(size=(6, 2)), random.normal(size=(8, 2)), [1, -1, 1, 1, -1, -1]
    options = {
        "budget": 2,
        "ridge": 0.5,
        "sample_weight": random.uniform(1, 2, size=6),
        "where": [True, True, False, True, True, False],
        "direction": direction,
        "delta": delta,
    }
    problem = state(X, y, task="classification" if delta is None else "regression", **options)
    expected = brute_force.solve(problem, decisions(problem, X_new, **rule))
    found = plain_numpy.certify(X, y, X_new, **options, **rule)
    for field in ("score", "lower", "upper"):
        assert getattr(found, field) == pytest.approx([float(getattr(answer, field)) for answer in expected])
    assert found.robust.tolist() == [answer.verdict == "robust" for answer in expected]
    assert found.fewest_errors.tolist() == [answer.fewest_errors or plain_numpy.NEVER for answer in expected]


def test_a_tie_changes_a_positive_decision_only():
    def fewest(y):
        return plain_numpy.certify(np.empty((4, 0)), y, np.empty((1, 0)), budget=1).fewest_errors[0]

    assert (fewest([1, 1, 1, 0]), fewest([0, 0, 0, 1])) == (1, 2)


def test_a_singular_design_is_fitted():
    found = plain_numpy.certify([[0, 2], [1, 3], [2, 4], [3, 5]], [0, 1, 1, 3], [[4, 6]], budget=0, ridge=0, delta=1)
    assert found.score == pytest.approx([3.5])
    assert found.lower == found.upper == found.score
