"""Each bound of docs/proofs/beyond-labels-bounds.md against the exact value of what it bounds."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from tests.beyond.tiny import Tiny, at_most, binary, decimals, inverted, ridge_fit, use_crude_factors
from verifier.core.arithmetic import one_sided
from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.inverse import VerifiedInverse
from verifier.core.arithmetic.numbers import Numbers
from verifier.core.errors import AllowedAdditions, AllowedLabels, AllowedRemovals, AllowedShifts, Span
from verifier.core.feature import Feature
from verifier.core.quota import Quota
from verifier.core.ridge.beyond_labels import leverage, noise_bound
from verifier.core.ridge.beyond_labels.addition_bound import AdditionBound
from verifier.core.ridge.beyond_labels.domain import Domain
from verifier.core.ridge.beyond_labels.enumeration import Enumeration
from verifier.core.ridge.beyond_labels.exact_refit import fraction_of
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.leverage import share_upper
from verifier.core.ridge.beyond_labels.noise_bound import NoiseBound, gradient_shifts
from verifier.core.ridge.beyond_labels.outer_bound import OuterBound
from verifier.core.ridge.beyond_labels.refits import Refits, enclose_refits
from verifier.core.ridge.beyond_labels.table import UncertainTable
from verifier.core.training import Labels, TrainingSet


@pytest.fixture(autouse=True)
def overflow_is_quiet():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(params=["accurate", "crude"])
def factors(request, monkeypatch):
    if request.param == "crude":
        use_crude_factors(monkeypatch)


def root_upper(square):
    return math.sqrt(square) * (1 + 1e-15)


def is_semidefinite(matrix):
    """The coefficients of det(s·I + M) are then all at least 0."""
    return all(coefficient >= 0 for coefficient in fmpq_mat((-matrix).tolist()).charpoly().coeffs())


def test_one_sided_arithmetic():
    random = np.random.default_rng(0)
    floats = random.random((3, 100)) * 10.0 ** random.choice([-200, -3, 0, 0, 0, 3], (3, 100))
    (a, b, c), (A, B, C) = floats, binary(floats)
    assert at_most(A - B + C, one_sided.plus(a, -b, c))
    assert at_most(A * B * C, one_sided.times(a, b, c))
    assert at_most(A / B, one_sided.over(a, b))
    assert at_most(A - 1, -one_sided.rest_lower(a))
    assert at_most(decimals(a), one_sided.magnitude_upper(-a))
    assert at_most(binary(floats.T) @ A[:3], one_sided.dot_upper(floats.T, a[:3]))
    assert at_most(A + B - A, one_sided.computed_upper(a + b - a, one_sided.plus(a, b, a), 2))
    assert (one_sided.over(1.0, np.array([0.0, -1.0, np.nan])) == np.inf).all()
    assert one_sided.bound_or_infinity(np.nan) == np.inf


def test_the_largest_eigenvalue_holds_for_every_matrix_in_the_ball():
    mid = np.array([[0.5, 0.25], [0.25, 0.5]])
    assert 0.75 <= one_sided.largest_eigenvalue_upper(Ball.exact(mid)) <= 0.7501
    assert one_sided.largest_eigenvalue_upper(Ball(mid, np.full((2, 2), 0.125))) >= 1


def test_the_sum_of_a_quota():
    gains, groups = np.random.default_rng(0).random((40, 6)), np.arange(6) < 3
    for line in gains:
        exact = binary(line)
        best = max(exact[:3]) + sum(sorted(exact[3:5]))
        found = Quota(3, np.arange(6) < 5, [(groups, 1)]).sum_upper(line)
        assert at_most(best, found)
        assert found == pytest.approx(float(best))


@pytest.mark.parametrize("rows_compared", [3, 1500])
def test_the_share(factors, monkeypatch, rows_compared):
    monkeypatch.setattr(leverage, "_ROWS_COMPARED", rows_compared)
    shares = []
    for seed in range(25):
        tiny = Tiny(seed, "removals", rows=(3, 7))
        shares.append(share_upper(tiny.fit, tiny.table.removals[0].quota))
        for rows in tiny.allowed_sets(tiny.errors[0]):
            assert is_semidefinite(tiny.A * binary(shares[-1]) - (tiny.X[rows].T * tiny.W[rows]) @ tiny.X[rows])
    assert sum(share < 1 for share in shares) >= 5


def test_the_share_counts_the_rows_that_are_not_compared(monkeypatch):
    monkeypatch.setattr(leverage, "_ROWS_COMPARED", 3)
    X, ones = np.vstack([np.eye(3), [0.9, 0, 0]]), np.ones(4)
    table = UncertainTable(ridge_fit(X, ones, ones, 10), [AllowedRemovals(2, ones > 0)])
    assert at_most(fmpq(181, 1181), share_upper(FloatFit.of(table), table.removals[0].quota))  # the first and last rows


def test_gradient_shifts(factors):
    for seed in range(25):
        tiny = Tiny(seed, "labels")
        (model,), ends = tiny.table.relabelling, [decimals(end.values[0]).item() for end in tiny.errors[0].delta]
        shifts, inverse = gradient_shifts(tiny.fit, model, model.steps[0]), inverted(tiny.A)
        sums = [
            tiny.X[rows].T @ (tiny.W[rows] * steps)
            for rows in tiny.allowed_sets(tiny.errors[0])[1:]
            for steps in product(ends, repeat=len(rows))
        ]
        highest, found = (binary(tiny.directions) @ np.array(sums).T).max(axis=1), shifts.rise_upper(tiny.directions)
        assert at_most(highest, found)
        assert found == pytest.approx(highest.astype(float).clip(0), abs=1e-9)
        norm = binary(shifts.norm_upper(share_upper(tiny.fit, model.quota)))
        assert max(each @ inverse @ each for each in sums) <= norm**2


def test_gradient_shifts_allow_for_cancellation():
    X, one = np.array([[1e8 + 0.1, -1e8]]), np.ones(1)
    errors = AllowedLabels(1, one > 0, "both", (Numbers(-one), Numbers(one)), np.zeros(1, dtype=int), {})
    table = UncertainTable(ridge_fit(X, one, one, 10**16), [errors])
    shifts = gradient_shifts(FloatFit.of(table), *table.steps[0])
    assert at_most(fmpq(1, 10), shifts.rise_upper(np.ones((1, 2))))


def assert_drift_terms(tiny):
    """They hold for every δ, whether or not it comes from a fit."""
    terms = NoiseBound(tiny.fit).drift_terms
    for _ in range(4):
        dataset = tiny.sample()
        for delta in binary(np.vstack([size * tiny.directions[::2] for size in (0.01, -0.01, 0.5, -0.5, 100)])):
            drift = root_upper(delta @ tiny.A @ delta)
            bound = (terms.push + terms.pull * drift + terms.shrink * drift**2).min()
            assert at_most(tiny.noise_term(dataset, delta, delta), bound)


def test_the_drift_under_noise():
    for seed in range(50):
        assert_drift_terms(Tiny(seed, "noise", *["labels"] * (seed % 2), rows=(1, 1, 2, 3)))


def test_the_drift_under_noise_from_a_fit_that_is_far_off(monkeypatch):
    monkeypatch.setattr(VerifiedInverse, "approx_solve", lambda self, vectors: 0 * vectors)
    for seed in range(15):
        assert_drift_terms(Tiny(seed, "noise", rows=(1,)))


def test_noise_meets_the_label_errors_of_every_model():
    X, first, both = np.array([[0.01], [0.01]]), np.array([True, False]), np.ones(2)
    steps = (Numbers(-both), Numbers(both))
    errors = [AllowedLabels(1, rows, "both", steps, np.zeros(2, dtype=int), {}) for rows in (first, ~first)]
    table = UncertainTable(ridge_fit(X, 0 * both, both, 1), [*errors, AllowedShifts(2, both > 0, {"x0": steps})])
    # Both cells and both labels rise by 1, so ⟨u, Δy⟩ = 2δ, and the drift is δ·√1.0002.
    assert NoiseBound(FloatFit.of(table)).drift_terms.pull[0] >= 2 / math.sqrt(1.0002)


def assert_scores_under_noise(seeds):
    """The bound is told the true movements, drift and pull of one dataset, which leaves it the least slack."""
    for seed in seeds:
        tiny = Tiny(seed, "noise", *["labels"] * (seed % 2), rows=(1, 1, 2, 3))
        bound = NoiseBound(tiny.fit)
        for slack in (1e-12, 1e-12, 0.3):
            dataset = tiny.sample()
            delta = tiny.refit(dataset) - tiny.theta
            others = tiny.b - tiny.A @ tiny.theta + tiny.X.T @ (tiny.W * dataset.relabelled)
            moved = delta[bound.columns].astype(float)
            drift, pull = root_upper(delta @ tiny.A @ delta), root_upper(others @ inverted(tiny.A) @ others)
            bound.limit(np.array([-moved, moved]) + slack * np.array([[1], [seed % 3 / 2 + 0.01]]), drift, pull)
            assert at_most(tiny.noise_term(dataset, delta, binary(tiny.directions)), bound.rise_upper(tiny.directions))


@pytest.mark.parametrize("most_by_corners", [0, 3])
def test_a_score_under_noise(factors, monkeypatch, most_by_corners):
    monkeypatch.setattr(noise_bound, "_MOST_COLUMNS_BY_CORNERS", most_by_corners)
    assert_scores_under_noise(range(40))


def test_a_score_under_noise_with_any_split_of_the_drift(monkeypatch):
    monkeypatch.setattr(np.linalg, "lstsq", lambda matrix, sides: [np.full(sides.shape, 50.0)])
    assert_scores_under_noise(range(20))


def test_added_rows():
    for seed in range(30):
        tiny = Tiny(seed, "additions")
        pull, room, miss = (tiny.random.choice(values) for values in ([0.0, 8.0], [0.125, 1.0], [0.0, 8.0]))
        bound, count = AdditionBound(tiny.fit, pull, room), len(tiny.directions)
        for multiplier in (0.125, 1.0, 8.0):
            found = bound.rise_upper(tiny.directions, np.full(count, miss), np.full(count, multiplier))
            added, (mu, G, H, m) = tiny.sample().added, binary([multiplier, pull, room, miss])
            residuals, effects = added[:, -1] - added[:, :-1] @ tiny.theta, binary(tiny.directions) @ added[:, :-1].T
            assert at_most((residuals / 2) @ (residuals / 2), bound.push_upper)
            s, drift = (residuals - effects / mu) / 2, (m / mu + G) / (2 * H)  # where the left side of B14 is largest
            rows = ((effects + s * mu) * (residuals - s)).sum(axis=1)
            assert at_most(rows + m * drift + mu * (G * drift - H * drift**2), found)
        for unsound in (0.0, -1.0, np.nan):
            assert (bound.rise_upper(tiny.directions, np.zeros(count), np.full(count, unsound)) == np.inf).all()


def test_extremes_over_a_domain():
    features, one = [Feature("x", None), Feature("group", ("a", "b", "c"))], Numbers(np.ones(1))
    training = TrainingSet(features, Numbers(np.ones((1, 4))), one, Labels(one), intercept=True, standardize=False)
    x, label = (Fraction(10**9 + 1, 10), Fraction(10**9 + 2, 10)), (Fraction(-1, 3), Fraction(2))
    allowed = AllowedAdditions(1, {"x": Span(*x, False), "group": ("a", "c")}, Span(*label, False), Fraction(1))
    domain = Domain(0, allowed, training, np.arange(6))
    corners = decimals([[1, v, *level, y] for v, level, y in product(x, [(1, 0, 0), (0, 0, 1)], label)])
    functions = np.random.default_rng(0).normal(size=(30, 6))
    functions[:, 0] = -1e8 * functions[:, 1]  # so that the largest terms cancel
    true, found = abs(binary(functions) @ corners.T).max(axis=1), domain.extreme_upper(functions, 0 * functions)
    assert at_most(true, found)
    assert found == pytest.approx(true.astype(float), abs=1e-5)
    wider = domain.extreme_upper(functions, np.full((30, 6), 0.5))
    assert at_most(abs((binary(functions) + fmpq(1, 2)) @ corners.T).max(axis=1), wider)


MIXTURES = [
    "labels",
    "removals",
    "noise",
    "additions",
    "labels removals",
    "labels noise",
    "labels additions",
    "noise removals",
    "noise additions",
    "removals additions",
]


@pytest.mark.parametrize("kinds", MIXTURES)
def test_the_drift_and_the_scores(factors, kinds):
    held = 0
    for seed in range(30 if kinds == "additions" else 12):
        tiny = Tiny(seed, *kinds.split())
        outer, count = OuterBound(tiny.fit, lambda bound, guess: guess), len(tiny.directions)
        held += outer.holds
        refits = np.array([tiny.refit(tiny.sample()) for _ in range(12)])
        inverse = inverted(tiny.A).astype(float)
        guide = Refits(None, np.tile(refits[0].astype(float), (count, 1)), tiny.directions @ inverse)
        found = outer.score_upper(Ball.exact(tiny.directions), guide)
        assert at_most((binary(tiny.directions) @ refits.T).max(axis=1), found)
        assert at_most(max(delta @ tiny.A @ delta for delta in refits - tiny.theta), outer._drift**2)
    assert held >= 3


def test_added_rows_reach_a_coefficient_through_the_noise_alone():
    one, (zero, unit, ten) = np.ones(1), (Span(Fraction(value), Fraction(value), False) for value in (0, 1, 10))
    noise = AllowedShifts(1, one > 0, {"x0": (Numbers(-one / 10), Numbers(one / 10))})
    added = AllowedAdditions(1, {"x0": zero, "x1": unit}, ten, Fraction(1))
    table = UncertainTable(ridge_fit(np.array([[0.0, 1]]), 0 * one, one, 1), [noise, added])
    outer = OuterBound(FloatFit.of(table), lambda bound, guess: np.full_like(guess, 1e-6))
    true = inverted(decimals([[1.01, -0.1], [-0.1, 3]])) @ decimals([0, 10])
    assert outer.holds
    assert at_most(true[0], outer.rise_upper(Ball.exact([[1, 0]])))


def test_refitted_scores(factors):
    for seed in range(20):
        tiny = Tiny(seed, "noise", "removals")
        dataset, count = tiny.sample(), len(tiny.directions)
        equations = Ball.rounded(np.tile(tiny.equations(dataset).astype(float), (count, 1, 1)))
        scores = enclose_refits(equations, Ball.rounded(tiny.directions)).scores
        assert np.isfinite(scores.radius).all()
        assert at_most(abs(decimals(tiny.directions) @ tiny.refit(dataset) - binary(scores.mid)), scores.radius)


def test_a_refit_that_may_be_singular_has_no_score():
    equations = Ball(np.ones((1, 1, 2)), np.array([[[1.0, 0.0]]]))
    assert enclose_refits(equations, Ball.exact([[1.0]])).scores.radius[0] == np.inf


@pytest.mark.parametrize("kinds", ["noise", "additions", "labels removals", "labels noise"])
def test_enumeration(kinds):
    enumerated = 0
    for seed in range(20):
        tiny = Tiny(seed, *kinds.split(), rows=(1, 2))
        if tiny.width > 1 + (kinds == "labels removals"):
            continue
        enumeration, enumerated = Enumeration.of(tiny.table), enumerated + 1
        refits = np.array([tiny.refit(tiny.sample()) for _ in range(30)])
        for vector in decimals(tiny.directions[:: len(tiny.directions) // 2]):
            given = fraction_of(vector @ inverted(tiny.A) @ tiny.b)
            found = enumeration.highest(list(vector), given, lambda score: False)
            assert fraction_of((refits @ vector).max()) <= found.bound
            assert 0 <= found.bound - found.reached <= (found.reached - given) / 1000
    assert enumerated >= 3


def test_enumeration_finds_a_peak_inside_an_interval():
    one = np.ones(1)
    errors = AllowedShifts(1, one > 0, {"x0": (Numbers(0 * one), Numbers(2.5 * one))})
    enumeration = Enumeration.of(UncertainTable(ridge_fit(np.array([[0.5]]), one, one, 1), [errors]))
    found = enumeration.highest([fmpq(1)], Fraction(2, 5), lambda score: False)
    assert 0.4999 < found.reached <= Fraction(1, 2) <= found.bound < 0.5001  # θ = x/(x² + 1) is largest at x = 1


def test_enumeration_gives_no_bound_if_a_dataset_leaves_the_score_open():
    one = np.ones(1)
    table = UncertainTable(ridge_fit(np.ones((1, 1)), one, one, 0), [AllowedRemovals(1, one > 0)])
    assert Enumeration.of(table).highest([fmpq(1)], Fraction(1), lambda score: False).bound is None


def test_errors_that_break_a_relation_among_the_columns_are_noticed():
    ones, point = np.ones(2), Span(Fraction(1), Fraction(1), False)
    fit = ridge_fit(np.array([[1.0, 1], [2, 2]]), ones, ones, 0)
    obeying = AllowedAdditions(1, {"x0": point, "x1": point}, point, Fraction(1))
    breaking = replace(obeying, features={"x0": point, "x1": replace(point, high=Fraction(2))})
    noise = AllowedShifts(1, ones > 0, {"x0": (Numbers(-ones), Numbers(ones))})
    assert [UncertainTable(fit, [each]).keeps_null_space() for each in (obeying, breaking, noise)] == [
        True,
        False,
        False,
    ]
