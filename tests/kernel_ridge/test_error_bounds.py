"""Each bound of docs/proofs/kernel-ridge.md against exact values."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import StandardScaler

import verifier
from tests.kernel_ridge.instances import KERNELS, fractions, inverse, kernel_values
from verifier.api.model import fitted_of
from verifier.api.result import answer_of
from verifier.core.arithmetic.ball import Ball
from verifier.core.kernel_ridge.system import KernelSolutions, KernelSystem
from verifier.core.rules import FALL, RISE, Rule
from verifier.core.solver import Method

RANDOM = np.random.default_rng(0)
X, POINTS = RANDOM.normal(size=(7, 3)), RANDOM.normal(size=(5, 3))
X[6], Y, WEIGHTS = X[0], RANDOM.normal(size=7).round(3), np.array([0.1, 0.3, 1, 7, 0.7, 2, 0.3])


def model_of(rows=X, **options):
    return verifier.fit(rows, np.resize(Y, len(rows)), model="kernel-ridge", task="regression", **options)


def decimals(values):
    return np.array([Fraction(repr(value)) for value in np.asarray(values).tolist()])


def is_within(exact, bound):
    """Whether the norm of a vector of fractions is."""
    return exact @ exact <= Fraction(bound) ** 2


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("kernel", KERNELS)
def test_the_kernels_are_those_of_scikit_learn(kernel, standardize):
    rows, points = (np.column_stack([each * [1, 3, 0.1] + 1, np.full(len(each), 0.1)]) for each in (X, POINTS))
    model = model_of(rows, standardize=standardize, sample_weight=WEIGHTS, **kernel)
    scaler = StandardScaler(with_mean=standardize, with_std=standardize).fit(rows, sample_weight=WEIGHTS)
    settings = {name: value for name, value in kernel.items() if name != "kernel"}
    theirs = pairwise_kernels(scaler.transform(points), scaler.transform(rows), kernel["kernel"], **settings)
    np.testing.assert_allclose(kernel_values(model, points, rows), theirs, rtol=1e-11)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_value_depends_on_neither_the_batch_nor_the_order_of_the_training_rows(kernel):
    rows = np.random.default_rng(1).normal(size=(531, 9))
    model, reversed_ = (model_of(each, standardize=True, **kernel) for each in (rows, rows[::-1]))
    together = kernel_values(model, rows, rows)
    assert (together == together.T).all()
    assert (kernel_values(model, rows[[40]], rows) == together[40]).all()
    assert (kernel_values(reversed_, rows[3:20], rows) == together[3:20]).all()


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_computed_matrix_is_within_its_defect_of_the_true_one(kernel):
    fit = fitted_of(model_of(3 * X, **kernel)).fit
    scale, cells = mpmath.mpf(fit.kernel.gamma), np.vectorize(mpmath.mpf)(fit.points.cells)
    true = {
        "rbf": lambda x, t: mpmath.exp(-scale * ((x - t) @ (x - t))),
        "laplacian": lambda x, t: mpmath.exp(-scale * abs(x - t).sum()),
        "polynomial": lambda x, t: (scale * (x @ t) + fit.kernel.coef0) ** fit.kernel.degree,
    }[fit.kernel.name]
    with mpmath.workprec(200):
        errors = np.array([[true(x, t) for t in cells] for x in cells]) - fit.system.matrix
        assert 0 < mpmath.sqrt((errors**2).sum()) <= fit.kernel.defect_upper(fit.system.matrix, 3)


def test_the_least_eigenvalue_is_bounded_though_the_matrix_is_indefinite():
    rows = np.linspace(0, 1, 12)[:, None]
    system = fitted_of(model_of(rows, gamma=0.01, ridge=1e-11)).fit.system

    def is_definite(shift):
        matrix = fractions(system.matrix) + shift * fractions(np.eye(12))
        for place in range(12):
            if matrix[place, place] <= 0:
                return False
            matrix[place + 1 :] -= np.outer(matrix[place + 1 :, place] / matrix[place, place], matrix[place])
        return True

    assert not is_definite(0)
    assert is_definite(Fraction("1e-11") - Fraction(system.least_lower))
    with pytest.raises(verifier.InputError, match="lost in the rounding"):
        model_of(rows, gamma=0.01, ridge=1e-13)


def exact_system(model):
    fit = fitted_of(model).fit
    masses = np.array([sum(decimals(WEIGHTS)[(cells == X).all(axis=1)]) for cells in fit.points.cells])
    return fit, fractions(fit.system.matrix) + np.diag(fit.ridge / masses)


@pytest.mark.parametrize("finely", [False, True])
@pytest.mark.parametrize("ridge", [1e-9, 1 / 3, 1e9])
def test_the_residual_and_the_error_of_a_solution(ridge, finely):
    fit, matrix = exact_system(model_of(gamma=0.01, ridge=ridge, sample_weight=WEIGHTS))
    vectors = np.random.default_rng(2).normal(size=(12, 6)) * np.logspace(-90, 20, 12)[:, None]
    found, inverted = fit.system.solve(vectors, finely=finely), inverse(matrix)
    for vector, approx, size, residual, error in zip(fractions(vectors), *vars(found).values(), strict=True):
        assert is_within(fractions(approx), size)
        assert is_within(vector - matrix @ fractions(approx), residual)
        assert is_within(inverted @ vector - fractions(approx), error)
        assert residual < 1e-5 * max(abs(vector))


@pytest.mark.parametrize("finely", [False, True])
@pytest.mark.parametrize(("entry", "penalty"), [(1 / 3, 2.0**-70), (0.0, 1 / 3), (2.0**-30 / 3, 2.0**-120)])
def test_a_residual_that_is_computed_as_zero_is_not_believed(entry, penalty, finely, monkeypatch):
    system = KernelSystem(np.diag([1.0, entry]), np.full(2, penalty), 0.0)
    approx = np.array([[0.0, 0.7]])
    monkeypatch.setattr(system, "approx_solve", lambda vectors: approx.copy())
    vector = np.array([[0.0, 0.7 * (entry + penalty)]])
    monkeypatch.setattr("verifier.core.kernel_ridge.system._power_of_two_above", lambda lines: np.ones((len(lines), 1)))
    true = Fraction(vector[0, 1]) - (Fraction(entry) + Fraction(penalty)) * Fraction(0.7)
    assert 0 < abs(true) <= system.solve(vector, finely=finely).residual_upper[0]


def test_splitting_hides_far_less():
    rows = np.random.default_rng(3).normal(size=(400, 3))
    system = fitted_of(model_of(rows, ridge=1e-4)).fit.system
    coarse, fine = (system.solve(system.matrix[:3] * 0.9, finely=finely) for finely in (False, True))
    assert (fine.residual_upper < coarse.residual_upper / 100).all()
    true = fractions(system.matrix[0] * 0.9) - Fraction("1e-4") * fractions(fine.approx[0])
    whole = np.vectorize(int, otypes=[object])
    true -= whole(system.matrix * 2.0**200) @ whole(fine.approx[0] * 2.0**200) / Fraction(2**400)
    assert is_within(true, fine.residual_upper[0])


def test_the_means_at_the_points():
    model = verifier.fit([[0]] * 3, [0.1, 0.2, -0.3], model="kernel-ridge", task="regression")
    means = fitted_of(model).fit.points.enclose_means(np.array([0.1, 0.2, -0.3]))
    assert 0 < abs(means.mid[0]) <= means.radius[0] < 1e-15


def crude_solver(monkeypatch, errors, spoiled):
    """Its solutions are off in the fourth digit: for the queries, and for the fit itself if that is `spoiled`."""
    model = model_of(ridge=50, sample_weight=WEIGHTS)
    fit = fitted_of(model).fit
    answer, solve = (
        answer_of(model.certify(POINTS, errors, epsilon=1e-3, arithmetic="rational")),
        fit.system.approx_solve,
    )
    monkeypatch.setattr(fit.system, "approx_solve", lambda k: solve(k) * (0 if spoiled else 1))
    solver = type(answer.solver)(fit, answer.solver.errors, Method())
    greedy = solver._fine
    monkeypatch.setattr(fit.system, "approx_solve", lambda k: solve(k) * (1 + 1e-4))
    return answer, solver, greedy


@pytest.mark.parametrize("spoiled", [False, True])
def test_scores_and_sums_of_gains_carry_the_error_of_the_solution(monkeypatch, spoiled):
    answer, _, greedy = crude_solver(monkeypatch, verifier.LabelErrors(3, delta=2), spoiled)
    found = greedy.enclose_sums(answer.question.queries, answer.question.rule)
    for place, (score, lower, upper) in enumerate(answer.bounds.exact):
        movements = found.movements[place]
        for true, ball in (
            (score, found.scores[place]),
            (score - lower, movements[FALL]),
            (upper - score, movements[RISE]),
        ):
            assert 1e-8 < abs(true - Fraction(ball.mid)) <= ball.radius < 1e-3


def test_gains_carry_their_own_rounding_when_the_solution_has_none(monkeypatch):
    _, _, greedy = crude_solver(monkeypatch, verifier.LabelErrors(1, delta=0.1), spoiled=False)
    error = greedy.sum_error(KernelSolutions(np.array([[0.7]]), np.array([0.7]), np.zeros(1), np.zeros(1)))
    assert 0 < abs(Fraction(0.1 * 0.7) - Fraction(1, 10) * Fraction(0.7)) <= error.spread[0, 0]


def test_a_witness_from_floats_allows_for_their_error(monkeypatch):
    answer, solver, greedy = crude_solver(monkeypatch, verifier.LabelErrors(3, delta=2), spoiled=False)
    exact_scores = Ball.of_fractions(list(answer.bounds.exact[:1, 0]))
    solutions, _ = greedy.enclose_scores(answer.question.queries[[0]])
    monkeypatch.setattr(greedy, "enclose_scores", lambda query: (solutions, exact_scores))
    analysis, (score, _, upper) = solver._enclosed_analysis(answer.question.queries[[0]]), answer.bounds.exact[0]
    assert 1e-8 < analysis.rankings[RISE].total(3) - (upper - score) <= analysis.slack
    monkeypatch.setattr("verifier.core.kernel_ridge.fit.MOST_EXACT_POINTS", 0)
    rule = Rule("epsilon", upper - score)  # three errors reach it exactly, and so change nothing
    assert [each.budget for each in solver.candidates(answer.question.queries[[0]], rule, None)] == [4, 4]
