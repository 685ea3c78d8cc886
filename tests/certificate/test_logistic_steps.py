"""Each step of the checker's logistic proofs, against true values. A whole proof has slack that hides a lost term."""

import random
from fractions import Fraction
from pathlib import Path

import mpmath
import pytest
from flint import fmpq_mat, fmpz_mat

from baselines.logistic_refits import Refits, flip_sets
from baselines.problem import Question
from tests.certificate.oracle import Draft, problem_of
from verifier.certificate import check
from verifier.certificate.checker import logistic_bound as bounds
from verifier.certificate.checker.logistic import log_odds
from verifier.certificate.checker.logistic_fit import Cholesky, Optimum, Scaled, sigmoid

EXAMPLE = Path(__file__).parent / "logistic"
GRID = 2**bounds.END_BITS


@pytest.fixture(autouse=True)
def precise():
    with mpmath.workprec(700):
        yield


def real(value):
    return mpmath.mpf(value.numerator) / value.denominator


@pytest.mark.parametrize("bits", [64, 80, 192, 512])
def test_the_logistic_function(bits):
    rng, one = random.Random(bits), 1 << bits
    scores = [rng.randrange(-one, one) * rng.choice([1, 9, 99, 999]) >> rng.choice([0, 12]) for _ in range(100)]
    for score in [0, 1, -1, one >> 12, (one >> 12) - 1, bits * one - 1, bits * one, *scores]:
        assert abs(sigmoid(score, bits) - one * mpmath.sigmoid(mpmath.mpf(score) / one)) <= 3


@pytest.mark.parametrize("chance", ["1/2", "0.08", "1/3", "1e-90", "0.999999999999"])
def test_a_cutoffs_log_odds(chance):
    middle, doubt = log_odds(chance := Fraction(chance))
    assert abs(real(middle) - mpmath.log(real(chance / (1 - chance)))) <= real(doubt) < 1e-38


def test_a_coarse_factor_bounds_the_inverse_of_every_matrix_that_near():
    rng, complete = random.Random(0), 0
    for _ in range(300):
        size, error = rng.randint(1, 3), rng.choice([0, 30, 300])
        factor = fmpz_mat(size, size + 1, [rng.randint(-40, 40) for _ in range(size * (size + 1))])
        true, lower = factor * factor.transpose(), [range(row + 1) for row in range(size)]
        stated = [[int(true[row, j]) + rng.choice([error, error, -error]) for j in js] for row, js in enumerate(lower)]
        if (found := Cholesky(stated, error, 0)).complete:
            complete, x = complete + 1, [rng.randint(-999, 999) for _ in range(size)]

            def square(vector, true=true, size=size):
                column = fmpq_mat(size, 1, vector)
                return Fraction(str((column.transpose() * fmpq_mat(true).solve(column))[0, 0]))

            scaled = Scaled(x, Fraction(1))
            assert 0 <= square(x) <= min(found.squared_length(scaled), found.length(scaled) ** 2)
            assert square([rng.choice([-1, 1]) for _ in x]) <= found.longest**2
            w, missed = found.solve(Scaled([99 * entry for entry in x], Fraction(1)))
            assert square((99 * fmpz_mat(size, 1, x) - true * fmpz_mat(size, 1, w)).entries()) <= missed**2
    assert complete > 100


def test_an_envelope_is_the_highest_line():
    rng = random.Random(0)
    for _ in range(200):
        lines = [(rng.randint(-4, 4), rng.randint(-9, 9)) for _ in range(rng.randint(1, 7))]
        kept, starts = bounds.upper_envelope(lines)
        for pull in range(-20, 21):
            slope, height = kept[sum(start <= pull for start in starts)]
            assert slope * pull + height == max(a * pull + b for a, b in lines)


def test_a_cells_curvature_covers_its_points_terms():
    rng, bits = random.Random(0), 32
    for _ in range(120):
        score = mpmath.mpf(rng.choice([-30, -6, -2, -0.3, 0, 1, 5]))
        p, end = mpmath.sigmoid(score), rng.choice([100, 1024, 3000, 20_000, 200_000])
        h, mass, flippable = p * (1 - p), rng.choice([2, 50]), rng.choice([0, 1, 2])
        pull, price = rng.choice([-40, -1, 0, 1, 40]), min(end / GRID, rng.choice([0.25, 0.7, 3]))
        near = mpmath.mpf(2) ** -40
        for cell in bounds.cells_of(int(p * 4**bits), int(h * 4**bits), end, mass, flippable, bits):
            found = bounds.cell_curvature(cell, pull << bits, int(price * 2**bits), 4**bits)
            far = mpmath.mpf(cell[0]) / 2**bits
            for move in near, (near + far) / 2, far:
                rise = mpmath.sigmoid(score + move) - p
                terms = -mass * (pull * (rise - h * move) + move * rise) + flippable * max(move - price, 0)
                assert terms <= found * move**2 / 8**bits
            near = far
        assert near * GRID == end


