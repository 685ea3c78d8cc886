"""Each step of docs/proofs/logistic-bound.md, held to values from high precision or from enumeration."""

import itertools
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from tests.logistic.regions import case_of, cover_of, moves_of, one_column
from verifier import LabelErrors
from verifier.core.arithmetic.ball import Ball
from verifier.core.lanes import to_blocks
from verifier.core.logistic.attempts import Attempts, PointAttempts
from verifier.core.logistic.cells import Cells, Curves
from verifier.core.logistic.definite import spare_curvatures_lower
from verifier.core.logistic.envelope import Envelopes
from verifier.core.logistic.grams import Triangles
from verifier.core.logistic.region import Region
from verifier.core.logistic.terms import Tariff

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SCORES = np.array([0, 1e-9, 0.3, -0.9, 2, -5, 9, -34, 120, -800])
ENDS = np.array([[1e-3, 0.2], [0.9, 3], [14.5, 0.3], [2, 2], [40, 7], [3, 300], [12, 1], [1, 70], [200, 2], [900, 1e3]])


@pytest.fixture(autouse=True)
def high_precision():
    with mpmath.workprec(200):
        yield


def rise(score, move):
    """φ and h, in a form that does not cancel."""
    score, move = mpmath.mpf(float(score)), mpmath.mpf(float(move))
    p, q = 1 / (1 + mpmath.exp(-score)), 1 / (1 + mpmath.exp(score))
    return p * mpmath.expm1(move) / (1 + mpmath.exp(score + move)), p * q


def cells_of(radius=0.0):
    """Each point has the weight 5, of which 2 may rise and 3 may fall."""
    X = np.repeat(np.arange(1.0, 11), 2)[:, None]
    flips = case_of(X, [0, 1] * 10, LabelErrors(3), sample_weight=[2, 3] * 10).flips
    return Cells(Curves(Ball(SCORES, np.full(10, radius)), Ball.exact(np.full(10, 5.0))), flips, ENDS)


def layout_of(cells):
    """Each cell's slot, and its near and far ends."""
    slots, far = np.repeat(np.arange(cells.ends.size), np.diff(cells.starts)), cells.table[:, 4]
    return slots, np.where(np.arange(len(far)) == cells.starts[slots], 0, np.roll(far, 1)), far


def moves_in(cells, cell):
    _, near, far = layout_of(cells)
    return np.linspace(max(near[cell], 1e-12), far[cell], 4)


