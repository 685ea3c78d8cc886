"""Each term of docs/proofs/fixed-effects.md against its true value.

Real rounding is too small to show most of them, so the means or the inverse are made rough, within their contracts.
"""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import verifier
from tests.fixed_effects.instances import Panel
from verifier.api.result import answer_of
from verifier.core.arithmetic import inverse
from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Numbers
from verifier.core.ridge.fixed_effects import removal_bound
from verifier.core.ridge.fixed_effects.centred import CentredFit
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData, Loaded
from verifier.core.ridge.fixed_effects.levels import Levels
from verifier.core.ridge.fixed_effects.losses import Losses
from verifier.core.ridge.fixed_effects.options import Options
from verifier.core.ridge.fixed_effects.refit import enclose_without
from verifier.search.ridge.group_removals import GroupSearch

SLACK = 1e-9  # for the oracles in floats


@pytest.fixture(autouse=True)
def overflow_only_widens():
    with np.errstate(all="ignore"):
        yield


def grouped(cells, labels, weights, group_of):
    numbers = (Numbers(np.array(each, dtype=float)) for each in (cells, labels, weights))
    return GroupedData(*numbers, np.array(group_of), Fraction(0), np.zeros(np.shape(cells)[1], bool))


def decimals(values):
    return Numbers(np.asarray(values, dtype=float)).as_fractions()


def centre(values, weights, group_of):
    found = values.copy()
    for group in set(group_of.tolist()) - {NO_GROUP}:
        rows = group_of == group
        found[rows] -= weights[rows] @ values[rows] / weights[rows].sum()
    return found


def assert_encloses(ball, true):
    mid, radius = (np.vectorize(Fraction)(part) for part in (ball.mid, ball.radius))
    assert (abs(mid - true) <= radius).all()


def roughen(monkeypatch, how):
    if how == "inverse":
        factor = inverse.approx_inverse_factor
        monkeypatch.setattr(inverse, "approx_inverse_factor", lambda matrix: (0.85 * factor(matrix)[0], True))
    elif how != "nothing":
        enclose = CentredFit._enclose_means

        def rough(fit, given):
            found = list(enclose(fit, given))
            ball = found[place := ["shares", "means"].index(how)]
            error = np.zeros(ball.mid.shape)
            error[:-1] = -0.02
            found[place] = Ball(ball.mid + error, ball.radius - error)
            return found

        monkeypatch.setattr(CentredFit, "_enclose_means", rough)


class Instance:
    """With the truth in floats, from its definitions."""

    def __init__(self, seed, sizes, budget, columns):
        random = np.random.default_rng(seed)
        self.group_of = np.repeat(np.arange(len(sizes)) - 1, sizes)
        self.count, self.budget = len(self.group_of), budget
        self.cells, self.labels = random.normal(size=(self.count, columns)), random.normal(size=self.count)
        self.labels += 3 * self.cells[:, 0]
        self.weights = random.choice([0.5, 1, 2], self.count)
        self.fit = CentredFit.of(grouped(self.cells, self.labels, self.weights, self.group_of), np.arange(columns))
        self.rows = centre(self.cells, self.weights, self.group_of)
        self.matrix = self.rows.T * self.weights @ self.rows
        self.sets = [list(rows) for size in range(budget + 1) for rows in combinations(range(self.count), size)]
        self.eligible, self.last = np.ones(self.count, bool), len(sizes) - 2

    def without(self, removed, *values):
        kept = np.delete(np.arange(self.count), removed)
        return self.weights[kept], *(centre(each[kept], self.weights[kept], self.group_of[kept]) for each in values)

    def loss(self, removed, first, second):
        weights, *left = self.without(removed, first, second)
        return first.T * self.weights @ second - left[0].T * weights @ left[1]

    def mean(self, removed, values):
        """Of what is left of the last group."""
        kept = np.setdiff1d(np.flatnonzero(self.group_of == self.last), removed)
        return self.weights[kept] @ values[kept] / self.weights[kept].sum()

    def slopes(self, removed):
        weights, cells, labels = self.without(removed, self.cells, self.labels)
        return np.linalg.solve(cells.T * weights @ cells, cells.T * weights @ labels)

    def loaded(self, cells, loads):
        return Loaded(Numbers(cells), np.where(loads != 0, self.last, NO_GROUP)[:, None], 1.0 * loads[:, None])

    def scores(self, removed, cells, loads):
        slopes = self.slopes(removed)
        return cells @ slopes + loads * self.mean(removed, self.labels - self.cells @ slopes)


