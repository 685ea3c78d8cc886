"""`from_statsmodels`, kept apart so that it can be imported where statsmodels is absent."""

from __future__ import annotations

from importlib.util import find_spec

from verifier.api.model import Model
from verifier.exceptions import InputError


def from_statsmodels(results: object, *, hold_fixed: bool = False, ids: object = None) -> Model:
    """The exact, unpenalised fit behind statsmodels results. Its `certify` takes rows as their `predict` does.

    A decision or a sign that the results give differently from the exact fit is `unknown`, never `robust`.

    Args:
        results: What `fit()` of an `OLS`, a `WLS` or a `Logit` returned, from arrays, frames or a formula. The training
            rows are those that it used, without any that it dropped. They are copied.
        hold_fixed: Accept a formula in which one row's label bears on a column or on other rows' labels, and hold
            those as they are. Every result and certificate then states that assumption.
        ids: What witnesses call the training rows; by default their index, or their positions from 0 before any was
            dropped.

    Raises:
        InputError: For another kind of model or fit, a formula that reuses the labels, or scores that do not match.
    """
    if find_spec("statsmodels") is None:
        raise InputError("from_statsmodels needs statsmodels. Install this package with its statsmodels extra.")
    from verifier.adapters.statsmodels.model import adapt

    return Model(adapt(results, hold_fixed=hold_fixed, ids=ids))
