"""Ranges, verdicts, fewest errors and witnesses against a refit of every allowed dataset."""

import os
from fractions import Fraction

import numpy as np
import pytest

import verifier
from tests.kernel_ridge.instances import Instance
from verifier.core.kernel_ridge import fit

SEEDS = range(1500 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 15)


def rows_of(result):
    frame = result.to_frame()
    return list(frame.astype(object).where(frame.notna(), None).itertuples())


def after(case, result, place, end=None):
    """The witness's number of errors, and the scores of a refit on it."""
    witness, y = result.witness(place, end), case.y.astype(object)
    y[witness["row"].to_numpy(dtype=int)] = list(witness["new"])
    assert case.is_allowed(y)
    return len(witness), case.scores(y)[place]


@pytest.mark.parametrize("seed", SEEDS)
def test_auto_and_rational_arithmetic_are_exact(seed):
    case = Instance(seed)
    result, rational = case.certify(), case.certify(arithmetic="rational")
    for place, (row, exact) in enumerate(zip(rows_of(result), rows_of(rational), strict=True)):
        (score, lower, upper, fewest), given = case.truth(place), case.scores(case.y)[place]
        assert (Fraction(exact.exact_score), Fraction(exact.exact_lower)) == (score, lower)
        assert Fraction(exact.exact_upper) >= upper if case.classes > 2 else Fraction(exact.exact_upper) == upper
        assert lower - 1e-9 <= row.lower <= lower
        assert upper <= row.upper <= exact.upper + 1e-9
        verdict = "fragile" if fewest is not None and fewest <= case.budget else "robust"
        assert (row.verdict, row.fewest_errors) == (exact.verdict, exact.fewest_errors) == (verdict, fewest)
        assert row.fewest_errors_status == ("never" if fewest is None else "exact")
        if case.classes:
            assert row.decision == exact.decision == case.decision(given)
        if fewest is not None:
            size, scores = after(case, result, place)
            assert size == fewest
            assert case.changes(scores, given)
        size, scores = after(case, result, place, "lower")
        assert size <= case.budget
        assert case.lead(scores, given) <= lower + 1e-9


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fit_too_large_for_fractions_is_sound_and_leaves_only_ties_open(seed, monkeypatch):
    monkeypatch.setattr(fit, "MOST_EXACT_POINTS", 0)
    case = Instance(seed)
    result = case.certify()
    for place, row in enumerate(rows_of(result)):
        (_, lower, upper, fewest), given = case.truth(place), case.scores(case.y)[place]
        assert row.lower is None or row.lower <= lower <= upper <= row.upper
        assert row.verdict != ("robust" if fewest is not None and fewest <= case.budget else "fragile")
        assert (row.fewest_errors_lower or 0) <= (fewest or np.inf) <= (row.fewest_errors_upper or np.inf)
        if row.fewest_errors is not None:
            size, scores = after(case, result, place)
            assert (size, case.changes(scores, given)) == (fewest, True)
        if row.fewest_errors_status == "unknown":
            assert min(distance_to_a_change(case, scores[place], given) for _, scores in case.refits) < 1e-9
        if row.verdict == "unknown":
            assert "exact arithmetic is for at most" in row.reason


def distance_to_a_change(case, scores, given):
    if "epsilon" in case.rule:
        return abs(abs(scores[0] - given[0]) - case.rule["epsilon"])
    return np.diff(sorted(scores)).min() if case.classes > 2 else abs(scores[0] - case.rule["threshold"])


def test_a_score_on_the_threshold_by_symmetry_is_decided_exactly():
    model = verifier.fit([[-2], [-1], [1], [2]], [0, 0, 1, 1], model="kernel-ridge")
    (row,) = rows_of(model.certify([[0]], verifier.LabelErrors(0)))
    assert (row.score, row.decision, row.verdict, row.fewest_errors) == (0, 0, "robust", 1)
    assert rows_of(model.certify([[0]], verifier.LabelErrors(0), arithmetic="interval"))[0].verdict == "unknown"


def test_the_finer_enclosure_settles_a_close_call_in_a_large_fit():
    random = np.random.default_rng(0)
    X, y, point = random.normal(size=(300, 2)), random.normal(size=300), [[0.1, 0.2]]
    model = verifier.fit(X, y, model="kernel-ridge", task="regression", ridge=1e-3)
    errors = verifier.LabelErrors(3, delta=1)
    (wide,) = rows_of(model.certify(point, errors, epsilon=1))
    limits = (wide.upper - wide.lower) / 2 - np.arange(40) * 1e-9
    found = rows_of(model.certify(point * 40, errors, epsilon=limits))
    assert (found[0].verdict, found[-1].verdict) == ("robust", "fragile")
    assert sum(row.verdict == "unknown" for row in found) <= 1


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_amounts_beyond_the_reach_of_floats_are_answered_in_fractions(unit):
    def answers(unit):
        y = [float(f"{digit}e{round(np.log10(unit))}") for digit in (1, 3, 2, 5)]
        model = verifier.fit([[0], [1], [2], [3]], y, model="kernel-ridge", task="regression")
        result = model.certify([[0.5], [4]], verifier.LabelErrors(1, delta=unit), epsilon=unit / 2)
        return [(row.verdict, row.fewest_errors, result.changes(0).size()) for row in rows_of(result)]

    assert answers(unit) == answers(1.0) == [("robust", 2, 2), ("robust", None, 2)]


def test_a_distant_case_is_decided_and_one_beyond_reach_is_not():
    model = verifier.fit(np.arange(200.0), np.arange(200) > 100, model="kernel-ridge", gamma=1)
    distant, beyond = rows_of(model.certify([[213], [300]], verifier.LabelErrors(0)))
    assert 0 < distant.lower < distant.upper < 1e-85
    assert (distant.verdict, distant.fewest_errors) == ("robust", 1)
    assert (beyond.verdict, beyond.score) == ("unknown", None)
    assert "far from every training row" in beyond.reason
