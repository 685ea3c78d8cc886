"""Bad arguments raise InputError, with the value and the remedy."""

import numpy as np
import pandas as pd
import pytest

import verifier
from verifier import LabelErrors

X, Y = [[0], [1], [2], [3]], [0, 0, 1, 1]


def certify(errors=None, y=Y, task="classification", **options):
    return verifier.fit(X, y, task=task).certify([[1]], errors or LabelErrors(1), **options)


def amounts(delta=1, **options):
    return certify(LabelErrors(1, delta=delta), task="regression", **options)


REFUSALS = [
    (lambda: LabelErrors(0.01), "0.01. Give a whole number"),
    (lambda: LabelErrors(2.0), "2.0. Give a whole number"),
    (lambda: LabelErrors(-1), "-1. Give a whole number"),
    (lambda: LabelErrors(True), "True. Give a whole number"),
    (lambda: LabelErrors("101%"), "at most 100%"),
    (lambda: LabelErrors(1, direction="up"), "both, promote or demote"),
    (lambda: LabelErrors(1, delta=(1, 2)), "low <= 0 <= high"),
    (lambda: LabelErrors(1, delta=-1), "radius of 0 or more"),
    (lambda: LabelErrors(1, delta=float("nan")), "not a finite number"),
    (lambda: LabelErrors(1, groups=list("aabb")), "go together"),
    (lambda: verifier.fit(X, Y, ridge=-1), "0 or more"),
    (lambda: verifier.fit(X, Y, ridge="1e999999999"), "not a finite number"),
    (lambda: verifier.fit(X, Y, ridge="1/0"), "not a finite number"),
    (lambda: verifier.fit(X, Y, task="ranking"), "classification or regression"),
    (lambda: verifier.fit(X, Y[:3]), "3 values for 4 training rows"),
    (lambda: verifier.fit(X, Y, sample_weight=[1, -1, 1, 1]), "row 1 .*negative"),
    (lambda: verifier.fit(X, Y, sample_weight=[0, 0, 0, 0]), "Every weight is 0"),
    (lambda: verifier.fit([[0], [np.inf], [2], [3]], Y), "row 1 .*not a finite number"),
    (lambda: verifier.fit(np.array([[0], [2**53 + 1], [2], [3]]), Y), r"beyond 2\*\*53"),
    (lambda: verifier.fit(pd.DataFrame(X), pd.Series(Y)[::-1]), "in another order"),
    (lambda: certify("1%"), "LabelErrors"),
    (lambda: certify(LabelErrors(1, where=[0, 1, 2, 3])), "Give a mask"),
    (lambda: certify(LabelErrors(1, where="age > 3")), "one true or false"),
    (lambda: certify(LabelErrors(1, delta=1)), "delta is for amounts"),
    (lambda: certify(LabelErrors(1, direction="promote"), y=list("aabb")), "positive="),
    (lambda: certify(LabelErrors(1, groups=list("aabb"), group_budgets={"c": 1})), "No training row is in the group"),
    (lambda: certify(y=list("abcc"), threshold=0), "needs two classes"),
    (lambda: certify(epsilon=1), "epsilon is for amounts"),
    (lambda: certify(method="milp"), "exact, verdicts or box"),
    (lambda: certify(arithmetic="decimal"), "auto, float, interval or rational"),
    (lambda: certify(precision=80), "for interval arithmetic"),
    (lambda: certify(arithmetic="interval", precision=10**9), "16,384 bits"),
    (lambda: certify().witness(1), "no decision at position 1"),
    (lambda: certify().witness(0, bound="both"), "lower or upper"),
    (lambda: amounts(), "neither was given"),
    (lambda: amounts(epsilon=1, threshold=0), "both were given"),
    (lambda: amounts(epsilon=-1), "0 or more"),
    (lambda: amounts(None, epsilon=1), "Amounts need delta"),
    (lambda: verifier.fit(X, Y).certify([[1, 2]], LabelErrors(1)), "2 columns"),
]


@pytest.mark.parametrize(("call", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_refusal(call, message):
    with pytest.raises(verifier.InputError, match=message):
        call()


@pytest.mark.parametrize(("budget", "rows"), [("29%", 29), ("0.99%", 0), ("57 %", 57), ("all", 100), ("7", 7)])
def test_a_percentage_is_rounded_down_exactly(budget, rows):
    model = verifier.fit(np.arange(100)[:, None], np.arange(100) % 2)
    assert model.certify([[1]], LabelErrors(budget)).settings["budget"] == rows
