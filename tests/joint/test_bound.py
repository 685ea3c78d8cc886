"""The core's parts, each against fractions and with proposals that no honest search would make."""

import itertools
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

import verifier
from verifier.core.joint.bound import Events, Gains, Multipliers, weight_upper
from verifier.core.joint.cells import Cells, Inequality
from verifier.core.joint.choices import Choices
from verifier.core.joint.ridge import RidgeResponse
from verifier.search.joint.multipliers import find_multipliers
from verifier.search.joint.search import JointSearch


class Counted(SimpleNamespace):
    def __len__(self):
        return len(self.counts)


def choices_of(counts, budget, caps=()):
    return Choices(Counted(counts=np.array(counts), caps=np.array(caps, dtype=np.int64).reshape(-1, 2)), budget)


def allowed_sets(counts, budget, caps):
    spans = list(zip([0, *(end for end, _ in caps)], caps, strict=False))
    for copies in itertools.product(*(range(count + 1) for count in counts)):
        if sum(copies) <= budget and all(sum(copies[start:end]) <= cap for start, (end, cap) in spans):
            yield copies


def events_of(gains, needs, weights=None, owners=None):
    gains, count = np.array(gains, dtype=float), len(needs)
    weights, owners = np.array(weights or [1] * count), np.array(owners or range(count))
    return Events(Gains(gains), np.array(needs, dtype=float), weights, owners)


def random_limits(random):
    caps = [(2, random.integers(3)), (3, 1), (5, 9)] if random.random() < 0.5 else []
    return random.integers(1, 3, 5).tolist(), int(random.integers(1, 5)), caps


def test_sets_are_listed_allowed_and_chosen_as_the_budgets_say():
    random = np.random.default_rng(0)
    for _ in range(30):
        limits = random_limits(random)
        choices, sets = choices_of(*limits), set(allowed_sets(*limits))
        listed = [tuple(np.bincount(line, minlength=5)) for level in choices.by_size(10**4) for line in level]
        assert sorted(listed) == sorted(sets - {(0,) * 5})
        for copies in random.integers(3, size=(20, 5)):
            assert choices.allows(np.repeat(np.arange(5), copies)) == (tuple(copies) in sets)
        gains = random.integers(-5, 9, (4, 5)).astype(float)
        best = (np.array(list(sets)) @ gains.T).max(axis=0)
        assert (choices.top_upper(gains) >= best).all()
        assert choices.top_upper(gains) == pytest.approx(best)


def test_the_highest_sum_is_reached_among_tied_gains_of_repeated_rows_in_capped_groups():
    random = np.random.default_rng(0)
    for _ in range(60):
        counts, budget = random.choice([1, 1, 2, 8], 45), int(random.integers(2, 14))
        caps = [(end, int(random.integers(1, 12))) for end in (15, 30, 45)]
        gains = random.choice([-1.0, 1.0, 3.0], (20, 45), p=[0.4, 0.55, 0.05])
        groups = [np.repeat(gains[:, end - 15 : end], counts[end - 15 : end], axis=1) for end, _ in caps]
        pool = np.hstack([np.sort(each)[:, -cap:] for each, (_, cap) in zip(groups, caps, strict=True)])
        best = np.sort(pool.clip(0))[:, -budget:].sum(axis=1)
        assert choices_of(counts, budget, caps).top_upper(gains) == pytest.approx(best)


def test_a_top_sum_covers_its_rounding():
    gains = np.array([[1.0, 2.0**-53, 2.0**-54]])
    assert Fraction(choices_of([1, 1, 1], 3).top_upper(gains)[0]) >= sum(map(Fraction, gains[0]))


def test_any_multipliers_give_a_sound_bound_and_good_ones_a_low_one():
    random, excess = np.random.default_rng(1), []
    for _ in range(60):
        limits, gains = random_limits(random), random.integers(-4, 5, (7, 5))
        needs, weights = random.integers(-3, 8, 7), random.integers(1, 4, 7)
        gains[6], needs[5:], weights[6] = -gains[5], abs(needs[5]) + 1, weights[5]
        events = events_of(gains, needs, weights.tolist(), [0, 1, 2, 3, 4, 5, 5])
        true = ((np.array(list(allowed_sets(*limits))) @ gains.T >= needs) @ weights).max()
        choices = choices_of(*limits)
        with np.errstate(all="ignore"):
            good = find_multipliers(events, choices, None)
            wild = Multipliers(random.exponential(0.3, 7), *random.integers(-4, 5, (2, 7)).astype(float))
            shaken = Multipliers(good.scales * random.lognormal(0, 0.3, 7), good.lows, good.highs)
            bounds = [weight_upper(events, each, choices) for each in (good, wild, shaken)]
        assert min(bounds) >= true
        excess.append(bounds[0] - true)
    assert np.mean(excess) < 1.5


