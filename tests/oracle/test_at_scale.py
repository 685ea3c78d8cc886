"""Jobs large enough for the sampled floors and the threads, against a full sort in fractions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from baselines import brute_force, engine
from baselines.instances import Instance
from tests.oracle import contract, sorted_gains
from tests.oracle.generators import instances

ROWS = 1300


@given(instances(extreme=False))
def test_brute_force_vouches_for_the_sorting_oracle(instance):
    found, true = (oracle.solve(instance.problem, instance.questions) for oracle in (sorted_gains, brute_force))
    assert [replace(answer, witness=None) for answer in found] == [replace(answer, witness=None) for answer in true]


def job(kind):
    random = np.random.default_rng(len(kind))
    X = random.normal(size=(ROWS + 3, 3)).round(1)
    noisy = (X.sum(axis=1) + 2 * random.normal(size=len(X)))[:ROWS]
    y, fit, errors, rule = (noisy > 0).astype(int), {}, {"budget": "3%"}, {}
    if kind == "nearly collinear":
        X[:, 2], fit = X[:, 1] + 1e-5 * X[:, 2], {"ridge": 0}
    elif kind == "singular":
        X, fit = np.column_stack([X, X[:, 0] > 0, X[:, 0] <= 0]), {"ridge": 0}
    elif kind == "money and weights":
        X[:, 0] = 3e7 + 1e6 * X[:, 0]
        fit = {"sample_weight": random.choice([0, 0.1, 1, 7], ROWS).tolist(), "standardize": True}
    elif kind == "groups":
        errors |= {"groups": random.choice(list("abc"), ROWS).tolist(), "group_budgets": {"a": "1%", "b": 20}}
    elif kind == "three classes":
        y = np.digitize(noisy, [-1, 1])
    elif kind == "amounts":
        y, fit, rule = noisy.round(2), {"task": "regression"}, {"epsilon": 0.2}
        errors |= {"delta": (-0.5, 2), "where": (X[:ROWS, 0] > -1).tolist()}
    return Instance(X[:ROWS].tolist(), y.tolist(), X[ROWS:].tolist(), fit, errors, rule)


@pytest.mark.parametrize(
    "kind", ["plain", "nearly collinear", "singular", "money and weights", "groups", "three classes", "amounts"]
)
def test_every_arithmetic_keeps_its_promise(kind):
    instance = job(kind)
    expected = sorted_gains.solve(instance.problem, instance.questions)
    jobs = [(instance, expected)]
    if kind != "three classes":
        tied = instance.tied_at(expected[0].lower)
        jobs.append((tied, sorted_gains.solve(instance.problem, tied.questions)))
    for asked, true in jobs:
        for arithmetic in (contract.AUTO, contract.RATIONAL, contract.INTERVAL):
            contract.assert_holds(instance.problem, engine.certify(asked, **arithmetic.options), true, arithmetic)
