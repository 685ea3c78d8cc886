"""Verdicts, brackets, witnesses and reasons for logistic regression, against independent refits."""

import os
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import verifier
from baselines.instances import Instance
from baselines.logistic_check import ARITHMETICS, LogisticCase
from baselines.logistic_instances import random_logistic_instance
from tests.logistic.test_fit import mixed_table
from verifier.api.result import answer_of
from verifier.core.logistic import enumeration
from verifier.core.logistic.design import Design
from verifier.core.logistic.flips import NO_ROW
from verifier.search.logistic.choice import Chooser

SEEDS = range(1000 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 12)


def flaws(instance):
    case = LogisticCase.of("a job", instance)
    return [(each, remark) for each in ARITHMETICS for outcome, remark in case.judge(each) if outcome == "differ"]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_allowed_dataset_contradicts_an_answer(seed):
    assert flaws(random_logistic_instance(seed)) == []


def test_enumeration_that_stops_short_of_the_budget_only_raises_the_bracket(monkeypatch):
    x, y = [[-3], [-2], [-1], [-0.5], [0.4], [1], [2], [3.3]], [0, 0, 0, 1, 0, 1, 1, 1]
    instance = Instance(x, y, [[-6], [-2], [0.1], [0.9], [5]], {"ridge": 0.1}, {"budget": 3})
    whole = LogisticCase.of("", instance).results["auto"][0].to_frame()
    monkeypatch.setattr(enumeration, "MOST_DATASETS", 12)  # every single flip, and three of the pairs
    frame = LogisticCase.of("", instance).results["auto"][0].to_frame()
    assert {1, 2} <= set(whole.fewest_errors)
    assert (frame.fewest_errors_lower >= whole.fewest_errors_lower.clip(upper=2)).all()
    assert flaws(instance) == []


@pytest.fixture(scope="module")
def large():
    """Large enough to be searched in float32. It has an outlier, and a tight budget for one group."""
    X, y = mixed_table(9000)
    X[0, 0], y[0] = 400, 1
    group = X[:, 2] == 1
    errors = verifier.LabelErrors(30, groups=group, group_budgets={True: 4}, where=np.arange(9000) % 7 != 3)
    points = np.array([[x, 0.3, *np.eye(3)[level]] for x in (-0.9, -0.5, -0.3, -0.2, 2) for level in (0, 1)])
    return X, y, group, points, verifier.fit(X, y, model="logistic").certify(points, errors, cutoff=0.3)


def refitted_score(X, y, witness, point):
    flipped = y.copy()
    flipped[witness["row"]] = witness["new"]
    return LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, flipped).decision_function([point])[0]


def test_witnesses_change_the_decisions_of_scikit_learn_and_have_no_row_to_spare(large):
    X, y, group, points, result = large
    frame, edge = result.to_frame(), np.log(0.3 / 0.7)
    assert {"fragile", "robust"} <= set(frame.verdict)
    for place in np.flatnonzero(frame.verdict == "fragile"):
        witness, positive = result.witness(place), frame.decision[place] == 1
        assert len(witness) == frame.fewest_errors_upper[place]
        assert group[witness["row"]].sum() <= 4
        assert (witness["row"] % 7 != 3).all()
        assert (refitted_score(X, y, witness, points[place]) > edge) != positive
        assert (refitted_score(X, y, witness[:-1], points[place]) > edge) == positive


@pytest.mark.parametrize(("end", "sign"), [("lower", -1), ("upper", 1)])
def test_the_attained_ends_are_those_of_scikit_learn(large, end, sign):
    X, y, _, points, result = large
    for place, row in result.to_frame().iloc[[0, 9]].iterrows():
        reached = refitted_score(X, y, result.witness(place, end), points[place])
        assert 0 < sign * (reached - row[f"attained_{end}"]) < 1e-3 * abs(reached - row.score)
        assert sign * (row[end] - reached) > 0


def test_the_bounds_travel_between_processes(large):
    answer = answer_of(large[-1])
    fit, bounds = pickle.loads(pickle.dumps((answer.fitted.fit, answer.bounds)))
    assert fit.enclosed.drift_upper == answer.fitted.fit.enclosed.drift_upper
    assert answer.solver.witness(answer.question.queries[[0]], answer.question.rule, bounds[[0]], "lower").size() == 30


