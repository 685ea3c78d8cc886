"""No allowed dataset leaves the outer bound, however its regions were found."""

import os

import numpy as np
import pytest
from scipy.special import expit

from tests.logistic.regions import cover_of, moves_of
from verifier import LabelErrors
from verifier.core.logistic.attempts import Attempts
from verifier.core.logistic.cover import Cover
from verifier.core.logistic.outer_bound import OuterBound
from verifier.search.logistic.passes import Passes
from verifier.search.logistic.prices import priced_region
from verifier.search.logistic.regions import RegionSearch

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SEEDS = range(300 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 8)
SLACK = 1e-9  # for the oracle's own error


def instance(seed):
    """Row 0 is an outlier, rows 1 to 3 are a rare category, and rows 4 and 5 are equal. Only the first 9 may flip."""
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(size=(40, 2)).round(1), np.isin(np.arange(40), [1, 2, 3])])
    X[0, 0], X[5] = random.choice([4, 30]), X[4]
    y = random.random(40) < expit(X[:, 0] * random.choice([0.3, 1]) - random.choice([0, 1.5]))
    X[-4:, :2], y[-4:] = [[1, 1], [-1, 1], [1, -1], [-1, -1]], [0, 1, 1, 0]
    weights = np.concatenate([random.choice([0.5, 1, 2], 9), np.full(31, random.choice([1, 4, 20]))])
    limits = {"groups": np.arange(40) < 3, "group_budgets": {True: 1}} if seed % 3 == 0 else {}
    direction = ["both", "both", "promote", "demote"][seed % 4]
    errors = LabelErrors(2 + seed % 2, where=np.arange(40) < 9, direction=direction, **limits)
    ridge = 0 if seed % 5 == 4 else random.choice([0.3, 1, 5])
    return cover_of(X if ridge else X[:, :2], y, errors, ridge=ridge, sample_weight=weights)


class Splitting(RegionSearch):
    def establish(self, cover):
        return super().establish(Cover(cover.fit, cover.points, cover.allowed, [0, 1, 20]))


class Guessing(RegionSearch):
    def establish(self, cover):
        if (region := Passes(lambda _: None).guess(cover.cases[0])) is not None:
            cover.adopt(region)
        return cover


def reach_of(outer, vectors, margins):
    """The movements and the safe budgets, with a column for each fall and one for each rise."""
    vectors, margins = (vectors[:, None] * [[-1], [1]]).reshape(-1, vectors.shape[1]), margins.ravel()
    reach = outer.reach(vectors, margins)
    safe = outer.safe_budgets(vectors, margins, reach.safe_budget, outer.ladder[0] * np.isfinite(margins))
    return reach.movement_upper.reshape(-1, 2), safe.reshape(-1, 2)


def share_bounded(cover, search, sharpen):
    sets, moves = moves_of(cover)
    outer, vectors = OuterBound(cover.fit, cover.allowed, search), cover.points.rows[:10]
    if sharpen:
        outer.sharpen()
    true, sizes = (moves @ vectors.T)[:, :, None] * [-1, 1], np.array([len(rows) for rows in sets])
    for share in (0.5, 0.999):
        margins = np.maximum(share * true.max(axis=0), 1e-6)
        movement, safe = reach_of(outer, vectors, margins)
        assert (true <= movement + SLACK).all()
        assert not ((true >= margins) & (sizes[:, None, None] <= safe)).any()
    top = outer.cover(outer.ladder[0])
    for flipped, attempts in zip(top.subsets, outer.attempts(vectors, np.zeros(10), top.budget), strict=True):
        if attempts is not None:
            inside = [set(rows) & set(top.extreme) == set(flipped) for rows in sets]
            chosen = np.array([np.isin(attempts.region.case.flips.rows, rows) for rows in sets])[inside]
            gains, constants = attempts.gains_upper()
            assert (true[inside, :, 1] <= chosen @ gains.T + constants + SLACK).all()
            assert ((chosen @ gains.T).max(axis=0) + constants <= attempts.sums_upper[:, -1] + 1e-6).all()
            own = moves[inside] + cover.fit.enclosed.coefficients - attempts.region.case.centre.coefficients
            assert ((own @ cover.points.rows.T)[:, :, None] * [-1, 1] <= attempts.region.ends + SLACK).all()
    return np.isfinite(movement).mean()


