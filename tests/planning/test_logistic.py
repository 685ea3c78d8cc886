"""Planning with the brackets of a logistic model."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import verifier
from verifier import LabelErrors
from verifier.temporal.expiry import StaleCurve, expiry_columns


def problem(rows, cases=30):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows + cases, 2)).round(2)
    y = (random.random(rows + cases) < expit(X @ [1.5, -1] - 0.5)).astype(int)
    return verifier.fit(X[:rows], y[:rows], model="logistic"), X[:rows], y[:rows], X[rows:], y[rows:]


def chances(X, y, new):
    design, penalty, theta = np.c_[np.ones(len(X)), X], np.diag([0.0, 1, 1]), np.zeros(3)
    for _ in range(12):
        p = expit(design @ theta)
        theta -= np.linalg.solve(design.T * (p * (1 - p)) @ design + penalty, design.T @ (p - y) + penalty @ theta)
    return expit(theta[0] + new @ theta[1:])


def test_the_curve_of_a_small_problem_is_that_of_every_refit():
    model, X, y, new, _ = problem(24)
    decided, stands, expected = chances(X, y, new) > 0.3, np.ones(len(new), dtype=bool), []
    for budget in (0, 1, 2):
        for rows in combinations(range(len(y)), budget):
            stands &= (chances(X, y ^ np.isin(np.arange(len(y)), rows), new) > 0.3) == decided
        expected.append(stands.sum())
    frame = verifier.curve(model, new, budgets=[0, 1, 2], cutoff=0.3).to_frame().query("errors == 'both'")
    assert frame["robust"].tolist() == expected
    assert frame["fragile"].tolist() == [len(new) - each for each in expected]


def test_a_curve_settles_at_least_what_certify_does_at_each_budget():
    model, _, _, new, _ = problem(400)
    curve = verifier.curve(model, new, {"all": LabelErrors(4)}, cutoff=0.3)
    frame = curve.to_frame().set_index("budget")
    assert frame["rate"].iloc[-1] <= 0.05 < frame["rate"].iloc[-2]
    for budget in (2, 4, 10):
        summary = model.certify(new, LabelErrors(budget), cutoff=0.3).summary
        assert frame["robust"][budget] >= summary["robust"] > 0
        assert frame["fragile"][budget] >= summary["fragile"]


def test_the_labels_to_recheck_beat_random_ones():
    model, _, y, new, _ = problem(400, 60)
    errors = LabelErrors(6)
    plan = verifier.recheck(model, new, errors, 30, cutoff=0.3)
    at_random = ~np.isin(np.arange(len(y)), np.random.default_rng(0).choice(len(y), 30, replace=False))
    by_chance = model.certify(new, LabelErrors(6, where=at_random), cutoff=0.3).summary["robust"]
    checked = verifier.with_verified(model, dict.fromkeys(plan.to_frame()["id"], "confirmed"))
    assert checked.certify(new, errors, cutoff=0.3).summary == plan.after.summary
    assert plan.after.summary["robust"] > by_chance


def test_tuning_measures_accuracy_at_the_cutoff():
    model, X, y, new, truth = problem(400)
    tuning = verifier.tune(model, new, truth, LabelErrors(2), ridges=[1, 100], cutoff=0.3)
    assert tuning.to_frame()["accuracy"][0] == pytest.approx(((chances(X, y, new) > 0.3) == truth).mean())
    assert tuning.model.family == "logistic"


def test_a_remedy_replaces_all_that_is_not_robust():
    model, _, _, new, _ = problem(400)
    result = model.certify(new, LabelErrors(6), cutoff=0.3)
    frame = result.to_frame()
    assert 0 < result.summary["robust"] < len(new)
    granted = verifier.remedy(result, "best-case", prefer=0)
    assert granted.tolist() == frame["decision"].where(frame["verdict"] == "robust", 0).tolist()


def test_a_decision_lasts_to_the_brackets_lower_end_and_expires_by_its_upper():
    curve = StaleCurve("y", "years", (1, 2, 3), (Fraction(5, 100), Fraction(10, 100), Fraction(15, 100)), Fraction(0))
    ends = {"fewest_errors_lower": [6, 6, 16, 6, None], "fewest_errors_upper": [11, None, None, 16, None]}
    frame = pd.DataFrame(ends, dtype="Int64").assign(fewest_errors_status="unknown", probability=0.5)
    found = expiry_columns(frame, 100, curve).astype(object)
    assert found.where(found.notna(), None).to_numpy().tolist() == [
        [1, 3, "reached"],
        [1, None, "unknown"],
        [3, None, "not reached"],
        [1, None, "unknown"],
        [None, None, "unknown"],
    ]


def test_a_cluster_gives_the_same_records_and_witnesses():
    distributed = pytest.importorskip("distributed")
    model, _, _, new, _ = problem(400)
    alone = model.certify(new, LabelErrors(6), cutoff=0.3)
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(processes=False, n_workers=1, **loopback) as client:
        shared = model.certify(new, LabelErrors(6), cutoff=0.3, client=client)
    pd.testing.assert_frame_equal(shared.to_frame(), alone.to_frame())
    fragile = int((alone.to_frame()["verdict"] == "fragile").argmax())
    pd.testing.assert_frame_equal(shared.witness(fragile), alone.witness(fragile))