@pytest.mark.parametrize("caps", [{}, {0: 0, 1: 2}, {0: 3, 1: 3, 2: 50}])
def test_the_chooser_takes_the_best_allowed_rows(caps):
    random = np.random.default_rng(0)
    x, y, groups = random.integers(12, size=200), random.integers(2, size=200), random.integers(3, size=200)
    errors = verifier.LabelErrors(9, **({"groups": groups, "group_budgets": caps} if caps else {}))
    flips = answer_of(verifier.fit(x, y, model="logistic").certify(x[:0], errors)).solver.flips
    merged, gains = flips.training.merged.set_of, random.integers(-60, 20, size=(30, len(flips.training.counts)))
    design, by_row = Design.of(np.diag(flips.steps[flips.training.merged.first])), gains[:, merged]
    sets = Chooser(flips, flips.quota.eligible).choose(design, design.blocks(gains), 30, 9)
    taken = np.where(sets == NO_ROW, 0, np.take_along_axis(by_row, sets, axis=1))
    assert flips.allows(sets).all()
    assert (np.diff(taken) <= 0).all()
    assert taken.sum(axis=1).tolist() == flips.quota.approx_sum(by_row.clip(min=0.0) * flips.quota.eligible).tolist()


@pytest.mark.parametrize("rows", [12, 600], ids=["enumerated", "searched"])
def test_flips_that_separate_the_classes_are_named(rows):
    towns = ["rare"] * 4 + ["common"] * (rows - 4)
    X = pd.DataFrame({"town": towns}, index=[f"loan{number}" for number in range(rows)])
    y = [1, 1, 0, 1] + [1] * (rows - 7) + [0] * 3
    model = verifier.fit(X, y, model="logistic", ridge=0)
    row = model.certify(X[:1], verifier.LabelErrors(2, direction="promote")).to_frame().iloc[0]
    assert (row.verdict, row.lower, row.upper, row.fewest_errors_lower) == ("unknown", -np.inf, np.inf, 1)
    assert "flipping training row loan2 makes the classes separable" in row.reason
    assert "use a ridge penalty" in row.reason
    verified = verifier.LabelErrors(2, direction="promote", where=np.arange(rows) != 2)
    assert model.certify(X[:1], verified).summary["robust"] == 1
    assert len(model.certify(X[:1], verifier.LabelErrors(2)).witness(0)) == 2


@pytest.mark.parametrize(("direction", "ones"), [("demote", (17, 20)), ("promote", (20, 23))])
def test_each_side_has_its_own_bound(direction, ones):
    model = verifier.fit(np.ones(100), np.arange(100) < 20, model="logistic", ridge=0, intercept=False)
    row = model.certify([[1]], verifier.LabelErrors(3, direction=direction), arithmetic="interval").to_frame().iloc[0]
    lowest, highest = (np.log(count / (100 - count)) for count in ones)
    assert lowest - 0.05 < row.lower <= lowest
    assert highest <= row.upper < highest + 0.05


def test_a_tie_is_never_decided():
    model = verifier.fit(np.ones(6), [1, 1, 1, 1, 0, 0], model="logistic", ridge=0, intercept=False)
    on_the_edge = model.certify([[1]], verifier.LabelErrors(1), cutoff="2/3").to_frame().iloc[0]
    assert (on_the_edge.verdict, on_the_edge.decision) == ("unknown", None)
    assert "too close to the cut-off" in on_the_edge.reason
    one_flip_away = model.certify([[1]], verifier.LabelErrors(1)).to_frame().iloc[0]
    assert (one_flip_away.verdict, one_flip_away.decision, one_flip_away.fewest_errors_lower) == ("unknown", 1, 1)
    assert one_flip_away.reason.startswith("with 1 wrong label the score comes too close")


def test_the_coefficient_of_an_empty_column_is_exactly_zero():
    X, y = mixed_table(30)
    row = (
        verifier.fit(X * [1, 0, 1, 1, 1], y, model="logistic").coefficients(verifier.LabelErrors(1)).to_frame().iloc[2]
    )
    assert (row.decision, row.verdict, row.lower, row.upper) == ("zero", "robust", 0, 0)


def test_long_work_reports_progress_and_stops_when_interrupted():
    X, y = mixed_table(400)
    model, seen = verifier.fit(X, y, model="logistic"), []

    def interrupt(done, total):
        seen.append(done)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.certify(X, verifier.LabelErrors(4), progress=interrupt)
    assert len(seen) == 1
    assert 0 < seen[0] < len(X)