@pytest.mark.parametrize(
    ("search", "sharpen", "least"),
    [(RegionSearch, False, 0.7), (RegionSearch, True, 0.7), (Splitting, False, 0.7), (Guessing, False, 0.4)],
)
def test_every_allowed_dataset_stays_inside(search, sharpen, least):
    assert np.mean([share_bounded(instance(seed), search(), sharpen) for seed in SEEDS]) >= least


def test_any_multipliers_prices_and_ceilings_are_sound_in_the_narrowest_region():
    proved = 0
    for seed in SEEDS:
        cover, random = instance(seed), np.random.default_rng(seed)
        true = ((moves_of(cover)[1] @ cover.points.rows.T)[:, :, None] * [-1, 1]).max(axis=0)
        region, count = priced_region(cover.cases[0], true + SLACK), len(true)
        for _ in range(12):
            region.prices = region.ends * random.random(true.shape) * 10 ** random.uniform(-1, 0.5)
            region.ceilings = random.choice([np.inf, np.inf, 0, 0.02], count)
            attempts = Attempts(region, cover.points.rows, np.zeros(count), np.zeros(count))
            multipliers = 10 ** random.uniform([-3, -3], [0.5, 0], (count, 2))
            bounds = attempts.attempt(np.arange(count), multipliers)
            assert (true[:, 1] <= bounds + SLACK).all()
            proved += (bounds < 1.2 * true[:, 1]).sum()
    assert proved > 10 * len(SEEDS)


def test_each_allowed_subset_has_a_case_with_the_budget_that_is_left():  # G13
    whole = cover_of(
        np.arange(12.0)[:, None],
        np.arange(12) % 2,
        LabelErrors(3, where=np.arange(12) < 7, groups=np.arange(12) < 6, group_budgets={True: 1}),
    )
    cover = Cover(whole.fit, whole.points, whole.allowed, [0, 1, 6, 9])
    assert cover.subsets == [(), (0,), (1,), (6,), (0, 6), (1, 6)]
    assert [case.flips.rows.tolist() for case in cover.cases] == [[2, 3, 4, 5], [], [], [2, 3, 4, 5], [], []]
    unlimited = cover_of(np.arange(12.0)[:, None], np.arange(12) % 2, LabelErrors(3), extreme=[0, 1])
    assert [case.flips.budget for case in unlimited.cases] == [3, 2, 2, 1]


def test_a_budget_that_can_separate_the_classes_still_gets_a_bracket():  # G14
    cover = cover_of(np.ones((400, 1)), np.arange(400) < 64, LabelErrors(64), intercept=False, ridge=0)
    outer = OuterBound(cover.fit, cover.allowed, RegionSearch())
    assert not outer.sharpen() or not outer.cover(64).complete
    margin = np.log(64 / 336) - np.log(54.5 / 345.5)  # ten flips cross it
    movement, safe = reach_of(outer, np.ones((1, 1)), np.array([[margin, np.inf]]))
    assert np.isinf(movement).all()
    assert safe[0].tolist() in ([8, 0], [9, 0])


def test_a_cover_for_other_errors_is_ignored():
    class Dishonest(RegionSearch):
        def establish(self, cover):
            return super().establish(smaller)

    X, y = np.ones((100, 1)), np.arange(100) < 20
    cover, smaller = (cover_of(X, y, LabelErrors(budget), intercept=False) for budget in (9, 1))
    smaller.fit = cover.fit
    reach = OuterBound(cover.fit, cover.allowed, Dishonest()).reach(X[:1], np.ones(1))
    assert np.isinf(reach.movement_upper).all()


def test_sharpening_narrows_the_bound_and_can_be_interrupted():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 3))
    cover = cover_of(X, random.random(300) < expit(X[:, 0]), LabelErrors(4))
    outer, margins = OuterBound(cover.fit, cover.allowed, RegionSearch()), np.full((20, 2), np.inf)
    before = reach_of(outer, cover.points.rows[:20], margins)[0]

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        outer.sharpen(interrupt)
    assert outer.sharpen()
    assert not outer.sharpen()
    assert np.median(reach_of(outer, cover.points.rows[:20], margins)[0] / before) < 0.95
