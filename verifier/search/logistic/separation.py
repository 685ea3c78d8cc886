"""Why a logistic regression has no fit, or may lose it. These findings choose words and guide searches."""

from collections.abc import Iterator

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.logistic.fit import LogisticFit
from verifier.core.logistic.flips import Flips


def separating_columns(fit: LogisticFit) -> Indices | None:
    """Unpenalised columns in which some rows can be scored ever better, and none worse. None if none are found."""
    from scipy.optimize import linprog

    columns, weighted = _unpenalised(fit), fit.weights > 0
    signed = (fit.training.design.values[:, columns] * np.where(fit.positive, 1.0, -1.0)[:, None])[weighted]
    alone = (signed >= 0).all(axis=0) != (signed <= 0).all(axis=0)
    if alone.any() or len(columns) < 2:
        return np.asarray(columns[alone]) if alone.any() else None
    signed /= np.abs(signed).max(axis=0).clip(min=1e-300)
    best = linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), bounds=(-1, 1), options={"time_limit": 10})
    return np.asarray(columns[np.abs(best.x) > 1e-9]) if best.success and best.fun < -1e-6 else None


def separating_flips(fit: LogisticFit, flips: Flips) -> list[Indices]:
    """Allowed sets that leave one class alone on each side of zero in some unpenalised column. Smallest first."""
    merged = fit.training.merged.set_of
    sides = np.where(fit.positive, 1.0, -1.0) * (fit.weights > 0)
    found = []
    for column in _columns_and_complements(fit):
        for sign in (1, -1):
            against = sign * sides * column < 0
            if 0 < fit.training.counts[against].sum() <= flips.quota.budget:
                rows = np.flatnonzero(against[merged])
                found += [rows] if flips.allows(rows[None])[0] else []
    return sorted(found, key=len)


def _columns_and_complements(fit: LogisticFit) -> Iterator[Floats]:
    """With an intercept, the rows where a column of two values has either one are a category too."""
    for place in _unpenalised(fit):
        column = fit.training.design.values[:, place]
        yield column
        if fit.training.intercept:
            yield from (column - end for end in {column.min(), column.max()} - {0})


def _unpenalised(fit: LogisticFit) -> Indices:
    return np.arange(fit.width if fit.ridge == 0 else int(fit.training.intercept))
