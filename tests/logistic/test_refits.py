"""A refit is believed only if its flips are allowed and its fit is enclosed."""

import math
from fractions import Fraction

import numpy as np
import pytest

import verifier
from baselines import logistic_refits
from baselines.problem import state
from tests.logistic.test_fit import mixed_table
from verifier.api.result import answer_of
from verifier.core.arithmetic.ball import Ball
from verifier.core.logistic.flips import NO_ROW, as_sets
from verifier.core.logistic.refits import Proposal
from verifier.search.logistic.witnesses import WitnessSearch


def refits_of(X, y, errors, **options):
    return answer_of(verifier.fit(X, y, model="logistic", **options).certify(X[:0], errors)).solver.refits


def coefficients_of(refits, found):
    axes = Ball.exact(np.eye(found.coefficients.shape[1]))
    return found.enclose_all(axes, refits.lengths_upper(axes))


@pytest.mark.parametrize("error", [0, 1e-7, 1e-4])
def test_refits_are_enclosed_from_good_and_poor_guesses(error):
    X, y = mixed_table(40)
    X[0, 0], X[1], X[2], y[1:3] = 25, X[3], X[3], y[3]
    options, sets = {"sample_weight": [1.5, 0.3, 0.3, 0.3, *[1] * 36]}, [[], [0], [1, 2], [0, 3, 9, 17]]
    refits, oracle = refits_of(X, y, verifier.LabelErrors(4), **options), state(X, y, budget=4, **options)
    true = np.array([logistic_refits.Refits(oracle).coefficients(frozenset(rows)) for rows in sets])
    guesses = true.astype(float) + error * np.random.default_rng(0).normal(size=true.shape)
    found = coefficients_of(refits, refits.confirm(Proposal(as_sets(sets), guesses)))
    assert (abs(true.T - np.vectorize(Fraction)(found.mid)) <= found.radius).all()
    assert found.radius.max() < 1e-8 + 3000 * error


def test_curvature_that_the_flips_take_away_is_not_counted():
    """With one constant column, the fit is the log-odds of the labels."""
    refits = refits_of(np.ones(100), np.arange(100) % 2, verifier.LabelErrors(48), ridge=0, intercept=False)
    sets, guess = np.arange(0, 96, 2)[None], np.array([[math.log(49) - 0.01]])
    assert 0.01 < coefficients_of(refits, refits.confirm(Proposal(sets, guess))).radius[0, 0] < 0.06
    length = refits.lengths_upper(Ball.exact([[1.0]]))[0]
    assert 0.01 < length * refits.own_drift_upper(refits.flips.ones(sets)[0], guess[0]) < 0.0102


def test_a_fit_far_from_the_given_one_is_enclosed_by_its_own_hessian():
    x, y = np.array([-2.0, -1, 1, 2, 3]), [0, 0, 1, 1, 0]
    refits = refits_of(x, y, verifier.LabelErrors(1), ridge=1e-7)
    with np.errstate(all="ignore"):
        found = refits.afresh(as_sets([[4]]), refits.given.coefficients)
    true = logistic_refits.Refits(state(x[:, None], y, budget=1, ridge=1e-7)).coefficients(frozenset([4]))
    with np.errstate(all="ignore"):
        assert refits.confirm(Proposal(found.sets, found.coefficients)).drift_upper[0] == np.inf
    enclosed = coefficients_of(refits, found)
    assert abs(true[1] - Fraction(enclosed.mid[1, 0])) <= enclosed.radius[1, 0] < 1e-6


X, Y = mixed_table(300)
FIRST = np.arange(300) < 150
ONES = np.flatnonzero(Y == 1)
FORBIDDEN = {
    "too many rows": (verifier.LabelErrors(2), [0, 1, 2]),
    "a row twice": (verifier.LabelErrors(3), [5, 5]),
    "a row that is not there": (verifier.LabelErrors(3), [1, -2]),
    "an ineligible row": (verifier.LabelErrors(3, where=FIRST), [0, 200]),
    "the other direction": (verifier.LabelErrors(3, direction="promote"), [ONES[0]]),
    "past a group's budget": (verifier.LabelErrors(3, groups=FIRST, group_budgets={True: 1}), [0, 1]),
}


@pytest.mark.parametrize(("errors", "rows"), FORBIDDEN.values(), ids=FORBIDDEN)
def test_a_search_that_proposes_forbidden_flips_attains_nothing(monkeypatch, errors, rows):
    def furthest(search, vectors, *, thorough):
        fit = refits.fit.approx_refits(refits.flips.ones(as_sets([rows])), refits.given.coefficients)
        return Proposal(as_sets([rows] * len(vectors)), fit.repeat(len(vectors), axis=0))

    refits = refits_of(X, Y, errors)
    assert refits.flips.allows(as_sets([rows, [NO_ROW]])).tolist() == [False, True]
    monkeypatch.setattr(WitnessSearch, "furthest", furthest)
    result = verifier.fit(X, Y, model="logistic").certify(X[:4], errors, arithmetic="interval")
    frame = result.to_frame()
    assert (frame.attained_lower == frame.attained_upper).all()
    assert all(len(result.witness(place, end)) == 0 for place in range(4) for end in ("lower", "upper"))


@pytest.mark.parametrize("wrong", [0.3, 50, np.nan, 1e300])
def test_a_search_that_lies_about_its_refits_is_corrected(monkeypatch, wrong):
    model, errors = verifier.fit(X, Y, model="logistic"), verifier.LabelErrors(5)
    honest = model.certify(X[:12], errors, arithmetic="interval").to_frame()
    for name in ("furthest", "fewest"):

        def lying(*arguments, search=getattr(WitnessSearch, name), **options):  # noqa: B008
            found = search(*arguments, **options)
            return Proposal(found.sets, found.coefficients + wrong)

        monkeypatch.setattr(WitnessSearch, name, lying)
    frame = model.certify(X[:12], errors, arithmetic="interval").to_frame()
    assert "fragile" in set(honest.verdict)
    assert frame.verdict.tolist() == honest.verdict.tolist()
    ends = ["attained_lower", "attained_upper"]
    np.testing.assert_allclose(frame[ends], honest[ends], atol=1e-7)
