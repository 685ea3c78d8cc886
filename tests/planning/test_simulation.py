import math
from collections import Counter
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import verifier
from tests.planning.enumeration import Case

RATE, LOWER, UPPER = "estimated_change_rate", "estimated_change_lower", "estimated_change_upper"
SURE = {"samples": 1500, "confidence": "99.99%"}


def exact_shares(case, chances):
    """`chances` has the probability of each set of wrong rows."""
    assert sum(chances.values()) == pytest.approx(1)
    return sum(p * np.mean([*map(case.changed, case.relabellings(rows))], axis=0) for rows, p in chances.items())


def independent(case, rates):
    sets = (rows for size in range(len(case.pool) + 1) for rows in combinations(case.pool, size))
    return {rows: math.prod(rates[row] if row in rows else 1 - rates[row] for row in case.pool) for rows in sets}


def budget_spent(case):
    tally = Counter()
    for order in permutations(case.pool):
        taken = []
        for row in order:
            if len(taken) < case.budget and case.within_caps([*taken, row]):
                taken.append(row)
        tally[tuple(sorted(taken))] += 1
    return {rows: times / tally.total() for rows, times in tally.items()}


def assert_covers(simulation, exact):
    frame = simulation.to_frame()
    assert (frame[LOWER] <= exact + 1e-12).all()
    assert (exact - 1e-12 <= frame[UPPER]).all()
    assert (frame[UPPER] - frame[LOWER]).max() < 0.11
    assert (frame[RATE][exact == 0] == 0).all()


@pytest.mark.parametrize("kind", ["two classes", "promote", "three classes", "group budgets"])
def test_each_model_agrees_with_enumeration(kind):
    case, rates = replace(Case.drawn(kind, 1, rows=6), budget=2), [0.5, 0.1, 0, 1, 0.3, 0.2]
    for rate, chances in [
        (None, budget_spent(case)),
        ("30%", independent(case, [0.3] * 6)),
        (rates, independent(case, rates)),
    ]:
        exact = exact_shares(case, chances)
        assert ((exact > 0.05) & (exact < 0.95)).any()
        assert_covers(verifier.simulate(case.certify(), rate, **SURE), exact)


@pytest.mark.parametrize(
    ("y", "share"),
    [
        ([1, 1, 1, 1, 0, 0], 4 / 6),  # a positive decision changes on reaching 0
        ([1, 1, 0, 0, 0, 0], 0),  # a negative one does not
        ([1, 1, 1, 0, 0, 0], 3 / 6),  # it starts at 0
        ([1, 1, 1, 0, 0, 2], 3 / 6 + 1 / 12),  # class 0 wins a tie with class 1, and class 2 does not
    ],
)
def test_ties_are_decided_as_in_the_exact_fit(y, share):
    case = Case([[0]] * 6, y, [[0]], [1] * 6, [True] * 6, budget=1)
    assert exact_shares(case, budget_spent(case)).tolist() == pytest.approx([share])
    assert_covers(verifier.simulate(case.certify(), **SURE), exact_shares(case, budget_spent(case)))


@pytest.mark.parametrize(
    ("rule", "direction", "share"),
    [({"epsilon": 0.5}, "both", 1 / 2), ({"threshold": 3.5}, "both", 3 / 8), ({"threshold": 2.75}, "demote", 2 / 3)],
)
def test_amounts_are_uniform_over_their_interval(rule, direction, share):
    # The mean, 3, moves by a quarter of a step that is uniform from -3 to 5, or to 0 for demote.
    model = verifier.fit(np.zeros((4, 1)), [1, 2, 4, 5], task="regression")
    result = model.certify([[0]], verifier.LabelErrors(1, delta=(-3, 5), direction=direction), **rule)
    assert_covers(verifier.simulate(result, **SURE), np.array([share]))


def test_the_interval_is_clopper_and_pearsons():
    frame = verifier.simulate(Case.drawn("two classes", 1, points=12).certify(), samples=40, confidence=0.9).estimates
    assert frame[RATE].nunique() > 2
    for rate, lower, upper in frame.itertuples(index=False):
        assert (lower, upper) == pytest.approx(tuple(binomtest(round(40 * rate), 40).proportion_ci(0.9)))


def test_the_seed_alone_fixes_the_datasets_and_the_worst_case_is_untouched():
    case = Case.drawn("two classes", 1)
    result = case.certify()
    before = result.to_frame()
    first, again, other = (verifier.simulate(result, 0.3, samples=300, seed=seed).to_frame() for seed in (5, 5, 6))
    fewer = verifier.simulate(replace(case, points=case.points[3:]).certify(), 0.3, samples=300, seed=5)
    assert first.equals(again)
    assert not first.equals(other)
    assert fewer.estimates[RATE].tolist() == first[RATE][3:].tolist()
    pd.testing.assert_frame_equal(first.drop(columns=[RATE, LOWER, UPPER]), before)


def test_no_decision_has_no_estimate_and_verified_labels_stay():
    model = verifier.fit(pd.DataFrame({"c": list("aaabbb")}), [1, 1, 1, 0, 0, 0], ridge=0)
    checked = verifier.with_verified(model, dict.fromkeys(range(3), "confirmed"))
    result = checked.certify(pd.DataFrame({"c": ["a", "b", "new"]}), verifier.LabelErrors(0))
    assert verifier.simulate(result, 1, samples=5).estimates[RATE].tolist() == pytest.approx(
        [0, 1, np.nan], nan_ok=True
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 5}, "percentage"),
        ({"rate": [0.1] * 3}, "3 values for 7"),
        ({"rate": [2] * 7}, "not a chance"),
        ({"samples": 10**7}, "samples"),
        ({"seed": -1}, "seed"),
        ({"confidence": 1}, "less than 100%"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(verifier.InputError, match=message):
        verifier.simulate(Case.drawn("two classes", 0).certify(), **options)


def test_only_decisions_under_label_errors_on_a_sound_fit():
    case = Case.drawn("two classes", 0)
    with pytest.raises(verifier.InputError, match="for decisions"):
        verifier.simulate(case.model().coefficients(case.errors()))
    with pytest.raises(verifier.InputError, match="label errors alone"):
        verifier.simulate(case.model().certify(case.points, verifier.SpuriousRows(1)))
    nearly_constant = verifier.fit([[1], [1 + 1e-13], [1 + 2e-13]], [0, 1, 1], ridge=0)
    with pytest.raises(verifier.InputError, match="badly conditioned"):
        verifier.simulate(nearly_constant.certify([[1]], verifier.LabelErrors(1)))


def test_nothing_to_draw_and_nothing_to_decide():
    case = Case.drawn("two classes", 0)
    for rate in (None, 0.5):
        fixed = replace(case, eligible=[False] * 7).certify()
        assert verifier.simulate(fixed, rate, samples=3).estimates[RATE].tolist() == [0] * 6
    empty = case.model().certify(np.zeros((0, 2)), case.errors())
    assert len(verifier.simulate(empty, samples=3).to_frame()) == len(verifier.remedy(empty, "abstain")) == 0


def test_notebooks_get_the_estimate_as_an_estimate():
    simulation = verifier.simulate(Case.drawn("two classes", 1).certify(), samples=10)
    assert "proves nothing" in simulation._repr_html_()
    assert f"{simulation.estimates[RATE].sum():.1f} of 6" in repr(simulation)