def spare_of(matrices, errors, diagonals, vectors):
    """With the columns in a scattered order."""
    order = np.random.default_rng(0).permutation(matrices.shape[-1])
    triangles, (later, earlier) = Triangles.zeros(order, len(matrices)), np.tril_indices(len(order))
    lines = np.zeros((len(matrices), triangles.blocks.shape[1]))
    lines[:, later * (later + 3) // 2 + earlier] = matrices[:, order[later], order[earlier]]
    triangles.blocks[:] = to_blocks(lines)
    return spare_curvatures_lower(triangles, errors, diagonals, vectors)


@pytest.mark.parametrize("shift", [0, -1e-3, 1e-3])
def test_cells_hold_the_curve_of_every_score_in_the_ball(shift):  # G3, G4
    cells = cells_of(1.001 * abs(shift))
    slots, near, far = layout_of(cells)
    assert np.array_equal(far[cells.starts[1:] - 1], ENDS.ravel())
    assert (near < far).all()
    for cell, (r_low, r_high, a_low, a_high, far, load) in enumerate(cells.table):
        point, side = divmod(slots[cell], 2)
        for move in moves_in(cells, cell):
            phi, slope = rise((SCORES[point] + shift) * (2 * side - 1), move)
            assert r_low <= 1 / mpmath.mpf(move) - slope / phi <= r_high
            assert a_low <= 5 * phi / move <= a_high
            assert near[cell] == 0 or load >= (3 - side) / (5 * phi * far)


@pytest.mark.parametrize("ceiling", [np.inf, 0.01])
@pytest.mark.parametrize(("rate", "level", "share"), [(0.05, -9, 0.1), (0.4, 3, 0), (1e-3, 0, 1)])
def test_curvature_surplus_and_price_pay_for_each_move(rate, level, share, ceiling):  # G5
    cells, pulls = cells_of(), np.tile([0.7, -0.7], (10, 1))
    slots = layout_of(cells)[0]
    for point in range(10):
        ceilings = np.where(np.arange(10) == point, ceiling, np.inf)
        tariff = Tariff.of(cells, Envelopes.of(cells), share * ENDS, ceilings)
        terms = tariff.terms_upper(pulls, np.array([[rate, level]] * 2))
        assert (abs(terms.curvatures) <= terms.peaks * cells.scales[:, None]).all()
        assert (terms.curvatures[point] <= rate * ceiling * 1.001).all()
        for cell in np.flatnonzero(slots // 2 == point):
            side = slots[cell] % 2
            for size in moves_in(cells, cell)[[0, 1, 3]]:
                move = mpmath.mpf(size * (2 * side - 1))
                phi, slope = rise(SCORES[point], move)
                for query, pull in enumerate(pulls[point]):
                    unpaid = (pull + rate * move) * (2 * side - 1) - terms.gains[point, side, query]
                    true = -5 * (pull * (phi - slope * move) + rate * move * phi) + (3 - side) * max(unpaid, 0)
                    assert true <= terms.curvatures[point, query] * move**2 + terms.surplus[query]


@pytest.mark.parametrize("radius", [0, 1e-3])
def test_the_few_lines_that_are_kept_are_as_high_as_all(radius):  # G5
    cells = cells_of(radius)
    (order, starts, lines), slots = Envelopes.of(cells), layout_of(cells)[0]
    assert len(lines) < len(cells.table)
    for place, point in enumerate(order):
        kept = [tuple(map(Fraction, line)) for line in lines[starts[place] : starts[place + 1]]]
        every = [
            (Fraction((1 - 2 * (slot % 2)) * secant * remainder), Fraction(-secant))
            for slot, cell in zip(slots[slots // 2 == point], cells.table[slots // 2 == point], strict=True)
            for remainder, secant in itertools.product(cell[:2], cell[2:4])
        ]
        assert set(kept) <= set(every)
        assert (kept[0][0], kept[-1][0]) == (min(every)[0], max(every)[0])
        for pull in [0, *((b - d) / (c - a) for (a, b), (c, d) in itertools.pairwise(kept))]:
            assert max(a * pull + b for a, b in kept) == max(a * pull + b for a, b in every)


@pytest.mark.parametrize("direction", ["both", "promote", "demote"])
def test_the_largest_gains_are_those_of_the_best_allowed_set(direction):  # G1, G6
    random = np.random.default_rng(0)
    x, y = np.array([1, 1, 1, 1, 2, 2, 3, 4, 5, 6, 7, 7.0]), np.array([0, 0, 0, 1, 1, 1, 0, 1, 0, 1, 0, 1])
    weights, groups, where = [1, 1, 1, 2, 0.5, 3, 0, 1, 1, 1, 1, 1], np.array(list("aaabbccbaacc")), np.arange(12) != 8
    errors = LabelErrors(4, where=where, direction=direction, groups=groups, group_budgets={"a": 2, "b": 1})
    case = case_of(x[:, None], y, errors, sample_weight=weights)
    assert case.points.weights.mid.tolist() == [5, 3.5, 1, 1, 1, 2]
    gains = random.normal(size=(6, 2, 30))
    free = [r for r in range(12) if where[r] and weights[r] and direction != ("demote", "promote")[y[r]]]
    best, most = np.zeros((30, 5)), np.zeros((6, 2))
    for rows in (list(rows) for size in range(5) for rows in itertools.combinations(free, size)):
        if (groups[rows] == "a").sum() <= 2 and (groups[rows] == "b").sum() <= 1:
            flipped = np.zeros((6, 2))
            np.add.at(flipped, (case.points.of_row[rows], 1 - y[rows]), np.array(weights)[rows])
            best[:, len(rows) :] = np.maximum(best[:, len(rows) :], np.einsum("ps,psq->q", flipped, gains)[:, None])
            most = np.maximum(most, flipped)
    found = case.flips.sums_upper(gains)
    assert np.allclose(found, best[:, : found.shape[1]], rtol=1e-12)
    assert (found >= best[:, : found.shape[1]]).all()
    assert (found[:, -1] >= best[:, -1]).all()
    assert (case.flips.shares_upper * case.points.weights.mid[:, None] >= most).all()


def test_a_matrix_is_definite_only_beyond_its_errors():  # G10
    def spare(matrix, error=0.0, radius=0.0):
        diagonal = Ball(np.ones((1, 2)), np.full((1, 2), radius))
        return spare_of(np.array([matrix]), np.full((1, 2), error), diagonal, np.array([[1.0, 2]]))[0]

    matrix = [[0, 0.5], [0.5, 0]]
    assert 0.98 < spare(matrix) * (np.linalg.solve(np.eye(2) - matrix, [1, 2]) @ [1, 2]) < 0.999
    assert np.isnan([spare([[0, 1.5], [1.5, 0]]), spare(matrix, error=0.51), spare(matrix, radius=0.51)]).all()
    assert np.isnan([spare([[np.nan, 0], [0, 0]]), spare([[-np.inf, 0], [0, 0]]), spare(matrix, error=np.inf)]).all()


def test_rounding_never_passes_a_singular_matrix_for_definite():  # G10
    random, width = np.random.default_rng(0), 24
    factors = random.integers(-9, 10, size=(200, width, width - 1)).astype(float)
    exact, zeros = factors @ factors.transpose(0, 2, 1), np.zeros((200, width))
    assert np.isnan(spare_of(-exact, zeros, Ball.exact(zeros), zeros + 1)).all()
    assert (spare_of(-exact, zeros, Ball.exact(zeros + 1e-8), zeros + 1) > 0).all()


def test_the_errors_of_a_gram_matrix_and_of_the_pulls_are_covered():  # G9, G10
    random = np.random.default_rng(0)
    region = Region(case_of(random.normal(size=(40, 2)), np.arange(40) % 2, LabelErrors(1)), np.full((40, 2), 8.0))
    rows, attempts = region.case.points.rows, Attempts(region, np.array([[1, 3e5, -2e5]]), np.zeros(1), np.zeros(1))
    exact_rows, exact = np.vectorize(lambda cell: Fraction(repr(float(cell))))(rows), np.vectorize(Fraction)
    pulls = attempts.pulls([0])
    terms = region.tariff().terms_upper(pulls, np.array([[1.0, 0]]))
    errors = region.gram_errors_upper(terms.peaks)[0]
    missed = (exact_rows.T * exact(terms.curvatures[:, 0])) @ exact_rows
    assert (
        abs(missed - exact(region.case.points.grams.approx(terms.curvatures.T)[0])) <= np.outer(errors, errors)
    ).all()
    missed = abs(exact_rows @ exact(attempts.directions[0]) - exact(pulls[:, 0]))
    rounding = region.leaks_upper - region.case.centre.gradient.magnitude_upper()
    assert missed.sum() * (1 + 8 / 4) <= abs(attempts.directions[0]) @ rounding < 1e-7


@pytest.mark.parametrize("budget", [0, 2])
@pytest.mark.parametrize("error", [0, 0.05, -0.05])
def test_drift_ellipsoid_and_query_hold_around_a_poor_fit(error, budget):  # G7, G8, G9
    case, moves = one_column(budget, error)
    furthest, slope = np.array([-moves.min(), moves.max()]), case.centre.inverse.matrix.mid[0, 0]
    region = Region(case, np.maximum(1.001 * furthest, 0)[None])
    assert furthest.max() * slope**0.5 <= region.drift_upper
    region.prices = region.ends / 2
    attempts = Attempts(region, np.array([[-1.0], [1]]), np.zeros(2), np.zeros(2))
    for rate, level in itertools.product([1e-4, 1e-3, 0.01, 0.03, 0.1, 3], [0, 9]):
        assert (furthest <= attempts.attempt(np.arange(2), np.array([[rate, level]] * 2))).all()
    assert attempts.sums_upper[:, -1].max() < 1.3 * furthest.max() + 1e-9
    assert region.bound_by_energy(region.ends)
    assert furthest.max() <= region.reach_upper.min() < 2 * furthest.max() + 1e-7


def test_a_poor_direction_is_paid_for(monkeypatch):  # G9
    case, moves = one_column(2, 0)
    monkeypatch.setattr(case.centre.inverse, "approx_solve", lambda vectors: 0 * vectors)
    attempts = Attempts(
        Region(case, np.full((1, 2), 1.001 * abs(moves).max())), np.ones((1, 1)), np.zeros(1), np.zeros(1)
    )
    assert moves.max() <= attempts.attempt(np.arange(1), np.array([[1e-6, 0]]))[0] < np.inf


@pytest.mark.parametrize("rate", [0, -1, np.nan, np.inf])
def test_a_rate_that_is_not_positive_proves_nothing(rate):  # G9
    attempts = Attempts(Region(one_column(2, 0)[0], np.ones((1, 2))), np.ones((1, 1)), np.zeros(1), np.zeros(1))
    assert attempts.attempt(np.arange(1), np.array([[rate, 0]]))[0] == np.inf


def test_a_region_is_proved_only_by_its_own_points_or_by_a_proved_parent():  # G11, G12
    cover = cover_of(np.ones((100, 1)), np.arange(100) < 20, LabelErrors(2), intercept=False)
    (case,), furthest = cover.cases, moves_of(cover)[1].max()
    short, roomy = Region(case, np.array([[1, 0.99 * furthest]])), Region(case, np.ones((1, 2)))
    assert not roomy.proved
    assert short.bound_by_energy(short.ends)
    assert roomy.bound_by_energy(roomy.ends)
    assert roomy.proved
    assert not short.proved
    assert Region(case, roomy.reach_upper, roomy).proved
    assert not Region(case, roomy.reach_upper * [1, 0.99], roomy).proved
    assert not Region(case, short.ends, short).proved
    assert not Region(one_column(9, 0)[0], roomy.ends, roomy).proved
    cover.adopt(short)
    assert not cover.complete
    guessed = Region(case, np.ones((1, 2)))
    for slot in range(2):
        assert not guessed.proved
        attempts = PointAttempts(guessed, np.array([slot]), np.zeros(1))
        attempts.attempt(np.arange(1), np.array([[0.05, 0]]))
        attempts.record()
    assert guessed.proved
    assert furthest <= guessed.reach_upper[0, 1]
