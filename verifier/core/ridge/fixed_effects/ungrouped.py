"""A fit whose levels all have a column, as data without groups or penalty."""

from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Indices, Numbers, take
from verifier.core.ridge.fit import RidgeFit
from verifier.core.ridge.fixed_effects.data import NO_GROUP, GroupedData, stacked

NO_ROW = -1


def ungrouped(fit: RidgeFit) -> tuple[GroupedData, Indices]:  # E20
    """The rows with weight, then a row for each column's penalty; and the training row of each, or NO_ROW.

    Its weights and labels are only the nearest floats, so it serves enclosures alone.
    """
    training = fit.training
    rows = np.flatnonzero(training.weights.values[training.merged.set_of] > 0)
    cells, weights = (take(each, training.merged.set_of[rows]) for each in (training.design, training.weights))
    penalised = np.arange(int(training.intercept), training.width if fit.ridge else 0)
    by_variance = np.isin(penalised, fit.basis[fit.penalty.by_variance])
    penalties = [
        nearest_float(fit.ridge * _variance(take(cells, np.s_[:, column]), weights) if is_scaled else fit.ridge)
        for column, is_scaled in zip(penalised.tolist(), by_variance.tolist(), strict=True)
    ]
    if len(penalised):
        cells = stacked(cells, Numbers(1.0 * (penalised[:, None] == np.arange(training.width))))
    places = np.append(rows, np.full(len(penalised), NO_ROW))
    labels = np.where(places == NO_ROW, 0, training.labels.codes.values[places])
    no_group, none = np.full(len(places), NO_GROUP), np.zeros(training.width, dtype=bool)
    weights = Numbers(np.append(weights.values, penalties))
    return GroupedData(cells, Numbers(labels), weights, no_group, Fraction(0), none), places


def _variance(cells: Numbers, weights: Numbers) -> Fraction:
    values, masses, ones = (
        ExactVector.of(each.values, each.fractions) for each in (cells, weights, Numbers(np.ones(len(cells.values))))
    )
    total = masses.dot(ones)
    return (masses * values).dot(values) / total - (masses.dot(values) / total) ** 2