@pytest.mark.parametrize("group", [NO_GROUP, 0])
def test_centred_rows_and_equations(group):
    cells = np.where(np.arange(600) < 598, 1e8 + 0.1, 1e8 + 7.3)[:, None]
    labels, weights, group_of = cells[::-1, 0], np.full(600, 0.1), np.full(600, group)
    fit = CentredFit.of(grouped(cells, labels, weights, group_of), np.arange(1))
    true = centre(decimals(np.column_stack([cells, labels])), decimals(weights), group_of)
    assert_encloses(fit.rows(slice(None)), true)
    assert_encloses(fit.equations, (true.T * decimals(weights) @ true)[:1])
    largest, error = fit.effect_bounds(np.array([[0.7]]))
    assert_encloses(Ball(fit.cells[:, 0] * 0.7, np.full(600, error[0])), true[:, 0] * Fraction(0.7))
    assert np.abs(fit.cells[:, 0] * 0.7).max() <= largest[0]


def test_equations_cover_the_reading_of_large_cells():
    cells, labels = 1e8 + np.random.default_rng(0).normal(size=(6, 2)).round(2), np.arange(6)
    fit = CentredFit.of(grouped(cells, labels, np.ones(6), [0] * 6), np.arange(2))
    true = centre(decimals(np.column_stack([cells, labels])), decimals(np.ones(6)), np.zeros(6, int))
    assert_encloses(fit.equations, (true.T @ true)[:2])


@pytest.mark.parametrize("weight", [0.1, 0.3, 0.7])
def test_long_sums_of_options(weight):
    ones = np.ones(1500)
    options = Options(grouped(ones[:, None], ones, weight * ones, [0] * 1500), ones > 0, 1500)
    taken = options.count * Fraction(str(weight))
    assert (options.sums_upper(ones) >= taken).all()
    assert (options.kept_lower <= taken[-1] - taken).all()


def test_the_budget_is_shared_among_groups():
    random, sizes = np.random.default_rng(0), [1, 2, 3, 3, 4]
    data = grouped(np.ones((13, 1)), np.ones(13), np.ones(13), np.repeat(range(5), sizes))
    for budget in (1, 2, 3):
        options = Options(data, np.ones(13, bool), budget)
        gains = random.normal(1, 1, (20, len(options.count))) * options.count ** random.choice([0, 1, 2], (20, 1))
        choices = [
            list(chosen)
            for size in range(budget + 1)
            for chosen in combinations(range(len(options.count)), size)
            if len(set(options.group[list(chosen)])) == size and options.count[list(chosen)].sum() <= budget
        ]
        for line, bound in zip(gains, options.best_total_upper(gains), strict=True):
            assert Fraction(bound) >= sum(map(Fraction, line[max(choices, key=lambda chosen: line[chosen].sum())]))


SHAPES = [([0, 2], 1, 1), ([0, 3], 2, 1), ([1, 1, 2, 4], 2, 2), ([6, 2], 1, 1)]


@pytest.mark.parametrize("rough", ["nothing", "means", "inverse"])
@pytest.mark.parametrize("shape", SHAPES)
def test_losses(rough, shape, monkeypatch):
    roughen(monkeypatch, rough)
    for seed in range(3):
        if (case := Instance(seed, *shape)).fit is None:
            continue
        values = centre(case.labels, case.weights, case.group_of)
        eligible = case.eligible if seed else np.arange(case.count) == case.count - 1
        options, spread = Options(case.fit.data, eligible, case.budget), np.abs(values)
        losses = Losses(case.fit, options, values - spread * (seed == 2), values + spread[::-1] * (seed == 2))
        directions = np.random.default_rng(seed).normal(size=(8, shape[2]))
        loads = np.array([0, 0, 0, 0, 3, -3, 0.5, -0.5])
        loaded = case.loaded(directions, loads)
        rises, shifts = losses.rise_upper(directions, loaded), losses.shifts_upper(loaded)
        norm, squares = losses.norm_upper(), losses.squares_upper()
        for removed in (rows for rows in case.sets if eligible[rows].all()):
            pull, shift = case.loss(removed, case.rows, values), -case.mean(removed, values)
            assert (rises >= directions @ pull + loads * shift - SLACK).all()
            assert (shifts >= loads * shift - SLACK).all()
            assert norm**2 >= pull @ np.linalg.solve(case.matrix, pull) - SLACK
            assert squares >= case.loss(removed, values, values) - SLACK