@pytest.mark.parametrize("bad", [-1.0, np.nan, np.inf])
def test_multipliers_that_are_no_such_thing_prove_nothing(bad):
    events = events_of([[1, 0], [0, 1]], [-5, -5])
    with np.errstate(all="ignore"):
        assert weight_upper(events, Multipliers(np.full(2, bad), np.zeros(2), np.ones(2)), choices_of([1, 1], 1)) == 2


@pytest.mark.parametrize(
    ("size", "line", "bound"),
    [(3, (0, 0, 0), 3), (3, (0.5, -1, 1), 1), (3, (1, 0, 1), 1), (10, (0.5, -1, 1), 5), (10, (1, 0, 1), 1)],
)
def test_the_worked_example(size, line, bound):
    events, multipliers = events_of(2 * np.eye(size) - 1, [1] * size), Multipliers(*np.outer(line, np.ones(size)))
    assert weight_upper(events, multipliers, choices_of([1] * size, 1)) == bound


def test_cells_are_those_that_a_fine_grid_meets():
    random = np.random.default_rng(2)
    grid = np.array(list(itertools.product(range(241), repeat=2)))
    for _ in range(25):
        terms, strict = random.integers(-2, 3, (4, 3)), random.random(4) < 0.5
        crossings = [Inequality(tuple(line.tolist()), bool(each)) for line, each in zip(terms, strict, strict=True)]
        values = 240 * terms[:, 0] + grid @ terms[:, 1:].T
        expected = np.flatnonzero(np.bincount(np.where(strict, values > 0, values >= 0) @ 2 ** np.arange(4)))
        points = list(Cells(10**5).points(crossings))
        assert all(0 <= share <= 1 for point in points for share in point)
        found = [sum(each.holds(point) << place for place, each in enumerate(crossings)) for point in points]
        assert sorted(found) == expected.tolist()


X = np.random.default_rng(3).normal(size=(200, 2)).round(2)
Y = X[:, 0] + X[::-1, 1] > 0
DISHONEST = {
    "too many rows": (verifier.LabelErrors(3), lambda moves: np.arange(40)),
    "one row twice": (verifier.LabelErrors(6), lambda moves: np.repeat(moves[:1], 6)),
    "no such row": (verifier.LabelErrors(6), lambda moves: moves - 200),
    "past a group's budget": (
        verifier.LabelErrors(30, groups=np.arange(200) < 100, group_budgets={True: 4, False: 4}),
        lambda moves: np.arange(30),
    ),
}


@pytest.mark.parametrize(("errors", "corrupt"), DISHONEST.values(), ids=DISHONEST)
def test_a_search_that_proposes_forbidden_sets_attains_nothing(monkeypatch, errors, corrupt):
    model, moves = verifier.fit(X, Y), JointSearch.moves
    honest = model.together(X, errors)
    monkeypatch.setattr(JointSearch, "moves", lambda *given, **options: np.zeros(0, dtype=np.int64))
    unaided = model.together(X, errors)  # it has only the witness of a single decision
    monkeypatch.setattr(JointSearch, "moves", lambda *given, **options: corrupt(moves(*given, **options)))
    found = model.together(X, errors)
    assert found.witness().equals(unaided.witness())
    assert 0 < found.attained < honest.attained <= found.upper


def test_the_bound_takes_every_case_and_each_constant(monkeypatch):
    """The same datasets, as a case without errors and a case whose gains are half hidden in its constants."""
    model, errors, movements_upper = verifier.fit(X, Y), verifier.LabelErrors(6), RidgeResponse.movements_upper
    honest = model.together(X, errors)

    def in_two_cases(response, *asked):
        (whole,) = movements_upper(response, *asked)
        yield replace(whole, choices=Choices(response.moves, 0))
        half = whole.gains.of(slice(None)) / 2
        yield replace(whole, gains=Gains(half), constants=whole.constants + whole.choices.top_upper(half))

    monkeypatch.setattr(RidgeResponse, "movements_upper", in_two_cases)
    assert model.together(X, errors).upper >= honest.upper >= honest.attained > 0
