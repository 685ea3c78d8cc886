"""The core takes a proposed dataset only if it is allowed (B18), and encloses its equations (B19)."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from tests.beyond.tiny import at_most, binary, decimals
from verifier.core.arithmetic.ball import Ball
from verifier.core.arithmetic.numbers import Numbers
from verifier.core.errors import AllowedAdditions, AllowedLabels, AllowedRemovals, AllowedShifts, Span
from verifier.core.feature import Feature
from verifier.core.ridge.beyond_labels.domain import Domain
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.proposals import MOST_BATCHES, Attained, Batch, Proposal, Refitter
from verifier.core.ridge.beyond_labels.table import UncertainTable
from verifier.core.ridge.fit import RidgeFit
from verifier.core.training import Labels, TrainingSet

ROWS = np.arange(8)
CELLS = np.column_stack([(ROWS + 1) / 10, ROWS % 2, 1 - ROWS % 2, ROWS % 3 / 10])  # x, two levels, and the label
ROW = [0.7, 1, 0, 1]


@pytest.fixture(scope="module")
def refitter():
    features = [Feature("x", None), Feature("group", ("a", "b"))]
    numbers = Numbers(CELLS[:, :-1].copy()), Numbers(np.ones(8)), Labels(Numbers(CELLS[:, -1].copy()))
    fit = RidgeFit(TrainingSet(features, *numbers, intercept=False, standardize=False), Fraction(1))
    steps, far = ((Numbers(np.full(8, -size)), Numbers(np.full(8, size))) for size in (0.1, 1000.1))
    domain = {"x": Span(Fraction(0), Fraction(1), False), "group": ("a", "b")}
    errors = [
        AllowedLabels(2, ROWS < 6, "both", steps, (ROWS > 1).astype(int), {"first two": 1}),
        AllowedShifts(1, ROWS < 6, {"x": far}),
        AllowedRemovals(1, ROWS < 6),
        AllowedAdditions(20, domain, Span(Fraction(-1), Fraction(1), True), Fraction(1)),
    ]
    return Refitter(FloatFit.of(UncertainTable(fit, errors)))


def proposal(refitter, up=(0, 2), down=(), shifted=(3,), removed=(4,), added=((20, ROW),)):
    """As it stands, it uses up every budget."""
    (domain,) = refitter.fit.table.additions
    falls, rises = (np.array([[np.isin(ROWS, rows) for rows in pair]]) for pair in ((down, ()), (up, shifted)))
    batches = tuple(Batch(domain, np.array([float(copies)]), np.array([row], dtype=float)) for copies, row in added)
    return Proposal(np.array([0]), falls, rises, np.isin(ROWS, removed)[None], batches)


def is_adopted(refitter, proposed):
    """For one sign of the vector, any dataset is better than the training data."""
    both = [Attained(refitter, Ball.exact([[sign, 0, 0]])) for sign in (1, -1)]
    for attained in both:
        attained.offer(proposed)
    return any(attained.changes(0).size() for attained in both)


def test_an_allowed_dataset_is_counted_and_adopted(refitter):
    counts, allowed = refitter.count_errors(proposal(refitter))
    assert (counts.tolist(), allowed.tolist()) == ([24], [True])
    assert is_adopted(refitter, proposal(refitter))


FORBIDDEN = {
    "too many labels": {"up": (0, 2, 5)},
    "past a group's budget": {"up": (0, 1)},
    "an ineligible label": {"up": (7,)},
    "a label at both ends": {"down": (2,)},
    "too many cells": {"shifted": (3, 5)},
    "a removed row that is also changed": {"removed": (3,)},
    "too many removals": {"removed": (4, 5)},
    "an ineligible removal": {"removed": (7,)},
    "too many copies": {"added": [(20, ROW), (1, ROW)]},
    "half a copy": {"added": [(1.5, ROW)]},
    "a negative copy": {"added": [(21, ROW), (-1, ROW)]},
    "too many batches": {"added": [(1, ROW)] * (MOST_BATCHES + 1)},
    "a number outside its range": {"added": [(1, [1.5, 1, 0, 1])]},
    "a label between two classes": {"added": [(1, [0.7, 1, 0, 0.5])]},
    "two levels at once": {"added": [(1, [0.7, 1, 1, 1])]},
    "half of each level": {"added": [(1, [0.7, 0.5, 0.5, 1])]},
}


@pytest.mark.parametrize("change", FORBIDDEN.values(), ids=FORBIDDEN)
def test_a_forbidden_dataset_is_not_adopted(refitter, change):
    assert not is_adopted(refitter, proposal(refitter, **change))


def test_rows_from_another_domain_are_not_adopted(refitter):
    proposed = proposal(refitter)
    (batch,), table = proposed.batches, refitter.fit.table
    other = Domain(3, replace(batch.domain.allowed, budget=99), table.training, batch.domain.columns)
    assert not is_adopted(refitter, replace(proposed, batches=(replace(batch, domain=other),)))


def test_the_changed_equations_are_enclosed(refitter):
    cells = decimals(CELLS)
    cells[[0, 2], -1] += decimals(0.1)
    cells[3, 0] += decimals(1000.1)
    cells = np.vstack([cells[ROWS != 4], decimals([ROW] * 20)])
    true, found = cells[:, :-1].T @ cells + np.eye(3, 4, dtype=object), refitter.equations(proposal(refitter))[0]
    assert at_most(abs(true - binary(found.mid)), found.radius)
    assert found.radius.max() < 1e-6


def test_the_changed_equations_allow_for_cancellation():
    one, x = np.ones(1), Numbers(np.array([[0.001]]))
    training = TrainingSet(
        [Feature("x", None)], x, Numbers(one), Labels(Numbers(one)), intercept=True, standardize=False
    )
    spans = {"x": Span(Fraction(-(10**9)), Fraction(10**9), False)}
    errors = AllowedAdditions(2, spans, Span(Fraction(1), Fraction(1), False), Fraction(1))
    table = UncertainTable(RidgeFit(training, Fraction(1)), [errors])
    batches = tuple(Batch(table.additions[0], one, np.array([[1, value, 1]])) for value in (1e8 + 0.1, -1e8))
    none = np.zeros((1, 0, 0), dtype=bool)
    found = Refitter(FloatFit.of(table)).equations(Proposal(np.array([0]), none, none, np.zeros((1, 0), bool), batches))
    assert at_most(abs(decimals(0.101) - binary(found.mid[0, 0, 1])), found.radius[0, 0, 1])
