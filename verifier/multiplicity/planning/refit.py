"""A model fitted again to its own encoded rows, with another penalty or other labels."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from verifier.multiplicity.distinct import exact_keys
from verifier.multiplicity.model import Model
from verifier.multiplicity.queries import take
from verifier.multiplicity.system import System
from verifier.tables.classes import Classes
from verifier.tables.numbers import Numbers


def refit(model: Model, *, ridge: Fraction | None = None, labels: Classes | Numbers | None = None) -> Model:
    """The columns, weights and encoding stay as they are, so the new model takes the same raw rows."""
    system, rows = model._system, model._system.merged.set_of
    labels = model._labels if labels is None else labels
    refitted = System(
        take(take(system.design, np.s_[:, int(system.intercept) :]), rows),
        take(system.weights, rows),
        labels.index.astype(np.float64) if isinstance(labels, Classes) else exact_keys(labels),
        system.ridge if ridge is None else ridge,
        system.intercept,
        system._scaled[int(system.intercept) :],
    )
    return model._refitted(refitted, labels)