def one_column(folder, rng):
    """Few points, so that the bounds are nearly tight. Only the light rows may flip."""
    draft = Draft.read(EXAMPLE)
    heavy = [rng.choice(["3", "20", "400"]) for _ in range(2)]
    draft.train = {
        "u": ["1", "1", "1", "1", rng.choice(["1", "-0.5", "3"]), "1"],
        "label": ["yes", "no", "yes", "no", "no", "yes"],
        "weight": [*heavy, "0.5", "0.5", "0.5", "0.25"],
    }
    draft.decisions["u"] = ["1"]
    features = [{"column": "u", "levels": None}]
    draft.top["model"].update(features=features, intercept=False, ridge=rng.choice(["0", "2"]))
    draft.top["errors"][0].update(budget="2", count=2)
    draft.top["errors"][0]["where"][0]["test"] = "<"
    draft.top["evidence"]["logistic"]["covers"] = []
    problem = problem_of(draft)
    refits, question = Refits(problem), Question((Fraction(1),), "threshold")
    scores = {rows: refits.score(question, rows) for rows in flip_sets(problem)}
    return check.Certificate(draft.write(folder)).prover, scores, draft


@pytest.mark.parametrize("seed", range(8))
def test_a_fit_is_within_its_radius_however_rough_its_coefficients(tmp_path, seed):
    prover, scores, _ = one_column(tmp_path, random.Random(seed))
    points, x, enclosed = prover.points, prover.points.query([1]), 0
    given = Optimum(points, (), [str(scores[frozenset()])])
    for rows, score in scores.items():
        for error in 0, Fraction(1, 1000), Fraction(-1, 1000), Fraction(1, 5), Fraction(-1, 5), 3, -3:
            for shared in None, given:
                try:
                    fit = Optimum(points, rows, [str(score + error)], shared)
                except check.Rejected:
                    continue
                assert abs(fit.computed(x) - score) <= fit.radius(x)
                enclosed += 1
    assert enclosed >= 6 * len(scores)


@pytest.mark.parametrize("seed", range(12))
def test_any_hints_give_true_intervals_and_true_bounds(tmp_path, seed):
    prover, scores, draft = one_column(tmp_path, rng := random.Random(seed))
    points, flippable, proved = prover.points, prover.flippable, 0
    cells, slots = list(dict.fromkeys(map(Fraction, draft.train["u"]))), 2 * len(prover.points.masses)
    flips = bounds.OpenFlips(flippable, flippable.slots, {}, 2)

    def multipliers():
        return Fraction(rng.choice(["1e-4", "0.003", "0.03", "0.3", "3"])), Fraction(rng.choice(["0", "0", "0.3"]))

    def hints():
        prices = [[rng.choice([0, 0, 3 * GRID])] * slots for _ in range(2)]
        ceilings = {0: rng.choice([-900, -9, 0])} if rng.random() < 0.3 else {}
        return bounds.Hints(prices[0], ceilings, prices[1], [(slot, multipliers()) for slot in range(slots)])

    for _ in range(25):
        start = scores[frozenset()] + Fraction(rng.choice([0, 0, 1, -1]), 20)
        centre, width = Optimum(points, (), [str(start)]), rng.choice([4, 30, 200, 600, 1024, 4000, 12_000])
        ends = [int(width * max(1, abs(cells[slot // 2]))) for slot in range(slots)]
        try:
            found = bounds.proved_intervals(points, centre, flips, ends, [hints(), hints()], lambda: None)
        except check.Rejected:
            continue
        for score in scores.values():
            moves = [side * cell * (score - start) for cell in cells for side in (-1, 1)]
            assert all(move * GRID < end for move, end in zip(moves, found.ends, strict=True))
        for side in -1, 1:
            for each in None, multipliers(), multipliers(), multipliers():
                if rise := found.rise(points.query([side]), each):
                    proved += 1
                    assert all(side * (score - start) <= rise(len(rows)) for rows, score in scores.items())
    assert proved >= 10
