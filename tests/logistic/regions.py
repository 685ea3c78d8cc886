"""Small instances of the logistic bound, and the true moves of their fits from a plain Newton's method."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.special import expit

import verifier
from verifier.api.result import answer_of
from verifier.core.logistic.cover import Cover
from verifier.core.logistic.points import Points


def cover_of(X, y, errors, extreme=(), **options):
    solver = answer_of(verifier.fit(X, y, model="logistic", **options).certify(X[:0], errors)).solver
    return Cover(solver.fit, Points(solver.fit), solver.errors[0], extreme)


def case_of(X, y, errors, **options):
    return cover_of(X, y, errors, **options).cases[0]


def moves_of(cover):
    """Every allowed set of rows, and for each θ′ − θ̃."""
    fit, allowed, merged = cover.fit, cover.allowed, cover.fit.training.merged.set_of
    X, y, weights = fit.rows.values[merged], fit.positive[merged], fit.training.weights.values[merged]
    free = np.flatnonzero(allowed.eligible & np.where(y, allowed.direction != "promote", allowed.direction != "demote"))
    sets = [
        rows
        for size in range(allowed.budget + 1)
        for rows in itertools.combinations(free.tolist(), size)
        if all((allowed.group_of[list(rows)] == group).sum() <= cap for group, cap in enumerate(allowed.caps.values()))
    ]
    labels = np.tile(y, (len(sets), 1))
    for line, rows in zip(labels, sets, strict=True):
        line[list(rows)] ^= True
    theta = np.tile(fit.enclosed.coefficients, (len(sets), 1))
    for _ in range(400):
        p = expit(theta @ X.T)
        hessians = (X.T * (weights * p * (1 - p))[:, None]) @ X + np.diag(fit.penalty.mid)
        steps = np.linalg.solve(hessians, ((weights * (p - labels)) @ X + fit.penalty.mid * theta)[..., None])[..., 0]
        furthest = abs(steps @ X.T).max(axis=1, keepdims=True)
        theta -= steps / np.maximum(1, furthest)
        if furthest.max() < 1e-11:
            return sets, theta - fit.enclosed.coefficients
    raise AssertionError("some dataset has no fit")


def one_column(budget, error):
    """100 equal rows with 20 ones and no penalty, around a fit that is off by `error`. Fits are log-odds of counts."""
    cover = cover_of(np.ones((100, 1)), np.arange(100) < 20, verifier.LabelErrors(budget), intercept=False, ridge=0)
    fit, ones = cover.fit, np.arange(20 - budget, 21 + budget)
    centre = fit.enclose(fit.training.counts * fit.positive, fit.enclosed.coefficients + error)
    return replace(cover.cases[0], centre=centre), np.log(ones / (100 - ones)) - centre.coefficients