@pytest.mark.parametrize("rough", ["nothing", "means", "inverse"])
@pytest.mark.parametrize("shape", [([2, 1, 2, 4, 5], 2, 1), ([0, 2, 2, 9, 9], 1, 2), ([25, 3], 1, 1)])
def test_shares_drifts_and_scores(rough, shape, monkeypatch):
    roughen(monkeypatch, rough)
    monkeypatch.setattr(removal_bound, "_LARGE_SHARE", 0)
    case = Instance(2, *shape)
    bound = removal_bound.RemovalBound(case.fit, case.eligible, case.budget)
    drifts = [bound.drift]
    while bound.tighten():
        drifts.append(bound.drift)
    cells, loads = np.random.default_rng(0).normal(size=(8, shape[2])) * 5, np.array([0, 0, 0, 0, 1, -1, 1, -1])
    centred = case.fit.centre(case.loaded(cells, loads))
    highest = np.minimum(bound.score_upper(centred), bound.quick_score_upper(centred))
    assert np.isfinite(highest).all()
    for removed in case.sets:
        share = np.linalg.eigvals(np.linalg.solve(case.matrix, case.loss(removed, case.rows, case.rows))).real.max()
        moved, scores = case.slopes(removed) - case.fit.coefficients, case.scores(removed, cells, loads)
        assert bound.share >= share - SLACK
        assert min(drifts) ** 2 >= moved @ case.matrix @ moved - SLACK
        assert (bound.movements >= np.outer([-1, 1], case.rows @ moved) - SLACK).all()
        assert (highest >= scores - SLACK).all()
    for removed in case.sets[1 :: len(case.sets) // 8] if rough == "nothing" else ():
        refit = enclose_without(case.fit, np.array(removed), centred[[4]])
        assert refit.mid[0] == pytest.approx(case.scores(removed, cells, loads)[4], abs=SLACK)


def test_either_end_of_a_row_may_give_the_rise():
    case, ones = Instance(0, [3, 4], 1, 1), np.ones(7)
    losses = Losses(case.fit, Options(case.fit.data, np.arange(7) == 0, 1), -ones, 2 * ones)
    size, directions = case.weights[0] * abs(case.cells[0, 0]), np.sign(case.cells[0]) * np.array([[-1], [1]])
    assert losses.rise_upper(directions) == pytest.approx([size, 2 * size])


def test_a_refit_that_empties_the_scores_own_group_proves_nothing():
    case = Instance(0, [9, 2], 2, 1)
    centred = case.fit.centre(case.loaded(np.ones((1, 1)), np.ones(1)))
    assert enclose_without(case.fit, np.array([9, 10]), centred).radius[0] == np.inf


@pytest.mark.parametrize("rough", ["shares", "means", "inverse"])
def test_sums_of_gains(rough, monkeypatch):
    panel, errors = Panel.random(2, sizes=[2, 5, 9], columns=1), verifier.LabelErrors(2, delta=1)
    true = panel.fit().certify(panel.cases, errors, threshold=0, arithmetic="rational").to_frame()
    roughen(monkeypatch, rough)
    answer = answer_of(panel.fit().certify(panel.cases, errors, threshold=0, arithmetic="interval"))
    found = answer.solver._greedy.enclose_sums(answer.question.queries, answer.question.rule)
    assert (abs(found.scores.mid - true["score"]) <= found.scores.radius + SLACK).all()
    assert (
        abs(found.movements.mid[:, 1] - (true["upper"] - true["score"])) <= found.movements.radius[:, 1] + SLACK
    ).all()


def test_influences_of_rough_rows(monkeypatch):
    roughen(monkeypatch, "means")
    panel = Panel.random(2, sizes=[2, 5, 9], columns=1)
    answer = answer_of(panel.fit().coefficients(verifier.LabelErrors(1, delta=1), arithmetic="interval"))
    greedy = answer.solver._greedy
    centred = greedy.floats.centre(answer.solver.fit.loaded(answer.question.queries))
    centred.solutions.error_upper[:] = 0  # so the truth is taken for the computed solution
    rows = centre(panel.table[["x0"]].to_numpy(), panel.weights, panel.table["firm"].to_numpy())
    missed = np.abs(greedy.approx_influences(centred)[0] - rows @ centred.solutions.approx[0]).max()
    assert greedy.sum_error(centred).enclose(np.zeros((1, 1)), 1).radius[0, 0] >= missed - SLACK > SLACK


def test_the_load_of_the_level_without_a_dummy_is_exact():
    cells = np.array([[1, 0, 0]] * 2 + [[1, 1, 0]] * 2 + [[1, 0, 1]] * 2)
    levels = Levels(grouped(cells, np.arange(6), np.ones(6), [NO_GROUP] * 6), np.ones(6, bool), 2)
    vectors = Numbers(np.array([[0.3, 0.1, 0.2], [1, 1, 1e-20], [1, 0, 0]]))
    found = levels.translated(Loaded(vectors, np.full((3, 1), NO_GROUP), np.zeros((3, 1))))
    assert (found.loads * (found.groups == 2)).sum(axis=1).tolist() == [0, -1e-20, 1]


@pytest.mark.parametrize("rows", [[20, 21, 22], [20, 20], [3], [-1]], ids=["many", "twice", "exempt", "negative"])
def test_a_search_that_proposes_forbidden_rows_attains_nothing(rows, monkeypatch):
    panel = Panel.random(1, sizes=[10, 20], columns=1)
    monkeypatch.setattr(GroupSearch, "ranking", lambda *_, **__: np.array(rows))
    errors = verifier.SpuriousRows(2, where=np.arange(30) > 5)
    frame = panel.fit().coefficients(errors, arithmetic="interval").to_frame()
    assert frame["attained_lower"][0] == frame["attained_upper"][0]
