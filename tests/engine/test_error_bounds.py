"""Each term of docs/proofs/error-bound.md against the true error, worked out in fractions."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import verifier
from baselines.linear import exact
from verifier.api.result import answer_of
from verifier.core.arithmetic.ball import Ball, norm_upper
from verifier.core.arithmetic.exact import float_lower, float_upper
from verifier.core.arithmetic.gram import enclose_gram, enclose_moments, enclose_variances
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.inverse import Solutions, VerifiedInverse, enclose_scores
from verifier.core.arithmetic.precise import PreciseInverse
from verifier.core.ridge.labels.gain_errors import TopSumError, box_error_weights, gain_gap, reach_upper

decimals, binary = np.vectorize(exact, otypes=[object]), np.vectorize(Fraction, otypes=[object])
floats = st.floats(-1e100, 1e100)


def assert_encloses(ball, true):
    assert np.isfinite(ball.radius).all()
    assert (abs(binary(ball.mid) - true) <= binary(ball.radius)).all()


def solved(matrix, side):
    """By elimination, for a positive definite matrix of fractions."""
    table = np.column_stack([matrix, side])
    for j in range(len(table)):
        table[j] /= table[j, j]
        for i in set(range(len(table))) - {j}:
            table[i] -= table[i, j] * table[j]
    return table[:, -1]


class Fit:
    """Least squares on columns of unlike size that differ from one another by `blur`."""

    def __init__(self, seed, blur):
        random = np.random.default_rng(seed)
        self.X = (random.normal(size=(60, 1)) + blur * random.normal(size=(60, 4))) * [1, 1e9, 1e-7, 3]
        self.weights, self.y = random.random(60) * 5, random.normal(size=60)
        self.x = random.normal(size=(1, 4)) * [1, 1e9, 1e-7, 3]
        self.gram, self.norms = enclose_gram(self.X, self.weights)
        self.moments = enclose_moments(self.X, self.weights, self.norms, self.y)
        self.inverse = VerifiedInverse(self.gram)
        self.solutions = self.inverse.solve(Ball.rounded(self.x))
        self.WX = decimals(self.X) * decimals(self.weights)[:, None]
        self.A, self.b = self.WX.T @ decimals(self.X), self.WX.T @ decimals(self.y)
        self.w = solved(self.A, decimals(self.x[0]))


@pytest.fixture(scope="module", params=[(seed, blur) for seed in range(3) for blur in (1, 1e-3, 1e-5)], ids=str)
def fit(request):
    return Fit(*request.param)


@given(floats, floats, st.sampled_from([operator.add, operator.sub, operator.mul]))
def test_ball_arithmetic_encloses_the_decimals(a, b, operation):
    found, true = operation(Ball.rounded([a]), Ball.rounded([b])), operation(exact(a), exact(b))
    assert_encloses(found, true)
    for read in (exact, Fraction):
        assert read(float(found.lower()[0])) < true < read(float(found.upper()[0]))


@given(st.fractions(), st.integers(-330, 300))
def test_outward_rounding_holds_for_floats_and_their_decimals(value, exponent):
    true = value / (1 + abs(value)) * Fraction(10) ** exponent
    for read in (exact, Fraction):
        assert read(float_lower(true)) <= true <= read(float_upper(true))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9999, 9999).map(lambda n: n / 100)))
def test_exact_vectors_hold_the_shortest_decimals(values):
    with np.errstate(all="ignore"):
        assert ExactVector.of(np.array(values, dtype=float)).fractions() == [Fraction(repr(v)) for v in values]


def test_sums_over_training_rows(fit):
    assert_encloses(fit.gram, fit.A)
    assert_encloses(fit.moments, fit.b)
    total = decimals(fit.weights).sum()
    variances = np.diagonal(fit.A) / total - (fit.WX.sum(axis=0) / total) ** 2
    assert_encloses(enclose_variances(fit.X, fit.weights, fit.gram, fit.norms), variances)


def test_the_defect_the_residual_and_the_error_of_a_solution(fit):
    factor, approx = binary(fit.inverse.factor), binary(fit.solutions.approx[0])
    assert fit.inverse.proved
    assert abs(np.eye(4, dtype=int) - factor.T @ fit.A @ factor).sum(axis=1).max() <= fit.inverse.defect_upper
    error = fit.w - approx
    assert (abs(fit.A @ error) <= binary(fit.solutions.residual_multiple * fit.solutions.residual_scales)).all()
    assert 0 < error @ fit.A @ error <= Fraction(fit.solutions.error_upper[0]) ** 2


def test_a_solution_is_enclosed_for_every_matrix_in_the_ball():
    solver = VerifiedInverse(Ball(np.array([[4.0, 1], [1, 2]]), np.full((2, 2), 0.01)))
    solutions = solver.solve(Ball.exact([[5.0, 3]]))
    corner = binary(solver.matrix.mid) - Fraction(0.01)
    error = solved(corner, binary([5, 3])) - binary(solutions.approx[0])
    assert error @ corner @ error <= solutions.error_upper[0] ** 2 <= 20 * (error @ corner @ error)


def test_a_singular_matrix_is_never_proved_regular():
    for seed in range(40):
        X = np.random.default_rng(seed).integers(-99, 99, (30, 2))
        assert not VerifiedInverse(enclose_gram(np.column_stack([X, X.sum(axis=1)]) / 10, np.ones(30))[0]).proved


def test_scores(fit):
    assert_encloses(enclose_scores(fit.solutions, fit.moments, fit.inverse.solve(fit.moments[None])), fit.w @ fit.b)


@pytest.mark.parametrize("count", [1, 5, 60])
def test_sums_of_the_largest_gains(fit, count):
    steps = np.resize([2.0, -0.3], 60)
    computed = np.sort(((steps * fit.weights)[:, None] * fit.X @ fit.solutions.approx[0]).clip(0))[::-1]
    true = sorted((max(gain, 0) for gain in fit.WX @ fit.w * decimals(steps)), reverse=True)
    error = TopSumError.of(fit.solutions, fit.norms, reach_upper(steps, fit.weights))
    assert_encloses(error.enclose(np.array([[computed[:count].sum()]]), count), sum(true[:count]))


def test_gains_carry_their_own_rounding_when_the_solution_has_none():
    X, w = np.array([[1e8 + 0.1, -1e8]]), np.ones((1, 2))
    error = TopSumError.of(Solutions(w, np.zeros(1), np.ones(2), np.zeros(1)), np.abs(X[0]) * 1.01, 1.0)
    assert_encloses(error.enclose(X @ w.T, 1), Fraction(1, 10))


def test_the_gap_that_orders_computed_gains(fit):
    vectors, rounded = fit.weights[:, None] * fit.X, fit.w.astype(float)
    assert 0 < 2 * abs(binary(vectors @ rounded) - fit.WX @ fit.w).max() <= gain_gap(abs(vectors).max(axis=0), rounded)


def test_a_score_over_the_box(fit):
    coefficients = Ball.rounded(fit.w.astype(float))
    weights, floor = box_error_weights(coefficients, Ball.exact(np.zeros((4, 2))))
    assert_encloses(Ball(fit.X @ coefficients.mid, abs(fit.X) @ weights + floor), decimals(fit.X) @ fit.w)


def test_products_and_reciprocals_hold_at_the_corners_of_wide_balls():
    random = np.random.default_rng(0)
    left, right = (Ball(1 + random.random((3, 3)), random.random((3, 3)) / 2) for _ in range(2))
    for sign in (1, -1):
        a, b = (binary(ball.mid) + sign * binary(ball.radius) for ball in (left, right))
        assert_encloses(left * right, a * b)
        assert_encloses(left @ right, a @ b)
        assert_encloses(Ball.exact(left.mid) @ right, binary(left.mid) @ b)
        assert_encloses(left.reciprocal(), 1 / a)
    assert Ball(np.ones(1), np.ones(1)).reciprocal().radius[0] == np.inf


def test_products_and_norms_of_exact_floats():
    rows = np.random.default_rng(0).normal(size=(12, 12))
    assert_encloses(Ball.exact(rows) @ Ball.exact(rows.T), binary(rows) @ binary(rows.T))
    for scaled in (abs(rows), 1e-200 * abs(rows)):
        assert ((binary(scaled) ** 2).sum(axis=1) <= binary(norm_upper(scaled)) ** 2).all()


def test_a_score_carries_the_product_of_the_two_solutions_errors():
    solver, moments = VerifiedInverse(Ball.exact([[1.0]])), Ball.exact([1.0])
    solver.approx_solve = lambda vectors: vectors / 2
    half = solver.solve(moments[None])
    assert_encloses(enclose_scores(half, moments, half), 1)


def test_adding_up_gains_has_its_own_rounding():
    assert_encloses(TopSumError(np.zeros(1), np.zeros(1)).enclose(np.array([0.1 + 0.2]), 2), binary([0.1, 0.2]).sum())


def test_a_solution_at_a_chosen_precision(fit):
    inverse = PreciseInverse(fit.A.tolist(), 64)
    assert inverse.proved
    mid, radius = map(np.array, inverse.solve(decimals(fit.x[0]).tolist()))
    assert (abs(mid - fit.w) <= radius).all()


@pytest.mark.parametrize("blur", [1, 1e-3, 1e-5])
def test_the_closer_bound_through_the_rows(blur):
    data, ridge = Fit(0, blur), Fraction(1, 10**16)
    model = verifier.fit(data.X, data.y, sample_weight=data.weights, ridge=ridge, intercept=False, task="regression")
    answer = answer_of(model.certify(data.x, verifier.LabelErrors(1, delta=1), epsilon=1))
    usual, (solutions, scores) = (answer.solver.scores.enclosed.of(answer.question.queries, closely=c) for c in (0, 1))
    A = data.A + ridge * np.eye(4, dtype=int)
    w = solved(A, decimals(data.x[0]))
    error = w - binary(solutions.approx[0])
    assert 0 < error @ A @ error <= Fraction(solutions.error_upper[0]) ** 2
    assert solutions.error_upper[0] <= usual[0].error_upper[0] / (1 if blur == 1 else 10)
    assert_encloses(scores, w @ data.b)
